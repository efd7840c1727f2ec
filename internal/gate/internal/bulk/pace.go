package bulk

import (
	"time"
)

const (
	// queueTarget is the wait that a transfer may add for whatever shares its link: telemetry, or an order to land.
	queueTarget = 80 * time.Millisecond
	// shortestRound spans the bursts in which telemetry comes.
	shortestRound = 250 * time.Millisecond

	firstWindow, leastWindow = 4, 2
	firstTimeout             = time.Second
	longestTimeout           = 4 * time.Second

	// crowding is the rise in the link's loss, in points, that is blamed on the transfer.
	crowding = 10
	// lossMemory is how often that is looked at. The link's figure covers ten seconds.
	lossMemory = 3 * time.Second
)

// pace decides how many blocks may be on their way. A radio loses frames however empty it is, so it goes by delay:
// it keeps the quickest answer of each round queueTarget behind the quickest ever. A buffer too small to show as
// delay shows as more loss among the other frames.
type pace struct {
	window, ceiling, widest float64
	base, smooth            time.Duration
	timeout                 time.Duration
	// rate is the blocks a second of the last round.
	rate float64

	round    time.Time
	quickest time.Duration
	arrived  int
	sampled  bool
	measured bool
	// filled is set once a queue has shown. Until then the window grows as fast as it may.
	filled bool

	usualLoss   float64
	lossChecked time.Time
}

func newPace(widest int, loss float64, now time.Time) *pace {
	return &pace{window: firstWindow, ceiling: float64(widest), widest: float64(widest), timeout: firstTimeout, round: now, usualLoss: loss, lossChecked: now}
}

// sample takes the time between asking for a block and its arrival.
func (p *pace) sample(took time.Duration) {
	if !p.measured {
		p.base, p.smooth, p.measured = took, took, true
	}
	if !p.sampled || took < p.quickest {
		p.quickest, p.sampled = took, true
	}
	p.base = min(p.base, took)
	p.smooth += (took - p.smooth) / 8
	p.timeout = 2*p.smooth + queueTarget
}

// run is the most blocks to ask for at once. They come back to back, so they must be little of the queue, and
// little of the window, so that one lost request does not idle the link.
func (p *pace) run() int {
	return max(int(p.window*min(float64(queueTarget/2)/float64(p.base+queueTarget), 0.25)), 1)
}

// expired makes the wait longer after a block that never came, in case the link has only become slower.
func (p *pace) expired(now time.Time) {
	if p.arrived == 0 && now.Sub(p.round) >= p.timeout {
		p.timeout = min(2*p.timeout, longestTimeout)
		p.window, p.round = max(p.window/2, leastWindow), now
	}
}

// adjust ends a round if one is over.
func (p *pace) adjust(now time.Time, loss func() float64) {
	length := now.Sub(p.round)
	if length < max(p.smooth, shortestRound) || p.arrived == 0 {
		return
	}
	if p.sampled {
		if p.window <= leastWindow && p.quickest > p.base+2*queueTarget {
			p.base = p.quickest - queueTarget // the delay is not ours
		}
		wanted := float64(p.base+queueTarget) / float64(max(p.quickest, time.Millisecond))
		if p.filled = p.filled || p.smooth > p.base+queueTarget/2; !p.filled {
			wanted = 2
		}
		p.window *= min(max((1+wanted)/2, 0.5), 1.5)
	}
	if now.Sub(p.lossChecked) >= lossMemory {
		p.lossChecked = now
		p.yield(loss())
	}
	p.window = max(min(p.window, p.ceiling), leastWindow)
	p.rate = float64(p.arrived) / length.Seconds()
	p.round, p.arrived, p.sampled = now, 0, false
}

func (p *pace) yield(loss float64) {
	switch {
	case loss <= p.usualLoss+crowding:
		p.ceiling = min(p.ceiling*1.1, p.widest)
	case p.window > leastWindow:
		p.ceiling, p.lossChecked = max(p.window*0.6, leastWindow), p.lossChecked.Add(lossMemory)
	default:
		p.usualLoss++ // the loss may not be ours
	}
}
