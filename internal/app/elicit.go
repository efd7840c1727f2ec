package app

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"mavgate/internal/gate"
	"mavgate/internal/mcpserver"
	"mavgate/internal/tools"
)

// approver is the part of the gate that keeps approvals.
type approver interface {
	Approvals() []gate.Approval
	Approve(id, by string) error
	Deny(id, by string) error
}

func waiting(a approver, id string) (gate.Approval, bool) {
	for _, approval := range a.Approvals() {
		if approval.ID == id {
			return approval, true
		}
	}
	return gate.Approval{}, false
}

// eliciting puts approvals to the person at the host. A client can send an answer with any call,
// so one counts only with the state of a question that was asked about that very call.
type eliciting struct {
	mcpserver.Backend
	approver approver
	notes    *notes

	mu sync.Mutex
	// open holds questions by state: one at most for each approval that waits, which bounds it.
	open map[string]question
}

type question struct {
	approval gate.Approval
	call     [sha256.Size]byte
	// refusal is the result that the question took the place of.
	refusal tools.Result
}

// Converse implements [mcpserver.Asker].
func (e *eliciting) Converse(ctx context.Context, call tools.Call, turn mcpserver.Turn) mcpserver.Reply {
	if turn.State != "" || turn.Action != "" {
		if q, ok := e.take(turn.State, call); ok {
			return mcpserver.Reply{Result: e.settle(ctx, call, q, turn.Action)}
		}
		e.notes.add(call.Caller, "answer.rejected", fmt.Sprintf("an answer sent with %.64q belongs to no open question, and approved nothing", call.Name))
	}
	result := e.Call(ctx, call)
	if !turn.CanAsk || !result.IsError {
		return mcpserver.Reply{Result: result}
	}
	return mcpserver.Reply{Result: result, Question: e.ask(call, result)}
}

// ask returns nil unless refusal waits for a person.
func (e *eliciting) ask(call tools.Call, refusal tools.Result) *mcpserver.Question {
	var failure struct {
		Rule string `json:"rule"`
		ID   string `json:"approval_id"`
	}
	if json.Unmarshal(refusal.JSON, &failure) != nil || failure.Rule != "approval.required" {
		return nil
	}
	approval, ok := waiting(e.approver, failure.ID)
	if !ok || approval.Caller != call.Caller {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.open, func(_ string, q question) bool {
		_, waits := waiting(e.approver, q.approval.ID)
		return !waits || q.approval.ID == approval.ID
	})
	if e.open == nil {
		e.open = map[string]question{}
	}
	state := rand.Text()
	e.open[state] = question{approval: approval, call: fingerprint(call), refusal: refusal}
	return &mcpserver.Question{State: state, Message: fmt.Sprintf(
		"The model asks %s to %s.\nAccept only if you know that it is safe.", approval.Vehicle, approval.Summary)}
}

// take uses a state up, whether or not it fits.
func (e *eliciting) take(state string, call tools.Call) (question, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	q, ok := e.open[state]
	delete(e.open, state)
	return q, ok && q.call == fingerprint(call) && time.Now().Before(q.approval.Expires)
}

func (e *eliciting) settle(ctx context.Context, call tools.Call, q question, answer string) tools.Result {
	const by = "host"
	switch answer {
	case "accept":
		// This fails if the operator has decided meanwhile. The call then meets that decision.
		_ = e.approver.Approve(q.approval.ID, by)
		return withAlertsOf(q.refusal, e.Call(ctx, call))
	case "decline":
		cause := "your human declined: " + q.approval.Summary + "; nothing was sent"
		if err := e.approver.Deny(q.approval.ID, by); err != nil {
			cause += "; " + err.Error()
		}
		return withAlertsOf(q.refusal, tools.Failure("approval.denied", cause, "do not repeat the call; ask your human what they want instead"))
	}
	return q.refusal // dismissed: it still waits for the operator
}

// fingerprint ignores spacing and the order of keys, since a client encodes its repeat anew.
func fingerprint(call tools.Call) [sha256.Size]byte {
	var arguments any = map[string]any{}
	if len(call.Arguments) > 0 && json.Unmarshal(call.Arguments, &arguments) != nil {
		arguments = []byte(call.Arguments)
	}
	data, _ := json.Marshal([]any{call.Caller, call.Name, arguments}) // what was decoded can be encoded
	return sha256.Sum256(data)
}

// withAlertsOf moves the alerts of a result that was never shown, for each is delivered only once.
func withAlertsOf(unseen, r tools.Result) tools.Result {
	var earlier, later struct{ Alerts []json.RawMessage }
	var fields map[string]any
	dec := json.NewDecoder(bytes.NewReader(r.JSON))
	dec.UseNumber()
	if json.Unmarshal(unseen.JSON, &earlier) != nil || len(earlier.Alerts) == 0 || json.Unmarshal(r.JSON, &later) != nil || dec.Decode(&fields) != nil {
		return r
	}
	fields["alerts"] = slices.Concat(earlier.Alerts, later.Alerts)
	r.JSON, _ = json.Marshal(fields) // as above
	return r
}
