package vehicle

import (
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// orders holds the tracker of the running order.
type orders struct {
	tracker order.Tracker
	// suspended is set while a command is being sent, whose mode changes the old order would misread.
	suspended bool
	// trailing is a mission that was cut short, and may yet hear of an item that it had passed.
	trailing *order.Mission
	drain    drain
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
		v.interruptMission(o)
		v.begin(o, t)
	})
}

func (v *Vehicle) begin(o state.Order, t order.Tracker) {
	s := &v.now
	if o.By != state.Agents && s.Order.Status == state.Running {
		o.Replaced = s.Order.Replaced
		if s.Order.By == state.Agents {
			o.Replaced = s.Order.Name
		}
	}
	o.ID, o.Status, o.Detail = s.Order.ID+1, state.Running, "started"
	s.Order = o
	t.Describe(&s.Order)
	v.orders.tracker = t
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

// track lets the running order judge the latest telemetry.
func (v *Vehicle) track() {
	o := &v.orders
	if o.suspended {
		return
	}
	if o.trailing != nil && !o.trailing.Trail(&v.now) {
		o.trailing = nil
	}
	if o.tracker != nil {
		v.report(o.tracker.Step(&v.now))
	}
}

func (v *Vehicle) report(r order.Report) {
	s, t := &v.now, v.orders.tracker
	if r.Alert != "" {
		v.alert("order.changed", "%s", r.Alert)
	}
	s.Order.Status, s.Order.Detail, s.Order.Fraction = r.Status, r.Detail, r.Fraction
	t.Describe(&s.Order)
	if r.Then != nil {
		v.notify(Notice{Then: r.Then, Order: s.Order})
	}
	if r.Status == state.Running {
		return
	}

	v.orders.tracker = nil
	if m, ok := t.(*order.Mission); ok {
		v.endMission(r)
		if r.Status == state.Interrupted {
			v.orders.trailing = m
		}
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
