package airframe

import "math"

// HoverThrottle is the share of full thrust that carries the craft.
const HoverThrottle = 0.39

// Tilt is a roll and a pitch, in radians.
type Tilt struct{ Roll, Pitch float64 }

// Lean holds an attitude and a climb rate, with no control of the position.
func (c *Controller) Lean(t Tilt, climb float64, l Limits) {
	c.Coast(climb, l)
	c.push = Vec{N: -math.Tan(Clamp(t.Pitch, -1, 1)), E: math.Tan(Clamp(t.Roll, -1, 1))}.Scale(gravity).Rotate(c.craft.Yaw)
}

// Thrust holds an attitude and a throttle from 0 to 1, with no control of the height either.
func (c *Controller) Thrust(t Tilt, throttle float64, l Limits) {
	c.Lean(t, 0, l)
	lift := gravity * Clamp(throttle, 0, 1) / HoverThrottle * math.Cos(t.Roll) * math.Cos(t.Pitch)
	c.push, c.raw = c.push.Scale(lift/gravity).WithUp(lift-gravity), true
}

// Track follows a point that moves at a velocity.
func (c *Controller) Track(at, velocity Vec, l Limits) {
	c.Move(velocity.Add(at.Sub(c.Pos)), l)
}

// Rotated is t after one step at body rates, which for a small lean are those of roll and pitch.
func (t Tilt) Rotated(rates Tilt) Tilt {
	return Tilt{Roll: t.Roll + rates.Roll*dt, Pitch: t.Pitch + rates.Pitch*dt}
}
