package planner

import (
	_ "embed" // the system prompt
	"encoding/json"
	"fmt"

	"mavgate/internal/llm"
	"mavgate/internal/tools"
)

//go:embed prompt.txt
var instructions string

// schema leaves the arguments open: mavgate checks them in words that a model can act on, which a provider does not.
const schema = `{"type":"object","properties":{"reasoning":{"type":"string"},"question":{"type":"string"},"steps":{"type":"array","items":` +
	`{"type":"object","properties":{"tool":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["tool","arguments"],"additionalProperties":false}}},` +
	`"required":["reasoning","steps"],"additionalProperties":false}`

// request begins a conversation. All that changes is in its one message, so that a provider can cache the rest.
func request(task string, now tools.Situation, after *failure) llm.Request {
	text := fmt.Sprintf("Task: %s\n\nSituation: %s", task, compact(now))
	if after != nil {
		text += fmt.Sprintf("\n\nThe last plan failed: %s", compact(after))
	}
	return llm.Request{System: instructions + schema, Schema: json.RawMessage(schema), Messages: []llm.Message{{Text: text}}}
}
