// Package payload holds what a simulated vehicle carries: a MAVLink camera, a shutter wired to the autopilot,
// a gimbal, a gripper, a winch and a buzzer.
package payload

import (
	"math"
	"slices"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

const (
	dt        = float64(airframe.Step) / float64(time.Second)
	autopilot = mav.MAV_COMP_ID_AUTOPILOT1

	accepted    = mav.MAV_RESULT_ACCEPTED
	denied      = mav.MAV_RESULT_DENIED
	failed      = mav.MAV_RESULT_FAILED
	unsupported = mav.MAV_RESULT_UNSUPPORTED
)

var unknown = float32(math.NaN())

// power notices a reboot, at which a driver reads the parameters that enable it.
type power struct{ board *onboard.Board }

func (p *power) cycled(b *onboard.Board) bool {
	fresh := p.board != b
	p.board = b
	return fresh
}

// pulse is the heartbeat of a component of its own, whose clock is not in step with the autopilot's.
type pulse struct{ since time.Duration }

func (p *pulse) beat(b *onboard.Board, component, kind uint8) {
	if p.since += airframe.Step; p.since%time.Second == time.Second/2 && b.Now >= b.Startup.Link {
		b.SendAs(component, &mav.Heartbeat{Type: kind, Autopilot: mav.MAV_AUTOPILOT_INVALID, SystemStatus: mav.MAV_STATE_ACTIVE, MavlinkVersion: 3})
	}
}

// commandFor reads a command that is addressed to a component.
func commandFor(b *onboard.Board, f mavlink.Frame, component uint8) (onboard.Command, bool) {
	if f.MsgID != mav.MsgCommandLong && f.MsgID != mav.MsgCommandInt {
		return onboard.Command{}, false
	}
	c := onboard.DecodeCommand(f)
	return c, b.ForSystem(c.To.System) && (c.To.Component == component || c.To.Component == 0 && component == autopilot)
}

// driverCommand reads a command for a driver inside the autopilot. One that a test has the firmware refuse is left to it.
func driverCommand(b *onboard.Board, f mavlink.Frame) (onboard.Command, bool) {
	c, ok := commandFor(b, f, autopilot)
	_, refused := b.Refused[c.ID]
	return c, ok && !refused
}

// requested is the message that a command asks for, or -1.
func requested(c onboard.Command) int {
	if c.ID != mav.MAV_CMD_REQUEST_MESSAGE {
		return -1
	}
	return onboard.Whole(c.P1)
}

// answer acknowledges a request, and sends the message if there is one.
func answer(b *onboard.Board, component uint8, c onboard.Command, m mav.Message) {
	if m == nil {
		b.SendAs(component, c.Ack(denied))
		return
	}
	b.SendAs(component, c.Ack(accepted))
	b.SendAs(component, m)
}

// takeItems removes the mission items of some kinds from the bay, and runs them.
func takeItems(b *onboard.Board, run func(onboard.Command), kinds ...uint16) {
	b.Payload = slices.DeleteFunc(b.Payload, func(c onboard.Command) bool {
		mine := slices.Contains(kinds, c.ID)
		if mine {
			run(c)
		}
		return mine
	})
}

func resultOf(ok bool, otherwise onboard.Result) onboard.Result {
	if ok {
		return accepted
	}
	return otherwise
}

func millis(b *onboard.Board) uint32 { return uint32(b.Now.Milliseconds()) }

// quaternion turns by a yaw and then a pitch, in radians.
func quaternion(pitch, yaw float64) [4]float32 {
	sp, cp := math.Sincos(pitch / 2)
	sy, cy := math.Sincos(yaw / 2)
	return [4]float32{float32(cp * cy), float32(-sp * sy), float32(sp * cy), float32(cp * sy)}
}
