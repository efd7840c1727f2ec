package planner

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/harness"
	"mavgate/internal/mission/rehearse"
	"mavgate/internal/tools"
)

// problemsShown bounds what a person or a model is told of one plan.
const problemsShown = 5

// checked is a plan with mavgate's verdict on it.
type checked struct {
	plan Plan
	tools.PlanCheck
}

// check has mavgate judge a plan from the present state.
func (p *pilot) check(ctx context.Context, plan Plan, rehearse bool) (*checked, error) {
	arguments := compact(map[string]any{"steps": plan.Steps, "clamp_heights": !p.ExactHeights, "skip_rehearsal": !rehearse})
	done := p.Waiting() // a fast simulator must not drain its battery meanwhile
	reply, err := p.Call(ctx, harness.Call{Tool: "check_plan", Arguments: arguments, ByHarness: true})
	done()
	if err != nil {
		return nil, err
	}
	c := &checked{plan: plan}
	if f := reply.Fault(); f != nil && f.Rule == fault.BadArguments {
		c.Problems = []tools.PlanProblem{{Fault: *f}}
		return c, nil
	}
	if err := decode("check_plan", reply, &c.PlanCheck); err != nil {
		return nil, err
	}
	if len(c.Steps) != len(plan.Steps) || !c.Passes && len(c.Problems) == 0 {
		return nil, fmt.Errorf("check_plan judged %d of %d steps; use the same release for the daemon and this command", len(c.Steps), len(plan.Steps))
	}
	return c, nil
}

// step is a step as it is to be flown, from 0.
func (c *checked) step(i int) Step {
	s := Step{Tool: c.Steps[i].Tool, Arguments: c.plan.Steps[i].Arguments}
	if changed := c.Steps[i].Arguments; changed != nil {
		s.Arguments = compact(changed)
	}
	return s
}

func (c *checked) refusal() error {
	var words []string
	for _, problem := range c.Problems[:min(len(c.Problems), problemsShown)] {
		where := ""
		if problem.Step > 0 {
			where = fmt.Sprintf("step %d, %.64s: ", problem.Step, problem.Tool)
		}
		words = append(words, fmt.Sprintf("%s%s (%s); %s", where, problem.Cause, problem.Rule, problem.Remedy))
	}
	return fmt.Errorf("the plan was refused, and none of it was flown: %s", strings.Join(words, "; also "))
}

// announce tells what will be flown, and how far that was checked.
func (p *pilot) announce(c *checked) error {
	plan, partly := c.plan, []string(nil)
	plan.Steps = make([]Step, len(c.Steps))
	for i := range plan.Steps {
		plan.Steps[i] = c.step(i)
	}
	p.Emit(harness.Event{Kind: harness.Planned, Plan: plan.JSON()})
	for i, s := range c.Steps {
		p.noteClamp(i, s)
		if s.Note != "" {
			p.Note("step %d: %s", i+1, s.Note)
		}
		if s.Checked == tools.Partly {
			partly = append(partly, strconv.Itoa(i+1))
		}
	}
	if len(partly) == 0 {
		p.Note("checked: %s", c.outlook())
	} else {
		p.Note("checked, as far as can be foreseen: %s", c.outlook())
		p.Note("checked only in part, and again when its turn comes, since it depends on what happens before: step %s", strings.Join(partly, ", "))
	}
	if p.OnPlan == nil {
		return nil
	}
	return p.OnPlan(plan)
}

func (p *pilot) noteClamp(i int, s tools.CheckedStep) {
	if s.Clamped != "" {
		p.Note("step %d: clamped %s", i+1, s.Clamped)
	}
}

func (c *checked) outlook() string {
	var words []string
	if e := c.Estimate; e != nil {
		words = append(words, fmt.Sprintf("about %s and %.0f m", time.Duration(e.Seconds)*time.Second, e.Distance))
		if e.Battery != nil {
			words = append(words, fmt.Sprintf("leaving %.0f %% of the battery", *e.Battery))
		}
		if e.InAir {
			words = append(words, "ending IN THE AIR")
		}
	}
	var room []float64
	for _, r := range c.Rehearsals {
		room = append(room, fenceRoom(r)...)
	}
	text := strings.Join(words, ", ")
	if len(room) > 0 {
		text += fmt.Sprintf("; the rehearsal kept %.0f m from the fence", slices.Min(room))
	}
	if c.Note != "" {
		text += "; " + c.Note
	}
	return text
}

func fenceRoom(r rehearse.Result) (room []float64) {
	for _, a := range r.Closest {
		if a.Limit == "radius" || a.Zone != "" {
			room = append(room, a.Spare)
		}
	}
	return room
}
