package gate

import (
	"context"
	"fmt"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// land stops a vehicle that is low and fast first: both firmwares descend while they brake.
func (x *session) land(ctx context.Context, s *state.Snapshot) error {
	if x.follows == 0 && !landing(s) {
		if settled, err := x.giveWay(ctx, action.Land{}, s, false); settled {
			return err
		}
	}
	if x.follows == 0 && !landing(s) && safety.Skimming(s, x.craft.limits(s)) {
		if settled, err := x.stopFor(ctx, action.Land{}, order.StopAndLand); settled {
			return err
		}
	}
	return x.begin(action.Land{}, order.Land, func() error { return x.driver.Land(ctx, x) })
}

func landing(s *state.Snapshot) bool { return s.Heartbeat.Value.Mode.Word == state.Land }

// stopFor begins an order with a stop. That settles the command unless the stop surely failed:
// after one that went unanswered, the order asks again when the link is back.
func (x *session) stopFor(ctx context.Context, a action.Action, track func(*state.Snapshot) order.Tracker) (settled bool, err error) {
	err = x.begin(a, track, func() error { return x.driver.Hold(ctx, x) })
	return err == nil || ctx.Err() != nil || fault.From(err).OutcomeUnknown || fault.Is(err, fault.NoEffect), err
}

// goHome is never refused for geometry: it goes round what is in the way, or else says that it could not.
func (x *session) goHome(ctx context.Context, a action.Return, s *state.Snapshot) error {
	underWay := s.Returning() && s.Heartbeat.Value.Mode.Word == state.Return
	if a.Direct {
		x.forces = true
		return x.goStraightHome(ctx)
	}
	limits := x.craft.limits(s)
	way, lead := planReturn(s, limits)
	if way.Land && len(way.Legs) == 0 || s.Returning() && landing(s) && order.AtHome(s) {
		return x.begin(a, order.Return, func() error { return x.driver.Land(ctx, x) })
	}
	if settled, err := x.giveWay(ctx, a, s, lead && !underWay); settled {
		return err
	}
	if underWay {
		return x.goStraightHome(ctx)
	}
	if lead {
		settled, err := x.stopFor(ctx, a, func(s *state.Snapshot) order.Tracker { return order.Homeward(s, limits) })
		if settled {
			return err
		}
		way.Problem = "the vehicle could not be stopped for the way round: " + err.Error()
	}
	if way.Problem != "" {
		x.Alert("order.changed", way.Problem+"; the autopilot's own return goes straight home, and may cross the geofence")
	}
	return x.goStraightHome(ctx)
}

// planReturn also reports whether mavgate must lead the way. It survives a fault in the geometry, which must not keep an aircraft from coming home.
func planReturn(s *state.Snapshot, limits safety.Limits) (way safety.WayHome, lead bool) {
	defer func() {
		if p := recover(); p != nil {
			way, lead = safety.WayHome{Problem: fmt.Sprintf("mavgate failed to plan the way home (%v)", p)}, false
		}
	}()
	way = safety.PlanReturn(s, limits)
	return way, len(way.Legs) > 0 || safety.MustStopToPlan(s, limits)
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
