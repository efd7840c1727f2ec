package payload

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	driveTick = 50 * time.Millisecond
	// renewEvery is well inside the 2 s after which PX4 forgets a gimbal's rate.
	renewEvery = 500 * time.Millisecond
	// clockSlack is how far the host's clock may run past a drive's end, when the vehicle's is not heard.
	clockSlack = 500 * time.Millisecond
	// leastDelivery is how long even a short drive's start is repeated.
	leastDelivery = 3 * time.Second
	// stopFor is how long a stop is repeated on a dead link.
	stopFor = 5 * time.Minute
)

// driveSlot is something that moves: a device's zoom, say.
type driveSlot struct {
	part   string
	device int
}

// drive is a motion that goes on until it is told to stop, and that must not outlast its time.
type drive struct {
	slot        driveSlot
	start, stop order
	lasts       time.Duration
	// renew is set for a device that forgets the start.
	renew bool

	hurry chan struct{}
	once  sync.Once
	done  chan struct{}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// halt ends a slot's drive, if it has one, so that its stop cannot follow and undo a later command.
func (b *Bay) halt(ctx context.Context, slot driveSlot) error {
	b.mu.Lock()
	d := b.drives[slot]
	b.mu.Unlock()
	if d == nil {
		return nil
	}
	d.once.Do(func() { close(d.hurry) })
	select {
	case <-d.done:
		return nil
	case <-ctx.Done():
		return interrupted(ctx)
	case <-time.After(2 * b.patience()):
		return fault.New(fault.NoAnswer, "check get_connection_status, and try again", "the %s has not yet answered the stop of its last motion", slot.part)
	}
}

// run starts a drive, and leaves its stop to be sent outside the vehicle's queue. The time counts from the first
// copy of the start, so that loss shortens a motion and never lengthens it.
func (b *Bay) run(ctx context.Context, line Line, d *drive) (confirmed bool, err error) {
	if err := b.halt(ctx, d.slot); err != nil {
		return false, err
	}
	began, mark := b.Snapshot(), b.mark()
	starting, cancel := context.WithTimeoutCause(ctx, max(d.lasts, leastDelivery), fault.Unknown(fault.NoAnswer, "the %s did not answer in the time that its motion was to take", d.slot.part))
	err = b.deliver(starting, line, d.start, mark)
	cancel()

	// Even a start that seems to have failed may have been heard.
	d.hurry, d.done = make(chan struct{}), make(chan struct{})
	b.mu.Lock()
	b.drives[d.slot] = d
	b.mu.Unlock()
	if !b.Spawn(func() { b.finish(d, &began) }) {
		b.finish(d, &began)
	}
	if err == nil {
		confirmed, err = b.verify(ctx, d.start, mark)
	}
	if err != nil {
		d.once.Do(func() { close(d.hurry) })
	}
	return confirmed, err
}

func (b *Bay) finish(d *drive, began *state.Snapshot) {
	defer close(d.done)
	b.await(d, began)
	var err error
	for since := time.Now(); b.Life.Err() == nil && time.Since(since) < stopFor; {
		if _, err = b.carry(b.Life, b.Line, d.stop); err == nil {
			return
		}
		if fault.Is(err, fault.Refused) || fault.Is(err, fault.NoEffect) {
			break
		}
		lifetime.Pause(b.Life, renewEvery)
	}
	if b.Life.Err() != nil {
		// Nobody is left to hear an answer, so the stop goes more than once.
		err = errors.Join(b.blurt(d.stop), b.blurt(d.stop), b.blurt(d.stop))
		time.Sleep(driveTick) // the link closes next
	}
	if err != nil {
		b.Alert("payload.runaway", fmt.Sprintf("the %s may still be moving: %v", d.slot.part, err))
	}
}

// await returns when a drive's time is up, or when anyone above its caller takes the aircraft.
func (b *Bay) await(d *drive, began *state.Snapshot) {
	tick := time.NewTicker(driveTick)
	defer tick.Stop()
	for renewed := began.Clock; ; {
		s := b.Snapshot()
		if s.Clock-began.Clock >= d.lasts || s.Now.Sub(began.Now) >= d.lasts+clockSlack || s.Commander() != began.Commander() {
			return
		}
		if d.renew && s.Clock-renewed >= renewEvery {
			renewed = s.Clock
			_ = b.blurt(d.start) // the next renewal mends a lost one
		}
		select {
		case <-tick.C:
		case <-d.hurry:
			return
		case <-b.Life.Done():
			return
		}
	}
}

// blurt sends one copy of an order, and waits for nothing.
func (b *Bay) blurt(o order) error {
	port, p := b.Line(o.to), o.Params
	return port.Send(&mav.CommandLong{TargetSystem: port.Target().System, TargetComponent: o.to, Command: o.ID,
		Param1: p[0], Param2: p[1], Param3: p[2], Param4: p[3], Param5: p[4], Param6: p[5], Param7: p[6]})
}

// still confirms a stop that was accepted, by two readings that agree. A reading has two axes, and is NaN if the device gives none.
func (b *Bay) still(ctx context.Context, stop order, within float64, read func() (float64, float64)) (confirmed bool, err error) {
	const looks = 5
	x, y := read()
	for range looks {
		if !lifetime.Pause(ctx, renewEvery) {
			return false, interrupted(ctx).Adding("%s had already been accepted", stop.What)
		}
		nowX, nowY := read()
		if change := math.Hypot(nowX-x, nowY-y); !(change > within) {
			return change <= within, nil
		}
		x, y = nowX, nowY
	}
	return false, fault.New(fault.NoEffect, "tell your human", "%s was accepted, but the %s still moves", stop.What, stop.device)
}
