package gate

import (
	"context"
	"sync/atomic"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/state"
)

var (
	_ = prepares((*job).learnHandling)
	_ = sends((*session).stream)
)

// pumps holds a vehicle's latest senders. Sticks have their own, since PX4's outlast the order.
type pumps struct{ setpoints, sticks, latest atomic.Pointer[pump] }

func (p *pumps) slot(a action.Stream) *atomic.Pointer[pump] {
	if a.Sticks != nil {
		return &p.sticks
	}
	return &p.setpoints
}

// Stream is the latest stream of setpoints, and whether it is still steering.
func (v View) Stream() (a action.Stream, active, ok bool) {
	p := kept[pumps](v.craft).latest.Load()
	if p == nil {
		return a, false, false
	}
	return p.Stream, p.steering(), true
}

// learnHandling reads what the autopilot does with a stream, and without one.
func (j *job) learnHandling(ctx context.Context, a action.Stream) (err error) {
	driver, ok := j.craft.Reader().(autopilot.Streamer)
	if s := j.craft.Snapshot(); !ok || s.Disarmed() {
		return nil // the rules refuse
	}
	local := func(a action.Stream) bool { return a.Pursuit != nil && a.Pursuit.Offset != nil }
	// One stream that replaces another of its kind must not wait for the same answers.
	if p := kept[pumps](j.craft).latest.Load(); p != nil && p.steering() && p.Name() == a.Name() && a.Tilt == nil && local(p.Stream) == local(a) {
		a.Handling = p.Handling
		j.Action = a
		return nil
	}
	if a.Tilt != nil {
		exchange.Await(ctx, j.craft, answerWithin, func(s *state.Snapshot) bool { return !s.Climbing() })
	}
	a.Handling, err = driver.Handling(ctx, j.craft, a, j.parameterReader(ctx))
	if err == nil && local(a) {
		a.Handling.Origin, err = View{j.gate, j.craft}.localOrigin(ctx)
	}
	j.Action = a
	return err
}

// stream returns once the vehicle is in the stream's mode. The pump goes on alone, under an audit record that stays open until its last frame.
func (x *session) stream(ctx context.Context, a action.Stream, s *state.Snapshot) error {
	driver, all := x.driver.(autopilot.Streamer), kept[pumps](x.craft)
	p := &pump{Framer: autopilot.Framer{Stream: a, To: x.Target(), Home: s.Position.Value.HomeAMSL()},
		craft: x.craft, driver: driver, mode: driver.StreamMode(a), takeovers: s.Owner.Takeovers}
	record, err := x.openRecord(a, s, "sending the setpoints of "+x.id)
	if err != nil {
		return err
	}
	old := all.slot(a).Swap(p)
	flowing := old != nil && old.steering() && old.mode == p.mode && s.Heartbeat.Value.Mode.Number == p.mode
	if old != nil {
		old.silence()
	}
	all.latest.Store(p)
	if flowing {
		p.steer()
	}
	if !x.gate.spawn(func() { record.record(p.run(x.gate.life)) }) {
		return unsent(ctx)
	}
	err = x.beginBeside(p, a, func(s *state.Snapshot) order.Tracker { return order.Stream(s, a, p.mode, &p.flow) }, func() error {
		if flowing {
			return nil
		}
		return driver.EnterStream(ctx, x, a)
	})
	if err == nil {
		p.order.Store(int64(x.Snapshot().Order.ID))
		p.steer()
		return nil
	}
	p.yield("it could not be started", true)
	// The frames that went ahead may have stopped the order before.
	if ctx.Err() == nil && !fault.From(err).OutcomeUnknown && x.hold(ctx) == nil {
		return fault.From(err).Adding("the vehicle is now holding")
	}
	return err
}

// endStreams makes way for another order. No setpoint but "stand still" leaves after it.
func (c *craft) endStreams(next action.Action, except *pump) {
	var stops bool
	switch next.(type) {
	case action.Hold, action.Land, action.Return:
		stops = true
	}
	all := kept[pumps](c)
	for _, p := range []*pump{all.setpoints.Load(), all.sticks.Load()} {
		if p != nil && p != except {
			p.yield("it was replaced by "+next.Name(), stops)
			p.awaitCentred()
		}
	}
}

// dropSticks lets PX4 notice that the last flight's sticks have gone. If it armed before that, it would miss them in the air and return.
func (c *craft) dropSticks() {
	p := kept[pumps](c).sticks.Load()
	if p == nil || !p.driver.MissesSticks() {
		return
	}
	p.silence()
	p.mu.Lock()
	noticed := p.sent.Add(time.Duration(p.Handling.RunOn*float64(time.Second)) + centring)
	p.mu.Unlock()
	time.Sleep(time.Until(noticed))
}
