package payload

import (
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

const (
	// px4GripperOutput is the function of an output that drives a gripper.
	px4GripperOutput = 430
	alwaysPrearmed   = 2
	jawsTake         = time.Second
)

// Gripper is a servo gripper that the autopilot drives.
type Gripper struct {
	Open bool
	// OpenedAt is where the vehicle was when it last opened.
	OpenedAt airframe.Vec

	power
	px4, on bool
	// told is the latest command. PX4 keeps it until its outputs come alive, at the arming.
	told                 bool
	enable, kind, prearm onboard.Param
	moving               time.Duration
	order                onboard.Command
}

// NewGripper fits the gripper.
func NewGripper(h *onboard.Hardware, px4 bool) *Gripper {
	if px4 {
		output := h.Params.Add("PWM_AUX_FUNC8", mav.MAV_PARAM_TYPE_INT32, px4GripperOutput)
		return &Gripper{px4: true, kind: h.Params.Add("PD_GRIPPER_TYPE", mav.MAV_PARAM_TYPE_INT32, 0), enable: output,
			prearm: h.Params.Add("COM_PREARM_MODE", mav.MAV_PARAM_TYPE_INT32, 0)}
	}
	return &Gripper{enable: h.Params.Add("GRIP_ENABLE", mav.MAV_PARAM_TYPE_INT8, 1), kind: h.Params.Add("GRIP_TYPE", mav.MAV_PARAM_TYPE_INT8, 1)}
}

// wired reports whether a command moves the jaws. Both firmwares accept one that does not.
func (g *Gripper) wired(b *onboard.Board) bool {
	if g.cycled(b) {
		g.on, g.moving = b.Param(g.enable) > 0 && b.Param(g.kind) > 0, 0
	}
	return g.px4 && b.Param(g.enable) == px4GripperOutput || !g.px4 && g.on
}

// Receive implements onboard.Device.
func (g *Gripper) Receive(b *onboard.Board, f mavlink.Frame) bool {
	cmd, ok := driverCommand(b, f)
	if !ok || cmd.ID != mav.MAV_CMD_DO_GRIPPER {
		return false
	}
	b.Send(cmd.Ack(g.run(b, cmd)))
	return true
}

func (g *Gripper) run(b *onboard.Board, cmd onboard.Command) onboard.Result {
	open := cmd.P2 == mav.GRIPPER_ACTION_RELEASE
	switch wired := g.wired(b); {
	case !open && cmd.P2 != mav.GRIPPER_ACTION_GRAB, g.px4 && b.Param(g.kind) < 0, !g.px4 && b.Param(g.enable) == 0:
		return failed
	case !wired:
	case open != g.told:
		g.told, g.moving, g.order = open, jawsTake, cmd
		g.say(b, "releasing", "grabbing")
		if g.px4 {
			return mav.MAV_RESULT_IN_PROGRESS
		}
	case g.moving <= 0:
		g.say(b, "released", "grabbed")
	case g.px4:
		return mav.MAV_RESULT_TEMPORARILY_REJECTED
	}
	return accepted
}

// say is ArduCopter's only report of its gripper.
func (g *Gripper) say(b *onboard.Board, open, closed string) {
	if g.px4 {
		return
	}
	word := closed
	if g.told {
		word = open
	}
	m := &mav.Statustext{Severity: mav.MAV_SEVERITY_INFO}
	copy(m.Text[:], "Gripper load "+word)
	b.Send(m)
}

// Step implements onboard.Device.
func (g *Gripper) Step(b *onboard.Board) {
	g.wired(b)
	takeItems(b, func(cmd onboard.Command) { g.run(b, cmd) }, mav.MAV_CMD_DO_GRIPPER)
	if g.Open != g.told && (!g.px4 || b.Armed || b.Param(g.prearm) == alwaysPrearmed) {
		if g.Open = g.told; g.Open {
			g.OpenedAt = b.Craft.Pos
		}
	}
	if g.moving <= 0 {
		return
	}
	if g.moving -= airframe.Step; g.moving <= 0 {
		if g.say(b, "released", "grabbed"); g.px4 {
			b.Send(g.order.Ack(accepted))
		}
	}
}
