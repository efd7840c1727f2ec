// Package order judges from telemetry, and from nothing else, how far a command has come.
// It runs on the vehicle's clock, so it works at any simulator speed, and does no I/O.
package order

import (
	"fmt"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/state"
)

// blindFor is how long an order outlives the loss of the position.
const blindFor = 10 * time.Second

// Report is a tracker's judgement at one moment.
type Report struct {
	Status   state.Status
	Detail   string
	Fraction float64
	// Then is an action that the order needs next. Like any other, it must cross the gate.
	Then action.Action
	// Alert is something that callers must be told although the order goes on.
	Alert string
	// Taken is set when someone else stopped the vehicle in a way that looked like our own doing.
	Taken bool
	// Pauses is set for an interruption that leaves a mission waiting to be resumed.
	Pauses bool
}

// Tracker follows one order.
type Tracker interface {
	// Step judges a new snapshot. After a report that is not running, it is not called again.
	Step(*state.Snapshot) Report
	// Describe fills in what the order is about.
	Describe(*state.Order)
}

func running(fraction float64, detail string, args ...any) Report {
	return Report{Status: state.Running, Fraction: min(max(fraction, 0), 1), Detail: fmt.Sprintf(detail, args...)}
}

func done(detail string, args ...any) Report {
	return Report{Status: state.Done, Fraction: 1, Detail: fmt.Sprintf(detail, args...)}
}

func failed(detail string, args ...any) Report {
	return Report{Status: state.Failed, Detail: fmt.Sprintf(detail, args...)}
}

func interrupted(detail string, args ...any) Report {
	return Report{Status: state.Interrupted, Detail: fmt.Sprintf(detail, args...)}
}

// watch holds what ends every kind of order.
type watch struct {
	began     time.Time
	boots     int
	takeovers int
	located   time.Duration
	// fell is when the vehicle was last seen falling, if it has been.
	fell *time.Duration
}

func newWatch(s *state.Snapshot) watch {
	return watch{began: s.Now, boots: s.Boots, takeovers: s.Owner.Takeovers, located: s.Clock}
}

// overtaken reports a reboot or a change of owner.
func (w *watch) overtaken(s *state.Snapshot) (Report, bool) {
	switch {
	case s.Boots != w.boots:
		return failed("the autopilot rebooted"), true
	case s.Owner.Takeovers != w.takeovers:
		return interrupted("%s", s.Owner.Why), true
	}
	return Report{}, false
}

// dropped reports whether a disarmed vehicle fell. The fall may be over before the heartbeat that says so, so it must see every step.
func (w *watch) dropped(s *state.Snapshot) bool {
	const high = 10 // above this, a powered descent may be as fast
	if p, ok := s.Fix(); ok && -p.Up > falling && (!s.Flying() || p.Height <= high) {
		w.fell = new(s.Clock)
	}
	return s.Disarmed() && w.fell != nil && s.Clock-*w.fell <= state.StaleAfter
}

// aloft gives the position for an order that needs the vehicle armed and in one of the modes, or else the report to make.
func (w *watch) aloft(s *state.Snapshot, modes ...state.Word) (state.Position, Report, bool) {
	if r, over := w.overtaken(s); over {
		return state.Position{}, r, false
	}
	if s.Disarmed() {
		return state.Position{}, w.explained(s, failed("the vehicle disarmed")), false
	}
	if hb, ok := s.Heartbeat.Fresh(s.Now); ok && s.Heartbeat.Since(w.began) && !slices.Contains(modes, hb.Mode.Word) {
		return state.Position{}, interrupted("the vehicle is in %s and is not following this order", hb.Mode.Name), false
	}
	p, ok := s.Pose()
	switch {
	case ok:
		w.located = s.Clock
	case s.Clock-w.located > blindFor && s.Attitude.Since(s.Link.Found.Add(time.Second)):
		return p, w.explained(s, failed("the vehicle lost its position estimate")), false
	default:
		return p, running(0, "waiting for a position report"), false
	}
	return p, Report{}, true
}

// explained adds the vehicle's complaints since the order began.
func (w *watch) explained(s *state.Snapshot, r Report) Report {
	if texts := s.Complaints(w.began); len(texts) > 0 {
		r.Detail += "; " + fault.Quote(texts...)
	}
	return r
}

// steady measures how long a condition has held.
type steady struct {
	since time.Duration
	on    bool
}

func (t *steady) held(now time.Duration, condition bool) time.Duration {
	if !condition || !t.on {
		t.since = now
	}
	t.on = condition
	return now - t.since
}

// mostly is steady for a noisy condition: a lapse takes its own length off the count, and not the whole.
type mostly struct {
	count, last time.Duration
	begun       bool
}

func (t *mostly) held(now time.Duration, condition bool) time.Duration {
	step := min(now-t.last, time.Second) // a gap in the reports proves nothing
	switch {
	case !t.begun:
	case condition:
		t.count = min(t.count+step, 2*looseStay)
	default:
		t.count = max(t.count-step, 0)
	}
	t.last, t.begun = now, true
	if !condition {
		return 0
	}
	return t.count
}
