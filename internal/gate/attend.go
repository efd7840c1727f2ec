package gate

import (
	"mavgate/internal/audit"
	"mavgate/internal/gate/internal/vehicle"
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

func (g *Gate) notice(c *craft, n vehicle.Notice) {
	if n.Then != nil {
		// The order sees in telemetry whether this worked, and the audit log has the reason if it did not.
		g.spawn(func() {
			_, _ = g.submit(g.life, &job{Request: Request{Caller: Self, Action: n.Then}, craft: c, follows: n.Order.ID, By: n.Order.By})
		})
		return
	}
	s := c.Snapshot()
	g.log.Info(n.Message, "vehicle", c.id, "event", n.Kind)
	g.recordSoon(audit.Record{Kind: "event", Vehicle: c.id, Outcome: n.Kind, Message: n.Message, State: brief(&s)})
}
