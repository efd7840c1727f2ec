package service

import (
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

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
