package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
)

const (
	anthropicMaxTokens = 16384
	minThinkingBudget  = 1024
)

// anthropic is the Messages format.
type anthropic struct{}

func (anthropic) authorise(h http.Header, key string) {
	h.Set("X-Api-Key", key)
	h.Set("Anthropic-Version", "2023-06-01")
}

func (a anthropic) encode(c *client, r Request) (string, fields) {
	var messages, tools []fields
	for _, m := range r.Messages {
		messages = append(messages, a.message(m))
	}
	limit := cmp.Or(r.MaxTokens, anthropicMaxTokens)
	body := fields{"model": c.name, "max_tokens": limit, "stream": true, "messages": messages, "cache_control": fields{"type": "ephemeral"}}
	if r.System != "" { // a mark of its own lets a new conversation find the tools and the system text cached
		body["system"] = []fields{{"type": "text", "text": r.System, "cache_control": fields{"type": "ephemeral"}}}
	}
	for _, t := range r.Tools {
		tools = append(tools, fields{"name": t.Name, "description": t.Description, "input_schema": objectRoot(t.Schema)})
		body["tools"] = tools
	}
	put(body, "temperature", c.Temperature)
	output := fields{}
	switch {
	case c.Effort == "":
	case c.Effort == "none":
		body["thinking"] = fields{"type": "disabled"}
	case takesBudget(c.name):
		budget := cmp.Or(map[string]int{"minimal": minThinkingBudget, "low": 2048, "medium": 6144}[c.Effort], 12288)
		budget = max(minThinkingBudget, min(budget, limit*3/4))
		body["thinking"], body["max_tokens"] = fields{"type": "enabled", "budget_tokens": budget}, max(limit, budget+1)
	default:
		body["thinking"], output["effort"] = fields{"type": "adaptive"}, c.Effort
	}
	if s := strictly(r.Schema); s.fits && s.optional <= maxStrictOptional {
		output["format"] = fields{"type": "json_schema", "schema": s.json}
	}
	if len(output) > 0 {
		body["output_config"] = output
	}
	return "/messages", body
}

// takesBudget reports whether a name such as claude-sonnet-4-5-20250929 is of version 4.5 or older.
func takesBudget(model string) bool {
	var version []int
	for _, part := range strings.FieldsFunc(model, func(r rune) bool { return r == '-' || r == '.' }) {
		if n, err := strconv.Atoi(part); err == nil && n < 100 {
			version = append(version, n)
		}
	}
	return version != nil && (version[0] < 4 || version[0] == 4 && (len(version) == 1 || version[1] <= 5))
}

func (a anthropic) message(m Message) fields {
	var blocks []fields
	switch t := m.Turn; {
	case t == nil:
		for _, r := range m.Results {
			result := fields{"type": "tool_result", "tool_use_id": r.CallID, "content": r.said()}
			if len(r.Images) > 0 {
				result["content"] = a.blocks(r.Text, r.Images)
			}
			put(result, "is_error", r.IsError)
			blocks = append(blocks, result)
		}
		return fields{"role": "user", "content": append(blocks, a.blocks(m.Text, m.Images)...)}
	case present(t.Raw):
		return fields{"role": "assistant", "content": t.Raw}
	}
	blocks = a.blocks(m.Turn.spoken(), nil)
	for _, c := range m.Turn.Calls {
		blocks = append(blocks, fields{"type": "tool_use", "id": c.ID, "name": c.Name, "input": replayable(c.Arguments)})
	}
	return fields{"role": "assistant", "content": blocks}
}

func (anthropic) blocks(text string, images [][]byte) (blocks []fields) {
	if strings.TrimSpace(text) != "" {
		blocks = append(blocks, fields{"type": "text", "text": text})
	}
	for _, image := range images {
		blocks = append(blocks, fields{"type": "image", "source": fields{"type": "base64", "media_type": http.DetectContentType(image), "data": image}})
	}
	return blocks
}

