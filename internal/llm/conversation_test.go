package llm_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"mavgate/internal/llm"
	"mavgate/internal/llm/llmtest"
)

var (
	png   = []byte("\x89PNG\r\n\x1a\n a picture")
	jpeg  = []byte("\xff\xd8\xff another")
	tools = []llm.Tool{
		{Name: "takeoff", Description: "Up to <50> m & hold.", Schema: json.RawMessage(`{"type":"object","properties":{"altitude_m":{"type":"number","maximum":50}}}`)},
		{Name: "look", Description: "From another server.", Schema: json.RawMessage(`{"anyOf":[{"properties":{"b":{"type":"string"}}},{"properties":{"a":{"type":"string"}}}]}`)},
		{Name: "land", Description: "It has no schema."},
	}
)

func task() llm.Request {
	return llm.Request{System: "You fly a drone.", Tools: tools, Messages: []llm.Message{{Text: "Take off."}}}
}

func open(t testing.TB, c llm.Config) llm.Provider {
	t.Helper()
	p, err := llm.Open(c)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// eachProvider runs on virtual time.
func eachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	for _, p := range llm.Providers() {
		t.Run(p.Name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, p.Name) }) })
	}
}

// converse asks for a turn, and answers its calls as a harness would.
func converse(t testing.TB, p llm.Provider, r *llm.Request) llm.Turn {
	t.Helper()
	turn, err := p.Complete(t.Context(), *r)
	if err != nil {
		t.Fatal(err)
	}
	next := llm.Message{Text: "Go on."}
	for _, c := range turn.Calls {
		result := llm.Result{CallID: c.ID, Name: c.Name, Text: "did " + c.Name, IsError: c.Name == "land"}
		if next.Text = ""; c.Name == "look" {
			result.Images = [][]byte{png}
		}
		next.Results = append(next.Results, result)
	}
	r.Messages = append(r.Messages, llm.Message{Turn: &turn}, next)
	return turn
}

func TestAConversationKeepsItsReasoningAndItsCache(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		first := llmtest.Do("takeoff", `{"altitude_m":10}`, "land", "")
		first.Text, first.Reasoning = "Höhe <10> m 🚁", "It is clear."
		s := llmtest.NewServer(t, provider, llmtest.Sequence(first, llmtest.Do("look", `{"a":"x"}`), llmtest.Say("Done.")))
		p, r := open(t, s.Config()), task()
		var heard []string
		r.OnText, r.Messages[0].Images = func(piece string) { heard = append(heard, piece) }, [][]byte{jpeg}

		one := converse(t, p, &r)
		want := []llm.Call{{ID: "c00000000", Name: "takeoff", Arguments: `{"altitude_m":10}`}, {ID: "c00000001", Name: "land", Arguments: "{}"}}
		if one.Text != first.Text || one.Reasoning != first.Reasoning || one.Stop != llm.Finished || !slices.Equal(one.Calls, want) {
			t.Errorf("got %+v", one)
		}
		if len(heard) < 2 || strings.Join(heard, "") != first.Text {
			t.Errorf("heard %q", heard)
		}
		two, three := converse(t, p, &r), converse(t, p, &r)
		if one.Usage.Cached != 0 || two.Usage.Cached != one.Usage.Input || three.Usage.Cached != two.Usage.Input {
			t.Errorf("each request must find all of the last one cached: %+v, %+v, %+v", one.Usage, two.Usage, three.Usage)
		}
		if sum := one.Usage.Add(two.Usage).Add(three.Usage); sum != s.Usage() {
			t.Errorf("counted %+v; the server counted %+v", sum, s.Usage())
		}

		seen := s.Requests()[2]
		var images [][]byte
		for _, m := range seen.Messages {
			images = append(images, m.Images...)
			for _, result := range m.Results {
				images = append(images, result.Images...)
			}
		}
		if results := seen.Messages[2].Results; results[0].IsError || !results[1].IsError || results[0].Text != "did takeoff" {
			t.Errorf("the results arrived as %+v", results)
		}
		if seen.System != r.System || seen.Messages[1].Turn.Reasoning != first.Reasoning || !reflect.DeepEqual(images, [][]byte{jpeg, png}) {
			t.Errorf("the server saw %+v", seen)
		}
		if got := string(seen.Tools[1].Schema); got != `{"type":"object","properties":{"b":{"type":"string"},"a":{"type":"string"}}}` {
			t.Errorf("the alternatives became %s", got)
		}
	})
}

