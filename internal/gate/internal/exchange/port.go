// Package exchange runs MAVLink's request-and-reply protocols over a link that loses, repeats and reorders frames.
// It knows no firmware. Its time-outs are in host time.
package exchange

import (
	"context"
	"errors"
	"math"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// resendAfter is the silence after which a request goes again.
	resendAfter = 500 * time.Millisecond
	// probeEvery is how often a report that would prove a command is asked for.
	probeEvery = 200 * time.Millisecond
	// lostAfter is how long a vehicle may be silent in the middle of an exchange.
	lostAfter = 3 * time.Second

	fewestTries, mostTries = 6, 24
	// acceptedRisk is the chance of giving up on a request that more tries would have got through.
	acceptedRisk = 1e-5
)

// Port is the way to one autopilot.
type Port interface {
	// Send queues a message. An error means that it surely did not leave.
	Send(mav.Message) error
	// Listen delivers the autopilot's frames of these kinds until stop is called.
	Listen(ids ...uint32) (frames <-chan mavlink.Frame, stop func())
	Snapshot() state.Snapshot
	// Changed is closed at the next change of the snapshot.
	Changed() <-chan struct{}
	Self() mavlink.Address
	Target() mavlink.Address
}

// forUs reports whether a reply is ours and not another station's. Older firmware leaves the target at zero.
func forUs(p Port, system, component uint8) bool {
	self := p.Self()
	return (system == 0 || system == self.System) && (component == 0 || component == self.Component)
}

// tries is how often to ask before silence means something, given the loss that the link shows now.
func tries(s *state.Snapshot) int {
	delivered := 1 - min(s.Link.LossPercent, 90)/100
	missed := 1 - delivered*delivered
	if missed <= 0 {
		return fewestTries
	}
	return min(max(int(math.Ceil(math.Log(acceptedRisk)/math.Log(missed))), fewestTries), mostTries)
}

// silent reports whether the vehicle has said nothing at all for too long since start.
func silent(s *state.Snapshot, start time.Time) bool {
	return s.Now.Sub(start) >= lostAfter && s.Now.Sub(s.Link.LastHeard) >= lostAfter
}

// stopped turns the end of ctx into a fault.
func stopped(ctx context.Context, what string) *fault.Fault {
	if cause, ok := errors.AsType[*fault.Fault](context.Cause(ctx)); ok {
		return cause
	}
	return fault.New(fault.Cancelled, "call get_telemetry to see where things stand", "%s was cancelled", what)
}

// Await waits until the snapshot meets a condition, and reports whether it did. It asks for the probe messages meanwhile.
func Await(ctx context.Context, p Port, limit time.Duration, met func(*state.Snapshot) bool, probes ...uint32) bool {
	deadline, tick := time.NewTimer(limit), time.NewTicker(probeEvery)
	defer deadline.Stop()
	defer tick.Stop()
	for ask := true; ; {
		changed := p.Changed()
		if s := p.Snapshot(); met(&s) {
			return true
		}
		if ask {
			probe(p, probes)
		}
		select {
		case <-changed:
			ask = false
		case <-tick.C:
			ask = true
		case <-deadline.C:
			return false
		case <-ctx.Done():
			return false
		}
	}
}