func (anthropic) reader(say func(string), _ func() string) reader { return &anthropicReader{say: say} }

type anthropicReader struct {
	say     func(string)
	message struct {
		Content     []json.RawMessage
		StopReason  string                       `json:"stop_reason"`
		StopDetails struct{ Explanation string } `json:"stop_details"`
		Usage       struct {
			Input   int `json:"input_tokens"`
			Read    int `json:"cache_read_input_tokens"`
			Written int `json:"cache_creation_input_tokens"`
			Output  int `json:"output_tokens"`
		}
	}
	// grown is what deltas have added to each block's fields.
	grown map[int]map[string][]byte
	ended bool
}

func (a *anthropicReader) whole(data []byte) error {
	err := json.Unmarshal(data, &a.message)
	a.ended = a.message.StopReason != ""
	return err
}

func (a *anthropicReader) event(data []byte) (bool, error) {
	var e struct {
		Type           string
		Index          int
		Message, Delta json.RawMessage
		Block          json.RawMessage `json:"content_block"`
	}
	if err := json.Unmarshal(data, &e); err != nil {
		return false, err
	}
	switch e.Type {
	case "message_start":
		return false, json.Unmarshal(e.Message, &a.message)
	case "content_block_start":
		a.message.Content = append(a.message.Content, e.Block)
	case "content_block_delta":
		return false, a.grow(e.Index, e.Delta)
	case "message_delta": // the stop reason is in the delta, and the usage beside it
		return false, errors.Join(json.Unmarshal(e.Delta, &a.message), json.Unmarshal(data, &a.message))
	case "message_stop":
		a.ended = true
	}
	return a.ended, nil
}

func (a *anthropicReader) grow(index int, delta json.RawMessage) error {
	var d struct {
		Text, Thinking, Signature string
		Input                     string `json:"partial_json"`
	}
	if index < 0 || index >= len(a.message.Content) {
		return errors.New("a delta belongs to no block")
	}
	if err := json.Unmarshal(delta, &d); err != nil {
		return err
	}
	if a.grown == nil {
		a.grown = map[int]map[string][]byte{}
	}
	if a.grown[index] == nil {
		a.grown[index] = map[string][]byte{}
	}
	for key, piece := range map[string]string{"text": d.Text, "thinking": d.Thinking, "signature": d.Signature, "input": d.Input} {
		a.grown[index][key] = append(a.grown[index][key], piece...)
	}
	a.say(d.Text)
	return nil
}

func (a *anthropicReader) turn() (Turn, bool) {
	m, u := a.message, a.message.Usage
	t := Turn{
		Stop:  stopFor(m.StopReason, "end_turn tool_use stop_sequence pause_turn", "max_tokens model_context_window_exceeded", "refusal"),
		Why:   m.StopReason + " " + m.StopDetails.Explanation,
		Usage: Usage{u.Input + u.Read + u.Written, u.Read, u.Written, u.Output},
	}
	var blocks []json.RawMessage
	for i, data := range m.Content {
		block := parseNode(data)
		for _, key := range []string{"text", "thinking", "signature"} {
			if more := a.grown[i][key]; len(more) > 0 {
				block = block.with(key, raw(textOf(block.get(key))+string(more)))
			}
		}
		switch textOf(block.get("type")) {
		case "text":
			text := textOf(block.get("text"))
			if t.Text += text; strings.TrimSpace(text) == "" {
				continue // the server sends such blocks, and does not take them
			}
		case "thinking":
			t.Reasoning += textOf(block.get("thinking"))
		case "tool_use":
			arguments := cmp.Or(string(a.grown[i]["input"]), argumentsOf(block.get("input")))
			t.Calls = append(t.Calls, Call{textOf(block.get("id")), textOf(block.get("name")), arguments})
			block = block.with("input", replayable(arguments))
		}
		blocks = append(blocks, block.json())
	}
	t.Raw = raw(blocks)
	return t, a.ended
}
