package fence

import (
	"math"
	"slices"
)

// appendTurns adds the points at which a shortest way may bend round the zone:
// those of a polygon drawn about every part that juts into legal ground, at
// least gap away from it.
func (s *shape) appendTurns(turns []turn, gap, tolerance float64) []turn {
	switch {
	case math.IsNaN(s.origin.x + s.reach):
		return turns
	case !s.IsCircle():
		return s.appendCorners(turns, gap+tolerance, s.ring.simplified(tolerance))
	case s.KeepIn:
		return turns
	}
	// Enough sides to overshoot the circle by about twice the tolerance.
	radius := float64(s.Radius) + gap
	sides := min(max(math.Ceil(math.Pi/math.Acos(radius/(radius+2*tolerance))), 2*math.Pi/maxBend), circleSides)
	for i := range int(sides) {
		angle := 2 * math.Pi * float64(i) / sides
		distance := (s.rim(angle).length()*(1+1e-4) + gap) / math.Cos(math.Pi/sides)
		turns = append(turns, s.turnAt(point{}, angle, distance))
	}
	return turns
}

func (s *shape) appendCorners(turns []turn, gap float64, r ring) []turn {
	if s.KeepIn {
		slices.Reverse(r) // so that legal ground is on the right
	}
	for i, corner := range r {
		in, out := corner.sub(r[(i+len(r)-1)%len(r)]), r[(i+1)%len(r)].sub(corner)
		bend := math.Atan2(in.cross(out), in.dot(out))
		if bend < -0.99*math.Pi { // the end of a thin wall, which simplifying may have turned inside out
			bend = math.Pi
		}
		if bend <= 0 {
			continue
		}
		steps := math.Ceil(bend / maxBend)
		right, step := math.Atan2(-in.x, in.y), bend/steps
		for k := range int(steps) {
			turns = append(turns, s.turnAt(corner, right+(float64(k)+0.5)*step, gap/math.Cos(step/2)))
		}
	}
	return turns
}

func (s *shape) turnAt(pivot point, angle, distance float64) turn {
	outward := heading(angle)
	return turn{place: placeToward(s.lift(pivot.add(outward.scale(distance)))), outward: s.direction(outward)}
}
