package llmtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"mavgate/internal/llm"
)

type anthropic struct{}

type anthropicBlock struct {
	Type, Text, Thinking, Signature, ID, Name string
	Input, Content                            json.RawMessage
	ToolUseID                                 string `json:"tool_use_id"`
	IsError                                   bool   `json:"is_error"`
	Cache                                     object `json:"cache_control"`
	Source                                    struct {
		Type      string
		MediaType string `json:"media_type"`
		Data      []byte
	}
}

func (anthropic) key(h http.Header) string { return h.Get("X-Api-Key") }

func (anthropic) failure(status int, r Reply) object {
	kind := map[int]string{400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}
	return object{"type": "error", "error": object{"type": cmp.Or(kind[status], "api_error"), "message": r.Text}}
}

// read plays the newest models, which take no temperature, thinking budget or forced tool.
func (a anthropic) read(x *exchange) error {
	var req struct {
		Model         string
		MaxTokens     int `json:"max_tokens"`
		Stream        bool
		System, Tools json.RawMessage
		Messages      []json.RawMessage
		Cache         object `json:"cache_control"`
		Thinking      struct{ Type string }
		Output        struct {
			Effort string
			Format *struct {
				Type   string
				Schema json.RawMessage
			}
		} `json:"output_config"`
	}
	var tools []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
	}
	err := decode(x.body, &req)
	err = cmp.Or(err,
		demand(x.URL.Path == "/v1/messages" && x.Header.Get("Anthropic-Version") == "2023-06-01", "wrong path or anthropic-version"),
		demand(req.Model != "" && req.MaxTokens > 0 && req.Stream, "model, max_tokens and stream are required"),
		demand(req.Thinking.Type != "enabled", "thinking must be adaptive"))
	if req.Tools != nil {
		err = cmp.Or(err, decode(req.Tools, &tools))
	}
	for _, t := range tools {
		x.seen.Tools = append(x.seen.Tools, llm.Tool(t))
	}
	if req.System != nil {
		var bad error
		x.seen.System, _, bad = a.words(req.System)
		err = cmp.Or(err, bad)
	}
	if f := req.Output.Format; f != nil {
		x.seen.Schema = f.Schema
		err = cmp.Or(err, demand(f.Type == "json_schema", "unknown format"),
			checkStrict(f.Schema, 24, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "maxItems", "oneOf"))
	}
	x.prefix, x.uncached = []json.RawMessage{req.Tools, req.System}, req.Cache["type"] != "ephemeral"
	for _, m := range req.Messages {
		err = cmp.Or(err, a.message(x, m))
		x.prefix = append(x.prefix, m)
	}
	return err
}

func (anthropic) blocks(content json.RawMessage) (blocks []anthropicBlock, err error) {
	var text string
	if json.Unmarshal(content, &text) == nil {
		blocks = []anthropicBlock{{Type: "text", Text: text}}
	} else {
		err = decode(content, &blocks)
	}
	empty := func(b anthropicBlock) bool { return b.Type == "text" && strings.TrimSpace(b.Text) == "" }
	return blocks, cmp.Or(err, demand(len(blocks) > 0 && !slices.ContainsFunc(blocks, empty), "content must not be empty"))
}

func (a anthropic) words(content json.RawMessage) (text string, images [][]byte, err error) {
	blocks, err := a.blocks(content)
	for _, b := range blocks {
		if text += b.Text; b.Type != "text" {
			images, err = append(images, b.Source.Data), cmp.Or(err, b.checkImage())
		}
	}
	return text, images, err
}

func (b anthropicBlock) checkImage() error {
	return cmp.Or(demand(b.Type == "image" && b.Source.Type == "base64", "unexpected block %q", b.Type), checkImage(b.Source.MediaType, b.Source.Data))
}

func (a anthropic) message(x *exchange, data json.RawMessage) error {
	var m struct {
		Role    string
		Content json.RawMessage
	}
	err := decode(data, &m)
	blocks, bad := a.blocks(m.Content)
	if err = cmp.Or(err, bad); m.Role == "assistant" {
		return cmp.Or(err, a.turn(x, blocks, m.Content))
	}
	err = cmp.Or(err, demand(m.Role == "user", "unknown role %q", m.Role))
	for _, b := range blocks {
		switch b.Type {
		case "tool_result":
			text, images, bad := a.words(b.Content)
			err = cmp.Or(err, bad, x.addResult(llm.Result{CallID: b.ToolUseID, Text: text, IsError: b.IsError, Images: images}))
		case "text":
			x.addWords(b.Text)
		default:
			x.addWords("", b.Source.Data)
			err = cmp.Or(err, b.checkImage())
		}
	}
	return err
}

func (anthropic) turn(x *exchange, blocks []anthropicBlock, asSent json.RawMessage) (err error) {
	var t llm.Turn
	for _, b := range blocks {
		switch t.Text += b.Text; b.Type {
		case "thinking":
			t.Reasoning += b.Thinking
			err = cmp.Or(err, demand(b.Signature == bind(x, b.Thinking), "invalid signature: the thinking, system, tools or an earlier message has changed"))
		case "tool_use":
			t.Calls = append(t.Calls, llm.Call{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
			err = cmp.Or(err, demand(isObject(b.Input), "tool_use.input must be an object"))
		}
	}
	return cmp.Or(err, x.addTurn(t, asSent))
}

// bind ties thinking to all that came before it.
func bind(x *exchange, thinking string) string {
	sum := sha256.New()
	for _, piece := range x.prefix {
		sum.Write(piece)
	}
	return sign(thinking, sum.Sum(nil))
}

func (anthropic) answer(x *exchange, r Reply, u llm.Usage) []any {
	usage := object{"input_tokens": u.Input - u.Cached - u.CacheWritten, "cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": u.CacheWritten, "output_tokens": 1}
	events := []any{
		object{"type": "message_start", "message": object{"role": "assistant", "content": []any{}, "stop_reason": nil, "usage": usage}},
		object{"type": "ping"},
	}
	var whole []object
	block := func(start, end object, kind, field, text string, more ...object) {
		var deltas []object
		for _, piece := range pieces(text) {
			deltas = append(deltas, object{"type": kind + "_delta", field: piece})
		}
		events = append(events, object{"type": "content_block_start", "index": len(whole), "content_block": start})
		for _, d := range append(deltas, more...) {
			events = append(events, object{"type": "content_block_delta", "index": len(whole), "delta": d})
		}
		events, whole = append(events, object{"type": "content_block_stop", "index": len(whole)}), append(whole, end)
	}
	signature := bind(x, r.Reasoning)
	block(object{"type": "thinking", "thinking": "", "signature": ""}, object{"type": "thinking", "thinking": r.Reasoning, "signature": signature},
		"thinking", "thinking", r.Reasoning, object{"type": "signature_delta", "signature": signature})
	if r.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text", "text": r.Text}, "text", "text", r.Text)
	}
	finished := "end_turn"
	for _, c := range r.Calls {
		finished = "tool_use"
		block(object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": object{}},
			object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": asObject(c.Arguments)}, "input_json", "partial_json", c.Arguments)
	}
	x.issue(r, whole)
	stop := r.word(finished, "max_tokens", "refusal")
	return append(events, object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": u.Output}}, object{"type": "message_stop"})
}
