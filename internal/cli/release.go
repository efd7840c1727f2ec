package cli

import (
	"cmp"
	"context"

	"mavgate/internal/console"
)

type releaseCmd struct {
	Vehicle string `arg:"" optional:"" help:"The vehicle's id. Default: all."`
}

func (c *releaseCmd) Run(ctx context.Context, e *env) error {
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	if err := api.Release(ctx, console.ReleaseRequest{Vehicle: c.Vehicle}); err != nil {
		return err
	}
	note(e.stderr, "Released "+cmp.Or(c.Vehicle, "every vehicle")+".")
	return nil
}
