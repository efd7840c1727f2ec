package tools

import (
	"context"
	"fmt"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	// longestWait keeps a call, with its way back to the client, within 45 s.
	longestWait             = 40 * time.Second
	longestTimer            = time.Hour
	progressEvery           = time.Second
	underWay      geo.Speed = 1
)

type waitArgs struct {
	Seconds *float64 `json:"seconds,omitempty" jsonschema:"wait this much flight time instead"`
	Timeout *float64 `json:"timeout_s,omitempty" jsonschema:"at most 40"`
}

type waited struct {
	Status   state.Status `json:"status" jsonschema:"done, running, failed or interrupted"`
	Of       *string      `json:"of" jsonschema:"the tool that gave the order, or wait"`
	Detail   string       `json:"detail"`
	Object   string       `json:"object,omitempty"`
	Order    state.Status `json:"order_status,omitempty" jsonschema:"running, when the seconds are over and the order is not"`
	Position *position    `json:"position"`
	InAir    *bool        `json:"in_air"`
	Battery  *float64     `json:"battery_percent"`
	Next     string       `json:"next,omitempty"`
}

// timer is a wait for a span of the vehicle's own time. It outlives a call, and a new order ends it.
type timer struct {
	from, until time.Duration
	order       state.Order
	takeovers   int
}

var wait = query(spec{Name: "wait",
	Description: "Wait for the last order to finish, judged from telemetry. " +
		"status: done; running (call wait again with no arguments); failed or interrupted (read detail). Returns within 45 s."},
	func(ctx context.Context, c *invocation, a waitArgs) (waited, error) {
		limit, err := a.limit()
		if err != nil {
			return waited{}, err
		}
		deadline := time.After(limit)
		s := c.view.Settled(ctx, func(s *state.Snapshot) bool { return s.Attitude.Known() && (s.Disarmed() || streaming(s)) })
		t := c.timer(&s, a.Seconds)
		for reported := (time.Time{}); ; {
			changed := c.view.Changed()
			s = c.view.Snapshot()
			r, fraction := judgeWait(&s, t)
			if cut, ok := c.cutShort(&s, t); ok {
				r = cut
			}
			if !s.Connected() && (r.Status == state.Running || r.Of == nil) {
				return r, outOfContact(&s)
			}
			if r.Status != state.Running {
				c.catalog.callers.edit(c.Caller, s.ID, func(m *memo) { m.timer = nil })
				return r.completed(&s), nil
			}
			if c.Progress != nil && s.Now.Sub(reported) >= progressEvery {
				reported = s.Now
				c.Progress(geo.Round(fraction*100, 1), 100, r.Detail)
			}
			select {
			case <-changed:
			case <-deadline:
				return r.completed(&s), nil
			case <-ctx.Done():
				return r, fault.New(fault.Cancelled, "call wait again, or hold", "the wait was cancelled; the vehicle carries on")
			}
		}
	})

