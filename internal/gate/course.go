package gate

import (
	"context"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// onCourse is a session that judges each copy of a command that sets the vehicle off. On a bad link the copy that
// arrives may leave seconds after the verdict, from where the same target lies behind a zone. Such a copy is left out, as if lost.
type onCourse struct {
	*session
	sent     bool
	withheld *fault.Fault
}

func (x *onCourse) Send(m mav.Message) error {
	if setsOff(m) {
		if f := x.objection(); f != nil {
			x.withheld = f
			return x.ended()
		}
		x.sent = true
	}
	return x.session.Send(m)
}

// explain gives the rule's refusal in place of a silence, if every copy was left out.
func (x *onCourse) explain(err error) (withheld bool, _ error) {
	if x.withheld != nil && !x.sent && fault.Is(err, fault.NoAnswer) {
		return true, x.withheld
	}
	return false, err
}

func setsOff(m mav.Message) bool {
	if c, ok := m.(*mav.CommandLong); ok {
		return c.Command == mav.MAV_CMD_MISSION_START
	}
	_, steers := m.(*mav.CommandInt)
	return steers
}

// objection says why the vehicle must not set off from where it is now.
func (x *session) objection() *fault.Fault {
	s := x.Snapshot()
	if f := safety.CheckCourse(x.input(x.outcome.Action, &s)); f != nil || x.stillClear(&s) {
		return f
	}
	return fault.New("airspace.conflict", "call list_vehicles, and repeat the call once the way is clear", "the way is no longer clear of other vehicles")
}

func legOf(a action.Goto, s *state.Snapshot) autopilot.Leg {
	return autopilot.Leg{Point: a.To, AMSL: a.To.Height.AMSL(s.Position.Value.HomeAMSL()), Heading: *a.Heading, Speed: a.Speed}
}

func (x *session) goTo(ctx context.Context, a action.Goto, s *state.Snapshot) error {
	leg, bolts := legOf(a, s), x.wouldBolt(s)
	var started, withheld bool
	err := x.begin(a, func(s *state.Snapshot) order.Tracker { return order.Goto(s, a, leg.AMSL) }, func() (err error) {
		if bolts {
			if started, err = x.setPace(ctx, a, s); err != nil {
				return err
			}
		}
		port := &onCourse{session: x}
		started, err = x.driver.Goto(ctx, port, leg)
		withheld, err = port.explain(err)
		x.craft.paced.Store(err == nil)
		return err
	})
	// A refused goto may still have changed the mode, and half of one flies at the wrong speed.
	if now := x.Snapshot(); x.follows == 0 && (withheld || fault.Is(err, fault.Refused) || fault.Is(err, fault.NoEffect)) &&
		(started || now.Heartbeat.Value.Mode != s.Heartbeat.Value.Mode) && x.hold(ctx) == nil {
		return fault.From(err).Adding("the vehicle is now holding")
	}
	return err
}

// wouldBolt reports whether a goto would break the speed limit if the link failed between its target and its speed.
func (x *session) wouldBolt(s *state.Snapshot) bool {
	return s.Settings.Cruise.Value > x.craft.limits(s).MaxSpeed && !x.driver.GotoCarriesSpeed() &&
		(!x.craft.paced.Load() || s.Heartbeat.Value.Mode.Word != state.Hold)
}

// setPace gives the autopilot the speed of a goto by way of one to where the vehicle is, which has an audit record of its own.
func (x *session) setPace(ctx context.Context, a action.Goto, s *state.Snapshot) (started bool, err error) {
	p, limits := s.Position.Value, x.craft.limits(s)
	a.To = state.Point{LatLon: p.At, Height: min(max(p.Height, limits.MinAltitude), limits.MaxAltitude)}
	step, err := x.openRecord(action.Detour{Goto: a}, s, "staying in place until the autopilot has the speed for "+x.id)
	if err != nil {
		return false, err
	}
	defer func() { x.recordStep(step, err) }()
	return x.driver.Goto(ctx, x, legOf(a, s))
}
