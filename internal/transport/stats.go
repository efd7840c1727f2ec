package transport

import (
	"fmt"
	"slices"
	"time"
)

// Stats describes a link at one moment.
type Stats struct {
	// Up says that there is a way to a peer, not that a vehicle is there.
	Up bool
	// Problem says why the link is down, and what to do. It is "" when up.
	Problem string

	BytesIn, FramesIn, FramesOut uint64
	BadFrames                    uint64 // damaged on the way
	UnknownFrames                uint64 // outside the known dialects
	BadSignatures                uint64 // unsigned, badly signed or replayed
	// SignatureProblem explains the latest of BadSignatures.
	SignatureProblem string
	// Dropped counts frames discarded here, in either direction, because the
	// reader or a peer did not keep up.
	Dropped uint64
	// Lost counts gaps in the senders' sequence numbers. It falls again when a
	// late frame arrives.
	Lost uint64
	// LossPercent is the share of frames lost in the last ten seconds.
	LossPercent float64
	// LastFrame is when a valid frame last came. It is zero before the first.
	LastFrame time.Time
	// Ended says that a replay is over.
	Ended bool
}

// refusalLasts is how long one refused datagram marks a link as down. It spans
// a few heartbeats, each of which is refused anew.
const refusalLasts = 3 * time.Second

// health is what a link knows of its own state.
type health struct {
	stats     Stats
	recent    lossWindow
	down      string // why there is no peer
	refusedAt time.Time
}

// Stats returns the link's state and counters.
func (l *Link) Stats() Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	s := l.stats
	s.Problem = l.problem(now)
	s.Up = s.Problem == ""
	s.LossPercent = l.recent.percent(now)
	return s
}

func (l *Link) problem(now time.Time) string {
	if l.closed {
		return ErrClosed.Error()
	}
	if e, ok := l.endpoint.(udpIn); ok {
		if slices.ContainsFunc(l.peers, func(p *peer) bool { return p.live(now) }) {
			return ""
		}
		return e.silence(l.stats)
	}
	if len(l.peers) == 0 {
		return l.down
	}
	if now.Sub(l.refusedAt) < refusalLasts {
		return fmt.Sprintf("%s refuses our datagrams, as nothing listens there; start the vehicle, or check the port", l.endpoint)
	}
	return ""
}

// setDown sets the problem to report while there is no peer, and reports
// whether it is a new one.
func (l *Link) setDown(problem string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := l.down != problem
	l.down = problem
	return changed
}
