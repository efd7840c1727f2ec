package exchange

import (
	"context"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// asker puts one request after another to the autopilot, repeating each until a reply moves things on.
type asker struct {
	port    Port
	what    string
	replies <-chan mavlink.Frame
}

// ask sends the request until take accepts a frame or fails. Silence from a vehicle that is otherwise heard is fault.NoAnswer.
func (a asker) ask(ctx context.Context, request mav.Message, take func(mavlink.Frame) (bool, error)) error {
	start := time.Now()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for sends := 0; ; {
		select {
		case f := <-a.replies:
			if taken, err := take(f); taken || err != nil {
				return err
			}
		case <-timer.C:
			if err := a.giveUp(start, sends); err != nil {
				return err
			}
			if err := a.port.Send(request); err != nil {
				return err
			}
			sends++
			timer.Reset(resendAfter)
		case <-ctx.Done():
			return stopped(ctx, a.what)
		}
	}
}

func (a asker) giveUp(start time.Time, sends int) error {
	switch s := a.port.Snapshot(); {
	case silent(&s, start):
		return fault.New(fault.LinkLost, "call get_connection_status, and try again once the link is back", "the link went silent during %s", a.what)
	case sends >= tries(&s):
		return fault.New(fault.NoAnswer, "check get_connection_status, and try again",
			"the autopilot did not answer during %s, in %d tries", a.what, sends).Quoting(s.Complaints(start))
	}
	return nil
}
