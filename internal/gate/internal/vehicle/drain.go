package vehicle

import (
	"slices"
	"time"

	"mavgate/internal/state"
)

// A charge comes in whole percent, so only a long span gives a slope. A short one shows that a steep fall has ended,
// as it does when a pack recovers from the climb, and in PX4's SITL, which drops to 50 % in a minute and stays there.
const (
	sampleEvery                     = 5 * time.Second
	shortSpan, leastSpan, wholeSpan = 30 * time.Second, 90 * time.Second, 180 * time.Second
)

type sample struct {
	at      time.Duration
	percent float64
}

// drain measures how fast flight empties the battery.
type drain struct{ samples []sample }

func (d *drain) measure(s *state.Snapshot) {
	if s.OnGround() {
		d.samples = nil
	}
	charge := s.Battery.Value.Percent
	if n := len(d.samples); charge == nil || !s.Flying() || n > 0 && s.Clock-d.samples[n-1].at < sampleEvery {
		return
	}
	now := sample{s.Clock, *charge}
	d.samples = append(d.samples, now)
	// before is the latest sample that is at least a span old, or else the oldest.
	before := func(span time.Duration) int {
		return max(slices.IndexFunc(d.samples, func(x sample) bool { return now.at-x.at < span })-1, 0)
	}
	d.samples = d.samples[before(wholeSpan):]
	long, short := d.samples[0], d.samples[before(shortSpan)]
	if now.at-long.at >= leastSpan {
		s.Drain = max(min((long.percent-now.percent)/(now.at-long.at).Seconds(), (short.percent-now.percent+1)/(now.at-short.at).Seconds()), 0)
	}
}
