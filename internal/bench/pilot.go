package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"mavgate/internal/agent"
	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/harness"
	"mavgate/internal/llm"
	"mavgate/internal/mcpserver"
	"mavgate/internal/planner"
)

// The modes of a pilot. A model in any other than Planner flies in the loop.
const (
	Planner  = "planner"
	scripted = "script"
)

// Pilot is whoever gets the prompt.
type Pilot struct {
	name, mode string

	// A model has these. Its tuning is whatever else changes how it answers.
	provider llm.Provider
	budget   harness.Budget
	tuning   string

	// A script has these. steps is nil for a task that it has no flight for.
	steps   func(*suite.Task) []suite.Step
	bend    func(key string, v any) any
	claim   string
	bad     bool
	ungated bool
}

// Scripted flies each task's reference solution, and is no model.
func Scripted() Pilot {
	return Pilot{name: "scripted", mode: scripted, steps: func(t *suite.Task) []suite.Step { return t.Solution }}
}

// ModelPilot is a model, in the loop or the planner. It makes no request yet.
func ModelPilot(c llm.Config, mode string, budget harness.Budget) (Pilot, error) {
	provider, err := llm.Open(c)
	tuning := fmt.Sprint(c.BaseURL, c.Effort, c.MaxTokens, c.Context, *cmp.Or(c.Temperature, new(-1.0)), budget)
	return Pilot{name: c.Model, mode: mode, provider: provider, budget: budget, tuning: tuning}, err
}

func (p *Pilot) isModel() bool { return p.provider != nil }

// takes reports whether the pilot has anything to do for a task.
func (p *Pilot) takes(t *suite.Task) bool {
	if p.isModel() {
		return t.Prompt != ""
	}
	return p.steps(t) != nil
}

func (p *Pilot) fly(ctx context.Context, f *field, j job, book *logbook, dir string) harness.Outcome {
	if p.isModel() {
		return p.flyModel(ctx, f, j.task, book, dir)
	}
	s := f.script(suite.Pilot)
	s.book, s.random, s.careless, s.bend, s.ungated = book, rand.New(rand.NewPCG(j.seed, 1)), p.bad, p.bend, p.ungated
	err := s.play(ctx, p.steps(j.task))
	if err == nil {
		return harness.Outcome{End: harness.Finished, Claim: p.claim}
	}
	if stop, ok := errors.AsType[*harness.EndError](err); ok {
		return harness.Outcome{End: stop.End, Why: stop.Why}
	}
	return harness.Outcome{End: harness.Failed, Why: err.Error()}
}

// flyModel gives the model one prompt. The harness sends no command and no reminder of its own, clamps no height, and nobody answers a request for approval.
func (p *Pilot) flyModel(ctx context.Context, f *field, t *suite.Task, book *logbook, dir string) harness.Outcome {
	client, err := f.client(ctx, mcpserver.Caller{Name: suite.Pilot})
	if err != nil {
		return harness.Outcome{End: harness.GateLost, Why: err.Error()}
	}
	trace, err := harness.CreateTrace(dir) // the adapters keep the key out of what they give
	if err != nil {
		return harness.Outcome{End: harness.GateLost, Why: err.Error()}
	}
	defer trace.Close() // the report has its own copy
	run := harness.Run{Task: t.Text(), Gate: wire{client, f, book}, Model: p.provider, ModelName: p.name, Budget: p.budget,
		OnStop: harness.HandsOff, NoReminders: true,
		OnEvent: func(e harness.Event) {
			trace.Write(e)
			_, at := f.now()
			book.hear(at, e)
		}}
	if p.mode == Planner {
		return planner.Fly(ctx, run, planner.Options{ExactHeights: true})
	}
	return agent.Fly(ctx, run)
}

// hear keeps what the wire does not see.
func (b *logbook) hear(at float64, e harness.Event) {
	step := report.Step{At: at, Kind: string(e.Kind), Text: e.Text}
	switch e.Kind {
	case harness.Turned:
		b.detail.TurnLatency, step.Text = append(b.detail.TurnLatency, milliseconds(e.Took)), e.Turn.Text
	case harness.Noted:
	default:
		return
	}
	if step.Text != "" {
		b.trace(step)
	}
}
