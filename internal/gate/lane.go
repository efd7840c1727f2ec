package gate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/airspace"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

const (
	// Unreserved is the rule id for a motion that was refused because the registry of airspace could not be asked.
	Unreserved = "airspace.unavailable"
	// reserveWait is how long a command waits for the registry.
	reserveWait = 5 * time.Second
	// atRest is how long a vehicle must stay still before a command whose outcome is unknown counts as lost.
	atRest = 5 * time.Second
)

// lane keeps one vehicle's reservation. A nil lane keeps none. Its lock is taken after the vehicle's, and held across no wait.
type lane struct {
	registry   airspace.Registry
	separation geo.Meters

	mu sync.Mutex
	// held is what the registry was last told, and sighted the same as of the last position, without what is only wanted.
	held, sighted airspace.Reservation
	// order is the latest that has been seen. A snapshot from before it is out of date.
	order int

	// course is the corridor of the order with the id courseOf, which began at that reading of the vehicle's clock.
	course   safety.Corridor
	courseOf int
	began    time.Duration
	// way is set for a return or a landing that mavgate leads, and leg is the part being flown.
	way []action.Goto
	leg int
	// forced is the id of an order that went ahead through another vehicle's room.
	forced int

	// wanted is the corridor of the command that asker is sending. Nothing is reported while the registry is being asked.
	wanted safety.Corridor
	asker  *job
	asking bool
	// doubtful is where commands may lead that may or may not have arrived. moved is when the vehicle was last not at rest.
	doubtful []airspace.Leg
	moved    time.Duration
}

// Reservation is the room that the vehicle holds. There is none where aircraft are not kept apart, or before its first position.
func (v View) Reservation() (airspace.Reservation, bool) {
	if v.craft.lane == nil {
		return airspace.Reservation{}, false
	}
	r := v.craft.lane.reservation()
	return r, len(r.Legs) > 0
}

// Separation is the least distance between aircraft, or 0.
func (g *Gate) Separation() geo.Meters { return g.separation }

func (l *lane) reservation() airspace.Reservation {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held
}

// observe brings the reservation up to date.
func (l *lane) observe(s *state.Snapshot, limits safety.Limits) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.report(l.room(s, limits))
}

// report leaves out what only noise has changed.
func (l *lane) report(r airspace.Reservation) {
	const noise geo.Meters = 0.3
	old := &l.held
	still := !r.Moving && len(r.Wanted)+len(old.Wanted) == 0 && len(r.Legs) == len(old.Legs) && r.Doing == old.Doing && r.Returns-old.Returns < 1 &&
		r.At.Distance(old.At) < noise && r.Home.Distance(old.Home) < 1 && (len(r.Legs) == 0 || r.Legs[0].To.Distance(old.Legs[0].To) < noise)
	if !still && !l.asking && r.Vehicle != "" {
		l.held = r
		l.registry.Report(r)
	}
}

// room is all that the vehicle holds now.
func (l *lane) room(s *state.Snapshot, limits safety.Limits) airspace.Reservation {
	p, located := s.Pose()
	if located && s.Connected() && s.Order.ID >= l.order {
		l.order = s.Order.ID
		l.sighted = safety.Room(s, limits, l.ahead(s, limits))
		l.sighted.Separation = l.separation
		l.sighted.Unchecked = l.sighted.Unchecked || l.forced == s.Order.ID && l.forced != 0 && l.sighted.Moving
		if geo.Hypot(p.GroundSpeed(), p.Up) > 1 {
			l.moved = s.Clock
		} else if s.Clock-l.moved > atRest {
			l.doubtful = nil
		}
	}
	r := l.sighted
	r.Legs = airspace.Condensed(append(slices.Clip(r.Legs), l.doubtful...), airspace.MaxLegs-1)
	if l.asker != nil {
		r.Wanted, r.Goal, r.Moving = l.wanted.Legs(), l.wanted.Goal, true
	}
	switch {
	case r.Vehicle == "" || len(r.Legs) == 0:
	case !s.Connected() && safety.MayRetreat(s):
		r.Moving = r.Moving || len(l.doubtful) > 0
		return r.Stranded()
	case !s.Connected():
		r.Doing, r.Moving = "out of contact", false
	case s.PositionLost() && !s.OnGround():
		return safety.Adrift(r, s)
	}
	return r
}

// ahead is what is left of the running order's corridor.
func (l *lane) ahead(s *state.Snapshot, limits safety.Limits) []airspace.Leg {
	mission := s.Mission.Status == state.Running && s.Mission.Stage != nil
	switch {
	case s.Order.Status != state.Running:
		l.course, l.way = safety.Corridor{}, nil
		return nil
	case l.courseOf != s.Order.ID && mission: // its next stage, or one from before a restart
		l.follow(safety.RunningCorridor(s, limits, s.Speed), s)
	case l.courseOf != s.Order.ID:
		return nil
	}
	progress := float64(l.leg)
	if mission {
		progress = float64(min(s.Mission.Leg, len(s.Mission.Stage.Course)-1))
	} else if s.Order.Streams {
		progress = (s.Clock - l.began).Seconds()
	}
	return l.course.Left(progress, s.Position.Value.At)
}

func (l *lane) follow(c safety.Corridor, s *state.Snapshot) {
	l.course, l.courseOf, l.began, l.way, l.leg = c, s.Order.ID, s.Clock, nil, 0
}

// wanting is the reservation with a corridor to be judged.
func (l *lane) wanting(c safety.Corridor, s *state.Snapshot, limits safety.Limits) airspace.Reservation {
	r := l.room(s, limits)
	r.Legs = airspace.Condensed(r.Held(), airspace.MaxLegs)
	r.Wanted, r.Goal, r.Moving = c.Legs(), c.Goal, true
	return r
}

