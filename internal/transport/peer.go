package transport

import (
	"slices"
	"sync/atomic"
	"time"

	"mavgate/internal/mavlink"
)

const (
	// maxPeers bounds the senders or clients of a listening link.
	maxPeers = 16
	// maxQueued bounds the frames that wait to be written to one peer.
	maxQueued = 4096
	// staleAfter is how long a frame may wait to be written. A command that
	// arrives later than its sender expects is worse than one that is lost.
	staleAfter = time.Second
)

// A peer is the far end of one connection, or one sender of datagrams. Its
// queue ends with it, so nothing is carried over to the next connection.
type peer struct {
	// write may block, and deals with its own failures.
	write func(frame []byte)
	// patient lifts the limits on waiting, for a write that cannot stall.
	patient bool
	// unproven peers are sent nothing until a valid frame has come from them.
	unproven bool

	outbox  *queue[packet]
	gone    atomic.Bool
	written chan struct{} // closed when write will not be called again

	parser           mavlink.Parser
	quiet            *time.Timer
	senders          map[mavlink.Address]*sequence
	heard            time.Time // the last valid frame
	heardV1, heardV2 bool
}

type packet struct {
	frame  []byte
	queued time.Time
}

// attach puts p to work, unless the link is closing.
func (l *Link) attach(p *peer) bool {
	p.outbox = newQueue[packet](maxQueued)
	if p.patient {
		p.outbox.limit = maxBacklog
	}
	p.written = make(chan struct{})
	p.senders = map[mavlink.Address]*sequence{}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return false
	}
	l.peers = append(l.peers, p)
	l.wg.Go(func() { l.drain(p) })
	return true
}

// detach forgets p, and whatever still waits to be written to it.
func (l *Link) detach(p *peer) {
	p.gone.Store(true)
	defer p.outbox.close() // last, so that the link never counts a peer that takes nothing
	l.mu.Lock()
	defer l.mu.Unlock()
	l.peers = slices.DeleteFunc(l.peers, func(q *peer) bool { return q == p })
	if p.quiet != nil {
		p.quiet.Stop()
	}
}

func (l *Link) drain(p *peer) {
	defer close(p.written)
	for next := range p.outbox.all {
		if p.gone.Load() || !p.patient && time.Since(next.queued) > staleAfter {
			l.mu.Lock()
			l.stats.Dropped++
			l.mu.Unlock()
			continue
		}
		p.write(next.frame)
	}
}
