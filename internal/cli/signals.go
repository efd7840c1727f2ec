package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"mavgate/internal/harness"
)

// hearSignals takes over the signals after the first, which would otherwise end the process with an aircraft in the air.
func (c *cockpit) hearSignals(ctx context.Context) {
	signals, impatient, done := make(chan os.Signal, 2), make(chan struct{}, 1), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // a closed terminal sends several, and none is impatience
	}
	// The signal that ends the task has done its work by that.
	var over atomic.Bool
	c.listeners = append(c.listeners, func(e harness.Event) {
		if e.Kind == harness.Over && e.Vehicle == c.run.Vehicle && ctx.Err() == nil {
			over.Store(true)
		}
	})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-signals:
			}
			if over.Swap(true) {
				select {
				case impatient <- struct{}{}:
				default:
				}
			}
		}
	}()
	c.run.Impatient = impatient
	c.closers = append(c.closers, func() error {
		signal.Stop(signals)
		close(done)
		return nil
	})
}
