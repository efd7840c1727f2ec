package transport

import (
	"time"

	"mavgate/internal/mavlink"
)

const (
	// maxSenders bounds the components of one peer whose loss is counted.
	maxSenders = 256
	// lateWindow is how many frames may overtake one that still counts as late.
	lateWindow = 64
	// After restartAfter of silence a sequence number says nothing: it may
	// have wrapped, or its sender restarted.
	restartAfter = 5 * time.Second
	// lossSeconds is the span of Stats.LossPercent.
	lossSeconds = 10
)

// A sequence follows one sender's frame numbers.
type sequence struct {
	newest  uint8
	missing uint64 // bit n: frame newest-n was counted as lost
	heard   time.Time
}

// observe returns how a frame changes the counts of frames received and lost.
// A late frame takes back a loss, and a repeated one changes nothing.
func (s *sequence) observe(seq uint8, now time.Time) (received, lost int) {
	silence := now.Sub(s.heard)
	s.heard = now
	behind, ahead := s.newest-seq, seq-s.newest
	switch {
	case silence > restartAfter:
		s.newest, s.missing = seq, 0
		return 1, 0
	case behind >= lateWindow:
		s.newest, s.missing = seq, s.missing<<ahead|(1<<ahead-1)&^1
		return 1, int(ahead) - 1
	case s.missing&(1<<behind) != 0:
		s.missing &^= 1 << behind
		return 1, -1
	}
	return 0, 0
}

func (l *Link) countLoss(p *peer, f mavlink.Frame, now time.Time) {
	s := p.senders[f.Source]
	if s == nil {
		// Noise passes for an unknown message now and then, so one cannot
		// introduce a sender.
		if f.Unknown || len(p.senders) >= maxSenders {
			return
		}
		s = &sequence{}
		p.senders[f.Source] = s
	}
	received, lost := s.observe(f.Seq, now)
	l.stats.Lost = uint64(int64(l.stats.Lost) + int64(lost))
	l.recent.add(now, received, lost)
}

// A lossWindow holds the counts of the last few seconds.
type lossWindow [lossSeconds]struct {
	second         int64
	received, lost int
}

func (w *lossWindow) add(now time.Time, received, lost int) {
	second := now.Unix()
	b := &w[uint64(second)%lossSeconds]
	if b.second != second {
		b.second, b.received, b.lost = second, 0, 0
	}
	b.received += received
	b.lost += lost
}

func (w *lossWindow) percent(now time.Time) float64 {
	var received, lost int
	for _, b := range w {
		if now.Unix()-b.second < lossSeconds {
			received += b.received
			lost += b.lost
		}
	}
	if lost <= 0 {
		return 0
	}
	return 100 * float64(lost) / float64(received+lost)
}
