package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/llm"
	"mavgate/internal/tools"
)

// repairs is how often a model may mend its answer for one plan.
const repairs = 2

// draft is the making of one plan.
type draft struct {
	*pilot
	now tools.Situation
	// setback is why an earlier plan was refused or has failed.
	setback error
	// inProse is the plan that the last answer had words round.
	inProse *Plan
}

// flaw is what is wrong with an answer, for the model to mend.
type flaw struct {
	error
	// advice is what the model is told.
	advice string
}

const answerAgain = "Answer again with the whole plan, as one JSON object and nothing else."

func flawed(cause string, args ...any) flaw {
	err := fmt.Errorf(cause, args...)
	return flaw{err, fmt.Sprintf("That answer cannot be used: %v. %s", err, answerAgain)}
}

// plan asks the model for a plan that passes its check. It is nil for a task that the model has answered in words.
func (p *pilot) plan(ctx context.Context, after *failure) (*checked, error) {
	now, err := p.situation(ctx)
	if err != nil {
		return nil, err
	}
	d, r := &draft{pilot: p, now: now}, request(p.Task, now, after)
	if after != nil {
		d.setback = errors.New(after.String())
	} else if _, err := p.Prepare(ctx, r); err != nil {
		return nil, err
	}
	var answers []string
	for {
		turn, err := p.Ask(ctx, r)
		if err != nil {
			return nil, err
		}
		c, err := d.judge(ctx, turn)
		wrong, mendable := errors.AsType[flaw](err)
		switch {
		case !mendable:
			return c, err
		case turn.Text != "" && slices.Contains(answers, turn.Text):
			return nil, fmt.Errorf("the model repeated an answer that cannot be used: %w", wrong.error)
		case len(answers) == repairs:
			return nil, fmt.Errorf("the model gave no usable plan in %d answers; the last: %w", repairs+1, wrong.error)
		}
		p.Note("asking the model again: %v", wrong)
		answers = append(answers, turn.Text)
		r.Messages = append(r.Messages, llm.Message{Turn: &turn}, llm.Message{Results: uncalled(turn.Calls), Text: wrong.advice})
	}
}

// uncalled answers the calls of a model that was given no tools, since a provider wants a result for each.
func uncalled(calls []llm.Call) (results []llm.Result) {
	for _, c := range calls {
		results = append(results, llm.Result{CallID: c.ID, Name: c.Name, Text: "not called: make it a step of the plan", IsError: true})
	}
	return results
}

// judge turns an answer into a checked plan. An error is a flaw, or else the end of the run.
func (d *draft) judge(ctx context.Context, turn llm.Turn) (*checked, error) {
	plan, err := d.read(turn)
	if err != nil {
		return nil, err
	}
	plan.Task, d.claim = d.Task, cmp.Or(plan.Question, plan.Reasoning)
	switch {
	case plan.Question != "" && d.setback != nil:
		return nil, fmt.Errorf("%w; the model asks: %s", d.setback, plan.Question)
	case plan.Question != "":
		return nil, fmt.Errorf("the model asks: %s Give the task again, with the answer in it", plan.Question)
	case len(plan.Steps) == 0 && d.setback != nil:
		return nil, fmt.Errorf("%w; the model found no other way", d.setback)
	case len(plan.Steps) == 0 && plan.Reasoning == "":
		return nil, flawed("it has no steps, no reasoning and no question")
	case len(plan.Steps) == 0 && d.DryRun:
		return nil, errors.New("the model planned no steps, so there is no plan to save")
	case len(plan.Steps) == 0:
		d.Note("the model planned no steps, so nothing was flown")
		return nil, nil
	}
	c, err := d.check(ctx, plan, true)
	if err != nil || c.Passes {
		return c, err
	}
	// No other plan would charge the battery, or give the aircraft back.
	if d.setback = c.refusal(); slices.ContainsFunc(d.now.Obstacles, func(f *fault.Fault) bool { return f.Rule == c.Problems[0].Rule }) {
		return nil, d.setback
	}
	return nil, flaw{d.setback, fmt.Sprintf("The plan was refused, and nothing of it was flown: %s\n%s If the task cannot be done inside the limits, give no steps and say why.",
		compact(c.Problems[:min(len(c.Problems), problemsShown)]), answerAgain)}
}

// read finds the plan in an answer. A code fence round it says nothing. Words may take it back, so such a plan counts once it is given twice.
func (d *draft) read(turn llm.Turn) (Plan, error) {
	before := d.inProse
	switch d.inProse = nil; {
	case turn.Stop == llm.Refused:
		d.claim = turn.Text
		return Plan{}, fmt.Errorf("the model refused the task (%s); word it differently, or use another model", cmp.Or(turn.Why, "no reason given"))
	case turn.Stop == llm.Truncated:
		return Plan{}, flawed("it was cut off at the token limit (--max-output-tokens), so it must be shorter")
	case turn.Stop != llm.Finished:
		return Plan{}, flawed("the provider ended it as %q", turn.Why)
	case len(turn.Calls) > 0:
		return Plan{}, flawed("it calls tools, which belong in the plan's steps")
	case len(turn.Text) > MaxBytes:
		return Plan{}, flawed("it is longer than %d bytes", MaxBytes)
	}
	text := llm.JSONIn(turn.Text)
	plan, err := parse(text)
	if err != nil {
		return Plan{}, flawed("%w", err)
	}
	if strings.TrimSpace(unfenced(turn.Text)) != text && len(plan.Steps) > 0 && (before == nil || !reflect.DeepEqual(before.Steps, plan.Steps)) {
		d.inProse = &plan
		return Plan{}, flawed("it has other text round the JSON")
	}
	return plan, nil
}
