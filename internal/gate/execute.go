package gate

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/mavlink/mav"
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
	if _, transition := j.Action.(action.Transition); !ok && !transition {
		return fmt.Errorf("no driver for %s", s.Identity.Firmware)
	}
	if s.Disarmed() {
		j.craft.dropSticks()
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
		return x.flyMission(ctx, a, *s)
	case action.Goto:
		return x.goTo(ctx, a, s)
	case action.SetSpeed:
		return x.setSpeed(ctx, a, s)
	case action.Hold:
		return x.hold(ctx)
	case action.Land:
		return x.land(ctx, s)
	case action.Return:
		return x.goHome(ctx, a, s)
	case action.Detour:
		return x.goTo(ctx, a.Goto, s)
	case action.SetParameter:
		return x.setParameter(ctx, a)
	case action.MirrorFence:
		return x.mirrorFence(ctx, s)
	}
	if send := senders[reflect.TypeOf(j.outcome.Action)]; send != nil {
		return send(ctx, x, s)
	}
	return fmt.Errorf("no way to send %s", j.Action.Name())
}

// begin sends a command that starts an order, and has telemetry follow it. It does that for a command
// whose outcome is unknown too, so that the truth comes out when the link is back.
func (x *session) begin(a action.Action, track func(*state.Snapshot) order.Tracker, send func() error) error {
	return x.beginBeside(nil, a, track, send)
}

// beginBeside is begin for an order that has a pump of its own. Any other stream ends here.
func (x *session) beginBeside(own *pump, a action.Action, track func(*state.Snapshot) order.Tracker, send func() error) error {
	x.craft.paced.Store(false)
	if x.follows != 0 {
		x.craft.endStreams(a, own)
		return send()
	}
	before := x.Snapshot()
	defer x.Suspend()()
	x.craft.endStreams(a, own)
	err := send()
	recovers := action.LeastTier(a) == action.Recover
	// On a lossy link a stop that was acknowledged may show late, and the old order would take it for a pilot's.
	if err == nil || fault.From(err).OutcomeUnknown || recovers && fault.Is(err, fault.NoEffect) {
		// The order starts from where the command found the vehicle, and counts only reports from now on.
		after := x.Snapshot()
		before.Now, before.Clock = after.Now, after.Clock
		tracker := track(&before)
		if err != nil && recovers {
			tracker = order.Insisting(&before, a, tracker)
		}
		x.Begin(state.Order{Name: a.Name(), By: x.By, Why: x.why}, tracker)
	}
	return err
}

func (x *session) hold(ctx context.Context) error {
	return x.begin(action.Hold{}, order.Hold, func() error { return x.driver.Hold(ctx, x) })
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
