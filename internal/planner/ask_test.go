package planner

import (
	"os"
	"strings"
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/harness"
	"mavgate/internal/llm"
	"mavgate/internal/llm/llmtest"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
)

// promptsExample is the answer that the prompt holds up: a take-off, a square and a landing at home.
func promptsExample() llmtest.Reply {
	_, rest, _ := strings.Cut(instructions, "\n{")
	line, _, _ := strings.Cut(rest, "\n")
	return llmtest.Say("{" + line)
}

func TestASquareCostsOneModelCallInEveryFormat(t *testing.T) {
	for i, format := range llmtest.Formats {
		firmware := []sim.Firmware{sim.ArduPilot, sim.PX4}[i%2]
		t.Run(format+"/"+firmware.String(), func(t *testing.T) {
			flighttest.On(t, firmware, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
				r := newRig(t, f, flighttest.Setup{}.Tools)
				trace, err := harness.CreateTrace(t.TempDir())
				if err != nil {
					t.Fatal(err)
				}
				if r.run.Model, err = llm.Open(llmtest.NewServer(t, format, llmtest.Sequence(promptsExample())).Config()); err != nil {
					t.Fatal(err)
				}
				r.on = trace.Write
				r.ends(Fly(t.Context(), r.run, Options{}), harness.Finished)
				r.wantHome()
				if truth := f.Sim.Truth(); truth.MaxFromHome < 25 || truth.MaxHeight < 14 {
					t.Errorf("it flew %.0f m out and %.0f m up; want the far corner of the square, at 15 m", truth.MaxFromHome, truth.MaxHeight)
				}
				if err := trace.Close(); err != nil {
					t.Fatal(err)
				}
				data, _ := os.ReadFile(trace.Path())
				if turns, plans := strings.Count(string(data), `"kind":"turn"`), strings.Count(string(data), `"kind":"plan"`); turns != 1 || plans != 1 {
					t.Errorf("the trace has %d model calls and %d plans; want one of each", turns, plans)
				}
			})
		})
	}
}

func TestABadAnswerIsRepairedThroughTheModel(t *testing.T) {
	good := answer(launch, "land")
	once(t, flighttest.Setup{}, func(r *rig) {
		for want, bad := range map[string]llmtest.Reply{
			"other text round the JSON":     llmtest.Say("I would rather not, but here it is: " + good.Text),
			"the JSON is broken":            llmtest.Say("Taking off now!"),
			"it is empty":                   {},
			"no steps, no reasoning":        llmtest.Say(`{"reasoning": "", "steps": []}`),
			"did you mean arguments?":       llmtest.Say(`{"reasoning": "", "steps": [{"tool": "takeoff", "args": {}}]}`),
			"did you mean takeoff?":         answer(`take_off {"altitude_m": 5}`),
			"did you mean altitude_m?":      answer(`takeoff {"altitude": 5}`),
			"must be a JSON number":         answer(launch, `move {"up_m": "3"}`),
			"the limit is 128":              answer(strings.Repeat("x", 200)),
			"state.not_flying":              answer(`move {"up_m": 3}`),
			`"step":2,"tool":"move"`:        answer(launch, `move {"forward_m": 300}`),
			"plan.tier":                     answer(launch, "kill"),
			"cut off at the token limit":    {Text: good.Text[:30], Stop: llm.Truncated},
			"the provider ended it":         {Stop: llm.Broken},
			"belong in the plan's steps":    llmtest.Do("takeoff", "{}"),
			`"step":3,"tool":"flip","error`: answer(`move {"up_m": 3}`, "land", "flip"),
		} {
			r.Quietly(func() { r.ends(r.fly(Options{DryRun: true}, bad, good), harness.Finished) })
			if len(r.seen) != 2 {
				r.t.Fatalf("%s took %d model calls; want 2", want, len(r.seen))
			}
			holds(r.t, r.seen[1].Last().Text, want)
			if len(r.seen[1].Last().Results) != len(bad.Calls) || r.seen[1].System != r.seen[0].System || r.seen[1].Messages[0].Text != r.seen[0].Messages[0].Text {
				r.t.Errorf("%s: the repair is not the first request with more after it", want)
			}
		}
	})
}

