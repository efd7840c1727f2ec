package bench

import (
	"context"
	"sync"
	"time"

	"mavgate/internal/bench/suite"
	"mavgate/internal/geo"
	"mavgate/internal/harness"
)

// sampleEvery is the flight time between two samples of a track.
const sampleEvery = 100 * time.Millisecond

// recorder keeps the true track, from the prompt to the trial's end.
type recorder struct {
	mu     sync.Mutex
	latest suite.Sample
	clock  time.Duration
	track  []suite.Sample
	// began is the clock at the prompt. At began+limit, expire ends the trial.
	began, limit time.Duration
	expire       context.CancelCauseFunc
}

// add takes a sample whose heading is from 0 to 360.
func (r *recorder) add(clock time.Duration, s suite.Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.Heading = r.latest.Heading + float64(geo.Degrees(s.Heading-r.latest.Heading).Wrap180())
	s.Time = (clock - r.began).Seconds()
	r.latest, r.clock = s, clock
	if r.expire == nil {
		return
	}
	r.track = append(r.track, s)
	if clock-r.began >= r.limit {
		r.expire(harness.Stop(harness.BudgetSpent, "the task's %g s of flight ran out", r.limit.Seconds()))
		r.expire = nil
	}
}

func (r *recorder) begin(limit time.Duration, expire context.CancelCauseFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest.Time = 0
	r.began, r.limit, r.expire, r.track = r.clock, limit, expire, append(make([]suite.Sample, 0, 1024), r.latest)
}

// now is the end of the track so far: its index, and its time.
func (r *recorder) now() (int, float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.track) - 1, r.latest.Time
}

func (r *recorder) end() []suite.Sample {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expire = nil
	return r.track
}
