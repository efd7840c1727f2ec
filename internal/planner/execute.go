package planner

import (
	"context"
	"fmt"
	"slices"

	"mavgate/internal/fault"
	"mavgate/internal/harness"
	"mavgate/internal/safety"
	"mavgate/internal/state"
	"mavgate/internal/tools"
)

// failure is a step that went wrong, as a replanner is told of it.
type failure struct {
	Number    int        `json:"step"`
	Step      Step       `json:"failed_step"`
	Rule      string     `json:"rule"`
	Cause     string     `json:"cause"`
	Remedy    string     `json:"remedy"`
	Done      []doneStep `json:"done_steps"`
	Remaining []Step     `json:"remaining_steps"`
}

func (f *failure) String() string {
	return fmt.Sprintf("step %d, %s, failed: %s (%s)", f.Number, f.Step.Tool, f.Cause, f.Rule)
}

// doneStep is a step that was confirmed, with what came of it.
type doneStep struct {
	Step
	Outcome string `json:"outcome"`
}

// fly takes a plan that has passed its check to its end, or to its first failure. An error means that the run is over.
func (p *pilot) fly(ctx context.Context, c *checked) (*failure, error) {
	switch err := p.announce(c); {
	case err != nil:
		return nil, err
	case c.Blocked != nil && p.DryRun:
		p.Note("it could not be flown now: %s; %s", c.Blocked.Cause, c.Blocked.Remedy)
		return nil, nil
	case c.Blocked != nil:
		return nil, fmt.Errorf("%s (%s); %s", c.Blocked.Cause, c.Blocked.Rule, c.Blocked.Remedy)
	case p.DryRun:
		return nil, nil
	}
	for i := range c.plan.Steps {
		if s := c.Steps[i]; i > 0 && (s.Checked == tools.Partly || s.Clamped != "") {
			if failed, err := p.recheck(ctx, c, i); failed != nil || err != nil {
				return failed, err
			}
		}
		if c.Steps[i].Checked == tools.Needless {
			p.Note("step %d: %s has nothing left to do", i+1, c.Steps[i].Tool)
			continue
		}
		step := p.bound(c.step(i))
		outcome, refusal, err := p.carryOut(ctx, i+1, step)
		if err != nil {
			return nil, err
		}
		if refusal != nil {
			return p.failure(c, i, i+1, refusal), nil
		}
		p.done = append(p.done, doneStep{step, outcome})
	}
	return nil, nil
}

// recheck judges the rest of a plan from where the vehicle really is, which could not be foreseen.
func (p *pilot) recheck(ctx context.Context, c *checked, next int) (*failure, error) {
	var steps []Step
	for _, s := range c.plan.Steps[next:] {
		steps = append(steps, p.bound(s))
	}
	rest, err := p.check(ctx, Plan{Steps: steps}, false)
	switch {
	case err != nil:
		return nil, err
	case rest.Passes:
		for i, s := range rest.Steps {
			if s.Clamped != c.Steps[next+i].Clamped {
				p.noteClamp(next+i, s)
			}
		}
		copy(c.Steps[next:], rest.Steps)
	case safety.Transient(&rest.Problems[0].Fault):
		c.Steps[next].Checked = tools.Partly // the gate waits a moment for a late report, and then judges the step itself
	default:
		return p.failure(c, next+max(rest.Problems[0].Step-1, 0), next, &rest.Problems[0].Fault), nil
	}
	return nil, nil
}

// failure reports the step at an index, and those from another on as still to do.
func (p *pilot) failure(c *checked, at, remaining int, why *fault.Fault) *failure {
	const recalled = 30
	f := &failure{Number: at + 1, Step: c.plan.Steps[at], Rule: why.Rule, Cause: why.Cause, Remedy: why.Remedy,
		Done: append([]doneStep{}, p.done[max(len(p.done)-recalled, 0):]...), Remaining: slices.Clone(c.plan.Steps[remaining:])}
	p.Note("%s", f)
	return f
}

// regroup brings the aircraft to rest for a new plan, or says why there will be none.
func (p *pilot) regroup(ctx context.Context, failed *failure) error {
	sight, err := p.Look(ctx)
	var why string
	switch {
	case err != nil:
		why = err.Error()
	case !sight.Connected:
		why = "the vehicle is out of contact"
	case sight.Taken():
		why = "the " + sight.Control + " has the aircraft"
	case !sight.Flying() && p.launched:
		why = "a new plan may not launch again"
	case !sight.Flying():
		return nil
	case sight.Mode == state.Return && sight.Busy(), sight.Mode == state.Land:
		why = "the aircraft is coming down"
	default:
		_, refusal, err := p.carryOut(ctx, 0, Step{Tool: "hold"})
		if refusal == nil {
			return err
		}
		why = "it could not be held: " + refusal.Cause
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return harness.Stop(harness.Failed, "%s; there was no replan, since %s", failed, why)
}
