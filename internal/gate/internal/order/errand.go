package order

import (
	"sync"

	"mavgate/internal/state"
)

// Errand follows an order whose legs another goroutine chooses as it goes.
type Errand struct {
	watch
	mu sync.Mutex
	// leg follows the latest leg, and report is its last word.
	leg      Tracker
	report   Report
	doing    string
	fraction float64
	end      *Report
	object   string
}

// NewErrand begins with a stop.
func NewErrand(s *state.Snapshot, stop bool) *Errand {
	t := &Errand{watch: newWatch(s), doing: "started", report: done("")}
	if stop {
		t.Follow(Hold(s))
	}
	return t
}

// Follow replaces the leg.
func (t *Errand) Follow(leg Tracker) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.leg, t.report = leg, running(0, "setting off")
}

// Leg is how the latest leg stands.
func (t *Errand) Leg() Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.report
}

// Say words how the whole stands.
func (t *Errand) Say(fraction float64, doing string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fraction, t.doing = fraction, doing
}

// End has the next step report the end, and the id of the object that the order came to.
func (t *Errand) End(status state.Status, detail, object string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end, t.object = &Report{Status: status, Detail: detail, Fraction: 1}, object
}

// Describe implements Tracker.
func (t *Errand) Describe(o *state.Order) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if o.Goal, o.Heading, o.Aim, o.Object = nil, nil, nil, t.object; t.leg != nil {
		t.leg.Describe(o)
	}
}

// Step implements Tracker.
func (t *Errand) Step(s *state.Snapshot) Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, r, ok := t.aloft(s, state.Hold)
	switch {
	case !ok && r.Status != state.Running:
		return r
	case t.end != nil:
		return *t.end
	}
	r = running(t.fraction, "%s", t.doing)
	if t.report.Status == state.Running {
		t.report = t.leg.Step(s)
		r.Detail, r.Then = t.doing+": "+t.report.Detail, t.report.Then
	}
	return r
}
