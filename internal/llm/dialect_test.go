package llm_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mavgate/internal/llm"
)

func stream(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func deltas(finish string, list ...string) string {
	for i, d := range list {
		list[i] = `{"choices":[{"delta":` + d + `}]}`
	}
	return stream(append(list, `{"choices":[{"delta":{},"finish_reason":"`+finish+`"}]}`, "[DONE]")...)
}

// oddAnswers are those that the strict servers do not give. Each has its turn in brief, and a part of the next request.
var oddAnswers = []struct{ name, provider, answer, turn, replayed string }{
	{"whole, with redacted thinking", "anthropic",
		`{"content":[{"type":"redacted_thinking","data":"D"},{"type":"text","text":""},{"type":"tool_use","id":"t","name":"land","input":{"a":1.50},"caller":{"type":"direct"}}],
		"stop_reason":"tool_use","usage":{"input_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":300,"output_tokens":4}}`,
		`finished "" [{t land {"a":1.50}}] {321 20 300 4}`, `[{"type":"redacted_thinking","data":"D"},{"type":"tool_use","id":"t","name":"land","input":{"a":1.50},"caller":{"type":"direct"}}]`},
	{"the window is full", "anthropic", `{"content":[{"type":"text","text":"I"}],"stop_reason":"model_context_window_exceeded"}`, `truncated "I" [] {0 0 0 0}`, `"text":"I"`},
	{"whole", "openai",
		`{"status":"completed","error":null,"output":[{"type":"function_call","call_id":"c","name":"land","arguments":"{}"}],"usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":2,"cache_write_tokens":3},"output_tokens":4}}`,
		`finished "" [{c land {}}] {9 2 3 4}`, `{"type":"function_call","call_id":"c","name":"land","arguments":"{}"}`},
	{"items only as events", "openai",
		stream(`{"type":"response.output_item.done","item":{"type":"message","content":[{"type":"output_text","text":"Hi"}]}}`, `{"type":"response.completed","response":{"status":"completed"}}`),
		`finished "Hi" [] {0 0 0 0}`, `"type":"output_text"`},
	{"filtered", "openai", `{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}`, `refused "" [] {0 0 0 0}`, "(no answer)"},
	{"a blocked prompt", "gemini", `{"promptFeedback":{"blockReason":"OTHER"}}`, `refused "" [] {0 0 0 0}`, "(no answer)"},
	{"no id and no arguments", "gemini", `{"candidates":[{"content":{"parts":[{"functionCall":{"name":"land"}},{"text":"","thoughtSignature":"S"}]},"finishReason":"STOP"}]}`,
		`finished "" [{mg0001001 land {}}] {0 0 0 0}`, `{"text":"","thoughtSignature":"S"}],"role":"model"},{"parts":[{"functionResponse":{"name":"land"`},
	{"whole, with no ids, object arguments and stop", "compatible",
		`{"choices":[{"message":{"content":null,"reasoning":"R","tool_calls":[{"function":{"name":"a","arguments":{"x":1}}},{"function":{"name":"b"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"prompt_cache_hit_tokens":8}}`,
		`finished "" [{mg0001001 a {"x":1}} {mg0001002 b {}}] {9 8 0 0}`, `"reasoning":"R","role":"assistant","tool_calls":[{"function":{"arguments":"{\"x\":1}","name":"a"},"id":"mg0001001"`},
	{"every call is number 0", "compatible",
		deltas("stop", `{"tool_calls":[{"index":0,"id":"x","function":{"name":"a","arguments":"{}"}}]}`, `{"tool_calls":[{"index":0,"id":"y","function":{"name":"b","arguments":"{}"}}]}`,
			`{"tool_calls":[{"index":0,"function":{"name":"c","arguments":"{}"}}]}`, `{"tool_calls":[{"index":1,"id":"x","function":{"name":"d"},"extra_content":{"s":1}}]}`),
		`finished "" [{x a {}} {y b {}} {mg0001001 c {}} {mg0001002 d {}}] {0 0 0 0}`, `"extra_content":{"s":1}`},
	{"interleaved calls", "compatible",
		deltas("tool_calls", `{"tool_calls":[{"index":0,"id":"x","function":{"name":"a","arguments":"{"}},{"index":1,"id":"y","function":{"name":"b","arguments":"{\"b"}}]}`,
			`{"tool_calls":[{"index":0,"function":{"arguments":"}"}},{"index":1,"function":{"arguments":"\":1}"}}]}`),
		`finished "" [{x a {}} {y b {"b":1}}] {0 0 0 0}`, `"tool_call_id":"y"`},
	{"reasoning in pieces", "openrouter",
		": OPENROUTER PROCESSING\n\n" + deltas("stop", `{"reasoning_details":[{"type":"reasoning.text","text":"a","index":0}]}`, `{"reasoning_details":[{"type":"reasoning.text","text":"b","index":0}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","signature":"S","index":0},{"type":"reasoning.encrypted","data":"D","index":1}],"content":"Hi"}`),
		`finished "Hi" [] {0 0 0 0}`, `"reasoning_details":[{"type":"reasoning.text","text":"ab","index":0,"signature":"S"},{"type":"reasoning.encrypted","data":"D","index":1}]`},
	{"content in parts", "mistral", deltas("stop", `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]},{"type":"text","text":"Hi"}]}`),
		`finished "Hi" [] {0 0 0 0}`, `[{"thinking":[{"text":"Hm","type":"text"}],"type":"thinking"},{"text":"Hi","type":"text"}]`},
	{"reasoning in the text", "vllm", deltas("stop", `{"content":"<think>{x}</think>\nHi"}`), `finished "Hi" [] {0 0 0 0}`, "<think>"},
	{"a call in the text", "lmstudio", deltas("stop", `{"content":"[TOOL_REQUEST]{"}`), `broken "[TOOL_REQUEST]{" [] {0 0 0 0}`, "TOOL_REQUEST"},
	{"a call with no name", "compatible", deltas("stop", `{"tool_calls":[{"id":"x"}]}`), `broken "" [] {0 0 0 0}`, "(no answer)"},
	{"no reason to stop", "compatible", deltas("", `{"tool_calls":[{"id":"x","function":{"name":"a"}}]}`), `broken "" [] {0 0 0 0}`, "(no answer)"},
	{"calls without end", "llamacpp", strings.Repeat(stream(`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}}]}`), 300),
		`broken "" [] {0 0 0 0}`, "(no answer)"},
	{"a refusal", "compatible", deltas("stop", `{"refusal":"No."}`), `refused "" [] {0 0 0 0}`, "(no answer)"},
}

func TestOddAnswers(t *testing.T) {
	for _, c := range oddAnswers {
		var last []byte
		p, r := over(t, c.provider, transport(func(r *http.Request) (*http.Response, error) {
			last, _ = io.ReadAll(r.Body)
			return canned(http.StatusOK, c.answer)(r)
		})), task()
		turn := converse(t, p, &r)
		if got := fmt.Sprintf("%s %q %v %v", turn.Stop, turn.Text, turn.Calls, turn.Usage); got != c.turn {
			t.Errorf("%s, %s: got %s", c.provider, c.name, got)
		}
		if converse(t, p, &r); !strings.Contains(string(last), c.replayed) {
			t.Errorf("%s, %s: sent back %s", c.provider, c.name, last)
		}
	}
}

func TestADamagedAnswerIsAnErrorOrATurnThatCanGoBack(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		c := rapid.SampledFrom(oddAnswers).Draw(rt, "answer")
		pieces := strings.SplitAfter(c.answer, ":")
		at := rapid.IntRange(0, len(pieces)-1).Draw(rt, "at")
		pieces[at] = rapid.SampledFrom([]string{"", `null,"x":`, `[null],"x":`, `{},"x":`, `-1,"x":`, `"","x":`}).Draw(rt, "damage") + pieces[at]
		p := open(t, llm.Config{
			Model: c.provider + "/m", BaseURL: "http://llm.test", Retries: new(0), Getenv: func(string) string { return "k" }, Transport: canned(http.StatusOK, strings.Join(pieces, "")),
		})
		r := task()
		if turn, err := p.Complete(t.Context(), r); err == nil {
			r.Messages = append(r.Messages, llm.Message{Turn: &turn})
			if _, err := p.Complete(t.Context(), r); err != nil || turn.Stop != llm.Finished && turn.Calls != nil {
				rt.Fatalf("got %+v, and then %v", turn, err)
			}
		}
	})
}

func TestJSONIn(t *testing.T) {
	for text, want := range map[string]string{
		` {"a":"}"} `: `{"a":"}"}`, "Use {this}:\n```json\n{\"a\":1}\n```\nDone {}.": `{"a":1}`, `Here: {"a":{}} and so on`: `{"a":{}}`,
		"{\"a\":\"```{}\"} Bye.": "{\"a\":\"```{}\"}", `Cut: {"a":{"b":1},`: `{"a":{"b":1},`, "No.": "No.", "": "",
	} {
		if got := llm.JSONIn(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
