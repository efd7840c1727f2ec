package llm

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// responses is OpenAI's Responses format.
type responses struct{ bearer }

func (f responses) encode(c *client, r Request) (string, fields) {
	var input []any
	for _, m := range r.Messages {
		input = f.appendItems(input, m)
	}
	prefix := sha256.Sum256([]byte(r.System))
	body := fields{"model": c.name, "input": input, "stream": true, "store": false, "prompt_cache_key": fmt.Sprintf("mavgate-%x", prefix[:8])}
	var tools []fields
	for _, t := range r.Tools {
		// Left to itself the server makes a schema strict, and the model fills each optional argument with 0.
		tools = append(tools, fields{"type": "function", "name": t.Name, "description": t.Description, "parameters": objectRoot(t.Schema), "strict": false})
		body["tools"] = tools
	}
	put(body, "instructions", r.System)
	put(body, "max_output_tokens", r.MaxTokens)
	put(body, "temperature", c.Temperature)
	if c.Effort != "" {
		body["reasoning"] = fields{"effort": c.Effort}
	}
	if c.provider.Name != "openai" {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	if hasObjectRoot(r.Schema) {
		format := openAISchema(r.Schema)
		format["type"] = "json_schema"
		body["text"] = fields{"format": format}
	}
	return "/responses", body
}

func (f responses) appendItems(items []any, m Message) []any {
	switch t := m.Turn; {
	case t == nil:
	case present(t.Raw):
		for _, item := range listOf(t.Raw) {
			items = append(items, item)
		}
	default:
		items = append(items, fields{"role": "assistant", "content": t.spoken()})
		for _, c := range t.Calls {
			items = append(items, fields{"type": "function_call", "call_id": c.ID, "name": c.Name, "arguments": c.Arguments})
		}
	}
	for _, r := range m.Results {
		result := fields{"type": "function_call_output", "call_id": r.CallID, "output": r.flagged()}
		if len(r.Images) > 0 {
			result["output"] = f.parts(r.flagged(), r.Images)
		}
		items = append(items, result)
	}
	if parts := f.parts(m.Text, m.Images); parts != nil {
		items = append(items, fields{"role": "user", "content": parts})
	}
	return items
}

func (responses) parts(text string, images [][]byte) (parts []fields) {
	if text != "" {
		parts = append(parts, fields{"type": "input_text", "text": text})
	}
	for _, image := range images {
		parts = append(parts, fields{"type": "input_image", "image_url": dataURL(image), "detail": "auto"})
	}
	return parts
}

func (responses) reader(say func(string), _ func() string) reader { return &responsesReader{say: say} }

type responsesReader struct {
	say      func(string)
	done     []json.RawMessage
	response struct {
		Status     string
		Output     []json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached  int `json:"cached_tokens"`
				Written int `json:"cache_write_tokens"`
			} `json:"input_tokens_details"`
		}
	}
}

func (r *responsesReader) whole(data []byte) error { return json.Unmarshal(data, &r.response) }

func (r *responsesReader) event(data []byte) (bool, error) {
	var e struct {
		Type                  string
		Delta, Item, Response json.RawMessage
	}
	if err := json.Unmarshal(data, &e); err != nil {
		return false, err
	}
	switch e.Type {
	case "response.output_text.delta":
		r.say(textOf(e.Delta))
	case "response.output_item.done":
		r.done = append(r.done, e.Item)
	case "response.failed":
		return true, cmp.Or(complaintIn(e.Response), &complaint{message: "it gave no reason"})
	case "response.completed", "response.incomplete":
		return true, r.whole(e.Response)
	}
	return false, nil
}

func (r *responsesReader) turn() (Turn, bool) {
	items, u := r.response.Output, r.response.Usage
	if len(items) == 0 {
		items = r.done
	}
	why := cmp.Or(r.response.Incomplete.Reason, r.response.Status)
	t := Turn{
		Stop: stopFor(why, "completed", "max_output_tokens", "content_filter"), Why: why,
		Usage: Usage{u.Input, u.Details.Cached, u.Details.Written, u.Output}, Raw: raw(items),
	}
	for _, data := range items {
		var item struct {
			Type, Name       string
			CallID           string `json:"call_id"`
			Arguments        json.RawMessage
			Content, Summary []struct{ Type, Text, Refusal string }
		}
		if json.Unmarshal(data, &item) != nil {
			t.Stop, t.Why = Broken, "an item cannot be read"
		}
		if item.Type == "function_call" {
			t.Calls = append(t.Calls, Call{item.CallID, item.Name, argumentsOf(item.Arguments)})
		}
		for _, part := range append(item.Summary, item.Content...) {
			switch {
			case item.Type == "reasoning":
				t.Reasoning += part.Text
			case part.Type == "refusal":
				t.Stop, t.Why = Refused, "refusal "+part.Refusal
			default:
				t.Text += part.Text
			}
		}
	}
	return t, r.response.Status != ""
}
