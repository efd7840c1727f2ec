package order

import (
	"time"

	"mavgate/internal/action"
	"mavgate/internal/state"
)

// Insisting is for a hold, a landing or a return that may not have arrived. Once the vehicle is heard again,
// and still in the mode that it was in, the command is sent anew, and only then does its tracker begin.
func Insisting(s *state.Snapshot, a action.Action, t Tracker) Tracker {
	return &insisting{Tracker: t, watch: newWatch(s), action: a, mode: s.Heartbeat.Value.Mode.Number}
}

type insisting struct {
	Tracker
	watch
	action action.Action
	mode   uint32
	tries  int
	tried  time.Time
	over   bool
}

func (t *insisting) Step(s *state.Snapshot) Report {
	const mostTries, every = 3, 2 * time.Second
	_, overtaken := t.overtaken(s)
	heard, due := s.Heartbeat.Since(t.began), s.Now.Sub(t.tried) >= every
	t.over = t.over || overtaken || heard && (s.Disarmed() || s.Heartbeat.Value.Mode.Number != t.mode) || due && t.tries == mostTries
	if t.over {
		return t.Tracker.Step(s)
	}
	r := running(0, "%s may not have arrived, and is being sent again", t.action.Name())
	if heard && due {
		t.tries, t.tried, r.Then = t.tries+1, s.Now, t.action
	}
	return r
}
