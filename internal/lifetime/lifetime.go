// Package lifetime is for work that ends: waiting within a context, and closing what was opened.
package lifetime

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Pause waits for d, and reports false once ctx has ended.
func Pause(ctx context.Context, d time.Duration) bool { return PauseOr(ctx, d, nil) }

// PauseOr is a [Pause] that a signal cuts short.
func PauseOr(ctx context.Context, d time.Duration, signal <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-signal:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Closers undo a start, and are appended in the order of its steps.
type Closers []func() error

// Close runs each once, the last first, whatever fails.
func (c *Closers) Close() (err error) {
	for _, closer := range slices.Backward(*c) {
		err = errors.Join(err, closer())
	}
	*c = nil
	return err
}
