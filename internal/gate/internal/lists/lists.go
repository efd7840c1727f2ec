// Package lists replaces and reads an autopilot's mission, fence and rally points as they are, and flies nothing.
package lists

import (
	"context"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// Mismatch is the rule id for a list that did not read back as it was sent.
	Mismatch = "onboard.mismatch"

	tries = 3
	// busyWait, twice over, outlasts a transfer that PX4 still thinks open.
	busyWait = 3 * time.Second
	// clearWait lets an order to clear arrive before the list is asked for.
	clearWait = 300 * time.Millisecond
)

// List is one of an autopilot's lists.
type List struct {
	Port exchange.Port
	// Type is a MAV_MISSION_TYPE.
	Type uint8
	// Progress, if set, hears the number of each item that is sent or asked for.
	Progress func(item int, reading bool)
}

type watched struct {
	exchange.Port
	progress func(int, bool)
}

func (w watched) Send(m mav.Message) error {
	switch m := m.(type) {
	case *mav.MissionItemInt:
		w.progress(int(m.Seq), false)
	case *mav.MissionRequestInt:
		w.progress(int(m.Seq), true)
	}
	return w.Port.Send(m)
}

func (l List) port() exchange.Port {
	if l.Progress == nil {
		return l.Port
	}
	return watched{l.Port, l.Progress}
}

// Read gives the list in the autopilot's own numbering.
func (l List) Read(ctx context.Context) ([]mav.MissionItemInt, error) {
	for try := 1; ; try++ {
		items, err := exchange.Download(ctx, l.port(), l.Type)
		if !fault.Is(err, fault.NoAnswer) || !l.Again(ctx, try) {
			return items, err
		}
	}
}

// Replace stores items, or clears the list if there are none, and gives it as read back. differs says how that
// is not what was wanted, or gives "". Whatever a transfer reports, only reading shows what it did.
func (l List) Replace(ctx context.Context, items []mav.MissionItemInt, differs func(stored []mav.MissionItemInt) string) ([]mav.MissionItemInt, error) {
	for try := 1; ; try++ {
		sendErr := l.send(ctx, items)
		stored, err := l.Read(ctx)
		if err != nil {
			f := fault.From(err).Adding("what the autopilot now holds is unknown: ArduCopter can be left with a mix of the old mission and the new")
			f.OutcomeUnknown = true
			return nil, f
		}
		difference := differs(stored)
		switch {
		case difference == "":
			return stored, nil
		case l.Again(ctx, try):
			continue
		case sendErr != nil:
			f := fault.From(sendErr).Adding("the autopilot now holds %d entries, which on ArduCopter can be a mix of the old mission and the new", len(stored))
			f.Remedy = "leave out what it refused, or use fewer points, and repeat the call; or clear the list"
			return nil, f
		}
		return nil, fault.New(Mismatch, "download it to see what is stored; another station may be writing too", "the list read back differently from how it was sent: %s", difference)
	}
}

func (l List) send(ctx context.Context, items []mav.MissionItemInt) error {
	if len(items) > 0 {
		return exchange.Upload(ctx, l.port(), l.Type, items)
	}
	to, s := l.Port.Target(), l.Port.Snapshot()
	for range 1 + int(s.Link.LossPercent/10) {
		if err := l.Port.Send(&mav.MissionClearAll{TargetSystem: to.System, TargetComponent: to.Component, MissionType: l.Type}); err != nil {
			return err
		}
		l.pause(ctx, clearWait)
	}
	return nil
}

// Again waits for another try if one could help: a clean link gives the same answer twice.
func (l List) Again(ctx context.Context, try int) bool {
	if try >= tries || l.Port.Snapshot().Link.LossPercent == 0 {
		return false
	}
	l.pause(ctx, busyWait)
	return ctx.Err() == nil
}

func (l List) pause(ctx context.Context, d time.Duration) {
	exchange.Await(ctx, l.Port, d, func(*state.Snapshot) bool { return false })
}
