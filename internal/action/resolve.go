package action

import (
	"math"
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	// onStation is how far a hovering vehicle may stray from its goal and still count as there.
	onStation geo.Meters  = 1.5
	onHeading geo.Degrees = 10
	// UsualCruise is used until the autopilot's own cruise speed has been read.
	UsualCruise geo.Speed = 5
)

// Bounds are the operator's limits, as far as they shape what a caller left unsaid.
type Bounds struct {
	Floor, Ceiling     geo.AboveHome
	MinSpeed, MaxSpeed geo.Speed
	// Clamp brings a height outside the band to its edge, where the rules would refuse it.
	Clamp bool
}

// Resolve makes an action absolute and complete, so that the rules judge exactly what is sent and a resend moves nothing twice.
// With no pose to measure from, it returns a unchanged, and the rules refuse it.
func Resolve(a Action, s *state.Snapshot, b Bounds) Action {
	if r, ok := a.(interface {
		resolve(*state.Snapshot, Bounds) Action
	}); ok {
		return r.resolve(s, b)
	}
	here, heading, ok := station(s, b)
	if !ok {
		return a
	}
	g := Goto{To: here, Heading: &heading, As: a.Name()}
	switch a := a.(type) {
	case Goto:
		g.To, g.Speed = a.To, a.Speed
		g.face(a.Heading)
	case Move:
		g.To = state.Point{LatLon: here.Along(heading, a.Forward, a.Right), Height: here.Height.Raised(a.Up)}
	case GotoOffset:
		if !s.Home.Known() {
			return a
		}
		g.To = state.Point{LatLon: s.Home.Value.At.Offset(a.East, a.North), Height: a.Height}
		g.face(a.Heading)
	case Velocity:
		t := geo.Meters(a.Seconds)
		g.To = state.Point{LatLon: here.Offset(geo.Meters(a.East)*t, geo.Meters(a.North)*t), Height: here.Height.Raised(geo.Meters(a.Up) * t)}
		g.Speed = max(geo.Hypot(a.East, a.North), b.MinSpeed)
	case Orbit:
		if !s.Flying() {
			return a // or it would become a launch
		}
		return a.mission(here.LatLon).resolve(s, b)
	case Turn:
		if s.Order.Status == state.Running && s.Order.Goal != nil {
			g.To = *s.Order.Goal
		}
		g.face(&a.Heading)
	default:
		return a
	}
	if g.Speed == 0 {
		g.Speed = cruise(s, b)
	}
	return g
}

// Clamped brings a resolved action's heights into the band, if the bounds say so, and reports whether any changed.
func Clamped(a Action, b Bounds) (_ Action, changed bool) {
	clamp := func(h *geo.AboveHome) {
		// NaN is left for the rules to refuse.
		if b.Clamp && (*h < b.Floor || *h > b.Ceiling) {
			*h, changed = min(max(*h, b.Floor), b.Ceiling), true
		}
	}
	switch a := a.(type) {
	case Takeoff:
		clamp(&a.Height)
		return a, changed
	case Goto:
		clamp(&a.To.Height)
		return a, changed
	case GotoOffset:
		clamp(&a.Height)
		return a, changed
	case Orbit:
		clamp(&a.Height)
		return a, changed
	case FlyMission:
		a.Waypoints = slices.Clone(a.Waypoints)
		for i := range a.Waypoints {
			clamp(&a.Waypoints[i].Height)
		}
		return a, changed
	}
	return a, false
}

func (g *Goto) face(heading *geo.Degrees) {
	if heading != nil {
		g.Heading = new(heading.Wrap360())
	}
}

// station is where the vehicle is and which way it faces. At the end of an order that is the order's goal,
// not the estimate, so that noise does not add up over a row of small moves.
func station(s *state.Snapshot, b Bounds) (here state.Point, heading geo.Degrees, ok bool) {
	p, located := s.Pose()
	attitude, oriented := s.Attitude.Fresh(s.Now)
	if !located || !oriented {
		return here, 0, false
	}
	here, heading = state.Point{LatLon: p.At, Height: p.Height}, attitude.Yaw
	if goal := s.Order.Goal; goal != nil && s.Order.Status == state.Done &&
		p.At.Distance(goal.LatLon) <= onStation && geo.Abs(p.Height.Over(goal.Height)) <= onStation {
		here = *goal
	}
	if h := s.Order.Heading; h != nil && geo.Abs((*h-heading).Wrap180()) <= onHeading {
		heading = *h
	}
	// A vehicle that hovers a little outside the band is at its edge, and may fly level from there.
	if edge := min(max(here.Height, b.Floor), b.Ceiling); geo.Abs(here.Height.Over(edge)) <= onStation {
		here.Height = edge
	}
	return here, heading, true
}

// cruise is the speed of a leg that names none. The autopilot's own may be above the operator's limit.
func cruise(s *state.Snapshot, b Bounds) geo.Speed {
	switch own := s.Settings.Cruise; {
	case s.Speed > 0:
		return min(s.Speed, b.MaxSpeed) // an envelope may have lowered it since
	case own.Known() && own.Value > 0:
		return min(own.Value, b.MaxSpeed)
	}
	return min(UsualCruise, b.MaxSpeed)
}

// mission makes corners about 5 m apart, which keeps the sides within a third of a metre of a circle of 10 m or more.
func (o Orbit) mission(from geo.LatLon) FlyMission {
	const spacing, fewest, most = 5, 12, 72
	corners := int(min(max(2*math.Pi*float64(o.Radius)/spacing, fewest), most))
	m, start := FlyMission{As: o.Name()}, o.Bearing(from)
	for i := 0; i <= corners; i++ {
		at := o.Along(start+geo.Degrees(360*i)/geo.Degrees(corners), o.Radius, 0)
		m.Waypoints = append(m.Waypoints, Waypoint{Point: state.Point{LatLon: at, Height: o.Height}})
	}
	return m
}
