package gate

import (
	"runtime/debug"
	"time"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// lookEvery is the time, by whichever clock is due first, between two looks at the other aircraft.
const lookEvery = 200 * time.Millisecond

var _ = attends((*Gate).lookOut)

// lookOut keeps a vehicle's reservation true, and finds the dangers from other aircraft for the monitor,
// which may itself be held up in a command.
func (g *Gate) lookOut(c *craft) {
	if c.lane == nil {
		return
	}
	var last struct {
		at    time.Time
		clock time.Duration
		order state.Status
	}
	var radio receiver
	for {
		changed := c.Watching()
		if s := c.Snapshot(); s.Clock-last.clock >= lookEvery || s.Now.Sub(last.at) >= 2*lookEvery || s.Order.Status != last.order {
			last.at, last.clock, last.order = s.Now, s.Clock, s.Order.Status
			g.lookOnce(c, &s, &radio)
		}
		select {
		case <-changed:
		case <-g.life.Done():
			return
		}
	}
}

func (g *Gate) lookOnce(c *craft, s *state.Snapshot, radio *receiver) {
	defer func() {
		if p := recover(); p != nil {
			g.log.Error("the lookout panicked", "vehicle", c.id, "panic", p, "stack", string(debug.Stack()))
		}
	}()
	c.lane.observe(s, c.limits(s))
	g.listenForTraffic(c, s, radio)
	// ArduCopter names its target only when asked, and after a restart nothing else says where it is going.
	if s.Order.ID == 0 && s.Flying() && s.Heartbeat.Value.Mode.Word == state.Hold && s.Now.Sub(s.Target.At) > time.Second && s.Now.Sub(radio.targetAsked) > time.Second {
		radio.targetAsked = s.Now
		_ = c.Send(exchange.MessageRequest(c.Target(), mav.MsgPositionTargetGlobalInt))
	}
	var dangers []safety.Danger
	if s.Flying() {
		s.Airspace = g.around(c.lane, c.lane.reservation())
		dangers = safety.Encounters(s)
	}
	c.encounters.Store(&dangers)
}
