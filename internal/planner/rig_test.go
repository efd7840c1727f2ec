package planner

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/flighttest"
	"mavgate/internal/harness"
	"mavgate/internal/llm/llmtest"
	"mavgate/internal/mcpserver"
	"mavgate/internal/sim"
	"mavgate/internal/tools"
)

const launch = `takeoff {"altitude_m": 5, "arm": true, "confirm": true}`

// planOf makes a plan from steps that are each a tool, and then any arguments.
func planOf(steps ...string) Plan {
	p := Plan{Reasoning: "as asked"}
	for _, s := range steps {
		tool, arguments, _ := strings.Cut(s, " ")
		p.Steps = append(p.Steps, Step{Tool: tool, Arguments: json.RawMessage(cmp.Or(arguments, "{}"))})
	}
	return p
}

func answer(steps ...string) llmtest.Reply { return llmtest.Say(string(compact(planOf(steps...)))) }

// rig is a simulated flight, with a second client for the planner.
type rig struct {
	*flighttest.Flight
	t      *testing.T
	run    harness.Run
	events []harness.Event
	seen   []llmtest.Seen
	// on, if set, hears each event in the planner's goroutine.
	on func(harness.Event)
}

func newRig(t *testing.T, f *flighttest.Flight, o tools.Options) *rig {
	t.Helper()
	near, far := mcp.NewInMemoryTransports()
	server, err := mcpserver.New(mcpserver.Listing(tools.New(f.Gate, o), []string{tools.Core})).Connect(t.Context(), far, nil)
	if err != nil {
		t.Fatal(err)
	}
	client, err := harness.Connect(t.Context(), near)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	r := &rig{Flight: f, t: t}
	r.run = harness.Run{Task: "the task", Gate: client, OnEvent: func(e harness.Event) {
		t.Logf("%s %d %s %.200s %.400s", e.Kind, e.Step, e.Tool, e.Arguments, e.Text)
		if r.events = append(r.events, e); r.on != nil {
			r.on(e)
		}
	}}
	return r
}

func both(t *testing.T, s flighttest.Setup, test func(*rig)) {
	flighttest.Both(t, s, func(t *testing.T, f *flighttest.Flight) { test(newRig(t, f, s.Tools)) })
}

// once is for behaviour in which the firmware plays no part.
func once(t *testing.T, s flighttest.Setup, test func(*rig)) {
	flighttest.On(t, sim.PX4, s, func(t *testing.T, f *flighttest.Flight) { test(newRig(t, f, s.Tools)) })
}

// answers gives the run a model, which repeats its last reply.
func (r *rig) answers(replies ...llmtest.Reply) {
	r.seen, r.events = nil, nil
	r.run.Model = llmtest.Scripted(func(s llmtest.Seen) llmtest.Reply {
		r.seen = append(r.seen, s)
		return llmtest.Sequence(replies...)(s)
	})
}

func (r *rig) fly(o Options, replies ...llmtest.Reply) harness.Outcome {
	r.answers(replies...)
	return Fly(r.t.Context(), r.run, o)
}

func (r *rig) execute(steps ...string) harness.Outcome {
	r.events = nil
	return Execute(r.t.Context(), r.run, planOf(steps...), Options{})
}

// during does something once, when a step has been answered.
func (r *rig) during(step int, do func()) {
	r.on = func(e harness.Event) {
		if e.Kind == harness.Answered && e.Step == step {
			r.on = nil
			do()
		}
	}
}

func (r *rig) ends(o harness.Outcome, end harness.End, words ...string) {
	r.t.Helper()
	if o.End != end {
		r.t.Fatalf("the run ended %s (%s); want %s", o.End, o.Why, end)
	}
	holds(r.t, o.Why, words...)
}

func (r *rig) noted(words ...string) {
	r.t.Helper()
	var notes []string
	for _, e := range r.events {
		if e.Kind == harness.Noted {
			notes = append(notes, e.Text)
		}
	}
	holds(r.t, strings.Join(notes, "\n"), words...)
}

// called lists the calls that could change anything.
func (r *rig) called() string {
	var names []string
	for _, e := range r.events {
		if traits, _ := tools.TraitsOf(e.Tool); e.Kind == harness.Called && traits.Tier != "read" {
			names = append(names, e.Tool)
		}
	}
	return strings.Join(names, " ")
}

func (r *rig) wantCalled(want string) {
	r.t.Helper()
	if got := r.called(); got != want {
		r.t.Errorf("the commands were %q; want %q", got, want)
	}
}

func (r *rig) wantHome() {
	r.t.Helper()
	if truth := r.Sim.Truth(); truth.Armed || truth.FromHome > 1.5 {
		r.t.Errorf("the vehicle is %.1f m from home, armed %v; want it there, disarmed", truth.FromHome, truth.Armed)
	}
}

func holds(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, w := range words {
		if !strings.Contains(text, w) {
			t.Errorf("%q does not say %q", text, w)
		}
	}
}
