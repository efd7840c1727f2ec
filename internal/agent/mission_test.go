package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/agent"
	"mavgate/internal/config"
	"mavgate/internal/harness"
	"mavgate/internal/llm"
	"mavgate/internal/llm/llmtest"
	"mavgate/internal/tools"
)

var square = []string{
	"takeoff", `{"altitude_m":5,"arm":true,"confirm":true}`, "wait", "{}",
	"start_mission", `{"pattern":{"shape":"square","length_m":20}}`, "wait", "{}",
	"land", "{}", "wait", "{}",
}

// traced flies the run, and gives its trace as it is read back.
func (r *rig) traced() (events []harness.Event, file string) {
	r.Helper()
	trace, err := harness.CreateTrace(r.TempDir(), llmtest.Key)
	r.must(err)
	r.OnEvent = trace.Write
	r.ends(agent.Fly(r.ctx, r.Run), harness.Finished, "")
	r.must(trace.Close())
	events, err = harness.ReadTrace(trace.Path())
	r.must(err)
	return events, trace.Path()
}

func turnsIn(events []harness.Event) int {
	return len(slices.DeleteFunc(slices.Clone(events), func(e harness.Event) bool { return e.Kind != harness.Turned }))
}

func TestEveryAdapterFliesASquareInSevenTurns(t *testing.T) {
	var replies []llmtest.Reply
	for call := range slices.Chunk(square, 2) {
		reply := do(call...)
		reply.Reasoning, reply.Delay = "Next comes "+call[0], time.Second
		replies = append(replies, reply)
	}
	for _, provider := range llmtest.Formats {
		for _, firmware := range []string{"ardupilot", "px4"} {
			t.Run(provider+"/"+firmware, func(t *testing.T) {
				with(t, config.Options{Sim: &firmware}, func(r *rig) {
					server := r.strict(provider, patient(append(replies, say("Landed."))...))
					events, _ := r.traced()
					r.home(r.sim)
					o := events[len(events)-1].Outcome
					if far := r.sim.Truth().MaxFromHome; far < 27 || turnsIn(events) != 7 || o.Claim != "Landed." || !o.Final.Down() || o.Refusals != 0 || o.Secured != "" {
						r.Errorf("%d turns, %.0f m out, and %+v", turnsIn(events), far, o)
					}
					if o.Usage != server.Usage() || o.Usage.Cached < o.Usage.Input*3/4 {
						r.Errorf("counted %+v, and the server %+v; want the same, and most of it cached", o.Usage, server.Usage())
					}
				})
			})
		}
	}
}

func TestATraceHoldsNoKeyAndFliesAgain(t *testing.T) {
	var events []harness.Event
	with(t, config.Options{}, func(r *rig) {
		r.Task = "Fly. My key is " + llmtest.Key
		r.strict("anthropic", patient(do(square...), say("Landed.")))
		var file string
		events, file = r.traced()
		text, err := os.ReadFile(file)
		if r.must(err); strings.Contains(string(text), llmtest.Key) || events[0].Text != "Fly. My key is [hidden]" || turnsIn(events) != 2 {
			r.Errorf("the trace is:\n%s", text)
		}
	})
	with(t, config.Options{}, func(r *rig) {
		replay, err := harness.NewReplay(events)
		r.must(err)
		r.Model = replay
		r.ends(agent.Fly(r.ctx, r.Run), harness.Finished, "")
		r.home(r.sim)
		r.ends(agent.Fly(r.ctx, r.Run), harness.ProviderFailed, "the trace ends after 2 turns")
	})
}

func TestADamagedTraceIsRefusedAndACutOneIsRead(t *testing.T) {
	const head, event = `{"format":"mavgate-trace","version":1}` + "\n", `{"kind":"start","text":"Fly."}` + "\n"
	for text, want := range map[string]string{
		head + event + `{"kind":"tu`: "", "\ufeff" + strings.ReplaceAll(head+event+"\n", "\n", "\r\n"): "",
		"": "not a trace", event: "not a trace", strings.Replace(head, "1", "2", 1): "version 2",
		head + event + `{"kind":NaN}`: "line 3", head + "{\n" + event: "line 2", head + `{"kind":"turn"}` + "\n" + event: "line 2",
	} {
		file := t.TempDir() + "/trace.jsonl"
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		events, err := harness.ReadTrace(file)
		if want == "" && (err != nil || len(events) != 1) || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, %v; want %q", text, events, err, want)
		}
	}
}

