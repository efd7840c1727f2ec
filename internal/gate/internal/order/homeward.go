package order

import (
	"fmt"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// Homeward leads a return that the autopilot's own would fly through a zone: it stops, flies the legs, and hands over.
// If any of that fails, the autopilot's own return takes the vehicle home all the same.
func Homeward(s *state.Snapshot, limits safety.Limits) Tracker {
	return &homeward{watch: newWatch(s), limits: limits, part: Hold(s)}
}

type homeward struct {
	watch
	limits safety.Limits
	// way is nil until the vehicle has stopped. Its legs are those not yet begun.
	way *safety.WayHome
	// part follows the present stage, which was asked for with ask.
	part  Tracker
	ask   action.Action
	asked time.Duration
	// last is set once the autopilot has been told to finish the return.
	last bool
}

func (*homeward) Describe(o *state.Order) { o.Returning = true }

func (t *homeward) Step(s *state.Snapshot) Report {
	if r, over := t.overtaken(s); over {
		return r
	}
	if t.last {
		return t.finish(s)
	}
	r := t.part.Step(s)
	switch {
	case s.Disarmed() || s.Heartbeat.Value.Mode.Descends() && s.Heartbeat.Since(t.began):
		t.last, t.part = true, Return(s)
		return t.finish(s)
	case r.Status == state.Done:
		return t.next(s)
	case r.Status != state.Running:
		return t.handOver(s, action.Return{Direct: true}, r.Detail)
	}
	if g, ok := r.Then.(action.Goto); ok {
		r.Then = action.Detour{Goto: g}
	}
	// The gate drops what it is asked for while it is busy, and the link may lose it.
	if leg, ok := t.ask.(action.Detour); ok && s.Clock-t.asked > remindAfter && r.Fraction < 0.02 && s.Position.Value.GroundSpeed() < tightSpeed {
		t.asked, r.Then = s.Clock, leg
	}
	r.Fraction, r.Detail = 0, "returning by a way inside the limits: "+r.Detail
	return r
}

func (t *homeward) next(s *state.Snapshot) Report {
	if t.way == nil {
		t.way = new(safety.PlanReturn(s, t.limits))
	}
	switch {
	case len(t.way.Legs) == 0 && t.way.Land:
		return t.handOver(s, action.Land{}, "")
	case len(t.way.Legs) == 0:
		return t.handOver(s, action.Return{Direct: true}, t.way.Problem)
	}
	leg := t.way.Legs[0]
	t.way.Legs = t.way.Legs[1:]
	t.part, t.ask, t.asked = Goto(s, leg, leg.To.Height.AMSL(s.Position.Value.HomeAMSL())), action.Detour{Goto: leg}, s.Clock
	r := running(0, "returning by a way inside the limits")
	r.Then = t.ask
	return r
}

func (t *homeward) handOver(s *state.Snapshot, to action.Action, problem string) Report {
	t.last, t.part, t.ask, t.asked, t.located = true, nil, to, s.Clock, s.Clock
	r := running(0, "handing the return to the autopilot")
	if r.Then = to; problem != "" {
		r.Alert = fmt.Sprintf("%s; the autopilot's own return goes straight home, and may cross the geofence", problem)
	}
	return r
}

func (t *homeward) finish(s *state.Snapshot) Report {
	if t.part == nil && (s.Heartbeat.Value.Mode.Descends() || s.Disarmed()) {
		t.part = Return(s)
	}
	if t.part != nil {
		return t.part.Step(s)
	}
	if s.Clock-t.located > stuckFor {
		return t.explained(s, failed("the autopilot did not take up %s", t.ask.Name()))
	}
	r := running(0, "handing the return to the autopilot")
	if s.Clock-t.asked > remindAfter {
		t.asked, r.Then = s.Clock, t.ask
	}
	return r
}
