package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"mavgate/internal/harness"
	"mavgate/internal/planner"
)

var _ = subcommand[runCmd]("run", "Fly", "Check and fly a saved plan, with no model.")

type runCmd struct {
	Plan    string `arg:"" optional:"" help:"The plan's file, as fly --planner --dry-run writes it."`
	Example bool   `group:"Plans" help:"Take the built-in example: a take-off, a 20 m square and a return."`
	planFlags
	pilotFlags
}

func (runCmd) Help() string {
	return `Examples:

	mavgate run --example --sim --speed 5
	mavgate run --example --sim --dry-run > plan.json
	mavgate run plan.json`
}

func (c *runCmd) Run(ctx context.Context, e *env) (err error) {
	plan := planner.Example()
	if c.Example == (c.Plan != "") {
		return usageError{errors.New("give a plan's file, or --example\nSee: mavgate run --help")}
	}
	if !c.Example {
		plan, err = planner.Read(c.Plan)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %q; `mavgate fly TASK --planner --dry-run` writes a plan", c.Plan)
	} else if err != nil {
		return err
	}
	return c.fly(ctx, e, flight{task: plan.Task, dry: c.DryRun}, func(ctx context.Context, run harness.Run) harness.Outcome {
		return planner.Execute(ctx, run, plan, c.options(e))
	})
}
