package order

import (
	"time"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	// stallAfter is how long a vehicle may make no headway before its order fails.
	stallAfter = 20 * time.Second
	// remindAfter is how long a part of an order may go unheeded before it is sent once more.
	remindAfter  = 4 * time.Second
	maxReminders = 2

	// As with a place, a noisy heading counts after a longer stay.
	onHeading, nearHeading geo.Degrees = 3, 6
	// degreesPerMeter lets a turn count as headway.
	degreesPerMeter = 10
)

// Takeoff follows a climb from the ground to a point.
func Takeoff(s *state.Snapshot, goal state.Point, amsl geo.AMSL) Tracker {
	from := s.Position.Value.Place
	t := &takeoff{watch: newWatch(s), goal: goal, arrival: newArrival(from, state.Place{At: goal.LatLon, AMSL: amsl})}
	t.arrival.across = tolerance{tight: drift, loose: drift}
	return t
}

// drift is how far the wind may push a climbing vehicle.
const drift geo.Meters = 5

type takeoff struct {
	watch
	goal    state.Point
	arrival arrival
	headway headway
	lifted  bool
}

func (t *takeoff) Describe(o *state.Order) { o.TakingOff, o.Goal = true, &t.goal }

func (t *takeoff) Step(s *state.Snapshot) Report {
	t.lifted = t.lifted || s.Flying() && s.Position.Value.Height > 1
	if s.Disarmed() && !t.lifted && s.Boots == t.boots {
		r := t.explained(s, failed("the vehicle never left the ground, and has disarmed"))
		r.Then = action.StandDown{}
		return r
	}
	p, r, ok := t.aloft(s, state.Takeoff, state.Hold)
	if !ok {
		return r
	}
	if t.arrival.reached(s.Clock, p) && s.Landed.Value == state.Airborne {
		return done("hovering at %.1f m", p.Height)
	}
	if _, up := t.arrival.gap(p); t.headway.stalled(s.Clock, up) > stallAfter {
		r := t.explained(s, failed("the climb stopped at %.1f m of %g m", p.Height, t.goal.Height))
		if s.OnGround() {
			r.Then = action.StandDown{}
		}
		return r
	}
	return running(float64(p.Height/t.goal.Height), "climbing: %.1f m of %g m", max(p.Height, 0), t.goal.Height)
}

// Goto follows a flight to a point and a heading. The height is judged above sea level, as the autopilot flies it.
func Goto(s *state.Snapshot, g action.Goto, amsl geo.AMSL) Tracker {
	p := s.Position.Value
	t := &leg{watch: newWatch(s), order: g, pace: g.Speed, chosen: s.Speed, arrival: newArrival(p.Place, state.Place{At: g.To.LatLon, AMSL: amsl})}
	t.length = max(geo.Hypot(t.arrival.gap(p)), negligible)
	return t
}

type leg struct {
	watch
	order     action.Goto
	length    geo.Meters
	arrival   arrival
	headway   headway
	facing    steady
	nearly    mostly
	reminders int
	// pace is the highest speed that has been asked for on this leg, and chosen the snapshot's speed when that was last looked at.
	pace, chosen geo.Speed
}

func (t *leg) Describe(o *state.Order) {
	o.Goal, o.Heading, o.Aim, o.Pace = &t.order.To, t.order.Heading, &t.order.To.LatLon, t.pace
}

func (t *leg) Step(s *state.Snapshot) Report {
	if s.Speed != t.chosen {
		t.pace, t.chosen = max(t.pace, s.Speed), s.Speed
	}
	p, r, ok := t.aloft(s, state.Hold)
	if !ok {
		return r
	}
	heading := s.Attitude.Value.Yaw
	off := geo.Abs((*t.order.Heading - heading).Wrap180())
	remaining := geo.Hypot(t.arrival.gap(p))
	there, facing := t.arrival.reached(s.Clock, p), t.facing.held(s.Clock, off <= onHeading) >= tightStay
	if nearly := t.nearly.held(s.Clock, off <= nearHeading) >= looseStay; there && (facing || nearly) {
		return done("arrived, %.1f m from the target, at %.1f m and heading %.0f", remaining, p.Height, heading)
	}

	stalled := t.headway.stalled(s.Clock, remaining+geo.Meters(off/degreesPerMeter))
	switch {
	case stalled > stallAfter && there:
		return t.explained(s, failed("at the target, but heading %.0f and not %.0f", heading, *t.order.Heading))
	case stalled > stallAfter:
		r = t.explained(s, failed("no headway for %s, %.1f m from the target", stallAfter, remaining))
		r.Then = action.Hold{} // or it might set off again with nobody watching
		return r
	case there:
		r = running(0.99, "at the target; turning from %.0f to %.0f", heading, *t.order.Heading)
		// A late copy of ArduCopter's goto undoes the turn that was sent after it.
		if t.reminders < maxReminders && stalled > remindAfter*time.Duration(t.reminders+1) {
			t.reminders++
			r.Then = t.order
		}
		return r
	}
	return running(float64(1-remaining/t.length), "%.1f m to go at %.1f m/s", remaining, p.GroundSpeed())
}

// turnaround outlasts the moment of stillness in which PX4, having overshot by 2 m, starts back.
const turnaround = 2 * time.Second

// Hold follows a stop.
func Hold(s *state.Snapshot) Tracker { return &hold{watch: newWatch(s)} }

type hold struct {
	watch
	rest, tight steady
	loose       mostly
	headway     headway
	reminders   int
}

func (*hold) Describe(*state.Order) {}

func (t *hold) Step(s *state.Snapshot) Report {
	switch r, over := t.overtaken(s); {
	case over:
		return r
	case t.dropped(s):
		return t.explained(s, failed(motorsStopped))
	case s.Disarmed() && t.rest.held(s.Clock, s.OnGround()) >= restFor:
		return done("on the ground, disarmed")
	case s.Disarmed():
		return running(0, "disarmed; making sure that it is down")
	}
	p, r, ok := t.aloft(s, state.Hold)
	if !ok {
		return r
	}
	speed := geo.Hypot(p.GroundSpeed(), p.Up)
	tight, loose := t.tight.held(s.Clock, speed <= tightSpeed), t.loose.held(s.Clock, speed <= looseSpeed)
	switch still := tight >= turnaround || loose >= looseStay; {
	case still && s.OnGround():
		return done("stopped on the ground")
	case still:
		return done("hovering at %.1f m", p.Height)
	}
	r = running(0, "stopping, now at %.1f m/s", speed)
	stalled := t.headway.stalled(s.Clock, geo.Meters(speed))
	if stalled > stallAfter {
		return t.explained(s, failed("the vehicle is still moving at %.1f m/s", speed))
	}
	// PX4's stop shows only in its ACK, which may have been that of an earlier goto.
	if t.reminders < maxReminders && speed > tightSpeed && stalled > remindAfter*time.Duration(t.reminders+1) {
		t.reminders++
		r.Then = action.Hold{}
	}
	return r
}
