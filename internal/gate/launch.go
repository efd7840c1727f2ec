package gate

import (
	"context"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// launchTries covers an idle timer that fires between arming and lifting off, as it can on a slow or lossy link.
	launchTries = 4
	// spinUp is how long before the idle timer a take-off must begin. PX4 disarms even while its motors spin up.
	spinUp = 5 * time.Second
	// timerSlack is how late an idle timer may fire. ArduCopter's never does while the throttle stick is up.
	timerSlack = 2 * time.Second
)

// arm notes for whom the vehicle is armed. Only a call that asked for it, with a consent of its own, starts the two minutes anew.
func (x *session) arm(ctx context.Context, asked bool) error {
	if s := x.Snapshot(); s.Disarmed() {
		if err := x.driver.Arm(ctx, x); err != nil {
			return err
		}
	}
	s := x.Snapshot()
	x.craft.grants.armed(x.Caller, &s, asked && x.consented)
	return nil
}

func (x *session) forceArm(ctx context.Context) error {
	if s := x.Snapshot(); !s.Disarmed() {
		return nil
	}
	if err := x.driver.Park(ctx, x); err != nil {
		return err
	}
	return autopilot.Force(ctx, x, true)
}

// launch arms if it must and may, and then lifts off. A launch that fails leaves the vehicle disarmed.
func (x *session) launch(ctx context.Context, mayArm bool, liftOff func() error) error {
	var err error
	for try := 1; try <= launchTries; try++ {
		if mayArm {
			if err := x.armAfresh(ctx); err != nil {
				return err
			}
		}
		// Time has passed and home has moved since the verdict.
		s := x.Snapshot()
		if f := x.check(&s); f != nil {
			err = f
			break
		}
		if s = x.Snapshot(); mayArm && try < launchTries && (s.Disarmed() && s.Arming.TimedOut || aboutToDisarm(&s)) {
			continue // the check may have waited for the fleet's airspace
		}
		err = liftOff()
		if s = x.Snapshot(); !mayArm || !s.Disarmed() || !s.Arming.TimedOut {
			break
		}
		err = fault.New(fault.NoEffect, "try again", "the autopilot kept disarming before it could lift off")
	}
	if err == nil || fault.From(err).OutcomeUnknown {
		return err
	}
	if s := x.Snapshot(); s.OnGround() && x.standDown(ctx) == nil {
		return fault.From(err).Adding("the vehicle is on the ground, disarmed")
	}
	return err
}

// armAfresh leaves the vehicle armed with enough of its idle time left to lift off. An idle timer that is about to fire
// is let fire: disarming and arming again at once does not restart ArduCopter's.
func (x *session) armAfresh(ctx context.Context) error {
	exchange.Await(ctx, x, spinUp+2*timerSlack, func(s *state.Snapshot) bool { return !aboutToDisarm(s) }, mav.MsgHeartbeat)
	s := x.Snapshot()
	if s.Disarmed() && !x.asksToArm() && !x.craft.grants.covers(x.Caller, &s) {
		return fault.New("state.not_armed", "with your human's consent, call takeoff with arm=true", "the vehicle is no longer armed: someone disarmed it, or the confirmation has lapsed")
	}
	asked := x.asksToArm()
	x.outcome.Rearmed = x.outcome.Rearmed || s.Disarmed() && !asked
	return x.arm(ctx, asked)
}

func aboutToDisarm(s *state.Snapshot) bool {
	idle, idled := s.Settings.IdleDisarm.Value, s.Clock-s.Arming.Since
	return !s.Disarmed() && !s.Arming.Flown && idle > 0 && idled > max(idle-spinUp, idle/2) && idled <= idle+timerSlack
}

// asksToArm reports whether the caller asked for arming in this call, and is not relying on an earlier one.
func (x *session) asksToArm() bool {
	switch a := x.Action.(type) {
	case action.Takeoff:
		return a.Arm
	case action.FlyMission:
		return a.Arm
	}
	return false
}

func (x *session) standDown(ctx context.Context) error {
	s := x.Snapshot()
	if !s.OnGround() {
		return fault.New("state.in_air", "call land", "the vehicle is not known to be on the ground")
	}
	x.craft.grants.revoke()
	if !s.Disarmed() {
		if err := autopilot.Disarm(ctx, x); err != nil {
			return err
		}
	}
	return x.driver.Park(ctx, x)
}

func (x *session) takeoff(ctx context.Context, a action.Takeoff) error {
	p := x.Snapshot().Position.Value
	leg := autopilot.Leg{Point: state.Point{LatLon: p.At, Height: a.Height}, AMSL: a.Height.AMSL(p.HomeAMSL())}
	return x.begin(a, func(s *state.Snapshot) order.Tracker { return order.Takeoff(s, leg.Point, leg.AMSL) },
		func() error { return x.stillArmed(x.driver.Takeoff(ctx, x, leg)) })
}

// stillArmed catches PX4 accepting a take-off just after it disarmed.
func (x *session) stillArmed(err error) error {
	if s := x.Snapshot(); err == nil && s.Disarmed() {
		return fault.New("state.not_armed", "with your human's consent, call takeoff with arm=true", "the vehicle disarmed before it could lift off")
	}
	return err
}