func TestEveryBadTurnCanBeSentBack(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		var replies []llmtest.Reply
		for _, stop := range []llm.Stop{llm.Truncated, llm.Refused, llm.Broken} {
			r := llmtest.Do("takeoff", `{"altitude_m":1}`)
			r.Stop = stop
			replies = append(replies, r)
		}
		malformed := []string{`{"altitude_m":`, `[1]`, `null`, `{"a":1} {"b":2}`}
		for _, arguments := range malformed {
			replies = append(replies, llmtest.Do("takeoff", arguments))
		}
		replies = append(replies, llmtest.Reply{Reasoning: "Only thoughts."}, llmtest.Say(" \n"), llmtest.Say("Done."))
		p, r := open(t, llmtest.NewServer(t, provider, llmtest.Sequence(replies...)).Config()), task()
		for i, reply := range replies {
			switch turn := converse(t, p, &r); {
			case reply.Stop != "":
				if turn.Stop != reply.Stop || turn.Calls != nil || turn.Why == "" {
					t.Errorf("a %s turn came as %+v", reply.Stop, turn)
				}
			case reply.Calls == nil:
			case provider == "gemini":
				if turn.Stop != llm.Broken || turn.Why != "MALFORMED_FUNCTION_CALL" {
					t.Errorf("got %+v", turn)
				}
			case turn.Calls[0].Arguments != reply.Calls[0].Arguments:
				t.Errorf("reply %d: the arguments came as %q", i, turn.Calls[0].Arguments)
			}
		}
	})
}

func TestSchemasAreEnforcedWhereTheyCanBe(t *testing.T) {
	const (
		closed   = `{"type":"object","properties":{"z":{"type":"number","maximum":1},"minimum":{"type":"array","items":{"type":"object","properties":{"b":{"type":"string"}},"required":["b"]}}},"required":["z","minimum"]}`
		optional = `{"type":"object","properties":{"z":{"type":"number"}}}`
		freeForm = `{"type":"object","properties":{"steps":{"type":"array","items":{"type":"object","properties":{"arguments":{"type":"object"}},"required":["arguments"]}}},"required":["steps"],"additionalProperties":false}`
		list     = `{"type":"array","items":{"type":"string"}}`
		narrowed = `{"type":"object","properties":{"z":{"type":"number"},"minimum":{"type":"array","items":{"type":"object","properties":{"b":{"type":"string"}},"required":["b"],"additionalProperties":false}}},"required":["z","minimum"],"additionalProperties":false}`
	)
	for provider, want := range map[string][4]string{
		"anthropic":  {narrowed, `{"type":"object","properties":{"z":{"type":"number"}},"additionalProperties":false}`},
		"openai":     {narrowed, optional, freeForm},
		"gemini":     {closed, optional},
		"compatible": {narrowed, optional, freeForm},
		"deepseek":   {},
	} {
		s := llmtest.NewServer(t, provider, llmtest.Sequence(llmtest.Say("{}")))
		for i, schema := range []string{closed, optional, freeForm, list} {
			converse(t, open(t, s.Config()), &llm.Request{Schema: json.RawMessage(schema), Messages: task().Messages})
			if seen := s.Requests()[i]; string(seen.Schema) != want[i] || strings.Count(seen.System, schema) != 1 {
				t.Errorf("%s, schema %d: it enforces %s, and is told %q", provider, i, seen.Schema, seen.System)
			}
		}
	}
}

func TestWhatAModelCannotTakeIsLeftOutFromThenOn(t *testing.T) {
	s := llmtest.NewServer(t, "compatible", func(s llmtest.Seen) llmtest.Reply {
		switch {
		case s.Schema != nil:
			return llmtest.Reply{Status: 400, Text: "response_format is not supported"}
		case slices.ContainsFunc(s.Messages, func(m llm.Message) bool { return m.Images != nil }):
			return llmtest.Reply{Status: 400, Text: "this model takes no image input"}
		}
		return llmtest.Do("look", "{}")
	})
	p, r := open(t, s.Config()), task()
	r.Schema = json.RawMessage(`{"type":"object"}`)
	for range 3 {
		converse(t, p, &r)
	}
	if seen := s.Requests(); len(seen) != 5 || !strings.Contains(seen[4].Last().Results[0].Text, "picture is left out") || r.Messages[2].Results[0].Images == nil {
		t.Errorf("%d requests; the last ends in %+v", len(seen), seen[len(seen)-1].Last())
	}
	// A picture that is the question itself is never dropped.
	if _, err := p.Complete(t.Context(), llm.Request{Messages: []llm.Message{{Text: "What is this?", Images: [][]byte{png}}}}); !errors.Is(err, llm.ErrRequest) {
		t.Errorf("got %v", err)
	}
}

// objections collects what a server would fail a test for.
type objections struct {
	testing.TB
	list []string
}

