package order

import (
	"cmp"
	"fmt"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// maxRestarts is how often a return begins anew after a stage of it failed, as one may on a bad link.
const maxRestarts = 3

const handingOver = "handing over to the autopilot"

// AtHome reports whether the vehicle is where a return may end.
func AtHome(s *state.Snapshot) bool {
	return s.Home.Known() && s.Position.Value.At.Distance(s.Home.Value.At) <= atHome
}

// StopAndLand follows a stop, and then lands, whatever came of the stop.
func StopAndLand(s *state.Snapshot) Tracker {
	return &homeward{watch: newWatch(s), part: Hold(s), inPlace: true}
}

// Homeward leads a return that the autopilot's own would fly through a zone: it stops, flies the legs, and hands over.
// If that keeps failing, the autopilot's own return takes the vehicle home all the same.
func Homeward(s *state.Snapshot, limits safety.Limits) Tracker {
	return GivingWay(s, false, func(s *state.Snapshot) safety.WayHome { return safety.PlanReturn(s, limits) })
}

// GivingWay is Homeward for a return or a landing whose way comes from plan. That is asked again every second while it says to wait.
func GivingWay(s *state.Snapshot, inPlace bool, plan func(*state.Snapshot) safety.WayHome) Tracker {
	return &homeward{watch: newWatch(s), plan: plan, part: Hold(s), inPlace: inPlace}
}

type homeward struct {
	watch
	// plan is nil for a landing that has only the stop and the hand-over.
	plan func(*state.Snapshot) safety.WayHome
	// way is nil until the vehicle has stopped. Its legs are those not yet begun.
	way *safety.WayHome
	// part follows the present stage, which was asked for with ask.
	part  Tracker
	ask   action.Action
	asked time.Duration
	// last is set once the autopilot has been told to finish the return.
	last     bool
	restarts int
	// inPlace is set for a landing.
	inPlace bool
	// waits says why there was no way when the plan was last asked for one, at planned.
	waits   string
	planned time.Duration
	warned  bool
}

func (t *homeward) Describe(o *state.Order) {
	o.Returning, o.Aim = !t.inPlace, nil
	if leg, ok := t.ask.(action.Detour); ok {
		o.Aim, o.Pace = &leg.To.LatLon, leg.Speed
	}
}

func (t *homeward) descent(s *state.Snapshot) Tracker {
	if t.inPlace {
		return Land(s)
	}
	return Return(s)
}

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
		t.last, t.part = true, t.descent(s)
		return t.finish(s)
	case t.plan == nil && (r.Status != state.Running || s.Position.Since(t.began) && s.Position.Value.GroundSpeed() <= looseSpeed):
		return t.handOver(s, action.Land{}, "")
	case t.plan == nil:
		return r
	case r.Status == state.Done, t.waits != "" && r.Status == state.Running:
		return t.next(s)
	case r.Status != state.Running:
		return t.restart(s, r.Detail)
	}
	if g, ok := r.Then.(action.Goto); ok {
		r.Then = action.Detour{Goto: g}
	}
	// The gate drops what it is asked for while it is busy, and the link may lose it.
	if leg, ok := t.ask.(action.Detour); ok && s.Clock-t.asked > remindAfter && r.Fraction < 0.02 && s.Position.Value.GroundSpeed() < tightSpeed {
		t.asked, r.Then = s.Clock, leg
	}
	r.Fraction, r.Detail = 0, t.doing()+": "+r.Detail
	return r
}

func (t *homeward) doing() string {
	if t.inPlace {
		return "finding room to land"
	}
	return "returning by a way inside the limits"
}

// restart stops the vehicle again, to plan from where that leaves it.
func (t *homeward) restart(s *state.Snapshot, problem string) Report {
	r := running(0, "%s: stopping", t.doing())
	t.way, t.part, t.waits = nil, Hold(s), ""
	switch _, stopping := t.ask.(action.Hold); {
	case stopping && s.Clock-t.asked <= remindAfter: // it may still be on its way
	case t.restarts == maxRestarts && t.inPlace:
		return t.handOver(s, action.Land{}, "")
	case t.restarts == maxRestarts:
		return t.handOver(s, action.Return{Direct: true}, problem)
	default:
		t.restarts++
		t.ask, t.asked, r.Then = action.Hold{}, s.Clock, action.Hold{}
	}
	return r
}

func (t *homeward) next(s *state.Snapshot) Report {
	if t.way != nil && (len(t.way.Legs) > 0 || !t.way.Again) {
		return t.advance(s)
	}
	if _, oriented := s.Attitude.Fresh(s.Now); !oriented || !s.Flying() && !s.OnGround() {
		return t.restart(s, "the vehicle reports too little to plan a way home by")
	}
	if t.waits == "" || s.Clock-t.planned >= time.Second {
		way := t.plan(s)
		if t.waits, t.planned = way.Waits, s.Clock; way.Waits == "" {
			t.way = &way
			r := t.advance(s)
			r.Alert = cmp.Or(r.Alert, way.Notice)
			return r
		}
	}
	t.way, t.part, t.ask = nil, Hold(s), nil
	r := running(0, "%s: waiting, since %s", t.doing(), t.waits)
	if !t.warned {
		t.warned, r.Alert = true, "the vehicle hovers on its way down, since "+t.waits+"; it goes on by itself once there is room"
	}
	return r
}

func (t *homeward) advance(s *state.Snapshot) Report {
	switch {
	case len(t.way.Legs) == 0 && t.way.Land:
		return t.handOver(s, action.Land{}, "")
	case len(t.way.Legs) == 0:
		return t.handOver(s, action.Return{Direct: true}, t.way.Problem)
	}
	leg := t.way.Legs[0]
	t.way.Legs = t.way.Legs[1:]
	t.part, t.ask, t.asked = Goto(s, leg, leg.To.Height.AMSL(s.Position.Value.HomeAMSL())), action.Detour{Goto: leg}, s.Clock
	r := running(0, "%s", t.doing())
	r.Then = t.ask
	return r
}

func (t *homeward) handOver(s *state.Snapshot, to action.Action, problem string) Report {
	t.last, t.part, t.ask, t.asked, t.located = true, nil, to, s.Clock, s.Clock
	r := running(0, handingOver)
	if r.Then = to; problem != "" {
		r.Alert = fmt.Sprintf("%s; the autopilot's own return goes straight home, and may cross the geofence", problem)
	}
	return r
}

func (t *homeward) finish(s *state.Snapshot) Report {
	if t.part == nil && (s.Heartbeat.Value.Mode.Descends() || s.Disarmed()) {
		t.part = t.descent(s)
	}
	if t.part != nil {
		return t.part.Step(s)
	}
	if s.Clock-t.located > stuckFor {
		return t.explained(s, failed("the autopilot did not take up %s", t.ask.Name()))
	}
	r := running(0, handingOver)
	if s.Clock-t.asked > remindAfter {
		t.asked, r.Then = s.Clock, t.ask
	}
	return r
}
