package transport

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// Faults make a link worse on purpose. They apply to each frame, in both
// directions. A seed and an order of frames give the same faults every time.
type Faults struct {
	// Loss, Duplicate and Reorder are chances from 0 to 1. Loss 1 cuts the link.
	// A reordered frame changes places with the next one.
	Loss, Duplicate, Reorder float64
	// Each frame is late by Delay and by up to Jitter more, and keeps its place.
	Delay, Jitter time.Duration
	// BytesPerSecond, if not 0, is a radio's capacity each way, in host time: 5760 at 57600 baud.
	// A frame waits for those before it, and takes its time on the air even if it is then lost.
	BytesPerSecond int
	// BufferBytes is how much may wait for the air; a frame that does not fit is dropped.
	// 0 means a quarter of a second's worth, and at least the 2 KiB of a telemetry radio.
	BufferBytes int
	Seed        uint64
}

const (
	maxDelay = time.Hour
	// maxHold is how long a reordered frame waits for another to overtake it.
	maxHold = 100 * time.Millisecond

	maxBytesPerSecond = 1 << 30
	leastRadioBuffer  = 2048
)

// Validate reports a value that is out of range.
func (f Faults) Validate() error {
	for _, chance := range []float64{f.Loss, f.Duplicate, f.Reorder} {
		if !(chance >= 0 && chance <= 1) { // negated, so NaN is refused
			return fmt.Errorf("a link fault has the chance %g; give one from 0 to 1", chance)
		}
	}
	for _, d := range []time.Duration{f.Delay, f.Jitter} {
		if d < 0 || d > maxDelay {
			return fmt.Errorf("a link's delay or jitter is %s; give one from 0 to %s", d, maxDelay)
		}
	}
	for _, n := range []int{f.BytesPerSecond, f.BufferBytes} {
		if n < 0 || n > maxBytesPerSecond {
			return fmt.Errorf("a link's capacity or buffer is %d bytes; give one from 0 to %d", n, maxBytesPerSecond)
		}
	}
	return nil
}

// Any reports whether the link is made worse at all.
func (f Faults) Any() bool { return f != Faults{Seed: f.Seed} }

// airTime is how long the radio takes to send so many bytes.
func (f Faults) airTime(bytes int) time.Duration {
	return time.Duration(bytes) * time.Second / time.Duration(f.BytesPerSecond)
}

func (f Faults) buffer() int {
	if f.BufferBytes > 0 {
		return f.BufferBytes
	}
	return max(f.BytesPerSecond/4, leastRadioBuffer)
}

// A faultLine applies Faults to one direction. Its methods are called, and
// it delivers, with mu held.
type faultLine struct {
	mu     *sync.Mutex
	faults Faults
	random *rand.Rand

	pending []delivery // in order; only the last can be held
	timer   *time.Timer
	busy    time.Time // when the radio will have sent all that it holds
}

type delivery struct {
	deliver func()
	due     time.Time
	held    bool // waits to be overtaken
}

func (l *faultLine) set(f Faults, direction uint64) {
	l.faults, l.random = f, rand.New(rand.NewPCG(f.Seed, direction))
}

func (l *faultLine) happens(chance float64) bool { return chance > 0 && l.random.Float64() < chance }

// transmit says when a frame will have left the radio, or that the radio has no room for it.
func (l *faultLine) transmit(size int) (sent time.Time, fits bool) {
	now := time.Now()
	if l.faults.BytesPerSecond == 0 {
		return now, true
	}
	sent = now.Add(max(l.busy.Sub(now), 0) + l.faults.airTime(size))
	if sent.Sub(now) > l.faults.airTime(l.faults.buffer()) {
		return sent, false
	}
	l.busy = sent
	return sent, true
}

// pass calls deliver now, later, twice or never, for a frame of this many bytes.
func (l *faultLine) pass(size int, deliver func()) {
	if l.faults == (Faults{Seed: l.faults.Seed}) && len(l.pending) == 0 {
		deliver()
		return
	}
	sent, fits := l.transmit(size)
	if !fits || l.happens(l.faults.Loss) || len(l.pending) >= maxBacklog {
		return
	}
	d := delivery{deliver, sent.Add(l.faults.Delay), l.happens(l.faults.Reorder)}
	if l.happens(l.faults.Duplicate) {
		d.deliver = func() { deliver(); deliver() }
	}
	if l.faults.Jitter > 0 {
		d.due = d.due.Add(time.Duration(l.random.Int64N(int64(l.faults.Jitter))))
	}
	if last := len(l.pending) - 1; last >= 0 && l.pending[last].held {
		overtaken := delivery{deliver: l.pending[last].deliver, due: d.due}
		d.held = false
		l.pending = append(l.pending[:last], d, overtaken)
	} else {
		if d.held {
			d.due = d.due.Add(maxHold)
		}
		l.pending = append(l.pending, d)
	}
	l.release()
}

// release delivers what is due, and sets the timer for the rest.
func (l *faultLine) release() {
	now := time.Now()
	for len(l.pending) > 0 && !l.pending[0].due.After(now) {
		l.pending[0].deliver()
		l.pending[0] = delivery{}
		l.pending = l.pending[1:]
	}
	switch {
	case len(l.pending) == 0:
	case l.timer != nil:
		l.timer.Reset(l.pending[0].due.Sub(now))
	default:
		l.timer = time.AfterFunc(l.pending[0].due.Sub(now), func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.release()
		})
	}
}

func (l *faultLine) stop() {
	l.pending = nil
	if l.timer != nil {
		l.timer.Stop()
	}
}
