// Package vtol makes the simulated PX4 report itself as a VTOL, and take transitions. Flight on the wing is not modelled: it goes on hovering.
package vtol

import (
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// transitionTime is in the air; on the ground the change is immediate.
const transitionTime = 5 * time.Second

// Wing is the device. It does nothing until it is fitted.
type Wing struct {
	Fitted    bool
	FixedWing bool

	board *onboard.Board
	until time.Duration
}

// Receive implements onboard.Device.
func (w *Wing) Receive(b *onboard.Board, f mavlink.Frame) bool {
	if !w.Fitted || f.MsgID != mav.MsgCommandLong {
		return false
	}
	cmd := onboard.DecodeCommand(f)
	if cmd.ID != mav.MAV_CMD_DO_VTOL_TRANSITION || !b.ForSystem(cmd.To.System) {
		return false
	}
	if to := cmd.P1 == mav.MAV_VTOL_STATE_FW; to != w.FixedWing {
		if w.FixedWing, w.until = to, b.Now; !b.Landed {
			w.until += transitionTime
		}
	}
	b.Send(cmd.Ack(mav.MAV_RESULT_ACCEPTED))
	return true
}

// Step implements onboard.Device.
func (w *Wing) Step(b *onboard.Board) {
	if !w.Fitted || w.board == b {
		return
	}
	w.board, w.FixedWing, w.until = b, false, 0
	b.Restate(mav.MsgHeartbeat, func(m mav.Message) mav.Message {
		if w.Fitted {
			m.(*mav.Heartbeat).Type = mav.MAV_TYPE_VTOL_FIXEDROTOR
		}
		return m
	})
	b.Restate(mav.MsgExtendedSysState, func(m mav.Message) mav.Message {
		if w.Fitted {
			m.(*mav.ExtendedSysState).VtolState = w.state()
		}
		return m
	})
}

func (w *Wing) state() uint8 {
	switch changing := w.board.Now < w.until; {
	case changing && w.FixedWing:
		return mav.MAV_VTOL_STATE_TRANSITION_TO_FW
	case changing:
		return mav.MAV_VTOL_STATE_TRANSITION_TO_MC
	case w.FixedWing:
		return mav.MAV_VTOL_STATE_FW
	}
	return mav.MAV_VTOL_STATE_MC
}
