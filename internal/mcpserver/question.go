package mcpserver

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/tools"
)

const questionKey = "approval"

// Asker is a Backend that may put a question to the person at the host.
type Asker interface {
	Converse(ctx context.Context, call tools.Call, turn Turn) Reply
}

// Turn is what a client adds to a call. All of it is the client's word.
type Turn struct {
	// CanAsk is set when the client has declared form elicitation.
	CanAsk bool
	// State is that of the question being answered, and Action is "accept", "decline" or "cancel".
	State, Action string
}

// Reply is a result, unless it has a question. The client then repeats its call with the answer.
type Reply struct {
	tools.Result
	Question *Question
}

// Question asks for a yes or a no.
type Question struct{ Message, State string }

func converse(ctx context.Context, backend Backend, call tools.Call, turn Turn) Reply {
	if asker, ok := backend.(Asker); ok {
		return asker.Converse(ctx, call, turn)
	}
	return Reply{Result: backend.Call(ctx, call)}
}

func turnOf(req *mcp.CallToolRequest) Turn {
	turn := Turn{State: req.Params.RequestState}
	if caps := req.ClientCapabilities(); caps != nil && caps.Elicitation != nil {
		turn.CanAsk = caps.Elicitation.Form != nil || caps.Elicitation.URL == nil // no mode means form
	}
	if answer, ok := req.Params.InputResponses[questionKey].(*mcp.ElicitResult); ok && answer != nil {
		turn.Action = answer.Action
	}
	return turn
}

// params is the reverse of turnOf, for the stateless revision.
func (t Turn) params() *mcp.CallToolParams {
	params := &mcp.CallToolParams{RequestState: t.State}
	if t.CanAsk {
		params.Meta = mcp.Meta{mcp.MetaKeyClientCapabilities: json.RawMessage(`{"elicitation":{"form":{}}}`)}
	}
	if t.Action != "" {
		params.InputResponses = mcp.InputResponseMap{questionKey: &mcp.ElicitResult{Action: t.Action}}
	}
	return params
}

func (q *Question) result() *mcp.CallToolResult {
	return &mcp.CallToolResult{RequestState: q.State, InputRequests: mcp.InputRequestMap{
		questionKey: &mcp.ElicitParams{Mode: "form", Message: q.Message, RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)},
	}}
}

// questionIn is the reverse of result.
func questionIn(result *mcp.CallToolResult) *Question {
	asked, ok := result.InputRequests[questionKey].(*mcp.ElicitParams)
	if !ok {
		return nil
	}
	return &Question{Message: asked.Message, State: result.RequestState}
}
