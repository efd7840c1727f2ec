package cli

import (
	"context"
	"fmt"

	"mavgate/internal/console"
)

type shutdownCmd struct {
	Force bool `help:"Stop even though a vehicle is armed. It is left to its pilot and its own failsafes."`
}

func (c *shutdownCmd) Run(ctx context.Context, e *env) error {
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	if err := api.Shutdown(ctx, console.ShutdownRequest{Force: c.Force}); err != nil {
		return err
	}
	note(e.stderr, fmt.Sprintf("Stopped the daemon of %s.", api.Daemon.Dir))
	return nil
}
