package bulk

import (
	"context"
	"time"
)

const (
	// burstRate is the blocks a second at which a link has shown that it is no radio. ArduCopter's burst of 500 blocks,
	// which nothing can stop, is then over in two seconds.
	burstRate = 250
	// burstWorth is the fewest blocks for which a burst is asked.
	burstWorth = 64
	// burstSilence is the pause that ends a burst whose last block was lost.
	burstSilence = 200 * time.Millisecond
)

func (m *mover) burstIsDue() bool {
	if m.Burst == nil || m.rate < burstRate || len(m.again) > 0 || m.End-m.fresh < burstWorth || m.fresh-m.next > maxAhead/2 {
		return false
	}
	s := m.Port.Snapshot()
	return s.Disarmed()
}

// burst lets the vehicle send at its own pace, and then lists the gaps. One that overflows the link is the last.
func (m *mover) burst(ctx context.Context) error {
	first, got := m.fresh, 0
	if err := m.Burst(first); err != nil {
		return err
	}
	closed := false
	for !closed && m.next < m.End && time.Since(m.progressed) < stalledAfter {
		p, heard, err := m.receive(ctx, m.timeout+burstSilence)
		if err != nil {
			return err
		}
		if !heard {
			break
		}
		if closed = p.Closes; p.Index >= first && p.Index < min(m.End, m.next+maxAhead) {
			m.fresh, got = max(m.fresh, p.Index+1), got+1
		}
	}
	for index := first; index < m.fresh; index++ {
		if !m.has(index) {
			m.repeat(index)
		}
	}
	if !closed || float64(got) < float64(m.fresh-first)*(1-(m.usualLoss+crowding)/100) {
		m.Burst = nil
	}
	return nil
}
