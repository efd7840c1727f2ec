package gate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"reflect"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// answerWithin keeps a call inside the time-outs of MCP hosts. A command that takes longer goes on alone.
const answerWithin = 40 * time.Second

// Request asks for an action.
type Request struct {
	Caller  string
	Vehicle string
	Action  action.Action
	// Confirm is the caller's word that a person agreed to a launch.
	Confirm bool
	// Token is the confirmation_token of a second call.
	Token string
	// ReadScope is set for a caller whose token only reads.
	ReadScope bool

	// What the caller said, for the audit log.
	Tool, RequestID string
	Arguments       json.RawMessage
}

// Outcome is what became of a request.
type Outcome struct {
	// Action is the action as it was judged and sent.
	Action action.Action
	// Sent is set when the action passed the gate, even if it then failed.
	Sent bool
	// Pending is set when the command is still on its way. Its end shows in the vehicle's order.
	Pending bool
	// Rearmed is set when the gate armed again what the autopilot's idle timer had undone.
	Rearmed bool
	// Clamped is set when a height was brought into the allowed band.
	Clamped bool
	// Before and After are a parameter as it was read around a write.
	Before, After state.Parameter
	// Summary says what a change to the autopilot's own fence did.
	Summary string
	// Value is what the sender of a family of actions has to report.
	Value any
}

// job is one request on its way through the gate.
type job struct {
	Request
	gate  *Gate
	craft *craft
	id    string
	began time.Time
	// asked is the action as it came. Other goroutines read this one, since preparing may replace the Request's.
	asked action.Action
	// By is set, with why, for the monitor and the operator. No Request can claim it.
	By  state.Owner
	why string
	// follows is the id of the order that asked for this action, or 0 when a caller did.
	follows int
	// life ends when the job is cancelled.
	life   context.Context
	cancel context.CancelCauseFunc
	// forces is set for a recovery that goes through another vehicle's room.
	forces bool
	// interrupts is set for a recovery that cancelled another command.
	interrupts bool
	// standing is set, under the queue's lock, while the job lets others have the turn.
	standing bool
	// commit unties the job from its caller's context.
	commit func() bool
	// settled is claimed by whichever comes first: the job's end, or its caller's leaving.
	settled atomic.Bool

	// confirmed is set when a confirmation covers the launch, and consented when this very call had one, or an approval.
	confirmed, consented bool
	outcome              Outcome
}

func (j *job) recovers() bool {
	return j.follows == 0 && action.LeastTier(j.Action) == action.Recover
}

// Do takes an action through the gate. It returns once the vehicle has begun, and its error is a *fault.Fault.
// The end of ctx drops a command that is still waiting, and never one that is being sent.
func (g *Gate) Do(ctx context.Context, r Request) (Outcome, error) {
	c, err := g.craft(r.Vehicle)
	if err != nil {
		g.Refused(r, err)
		return Outcome{}, err
	}
	return g.submit(ctx, &job{Request: r, craft: c})
}

// enrol gives a job what every one has before it is queued or recorded.
func (g *Gate) enrol(j *job) {
	j.gate, j.id, j.began, j.Vehicle, j.asked = g, rand.Text()[:12], time.Now(), j.craft.id, j.Action
}

// start admits a job and sets it running. The channel gives its end.
func (j *job) start(ctx context.Context) (<-chan error, error) {
	j.life = ctx
	if err := j.admit(ctx); err != nil {
		j.cancel(nil)
		j.record(err)
		return nil, err
	}
	ended := make(chan error, 1)
	if !j.gate.spawn(func() { ended <- j.complete(ctx) }) {
		j.craft.queue.leave(j)
		return nil, unsent(ctx)
	}
	return ended, nil
}

func (g *Gate) submit(caller context.Context, j *job) (Outcome, error) {
	g.enrol(j)
	ctx, cancel := context.WithCancelCause(g.life)
	j.cancel, j.commit = cancel, func() bool { return true }
	if !j.recovers() {
		j.commit = j.tieTo(caller)
	}
	defer j.commit()

	ended, err := j.start(ctx)
	if err != nil {
		return Outcome{}, err
	}
	select {
	case err := <-ended:
		return j.outcome, err
	case <-time.After(answerWithin - time.Since(j.began)):
		if j.settled.CompareAndSwap(false, true) {
			return Outcome{Action: j.asked, Sent: true, Pending: true}, nil
		}
		err := <-ended
		return j.outcome, err
	}
}

// tieTo has the end of a caller's context cancel the job, until untie is called. A caller that has left by then has cancelled it for sure.
func (j *job) tieTo(caller context.Context) (untie func() bool) {
	drop := func() {
		f, worded := errors.AsType[*fault.Fault](context.Cause(caller))
		if !worded {
			f = fault.New(fault.Cancelled, "repeat the call if it is still wanted", "the caller cancelled %s", j.asked.Name())
		}
		j.cancel(f)
	}
	stop := context.AfterFunc(caller, drop)
	return sync.OnceValue(func() bool {
		stopped := stop()
		if !stopped || caller.Err() != nil {
			drop() // AfterFunc's own goroutine may not have run yet
		}
		return stopped
	})
}

