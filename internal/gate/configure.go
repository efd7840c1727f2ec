package gate

import (
	"context"

	"mavgate/internal/action"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/mirror"
	"mavgate/internal/state"
)

func (x *session) setParameter(ctx context.Context, a action.SetParameter) (err error) {
	x.outcome.Before, x.outcome.After, err = exchange.WriteParameter(ctx, x, a.Parameter, a.Value, x.driver.Encoding())
	return err
}

// mirrorFence copies the standing limits: an envelope would end, and its copy would not.
func (x *session) mirrorFence(ctx context.Context, s *state.Snapshot) (err error) {
	limits := x.craft.base
	limits.Zones = limits.Zones.Join(x.craft.drawnZones())
	if x.outcome.Summary, err = mirror.Fence(ctx, x, s.Identity.Firmware, limits.Fence(*s.Anchor), limits.MaxAltitude); err != nil {
		return err
	}
	x.Alert("geofence.mirrored", x.outcome.Summary)
	return nil
}
