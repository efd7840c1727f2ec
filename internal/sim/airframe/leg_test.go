package airframe

import "testing"

// A craft that is carried back past the start of a descent is on the part of its line that climbs.
func TestOnlyAWholeLineClimbsBehindADescent(t *testing.T) {
	for _, segment := range []bool{true, false} {
		c := &Controller{Pos: Vec{U: 30}, Vel: Vec{E: 10}}
		leg, top := c.LegTo(Vec{E: -15, U: 22}), 0.0
		for range int(30 / dt) {
			c.Follow(leg, Limits{Speed: 10, Up: 2.5, Down: 1.5, Accel: 2.5, Approach: 2, Jerk: 3.5, Vertical: 1, Segment: segment})
			top = max(top, c.Pos.U)
		}
		if climbed := top > 30.1; climbed == segment || !c.Reached(leg.To) {
			t.Errorf("with Segment %t it rose to %.1f m and ended at %v; want it above 30 m only without, and at the leg's end", segment, top, c.Pos)
		}
	}
}