// admit refuses at once what no wait can mend, so that a refused recovery cancels nobody's command.
func (j *job) admit(ctx context.Context) error {
	check := safety.CheckAhead
	if j.recovers() {
		check = safety.CheckAuthority
	}
	s := View{j.gate, j.craft}.Settled(ctx, (*state.Snapshot).Connected)
	a, _ := action.Clamped(j.Action, j.craft.limits(&s).Bounds())
	if f := check(j.input(a, &s)); f != nil {
		return f
	}
	return j.craft.queue.join(j)
}

// complete runs the job to its end, whatever happens in it.
func (j *job) complete(ctx context.Context) (err error) {
	defer func() {
		if p := recover(); p != nil {
			j.gate.log.Error("a command panicked", "action", j.Action.Name(), "panic", p, "stack", string(debug.Stack()))
			f := fault.New(fault.Internal, "tell the operator; hold, land and return_to_launch still work", "mavgate failed during %s: %v", j.Action.Name(), p)
			f.OutcomeUnknown, err = j.outcome.Sent, f
		}
		if left := !j.settled.CompareAndSwap(false, true); left && err != nil {
			j.craft.Fail(j.Action.Name(), err.Error())
		}
		j.craft.queue.leave(j)
		j.cancel(nil)
		j.record(err)
	}()

	release, err := j.craft.queue.take(ctx, j)
	if err != nil {
		return err
	}
	defer release()
	defer func() { j.craft.lane.settle(j, err) }()
	if err := j.prepare(ctx); err != nil {
		return err
	}
	s, err := j.judge(ctx)
	if err != nil {
		return err
	}
	if j.commit(); ctx.Err() != nil {
		return unsent(ctx)
	}
	if err := j.permit(&s); err != nil {
		return err
	}
	if err := j.recordIntent(&s); err != nil {
		return err
	}
	j.outcome.Sent = true
	j.takeLease()
	return j.execute(ctx, &s)
}

// prepare learns what the verdict needs and telemetry does not bring by itself.
func (j *job) prepare(ctx context.Context) (err error) {
	if a, ok := j.Action.(action.SetParameter); ok {
		// Nobody is asked to confirm a name that does not exist.
		j.outcome.Before, err = View{j.gate, j.craft}.Parameter(ctx, a.Parameter)
	} else if learn := preparers[reflect.TypeOf(j.Action)]; learn != nil {
		err = learn(ctx, j)
	} else if s := j.craft.Snapshot(); j.interrupts && s.Disarmed() {
		// An arming may be on its way, and "already disarmed" would leave the motors turning.
		settled := s.Now.Add(nextReport / 2)
		exchange.Await(ctx, j.craft, nextReport, func(s *state.Snapshot) bool { return !s.Disarmed() || s.Heartbeat.Since(settled) }, mav.MsgHeartbeat)
	}
	return err
}

// judge resolves the action against the latest state and applies every rule. It waits for a take-off to end first:
// ArduCopter lets a goto replace the climb, and would drag itself along the ground or never leave it.
func (j *job) judge(ctx context.Context) (state.Snapshot, error) {
	for since := time.Now(); ; {
		changed := j.craft.Changed()
		s := j.craft.Snapshot()
		if j.follows != 0 && j.follows != s.Order.ID {
			return s, fault.New(fault.Superseded, "", "a newer order has replaced the one that asked for this")
		}
		if action.Steers(j.Action) && s.Climbing() && s.Connected() {
			since = s.Now // a take-off ends or fails by itself
		} else if f := j.verdict(&s); f == nil {
			return s, nil
		} else if !safety.Transient(f) || !s.Connected() || patience(&s) <= 0 && s.Now.Sub(since) >= nextReport {
			return s, f
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return s, unsent(ctx)
		}
	}
}

func (j *job) verdict(s *state.Snapshot) *fault.Fault {
	a, confirmed := j.craft.grants.apply(&j.Request, s)
	j.outcome.Action, j.outcome.Clamped = settle(a, s, j.craft.limits(s))
	j.confirmed = confirmed
	return j.check(s)
}

// settle makes an action what the rules judge and the driver sends.
func settle(a action.Action, s *state.Snapshot, l safety.Limits) (_ action.Action, clamped bool) {
	a, clamped = action.Clamped(action.Resolve(a, s, l.Bounds()), l.Bounds())
	return safety.Plotted(a, s, l), clamped
}

func (j *job) input(a action.Action, s *state.Snapshot) safety.Input {
	return safety.Input{Action: a, State: s, Limits: j.craft.limits(s), Confirmed: j.confirmed, By: j.By, Follows: j.follows != 0, ReadScope: j.ReadScope,
		Holder: j.craft.lease.other(j.Caller), Twinned: j.craft.twinned.Load()}
}

func (j *job) check(s *state.Snapshot) *fault.Fault {
	f := j.checkApart(s)
	if f != nil && safety.Transient(f) && s.Disarmed() {
		return f.Quoting(s.PrearmTexts(s.Now))
	}
	return f
}
