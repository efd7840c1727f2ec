package planner

import (
	"context"

	"mavgate/internal/harness"
)

// Options change how a plan is made and flown. The zero value is the default.
type Options struct {
	// Replans is how often a failed plan is made again: 0 is DefaultReplans, and NoReplans is never.
	Replans int
	// DryRun ends the run once the plan is checked. Nothing moves.
	DryRun bool
	// OnPlan, if set, hears each plan that has passed its check, before it is flown.
	OnPlan func(Plan)
}

// Values of Options.Replans.
const (
	DefaultReplans = 2
	NoReplans      = -1
)

// Fly has run.Model plan run.Task, and flies the plan.
func Fly(_ context.Context, _ harness.Run, _ Options) harness.Outcome {
	return harness.Outcome{End: harness.Failed, Why: "the planner is not built yet"}
}

// Execute checks and flies a plan. It asks no model, so a failure ends the run.
func Execute(_ context.Context, _ harness.Run, _ Plan, _ Options) harness.Outcome {
	return harness.Outcome{End: harness.Failed, Why: "the executor is not built yet"}
}
