package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"mavgate/internal/harness"
	"mavgate/internal/layout"
	"mavgate/internal/planner"
)

const mostReplans = 10

// planFlags are the flags of every command that flies a plan.
type planFlags struct {
	DryRun       bool `group:"Plans" help:"Check and rehearse the plan, and print it. Nothing moves."`
	ExactHeights bool `group:"Plans" help:"Refuse a plan with a height outside the limits, which is otherwise clamped."`
}

// plannerFlags are what fly has for the planner.
type plannerFlags struct {
	Planner bool `group:"Plans" help:"Have the model write one plan, which is checked as a whole and flown without it."`
	planFlags
	Replans  *int   `group:"Plans" placeholder:"N" help:"Plan again this often after a step fails. Default: 2."`
	SavePlan string `group:"Plans" placeholder:"FILE" help:"Save the plan as this new file. Default with --dry-run: under plans in the state folder."`
}

func (f plannerFlags) check() error {
	switch {
	case !f.Planner && f != plannerFlags{}:
		return errors.New("--dry-run, --exact-heights, --replans and --save-plan are for the planner; add --planner")
	case f.Replans != nil && (*f.Replans < 0 || *f.Replans > mostReplans):
		return fmt.Errorf("--replans is %d; give 0 to %d", *f.Replans, mostReplans)
	case f.SavePlan == "":
		return nil
	}
	if _, err := os.Lstat(f.SavePlan); err == nil {
		return fmt.Errorf("--save-plan: %q exists; remove it, or give another name", f.SavePlan)
	}
	if folder, err := os.Stat(filepath.Dir(f.SavePlan)); err != nil || !folder.IsDir() {
		return fmt.Errorf("--save-plan: there is no folder %q; make it, or give another", filepath.Dir(f.SavePlan))
	}
	return nil
}

// options prints the plan of a dry run.
func (f planFlags) options(e *env) planner.Options {
	o := planner.Options{DryRun: f.DryRun, ExactHeights: f.ExactHeights, OnPlan: func(planner.Plan) error { return nil }}
	if f.DryRun {
		o.OnPlan = func(p planner.Plan) error { return printText(e.stdout, string(p.JSON())) }
	}
	return o
}

// pilot is the planner, for a flight whose cockpit it learns of through want.
func (f plannerFlags) pilot(e *env, want *flight) func(context.Context, harness.Run) harness.Outcome {
	o, equip, saved := f.options(e), want.equip, false
	if f.Replans != nil {
		o.Replans = cmp.Or(*f.Replans, planner.NoReplans)
	}
	want.equip = func(ctx context.Context, c *cockpit) error {
		show := o.OnPlan
		o.OnPlan = func(p planner.Plan) error {
			// A replan begins in the air, and is in the trace.
			if err := show(p); err != nil || saved || !f.DryRun && f.SavePlan == "" {
				return err
			}
			saved = true
			return f.save(c, p)
		}
		return equip(ctx, c)
	}
	return func(ctx context.Context, run harness.Run) harness.Outcome { return planner.Fly(ctx, run, o) }
}

func (f plannerFlags) save(c *cockpit, p planner.Plan) (err error) {
	path := f.SavePlan
	if path == "" {
		path = layout.Plans.In(string(c.gate.dir), time.Now().UTC().Format("20060102-150405.000")+".json")
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = p.Save(path)
	}
	if err != nil {
		return fmt.Errorf("the plan could not be saved: %w; it is in the trace, and was not flown", err)
	}
	where := ""
	if c.settings.Sim != nil {
		where = " --sim" // or it would go to a daemon that is running, which may have a real aircraft
	}
	c.screen.note("saved; to fly it: mavgate run %s%s", path, where)
	return nil
}
