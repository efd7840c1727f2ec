package gate

import (
	"runtime/debug"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// retryAfter is the host time between the monitor's tries at a command that did not get through.
const retryAfter = time.Second

// watcher is the monitor's memory of one vehicle. It needs no client, and its actions cross the gate like any other.
type watcher struct {
	gate  *Gate
	craft *craft
	// seen holds each danger that is present, and each that has been dealt with for the rest of this flight.
	seen   map[string]*sighting
	arming int
	// busy is when the vehicle last did anything but hover with no order.
	busy time.Time
}

type sighting struct {
	since       time.Duration
	tried       time.Time
	told, dealt bool
	keeps       bool
}

func (g *Gate) monitor(c *craft) {
	w := &watcher{gate: g, craft: c, seen: map[string]*sighting{}}
	for {
		changed := c.Watching()
		w.look()
		select {
		case <-changed:
		case <-g.life.Done():
			return
		}
	}
}

func (w *watcher) look() {
	defer func() {
		if p := recover(); p != nil {
			w.gate.log.Error("the monitor panicked", "vehicle", w.craft.id, "panic", p, "stack", string(debug.Stack()))
		}
	}()
	s := w.craft.Snapshot()
	if s.Arming.Count != w.arming {
		w.arming = s.Arming.Count
		clear(w.seen)
	}
	dangers := safety.Assess(&s, w.craft.limits(&s), w.vigil(&s))
	for kind, seen := range w.seen {
		// What the operator has released is not taken back for the same reason.
		if kept := seen.keeps && seen.dealt; !kept && !slices.ContainsFunc(dangers, func(d safety.Danger) bool { return d.Kind == kind }) {
			delete(w.seen, kind)
		}
	}
	for _, d := range dangers {
		seen := w.seen[d.Kind]
		if seen == nil {
			seen = &sighting{since: s.Clock, keeps: d.Keeps}
			w.seen[d.Kind] = seen
		}
		// An aircraft that the monitor has, and that has stopped coming down, is told again.
		again := d.Keeps && d.Action != nil && s.Owner.By == state.Monitor && s.Order.Status != state.Running
		if (!seen.dealt || again) && s.Clock-seen.since >= d.After && s.Now.Sub(seen.tried) >= retryAfter {
			w.act(d, seen)
			return // what follows was judged before that
		}
	}
}

func (w *watcher) vigil(s *state.Snapshot) safety.Vigil {
	// A mission from before a restart is not followed, but is no hover either.
	if s.Order.Status == state.Running || s.Pending != "" || !s.Flying() || s.Heartbeat.Value.Mode.Word != state.Hold || s.Commander() == state.Operator {
		w.busy = s.Now
	}
	e := w.craft.envelope.Load()
	v := safety.Vigil{Quiet: min(s.Now.Sub(w.busy), s.Now.Sub(time.Unix(0, w.craft.called.Load()))), Expired: e.binds(s) && !e.open(s),
		Lapsed: w.craft.lease.tend(s, s.Now.Sub(w.busy))}
	if found := w.craft.encounters.Load(); found != nil {
		v.Encounters = *found
	}
	return v
}

func (w *watcher) act(d safety.Danger, seen *sighting) {
	c, readOnly := w.craft, w.craft.base.ReadOnly
	if !seen.told {
		seen.told = true
		if readOnly && d.Action != nil {
			d.Why += " would be right, but mavgate is read-only and sends nothing"
		}
		c.Alert(d.Kind, d.Why)
	}
	if d.Keeps && !readOnly {
		c.Guard(d.Why)
	}
	var err error
	if d.Action != nil && !readOnly {
		err = w.gate.asMonitor(c, d.Action, d.Why)
	}
	seen.dealt, seen.tried = err == nil, time.Now()
}

func (g *Gate) asMonitor(c *craft, a action.Action, why string) error {
	_, err := g.submit(g.life, &job{Request: Request{Caller: string(state.Monitor), Action: a}, craft: c, By: state.Monitor, why: why})
	return err
}
