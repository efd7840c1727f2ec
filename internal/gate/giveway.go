package gate

import (
	"context"
	"fmt"
	"iter"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/airspace"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// By the vehicle's clock: how long a landing waits for an aircraft that is passing before it moves aside, how long
// the monitor's or the operator's waits before it comes down regardless, and how long a return waits before it lands where it can.
const (
	landingWaits = 10 * time.Second
	urgentWaits  = 15 * time.Second
	returnWaits  = 90 * time.Second
)

// giveWay begins a landing or a return that mavgate must lead, since another aircraft is in the way of the autopilot's own,
// or since the fence is, as lead says. It reports whether that settled the command. If not, the command goes ahead as it would alone.
func (x *session) giveWay(ctx context.Context, a action.Action, s *state.Snapshot, lead bool) (settled bool, err error) {
	_, located := s.Pose()
	l, limits := x.craft.lane, x.craft.limits(s)
	if l == nil || x.follows != 0 || !located || !s.Flying() || !s.Connected() || !s.Home.Known() || s.Anchor == nil {
		return false, nil
	}
	_, returns := a.(action.Return)
	if !lead && x.claimOwn(s, returns) {
		return false, nil
	}
	// The operator's second word is final.
	if x.forces = true; x.By == state.Operator && !returns && s.Order.By == state.Operator && s.Order.Name == a.Name() && s.Order.Status == state.Running {
		return false, nil
	}
	w := &wayFinder{gate: x.gate, lane: l, limits: limits, returns: returns, urgent: x.By != state.Agents}
	settled, err = x.stopFor(ctx, a, func(s *state.Snapshot) order.Tracker { return order.GivingWay(s, !returns, w.plan) })
	x.forces = !settled
	return settled, err
}

// claimOwn takes the room for the autopilot's own landing or return. A fault in the geometry must not keep an aircraft up.
func (x *session) claimOwn(s *state.Snapshot, returns bool) (free bool) {
	defer func() {
		if p := recover(); p != nil {
			x.gate.log.Error("reserving a way down panicked", "vehicle", x.craft.id, "panic", p)
			free = true
		}
	}()
	return x.craft.lane.claim(x.job, safety.RecoveryCorridor(s, x.craft.limits(s), returns), s) == nil
}

// wayFinder finds a clear way for one order. It runs with the vehicle locked.
type wayFinder struct {
	gate            *Gate
	lane            *lane
	limits          safety.Limits
	returns, urgent bool
	// since is when it was first asked.
	since *time.Duration
}

func (w *wayFinder) plan(at *state.Snapshot) safety.WayHome {
	l, s := w.lane, *at
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asking || l.asker != nil {
		return safety.WayHome{Waits: "another command is being sent"}
	}
	if w.since == nil {
		w.since = new(s.Clock)
	}
	l.follow(safety.Corridor{}, &s)
	s.Airspace = w.survey(&s)
	var way safety.WayHome
	var blocked *airspace.Conflict
	var found bool
	waited := s.Clock - *w.since
	if w.returns {
		if way, blocked, found = w.first(&s, safety.WaysHome(&s, w.limits)); found {
			return way
		}
		if blocked == nil { // the fence leaves no way
			l.forced = s.Order.ID
			return safety.PlanReturn(&s, w.limits)
		}
		if waited < returnWaits {
			return waitFor(blocked)
		}
	}
	if way, blocked, found = w.first(&s, safety.WaysDown(&s, w.limits, false)); !found && (!blocked.With.Moving || waited >= landingWaits) {
		way, _, found = w.first(&s, safety.WaysDown(&s, w.limits, true))
		way.Notice = blocked.With.Vehicle + " is in the way below; moving aside to land"
	}
	switch {
	case found && w.returns:
		way.Notice = fmt.Sprintf("other aircraft have kept it from home for %s; landing where there is room", returnWaits)
	case !found && w.urgent && !w.returns && waited >= urgentWaits:
		l.forced = s.Order.ID
		return safety.WayHome{Land: true, Notice: "there is no clear way down; landing here, although " + blocked.With.Vehicle + " may be too close"}
	case !found:
		return waitFor(blocked)
	}
	return way
}

func waitFor(c *airspace.Conflict) safety.WayHome {
	return safety.WayHome{Waits: fmt.Sprintf("%s is in the way", c.With.Vehicle)}
}

// survey finds every aircraft that any of the ways could meet.
func (w *wayFinder) survey(s *state.Snapshot) state.Airspace {
	r := w.lane.room(s, w.limits)
	area := airspace.Between(r.At, r.At)
	if area.Wide = safety.Roundabout + 3*r.Separation; w.returns {
		area.To = r.Home.LatLon
	}
	r.Wanted = []airspace.Leg{area}
	return w.gate.around(w.lane, r)
}

// first takes the first way that is clear, and says what blocked the best.
func (w *wayFinder) first(s *state.Snapshot, ways iter.Seq[safety.WayHome]) (_ safety.WayHome, blocked *airspace.Conflict, found bool) {
	l, r := w.lane, *s.Airspace.Own
	for way := range ways {
		c := way.Corridor(s)
		r.Wanted, r.Goal = c.Legs(), c.Goal
		conflict := airspace.Check(r, s.Airspace.Others)
		if conflict == nil {
			conflict = l.registry.Claim(r)
		}
		if conflict == nil {
			l.follow(c, s)
			l.way = way.Legs
			l.report(l.room(s, w.limits))
			return way, blocked, true
		}
		if blocked == nil {
			blocked = conflict
		}
	}
	return safety.WayHome{}, blocked, false
}