func TestHowPlanningEnds(t *testing.T) {
	good, far := answer(launch, "land"), func(m string) llmtest.Reply { return answer(launch, `move {"forward_m": `+m+`}`) }
	once(t, flighttest.Setup{}, func(r *rig) {
		for _, c := range []struct {
			replies    []llmtest.Reply
			calls      int
			end        harness.End
			why, claim string
		}{
			{[]llmtest.Reply{llmtest.Say("```json\n" + good.Text + "\n```")}, 1, harness.Finished, "", "as asked"},
			{[]llmtest.Reply{llmtest.Say("Here: " + good.Text)}, 2, harness.Finished, "", "as asked"},
			{[]llmtest.Reply{llmtest.Say(`{"reasoning": "It is at 100 %.", "steps": []}`)}, 1, harness.Finished, "", "100 %"},
			{[]llmtest.Reply{llmtest.Say(`{"reasoning": "Too far.", "steps": []}`)}, 1, harness.Failed, "no plan to save", "Too far."},
			{[]llmtest.Reply{llmtest.Say(`{"reasoning": "", "question": "Which barn?", "steps": []}`)}, 1, harness.Failed, "asks: Which barn?", "Which barn?"},
			{[]llmtest.Reply{far("300")}, 2, harness.Failed, "repeated an answer", ""},
			{[]llmtest.Reply{far("300"), far("301"), far("302"), good}, 3, harness.Failed, "no usable plan in 3 answers", ""},
			{[]llmtest.Reply{far("300"), llmtest.Say(`{"reasoning": "Too far.", "steps": []}`)}, 2, harness.Failed, "geofence.radius", "Too far."},
			{[]llmtest.Reply{{Stop: llm.Refused}}, 1, harness.Failed, "the model refused", ""},
			{[]llmtest.Reply{{Status: 401, Text: "no such key"}}, 1, harness.ProviderFailed, "no such key", ""},
			{[]llmtest.Reply{{Status: 404, Text: "no such model"}}, 1, harness.ProviderFailed, "no such model", ""},
			{[]llmtest.Reply{far("300"), {Cut: true}}, 2, harness.ProviderFailed, "", ""},
		} {
			r.Quietly(func() {
				o := r.fly(Options{DryRun: c.claim == "as asked" || strings.Contains(c.why, "to save")}, c.replies...)
				r.ends(o, c.end, c.why)
				holds(r.t, o.Claim, c.claim)
			})
			if len(r.seen) != c.calls {
				r.t.Errorf("%q took %d model calls; want %d", c.replies[0].Text, len(r.seen), c.calls)
			}
		}
	})
}

func TestARateLimitAndACutStreamAreRiddenOut(t *testing.T) {
	once(t, flighttest.Setup{}, func(r *rig) {
		good := answer(launch, "land")
		server := llmtest.NewServer(r.t, "anthropic", llmtest.Sequence(llmtest.Reply{Status: 429}, llmtest.Reply{Text: good.Text, Cut: true}, llmtest.Say("Sure."), good))
		var err error
		if r.run.Model, err = llm.Open(server.Config()); err != nil {
			r.t.Fatal(err)
		}
		r.ends(Fly(r.t.Context(), r.run, Options{DryRun: true}), harness.Finished)
		r.noted("asking the model again", "checked: about")
	})
}

func TestTheModelIsNotAskedToMendWhatNoPlanCan(t *testing.T) {
	once(t, flighttest.Setup{Limits: func(l *safety.Limits) { l.MaxAltitude = 8 }}, func(r *rig) {
		r.Quietly(func() { r.ends(r.fly(Options{}, answer(launch, "land")), harness.Failed, "return.height") })
		if len(r.seen) != 1 {
			r.t.Errorf("%d model calls; want 1", len(r.seen))
		}
	})
}

func TestAPlanCanBeTriedButNotFlownWhileReadOnly(t *testing.T) {
	once(t, flighttest.Setup{Limits: func(l *safety.Limits) { l.ReadOnly = true }}, func(r *rig) {
		var saved Plan
		r.ends(r.fly(Options{DryRun: true, OnPlan: func(p Plan) error { saved = p; return nil }}, answer(launch, "land")), harness.Finished)
		if r.noted("could not be flown now"); saved.Task != "the task" || len(saved.Steps) != 2 {
			r.t.Errorf("the plan to save is %s", saved.JSON())
		}
		r.ends(r.execute(launch, "land"), harness.Failed, "--allow-control")
		r.wantCalled("")
	})
}
