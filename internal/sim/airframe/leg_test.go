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
