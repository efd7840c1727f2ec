package gate

import (
	"context"
	"slices"
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mavlink/rtcm"
	"mavgate/internal/state"
)

const (
	// Corrections and texts go no faster than this, which is a quarter of a 57600-baud radio.
	uplinkBytesPerSecond = 1440
	// rawAckWait is how long the answer to a raw command is waited for.
	rawAckWait = 1500 * time.Millisecond
	// agentPrefix keeps a caller's text from passing for the autopilot's.
	agentPrefix = "agent: "
)

// rtkFeed is the one caller that may send corrections to a vehicle.
type rtkFeed struct {
	mu       sync.Mutex
	caller   string
	until    time.Time
	sequence uint8
}

func (f *rtkFeed) end() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.until = time.Time{}
}

var _ = sends(func(x *session, _ context.Context, a action.AllowRTK, s *state.Snapshot) error {
	feed := kept[rtkFeed](x.craft)
	feed.mu.Lock()
	defer feed.mu.Unlock()
	feed.caller, feed.until = x.Caller, s.Now.Add(time.Duration(a.Seconds*float64(time.Second)))
	return nil
})

var _ = prepares(func(j *job, _ context.Context, a action.SendRTK) error {
	feed := kept[rtkFeed](j.craft)
	feed.mu.Lock()
	defer feed.mu.Unlock()
	a.Allowed = feed.caller == j.Caller && time.Now().Before(feed.until)
	j.Action = a
	return nil
})

var _ = sends(func(x *session, ctx context.Context, a action.SendRTK, _ *state.Snapshot) error {
	frames, err := rtcm.Split(a.Data)
	if err != nil {
		return err
	}
	feed := kept[rtkFeed](x.craft)
	for _, f := range frames {
		feed.mu.Lock()
		feed.sequence++
		pieces := f.Pack(feed.sequence)
		feed.mu.Unlock()
		for _, m := range pieces {
			if err := x.Send(m); err != nil {
				return err
			}
			airTime(ctx, int(m.Len))
		}
	}
	return nil
})

// airTime holds the vehicle's queue for a payload's share of the link, which bounds all callers together. A recovery cuts it short.
func airTime(ctx context.Context, bytes int) {
	lifetime.Pause(ctx, time.Duration(bytes+frameOverhead)*time.Second/uplinkBytesPerSecond)
}

// Ground stations show only the texts of a vehicle's own system, so mavgate speaks here as a companion computer would.
var _ = sends(func(x *session, ctx context.Context, a action.SendStatusText, s *state.Snapshot) error {
	from, text := mavlink.Address{System: s.Identity.System, Component: mav.MAV_COMP_ID_USER75}, []rune(a.Text)
	for len(text) > 0 {
		// Each line stands alone, since a station that joins no chunks would show a later one without the prefix.
		m, n := &mav.Statustext{Severity: a.Severity}, 0
		for n < len(text) && len(agentPrefix+string(text[:n+1])) <= len(m.Text) {
			n++
		}
		if space := lastSpace(text[:n]); n < len(text) && space > 0 {
			n = space + 1
		}
		mavlink.SetText(m.Text[:], agentPrefix+string(text[:n]))
		if err := x.SendAs(from, m); err != nil {
			return err
		}
		x.craft.relay.Load().Observe(mavlink.NewFrame(from, m), false)
		if airTime(ctx, len(m.Text)); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		text = text[n:]
	}
	return nil
})

func lastSpace(text []rune) int {
	for i, r := range slices.Backward(text) {
		if r == ' ' {
			return i
		}
	}
	return -1
}

// The outcome's Value is the mav.CommandAck of a command, if one came.
var _ = sends(func(x *session, ctx context.Context, a action.SendMessage, _ *state.Snapshot) error {
	spec := mav.Named(a.Message)
	if spec == nil {
		return fault.New(fault.BadArguments, "call describe_message", "there is no message called %.40q", a.Message)
	}
	m := mav.New(spec.ID)
	m.Unmarshal(a.Payload)
	acks, stop := x.ListenTo(AnyComponent, 0, mav.MsgCommandAck)
	defer stop()
	if err := x.Send(m); err != nil {
		return err
	}
	var command uint16
	switch m := m.(type) {
	case *mav.CommandLong:
		command = m.Command
	case *mav.CommandInt:
		command = m.Command
	default:
		return nil
	}
	// The last answer counts: PX4 accepts a change of mode before it refuses it.
	for over := time.After(rawAckWait); ; {
		select {
		case f := <-acks:
			if ack := mavlink.Decode[mav.CommandAck](f); ack.Command == command && (ack.TargetSystem == 0 || ack.TargetSystem == x.Self().System) {
				x.outcome.Value = ack
			}
		case <-over:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
})
