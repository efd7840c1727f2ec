package safety

import (
	"mavgate/internal/action"
	"mavgate/internal/airspace"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const returning = "returning"

// Room is the reservation of a vehicle whose position is known: the way to a stop, what its mode and its order
// lead to, and ahead, which is what is left of the order's corridor.
func Room(s *state.Snapshot, l Limits, ahead []airspace.Leg) airspace.Reservation {
	p, mode, running := s.Position.Value, s.Heartbeat.Value.Mode.Word, s.Order.Status == state.Running
	launch := action.LaunchPoint(s)
	r := airspace.Reservation{Vehicle: s.ID, At: pointOf(p), Home: airspace.Point{LatLon: launch.At, AMSL: launch.AMSL},
		Returns: returnsAtLeast(s, l).AMSL(launch.AMSL), Doing: "hovering", Grounded: s.OnGround(), Moving: running}
	var goal *airspace.Point
	if running && s.Order.Goal != nil {
		goal = new(aloft(p, *s.Order.Goal))
	}
	body := braking(p, recorded.stop(p, aim(s)), goal)
	if r.Legs = []airspace.Leg{body}; running {
		r.Doing = "carrying out " + s.Order.Name
	}
	switch {
	case s.Disarmed() && r.Grounded, r.Grounded && !running && mode != state.InMission:
		r.Doing, r.Moving = "on the ground", false
		return r
	case mode == state.Land:
		r.Legs, r.Doing, r.Moving = []airspace.Leg{descent(p, body)}, "landing", true
	case mode == state.Return:
		r.Legs, r.Doing, r.Moving = ownReturn(s, l, body), returning, true
	case goal != nil:
		r.Legs = turning(body, *goal)
	case s.Order.ID == 0 && !r.Grounded && geo.Hypot(p.GroundSpeed(), p.Up) >= state.Hovering:
		// It was sent off before mavgate started.
		if to, known := s.Target.Fresh(s.Now); known {
			r.Legs = turning(body, airspace.Point{LatLon: to.At, AMSL: to.AMSL})
		}
		r.Doing, r.Moving, r.Unchecked = "flying an order from before mavgate started", true, true
	case s.Returning():
		r.Doing = returning
	}
	if by := s.Owner.By; by == state.Pilot || by == state.Failsafe && s.Owner.Acted {
		r.Doing, r.Unchecked, r.Moving = "being flown by its "+string(by), true, true
	}
	r.Legs = append(r.Legs, ahead...)
	return r
}

// Adrift is r for a vehicle in the air that has lost its position: it comes down wherever the wind takes it.
func Adrift(r airspace.Reservation, s *state.Snapshot) airspace.Reservation {
	const drifts geo.Meters = 15
	p := s.Position.Value
	p.At, p.AMSL = r.At.LatLon, r.At.AMSL
	fall := wall(r.At, airspace.Point{LatLon: planned.stop(p, nil), AMSL: r.Home.AMSL - deepest}, drifts)
	r.Legs, r.Doing, r.Unchecked = append([]airspace.Leg{fall}, r.Legs...), "without a position", true
	return r
}

// MayRetreat reports whether a failsafe may fly a vehicle that hears nothing from us.
func MayRetreat(s *state.Snapshot) bool {
	link, battery := s.Settings.LinkFailsafe, s.Settings.BatteryFailsafe
	return !link.Known() || link.Value || !battery.Known() || battery.Value || s.Streaming()
}

func returnsAtLeast(s *state.Snapshot, l Limits) geo.AboveHome {
	if h := s.Settings.ReturnHeight; h.Known() {
		return h.Value
	}
	return l.MaxAltitude
}

// descent is a landing that begins while the vehicle brakes.
func descent(p state.Position, body airspace.Leg) airspace.Leg {
	body.Low = groundBelow(p, p.At).AMSL
	return body
}

// ownReturn is the autopilot's: up to its return height, straight home, and down. Near home it climbs less.
func ownReturn(s *state.Snapshot, l Limits, body airspace.Leg) []airspace.Leg {
	const (
		overhead, cone geo.Meters    = 3, 30
		lowCone        geo.AboveHome = 10
	)
	p, least := s.Position.Value, returnsAtLeast(s, l)
	home := state.Point{LatLon: action.LaunchPoint(s).At}
	away := p.At.Distance(home.LatLon)
	if away <= overhead && p.GroundSpeed() < state.Hovering {
		least = min(least, lowCone)
	}
	home.Height = max(p.Height, least)
	top := aloft(p, home)
	body.High = max(body.High, top.AMSL)
	level := body
	if away > cone && body.From == body.To { // PX4 sets off while it brakes, and climbs on the way
		level.Low = top.AMSL
	}
	top.AMSL = body.High
	return append(airspace.Fan(level, home.LatLon), body, wall(top, groundBelow(p, home.LatLon), strayWide))
}

// RecoveryCorridor is that of the autopilot's own landing or return, if it were ordered now.
func RecoveryCorridor(s *state.Snapshot, l Limits, returns bool) (c Corridor) {
	p := s.Position.Value
	body := braking(p, furthest(s, p, l), nil)
	if !returns {
		c.Goal = groundBelow(p, body.To)
		c.add(piece{}, descent(p, body))
		return c
	}
	c.Goal = groundBelow(p, action.LaunchPoint(s).At)
	c.add(piece{}, ownReturn(s, l, body)...)
	return c
}
