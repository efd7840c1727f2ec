package safety

import (
	"math"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// brakes is a model of stopping: some seconds at full speed, then a steady deceleration.
type brakes struct{ seconds, deceleration float64 }

var (
	// recorded covers the stops seen on real firmware: 21 m from 10 m/s on ArduCopter, and 8 m from 4 m/s on PX4.
	recorded = brakes{seconds: 1.2, deceleration: 2.5}
	// planned adds a lost frame and a heavier aircraft.
	planned = brakes{seconds: 1.7, deceleration: 2}
)

// distance keeps the sign of the speed.
func (b brakes) distance(v geo.Speed) geo.Meters {
	return geo.Meters(float64(v) * (b.seconds + math.Abs(float64(v))/(2*b.deceleration)))
}

// within is the speed from which it stops in a distance.
func (b brakes) within(d geo.Meters) geo.Speed {
	return geo.Speed(b.deceleration * (math.Sqrt(b.seconds*b.seconds+2*float64(d)/b.deceleration) - b.seconds))
}

// stop is where a moving vehicle comes to rest. One that is flying at an aim slows down for it by itself.
func (b brakes) stop(p state.Position, aim *geo.LatLon) geo.LatLon {
	speed := p.GroundSpeed()
	if speed < state.Hovering {
		return p.At
	}
	if aim == nil {
		return p.At.Along(geo.FromRadians(math.Atan2(float64(p.East), float64(p.North))), b.distance(speed), 0)
	}
	bearing := p.At.Bearing(*aim)
	sin, cos := math.Sincos(bearing.Radians())
	along, across := p.North*geo.Speed(cos)+p.East*geo.Speed(sin), p.East*geo.Speed(cos)-p.North*geo.Speed(sin)
	return p.At.Along(bearing, min(b.distance(along), p.At.Distance(*aim)), b.distance(across))
}

// acceleration is more than either autopilot gathers speed with by default, in m/s².
const acceleration = 3

// steered is the vehicle with the speed of the autopilot's setpoint. One that drag or a head wind keeps below the speed that it
// was asked for turns as widely as if it had reached it: 40 m for 28 m on ArduCopter, at 10 m/s of 15.
func steered(s *state.Snapshot, p state.Position) state.Position {
	to := aim(s)
	if to == nil {
		return p
	}
	setpoint := min(s.Order.Pace, geo.Speed(acceleration*s.Underway.Seconds()), planned.within(p.At.Distance(*to)))
	return faster(p, *to, setpoint-p.GroundSpeed())
}

// foreseen is the vehicle as a command sent now may find it: a report has aged, and an order under way goes on gathering speed.
func foreseen(s *state.Snapshot, p state.Position, l Limits) state.Position {
	const roundTrip = 0.8 // s
	age := s.Now.Sub(s.Position.At).Seconds()
	if to := aim(s); to != nil && p.At.Distance(*to) > straightUp {
		p = steered(s, p)
		return faster(p, *to, min(geo.Speed(acceleration*(age+roundTrip)), l.MaxSpeed-p.GroundSpeed()))
	}
	return p
}

// faster adds speed towards a place, and takes none away.
func faster(p state.Position, to geo.LatLon, gain geo.Speed) state.Position {
	if gain > 0 {
		sin, cos := math.Sincos(p.At.Bearing(to).Radians())
		p.East, p.North = p.East+gain*geo.Speed(sin), p.North+gain*geo.Speed(cos)
	}
	return p
}

// aim is where the running order is taking the vehicle, or nil.
func aim(s *state.Snapshot) *geo.LatLon {
	switch {
	case s.Order.Status != state.Running:
		return nil
	case s.Order.Aim == nil && s.Heartbeat.Value.Mode.Word == state.Return && s.Home.Known():
		return new(s.Home.Value.At)
	}
	return s.Order.Aim
}

// furthest is where the vehicle may come to rest if it follows its present order until a command sent now reaches it.
func furthest(s *state.Snapshot, p state.Position, l Limits) geo.LatLon {
	late := planned
	late.seconds += s.Now.Sub(s.Position.At).Seconds()
	return late.stop(foreseen(s, p, l), aim(s))
}

// cut is how far from its legs a mission strays at a corner.
const cut geo.Meters = 2

// swing is how far across its new leg a vehicle may come that has been carried wide of it, to stop, and steers back to the line.
func swing(from, stop, to geo.LatLon) (geo.LatLon, bool) {
	bearing := from.Bearing(to)
	wide := from.Distance(stop) * geo.Meters(math.Sin((from.Bearing(stop) - bearing).Radians()))
	along := 1.5 * geo.Abs(wide)
	// On a shorter leg it is braking for the target by then.
	return from.Along(bearing, along, -wide/2), geo.Abs(wide) > 2*cut && along < from.Distance(to)
}

// A moving vehicle does not turn on the spot.
var stopping = Rule{ID: "geofence.stopping", Refuses: "a new target when the vehicle's speed would carry it through the fence in the turn",
	check: func(in Input) *refusal {
		s := in.State
		p, located := s.Pose()
		to, steers := firstPoint(in.Action)
		if !located || !steers || s.Anchor == nil {
			return nil
		}
		whole := in.Limits.Fence(*s.Anchor)
		if c, _ := whole.Clearance(p.At); c < 0 {
			return nil // outside already, and the zone rules have seen to it that this leads back
		}
		stops := []geo.LatLon{planned.stop(steered(s, p), &to.LatLon)}
		if aim(s) != nil {
			stops = append(stops, furthest(s, p, in.Limits))
		}
		if beyond, swings := swing(p.At, stops[0], to.LatLon); swings {
			stops = append(stops, beyond)
		}
		const skid = 0.1 // s; at 10 m/s, ArduCopter slid 1.5 m to the outside of a turn
		margin := min(in.Limits.Margin/2+geo.Meters(skid*p.GroundSpeed()), in.Limits.Margin)
		if _, mission := in.Action.(action.FlyMission); mission && p.GroundSpeed() >= state.Hovering {
			margin = in.Limits.Margin + cut // a mission is steered gently, and weaves about its first leg after a turn
		}
		for _, stop := range stops {
			if breach, bad := checkTurn(whole, p.At, stop, to.LatLon, margin); bad {
				return refuse("call wait to let the present leg end, or hold and then wait; then repeat the call",
					"at %.1f m/s the vehicle needs about %.0f m to turn, which could carry it %s", p.GroundSpeed(), p.At.Distance(stop), against(breach.Zone, breach.Clearance))
			}
		}
		return nil
	}}

// CheckCourse applies only the rules whose verdict changes as the vehicle flies on, for a command that is sent again.
func CheckCourse(in Input) *fault.Fault {
	return first([]Rule{keepIn, keepOut, stopping, positionUnknown, tooLow}, in)
}

// WithStops marks the waypoints that must not be flown through. An autopilot cuts a corner on the inside,
// swings wide after it, and runs straight past it if told to hold or land there.
func WithStops(waypoints []action.Waypoint, s *state.Snapshot, l Limits) []action.Waypoint {
	// levelling is the height that it takes to end the fastest climb that a caller may set.
	const levelling geo.Meters = 13
	if s.Anchor == nil {
		return waypoints
	}
	waypoints = slices.Clone(waypoints)
	whole, from := l.Fence(*s.Anchor), state.Point{LatLon: s.Position.Value.At, Height: s.Position.Value.Height}
	for i := range len(waypoints) - 1 {
		w, next := &waypoints[i], waypoints[i+1]
		// It slows down for a short leg, since it must be able to stop at the end of that.
		overrun := min(planned.distance(*w.Speed), 2*w.Distance(next.LatLon))
		_, swings := checkTurn(whole, w.LatLon, w.Along(w.Bearing(from.LatLon), -overrun, 0), next.LatLon, l.Margin)
		clearance, _ := whole.Clearance(w.LatLon)
		climb := min(max(w.Height.Over(from.Height), -levelling), levelling)
		top := w.Height.Raised(climb)
		w.Stop = swings || tight(from, w.Point, next.Point) || clearance < l.Margin+cut || geo.Abs(climb) > straightUp && (top > l.MaxAltitude || top < l.MinAltitude)
		from = w.Point
	}
	return waypoints
}

// tight reports whether a corner is so small that an autopilot, which takes a waypoint as reached from 2 m off, would leave it out.
func tight(from, at, to state.Point) bool {
	const (
		radius    = 4.5 // metres, of the widest curve that is so
		shortest  = 0.75
		slightest = 0.3 // radians
	)
	in, out := from.Apart(at), at.Apart(to)
	leg := float64(min(in, out))
	if leg < shortest || leg > radius*math.Pi {
		return false
	}
	across := from.Apart(to)
	turn := math.Acos(min(max(float64((across*across-in*in-out*out)/(2*in*out)), -1), 1))
	return turn > slightest && leg < radius*turn
}

// Skimming reports whether a landing begun now could reach the ground before the vehicle has slowed down.
func Skimming(s *state.Snapshot, l Limits) bool {
	const (
		gentle   geo.Speed = 2 // the most that a vehicle may touch down with
		lastSink float64   = 1 // m/s, the fastest end of a landing that a caller may set
	)
	p, located := s.Pose()
	if !located || !s.Flying() {
		return false
	}
	speed := foreseen(s, p, l).GroundSpeed()
	seconds := planned.seconds + float64(speed)/planned.deceleration
	return speed > gentle && float64(p.Height) < seconds*max(lastSink, float64(-p.Up))
}
