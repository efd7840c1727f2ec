// Package service simulates what is done to a vehicle on the bench: turning it off, moving its outputs, calibrating it and making it fail.
package service

import (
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

// Power is the power control of a PX4 board that has one. Only a new boot turns it on again.
type Power struct {
	off    *onboard.Board
	send   func(mav.Message)
	sendAs func(uint8, mav.Message)
}

// Off reports whether the vehicle is turned off.
func (p *Power) Off() bool { return p.off != nil }

// Receive implements onboard.Device.
func (p *Power) Receive(b *onboard.Board, f mavlink.Frame) bool {
	c, ok := command(b, f)
	if !p.Off() && ok && c.ID == mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN && c.P1 == 2 && !b.Armed {
		b.Send(c.Ack(mav.MAV_RESULT_ACCEPTED))
		p.off, p.send, p.sendAs = b, b.Send, b.SendAs
		b.Send, b.SendAs = func(mav.Message) {}, func(uint8, mav.Message) {}
	}
	return p.Off()
}

// Step implements onboard.Device.
func (p *Power) Step(b *onboard.Board) {
	if p.Off() && b != p.off {
		p.off, b.Send, b.SendAs = nil, p.send, p.sendAs
	}
}
