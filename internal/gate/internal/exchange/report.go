package exchange

import (
	"context"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// RunUntilReported is Run for a command whose effect shows in a message that the snapshot does not keep.
func RunUntilReported(ctx context.Context, p Port, c Command, id uint32, shows func(mavlink.Frame) bool) error {
	reports, stop := p.Listen(id)
	defer stop()
	shown := false
	c.Probes, c.Shows = []uint32{id}, func(*state.Snapshot) bool {
		for len(reports) > 0 {
			shown = shows(<-reports) || shown
		}
		return shown
	}
	return Run(ctx, p, c)
}

// Present refuses a port whose component is not heard. ArduCopter takes for its own what is sent to one that it has no route to.
func Present(ctx context.Context, p Port, what string) error {
	const longest = 4 * time.Second
	frames, stop := p.Listen()
	defer stop()
	tick := time.NewTicker(resendAfter)
	defer tick.Stop()
	for limit := time.After(longest); ; {
		probe(p, []uint32{mav.MsgHeartbeat})
		select {
		case <-frames:
			return nil
		case <-tick.C:
		case <-limit:
			return fault.New(fault.Unsupported, "check that it is powered and wired to the autopilot", "%s (component %d) is not heard", what, p.Target().Component)
		case <-ctx.Done():
			return stopped(ctx, "the search for "+what)
		}
	}
}
