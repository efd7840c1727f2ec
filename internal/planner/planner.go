package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/harness"
	"mavgate/internal/tools"
)

// Options change how a plan is made and flown. The zero value is the default.
type Options struct {
	// Replans is how often a failed plan is made again: 0 is DefaultReplans, and NoReplans is never.
	Replans int
	// ExactHeights refuses a plan with a height outside the band, which is otherwise clamped.
	ExactHeights bool
	// DryRun ends the run once the plan is checked. Nothing moves.
	DryRun bool
	// OnPlan, if set, hears each plan that has passed its check, before it is flown. Its error ends the run.
	OnPlan func(Plan) error
}

// Values of Options.Replans.
const (
	DefaultReplans = 2
	NoReplans      = -1
)

// pilot is one run of the planner, or of a saved plan.
type pilot struct {
	*harness.Session
	Options
	// claim is the model's latest reasoning, or its question.
	claim string
	// launched is set once the aircraft has been in the air, or a step has asked for that.
	launched bool
	// ordered is set once an order of ours has ended, after which any that runs is someone else's.
	ordered bool
	done    []doneStep
	// found holds the id of the object that each label was found as.
	found map[string]string
}

func conduct(ctx context.Context, run harness.Run, o Options, work func(context.Context, *pilot) error) harness.Outcome {
	p := &pilot{Session: harness.Begin(run), Options: o, found: map[string]string{}}
	ctx, done := p.Budgeted(ctx)
	defer done()
	err := harness.Survive(func() error { return work(ctx, p) })
	return p.End(ctx, p.claim, err)
}

// Fly has run.Model plan run.Task, and flies the plan.
func Fly(ctx context.Context, run harness.Run, o Options) harness.Outcome {
	return conduct(ctx, run, o, func(ctx context.Context, p *pilot) error {
		var failed *failure
		for replans := cmp.Or(o.Replans, DefaultReplans); ; replans-- {
			plan, err := p.plan(ctx, failed)
			if err != nil || plan == nil {
				return err
			}
			before := failed
			if failed, err = p.fly(ctx, plan); failed == nil || err != nil {
				return cmp.Or(err, gaveUp(before, plan.plan))
			}
			if replans <= 0 {
				return fmt.Errorf("%s; no replan is left (--replans)", failed)
			}
			if err := p.regroup(ctx, failed); err != nil {
				return err
			}
		}
	})
}

// gaveUp is the error for a replan that only brought the aircraft to safety, where the plan before it had more to do.
func gaveUp(after *failure, replan Plan) error {
	works := func(s Step) bool {
		traits, _ := tools.TraitsOf(s.Tool)
		return traits.Tier != action.Recover && traits.Tier != action.Read && s.Tool != "disarm"
	}
	if after == nil || !works(after.Step) || slices.ContainsFunc(replan.Steps, works) {
		return nil
	}
	return fmt.Errorf("%s; the model gave the task up", after)
}

// Execute checks and flies a plan. It asks no model, so a failure ends the run.
func Execute(ctx context.Context, run harness.Run, plan Plan, o Options) harness.Outcome {
	run.Task = cmp.Or(run.Task, plan.Task)
	return conduct(ctx, run, o, func(ctx context.Context, p *pilot) error {
		c, err := p.check(ctx, plan, true)
		if err != nil {
			return err
		}
		if !c.Passes {
			return c.refusal()
		}
		failed, err := p.fly(ctx, c)
		if failed != nil && err == nil {
			return fmt.Errorf("%s; the rest of the plan was not flown", failed)
		}
		return err
	})
}

// situation is one consistent snapshot of the vehicle and its world.
func (p *pilot) situation(ctx context.Context) (now tools.Situation, err error) {
	reply, err := p.Call(ctx, harness.Call{Tool: "get_situation", ByHarness: true})
	if err == nil {
		err = decode("get_situation", reply, &now)
	}
	p.launched = p.launched || now.Vehicle.InAir != nil && *now.Vehicle.InAir
	return now, err
}

// decode reads the result of a tool that the planner cannot do without.
func decode(tool string, reply harness.Reply, into any) error {
	switch f := reply.Fault(); {
	case f != nil && f.Rule == "tool.unknown":
		return fmt.Errorf("the daemon has no %s, so it is of an older release; start it again from this one", tool)
	case f != nil:
		return fmt.Errorf("%s (%s); %s", f.Cause, f.Rule, f.Remedy)
	}
	if err := json.Unmarshal([]byte(reply.Text), into); err != nil {
		return fmt.Errorf("the result of %s cannot be read: %w; use the same release for the daemon and this command", tool, err)
	}
	return nil
}
