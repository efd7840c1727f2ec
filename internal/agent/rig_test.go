package agent_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/agent"
	"mavgate/internal/app"
	"mavgate/internal/config"
	"mavgate/internal/harness"
	"mavgate/internal/llm"
	"mavgate/internal/llm/llmtest"
	"mavgate/internal/mcpserver"
	"mavgate/internal/sim"
)

var (
	do, say = llmtest.Do, llmtest.Say

	launch  = do("takeoff", `{"altitude_m":4,"arm":true,"confirm":true}`, "wait", "{}")
	outward = do("goto_offset", `{"east_m":60,"north_m":0,"relative_altitude_m":4}`)
	landing = do("land", "{}", "wait", "{}")
)

// rig is a run on a whole stack, under virtual time.
type rig struct {
	testing.TB
	harness.Run
	stack     *app.Stack
	sim       *sim.Sim
	ctx       context.Context //nolint:containedctx // the run's, which a script may end
	interrupt context.CancelFunc

	mu     sync.Mutex
	events []harness.Event
	seen   []llmtest.Seen
}

// with runs a test on ArduCopter, unless the options say otherwise. A crash fails it.
func with(t *testing.T, o config.Options, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, o)
		test(r)
		for _, s := range r.stack.Sims {
			if s.Truth().Crashed {
				t.Error("a vehicle crashed")
			}
		}
	})
}

func newRig(t testing.TB, o config.Options) *rig {
	t.Helper()
	if o.Sim == nil {
		o.Sim = new("ardupilot")
	}
	if *o.Sim == "ardupilot" {
		o.Simulator.Param = []string{"RTL_ALT=400", "LAND_SPEED=100"} // a short way home costs less
	}
	r := &rig{TB: t}
	noFile := filepath.Join(t.TempDir(), "empty.toml")
	r.must(os.WriteFile(noFile, []byte("version = 1"), 0o600))
	settings, err := config.Load(o, nil, noFile)
	r.must(err)
	r.stack, err = app.Assemble(settings, t.TempDir(), slog.New(slog.DiscardHandler))
	r.must(err)
	client, err := r.stack.Connect(t.Context(), mcpserver.Local)
	r.must(err)
	t.Cleanup(func() { _, _ = r.stack.Close(), client.Close() })
	r.ctx, r.interrupt = context.WithCancel(t.Context())
	r.sim, r.Run = r.stack.Sims[0], harness.Run{Task: "Fly.", Gate: client, OnEvent: func(e harness.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, e)
	}}
	r.until("the vehicle is ready", func() bool {
		health, _ := client.Read(r.ctx, "", "health")
		return strings.Contains(string(health), `"ready":true`)
	})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) until(what string, done func() bool) {
	r.Helper()
	for start := time.Now(); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > 10*time.Minute {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

// script makes the model of a script, and keeps what that is sent.
func (r *rig) script(script llmtest.Script) {
	r.Model = llmtest.Scripted(func(s llmtest.Seen) llmtest.Reply {
		r.seen = append(r.seen, s)
		return script(s)
	})
}

// patient gives the replies in order and then repeats the last, but goes on waiting while a wait says so.
func patient(replies ...llmtest.Reply) llmtest.Script {
	next := 0
	return func(s llmtest.Seen) llmtest.Reply {
		if results := s.Last().Results; len(results) > 0 && results[len(results)-1].Name == "wait" && field(results[len(results)-1], "status") == "running" {
			return do("wait", "{}")
		}
		next++
		return replies[min(next, len(replies))-1]
	}
}

func field(r llm.Result, name string) any {
	var o map[string]any
	_ = json.Unmarshal([]byte(r.Text), &o)
	return o[name]
}

func (r *rig) fly(replies ...llmtest.Reply) harness.Outcome {
	r.script(patient(replies...))
	return agent.Fly(r.ctx, r.Run)
}

// start flies in the background.
func (r *rig) start(replies ...llmtest.Reply) <-chan harness.Outcome {
	ended := make(chan harness.Outcome, 1)
	go func() { ended <- r.fly(replies...) }()
	return ended
}

func (r *rig) ends(o harness.Outcome, end harness.End, why string) {
	r.Helper()
	if o.End != end || !strings.Contains(o.Why, why) {
		r.Fatalf("the run ended as %+v; want %s, with %q", o, end, why)
	}
}

// gave checks the commands that the harness gave of its own accord.
func (r *rig) gave(want ...string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	var got []string
	for _, e := range r.events {
		if e.Kind == harness.Called && e.ByHarness && e.Tool != "wait" {
			got = append(got, e.Tool)
		}
	}
	if !slices.Equal(got, want) {
		r.Errorf("the harness gave %q; want %q", got, want)
	}
}

func (r *rig) home(s *sim.Sim) {
	r.Helper()
	if got := s.Truth(); got.Armed || got.InAir || got.FromHome > 3 || got.MaxHeight < 3 {
		r.Errorf("the vehicle is %+v; want it to have flown, and be disarmed at home", got)
	}
}

func (r *rig) neverArmed() {
	r.Helper()
	time.Sleep(3 * time.Second)
	if got := r.sim.Truth(); got.Armed || got.MaxHeight > 0.1 {
		r.Errorf("the vehicle is %+v; want it untouched", got)
	}
}

// heard is all that the model was last sent, beside its own turns.
func (r *rig) heard() string { return textOf(r.seen[len(r.seen)-1]) }

func textOf(s llmtest.Seen) string {
	var text strings.Builder
	for _, m := range s.Messages {
		for _, result := range m.Results {
			text.WriteString(result.Text + "\n")
		}
		text.WriteString(m.Text + "\n")
	}
	return text.String()
}

func (r *rig) contains(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (r *rig) count(kind harness.Kind, text string) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.events {
		if e.Kind == kind && strings.Contains(e.Text, text) {
			n++
		}
	}
	return n
}

// strict has the model answer through a provider's adapter and its strict server.
func (r *rig) strict(provider string, script llmtest.Script) *llmtest.Server {
	r.Helper()
	server := llmtest.NewServer(r, provider, script)
	model, err := llm.Open(server.Config())
	r.must(err)
	r.Model = model
	return server
}

// gateFunc is mavgate with something in the way of its calls.
type gateFunc struct {
	harness.Server
	call func(ctx context.Context, tool string, arguments json.RawMessage) (harness.Reply, error)
}

func (g gateFunc) Call(ctx context.Context, tool string, arguments json.RawMessage) (harness.Reply, error) {
	return g.call(ctx, tool, arguments)
}
