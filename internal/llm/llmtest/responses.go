package llmtest

import (
	"cmp"
	"encoding/json"
	"slices"

	"mavgate/internal/llm"
)

type responses struct{ bearer }

type responsesItem struct {
	Type, Role, ID, Name, Arguments, Status, Phase string
	CallID                                         string `json:"call_id"`
	Sealed                                         string `json:"encrypted_content"`
	Summary                                        []struct{ Type, Text string }
	Content, Output                                json.RawMessage
}

// read plays a reasoning model, which takes no temperature.
func (f responses) read(x *exchange) error {
	var req struct {
		Model, Instructions string
		Input               []json.RawMessage
		Tools               json.RawMessage
		Stream              bool
		Store               *bool
		Include             []string
		MaxTokens           int    `json:"max_output_tokens"`
		CacheKey            string `json:"prompt_cache_key"`
		Reasoning           struct{ Effort string }
		Text                *struct{ Format namedSchema }
	}
	var tools []struct {
		Type, Name, Description string
		Parameters              json.RawMessage
		Strict                  *bool
	}
	err := decode(x.body, &req)
	err = cmp.Or(err,
		demand(x.URL.Path == "/v1/responses" && req.Model != "" && req.Stream, "wrong path, or no model or stream"),
		demand(req.Store != nil && !*req.Store, "the conversation would be stored"),
		demand(req.MaxTokens == 0 || req.MaxTokens >= 16, "max_output_tokens is below 16"),
		demand(x.provider.Name == "openai" || slices.Contains(req.Include, "reasoning.encrypted_content"), "the reasoning would be lost"))
	if req.Tools != nil {
		err = cmp.Or(err, decode(req.Tools, &tools))
	}
	for _, t := range tools {
		x.seen.Tools = append(x.seen.Tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: t.Parameters})
		err = cmp.Or(err, demand(t.Type == "function" && t.Strict != nil && !*t.Strict, "tool %s would be strict", t.Name))
	}
	if req.Text != nil {
		err = cmp.Or(err, demand(req.Text.Format.Type == "json_schema", "unknown format"), x.takeSchema(req.Text.Format))
	}
	x.seen.System, x.uncached = req.Instructions, req.CacheKey == ""
	x.prefix = append([]json.RawMessage{req.Tools, []byte(req.CacheKey + req.Instructions)}, req.Input...)
	return cmp.Or(err, f.items(x, req.Input))
}

func (f responses) items(x *exchange, input []json.RawMessage) (err error) {
	var t llm.Turn
	var said []json.RawMessage
	for _, data := range input {
		var item responsesItem
		if err = cmp.Or(err, decode(data, &item)); item.Role != "user" && item.Type != "function_call_output" {
			said, err = append(said, data), cmp.Or(err, f.addToTurn(&t, item))
			continue
		}
		if said != nil {
			err = cmp.Or(err, demand(t.Text != "" || t.Calls != nil, "reasoning was provided without its following item"), x.addTurn(t, said))
			t, said = llm.Turn{}, nil
		}
		if item.Role == "user" {
			text, images, bad := f.words(item.Content, "input_text")
			x.addWords(text, images...)
			err = cmp.Or(err, bad)
		} else {
			text, images, bad := f.words(item.Output, "input_text")
			err = cmp.Or(err, bad, x.addResult(llm.Result{CallID: item.CallID, Text: text, Images: images, IsError: readsAsError(text)}))
		}
	}
	return cmp.Or(err, demand(said == nil, "the input ends with the model's items"))
}

func (f responses) addToTurn(t *llm.Turn, item responsesItem) error {
	switch item.Type {
	case "reasoning":
		for _, s := range item.Summary {
			t.Reasoning += s.Text
		}
		return demand(item.Sealed == sign(item.ID), "item %s is not stored, and has no valid encrypted_content", item.ID)
	case "function_call":
		t.Calls = append(t.Calls, llm.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		return nil
	}
	text, _, err := f.words(item.Content, "output_text")
	t.Text += text
	return cmp.Or(err, demand(item.Role == "assistant", "unknown item"), demand(item.ID == "" || item.Phase != "", "a message has lost its phase"))
}

func (responses) words(content json.RawMessage, textType string) (text string, images [][]byte, err error) {
	if json.Unmarshal(content, &text) == nil {
		return text, nil, nil
	}
	var parts []struct {
		Type, Text, Detail string
		URL                string `json:"image_url"`
	}
	err = decode(content, &parts)
	for _, p := range parts {
		if text += p.Text; p.Type != textType {
			image, bad := readDataURL(p.URL)
			images, err = append(images, image), cmp.Or(err, demand(p.Type == "input_image", "unexpected part %q", p.Type), bad)
		}
	}
	return text, images, err
}

func (responses) answer(x *exchange, r Reply, u llm.Usage) []any {
	events := []any{object{"type": "response.created", "response": object{"status": "in_progress", "output": []any{}}}}
	var output []object
	add := func(item object, delta, text string) {
		events = append(events, object{"type": "response.output_item.added", "item": object{"type": item["type"], "id": item["id"]}})
		for _, piece := range pieces(text) {
			events = append(events, object{"type": "response." + delta + ".delta", "delta": piece})
		}
		events, output = append(events, object{"type": "response.output_item.done", "item": item}), append(output, item)
	}
	id := sign(len(x.prefix), r.Reasoning)[:8]
	add(object{"type": "reasoning", "id": "rs_" + id, "encrypted_content": sign("rs_" + id), "summary": []object{{"type": "summary_text", "text": r.Reasoning}}},
		"reasoning_summary_text", r.Reasoning)
	message := object{"type": "message", "id": "msg_" + id, "role": "assistant", "status": "completed", "phase": "commentary"}
	if r.Stop == llm.Refused {
		message["content"] = []object{{"type": "refusal", "refusal": r.Text}}
		add(message, "refusal", r.Text)
	} else if r.Text != "" {
		message["content"] = []object{{"type": "output_text", "text": r.Text}}
		add(message, "output_text", r.Text)
	}
	for _, c := range r.Calls {
		add(object{"type": "function_call", "id": "fc_" + c.ID, "call_id": c.ID, "name": c.Name, "arguments": c.Arguments, "status": "completed"},
			"function_call_arguments", c.Arguments)
	}
	x.issue(r, output)
	response := object{"status": "completed", "output": output, "error": nil, "usage": object{
		"input_tokens": u.Input, "input_tokens_details": object{"cached_tokens": u.Cached},
		"output_tokens": u.Output, "output_tokens_details": object{"reasoning_tokens": u.Output / 2},
	}}
	if r.Stop == llm.Finished || r.Stop == llm.Refused {
		return append(events, object{"type": "response.completed", "response": response})
	}
	response["status"], response["incomplete_details"] = "incomplete", object{"reason": r.word("", "max_output_tokens", "")}
	return append(events, object{"type": "response.incomplete", "response": response})
}
