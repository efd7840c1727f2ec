package gate

import (
	"context"
	"sync"

	"mavgate/internal/action"
	"mavgate/internal/fault"
)

// listTurn lets one transfer of a mission, a fence or rally points run at a time, since an autopilot keeps one open.
type listTurn struct {
	held chan struct{}

	mu sync.Mutex
	// yield ends a check of our own that holds the turn.
	yield context.CancelFunc
	// wanted counts the commands that wait.
	wanted int
}

// The mirror holds the turn for as long as its job lasts.
var _ = prepares(func(j *job, ctx context.Context, _ action.MirrorFence) error {
	release, err := j.craft.lists.take(ctx)
	if err == nil {
		context.AfterFunc(ctx, release)
	}
	return err
})

// take waits for the turn, and cuts short a check that has it.
func (l *listTurn) take(ctx context.Context) (release func(), err error) {
	l.mu.Lock()
	if l.yield != nil {
		l.yield()
	}
	l.wanted++
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.wanted--
	}()
	select {
	case l.held <- struct{}{}:
		return func() { <-l.held }, nil
	case <-ctx.Done():
		return nil, unsent(ctx)
	}
}

// lend runs a caller's reading once the turn is free. Like a check it gives way, so that it cannot hold a mission up.
func (l *listTurn) lend(ctx context.Context, read func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	select {
	case l.held <- struct{}{}:
		defer func() { <-l.held }()
	case <-ctx.Done():
		return unsent(ctx)
	}
	l.mu.Lock()
	l.yield = func() {
		cancel(fault.New("vehicle.busy", "repeat the call", "the reading gave way to a command that needs the autopilot's lists"))
	}
	if l.wanted > 0 {
		l.yield()
	}
	l.mu.Unlock()
	return read(ctx)
}

// borrow runs a check if the turn is free, until someone else wants it.
func (l *listTurn) borrow(ctx context.Context, check func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l.mu.Lock()
	select {
	case l.held <- struct{}{}:
		l.yield = cancel
		l.mu.Unlock()
	default:
		l.mu.Unlock()
		return
	}
	defer func() { <-l.held }()
	check(ctx)
}
