package airframe

import "testing"

// A craft that is carried back past the start of a descent is on the part of its line that climbs.
func TestNoClimbBehindADescent(t *testing.T) {
	c := &Controller{Pos: Vec{U: 30}, Vel: Vec{E: 10}}
	leg, top := c.LegTo(Vec{E: -15, U: 22}), 0.0
	for range int(30 / dt) {
		c.Follow(leg, Limits{Speed: 10, Up: 2.5, Down: 1.5, Accel: 2.5, Approach: 2, Jerk: 3.5, Vertical: 1})
		top = max(top, c.Pos.U)
	}
	if top > 30.1 || !c.Reached(leg.To) {
		t.Errorf("it rose to %.1f m and ended at %v; want no higher than the leg's start, and at its end", top, c.Pos)
	}
}

// After this turn at speed, ArduCopter's and PX4's SITL both came back on the side of the new leg that they had been carried to.
func TestATurnBackDoesNotSwingAcrossTheLeg(t *testing.T) {
	c := &Controller{Pos: Vec{E: 10}, Vel: Vec{E: 5.5, N: 7}}
	leg, across := c.LegTo(Vec{E: -45, N: -28}), 0.0
	farSide := Vec{E: 28, N: -55}.Unit()
	for range int(40 / dt) {
		c.Follow(leg, Limits{Speed: 15, Up: 2.5, Down: 1.5, Accel: 2.5, Approach: 2, Jerk: 3.5, Vertical: 1})
		across = max(across, c.Pos.Sub(leg.From).Dot(farSide))
	}
	if across > 2 || !c.Reached(leg.To) {
		t.Errorf("it swung %.1f m across the leg and ended at %v", across, c.Pos)
	}
}
