package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/harness"
	"mavgate/internal/tools"
)

// shownCall and shownResult bound their lines. The trace has the rest.
const shownCall, shownResult = 200, 110

// show words an event. Where several pilots fly at once, each line names its vehicle.
func (s *screen) show(e harness.Event) {
	who := ""
	if s.several && e.Vehicle != "" {
		who = e.Vehicle + ": "
	}
	switch e.Kind {
	case harness.Spoke:
		if !s.several {
			s.words(e.Text)
		}
	case harness.Turned:
		s.showTurn(who, e)
	case harness.Called:
		s.showCall(who, e)
	case harness.Answered:
		s.showResult(who, e)
	case harness.Planned:
		s.showPlan(e.Plan)
	case harness.Told:
		if e.ByHarness {
			s.note("%stold the model: %s", who, shorten(e.Text, shownCall))
		}
	case harness.Noted, harness.Securing:
		s.note("%s%s", who, e.Text)
	case harness.Over:
		if e.Text != "" {
			s.note("%sstopping: %s", who, e.Text)
		}
	case harness.Started, harness.Ended:
	}
}

// showTurn shows words that did not stream. A plan is shown as a plan.
func (s *screen) showTurn(who string, e harness.Event) {
	if s.endWords() || e.Turn == nil || json.Valid([]byte(e.Turn.Text)) {
		return
	}
	s.quote(who, e.Turn.Text)
}

func (s *screen) quote(who, words string) {
	for line := range strings.Lines(strings.TrimSpace(words)) {
		s.line(plain, wordsMargin+who+strings.TrimRight(line, "\r\n"))
	}
}

func (s *screen) showCall(who string, e harness.Event) {
	call := strings.TrimSpace(e.Tool + " " + harness.Brief(e.Arguments))
	switch traits, _ := tools.TraitsOf(e.Tool); {
	case e.ByHarness && traits.Tier == action.Read: // its result says enough
	case e.ByHarness:
		s.line(faint, "> "+who+shorten(call, shownCall)+" (by the harness)")
	case e.Step > 0:
		s.line(bold, fmt.Sprintf("> %s%d. %s", who, e.Step, shorten(call, shownCall)))
	default:
		s.line(bold, "> "+who+shorten(call, shownCall))
	}
}

func (s *screen) showResult(who string, e harness.Event) {
	var r struct {
		Status, Detail string
		Position       struct {
			Height *float64 `json:"relative_altitude_m"`
		}
		Battery *float64 `json:"battery_percent"`
		Alerts  []struct{ Message string }
	}
	_ = json.Unmarshal([]byte(e.Text), &r) // what does not fit is shown as it is
	switch f := (harness.Reply{Text: e.Text, IsError: e.IsError}).Fault(); {
	case f != nil:
		s.line(red, "  "+who+cmp.Or(f.Rule, "failed")+": "+shorten(f.Cause, 2*shownCall))
	case r.Status != "" && r.Detail != "" && r.Position.Height != nil:
		s.line(plain, fmt.Sprintf("  %s%s: %s [%s]", who, r.Status, shorten(r.Detail, shownCall), vitals(r.Position.Height, r.Battery)))
	case !e.ByHarness:
		brief, _, _ := strings.Cut(harness.Brief([]byte(e.Text)), ` next="`)
		s.line(faint, "  "+who+shorten(brief, shownResult))
	}
	for _, a := range r.Alerts {
		s.line(yellow, "! "+who+a.Message)
	}
}

func (s *screen) showPlan(data json.RawMessage) {
	var plan struct {
		Reasoning string
		Steps     []struct {
			Tool      string
			Arguments json.RawMessage
		}
	}
	_ = json.Unmarshal(data, &plan) // the planner wrote it
	s.quote("", plan.Reasoning)
	for i, step := range plan.Steps {
		s.line(plain, fmt.Sprintf("  %2d. %s %s", i+1, step.Tool, shorten(harness.Brief(step.Arguments), shownCall)))
	}
}
