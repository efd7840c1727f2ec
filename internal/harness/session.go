package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"mavgate/internal/llm"
)

// The default budget.
const (
	DefaultTurns   = 200
	DefaultTokens  = 2_000_000
	DefaultTime    = time.Hour
	DefaultContext = 100_000
)

// EndError ends a run, and says how.
type EndError struct {
	End End
	Why string
}

func (e *EndError) Error() string { return e.Why }

// Stop makes an [EndError] whose reason is formatted as by fmt.Sprintf.
func Stop(end End, why string, args ...any) error {
	return &EndError{End: end, Why: fmt.Sprintf(why, args...)}
}

// Session keeps the books of a run. One goroutine uses it:
//
//	s := harness.Begin(run)
//	ctx, done := s.Budgeted(ctx)
//	defer done()
//	claim, err := work(ctx, s) // by Ask, Call and Look; any error of theirs ends the work
//	return s.End(ctx, claim, err)
type Session struct {
	Run
	id      string
	started time.Time
	outcome Outcome
	// before is the outcome at the start of this task, from which the budget counts.
	before   Outcome
	requests int
	// commanded is set once a command may have reached the aircraft, and unsure while the latest went unanswered.
	commanded, unsure bool
	// latest is the tool of the last such command.
	latest    string
	consented time.Time
}

// Begin starts a run.
func Begin(r Run) *Session {
	b := r.Budget
	r.Budget = Budget{Turns: cmp.Or(b.Turns, DefaultTurns), Tokens: cmp.Or(b.Tokens, DefaultTokens),
		Time: cmp.Or(b.Time, DefaultTime), Context: cmp.Or(b.Context, DefaultContext)}
	s := &Session{Run: r, id: newID(), started: time.Now()}
	s.Emit(Event{Kind: Started, Text: r.Task, Model: r.ModelName})
	return s
}

func newID() string { return strings.ToLower(rand.Text()[:10]) }

// Survive turns a panic in work into an error, so that the run still ends by securing its aircraft.
func Survive(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = Stop(Failed, "the harness hit a fault of its own: %v; please report it with this:\n%s", p, debug.Stack())
		}
	}()
	return work()
}

// Budgeted opens a fresh budget, and gives a context that ends with its time.
func (s *Session) Budgeted(ctx context.Context) (context.Context, context.CancelFunc) {
	s.before = s.outcome
	return context.WithTimeoutCause(ctx, s.Budget.Time, Stop(BudgetSpent, "the budget of %s is spent; raise it with --max-time", s.Budget.Time))
}

// Commanded reports whether a command of this run may have reached the aircraft.
func (s *Session) Commanded() bool { return s.commanded }

// Emit tells the run's listener.
func (s *Session) Emit(e Event) {
	if s.OnEvent != nil {
		e.At, e.Vehicle = time.Now(), s.Vehicle
		s.OnEvent(e)
	}
}

// Note tells the listener something in the harness's own words.
func (s *Session) Note(text string, args ...any) {
	s.Emit(Event{Kind: Noted, Text: fmt.Sprintf(text, args...)})
}

// Waiting marks the time until done as spent on a model or a person.
func (s *Session) Waiting() (done func()) {
	if s.Thinking == nil {
		return func() {}
	}
	s.Thinking(true)
	return func() { s.Thinking(false) }
}

// Prepare readies the model for its first request, before anything is armed, and gives the window that the run may fill.
func (s *Session) Prepare(ctx context.Context, first llm.Request) (window int, err error) {
	defer s.Waiting()()
	if window, err = llm.Prepare(ctx, s.Model, first); err != nil {
		return 0, cmp.Or(context.Cause(ctx), error(providerError{err}))
	}
	return min(window, s.Budget.Context), nil
}

// Ask has the model take one turn, if the budget allows. A provider's error is wrapped, so errors.Is finds it.
func (s *Session) Ask(ctx context.Context, r llm.Request) (llm.Turn, error) {
	if err := cmp.Or(context.Cause(ctx), s.spent()); err != nil {
		return llm.Turn{}, err
	}
	if r.OnText == nil && r.Schema == nil {
		r.OnText = func(piece string) { s.Emit(Event{Kind: Spoke, Text: piece}) }
	}
	if r.OnRetry == nil {
		r.OnRetry = func(err error, wait time.Duration) {
			s.Note("asking the model again in %s: %v", wait.Round(100*time.Millisecond), err)
		}
	}
	asked, done := time.Now(), s.Waiting()
	turn, err := s.Model.Complete(ctx, r)
	done()
	if err != nil {
		return llm.Turn{}, cmp.Or(context.Cause(ctx), error(providerError{err}))
	}
	s.outcome.Turns++
	s.outcome.Usage = s.outcome.Usage.Add(turn.Usage)
	s.Emit(Event{Kind: Turned, Turn: &turn, Took: time.Since(asked)})
	return turn, nil
}

type providerError struct{ error }

func (e providerError) Unwrap() error { return e.error }

func (s *Session) spent() error {
	paid := func(u llm.Usage) int { return u.Input - u.Cached + u.Output }
	switch b := s.Budget; {
	case s.outcome.Turns-s.before.Turns >= b.Turns:
		return Stop(BudgetSpent, "the budget of %d turns is spent; raise it with --max-turns", b.Turns)
	case paid(s.outcome.Usage)-paid(s.before.Usage) >= b.Tokens:
		return Stop(BudgetSpent, "the budget of %d tokens is spent; raise it with --max-tokens", b.Tokens)
	}
	return nil
}

// End leaves the aircraft safe, and sums the run up. A nil err is Finished, and one that the harness does not know is Failed.
// It goes on after ctx has ended.
func (s *Session) End(ctx context.Context, claim string, err error) Outcome {
	if err == nil && s.OnStop != HandsOff {
		err = s.seeOut(ctx)
	}
	s.outcome.Claim = claim
	s.outcome.End, s.outcome.Why = EndOf(ctx, err)
	over := func() { s.Emit(Event{Kind: Over, Text: s.outcome.Why}) }
	if s.Closing != nil {
		s.Closing(ctx, &s.outcome, over)
	} else {
		over()
		s.close(context.WithoutCancel(ctx))
	}
	s.outcome.Took = time.Since(s.started)
	s.Emit(Event{Kind: Ended, Outcome: new(s.outcome)})
	return s.outcome
}

func (s *Session) close(ctx context.Context) {
	if !s.HandsOver || s.outcome.End != Finished {
		s.outcome.Secured = s.Secure(ctx, s.outcome.End)
	}
	if sight, err := s.Look(ctx); err != nil {
		s.outcome.Observed = "unknown: " + err.Error()
	} else {
		s.outcome.Observed, s.outcome.Final = sight.String(), &sight
	}
}

// TakeOver makes this run answer for what an earlier one, which has ended, did with the same aircraft.
func (s *Session) TakeOver(earlier *Session) {
	s.commanded, s.latest = earlier.commanded, earlier.latest
}

// EndOf says how an error ends a run.
func EndOf(ctx context.Context, err error) (_ End, why string) {
	if err == nil {
		return Finished, ""
	}
	if _, ours := errors.AsType[*EndError](err); !ours && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	stop, ours := errors.AsType[*EndError](err)
	switch {
	case ours:
		return stop.End, stop.Why
	case ctx.Err() != nil:
		return Interrupted, "the run was interrupted"
	case errors.As(err, &providerError{}):
		return ProviderFailed, err.Error()
	}
	return Failed, err.Error()
}
