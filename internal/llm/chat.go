package llm

import "strings"

// chat is the Chat Completions format, in its many dialects.
type chat struct{ bearer }

func (f chat) encode(c *client, r Request) (string, fields) {
	var messages []any
	if r.System != "" {
		messages = append(messages, fields{"role": "system", "content": r.System})
	}
	mistral := c.provider.Name == "mistral"
	for _, m := range r.Messages {
		messages = f.appendMessages(messages, m, mistral)
	}
	body := fields{"model": c.name, "messages": messages, "stream": true}
	if !mistral { // which counts unasked, and rejects fields that it does not know
		body["stream_options"] = fields{"include_usage": true}
	}
	var tools []fields
	for _, t := range r.Tools {
		tools = append(tools, fields{"type": "function", "function": fields{"name": t.Name, "description": t.Description, "parameters": objectRoot(t.Schema)}})
		body["tools"] = tools
	}
	put(body, "max_tokens", r.MaxTokens)
	put(body, "temperature", c.Temperature)
	put(body, "reasoning_effort", c.Effort)
	if c.provider.Name == "openrouter" && strings.HasPrefix(c.name, "anthropic/") {
		body["cache_control"] = fields{"type": "ephemeral"}
	}
	switch {
	case !hasObjectRoot(r.Schema):
	case c.provider.Name == "deepseek":
		body["response_format"] = fields{"type": "json_object"}
	default:
		body["response_format"] = fields{"type": "json_schema", "json_schema": openAISchema(r.Schema)}
	}
	return "/chat/completions", body
}

// appendMessages puts, if alternate is set, the model between results and the user's next words.
func (f chat) appendMessages(messages []any, m Message, alternate bool) []any {
	switch t := m.Turn; {
	case t == nil:
	case present(t.Raw):
		return append(messages, t.Raw)
	default:
		message := fields{"role": "assistant", "content": t.spoken()}
		var calls []fields
		for _, c := range t.Calls {
			calls = append(calls, f.call(c))
			message["tool_calls"] = calls
		}
		return append(messages, message)
	}
	var parts []fields // a result holds only text, so its pictures follow
	for _, r := range m.Results {
		messages = append(messages, fields{"role": "tool", "tool_call_id": r.CallID, "content": r.flagged()})
		if len(r.Images) > 0 {
			parts = append(parts, f.parts("The picture from "+r.Name+":", r.Images)...)
		}
	}
	parts = append(parts, f.parts(m.Text, m.Images)...)
	if alternate && m.Results != nil && parts != nil {
		messages = append(messages, fields{"role": "assistant", "content": "I have the results."})
	}
	switch {
	case parts == nil:
		return messages
	case len(parts) == 1 && m.Text != "":
		return append(messages, fields{"role": "user", "content": m.Text})
	}
	return append(messages, fields{"role": "user", "content": parts})
}

func (chat) call(c Call) fields {
	return fields{"id": c.ID, "type": "function", "function": fields{"name": c.Name, "arguments": string(replayable(c.Arguments))}}
}

func (chat) parts(text string, images [][]byte) (parts []fields) {
	if text != "" {
		parts = append(parts, fields{"type": "text", "text": text})
	}
	for _, image := range images {
		parts = append(parts, fields{"type": "image_url", "image_url": fields{"url": dataURL(image)}})
	}
	return parts
}
