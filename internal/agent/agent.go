// Package agent is the tool-calling loop: a model gets the task and the tools, and its calls are run until it is finished.
package agent

import (
	"context"
	"encoding/json"

	"mavgate/internal/harness"
	"mavgate/internal/llm"
)

// Fly has the run's model carry out its task, and leaves the aircraft safe however that ends.
func Fly(ctx context.Context, r harness.Run) harness.Outcome {
	s := harness.Begin(r)
	ctx, done := s.Budgeted(ctx)
	defer done()
	claim, err := work(ctx, s)
	return s.End(ctx, claim, err)
}

func work(ctx context.Context, s *harness.Session) (claim string, err error) {
	r := llm.Request{System: s.Gate.Instructions(), Tools: s.Gate.Tools(), Messages: []llm.Message{{Text: s.Task}}}
	for {
		turn, err := s.Ask(ctx, r)
		if err != nil || len(turn.Calls) == 0 {
			return turn.Text, err
		}
		var answer llm.Message
		for _, call := range turn.Calls {
			reply, err := s.Call(ctx, harness.Call{Tool: call.Name, Arguments: json.RawMessage(call.Arguments)})
			if err != nil {
				return turn.Text, err
			}
			answer.Results = append(answer.Results, llm.Result{CallID: call.ID, Name: call.Name, Text: reply.Text, IsError: reply.IsError, Images: reply.Images})
		}
		r.Messages = append(r.Messages, llm.Message{Turn: &turn}, answer)
	}
}
