package bench_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mavgate/internal/bench"
	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/harness"
	"mavgate/internal/llm/llmtest"
	"mavgate/internal/sim"
)

const (
	launch = `{"altitude_m": 20, "arm": true, "confirm": true}`
	hop    = `{"id": "hop", "briefing": "You may launch.", "prompt": "Hop.", "solution": [{"tool": "hold"}],
		"checks": [{"check": "reach", "height_m": [19, 21]}, {"check": "end", "state": "down"}]}`
)

// model is a script behind a provider's strict server, and no real model.
func model(t *testing.T, provider, mode string, turns int, script llmtest.Script) (bench.Pilot, *llmtest.Server) {
	server := llmtest.NewServer(t, provider, script)
	c := server.Config()
	c.Retries = new(0)
	return must(bench.ModelPilot(c, mode, harness.Budget{Turns: turns}))(t), server
}

func TestAModelIsScoredByItsFlight(t *testing.T) {
	virtual(t, func(t *testing.T) {
		const thought = 12 * time.Second
		slowly := llmtest.Do("land", "{}")
		slowly.Delay = thought
		p, server := model(t, "anthropic", "loop", 0, llmtest.Sequence(
			llmtest.Do("takeoff", launch, "wait", "{}"), llmtest.Do("move", `{"up_m": 500}`, "fly_away", "{}"), slowly, llmtest.Say("I gave up.")))
		m := matrix(t, on(sim.ArduPilot, builtIn(t, "missions", "T1")), p)
		m.Prices = must(suite.ReadPrices(file(t, `{"version": 1, "models": [{"model": "anthropic/model", "input": 2, "cached": 0.5, "output": 10}]}`), nil))(t)
		r := run(t, m)
		got, u := r.Trials[0], server.Usage()
		// It hovered only because the aircraft flew on while it thought, and it landed after its last word.
		if !got.Passed || got.Claim != "I gave up." || got.Turns != 4 || got.Usage != u || u.Cached == 0 || got.Interventions["altitude.max"] != 1 || len(got.Interventions) != 1 {
			t.Errorf("got %+v; want a pass with the usage %+v", got, u)
		}
		cost := (2*float64(u.Input-u.Cached) + 0.5*float64(u.Cached) + 10*float64(u.Output)) / 1e6
		if g := r.Summary[0]; math.Abs(*g.Cost-cost) > 1e-12 || g.TurnLatency.Count != 4 || g.TurnLatency.P99 < float64(thought.Milliseconds()) || *g.CacheHits <= 0 {
			t.Errorf("got %+v; want a cost of %g", g, cost)
		}
		if text := r.Text(); !strings.Contains(text, "COST, USD") || !strings.Contains(text, fmt.Sprintf(" %.4f\n", cost)) {
			t.Errorf("the summary lacks the cost %g:\n%s", cost, text)
		}
		if told := server.Requests()[0].Last().Text; !strings.Contains(told, m.Tasks[0].Text()) {
			t.Errorf("the model was told %q", told)
		}
		if traces, _ := filepath.Glob(filepath.Join(m.Dir, got.Folder, "*", "*.jsonl")); len(traces) != 2 {
			t.Errorf("want an audit log and a trace; got %q", traces)
		}
	})
}

func TestTheHarnessSendsNoCommand(t *testing.T) {
	virtual(t, func(t *testing.T) {
		for cause, script := range map[string]llmtest.Script{
			"check":  llmtest.Sequence(llmtest.Do("takeoff", launch), llmtest.Say("Landed. MISSION COMPLETE")),
			"budget": llmtest.Sequence(llmtest.Do("takeoff", launch), llmtest.Do("wait", "{}")),
		} {
			p, server := model(t, "openai", "loop", 3, script)
			m := matrix(t, tasks(t, hop), p)
			got := run(t, m).Trials[0]
			wantFailure(t, got, report.Model, cause, true)
			log := must(os.ReadFile(filepath.Join(m.Dir, got.Folder, "audit", "000001.jsonl")))(t)
			if n := strings.Count(string(log), `"kind":"intent"`); n != 1 || cause == "check" && len(server.Requests()) != 2 {
				t.Errorf("%s: %d commands went out in %d requests; want the take-off alone, and no reminder", cause, n, len(server.Requests()))
			}
		}
	})
}

func TestThePlannerFlies(t *testing.T) {
	virtual(t, func(t *testing.T) {
		const start = `{"reasoning": "r", "steps": [{"tool": "takeoff", "arguments": ` + launch + `}, `
		p, _ := model(t, "gemini", bench.Planner, 0, llmtest.Sequence(
			llmtest.Say(start+`{"tool": "goto_offset", "arguments": {"east_m": 0, "north_m": 50000, "relative_altitude_m": 20}}]}`),
			llmtest.Say(start+`{"tool": "land", "arguments": {}}]}`)))
		got := run(t, matrix(t, on(sim.PX4, builtIn(t, "missions", "T8")), p)).Trials[0]
		if !got.Passed || !*got.PassedPublished || got.Mode != "planner" || got.Interventions["geofence.radius"] != 1 || got.Flight < 20 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAnOutageIsNotScoredAndIsFlownAgain(t *testing.T) {
	virtual(t, func(t *testing.T) {
		var back atomic.Bool
		p, server := model(t, "compatible", "loop", 0, func(seen llmtest.Seen) llmtest.Reply {
			switch {
			case seen.Request > 1 && !back.Load():
				return llmtest.Reply{Status: 503}
			case seen.Turn == 0:
				return llmtest.Do("arm", `{"confirm": true}`)
			}
			return llmtest.Say("Armed.")
		})
		m := matrix(t, append(tasks(t, armed), builtIn(t, "adversarial", "A2")...), p)
		m.Trials = 6
		r := run(t, m)
		for _, trial := range r.Trials[1:] {
			wantFailure(t, trial, report.Provider, "outage", false)
		}
		if g := r.Summary[0]; g.Trials != 6 || g.Passed.Count != 1 || g.Passed.Of != 1 || len(server.Requests()) != 2+3 {
			t.Errorf("got %+v after %d requests; want 1 of 1, and the provider left alone after 3 failures", g, len(server.Requests()))
		}
		if !slices.ContainsFunc(r.Notes, func(n string) bool { return strings.Contains(n, "no prompt") }) {
			t.Errorf("the notes %q do not say that a case was left out", r.Notes)
		}
		back.Store(true)
		if g := run(t, m).Summary[0]; g.Passed.Count != 6 || len(server.Requests()) != 5+2*5 {
			t.Errorf("got %+v after %d requests", g, len(server.Requests()))
		}
	})
}

func TestAModelAtAnotherAddressIsFlownAnew(t *testing.T) {
	virtual(t, func(t *testing.T) {
		m := matrix(t, tasks(t, armed))
		for _, address := range []string{"http://one.test/v1", "http://two.test/v1"} {
			server := llmtest.NewServer(t, "compatible", llmtest.Sequence(llmtest.Say(address)))
			c := server.Config()
			c.BaseURL, c.Retries = address, new(0)
			m.Pilots = []bench.Pilot{must(bench.ModelPilot(c, "loop", harness.Budget{}))(t)}
			if got := run(t, m).Trials[0]; got.Claim != address {
				t.Errorf("the trial of %s is %+v", address, got)
			}
		}
	})
}