func (o *objections) Errorf(format string, args ...any) {
	o.list = append(o.list, fmt.Sprintf(format, args...))
}

func TestTheStrictServersRejectWhatTheRealOnesDo(t *testing.T) {
	for _, c := range []struct{ provider, old, new, want string }{
		{"anthropic", `"stream"`, `"temperature":0,"stream"`, "temperature"},
		{"anthropic", `"signature":"`, `"signature":"x`, "invalid signature"},
		{"anthropic", "Take off.", "Take off!", "invalid signature"},
		{"anthropic", "You fly", "We fly", "invalid signature"},
		{"anthropic", `"max_tokens":16384,`, "", "required"},
		{"anthropic", `"tool_use_id":"c`, `"tool_use_id":"x`, "each call needs one result"},
		{"anthropic", `"input_schema":{`, `"strict":true,"input_schema":{`, "strict"},
		{"openai", `"parameters":{`, `"parameters":{"oneOf":[],`, "root"},
		{"anthropic", `,"additionalProperties":false`, "", "additionalProperties"},
		{"anthropic", `"boolean"`, `"number","minimum":0`, "takes none of"},
		{"openai", `"strict":false,`, "", "would be strict"},
		{"openai", `"store":false,`, "", "stored"},
		{"openai", `"stream"`, `"temperature":0,"stream"`, "temperature"},
		{"openai", `"encrypted_content"`, `"status"`, "encrypted_content"},
		{"openai", `"phase":"commentary",`, "", "phase"},
		{"openai", `"required":["ok"],`, "", "optional"},
		{"gemini", `,"thoughtSignature"`, `,"text"`, "thought_signature"},
		{"gemini", `"parametersJsonSchema"`, `"parameters"`, "parameters"},
		{"gemini", `"name":"takeoff","response"`, `"name":"land","response"`, "each call needs one result"},
		{"compatible", `"reasoning_content":"Hm.",`, "", "has been changed"},
		{"compatible", `"arguments":"{}"`, `"arguments":"{"`, "invalid tool call arguments"},
		{"compatible", `"role":"tool"`, `"role":"user"`, "each call needs one result"},
	} {
		reply := llmtest.Do("takeoff", "{}")
		reply.Text, reply.Reasoning = "Up.", "Hm."
		found := &objections{TB: t}
		s := llmtest.NewServer(found, c.provider, llmtest.Sequence(reply))
		config, r := s.Config(), task()
		r.Schema = json.RawMessage(`{"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"]}`)
		converse(t, open(t, config), &r)
		config.Transport = llmtest.InMemory(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(strings.NewReader(strings.Replace(string(body), c.old, c.new, 1)))
			s.ServeHTTP(w, r)
		}))
		if _, err := open(t, config).Complete(t.Context(), r); !strings.Contains(strings.Join(found.list, " "), c.want) {
			t.Errorf("%+v: got %v, with objections %q", c, err, found.list)
		}
	}
}

// BenchmarkTurn is the adapter's own work on the 30th turn of a flight with 26 tools.
func BenchmarkTurn(b *testing.B) {
	for _, provider := range llmtest.Formats {
		b.Run(provider, func(b *testing.B) {
			s := llmtest.NewServer(b, provider, llmtest.Sequence(llmtest.Do("takeoff", `{"altitude_m":10}`)))
			config, r := s.Config(), task()
			r.Tools = nil
			for i := range 26 {
				r.Tools = append(r.Tools, llm.Tool{Name: fmt.Sprint("tool", i), Description: strings.Repeat("words ", 85), Schema: tools[0].Schema})
			}
			var stream strings.Builder
			config.Transport = transport(func(r *http.Request) (*http.Response, error) {
				resp, err := llmtest.InMemory(s).RoundTrip(r)
				stream.Reset()
				resp.Body = io.NopCloser(io.TeeReader(resp.Body, &stream))
				return resp, err
			})
			for p := open(b, config); len(r.Messages) < 60; {
				converse(b, p, &r)
				r.Messages[len(r.Messages)-1].Results[0].Text = strings.Repeat(`"key":1.5,`, 50)
			}
			config.Transport = canned(200, stream.String())
			p := open(b, config)
			for b.Loop() {
				if _, err := p.Complete(b.Context(), r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// canned gives every request one answer. Headers come as names and values.
func canned(status int, body string, headers ...string) transport {
	return func(*http.Request) (*http.Response, error) {
		h := http.Header{}
		for pair := range slices.Chunk(headers, 2) {
			h.Set(pair[0], pair[1])
		}
		return &http.Response{StatusCode: status, Header: h, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}