// grant notes a corridor that the registry has stored.
func (l *lane) grant(j *job, c safety.Corridor, r airspace.Reservation) {
	if l.asker != nil && l.asker != j {
		l.doubtful = append(l.doubtful, l.wanted.Legs()...)
	}
	l.asker, l.wanted, l.held = j, c, r
}

// claim takes a corridor for a job if it is clear by what is known here. It never waits.
func (l *lane) claim(j *job, c safety.Corridor, s *state.Snapshot) *airspace.Conflict {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.wanting(c, s, j.craft.limits(s))
	conflict := l.registry.Claim(r)
	if conflict == nil {
		l.grant(j, c, r)
	}
	return conflict
}

func (l *lane) reserve(ctx context.Context, j *job, c safety.Corridor, r airspace.Reservation) error {
	ctx, cancel := context.WithTimeout(ctx, reserveWait)
	defer cancel()
	l.mu.Lock()
	l.asking = true
	l.mu.Unlock()
	err := l.registry.Reserve(ctx, r)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asking = false; err == nil {
		l.grant(j, c, r)
	} else if _, refused := errors.AsType[*airspace.Conflict](err); !refused {
		l.held.Doing = "" // it may have been stored all the same, so the next report must go out
	}
	return err
}

// corridor is the new room that the job needs. What an order of ours asks for lies in the room that it holds.
func (j *job) corridor(s *state.Snapshot) safety.Corridor {
	if j.craft.lane == nil || j.follows != 0 && j.Caller == Self {
		return safety.Corridor{}
	}
	return safety.CorridorOf(j.outcome.Action, s, j.craft.limits(s))
}

// checkApart applies the rules with the other aircraft in view, and reserves the corridor of an action that passes.
func (j *job) checkApart(s *state.Snapshot) *fault.Fault {
	// Nonsense gets no corridor.
	if f := safety.Check(j.input(j.outcome.Action, s)); f != nil || j.craft.lane == nil {
		return f
	}
	l, c, limits := j.craft.lane, j.corridor(s), j.craft.limits(s)
	if len(c.Legs()) == 0 {
		return nil
	}
	l.mu.Lock()
	r := l.wanting(c, s, limits)
	l.mu.Unlock()
	seen := *s
	seen.Airspace = j.gate.around(l, r)
	if f := safety.CheckAirspace(j.input(j.outcome.Action, &seen)); f != nil {
		return f
	}
	err := l.reserve(j.life, j, c, r)
	if conflict, ok := errors.AsType[*airspace.Conflict](err); ok {
		return safety.Conflict(conflict, s, limits)
	}
	switch f, worded := errors.AsType[*fault.Fault](err); {
	case err == nil:
		return nil
	case j.life.Err() != nil:
		return fault.From(context.Cause(j.life))
	case worded:
		return f
	}
	return fault.New(Unreserved, "try again; hold, land and return_to_launch still work", "no new airspace can be reserved now: %v", err)
}

func (g *Gate) around(l *lane, r airspace.Reservation) state.Airspace {
	return state.Airspace{Own: &r, Others: l.registry.Near(r), Traffic: g.traffic.Near(r)}
}

// stillClear reports whether a command that is sent again, from where the vehicle now is, has its room.
func (j *job) stillClear(s *state.Snapshot) bool {
	c := j.corridor(s)
	return len(c.Legs()) == 0 || j.craft.lane.claim(j, c, s) == nil
}

// settle turns what a job wanted into its order's corridor, gives it up, or keeps both ways if it is unknown which the vehicle flies.
func (l *lane) settle(j *job, err error) {
	if l == nil {
		return
	}
	s := j.craft.Snapshot()
	limits := j.craft.limits(&s)
	l.mu.Lock()
	defer l.mu.Unlock()
	var wanted safety.Corridor
	if l.asker == j {
		wanted, l.wanted, l.asker = l.wanted, safety.Corridor{}, nil
	}
	moves := action.Steers(j.outcome.Action) || action.LeastTier(j.Action) == action.Recover
	switch a := j.outcome.Action.(type) {
	case action.Detour:
		if i := slices.IndexFunc(l.way, func(leg action.Goto) bool { return leg.To == a.To }); i >= 0 && err == nil {
			l.leg = i
		}
	case action.FlyMission, action.Stream, action.SetSpeed, action.Goto:
		// An order that names its goal needs no corridor kept: its room follows from where the vehicle is.
		if _, plain := a.(action.Goto); err == nil && len(wanted.Legs()) > 0 && (!plain || j.follows != 0) {
			l.follow(wanted, &s)
		}
	case action.StopMission, action.Errand:
		moves = err != nil // it may have had nothing to do
	}
	_, located := s.Pose()
	switch {
	case !j.outcome.Sent:
	case (err != nil || !located) && (moves || len(wanted.Legs()) > 0):
		l.doubtful, l.moved = airspace.Condensed(slices.Concat(l.doubtful, l.sighted.Legs, wanted.Legs()), airspace.MaxLegs/2), s.Clock
	case moves:
		l.doubtful = nil
	}
	if j.forces {
		l.forced = s.Order.ID
	}
	l.report(l.room(&s, limits))
}

// forget gives up the room of a vehicle that is out of contact, on the operator's word that it is down.
func (c *craft) forget() {
	s := c.Snapshot()
	if l := c.lane; l != nil && !s.Connected() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.sighted, l.doubtful = airspace.Reservation{Vehicle: c.id, Doing: "out of contact", Grounded: true}, nil
		l.report(l.sighted)
	}
}
