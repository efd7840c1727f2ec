package onboard

import (
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// maxPayload bounds the commands that wait for a device which is not fitted.
const maxPayload = 16

// Bay carries the mission items that the flight code passes on to devices.
type Bay struct {
	// Payload holds them until a device takes them.
	Payload []Command
}

// PassOn hands a mission item to the devices.
func (b *Bay) PassOn(item mav.MissionItemInt) {
	b.Payload = append(b.Payload[max(len(b.Payload)+1-maxPayload, 0):], Command{ID: item.Command,
		P1: float64(item.Param1), P2: float64(item.Param2), P3: float64(item.Param3), P4: float64(item.Param4)})
}

// Device is a part of the vehicle beside the flight code: a camera, a file store, a winch. It outlives a reboot, which gives it a new Board.
type Device interface {
	// Receive sees each frame before the firmware does, and reports whether it has dealt with it.
	Receive(*Board, mavlink.Frame) (handled bool)
	Step(*Board)
}
