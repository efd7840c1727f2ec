package airframe

import "math"

const (
	approachTime = 0.6 // s; the last metre is closed at distance / approachTime
	brakingJerk  = 8.0 // a planned deceleration needs no time to build
)

// Leg is a straight path.
type Leg struct {
	From, To Vec
	Exit     float64 // the speed at To; 0 stops there
}

// LegTo is the leg from the reference to a point.
func (c *Controller) LegTo(to Vec) Leg { return Leg{From: c.Pos, To: to} }

// Through sets the exit speed for flying on to next without a stop: the sharper the corner, the slower.
func (g Leg) Through(next Vec, l Limits) Leg {
	const slowest = 1.5
	onward := next.Sub(g.To)
	straight := math.Max(g.To.Sub(g.From).Unit().Dot(onward.Unit()), 0)
	g.Exit = math.Min(slowest+l.Speed*math.Pow(straight, 8), ArrivalSpeed(onward.Len(), l.Approach))
	return g
}

// Passed reports whether p has gone by the end of a leg that does not stop there.
func (g Leg) Passed(p Vec) bool { return g.Exit > 0 && p.Sub(g.To).Dot(g.To.Sub(g.From)) > 0 }

// ArrivalSpeed is the speed from which a deceleration ends in a stop within a distance.
func ArrivalSpeed(distance, decel float64) float64 {
	lag := decel * approachTime
	return math.Sqrt(lag*lag+2*decel*math.Max(distance, 0)) - lag
}

// Follow flies along a leg, climbing or descending evenly on the way.
func (c *Controller) Follow(g Leg, l Limits) {
	left := g.To.Sub(c.Pos)
	distance := left.Len()

	// Aiming at a point a little way along the leg pulls the craft back onto it after a corner.
	// Carried back behind the start, both firmwares head for the end from there, and do not swing across the leg's line.
	along := g.To.Sub(g.From).Unit()
	behind := c.Pos.Sub(g.From).Flat().Dot(along) < -1
	if beyond := left.Dot(along) - math.Max(4, c.Vel.Len()); beyond > 0 && !behind {
		left = left.Sub(along.Scale(beyond))
	}
	// Neither firmware follows a leg's slope back past its start.
	left.U = Clamp(c.Pos.U+left.U, math.Min(g.From.U, g.To.U), math.Max(g.From.U, g.To.U)) - c.Pos.U
	way := left.Unit()
	flat, steep := math.Max(way.Flat().Len(), 1e-6), math.Max(math.Abs(way.U), 1e-6)

	climb := l.Up
	if way.U < 0 {
		climb = l.Down
	}
	cruise := l.Speed - l.Sag*(l.Speed-Clamp(c.settled.Dot(way), 0, l.Speed))
	decel := math.Min(math.Min(l.Approach/flat, 0.8*l.Vertical/steep), 10)
	speed := math.Min(math.Min(cruise/flat, climb/steep), ArrivalSpeed(distance+g.Exit*g.Exit/(2*decel), decel))
	c.approach(way.Scale(speed), l)
}

// Over moves to a point on the map and stays over it, at a climb rate that is set apart from that.
func (c *Controller) Over(at Vec, climb float64, l Limits) {
	left := at.Sub(c.Pos).Flat()
	speed := math.Min(l.Speed, ArrivalSpeed(left.Len(), l.Approach))
	c.approach(left.Unit().Scale(speed).WithUp(climb), l)
}

// ClimbRate is the rate that brings the reference to a height.
func (c *Controller) ClimbRate(height float64, l Limits) float64 {
	left := height - c.Pos.U
	return Clamp(math.Copysign(ArrivalSpeed(math.Abs(left), 0.8*l.Vertical), left), -l.Down, l.Up)
}

func (c *Controller) approach(want Vec, l Limits) {
	jerk, flat := l.Jerk, c.Vel.Flat()
	if ahead := want.Dot(flat); ahead >= 0 && ahead < flat.Dot(flat) {
		jerk = brakingJerk
	}
	c.shape(want, l, jerk)
}

// Reached reports whether the reference has come to its end at a point.
func (c *Controller) Reached(p Vec) bool {
	const near = 0.1
	left := p.Sub(c.Pos)
	return left.Dot(left) < near*near
}

// StoppingPoint is where the reference would come to rest if it braked now.
func (c *Controller) StoppingPoint(l Limits) Vec {
	flat := c.Vel.Flat()
	seconds := flat.Len()/(2*l.Accel) + math.Min(l.Accel/l.Jerk, math.Sqrt(flat.Len()/l.Jerk))/2
	return c.Pos.Add(flat.Scale(seconds)).Add(Vec{U: c.Vel.U * math.Abs(c.Vel.U) / (2 * l.Vertical)})
}
