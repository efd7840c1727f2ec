package tools

import (
	"context"
	"encoding/json"
	"errors"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mission/rehearse"
	"mavgate/internal/safety"
)

// MaxPlanSteps bounds a plan.
const MaxPlanSteps = 100

var _ = toolset("planning", getSituation, checkPlan)

type planStep struct {
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments,omitempty"`
}

type checkPlanArgs struct {
	Steps []planStep `json:"steps"`
	Clamp bool       `json:"clamp_heights,omitempty" jsonschema:"bring a height outside the band to its edge, and give the step's new arguments"`
	Quick bool       `json:"skip_rehearsal,omitempty"`
}

func (a checkPlanArgs) check() error {
	if len(a.Steps) == 0 || len(a.Steps) > MaxPlanSteps {
		return fault.New(fault.BadArguments, "give 1 to 100 steps; start_mission flies many waypoints as one", "the plan has %d steps", len(a.Steps))
	}
	return nil
}

// PlanCheck is the result of check_plan.
type PlanCheck struct {
	Passes   bool          `json:"passes"`
	Problems []PlanProblem `json:"problems"`
	// Blocked leaves Passes alone, so that a plan can be tried before control is allowed.
	Blocked    *fault.Fault      `json:"blocked,omitempty" jsonschema:"why this caller could fly no plan"`
	Steps      []CheckedStep     `json:"steps"`
	Estimate   *PlanEstimate     `json:"estimate,omitempty"`
	Rehearsals []rehearse.Result `json:"rehearsals,omitempty" jsonschema:"each flight, as far as it can be foreseen"`
	Note       string            `json:"note,omitempty"`
	Next       string            `json:"next"`
}

// PlanProblem is why a step would be refused. Step counts from 1, and is 0 for the plan as a whole.
type PlanProblem struct { //nolint:errname // part of a report, and never returned as an error
	Step int    `json:"step"`
	Tool string `json:"tool,omitempty"`
	fault.Fault
}

// Thoroughness says how much of a step was checked.
type Thoroughness string

// The values of Thoroughness.
const (
	// Fully means that every rule was applied.
	Fully Thoroughness = "fully"
	// Partly leaves out what depends on the flight before it, or on a reading from the vehicle.
	Partly Thoroughness = "partly"
	// Needless is a step with nothing left to do, which the gate may refuse for that.
	Needless Thoroughness = "needless"
)

// CheckedStep is what became of a step.
type CheckedStep struct {
	Tool    string       `json:"tool"`
	Checked Thoroughness `json:"checked" jsonschema:"fully, partly or needless"`
	// Arguments is set when they differ from those given.
	Arguments map[string]any `json:"arguments,omitzero" jsonschema:"to use in place of yours"`
	Clamped   string         `json:"clamped,omitempty"`
	Note      string         `json:"note,omitempty"`
}

// PlanEstimate leaves out the steps whose course cannot be foreseen.
type PlanEstimate struct {
	Seconds  float64     `json:"duration_s"`
	Distance geo.Meters  `json:"distance_m"`
	Battery  *float64    `json:"battery_end_percent"`
	InAir    bool        `json:"ends_in_air"`
	End      *geo.LatLon `json:"ends_at"`
}

var checkPlan = query(spec{Name: "check_plan", Keywords: "validate rehearse dry run steps sequence whole try before planner",
	Description: "Check a row of tool calls as a whole, sending nothing: each step's arguments, then every rule from where the steps before it would leave the vehicle, " +
		"then a rehearsal in a fast simulator. Each step is taken to finish before the next. Gives the problems, and estimates of time and battery."},
	func(ctx context.Context, c *invocation, a checkPlanArgs) (PlanCheck, error) {
		ctx, cancel := context.WithTimeout(ctx, rehearsalTime)
		defer cancel()
		w := &planWalk{invocation: c, forecast: c.view.Forecast(ctx), clamp: a.Clamp}
		r := PlanCheck{Problems: []PlanProblem{}}
		for i, step := range a.Steps {
			checked, err := w.step(ctx, step)
			if r.Steps = append(r.Steps, checked); err != nil {
				r.Problems, w.lost = append(r.Problems, PlanProblem{Step: i + 1, Tool: checked.Tool, Fault: *fault.From(err)}), true
			}
		}
		if ctx.Err() != nil {
			return r, fault.New(fault.Cancelled, "try again, or check a shorter plan", "the call ended before the check did")
		}
		if len(r.Problems) == 0 {
			r.Estimate = estimateOf(w.forecast)
		}
		// A rehearsal that goes wrong must not stand in the way of a landing.
		if len(r.Problems) == 0 && w.ventures && !a.Quick {
			r.rehearse(ctx, c.catalog, w.forecast)
		}
		if w.commands {
			r.Blocked = c.barred()
		}
		if r.Passes, r.Next = len(r.Problems) == 0, "nothing was flown: call each step's tool, and wait for it before the next"; !r.Passes {
			r.Next = "follow the remedies and check again; after the first problem, only arguments were checked"
		}
		return r, nil
	})

// barred is the refusal that this caller's every command would meet, and which a forecast looks past.
func (c *invocation) barred() *fault.Fault {
	s := c.view.Snapshot()
	in := safety.Input{Action: action.Takeoff{}, State: &s, Limits: c.view.Limits(), ReadScope: c.ReadScope}
	if !in.Limits.ReadOnly && !in.ReadScope && !s.Link.Replay {
		return nil
	}
	return safety.CheckAuthority(in)
}

func estimateOf(f *gate.Forecast) *PlanEstimate {
	e := &PlanEstimate{Seconds: geo.Round(f.Time.Seconds(), 0), Distance: geo.Round(f.Way, 0), InAir: f.State.Flying()}
	if b := batteryOf(&f.State); b != nil {
		e.Battery = b.Percent
	}
	if p, located := f.State.Fix(); located && !f.Adrift && !f.Guessed {
		e.End = &geo.LatLon{Lat: geo.Round(p.At.Lat, 7), Lon: geo.Round(p.At.Lon, 7)}
	}
	return e
}

func (r *PlanCheck) rehearse(ctx context.Context, c *Catalog, f *gate.Forecast) {
	stage := kept[rehearsalStage](c)
	if !stage.taken.CompareAndSwap(false, true) {
		r.Note = "not rehearsed: another rehearsal is running"
		return
	}
	defer stage.taken.Store(false)
	for _, p := range f.Flights() {
		result, err := rehearseFlight(ctx, &p)
		if err != nil {
			r.Note = "not rehearsed: " + err.Error()
			return
		}
		if r.Rehearsals = append(r.Rehearsals, result); !result.Finished {
			r.Problems = append(r.Problems, PlanProblem{Fault: *fault.New("plan.rehearsal", "make the flight shorter or simpler", "the rehearsal did not get to the end: %s", result.Problem)})
			return
		}
	}
}

func rehearseFlight(ctx context.Context, p *gate.Preview) (rehearse.Result, error) {
	if len(p.Stages) == 0 {
		return rehearse.Result{}, errors.New("the flight cannot be put as one mission")
	}
	in, _ := rehearse.InputOf(p)
	return rehearse.Fly(ctx, in)
}

// argumentsOf is an object that has passed validation.
func argumentsOf(raw json.RawMessage) (arguments map[string]any) {
	_ = json.Unmarshal(raw, &arguments)
	return arguments
}
