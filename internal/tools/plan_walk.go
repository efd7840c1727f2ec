package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/mission/pattern"
	"mavgate/internal/mission/place"
	"mavgate/internal/perception/world"
	"mavgate/internal/state"
)

// planWalk takes a plan's steps through a forecast.
type planWalk struct {
	*invocation
	forecast *gate.Forecast
	clamp    bool
	// lost is set after a problem, when there is no state to judge the next step in.
	lost bool
	// commands is set once a step is more than a read, and ventures once one is more than a recovery.
	commands, ventures bool
	// sought holds the labels that steps have searched for.
	sought []string
}

func (w *planWalk) step(ctx context.Context, step planStep) (CheckedStep, error) {
	in := &invocation{Call: w.Call, catalog: w.catalog, common: commonArgs{Vehicle: w.forecast.State.ID}}
	in.Name, in.Arguments = step.Tool, mustJSON(step.Arguments)
	t, err := w.catalog.prepare(in)
	r := CheckedStep{Tool: in.Name, Checked: Partly}
	if err == nil {
		err = w.admits(t, in)
	}
	if err != nil {
		return r, err
	}
	if w.lost {
		r.Note = "only its arguments were checked, since an earlier step is refused"
		return r, nil
	}
	w.commands = w.commands || t.Tier != action.Read
	w.ventures = w.ventures || t.Tier != action.Read && t.Tier != action.Recover
	if w.clamp {
		r.Clamped = w.clampHeights(t, in)
	}
	if r.Clamped != "" || in.Name != step.Tool {
		r.Arguments = argumentsOf(in.Arguments)
	}
	v, err := w.foresee(ctx, t, in)
	switch r.Note = in.note; {
	case err != nil:
		return r, err
	case v.Needless:
		r.Checked = Needless
	case !v.Partial:
		r.Checked = Fully
	}
	if v.Tier == action.Critical {
		r.Note = joinNotes(r.Note, "it will wait for the operator's approval")
	}
	if v.Refusal != nil {
		return r, v.Refusal
	}
	return r, nil
}

// admits refuses what has no place in a plan, and arguments that do not go together.
func (w *planWalk) admits(t *tool, in *invocation) error {
	switch {
	case t.Tier == action.Configure || t.Tier == action.Critical:
		return fault.New("plan.tier", "leave it out, and have it called by itself", "%s is of the %s tier, which takes a second thought that a plan cannot have", t.Name, t.Tier)
	case in.common.Vehicle != w.forecast.State.ID, t.AllVehicles && t.Tier != action.Read:
		return fault.New("plan.vehicle", "leave the step, or its vehicle, out", "the plan is for %s alone", w.forecast.State.ID)
	}
	args := reflect.New(t.args).Interface()
	if err := json.Unmarshal(in.Arguments, args); err != nil {
		return fault.New(fault.BadArguments, "see the tool's schema", "the arguments do not fit %s: %v", t.Name, err)
	}
	if c, ok := args.(interface{ check() error }); ok {
		return c.check()
	}
	return nil
}

func (w *planWalk) foresee(ctx context.Context, t *tool, in *invocation) (gate.Verdict, error) {
	switch {
	case t == wait:
		a, _ := decode[waitArgs](in.Arguments)
		if _, err := a.limit(); err != nil || a.Seconds == nil {
			return w.forecast.Wait(nil), err
		}
		return w.forecast.Wait(new(duration(*a.Seconds))), nil
	case t.Tier == action.Read:
		return gate.Verdict{}, nil
	}
	request := in.request()
	a, fixed, err := w.actionOf(ctx, t, in)
	if request.Action = a; err != nil || a == nil {
		return gate.Verdict{Partial: true}, err
	}
	return w.forecast.Try(request, fixed), nil
}

// actionOf builds a step's action as its tool would at that point of the plan. It is nil for a tool that moves nothing and
// needs the vehicle for that. Fixed is as for [gate.Forecast.Try].
func (w *planWalk) actionOf(ctx context.Context, t *tool, in *invocation) (a action.Action, fixed bool, err error) {
	s := &w.forecast.State
	switch {
	case t == startMission:
		from, _ := decode[missionSource](in.Arguments)
		launch, _ := decode[launchArgs](in.Arguments)
		m, err := in.missionIn(ctx, from, w.frame)
		m.Arm = launch.Arm
		return m, from.fixed(), err
	case t == resumeMission:
		args, _ := decode[resumeArgs](in.Arguments)
		a, err = args.resumption(s)
	case t == setMode:
		args, _ := decode[setModeArgs](in.Arguments)
		a = args.action(s)
	case t.toolset == "perception":
		a, err = w.errand(t, in)
	case t.build != nil:
		a, err = t.build(in.Arguments)
	}
	switch a.(type) {
	case action.Goto, action.GotoOffset, action.Orbit:
		fixed = true
	case action.FlyMission:
		fixed = t != resumeMission
	}
	return a, fixed, err
}

// errand judges what can be known of a flight by the camera before anything is seen.
func (w *planWalk) errand(t *tool, in *invocation) (action.Action, error) {
	s, arguments := &w.forecast.State, argumentsOf(in.Arguments)
	name, visits := arguments["object"].(string)
	if label, searches := arguments["label"].(string); searches {
		w.sought = append(w.sought, world.Label(label))
	}
	kind := world.Label(name)
	known := w.catalog.eyes.Of(s.ID).World().Named(name, s.Position.Value.At, s.Clock)
	if len(known) > 0 {
		kind = known[0].Label
	}
	switch {
	case t == hoverOverObject && s.People.Distance > 0 && world.Is(kind, world.Person):
		return nil, fault.New("people.distance", "use approach_object, which stops at that distance", "the operator keeps the vehicle %g m from people, so it may not hover above one", s.People.Distance)
	case visits && len(known) == 0 && !slices.ContainsFunc(w.sought, func(label string) bool { return world.Is(label, kind) }):
		in.note = fmt.Sprintf("%q has not been seen and no earlier step searches for it, so it must be in view by then", name)
	}
	return action.Errand{As: t.Name}, nil
}

// fixed reports whether a mission says where and how high it is flown.
func (m missionSource) fixed() bool {
	switch p := m.Pattern; {
	case p != nil:
		return p.Height != nil && (p.Center != nil || p.Points != nil)
	case len(m.Items) > 0:
		return m.Items[0].Height != nil && m.Items[0].Ref != place.Ref{}
	}
	return true
}

// frame is [invocation.frame] at this point of the plan.
func (w *planWalk) frame(ctx context.Context) (pattern.Frame, state.Place, error) {
	s, limits := &w.forecast.State, w.forecast.Limits
	here, located := action.Resolve(action.Move{}, s, limits.Bounds()).(action.Goto)
	if !located || s.Anchor == nil {
		return w.invocation.frame(ctx) // which says what is missing
	}
	launch := action.LaunchPoint(s)
	if !s.Flying() {
		here.To.Height = 0
	}
	return pattern.Frame{Here: here.To, Heading: *here.Heading, Flying: s.Flying(), Launch: launch.At,
		Fence: limits.Fence(*s.Anchor), Margin: limits.Margin, Places: w.catalog.places}, launch, nil
}
