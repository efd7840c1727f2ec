package gate

import (
	"cmp"
	"context"
	"fmt"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// session is a job's line to the vehicle. It goes dead when the job is cancelled or someone takes the aircraft,
// so that neither the next step of a sequence nor a resend can undo what they did.
type session struct {
	*vehicle.Vehicle
	*job
	driver autopilot.Driver
	ended  func() error
	owner  state.Ownership
}

func (x *session) Send(m mav.Message) error {
	if _, closes := m.(*mav.MissionAck); closes {
		return x.Vehicle.Send(m) // a transfer left open makes PX4 refuse the next
	}
	if err := x.ended(); err != nil {
		return err
	}
	if now := x.Snapshot().Owner; now.Takeovers != x.owner.Takeovers || now.By != x.owner.By && now.By != state.Agents && now.By != x.By {
		return fault.New("owner."+string(cmp.Or(now.By, state.Pilot)), "send nothing more and tell your human",
			"%s was abandoned: %s", x.Action.Name(), now.Why)
	}
	return x.Vehicle.Send(m)
}

// execute sends an action that has passed the gate.
func (j *job) execute(ctx context.Context, s *state.Snapshot) error {
	driver, ok := j.craft.Reader().(autopilot.Driver)
	if !ok {
		return fmt.Errorf("no driver for %s", s.Identity.Firmware)
	}
	x := &session{Vehicle: j.craft.Vehicle, job: j, driver: driver, owner: s.Owner, ended: func() error { return context.Cause(ctx) }}
	switch a := j.outcome.Action.(type) {
	case action.Arm:
		if a.Force {
			return x.forceArm(ctx)
		}
		return x.arm(ctx, true)
	case action.Disarm:
		j.craft.grants.revoke()
		if s.Disarmed() {
			return nil
		}
		if a.Force {
			return autopilot.Force(ctx, x, false)
		}
		return autopilot.Disarm(ctx, x)
	case action.StandDown:
		return x.standDown(ctx)
	case action.Takeoff:
		return x.launch(ctx, a.Arm, func() error { return x.takeoff(ctx, a) })
	case action.FlyMission:
		return x.flyMission(ctx, a)
	case action.Goto:
		return x.goTo(ctx, a, s)
	case action.SetSpeed:
		return x.setSpeed(ctx, a, s)
	case action.Hold:
		return x.hold(ctx)
	case action.Land:
		return x.begin(a, order.Land, func() error { return driver.Land(ctx, x) })
	case action.Return:
		return x.goHome(ctx, a, s)
	case action.Detour:
		return x.goTo(ctx, a.Goto, s)
	case action.SetParameter:
		return x.setParameter(ctx, a)
	case action.MirrorFence:
		return x.mirrorFence(ctx, s)
	}
	return fmt.Errorf("no way to send %s", j.Action.Name())
}

// begin sends a command that starts an order, and has telemetry follow it. It does that for a command
// whose outcome is unknown too, so that the truth comes out when the link is back.
func (x *session) begin(a action.Action, track func(*state.Snapshot) order.Tracker, send func() error) error {
	if x.follows != 0 {
		return send()
	}
	before := x.Snapshot()
	defer x.Suspend()()
	err := send()
	if err == nil || fault.From(err).OutcomeUnknown {
		// The order starts from where the command found the vehicle, and counts only reports from now on.
		after := x.Snapshot()
		before.Now, before.Clock = after.Now, after.Clock
		x.Begin(state.Order{Name: a.Name(), By: x.By, Why: x.why}, track(&before))
	}
	return err
}

func (x *session) hold(ctx context.Context) error {
	return x.begin(action.Hold{}, order.Hold, func() error { return x.driver.Hold(ctx, x) })
}

// goHome is never refused for geometry: it goes round what is in the way, or else says that it could not.
func (x *session) goHome(ctx context.Context, a action.Return, s *state.Snapshot) error {
	if a.Direct {
		return x.goStraightHome(ctx)
	}
	limits := x.craft.limits(s)
	way := x.planReturn(s, limits)
	if handedOver := s.Returning() && s.Heartbeat.Value.Mode.Descends(); len(way.Legs) > 0 && !handedOver {
		err := x.begin(a, func(s *state.Snapshot) order.Tracker { return order.Homeward(s, limits) }, func() error { return x.driver.Hold(ctx, x) })
		if err == nil || ctx.Err() != nil {
			return err
		}
		way.Problem = "the vehicle could not be stopped for the way round: " + err.Error()
	}
	if way.Problem != "" {
		x.Alert("order.changed", way.Problem+"; the autopilot's own return goes straight home, and may cross the geofence")
	}
	return x.goStraightHome(ctx)
}

// planReturn survives a fault in the geometry, which must not keep an aircraft from coming home.
func (x *session) planReturn(s *state.Snapshot, limits safety.Limits) (way safety.WayHome) {
	defer func() {
		if p := recover(); p != nil {
			way = safety.WayHome{Problem: fmt.Sprintf("mavgate failed to plan the way home (%v)", p)}
		}
	}()
	return safety.PlanReturn(s, limits)
}

// goStraightHome lands in place if the autopilot cannot find its way.
func (x *session) goStraightHome(ctx context.Context) error {
	err := x.begin(action.Return{}, order.Return, func() error { return x.driver.Return(ctx, x) })
	s := x.Snapshot()
	if _, located := s.Pose(); located || !fault.Is(err, fault.Refused) {
		return err
	}
	if x.begin(action.Land{}, order.Land, func() error { return x.driver.Land(ctx, x) }) != nil {
		return err
	}
	f := fault.From(err).Adding("it has no position to return by, so it is landing where it is")
	f.Remedy = "call wait to follow the landing, and tell your human"
	return f
}

func (x *session) goTo(ctx context.Context, a action.Goto, s *state.Snapshot) error {
	leg := autopilot.Leg{Point: a.To, AMSL: a.To.Height.AMSL(s.Position.Value.HomeAMSL()), Heading: *a.Heading, Speed: a.Speed}
	var started bool
	err := x.begin(a, func(s *state.Snapshot) order.Tracker { return order.Goto(s, a, leg.AMSL) }, func() (err error) {
		started, err = x.driver.Goto(ctx, x, leg)
		return err
	})
	// A refused goto may still have changed the mode, and half of one flies at the wrong speed.
	if now := x.Snapshot(); x.follows == 0 && (fault.Is(err, fault.Refused) || fault.Is(err, fault.NoEffect)) &&
		(started || now.Heartbeat.Value.Mode != s.Heartbeat.Value.Mode) && x.hold(ctx) == nil {
		return fault.From(err).Adding("the vehicle is now holding")
	}
	return err
}

func (x *session) setSpeed(ctx context.Context, a action.SetSpeed, s *state.Snapshot) error {
	if s.Order.Status == state.Running && (s.Order.Heading != nil || s.Mission.Status == state.Running) {
		if err := x.driver.SetSpeed(ctx, x, a.Speed); err != nil {
			return err
		}
	}
	x.SetSpeed(a.Speed)
	return nil
}
