// Package transport carries MAVLink frames over UDP, TCP, serial ports, an
// in-memory pipe or from a recording. A link reconnects by itself, never blocks
// its sender, and never delivers after an outage what was sent before it.
package transport

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"mavgate/internal/mavlink"
)

// Reasons why [Link.Send] did not send.
var (
	ErrDown     = errors.New("the link is down")
	ErrBusy     = errors.New("the link cannot keep up: its send queue is full")
	ErrReadOnly = errors.New("the link replays a recording, so nothing can be sent")
	ErrClosed   = errors.New("the link is closed")
)

const (
	// maxBacklog bounds the frames that wait for the reader of Frames. It is
	// enough for a simulator at a thousand times real time to outrun a busy host.
	maxBacklog = 1 << 16
	// closeGrace is how long Close lets frames that were already sent go out.
	closeGrace = 250 * time.Millisecond
)

// Options configure a [Link].
type Options struct {
	Faults Faults
	// SigningKey, if not nil, has 32 bytes. Frames are then signed, and only
	// well-signed ones and RADIO_STATUS are accepted.
	SigningKey []byte
	// Logger hears of connections and failures. It may be nil.
	Logger *slog.Logger
	// Observe, if set, sees in order every verified frame that comes in, unknown
	// messages included, and every frame that is queued to go out. It may keep a
	// frame but not change it. It runs with the link locked, so it must neither
	// block nor call this link.
	Observe func(f mavlink.Frame, outgoing bool)
	// Shared sends the frames to the link's branches, and none to Frames.
	Shared bool
}

// A Link is an open [Endpoint]. It is safe for concurrent use.
type Link struct {
	endpoint Endpoint
	log      *slog.Logger
	observe  func(mavlink.Frame, bool)
	frames   chan mavlink.Frame
	backlog  *queue[mavlink.Frame]
	ctx      context.Context
	cancel   context.CancelFunc
	wg       sync.WaitGroup
	closing  sync.Once

	// mu guards the fields below and those of each peer. Nothing waits or does
	// I/O while it is held, which keeps a link usable under testing/synctest.
	mu     sync.Mutex
	closed bool
	peers  []*peer
	signer *mavlink.Signer
	seq    map[mavlink.Address]uint8
	// inserted has an entry for each sender whose frames are passed on: how many Send has put between them.
	inserted map[mavlink.Address]uint8
	in, out  faultLine
	// twigs are the open branches of a shared link, by system. It is nil on any other.
	twigs map[uint8]*twig
	health
}

// Open starts a link. It fails only for what retrying cannot mend, such as a
// port in use or a missing recording. A serial port or peer that is not there
// yet is tried again and again, and [Stats] says what is wrong.
func Open(e Endpoint, o Options) (*Link, error) {
	if err := o.Faults.Validate(); err != nil {
		return nil, err
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	l := &Link{
		endpoint: e,
		log:      o.Logger.With("link", e.String()),
		frames:   make(chan mavlink.Frame, 64),
		backlog:  newQueue[mavlink.Frame](maxBacklog),
		seq:      map[mavlink.Address]uint8{},
		inserted: map[mavlink.Address]uint8{},
		observe:  o.Observe,
	}
	if o.SigningKey != nil {
		var err error
		if l.signer, err = mavlink.NewSigner(o.SigningKey, 0); err != nil {
			return nil, err
		}
	}
	if o.Shared {
		l.twigs = map[uint8]*twig{}
	}
	l.in.mu, l.out.mu = &l.mu, &l.mu
	l.SetFaults(o.Faults)
	l.ctx, l.cancel = context.WithCancel(context.Background())
	if err := e.start(l); err != nil {
		l.cancel()
		return nil, fmt.Errorf("link %s: %w", e, err)
	}
	l.wg.Go(l.deliver)
	return l, nil
}

// Frames yields the known, verified frames, each owning its bytes. Close closes it.
func (l *Link) Frames() <-chan mavlink.Frame { return l.frames }

// Endpoint returns what the link was opened with.
func (l *Link) Endpoint() Endpoint { return l.endpoint }

// ReadOnly reports whether the link replays a recording.
func (l *Link) ReadOnly() bool {
	if b, ok := l.endpoint.(branch); ok {
		return b.trunk.ReadOnly()
	}
	_, ok := l.endpoint.(replay)
	return ok
}

// SetFaults changes the injected faults, and starts their random sequence anew.
func (l *Link) SetFaults(f Faults) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.in.set(f, 1)
	l.out.set(f, 2)
}

// Close gives frames that were already sent a moment to go out, ends the link
// and waits for its goroutines. It may be called more than once.
func (l *Link) Close() error {
	l.closing.Do(func() {
		l.mu.Lock()
		l.closed = true
		l.in.stop()
		l.out.stop()
		peers := append([]*peer(nil), l.peers...)
		l.mu.Unlock()

		grace, cancel := context.WithTimeout(l.ctx, closeGrace)
		defer cancel()
		for _, p := range peers {
			p.outbox.close()
			select {
			case <-p.written:
			case <-grace.Done():
			}
			l.detach(p)
		}
		l.backlog.close()
		l.cancel()
	})
	l.wg.Wait()
	return nil
}

func (l *Link) deliver() {
	defer close(l.frames)
	for f := range l.backlog.all {
		select {
		case l.frames <- f:
		case <-l.ctx.Done():
			return
		}
	}
}

// sleep waits for d, and reports whether the link is still open.
func (l *Link) sleep(d time.Duration) bool {
	if d <= 0 {
		return l.ctx.Err() == nil
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-l.ctx.Done():
		return false
	}
}
