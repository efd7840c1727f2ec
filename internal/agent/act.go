package agent

import (
	"context"
	"encoding/json"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/harness"
	"mavgate/internal/llm"
	"mavgate/internal/state"
	"mavgate/internal/tools"
)

// mostCalls bounds the calls of one turn.
const mostCalls = 64

// step is a call that has been answered.
type step struct {
	// tool is the one that ran, which call_tool may have carried.
	tool      string
	arguments string
	command   bool
	reply     harness.Reply
	report
}

// report is what the loop reads in a result of mavgate's.
type report struct {
	Status state.Status      `json:"status"`
	Of     string            `json:"of"`
	Alerts []json.RawMessage `json:"alerts"`
}

func stepOf(call llm.Call) step {
	s := step{tool: call.Name, arguments: harness.Brief([]byte(call.Arguments))}
	var carried struct {
		Name      string
		Arguments json.RawMessage
	}
	if call.Name == "call_tool" && json.Unmarshal([]byte(call.Arguments), &carried) == nil {
		s.tool, s.arguments = carried.Name, harness.Brief(carried.Arguments)
	}
	traits, known := tools.TraitsOf(s.tool)
	s.command = known && traits.Tier != action.Read
	return s
}

func (s *step) answered(reply harness.Reply) {
	s.reply, s.report = reply, report{}
	_ = json.Unmarshal([]byte(reply.Text), &s.report) // other servers' results have none of it
}

// derails reports whether the aircraft is now not where the rest of the turn takes it to be.
func (s *step) derails() bool {
	return s.command && s.reply.IsError || s.tool == "wait" && (s.reply.IsError || s.Status != state.Done)
}

// needsItsPlace reports whether a call is right only where the calls before it were meant to lead. A landing is: a return is not.
func (s *step) needsItsPlace() bool {
	return s.command && s.tool != "hold" && s.tool != "return_to_launch"
}

// act runs a turn's calls in order, and gives each its result.
func (l *loop) act(ctx context.Context, calls []llm.Call) (answer llm.Message, err error) {
	steps, derailed := make([]step, len(calls)), ""
	for i, call := range calls {
		s := &steps[i]
		*s = stepOf(call)
		var reply harness.Reply
		switch {
		case i >= mostCalls:
			reply, err = l.tools.refuse(ctx, call, harness.Failure("call.skipped", "call it in your next turn", "a turn may have %d calls; nothing was sent", mostCalls))
		case derailed != "" && s.needsItsPlace():
			reply, err = l.tools.refuse(ctx, call, harness.Failure("call.skipped", "read the result of "+derailed+", and call this again if it is still right",
				"%s, earlier in this turn, did not succeed; nothing was sent", derailed))
		default:
			reply, err = l.tools.call(ctx, call)
		}
		if s.answered(reply); err == nil && i < len(calls)-1 {
			err = l.waitOut(ctx, s)
		}
		if err != nil {
			return answer, err
		}
		if derailed == "" && s.derails() {
			derailed = s.tool
		}
		l.talk.log.did(s)
		answer.Results = append(answer.Results, llm.Result{CallID: call.ID, Name: call.Name, Text: s.reply.Text, IsError: s.reply.IsError, Images: s.reply.Images})
	}
	warning, err := l.circling(ctx, steps)
	answer.Text = l.tell(warning).Text
	return answer, err
}

// waitOut carries on a wait that has calls behind it. The model put it there to mean "when this is done", and one wait lasts only 40 s.
// An alert, or a time-out of the model's own, goes back to the model.
func (l *loop) waitOut(ctx context.Context, s *step) error {
	for s.tool == "wait" && s.Status == state.Running && s.Of != "" && len(s.Alerts) == 0 && !strings.Contains(s.arguments, "timeout_s") {
		reply, err := l.Call(ctx, harness.Call{Tool: "wait", ByHarness: true})
		if err != nil {
			return err
		}
		s.answered(reply)
	}
	return nil
}

// malformed is the failure for arguments that are no JSON object, or nil.
func malformed(arguments string) *harness.Reply {
	var object map[string]json.RawMessage
	if strings.TrimSpace(arguments) == "" {
		return nil
	}
	problem := "they are JSON, but not an object"
	switch err := json.Unmarshal([]byte(arguments), &object); {
	case err == nil:
		return nil
	case !json.Valid([]byte(arguments)):
		problem = err.Error()
	}
	return new(harness.Failure(fault.BadArguments, `call it again with one JSON object, such as {"name": 1}`, "the arguments cannot be read (%s); nothing was sent", problem))
}
