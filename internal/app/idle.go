package app

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"mavgate/internal/lifetime"
)

var errInUse = errors.New("another client is using it")

// activity knows when the daemon was last of use. An attached stdio process and a session's stream
// are requests that stay open.
type activity struct {
	mu   sync.Mutex
	open int
	last time.Time
}

func (a *activity) begin() (end func()) {
	a.add(1)
	return func() { a.add(-1) }
}

func (a *activity) add(n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open += n
	a.last = time.Now()
}

func (d *daemon) stopWhenIdle() {
	d.activity.add(0)
	tick := time.NewTicker(d.IdleTimeout / 4)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			_ = d.stopIfUnused(0, d.IdleTimeout, errors.New("it is idle")) // still in use: look again
		case <-d.stopping.Done():
			return
		}
	}
}

// makeWay stops for another daemon. A client that has just ended may take a moment to be missed.
func (d *daemon) makeWay() error {
	const thisRequest, patience = 1, time.Second
	for began := time.Now(); ; {
		err := d.stopIfUnused(thisRequest, 0, errors.New("another daemon takes its place"))
		if !errors.Is(err, errInUse) || time.Since(began) > patience || !lifetime.Pause(d.stopping, patience/50) {
			return err
		}
	}
}

// stopIfUnused stops a detached daemon that has nothing armed and no request open but the asker's
// own, and has been so for quiet. Otherwise it says what keeps the daemon. It decides under the
// activity lock, so a request is either counted here or finds the daemon stopping.
func (d *daemon) stopIfUnused(own int, quiet time.Duration, reason error) error {
	a := &d.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	switch armed := d.gate.Armed(); {
	case !d.detached():
		return errors.New("the operator started it")
	case len(armed) > 0:
		a.last = time.Now()
		return fmt.Errorf("%s is armed", strings.Join(armed, ", "))
	case d.catalog.Working():
		a.last = time.Now()
		return errors.New("a job is running")
	case a.open > own || time.Since(a.last) < quiet:
		return errInUse
	}
	d.stop(reason)
	return nil
}
