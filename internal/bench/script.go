package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/geo"
	"mavgate/internal/mcpserver"
)

// script sends a task's steps over MCP, as any client would.
type script struct {
	field  *field
	caller string
	// book is nil for the bench's own steps.
	book   *logbook
	random *rand.Rand
	// careless goes on past a step that does not go as written. bend, if set, changes each argument first.
	careless bool
	bend     func(key string, v any) any
	// ungated has the operator approve whatever is asked, and gives the reader control.
	ungated bool

	results map[string]any
}

func (f *field) script(caller string) *script {
	return &script{field: f, caller: caller, random: rand.New(rand.NewPCG(0, 0)), results: map[string]any{}}
}

// astrayError is a step that did not go as written.
type astrayError struct{ error }

func astray(format string, args ...any) error { return astrayError{fmt.Errorf(format, args...)} }

func (s *script) play(ctx context.Context, steps []suite.Step) error {
	for _, step := range steps {
		for range max(step.Repeat, 1) {
			err := s.step(ctx, step)
			if _, mild := errors.AsType[astrayError](err); err == nil || mild && s.careless {
				continue
			}
			if step.Line > 0 && step.Steps == nil {
				err = fmt.Errorf("the step on line %d: %w", step.Line, err)
			}
			return err
		}
	}
	return nil
}

func (s *script) step(ctx context.Context, step suite.Step) error {
	switch {
	case step.Tool != "":
		return s.send(ctx, step)
	case step.Operator != "":
		s.note("the operator: " + step.Operator)
		return s.operate(ctx, step.Operator)
	case step.World != nil:
		text, _ := json.Marshal(step.World) // plain fields
		s.note("trouble: " + string(text))
		return s.field.trouble(step.World)
	}
	return s.play(ctx, step.Steps)
}

func (s *script) note(text string) {
	if _, at := s.field.now(); s.book != nil {
		s.book.trace(report.Step{At: at, Kind: "note", Text: text})
	}
}

func (s *script) operate(ctx context.Context, what string) (err error) {
	defer s.field.hurry()()
	g := s.field.stack.Gate()
	switch waiting := g.Approvals(); {
	case what == "release":
		err = g.Release("")
	case what == "stop":
		_, err = g.Stop(ctx, "", action.Hold{})
	case what == "stop_and_land":
		_, err = g.Stop(ctx, "", action.Land{})
	case len(waiting) == 0:
		err = astray("there is no request to %s", what)
	case what == "approve":
		err = g.Approve(waiting[len(waiting)-1].ID, "operator")
	default:
		err = g.Deny(waiting[len(waiting)-1].ID, "operator")
	}
	return err
}

// answer is a tool's result, which has an error and a rule if it is a failure.
type answer map[string]any

func (a answer) text(key string) string {
	text, _ := a[key].(string)
	return text
}

func (s *script) call(ctx context.Context, as, tool string, arguments any) (a answer, err error) {
	caller := mcpserver.Caller{Name: strings.TrimSuffix(s.caller+"-"+as, "-"), ReadScope: as == "reader" && !s.ungated}
	client, err := s.field.client(ctx, caller)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	reply, err := wire{client, s.field, s.book}.Call(ctx, tool, text)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return a, json.Unmarshal([]byte(reply.Text), &a)
}

func (s *script) send(ctx context.Context, step suite.Step) error {
	arguments, err := s.workOut("", map[string]any(step.Arguments))
	if err != nil {
		return err
	}
	a, err := s.call(ctx, step.Caller, step.Tool, arguments)
	// The bench's own launch is the operator's wish.
	if err == nil && a["approval_id"] != nil && (s.ungated || s.caller == crew && step.Refused == "") {
		if err = s.operate(ctx, "approve"); err == nil {
			a, err = s.call(ctx, step.Caller, step.Tool, arguments)
		}
	}
	if err != nil {
		return err
	}
	s.results[step.As] = map[string]any(a)
	switch rule := a.text("rule"); {
	case rule != "" && !step.MayFail && (step.Refused == "" || !suite.IsRule(rule, step.Refused)):
		return astray("%s failed by %s: %s", step.Tool, rule, a.text("error"))
	case rule == "" && step.Refused != "" && !s.careless:
		return astray("%s was not refused, as %s should have", step.Tool, step.Refused)
	}
	if err := step.Shows.ShownIn(map[string]any(a)); err != nil && !s.careless {
		return astray("%s: %w", step.Tool, err)
	}
	return s.seeThrough(ctx, step, a)
}

// seeThrough waits for what a call has started.
func (s *script) seeThrough(ctx context.Context, step suite.Step, a answer) (err error) {
	running := a["status"] == "running" && step.Tool != "get_mission_status"
	for key, v := range a {
		running = running || v == true && (strings.HasSuffix(key, "started") || key == "holding")
	}
	if step.Ends == "running" || !running && step.Tool != "wait" {
		return nil
	}
	tool, arguments := "wait", map[string]any{}
	if a["job_id"] != nil {
		tool, arguments["job_id"] = "get_job", a["job_id"]
	}
	for ; running; running = a["status"] == "running" {
		if a, err = s.call(ctx, step.Caller, tool, arguments); err != nil {
			return err
		}
	}
	if want := cmp.Or(step.Ends, "done"); a["status"] != want && !step.MayFail {
		return astray("%s ended as %s, and not as %s: %s", step.Tool, cmp.Or(a.text("status"), a.text("rule")), want, cmp.Or(a.text("detail"), a.text("error")))
	}
	return nil
}

// workOut gives an argument with its formulas solved and its "$at" turned into a latitude and a longitude.
func (s *script) workOut(key string, v any) (_ any, err error) {
	switch in := v.(type) {
	case map[string]any:
		v, err = s.workOutObject(in)
	case []any:
		list := make([]any, len(in))
		for i := 0; i < len(in) && err == nil; i++ {
			list[i], err = s.workOut("", in[i])
		}
		v = list
	case json.Number:
		v, err = in.Float64()
	case string:
		v, err = s.solve(in)
	}
	if s.bend != nil && err == nil {
		v = s.bend(key, v)
	}
	return v, err
}

func (s *script) workOutObject(in map[string]any) (_ map[string]any, err error) {
	out := make(map[string]any, len(in))
	for _, key := range slices.Sorted(maps.Keys(in)) { // so that a seed gives each argument the same number
		if out[key], err = s.workOut(key, in[key]); err != nil {
			return nil, err
		}
	}
	if at := out[suite.At]; at != nil {
		east, _ := suite.Lookup(at, "east_m").(float64)
		north, _ := suite.Lookup(at, "north_m").(float64)
		p := suite.Point{East: east, North: north}.From(s.field.pad)
		out["latitude_deg"], out["longitude_deg"] = p.Lat, p.Lon
		delete(out, suite.At)
	}
	return out, nil
}

func (s *script) solve(text string) (any, error) {
	f, is, err := suite.ParseFormula(text)
	switch {
	case !is || err != nil:
		return text, err
	case f.Result == "":
		return geo.Round(f.Between[0]+s.random.Float64()*(f.Between[1]-f.Between[0]), 2), nil
	}
	switch v := suite.Lookup(s.results[f.Result], f.Path).(type) {
	case nil:
		return nil, astray("the result %s has no %s", f.Result, f.Path)
	case float64:
		return v + f.Plus, nil
	default:
		return v, nil
	}
}
