package gate

import (
	"context"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

const (
	// firstContact is how long after the start a missing vehicle may just not have been heard yet.
	firstContact = 2500 * time.Millisecond
	// firstReports is how long after contact the streams and settings that were asked for may take, on a lossy link.
	firstReports = 6 * time.Second
	// nextReport is how long a report that has just gone stale may take at any other time.
	nextReport = 1500 * time.Millisecond

	// maxReaders keeps parameter reads from filling a radio that a landing may need.
	maxReaders = 2
	readerWait = 15 * time.Second
)

// patience is how long it is worth waiting for what the snapshot lacks.
func patience(s *state.Snapshot) time.Duration {
	if !s.Connected() {
		return s.Link.Opened.Add(firstContact).Sub(s.Now)
	}
	return s.Link.Found.Add(firstReports).Sub(s.Now)
}

// Settled is the snapshot once it has what the caller needs. It waits only just after the start or a new contact,
// when that is probably on its way, so that the first call to a new daemon gets a true answer.
func (v View) Settled(ctx context.Context, enough func(*state.Snapshot) bool) state.Snapshot {
	for {
		changed := v.Changed()
		s := v.Snapshot()
		if s.Connected() && enough(&s) || patience(&s) <= 0 || s.Connected() && s.Link.LossPercent == 0 && patience(&s) <= firstReports-firstContact {
			return s
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return s
		}
	}
}

// Parameter reads one of the autopilot's parameters. Reading changes nothing, so no rule applies.
func (v View) Parameter(ctx context.Context, name string) (state.Parameter, error) {
	if s := v.Settled(ctx, (*state.Snapshot).Connected); !s.Connected() {
		return state.Parameter{}, NoVehicle(&s)
	}
	select {
	case v.craft.reading <- struct{}{}:
		defer func() { <-v.craft.reading }()
	case <-time.After(readerWait):
		return state.Parameter{}, fault.New("vehicle.busy", "read one parameter at a time", "too many parameters are being read at once")
	case <-ctx.Done():
		return state.Parameter{}, fault.New(fault.Cancelled, "repeat the call if it is still wanted", "the reading was cancelled")
	}
	return exchange.ReadParameter(ctx, v.craft, name, v.craft.Reader().Encoding())
}

// NoVehicle is the fault for a snapshot that is not connected.
func NoVehicle(s *state.Snapshot) *fault.Fault {
	return fault.New(fault.LinkDown, s.Link.Remedy, "%s", s.Link.Problem)
}

// Obstacles are the refusals that a confirmed launch would meet in this state.
func (v View) Obstacles(s *state.Snapshot) []*fault.Fault {
	limits := v.Limits()
	var a action.Action = action.Takeoff{Height: limits.MinAltitude, Arm: true}
	if s.Flying() {
		a = action.Resolve(action.Move{}, s, limits.Bounds())
	}
	return safety.CheckAll(safety.Input{Action: a, State: s, Limits: limits, Confirmed: true})
}

// SystemID is the MAVLink system that mavgate speaks as.
func (v View) SystemID() uint8 { return v.craft.Self().System }
