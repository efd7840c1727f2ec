package order

import (
	"sync/atomic"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Flow is what the sender of a stream and its tracker share.
type Flow struct {
	// Latest is the last setpoint sent.
	Latest atomic.Pointer[Frame]
	ending atomic.Pointer[string]
}

// Frame is a setpoint, and the furthest that it can take the vehicle.
type Frame struct {
	action.Setpoint
	Reach geo.LatLon
}

// End ends the stream, with "" if it ran its course. The first reason stands.
func (f *Flow) End(problem string) { f.ending.CompareAndSwap(nil, &problem) }

// Ended reports whether the stream is over, and why if it was cut short.
func (f *Flow) Ended() (problem string, over bool) {
	if p := f.ending.Load(); p != nil {
		return *p, true
	}
	return "", false
}

// Stream follows a stream of setpoints that is flown in the given mode, and the hold after it.
func Stream(s *state.Snapshot, a action.Stream, mode uint32, flow *Flow) Tracker {
	p := s.Position.Value
	t := &setpoints{watch: newWatch(s), order: a, mode: mode, flow: flow, from: state.Point{LatLon: p.At, Height: p.Height}, clock: s.Clock}
	if a.Arrives() {
		to := a.Pursuit.To
		t.arrival = newArrival(p.Place, state.Place{At: to.LatLon, AMSL: to.Height.AMSL(p.HomeAMSL())})
	}
	return t
}

type setpoints struct {
	watch
	order   action.Stream
	mode    uint32
	flow    *Flow
	from    state.Point
	arrival arrival
	headway headway

	// asked and shown add up, over time, how much was demanded and how much of that telemetry showed.
	asked, shown float64
	clock        time.Duration

	ended steady
	holds int
	held  time.Time
	stop  Tracker
}

func (t *setpoints) Describe(o *state.Order) {
	o.Streams, o.Aim = t.stop == nil, nil
	if f := t.flow.Latest.Load(); f != nil && !t.ended.on {
		o.Aim = &f.Reach
	}
	if t.order.Arrives() {
		o.Goal = &t.order.Pursuit.To
	}
}

func (t *setpoints) Step(s *state.Snapshot) Report {
	if r, over := t.overtaken(s); over {
		return r
	}
	if s.Disarmed() {
		return t.explained(s, failed("the vehicle disarmed"))
	}
	if problem, over := t.flow.Ended(); over {
		return t.finish(s, problem)
	}
	f, p := t.flow.Latest.Load(), s.Position.Value
	if f == nil {
		return running(0, "starting")
	}
	t.compare(s, f.Setpoint)
	if !t.order.Arrives() {
		return running(f.Elapsed/t.order.Seconds, "%.1f s left, at %.1f m/s", t.order.Seconds-f.Elapsed, p.GroundSpeed())
	}
	remaining := geo.Hypot(t.arrival.gap(p))
	if t.arrival.reached(s.Clock, p) && f.Arrived {
		t.flow.End("")
	} else if t.headway.stalled(s.Clock, remaining) > stallAfter {
		t.flow.End("the vehicle made no headway")
	}
	return running(1-float64(remaining)/max(action.Between(t.from, t.order.Pursuit.To).Length(), 1), "%.1f m to go at %.1f m/s", remaining, p.GroundSpeed())
}

// compare keeps the evidence that the vehicle obeys: no setpoint is ever acknowledged.
func (t *setpoints) compare(s *state.Snapshot, sp action.Setpoint) {
	want, got := sp.Vel, action.VelocityOf(s.Position.Value)
	if k := t.order.Sticks; t.order.Tilt != nil {
		const degreesPerUnit = 3
		a := s.Attitude.Value
		want = action.Vector{East: float64(sp.Roll), North: float64(sp.Pitch)}.Times(1.0 / degreesPerUnit)
		got = action.Vector{East: float64(a.Roll), North: float64(a.Pitch)}.Times(1.0 / degreesPerUnit)
	} else if k != nil {
		// Dead zones and curves make a stick's effect uncertain, so little is expected of it.
		want = action.Vector{East: k.Right, North: k.Forward, Up: k.Up}.Turned(sp.Heading)
	}
	if dt, size := (s.Clock - t.clock).Seconds(), want.Length(); size > 0 {
		t.asked, t.shown = t.asked+size*dt, t.shown+want.Dot(got)/size*dt
	}
	t.clock = s.Clock
}

// finish has the vehicle hold. Until that shows, the sender keeps it still.
func (t *setpoints) finish(s *state.Snapshot, problem string) Report {
	const mostHolds, plainHolds, every = 15, 3, 2 * time.Second
	// PX4 turns its nose to where it will stop, so a stream that ran its course slows down first.
	const slowing = 5 * time.Second
	brakes := problem == "" && (t.order.Sticks == nil || !t.order.Sticks.Drifts)
	if t.ended.held(s.Clock, true) < slowing && brakes && t.holds == 0 && s.Position.Value.GroundSpeed() > looseSpeed {
		return running(0.99, "stopping")
	}
	// A board that has no mode for braking holds in the stream's own.
	if m := s.Heartbeat.Value.Mode; t.stop == nil && t.holds > 0 && m.Word == state.Hold && (m.Number != t.mode || t.holds > plainHolds) {
		t.stop = Hold(s)
	}
	if t.stop == nil {
		r := running(0.99, "stopping")
		switch {
		case s.Now.Sub(t.held) < every:
		case t.holds == mostHolds:
			return t.explained(s, failed("the stream is over, and the vehicle would not hold"))
		default:
			t.holds, t.held, r.Then = t.holds+1, s.Now, action.Hold{}
		}
		return r
	}
	r := t.stop.Step(s)
	if r.Status != state.Done {
		r.Fraction = 0.99
		return r
	}
	const telling, share, shortest = 1.5, 0.1, 2
	p := s.Position.Value
	way := action.Between(t.from, state.Point{LatLon: p.At, Height: p.Height})
	moved := done("%s, %.1f m east and %.1f m north of where it began, heading %.0f", r.Detail, way.East, way.North, s.Attitude.Value.Yaw)
	switch {
	case problem != "":
		return failed("stopped early: %s; now %s", problem, moved.Detail)
	case t.order.Seconds >= shortest && t.asked > telling && t.shown < share*t.asked:
		return t.explained(s, failed("the vehicle did not follow the setpoints; %s", moved.Detail))
	}
	return moved
}
