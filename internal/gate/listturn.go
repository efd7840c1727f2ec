package gate

import (
	"context"
	"sync"
)

// listTurn lets one transfer of a mission, a fence or rally points run at a time, since an autopilot keeps one open.
type listTurn struct {
	held chan struct{}

	mu sync.Mutex
	// yield ends a check of our own that holds the turn.
	yield context.CancelFunc
}

// take waits for the turn, and cuts short a check that has it.
func (l *listTurn) take(ctx context.Context) (release func(), err error) {
	l.mu.Lock()
	if l.yield != nil {
		l.yield()
	}
	l.mu.Unlock()
	select {
	case l.held <- struct{}{}:
		return func() { <-l.held }, nil
	case <-ctx.Done():
		return nil, unsent(ctx)
	}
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
