package payload

import (
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

const (
	winchSpeed = 1   // m/s, ArduCopter's WINCH_RATE_MAX
	spool      = 100 // metres of line
)

// Winch is ArduCopter's own driver, which knows three actions. PX4 has none, so there it is a MAVLink component that knows all ten.
type Winch struct {
	// Line is the metres paid out, and Speed is positive on the way out.
	Line, Speed float64
	// Action is the WINCH_ACTIONS value that it is carrying out.
	Action int

	power
	pulse
	component    uint8
	on           bool
	enable       onboard.Param
	target, rate float64
}

// NewWinch fits the winch.
func NewWinch(h *onboard.Hardware, px4 bool) *Winch {
	if px4 {
		return &Winch{component: mav.MAV_COMP_ID_WINCH, on: true, Action: mav.WINCH_HOLD}
	}
	return &Winch{component: autopilot, enable: h.Params.Add("WINCH_TYPE", mav.MAV_PARAM_TYPE_INT8, 1)}
}

func (w *Winch) running(b *onboard.Board) bool {
	if w.cycled(b) && w.component == autopilot {
		w.on, w.Action, w.rate, w.Line = b.Param(w.enable) > 0, mav.WINCH_RATE_CONTROL, 0, 0
	}
	return w.on
}

// Receive implements onboard.Device.
func (w *Winch) Receive(b *onboard.Board, f mavlink.Frame) bool {
	cmd, ok := commandFor(b, f, w.component)
	switch _, refused := b.Refused[cmd.ID]; {
	case !w.running(b) || !ok || refused:
		return false
	case requested(cmd) == mav.MsgWinchStatus:
		answer(b, w.component, cmd, w.status(b))
	case cmd.ID == mav.MAV_CMD_DO_WINCH:
		b.SendAs(w.component, cmd.Ack(w.run(b, cmd)))
	default:
		return false
	}
	return true
}

// run counts a length from where the line is now, so a repeat goes further.
func (w *Winch) run(b *onboard.Board, cmd onboard.Command) onboard.Result {
	action, last := onboard.Whole(cmd.P2), mav.WINCH_LOAD_PAYLOAD
	if w.component == autopilot {
		last = mav.WINCH_RATE_CONTROL
	}
	switch {
	case action < 0 || action > last:
		return failed
	case action == mav.WINCH_RELATIVE_LENGTH_CONTROL && geo.Finite(cmd.P3):
		w.target = w.Line + cmd.P3
	case action == mav.WINCH_RATE_CONTROL && geo.Finite(cmd.P4):
		w.rate = airframe.Clamp(cmd.P4, -winchSpeed, winchSpeed)
	case action == mav.WINCH_DELIVER:
		w.target = b.Craft.Pos.U
	case action == mav.WINCH_ABANDON_LINE:
		w.target = spool
	case action == mav.WINCH_LOAD_PAYLOAD:
		w.target = 1
	default:
		w.target = 0
	}
	w.Action = action
	return accepted
}

func (w *Winch) status(b *onboard.Board) mav.Message {
	m := &mav.WinchStatus{TimeUsec: uint64(b.Now.Microseconds()), LineLength: float32(w.Line), Speed: float32(w.Speed),
		Tension: unknown, Voltage: unknown, Current: unknown, Temperature: math.MaxInt16, Status: mav.MAV_WINCH_STATUS_HEALTHY}
	if w.component != autopilot {
		m.Voltage, m.Temperature = 24, 21
		m.Status |= onboard.Flag[uint32](w.Line < 0.05, mav.MAV_WINCH_STATUS_FULLY_RETRACTED) | onboard.Flag[uint32](math.Abs(w.Speed) > 0.02, mav.MAV_WINCH_STATUS_MOVING) |
			onboard.Flag[uint32](w.Action != mav.WINCH_RELAXED, mav.MAV_WINCH_STATUS_CLUTCH_ENGAGED) | actionFlags[w.Action]
	}
	return m
}

var actionFlags = map[int]uint32{
	mav.WINCH_LOCK: mav.MAV_WINCH_STATUS_LOCKED, mav.WINCH_DELIVER: mav.MAV_WINCH_STATUS_DROPPING, mav.WINCH_RETRACT: mav.MAV_WINCH_STATUS_RETRACTING,
	mav.WINCH_LOAD_LINE: mav.MAV_WINCH_STATUS_LOAD_LINE, mav.WINCH_ABANDON_LINE: mav.MAV_WINCH_STATUS_ABANDON_LINE, mav.WINCH_LOAD_PAYLOAD: mav.MAV_WINCH_STATUS_LOAD_PAYLOAD,
}

// Step implements onboard.Device.
func (w *Winch) Step(b *onboard.Board) {
	if !w.running(b) {
		return
	}
	if w.component != autopilot {
		w.beat(b, w.component, mav.MAV_TYPE_WINCH)
	}
	takeItems(b, func(cmd onboard.Command) { w.run(b, cmd) }, mav.MAV_CMD_DO_WINCH)
	switch w.Action {
	case mav.WINCH_RELAXED, mav.WINCH_HOLD:
		w.Speed = 0
	case mav.WINCH_RATE_CONTROL:
		w.Speed = w.rate
	default:
		w.Speed = airframe.Clamp(w.target-w.Line, -winchSpeed, winchSpeed)
	}
	// ArduCopter's driver has no end stop: it winds on past nothing.
	if w.Line += w.Speed * dt; w.component != autopilot {
		w.Line = airframe.Clamp(w.Line, 0, spool)
	}
}