func (a waitArgs) limit() (time.Duration, error) {
	if a.Seconds != nil && (*a.Seconds < 0 || *a.Seconds > longestTimer.Seconds()) {
		return 0, fault.New(fault.BadArguments, fmt.Sprintf("give 0 to %g", longestTimer.Seconds()), "seconds is %g", *a.Seconds)
	}
	switch {
	case a.Timeout == nil:
		return longestWait, nil
	case *a.Timeout < 0:
		return 0, fault.New(fault.BadArguments, "give 0 or more, or leave it out", "timeout_s is %g", *a.Timeout)
	}
	return min(duration(*a.Timeout), longestWait), nil
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// timer starts a timed wait, or picks up the one that this caller left running.
func (c *invocation) timer(s *state.Snapshot, seconds *float64) (t *timer) {
	c.catalog.callers.edit(c.Caller, s.ID, func(m *memo) {
		if seconds != nil {
			m.timer = &timer{from: s.Clock, until: s.Clock + duration(*seconds), order: s.Order, takeovers: s.Owner.Takeovers}
		} else if m.timer != nil && (m.timer.order.ID != s.Order.ID || s.Pending != "") {
			m.timer = nil
		}
		t = m.timer
	})
	return t
}

// cutShort tells a caller, once, that the monitor or the operator replaced its order. Their order's "done" is not the caller's.
func (c *invocation) cutShort(s *state.Snapshot, t *timer) (r waited, tell bool) {
	o, of := s.Order, s.Order.Replaced
	if of == "" && t != nil && t.order.ID != o.ID {
		of = "wait"
	}
	if o.By == state.Agents || of == "" {
		return r, false
	}
	c.catalog.callers.edit(c.Caller, s.ID, func(m *memo) { tell, m.cutShort = m.cutShort != o.ID, o.ID })
	return waited{Status: state.Interrupted, Of: &of, Detail: o.Why, Next: "the " + string(o.By) + " ordered " + o.Name + "; call wait to follow it, and tell your human"}, tell
}

func judgeWait(s *state.Snapshot, t *timer) (r waited, fraction float64) {
	o := s.Order
	switch {
	case t != nil:
		return t.judge(s)
	case s.Pending != "":
		return waited{Status: state.Running, Of: &s.Pending, Detail: "not started yet: waiting for the climb or for the link"}, 0
	case o.ID == 0 && s.Flying() && (s.Heartbeat.Value.Mode.Word != state.Hold || geo.Hypot(s.Position.Value.GroundSpeed(), s.Position.Value.Up) > underWay):
		// After a restart, or under a pilot. "Done" would be taken for the end of that flight.
		return waited{Status: state.Running, Detail: "mavgate has given no order, and the vehicle is flying in " + s.Heartbeat.Value.Mode.Name}, 0
	case o.ID == 0:
		return waited{Status: state.Done, Detail: "there is no order to wait for"}, 1
	}
	if o.By != state.Agents {
		o.Detail += fmt.Sprintf(" (ordered by the %s: %s)", o.By, o.Why)
	}
	return waited{Status: o.Status, Of: &o.Name, Detail: o.Detail, Object: o.Object}, o.Fraction
}

// judge never says only "done" while an order runs beneath the timer, or that would be read as the order's end.
func (t *timer) judge(s *state.Snapshot) (r waited, fraction float64) {
	o := s.Order
	switch ended := o.Status == state.Failed || o.Status == state.Interrupted; {
	case ended && (o.ID != t.order.ID || t.order.Status == state.Running):
		return waited{Status: o.Status, Of: &o.Name, Detail: o.Detail}, 0
	case s.Owner.Takeovers != t.takeovers:
		return waited{Status: state.Interrupted, Of: new("wait"), Detail: s.Owner.Why}, 0
	case s.Clock < t.until:
		return waited{Status: state.Running, Of: new("wait"), Detail: fmt.Sprintf("%.0f s left", (t.until - s.Clock).Seconds())},
			float64(s.Clock-t.from) / float64(t.until-t.from)
	}
	r = waited{Status: state.Done, Of: new("wait"), Detail: fmt.Sprintf("%g s have passed", (t.until - t.from).Seconds())}
	if o.Status == state.Running {
		r.Detail += fmt.Sprintf("; %s is NOT finished (%s)", o.Name, o.Detail)
		r.Order, r.Next = o.Status, "call wait with no arguments"
	}
	return r, 1
}

// completed adds where the vehicle is, which saves the model a call.
func (r waited) completed(s *state.Snapshot) waited {
	t := telemetryOf(s)
	r.Position, r.InAir = t.Position, t.InAir
	if t.Battery != nil {
		r.Battery = t.Battery.Percent
	}
	switch {
	case r.Next != "":
	case r.Status == state.Running && s.Mission.Status == state.Running && s.Mission.TimeLeft >= 3*longestWait:
		r.Next = "not finished: " + howToWait(s.Mission.TimeLeft)
	case r.Status == state.Running:
		r.Next = "not finished: call wait again with no arguments"
	case s.Commander() != state.Agents:
		r.Next = "the " + string(s.Commander()) + " has the aircraft; tell your human"
	case s.Mission.Status == state.Paused && s.Flying():
		r.Next = "the mission is paused, not finished: " + whatNext(s)
	case s.Flying():
		r.Next = "still in the air: give the next order, or land"
	}
	return r
}

func outOfContact(s *state.Snapshot) error {
	f := gate.NoVehicle(s)
	if s.Order.Status != state.Running {
		return f
	}
	f = fault.Unknown(fault.LinkLost, "%s, during %s", s.Link.Problem, s.Order.Name)
	f.Remedy = "the vehicle may be carrying on; call wait again once get_connection_status shows the link is back"
	return f
}
