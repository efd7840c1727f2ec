package onboard

import "mavgate/internal/mavlink"

// Device is a part of the vehicle beside the flight code: a camera, a file store, a winch. It outlives a reboot, which gives it a new Board.
type Device interface {
	// Receive sees each frame before the firmware does, and reports whether it has dealt with it.
	Receive(*Board, mavlink.Frame) (handled bool)
	Step(*Board)
}
