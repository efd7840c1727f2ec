package camera

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"mavgate/internal/lifetime"
	"mavgate/internal/perception/vision"
)

const (
	// patience is how long a capture waits, and a connection may be silent. It covers RTSP's wait for a key frame.
	patience = 10 * time.Second
	// frozenAfter is how long a picture may stay the same to the byte. A sensor's noise changes every real one.
	frozenAfter = 3 * time.Second
	// idleAfter ends a connection that nobody uses, since decoding is costly.
	idleAfter      = 2 * time.Minute
	reconnectAfter = 500 * time.Millisecond
	// maxFailures is how many connections or pictures in a row may fail before a capture does.
	maxFailures = 3
)

var (
	errSilent = fmt.Errorf("nothing came for %s", patience)
	errClosed = fmt.Errorf("%w: it is closed", ErrDropped)
)

// feed is one connection to a camera. It delivers pictures until it fails.
type feed func(ctx context.Context, to *live) error

// live keeps a camera connected, and holds only its latest picture, undecoded.
type live struct {
	Config
	feed    feed
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// wanted wakes a feed that asks for each picture.
	wanted chan struct{}
	// watchdog ends a silent connection. Only the goroutine that connects uses it.
	watchdog *time.Timer

	mu        sync.Mutex
	connected bool
	asked     time.Time
	state     liveState
}

type liveState struct {
	data []byte
	// fresh is false for the first picture after a gap, which may have frozen at any time in it.
	fresh bool
	// captured is when data was first seen, and heard when last.
	captured, heard time.Time
	failure         error
	failures        int
	changed         chan struct{}
}

func newLive(c Config, f feed) *live {
	l := &live{Config: c, feed: f, wanted: make(chan struct{}, 1), state: liveState{changed: make(chan struct{})}}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

// Capture waits for a picture that was taken after the call, so that none is paired with a later pose.
func (l *live) Capture(ctx context.Context) (vision.Frame, error) {
	timeout := time.NewTimer(patience + l.Latency)
	defer timeout.Stop()
	asked, corrupt := time.Now(), 0
	before := l.demand()
	for s, after := before, asked; ; s = l.demand() {
		if s.fresh && !s.captured.Before(after) {
			picture, err := decode(s.data)
			if after, corrupt = s.captured.Add(1), corrupt+1; err == nil || corrupt == maxFailures {
				return vision.Frame{Picture: picture, Captured: s.captured}, err
			}
		}
		switch {
		case s.heard.After(asked) && s.heard.Sub(s.captured) >= frozenAfter:
			return vision.Frame{}, l.frozen(s)
		case s.failure != nil && s.failures >= before.failures+maxFailures:
			return vision.Frame{}, l.dropped(s.failure)
		}
		select {
		case <-s.changed:
		case <-timeout.C:
			return vision.Frame{}, l.dropped(s.failure)
		case <-l.ctx.Done():
			return vision.Frame{}, errClosed
		case <-ctx.Done():
			return vision.Frame{}, context.Cause(ctx)
		}
	}
}

func (l *live) frozen(s liveState) error {
	if _, err := decode(s.data); err != nil {
		return err
	}
	return fmt.Errorf("%w: %s has sent the same picture for %s; check the camera, its cable and its lens cap",
		ErrFrozen, l.Source, s.heard.Sub(s.captured).Round(time.Second))
}

func (l *live) dropped(cause error) error {
	switch {
	case errors.Is(cause, ErrPicture):
		return cause
	case cause == nil:
		cause = errSilent
	case errors.Is(cause, io.EOF), errors.Is(cause, io.ErrUnexpectedEOF):
		cause = errors.New("the stream ended")
	}
	return fmt.Errorf("%w: %s: %s; check its power, its link, and the address and password in --camera", ErrDropped, l.Source, l.Source.scrub(cause.Error()))
}

// demand connects if need be.
func (l *live) demand() liveState {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asked = time.Now(); !l.connected && l.ctx.Err() == nil {
		l.connected = true
		l.running.Go(l.run)
	}
	select {
	case l.wanted <- struct{}{}:
	default:
	}
	return l.state
}

func (l *live) run() {
	for l.connect() {
		lifetime.Pause(l.ctx, reconnectAfter)
	}
}

// connect runs the feed once, if the camera is still in use.
func (l *live) connect() bool {
	ctx, cancel := context.WithCancelCause(l.ctx)
	defer cancel(nil)
	l.mu.Lock()
	inUse := l.ctx.Err() == nil && time.Since(l.asked) < idleAfter
	l.connected = inUse
	l.mu.Unlock()
	if !inUse {
		return false
	}
	l.watchdog = time.AfterFunc(patience, func() { cancel(errSilent) })
	defer l.watchdog.Stop()
	if err := l.feed(ctx, l); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		l.update(func(s *liveState) { s.failure, s.failures = err, s.failures+1 })
	}
	return true
}

// await holds a feed that asks for each picture until a capture wants one, or the connection's time is up.
func (l *live) await(ctx context.Context) bool {
	select {
	case <-l.wanted:
		return l.watchdog.Reset(patience)
	case <-ctx.Done():
		return false
	}
}

// deliver takes a picture that left the camera age ago.
func (l *live) deliver(data []byte, age time.Duration) {
	l.update(func(s *liveState) {
		taken := time.Now().Add(-age - l.Latency)
		if !bytes.Equal(data, s.data) {
			s.data, s.captured, s.fresh = data, taken, s.data == nil || taken.Sub(s.heard) < frozenAfter
		}
		s.heard, s.failure = taken, nil
		if time.Since(l.asked) < idleAfter { // or else the watchdog hangs up
			l.watchdog.Reset(patience)
		}
	})
}

func (l *live) update(change func(*liveState)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.state)
	close(l.state.changed)
	l.state.changed = make(chan struct{})
}

func (l *live) Close() error {
	l.mu.Lock()
	l.cancel()
	l.mu.Unlock()
	l.running.Wait()
	return nil
}