func TestASmallContextTakesTheMinimalToolsetAndRefusesTheCore(t *testing.T) {
	list := tools.List([]string{"drone"}, tools.Minimal)
	listed, _ := json.Marshal(list)
	if t.Log(len(listed), "bytes"); len(listed) >= 5000 || !strings.Contains(string(listed), `"name":"hold"`) || !strings.Contains(string(listed), `"name":"land"`) {
		t.Errorf("the minimal list has %d bytes: %s", len(listed), listed)
	}
	for _, provider := range []string{"ollama", "compatible"} {
		with(t, config.Options{}, func(r *rig) {
			server := r.strict(provider, patient(launch))
			if server.Window = 4096; provider == "compatible" {
				r.Budget.Context = 4096
			}
			r.ends(agent.Fly(r.ctx, r.Run), map[string]harness.End{"ollama": harness.ProviderFailed, "compatible": harness.Failed}[provider], "--toolsets minimal")
			r.neverArmed()
		})
	}
	with(t, config.Options{Toolsets: []string{tools.Minimal}}, func(r *rig) {
		replies := []llmtest.Reply{launch}
		for range 12 {
			replies = append(replies, do("move", `{"forward_m":2}`), do("wait", "{}"))
		}
		server := r.strict("ollama", patient(append(replies, landing, say("Done."))...))
		server.Window = 4096 // a longer prompt fails the test
		r.ends(agent.Fly(r.ctx, r.Run), harness.Finished, "")
		if got := r.sim.Truth(); len(r.Gate.Tools()) != len(list) || got.Armed || got.FromHome < 21 || r.count(harness.Noted, "afresh") == 0 || r.count(harness.Told, "") > 0 {
			r.Errorf("with %d tools and %d fresh starts, the vehicle is %+v", len(r.Gate.Tools()), r.count(harness.Noted, "afresh"), got)
		}
	})
}

func TestAFullConversationStartsAfreshAndIsNeverTrimmed(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		r.Task, r.Budget.Context = "Count the sheep.", 9000
		replies := []llmtest.Reply{launch, {Text: "I see 17 sheep.", Calls: do("get_telemetry", "{}").Calls}}
		for i := range 30 {
			replies = append(replies, do("set_yaw", fmt.Sprintf(`{"heading_deg":%d}`, i*10), "get_telemetry", "{}"))
		}
		r.ends(r.fly(append(replies, landing, say("17."))...), harness.Finished, "")
		fresh := 0
		for i, s := range r.seen[1:] {
			before := r.seen[i]
			if size := llm.Estimate(llm.Request{System: s.System, Tools: s.Tools, Messages: s.Messages}); size > 9000 || s.System != before.System {
				r.Errorf("request %d has %d tokens, or another system text", i+1, size)
			}
			if len(s.Messages) == 1 {
				if fresh++; fresh == 1 {
					r.contains(textOf(s), "17 sheep", "command 1 accepted: takeoff")
				}
				r.contains(textOf(s), "Count the sheep.", "in the air at", "results of your last turn")
			} else if !strings.HasPrefix(textOf(s), textOf(before)) {
				r.Errorf("request %d changes what came before it", i+1)
			}
		}
		if fresh < 2 || fresh > 8 {
			r.Errorf("%d fresh starts", fresh)
		}
	})
}

func TestAProviderThatFindsThePromptTooLongGetsAFreshOne(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		r.ends(r.fly(launch, llmtest.Reply{Status: 413}, landing, say("Down.")), harness.Finished, "")
		if r.home(r.sim); len(r.seen[2].Messages) != 1 {
			r.Errorf("the retry has %d messages", len(r.seen[2].Messages))
		}
	})
}

func TestAChatKeepsItsConversationAndGivesEachLineABudget(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		lines := []string{"Go up.", "Come down."}
		r.Task, r.Budget.Turns = "", 2
		r.Next = func(context.Context) (line string, more bool) {
			if more = len(lines) > 0; more {
				line, lines = lines[0], lines[1:]
			}
			return line, more
		}
		o := r.fly(launch, say("Up."), landing, say("Down."))
		r.ends(o, harness.Finished, "")
		r.contains(r.heard(), "Go up.", "Come down.\n\n[harness] The aircraft is in the air at")
		if r.home(r.sim); o.Turns != 4 || o.Claim != "Down." {
			r.Errorf("got %+v", o)
		}
	})
}

// BenchmarkTurn is all that lies between a model's answer and its next request, over a run of 50 turns: the books, the trace,
// the call through MCP with mavgate's own work on it, and the adapter's encoding of the conversation and reading of the answer.
func BenchmarkTurn(b *testing.B) {
	const turns = 50
	r := newRig(b, config.Options{})
	trace, err := harness.CreateTrace(b.TempDir())
	r.must(err)
	defer trace.Close()
	r.OnEvent = trace.Write
	var serving time.Duration
	server := llmtest.NewServer(b, "anthropic", func(s llmtest.Seen) llmtest.Reply {
		if s.Turn == turns-1 {
			return say("Done.")
		}
		return do("wait", `{"seconds":0}`)
	})
	c := server.Config()
	c.Transport = llmtest.InMemory(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		start := time.Now()
		server.ServeHTTP(w, request)
		serving += time.Since(start)
	}))
	r.Model, err = llm.Open(c)
	r.must(err)
	for b.Loop() {
		if o := agent.Fly(r.ctx, r.Run); o.Turns != turns {
			b.Fatalf("got %+v", o)
		}
	}
	b.ReportMetric((b.Elapsed()-serving).Seconds()*1000/float64(b.N*turns), "ms/turn")
}
