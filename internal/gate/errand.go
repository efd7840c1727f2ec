package gate

import (
	"context"
	"runtime/debug"
	"strings"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var (
	_ = prepares((*job).planErrand)
	_ = sends((*session).beginErrand)
)

// Finding is how an errand ended well.
type Finding struct {
	Detail string
	// Object is the id of what it found, or came to.
	Object string
}

// Steer is the work of an errand. The order is done when it returns, or with an error, failed.
type Steer func(context.Context, *Errand) (Finding, error)

// Plan names the object of an errand, and gives its work. It may take a picture, and a recovery cancels it.
type Plan func(context.Context) (object string, _ Steer, _ error)

// Errand is the means to fly one order leg by leg. Each leg crosses the gate in its caller's name, and none does once another order has begun.
type Errand struct {
	View
	request Request
	order   int
	tracker *order.Errand
}

// Begin takes an action.Errand through the gate as Do would, and then has what was planned fly it.
func (g *Gate) Begin(ctx context.Context, r Request, plan Plan) (Outcome, error) {
	c, err := g.craft(r.Vehicle)
	if err != nil {
		g.Refused(r, err)
		return Outcome{}, err
	}
	return g.submit(ctx, &job{Request: r, craft: c, outcome: Outcome{Value: plan}})
}

// See tells the rules where people are.
func (g *Gate) See(v View, people state.People) { v.craft.SetPeople(people) }

// Warn tells every caller of a vehicle something about its camera.
func (g *Gate) Warn(v View, kind, message string) { v.craft.Alert(kind, message) }

// planErrand has the rules speak first, so that a caller on the ground hears of that and not of its object.
func (j *job) planErrand(ctx context.Context, a action.Errand) (err error) {
	plan, ok := j.outcome.Value.(Plan)
	if !ok {
		return fault.New(fault.Internal, "tell the operator", "%s came with no plan", a.Name())
	}
	if _, err := j.judge(ctx); err != nil {
		return err
	}
	// A look may take a slow detector more than a minute, in which the running order must go on.
	q, before := &j.craft.queue, j.craft.Snapshot().Order.ID
	j.craft.lane.settle(j, nil)
	q.standBy(j)
	if a.Object, j.outcome.Value, err = plan(ctx); ctx.Err() != nil {
		return unsent(ctx)
	}
	if j.Action = a; err != nil {
		return err
	}
	if err := q.resume(ctx, j); err != nil {
		return err
	}
	if now := j.craft.Snapshot().Order; now.ID != before {
		return fault.New(fault.Superseded, "repeat the call if it is still wanted", "%s began while %s was looking for its object; nothing was sent", now.Name, a.Name())
	}
	return nil
}

func (x *session) beginErrand(ctx context.Context, a action.Errand, s *state.Snapshot) error {
	steer := x.outcome.Value.(Steer)
	e := &Errand{View: View{x.gate, x.craft}, request: Request{Caller: x.Caller, Tool: x.Tool}}
	p := s.Position.Value
	moving := s.Order.Status == state.Running || s.Heartbeat.Value.Mode.Word != state.Hold || geo.Hypot(p.GroundSpeed(), p.Up) > 1
	err := x.begin(a, func(s *state.Snapshot) order.Tracker { e.tracker = order.NewErrand(s, moving); return e.tracker }, func() error {
		if !moving {
			return nil
		}
		return x.driver.Hold(ctx, x)
	})
	switch {
	case e.tracker == nil:
	case err != nil:
		e.tracker.End(state.Failed, err.Error(), "")
	default:
		// The job still has the vehicle's turn, so no other order can have begun since.
		e.order = x.Snapshot().Order.ID
		x.gate.spawn(func() { e.run(x.gate.life, steer) })
	}
	return err
}

func (e *Errand) run(ctx context.Context, steer Steer) {
	// Or a caller's wait would have a simulator in lockstep fly minutes between two legs.
	e.craft.Ponder(1)
	defer e.craft.Ponder(-1)
	found, err := e.guarded(ctx, steer)
	if err == nil {
		e.tracker.End(state.Done, found.Detail, found.Object)
		return
	}
	f, status := fault.From(err), state.Failed
	if f.Rule == fault.Superseded || strings.HasPrefix(f.Rule, "owner.") {
		// Whoever took the aircraft is about to give it an order, which must find this one still running to name it as cut short.
		since := time.Now()
		status, _ = state.Interrupted, e.Await(ctx, func(s *state.Snapshot) bool { return s.Now.Sub(since) > recoveryWait })
	}
	detail := f.Cause
	if err := e.Stop(ctx); err != nil {
		detail += "; the vehicle could not be stopped: " + err.Error()
	}
	if f.Remedy != "" {
		detail += " (" + f.Rule + ": " + f.Remedy + ")"
	}
	e.tracker.End(status, detail, "")
}

func (e *Errand) guarded(ctx context.Context, steer Steer) (found Finding, err error) {
	defer func() {
		if p := recover(); p != nil {
			e.gate.log.Error("an errand panicked", "tool", e.request.Tool, "panic", p, "stack", string(debug.Stack()))
			err = fault.New(fault.Internal, "tell the operator; other tools still work", "mavgate failed during %s: %v", e.request.Tool, p)
		}
	}()
	if err := e.Arrive(ctx); err != nil {
		return found, err
	}
	return steer(ctx, e)
}

// Say words how the errand stands, for wait.
func (e *Errand) Say(fraction float64, doing string) { e.tracker.Say(fraction, doing) }

// Await waits for a condition. It fails as soon as the errand is no longer the vehicle's order.
func (e *Errand) Await(ctx context.Context, met func(*state.Snapshot) bool) error {
	for {
		s := e.Snapshot()
		if s.Order.ID != e.order || s.Order.Status != state.Running {
			return fault.New(fault.Superseded, "", "the order is over")
		}
		if met(&s) {
			return nil
		}
		if err := e.awaitChange(ctx, e.Watching()); err != nil {
			return err
		}
	}
}

// Do takes one step through the gate. For a goto or a hold it returns as that starts.
func (e *Errand) Do(ctx context.Context, a action.Action) error {
	const mostTries = 3
	for tries := 1; ; {
		// A caller's own command, such as a photo, comes first.
		if err := e.Await(ctx, func(*state.Snapshot) bool { return !e.craft.queue.lined() }); err != nil {
			return err
		}
		r := e.request
		r.Action = a
		outcome, err := e.gate.submit(ctx, &job{Request: r, craft: e.craft, follows: e.order})
		if outcome.Sent {
			e.follow(outcome.Action)
		}
		switch {
		case fault.Is(err, "vehicle.busy"):
		case err != nil && fault.From(err).OutcomeUnknown && tries < mostTries:
			tries++
		default:
			return err
		}
		if err := e.awaitChange(ctx, e.Watching()); err != nil {
			return err
		}
	}
}

func (e *Errand) follow(a action.Action) {
	switch s := e.Snapshot(); a := a.(type) {
	case action.Goto:
		e.tracker.Follow(order.Goto(&s, a, legOf(a, &s).AMSL))
	case action.Hold:
		e.tracker.Follow(order.Hold(&s))
	}
}

// Moving reports whether the latest leg is still being flown, and fails if that has.
func (e *Errand) Moving() (bool, error) {
	r := e.tracker.Leg()
	if r.Status == state.Running || r.Status == state.Done {
		return r.Status == state.Running, nil
	}
	return false, fault.New("order.failed", "", "%s", r.Detail)
}

// Arrive waits for the end of the latest leg.
func (e *Errand) Arrive(ctx context.Context) error {
	if err := e.Await(ctx, func(*state.Snapshot) bool { return e.tracker.Leg().Status != state.Running }); err != nil {
		return err
	}
	_, err := e.Moving()
	return err
}

// Stop brings the vehicle to rest, unless its latest leg has.
func (e *Errand) Stop(ctx context.Context) error {
	if e.tracker.Leg().Status == state.Done {
		return nil
	}
	if err := e.Do(ctx, action.Hold{}); err != nil {
		return err
	}
	return e.Arrive(ctx)
}

// Watching is Changed for work in the background, which keeps pace with a simulator in lockstep and does not drive it.
func (v View) Watching() <-chan struct{} { return v.craft.Watching() }

// awaitChange is called after a check, and so may miss one change. In return no channel is left unread, for which a simulator in lockstep would wait.
func (v View) awaitChange(ctx context.Context, changed <-chan struct{}) error {
	v.craft.Ponder(-1)
	defer v.craft.Ponder(1)
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return fault.New(fault.Cancelled, "repeat the call if it is still wanted", "it was cancelled: %v", context.Cause(ctx))
	}
}
