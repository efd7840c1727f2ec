package cli

import (
	"context"
	"slices"
	"strings"

	"mavgate/internal/console"
	"mavgate/internal/gate"
)

type stopCmd struct {
	Land    bool   `xor:"then" help:"Land where it is."`
	Return  bool   `xor:"then" help:"Fly home and land."`
	Vehicle string `placeholder:"ID" help:"Default: all."`
	jsonFlag
}

func (c *stopCmd) Run(ctx context.Context, e *env) error {
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	req := console.StopRequest{Target: console.Target{Vehicle: c.Vehicle}}
	switch {
	case c.Land:
		req.Then = "land"
	case c.Return:
		req.Then = "return"
	}
	stopped, err := api.Stop(ctx, req)
	if err != nil {
		return err
	}
	var lines []string
	for _, r := range stopped.Vehicles {
		if r.Failed {
			r.Message = "FAILED: " + r.Message
		}
		lines = append(lines, oneLine(r.Vehicle+": "+r.Message))
	}
	err = c.print(e.stdout, stopped, strings.Join(lines, "\n"))
	if err == nil && slices.ContainsFunc(stopped.Vehicles, func(r gate.StopReport) bool { return r.Failed }) {
		return errShown
	}
	return err
}
