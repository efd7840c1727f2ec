package gate

import (
	"context"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/state"
)

var (
	_ = sends((*session).reboot)
	_ = sends((*session).shutDown)
	_ = sends((*session).terminate)
)

func (x *session) reboot(ctx context.Context, _ action.Reboot, _ *state.Snapshot) error {
	// ArduCopter drops parameter requests while it starts, and the next call is likely to make one.
	const starting = 30 * time.Second
	progress := x.stepAside(ctx)
	x.craft.grants.revoke()
	progress(0, 2, "waiting for the autopilot to come back")
	if err := exchange.Reboot(ctx, x); err != nil {
		return err
	}
	progress(1, 2, "the autopilot is starting")
	back := time.Now()
	exchange.Await(ctx, x, starting, func(s *state.Snapshot) bool {
		return s.Settings.ReturnHeight.Known() && s.Heartbeat.Since(back) && s.Landed.Since(back) && s.Health.Since(back)
	})
	return nil
}

func (x *session) shutDown(ctx context.Context, _ action.Shutdown, _ *state.Snapshot) error {
	return exchange.Shutdown(ctx, x)
}

func (x *session) terminate(ctx context.Context, _ action.Terminate, _ *state.Snapshot) error {
	x.craft.grants.revoke()
	return autopilot.Terminate(ctx, x)
}
