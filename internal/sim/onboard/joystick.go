package onboard

import (
	"math"
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

// Joystick is the sticks that MANUAL_CONTROL puts in place of the transmitter's, each from -1 to 1.
type Joystick struct {
	Active bool
	// Way has forward as north, and right as east.
	Way  airframe.Vec
	Turn float64

	heardAt time.Duration
	real    Sticks
}

// MoveSticks takes a MANUAL_CONTROL.
func (b *Board) MoveSticks(m mav.ManualControl) {
	axis := func(v float64) float64 { return airframe.Clamp(v/1000, -1, 1) }
	j := &b.Joystick
	if !j.Active {
		j.real, b.Sticks = b.Sticks, Centred
	}
	j.Active, j.heardAt, j.Turn = true, b.Now, axis(float64(m.R))
	j.Way = airframe.Vec{N: axis(float64(m.X)), E: axis(float64(m.Y)), U: axis(2*float64(m.Z) - 1000)}
}

// ExpireSticks gives the sticks back to the transmitter once none have come for some time. A negative time does so at once.
func (b *Board) ExpireSticks(after time.Duration) {
	if j := &b.Joystick; j.Active && b.Since(j.heardAt) > after {
		b.Sticks, *j = j.real, Joystick{}
	}
}

// PickUpTransmitter has a pilot hold the real sticks in the middle.
func (b *Board) PickUpTransmitter() { b.Sticks, b.Joystick.real = Centred, Centred }

// FlyJoystick flies a pilot's mode that holds the position, or only the height. Full sticks give the limits' speeds.
func (b *Board) FlyJoystick(holdsPosition bool, l airframe.Limits) {
	const fullLean, fullTurn, deadZone = 0.55, 3, 0.1 // rad, rad/s
	j := b.Joystick
	climb := j.Way.U * l.Up
	if math.Abs(j.Way.U) < deadZone {
		climb = 0
	}
	b.Ctl.Spin(j.Turn * fullTurn)
	if holdsPosition {
		b.Ctl.Move(j.Way.Flat().Scale(l.Speed).Rotate(b.Craft.Yaw).WithUp(climb), l)
	} else {
		b.Ctl.Lean(airframe.Tilt{Roll: j.Way.E * fullLean, Pitch: -j.Way.N * fullLean}, climb, l)
	}
}
