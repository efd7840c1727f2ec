package llmtest

import (
	"cmp"
	"encoding/json"
	"strings"

	"mavgate/internal/llm"
)

type chat struct{ bearer }

type chatMessage struct {
	Role      string
	Content   json.RawMessage
	Reasoning string `json:"reasoning_content"`
	CallID    string `json:"tool_call_id"`
	Calls     []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

func (f chat) read(x *exchange) error {
	var req struct {
		Model       string
		Messages    []json.RawMessage
		Tools       json.RawMessage
		Stream      bool
		Temperature float64
		MaxTokens   int    `json:"max_tokens"`
		Effort      string `json:"reasoning_effort"`
		Options     object `json:"stream_options"`
		Format      *struct {
			Type   string
			Schema namedSchema `json:"json_schema"`
		} `json:"response_format"`
	}
	var tools []struct {
		Type     string
		Function struct {
			Name, Description string
			Schema            json.RawMessage `json:"parameters"`
		}
	}
	err := decode(x.body, &req)
	err = cmp.Or(err,
		demand(x.URL.Path == "/v1/chat/completions" && req.Model != "" && req.Stream, "wrong path, or no model or stream"),
		demand((req.Options["include_usage"] == true) != (x.provider.Name == "mistral"), "all but Mistral need stream_options, and it takes none"))
	if req.Tools != nil {
		err = cmp.Or(err, decode(req.Tools, &tools))
	}
	for _, t := range tools {
		x.seen.Tools, err = append(x.seen.Tools, llm.Tool(t.Function)), cmp.Or(err, demand(t.Type == "function", "unknown type of tool"))
	}
	x.prefix = append([]json.RawMessage{req.Tools}, req.Messages...)
	previous := ""
	for _, data := range req.Messages {
		var m chatMessage
		err = cmp.Or(err, decode(data, &m))
		err = cmp.Or(err, f.message(x, m, data), demand(m.Role != "system" || previous == "", "the system message must come first"),
			demand(x.provider.Name != "mistral" || previous != "tool" || m.Role != "user", "unexpected role user after role tool"))
		previous = m.Role
	}
	switch {
	case req.Format == nil:
		return err
	case req.Format.Type == "json_object":
		return cmp.Or(err, demand(strings.Contains(strings.ToLower(x.seen.System), "json"), "the prompt must ask for JSON"))
	}
	return cmp.Or(err, demand(req.Format.Type == "json_schema" && x.provider.Name != "deepseek", "this response_format is unavailable"), x.takeSchema(req.Format.Schema))
}

func (f chat) message(x *exchange, m chatMessage, asSent json.RawMessage) error {
	text, images, err := f.words(m.Content)
	err = cmp.Or(err, demand(images == nil || m.Role == "user", "only the user sends images"), demand(text != "" || images != nil || m.Calls != nil, "a message is empty"))
	switch m.Role {
	case "system":
		x.seen.System = text
	case "user":
		x.addWords(text, images...)
	case "tool":
		return cmp.Or(err, x.addResult(llm.Result{CallID: m.CallID, Text: text, IsError: readsAsError(text)}))
	default:
		t := llm.Turn{Text: text, Reasoning: m.Reasoning}
		for _, c := range m.Calls {
			t.Calls = append(t.Calls, llm.Call{ID: c.ID, Name: c.Function.Name, Arguments: c.Function.Arguments})
			err = cmp.Or(err, demand(isObject([]byte(c.Function.Arguments)), "invalid tool call arguments"))
		}
		return cmp.Or(err, demand(m.Role == "assistant", "unknown role %q", m.Role), x.addTurn(t, asSent))
	}
	return err
}

func (chat) words(content json.RawMessage) (text string, images [][]byte, err error) {
	if json.Unmarshal(content, &text) == nil {
		return text, nil, nil
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	err = decode(content, &parts)
	for _, p := range parts {
		if text += p.Text; p.Type != "text" {
			image, bad := readDataURL(p.Image.URL)
			images, err = append(images, image), cmp.Or(err, demand(p.Type == "image_url", "unexpected part %q", p.Type), bad)
		}
	}
	return text, images, err
}

func (chat) answer(x *exchange, r Reply, u llm.Usage) (events []any) {
	add := func(delta object, finish any) {
		events = append(events, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
	}
	add(object{"role": "assistant", "content": nil}, nil)
	whole := object{"role": "assistant", "content": r.Text}
	for _, piece := range pieces(r.Reasoning) {
		whole["reasoning_content"] = r.Reasoning
		add(object{"reasoning_content": piece}, nil)
	}
	for _, piece := range pieces(r.Text) {
		add(object{"content": piece}, nil)
	}
	var calls []object
	finished := "stop"
	for i, c := range r.Calls {
		add(object{"tool_calls": []object{{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": ""}}}}, nil)
		for _, piece := range pieces(c.Arguments) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
		calls = append(calls, object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": string(asObject(c.Arguments))}})
		whole["tool_calls"], finished = calls, "tool_calls"
	}
	x.issue(r, whole)
	add(object{}, r.word(finished, "length", "content_filter"))
	usage := object{"prompt_tokens": u.Input, "completion_tokens": u.Output, "prompt_tokens_details": object{"cached_tokens": u.Cached}}
	return append(events, object{"choices": []object{}, "usage": usage}, "[DONE]")
}
