package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

const (
	maxCalls = 256
	// inContent is the key for reasoning that came as a part of the content.
	inContent = "content"
)

func (chat) reader(say func(string), newID func() string) reader {
	return &chatReader{say: say, newID: newID}
}

// chatDelta is a piece of a message, or all of one.
type chatDelta struct {
	Content          json.RawMessage
	Refusal          string
	Reasoning        *string
	ReasoningContent *string           `json:"reasoning_content"`
	Details          []json.RawMessage `json:"reasoning_details"`
	Calls            []struct {
		Index    *int
		ID       string
		Extra    json.RawMessage `json:"extra_content"`
		Function struct {
			Name      string
			Arguments json.RawMessage
		}
	} `json:"tool_calls"`
}

type chatCall struct {
	index     int
	id, name  string
	arguments []byte
	// extra holds Gemini's signature.
	extra json.RawMessage
}

type chatReader struct {
	say                      func(string)
	newID                    func() string
	text, reasoning, refusal strings.Builder
	// reasoningKey is the server's name for the reasoning, under which it goes back.
	reasoningKey string
	details      []node
	calls        []*chatCall
	finish       string
	usage        Usage
	ended        bool
}

func (r *chatReader) event(data []byte) (bool, error) {
	if string(data) == "[DONE]" {
		r.ended = true
		return true, nil
	}
	err := r.whole(data)
	return len(r.calls) > maxCalls, err
}

func (r *chatReader) whole(data []byte) error {
	var chunk struct {
		Choices []struct {
			Delta, Message *chatDelta
			Finish         string `json:"finish_reason"`
		}
		Usage *struct {
			Input   int `json:"prompt_tokens"`
			Output  int `json:"completion_tokens"`
			Hits    int `json:"prompt_cache_hit_tokens"`
			Details struct {
				Cached  int `json:"cached_tokens"`
				Written int `json:"cache_write_tokens"`
			} `json:"prompt_tokens_details"`
		}
	}
	if err := json.Unmarshal(data, &chunk); err != nil {
		return err
	}
	if u := chunk.Usage; u != nil {
		r.usage = Usage{u.Input, max(u.Details.Cached, u.Hits), u.Details.Written, u.Output}
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	r.finish = cmp.Or(choice.Finish, r.finish)
	r.ended = r.finish != "" || choice.Delta == nil && choice.Message != nil
	if d := cmp.Or(choice.Delta, choice.Message); d != nil {
		r.addWords(d)
		r.addCalls(d, choice.Delta != nil)
	}
	return nil
}

func (r *chatReader) addWords(d *chatDelta) {
	parts := []string{textOf(d.Content)}
	for _, data := range listOf(d.Content) { // Mistral's reasoning models send parts
		part := parseNode(data)
		parts = append(parts, textOf(part.get("text")))
		for _, thought := range listOf(part.get("thinking")) {
			r.reasoningKey = inContent
			r.reasoning.WriteString(textOf(parseNode(thought).get("text")))
		}
	}
	text := strings.Join(parts, "")
	r.text.WriteString(text)
	r.say(text)
	r.refusal.WriteString(d.Refusal)
	if d.ReasoningContent != nil {
		r.reasoningKey = "reasoning_content"
		r.reasoning.WriteString(*d.ReasoningContent)
	} else if d.Reasoning != nil {
		r.reasoningKey = cmp.Or(r.reasoningKey, "reasoning")
		r.reasoning.WriteString(*d.Reasoning)
	}
	for _, detail := range d.Details {
		r.addDetail(parseNode(detail))
	}
}

// addDetail joins the pieces of one of OpenRouter's reasoning blocks, whose signature covers the whole text.
func (r *chatReader) addDetail(piece node) {
	last := len(r.details) - 1
	same := func(key string) bool { return string(r.details[last].get(key)) == string(piece.get(key)) }
	if last < 0 || !same("type") || !same("index") || piece.get("data") != nil || textOf(r.details[last].get("signature")) != "" {
		r.details = append(r.details, piece)
		return
	}
	for _, m := range piece {
		if m.key == "text" || m.key == "summary" {
			m.value = raw(textOf(r.details[last].get(m.key)) + textOf(m.value))
		}
		if present(m.value) {
			r.details[last] = r.details[last].with(m.key, m.value)
		}
	}
}

func (r *chatReader) addCalls(d *chatDelta, streamed bool) {
	for _, piece := range d.Calls {
		var call *chatCall
		for _, c := range r.calls {
			if piece.Index == nil || *piece.Index == c.index {
				call = c
			}
		}
		// Some servers number every call 0, or none.
		another := call != nil && (piece.ID != "" && call.id != "" && piece.ID != call.id ||
			piece.Function.Name != "" && present(piece.Function.Arguments) && json.Valid(call.arguments) && (piece.ID == "" || piece.Index == nil))
		if call == nil || another || !streamed {
			call = &chatCall{index: *cmp.Or(piece.Index, new(0))}
			if r.calls = append(r.calls, call); len(r.calls) > maxCalls {
				r.finish, r.ended = "too many calls", true // a model that repeats itself, and no fault of the server's
				return
			}
		}
		call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Function.Name)
		call.arguments = append(call.arguments, argumentsOf(piece.Function.Arguments)...)
		if present(piece.Extra) {
			call.extra = piece.Extra
		}
	}
}

func (r *chatReader) turn() (Turn, bool) {
	t := Turn{
		Text: r.text.String(), Reasoning: r.reasoning.String(), Usage: r.usage,
		Stop: stopFor(r.finish, "stop tool_calls", "length model_length", "content_filter"), Why: cmp.Or(r.finish, "no reason is given"),
	}
	message := fields{"role": "assistant", "content": t.Text}
	if r.reasoningKey == inContent {
		message["content"] = append([]fields{{"type": "thinking", "thinking": chat{}.parts(t.Reasoning, nil)}}, chat{}.parts(t.Text, nil)...)
	} else if r.reasoningKey != "" {
		message[r.reasoningKey] = t.Reasoning
	}
	var details []json.RawMessage
	for _, d := range r.details {
		details = append(details, d.json())
		message["reasoning_details"] = details
	}
	var calls []fields
	for _, c := range r.calls {
		if c.id == "" || slices.ContainsFunc(t.Calls, func(earlier Call) bool { return earlier.ID == c.id }) {
			c.id = r.newID()
		}
		t.Calls = append(t.Calls, Call{c.id, c.name, string(c.arguments)})
		call := chat{}.call(t.Calls[len(t.Calls)-1])
		if c.extra != nil {
			call["extra_content"] = c.extra
		}
		calls = append(calls, call)
		message["tool_calls"] = calls
	}
	t.Raw = raw(message)
	// A server with no parser for this model leaves its reasoning and its calls in the text.
	if thought, rest, ok := strings.Cut(t.Text, "</think>"); ok && strings.HasPrefix(strings.TrimSpace(thought), "<think>") {
		t.Reasoning, t.Text = t.Reasoning+strings.TrimSpace(strings.Replace(thought, "<think>", "", 1)), strings.TrimSpace(rest)
	}
	switch {
	case r.refusal.Len() > 0:
		t.Stop, t.Why = Refused, "refusal "+r.refusal.String()
	case t.Stop == Finished && calls == nil && mentions(t.Text, "<tool_call>", "[tool_request]", "[tool_calls]"):
		t.Stop, t.Why = Broken, "a call came as text, which the server could not parse"
	}
	return t, r.ended
}
