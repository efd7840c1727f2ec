package cli

import (
	"context"
	"fmt"

	"mavgate/internal/config"
	"mavgate/internal/sim"
)

type simCmd struct{ config.AloneOptions }

func (c *simCmd) Help() string {
	return `It speaks MAVLink on --url until it is interrupted, and keeps no state.

	mavgate sim --firmware px4 --url tcpin://127.0.0.1:5760
	mavgate sim --home -35.3633,149.1652,584 --wind 5,270 --loss 0.2`
}

func (c *simCmd) Run(ctx context.Context, e *env) error {
	cfg, endpoint, err := c.Resolve()
	if err != nil {
		return err
	}
	simulator, err := sim.Start(cfg, endpoint)
	if err != nil {
		return fmt.Errorf("cannot start the simulator: %w", err)
	}
	note(e.stderr, fmt.Sprintf("Simulating %s on %s. Ctrl-C stops it.", cfg.Firmware, endpoint))
	<-ctx.Done()
	return simulator.Close()
}
