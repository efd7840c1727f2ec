package llm_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"mavgate/internal/llm"
	"mavgate/internal/llm/llmtest"
)

// TestLive costs money, so it needs MAVGATE_LIVE_MODELS as well as a key: a list of PROVIDER/NAME[=BASE_URL].
func TestLive(t *testing.T) {
	models := strings.Fields(strings.ReplaceAll(os.Getenv("MAVGATE_LIVE_MODELS"), ",", " "))
	if len(models) == 0 {
		t.Skip("MAVGATE_LIVE_MODELS names no model")
	}
	for _, entry := range models {
		model, baseURL, _ := strings.Cut(entry, "=")
		t.Run(model, func(t *testing.T) { examine(t, llm.Config{Model: model, BaseURL: baseURL}) })
	}
}

// TestTheLiveTestCanPass also takes each format over a real socket.
func TestTheLiveTestCanPass(t *testing.T) {
	for _, provider := range llmtest.Formats {
		s := llmtest.NewServer(t, provider, llmtest.Sequence(llmtest.Do("get_battery", "{}"), llmtest.Say("73%."), llmtest.Say(`{"sum":5}`),
			llmtest.Say(`{"steps":[{"arguments":{"altitude_m":7}}]}`)))
		c := s.Config()
		c.BaseURL, c.Transport = s.Listen(), nil
		examine(t, c)
	}
}

// examine asks for a call, sends the turn back with its result, and asks for a closed and a free-form schema.
func examine(t *testing.T, c llm.Config) {
	p := open(t, c)
	r := llm.Request{
		System: "You watch a drone. Use the tools.", Tools: []llm.Tool{{Name: "get_battery", Description: "The battery's charge."}},
		Messages: []llm.Message{{Text: "How full is the battery? Answer in digits."}},
	}
	if _, err := llm.Prepare(t.Context(), p, r); err != nil {
		t.Fatal(err)
	}
	if turn := converse(t, p, &r); len(turn.Calls) != 1 || turn.Usage.Input == 0 || turn.Usage.Output == 0 {
		t.Fatalf("want one call, and its cost; got %+v", turn)
	}
	r.Messages[2].Results[0].Text = `{"remaining_percent":73}`
	if turn := converse(t, p, &r); !strings.Contains(turn.Text, "73") {
		t.Errorf("want the charge; got %+v", turn)
	}
	for _, q := range []struct{ question, schema, want string }{
		{"Add 2 and 3.", `{"type":"object","properties":{"sum":{"type":"integer","minimum":0}},"required":["sum"]}`, `"sum":5`},
		{"Give one step, whose argument altitude_m is 7.",
			`{"type":"object","properties":{"steps":{"type":"array","items":{"type":"object","properties":{"arguments":{"type":"object"}},"required":["arguments"]}}},"required":["steps"]}`, `"altitude_m":7`},
	} {
		turn := converse(t, p, &llm.Request{Schema: json.RawMessage(q.schema), Messages: []llm.Message{{Text: q.question}}})
		if !strings.Contains(strings.Join(strings.Fields(llm.JSONIn(turn.Text)), ""), q.want) {
			t.Errorf("want %s; got %+v", q.want, turn)
		}
	}
}
