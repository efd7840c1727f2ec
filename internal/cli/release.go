package cli

import (
	"cmp"
	"context"
	"errors"

	"mavgate/internal/console"
)

// vehicleChoice takes a vehicle's id as an argument, or as the flag that stop has.
type vehicleChoice struct {
	ID      string `arg:"" optional:"" name:"vehicle" help:"The vehicle's id, where there are several."`
	Vehicle string `placeholder:"ID" help:"The same."`
}

// Validate is called by the parser.
func (v vehicleChoice) Validate() error {
	if v.ID != "" && v.Vehicle != "" {
		return errors.New("the vehicle is named twice; keep one")
	}
	return nil
}

func (v vehicleChoice) target() console.Target {
	return console.Target{Vehicle: cmp.Or(v.ID, v.Vehicle)}
}

type releaseCmd struct{ vehicleChoice }

func (c *releaseCmd) Run(ctx context.Context, e *env) error {
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	if err := api.Release(ctx, c.target()); err != nil {
		return err
	}
	note(e.stderr, "Released "+cmp.Or(c.target().Vehicle, "every vehicle")+".")
	return nil
}
