package gate

import (
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/safety"
)

// Self is the caller's name on actions that mavgate takes to finish an order.
const Self = "mavgate"

// attend records a vehicle's events, and takes the actions that its orders need through the gate.
func (g *Gate) attend(c *craft) {
	for {
		select {
		case n := <-c.Notices():
			g.notice(c, n)
		case <-g.life.Done():
			return
		}
	}
}

// passing reports whether an order may simply ask again.
func passing(f *fault.Fault) bool {
	return f.OutcomeUnknown || safety.Transient(f) || slices.Contains([]string{"vehicle.busy", fault.Superseded, fault.LinkLost}, f.Rule)
}

func (g *Gate) notice(c *craft, n vehicle.Notice) {
	if n.Then != nil {
		// The order sees in telemetry whether this worked, and the audit log has the reason if it did not.
		g.spawn(func() {
			_, err := g.submit(g.life, &job{Request: Request{Caller: Self, Action: n.Then}, craft: c, follows: n.Order.ID, By: n.Order.By})
			if m, ok := n.Then.(action.FlyMission); ok && err != nil && !passing(fault.From(err)) && g.life.Err() == nil {
				c.PauseMission(m.Of, "the next part of the mission could not be started: "+err.Error())
			}
		})
		return
	}
	s := c.Snapshot()
	g.log.Info(n.Message, "vehicle", c.id, "event", n.Kind)
	g.recordSoon(audit.Record{Kind: "event", Vehicle: c.id, Outcome: n.Kind, Message: n.Message, State: brief(&s)})
}
