package exchange

import (
	"context"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// headStart keeps a request from overtaking a repeat of the one before it, which would make PX4 abandon the transfer.
const headStart = resendAfter

// asker puts one request after another to the autopilot, repeating each until a reply moves things on.
type asker struct {
	port    Port
	what    string
	replies <-chan mavlink.Frame
	// deadline, if set, ends a transfer whose every step is answered just in time.
	deadline time.Time
	// repeated is when a request last went again.
	repeated time.Time
}

// ask sends the request until take accepts a frame or fails. Silence from a vehicle that is otherwise heard is fault.NoAnswer.
// The request leaves before any reply is read, so a frame that was already waiting cannot stand in for sending it.
func (a *asker) ask(ctx context.Context, request mav.Message, take func(mavlink.Frame) (bool, error)) error {
	lifetime.Pause(ctx, time.Until(a.repeated.Add(headStart)))
	start := time.Now()
	for sends := 0; ctx.Err() == nil; sends++ {
		if err := a.giveUp(start, sends); err != nil {
			return err
		}
		if err := a.port.Send(request); err != nil {
			return err
		}
		if sends > 0 {
			a.repeated = time.Now()
		}
		if taken, err := a.await(ctx, take); taken || err != nil {
			return err
		}
	}
	return stopped(ctx, a.what)
}

// await offers replies to take until it is time to ask again.
func (a *asker) await(ctx context.Context, take func(mavlink.Frame) (bool, error)) (bool, error) {
	resend := time.After(resendAfter)
	for {
		select {
		case f := <-a.replies:
			if taken, err := take(f); taken || err != nil {
				return taken, err
			}
		case <-resend:
			return false, nil
		case <-ctx.Done():
			return false, nil
		}
	}
}

func (a *asker) giveUp(start time.Time, sends int) error {
	switch s := a.port.Snapshot(); {
	case silent(&s, start):
		return fault.New(fault.LinkLost, "call get_connection_status, and try again once the link is back", "the link went silent during %s", a.what)
	case !a.deadline.IsZero() && s.Now.After(a.deadline):
		return fault.New(Endless, "check get_connection_status; a slow or lossy link needs a shorter mission", "%s was too slow to finish", a.what)
	case sends >= tries(&s):
		return fault.New(fault.NoAnswer, "check get_connection_status, and try again",
			"the autopilot did not answer during %s, in %d tries", a.what, sends).Quoting(s.Complaints(start))
	}
	return nil
}
