// Package service simulates what is done to a vehicle on the bench: turning it off, moving its outputs, calibrating it and making it fail.
package service

import (
	"fmt"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// command reads a command to the autopilot, unless a test has told the firmware to refuse it.
func command(b *onboard.Board, f mavlink.Frame) (onboard.Command, bool) {
	if f.MsgID != mav.MsgCommandLong && f.MsgID != mav.MsgCommandInt {
		return onboard.Command{}, false
	}
	c := onboard.DecodeCommand(f)
	_, refused := b.Refused[c.ID]
	return c, !refused && b.ForSystem(c.To.System) && (c.To.Component == 0 || c.To.Component == b.Address.Component)
}

func requests(c onboard.Command, id int) bool {
	return c.ID == mav.MAV_CMD_REQUEST_MESSAGE && onboard.Whole(c.P1) == id
}

func answer(b *onboard.Board, c onboard.Command, accepted bool) {
	if accepted {
		b.Send(c.Ack(mav.MAV_RESULT_ACCEPTED))
	} else {
		b.Send(c.Ack(mav.MAV_RESULT_FAILED))
	}
}

func say(b *onboard.Board, severity uint8, format string, args ...any) {
	m := &mav.Statustext{Severity: severity}
	mavlink.SetText(m.Text[:], fmt.Sprintf(format, args...))
	b.Send(m)
}
