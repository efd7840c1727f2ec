package vehicle

import (
	"crypto/rand"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// orders holds the tracker of the running order.
type orders struct {
	tracker order.Tracker
	// suspended is set while a command is being sent, whose mode changes the old order would misread.
	suspended bool
}

// SetPending names the command that has been taken on, or none.
func (v *Vehicle) SetPending(name string) { v.update(func() { v.now.Pending = name }) }

// Suspend stops judging the running order until resume is called.
func (v *Vehicle) Suspend() (resume func()) {
	v.update(func() { v.orders.suspended = true })
	return func() { v.update(func() { v.orders.suspended = false }) }
}

// SetSpeed remembers the speed for later motion.
func (v *Vehicle) SetSpeed(speed geo.Speed) { v.update(func() { v.now.Speed = speed }) }

// Begin replaces the running order with one of which the name, and who gave it and why, are filled in.
func (v *Vehicle) Begin(o state.Order, t order.Tracker) {
	v.update(func() {
		s, name := &v.now, o.Name
		if o.By != state.Agents && s.Order.Status == state.Running {
			o.Replaced = s.Order.Replaced
			if s.Order.By == state.Agents {
				o.Replaced = s.Order.Name
			}
		}
		switch m := &s.Mission; {
		case m.Status == state.Running && name == action.Hold{}.Name():
			v.missionEvent(state.Paused, "paused by hold")
		case (m.Status == state.Running || m.Status == state.Paused) && name != action.Hold{}.Name():
			v.missionEvent(state.Aborted, "aborted by "+name)
		}
		o.ID, o.Status, o.Detail = s.Order.ID+1, state.Running, "started"
		s.Order = o
		t.Describe(&s.Order)
		v.orders.tracker = t
		if m, ok := t.(*order.Mission); ok {
			s.Mission = state.Mission{ID: "m-" + strings.ToLower(rand.Text()[:8]), Status: state.Running}
			s.Mission.Current, s.Mission.Count, s.Mission.Events = m.Progress()
		}
	})
}

// Abandon stops following the running order, because someone else is steering.
func (v *Vehicle) Abandon(why string) {
	v.update(func() {
		if v.orders.tracker != nil {
			v.report(order.Report{Status: state.Interrupted, Detail: why})
		}
	})
}

// Fail records, as the latest order, a command that failed after its caller had stopped waiting for it.
// An order that is still being flown stays in view, and the failure becomes an alert alone.
func (v *Vehicle) Fail(name, why string) {
	v.update(func() {
		if s := &v.now; s.Order.Status != state.Running {
			s.Order = state.Order{ID: s.Order.ID + 1, Name: name, Status: state.Failed, Detail: why}
		}
		v.alert("order.failed", "%s failed: %s", name, why)
	})
}

func (v *Vehicle) missionEvent(status state.Status, event string) {
	m := &v.now.Mission
	m.Status, m.Events = status, keep(m.Events, event, len(m.Events)+1)
}

// track lets the running order judge the latest telemetry.
func (v *Vehicle) track() {
	if t := v.orders.tracker; t != nil && !v.orders.suspended {
		v.report(t.Step(&v.now))
	}
}

func (v *Vehicle) report(r order.Report) {
	s, t := &v.now, v.orders.tracker
	if r.Alert != "" {
		v.alert("order.changed", "%s", r.Alert)
	}
	s.Order.Status, s.Order.Detail, s.Order.Fraction = r.Status, r.Detail, r.Fraction
	t.Describe(&s.Order)
	m, isMission := t.(*order.Mission)
	if isMission {
		s.Mission.Current, s.Mission.Count, s.Mission.Events = m.Progress()
	}
	if r.Then != nil {
		v.notify(Notice{Then: r.Then, Order: s.Order})
	}
	if r.Status == state.Running {
		return
	}

	v.orders.tracker = nil
	if isMission {
		status := r.Status
		if status == state.Interrupted {
			status = state.Aborted
		}
		v.missionEvent(status, string(status)+": "+r.Detail)
	}
	switch {
	case r.Taken:
		v.seize(state.Pilot, r.Detail)
	case r.Status == state.Failed:
		v.alert("order.failed", "%s failed: %s", s.Order.Name, r.Detail)
	default:
		v.notify(Notice{Kind: "order." + string(r.Status), Message: s.Order.Name + ": " + r.Detail})
	}
}
