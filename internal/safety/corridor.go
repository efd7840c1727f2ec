package safety

import (
	"math"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/airspace"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// How far an aircraft may be from its line, for tracking and the estimate together.
const (
	strayWide, strayTall geo.Meters = 2, 1.5
	// looseWide is for a take-off, which the wind pushes, a mission, which cuts corners, and a stream.
	looseWide geo.Meters = 3
	// deepest is how far below its launch point a vehicle may find the ground.
	deepest geo.AMSL = 20
)

// Corridor is the room that an order needs, in the order in which it is flown.
type Corridor struct {
	Goal   airspace.Point
	pieces []piece
}

type piece struct {
	airspace.Leg
	// until is the progress after which it is behind: a waypoint's index, or the seconds of a stream.
	until float64
	// straight is set for a leg that is given up as it is flown. Any other is needed until the vehicle is reach from corner.
	straight bool
	corner   geo.LatLon
	reach    geo.Meters
}

// Legs is the whole of it.
func (c Corridor) Legs() []airspace.Leg { return c.Left(-1, geo.LatLon{}) }

// Left is what lies ahead of a vehicle that has made this progress.
func (c Corridor) Left(progress float64, at geo.LatLon) (legs []airspace.Leg) {
	for i := range c.pieces {
		switch p := &c.pieces[i]; {
		case p.until > progress:
			legs = append(legs, p.Leg)
		case p.until < progress:
		case p.straight:
			legs = append(legs, p.Ahead(at))
		case p.reach == 0 || at.Distance(p.corner) <= p.reach:
			legs = append(legs, p.Leg)
		}
	}
	return legs
}

func (c *Corridor) add(p piece, legs ...airspace.Leg) {
	for _, p.Leg = range legs {
		c.pieces = append(c.pieces, p)
	}
}

// bounded merges the pieces of a very long mission.
func (c Corridor) bounded() Corridor {
	const most = airspace.MaxLegs / 2
	if len(c.pieces) <= most {
		return c
	}
	few := Corridor{Goal: c.Goal}
	for group := range slices.Chunk(c.pieces, len(c.pieces)/most+1) {
		var until float64
		for _, p := range group {
			until = max(until, p.until)
		}
		few.add(piece{until: until}, airspace.Cover(Corridor{pieces: group}.Legs()))
	}
	return few
}

func pointOf(p state.Position) airspace.Point { return airspace.Point{LatLon: p.At, AMSL: p.AMSL} }

func aloft(p state.Position, to state.Point) airspace.Point {
	return airspace.Point{LatLon: to.LatLon, AMSL: to.Height.AMSL(p.HomeAMSL())}
}

func wall(a, b airspace.Point, wide geo.Meters) airspace.Leg {
	l := airspace.Between(a, b)
	l.Wide, l.Tall = wide, strayTall
	return l
}

// groundBelow is the foot of a landing.
func groundBelow(p state.Position, at geo.LatLon) airspace.Point {
	return airspace.Point{LatLon: at, AMSL: min(p.HomeAMSL(), p.AMSL) - deepest}
}

// braking is the way to a stop. A vehicle on its way to a height levels off there by itself.
func braking(p state.Position, stop geo.LatLon, goal *airspace.Point) airspace.Leg {
	end := airspace.Point{LatLon: stop, AMSL: p.AMSL + geo.AMSL(levelling.distance(p.Up))}
	if goal != nil && (goal.AMSL > p.AMSL) == (p.Up > 0) && geo.Abs(goal.AMSL-p.AMSL) < geo.Abs(end.AMSL-p.AMSL) {
		end.AMSL = goal.AMSL
	}
	return wall(pointOf(p), end, strayWide)
}

// turning covers every curve from a braking path to a goal.
func turning(base airspace.Leg, to airspace.Point) []airspace.Leg {
	base.Low, base.High = min(base.Low, to.AMSL), max(base.High, to.AMSL)
	return airspace.Fan(base, to.LatLon)
}

// setOff is the way to a first point for a command that is sent now, whenever that reaches the vehicle.
func setOff(s *state.Snapshot, p state.Position, l Limits, to airspace.Point) []airspace.Leg {
	legs := turning(braking(p, planned.stop(p, &to.LatLon), nil), to)
	if aim(s) != nil {
		legs = append(legs, turning(braking(p, furthest(s, p, l), nil), to)...)
	}
	return legs
}

// CorridorOf gives the room that a resolved action needs beyond what the vehicle holds. It has no legs for one that moves nothing.
func CorridorOf(a action.Action, s *state.Snapshot, l Limits) (c Corridor) {
	p, located := s.Pose()
	if !located {
		return c
	}
	switch a := a.(type) {
	case action.Takeoff:
		c.Goal = aloft(p, state.Point{LatLon: p.At, Height: a.Height})
		c.add(piece{}, wall(pointOf(p), c.Goal, looseWide))
	case action.Goto:
		// A turn on the spot, or on the way to the same goal, needs no new room.
		if stays := p.GroundSpeed() < state.Hovering || s.Order.Status == state.Running && s.Order.Goal != nil; !stays || a.As != (action.Turn{}).Name() {
			c.Goal = aloft(p, a.To)
			c.add(piece{}, setOff(s, p, l, c.Goal)...)
		}
	case action.FlyMission:
		return missionCorridor(s, l, a.Waypoints, 0, a.Ending, s.Speed)
	case action.SetSpeed:
		return RunningCorridor(s, l, a.Speed) // corners take more room at speed
	case action.Stream:
		return streamCorridor(a, s, p, l)
	}
	return c
}

// RunningCorridor is that of the rest of the running mission, if there is one, at its own speeds or at pace.
func RunningCorridor(s *state.Snapshot, l Limits, pace geo.Speed) Corridor {
	m := &s.Mission
	if m.Status != state.Running || m.Stage == nil {
		return Corridor{}
	}
	return missionCorridor(s, l, m.Stage.Course, min(m.Leg, len(m.Stage.Course)-1), m.Route.Ending, pace)
}

func missionCorridor(s *state.Snapshot, l Limits, course []action.Waypoint, first int, ending state.Ending, pace geo.Speed) (c Corridor) {
	const pastCorner geo.Meters = 5
	if len(course) == 0 {
		return c
	}
	p := s.Position.Value
	from, to := pointOf(p), aloft(p, course[first].Point)
	if stop := furthest(s, p, l); !s.Flying() {
		from.AMSL = to.AMSL
		c.add(piece{until: float64(first), corner: p.At, reach: pastCorner}, wall(pointOf(p), from, looseWide))
	} else if stop != p.At {
		c.add(piece{until: float64(first)}, setOff(s, p, l, to)...)
	}
	for i := first; i < len(course); i++ {
		to = aloft(p, course[i].Point)
		c.add(piece{until: float64(i), straight: true}, wall(from, to, looseWide))
		if w := course[i]; i+1 < len(course) && w.Speed != nil {
			legs, overrun := cornering(from, to, aloft(p, course[i+1].Point), max(*w.Speed, pace))
			c.add(piece{until: float64(i + 1), corner: to.LatLon, reach: 2*overrun + pastCorner}, legs...)
		}
		from = to
	}
	if c.Goal = to; ending == state.EndLand || ending == state.EndReturn {
		c.add(piece{until: math.Inf(1)}, wall(to, groundBelow(p, to.LatLon), looseWide))
	}
	return c.bounded()
}

// cornering covers a swing wide of a corner, and a stop that is ordered there. An autopilot slows for a corner
// until it can round it within its acceptance radius.
func cornering(from, corner, next airspace.Point, speed geo.Speed) (legs []airspace.Leg, overrun geo.Meters) {
	const sideways, slowest = 4, 3 // m/s², m/s
	in, out := from.Bearing(corner.LatLon), corner.Bearing(next.LatLon)
	length := corner.LatLon.Distance(next.LatLon)
	if from.LatLon.Distance(corner.LatLon) > straightUp {
		half := math.Cos((out - in).Wrap180().Radians() / 2)
		rounds := geo.Speed(math.Sqrt(sideways * float64(cut) * half / max(1-half, 1e-6)))
		overrun = min(recorded.distance(min(speed, max(rounds, slowest))), 2*length)
	}
	past, rejoins := corner, next
	past.LatLon = corner.Along(in, overrun, 0)
	if rejoins.LatLon = corner.Along(out, min(2*overrun, length), 0); past.DistanceToLeg(corner.LatLon, next.LatLon) <= looseWide-strayWide {
		return nil, overrun
	}
	return turning(wall(corner, past, strayWide), rejoins), overrun
}

// streamCorridor flies the stream ahead, with where it would come to rest if any frame were its last.
func streamCorridor(a action.Stream, s *state.Snapshot, p state.Position, l Limits) (c Corridor) {
	const pieceSeconds, lagSeconds = 2, 6
	if !a.Resolved || !(a.Seconds <= longestPursuit) {
		return c
	}
	o := overrun{Stream: a, age: usualAge, setpoint: a.Start(p, s.Attitude.Value)}
	start := furthest(s, p, l)
	c.add(piece{until: lagSeconds}, braking(p, start, nil))
	var legs []airspace.Leg
	for over, begun := false, 0.0; !over; {
		sp := a.Advance(o.setpoint, action.SetpointStep)
		wide := looseWide + p.At.Distance(start)
		// Only a position is corrected. A vehicle trails a velocity that turns, and drag changes what a lean or a stick does.
		if a.Pursuit == nil && a.YawRate != 0 {
			wide += geo.Meters(sp.Vel.Flat().Length()) * 2
		}
		if a.Tilt != nil || a.Sticks != nil {
			wide += p.At.Distance(sp.At.LatLon) / 2
		}
		for _, end := range o.rests() {
			legs = append(legs, wall(aloft(p, o.setpoint.At), aloft(p, end), wide))
		}
		legs = append(legs, wall(aloft(p, o.setpoint.At), aloft(p, sp.At), wide))
		o.setpoint, c.Goal = sp, aloft(p, sp.At)
		if over = sp.Arrived || !(sp.Elapsed < a.Seconds); over || sp.Elapsed-begun >= pieceSeconds {
			legs = append(legs, wall(c.Goal, aloft(p, o.rests()[0]), wide))
			cover := airspace.Cover(legs)
			cover.Tall *= 2
			c.add(piece{until: sp.Elapsed + lagSeconds}, cover)
			legs, begun = legs[:0], sp.Elapsed
		}
	}
	c.pieces[len(c.pieces)-1].until = math.Inf(1)
	return c
}
