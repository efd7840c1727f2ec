package app

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/gate"
	"mavgate/internal/mcpserver"
	"mavgate/internal/tools"
)

// desk refuses every call until its one approval has been given.
type desk struct {
	expires  time.Time
	verdicts []string
}

func (*desk) List(...string) []tools.Tool { return nil }

func (d *desk) Call(context.Context, tools.Call) tools.Result {
	if slices.Contains(d.verdicts, "approved by host") {
		return tools.Result{JSON: json.RawMessage(`{"armed":true,"alerts":["later"]}`)}
	}
	return tools.Result{JSON: json.RawMessage(`{"rule":"approval.required","approval_id":"A1","alerts":["earlier"]}`), IsError: true}
}

func (d *desk) Approvals() []gate.Approval {
	return []gate.Approval{{ID: "A1", Caller: "pilot", Summary: "take off to 5 m", Expires: d.expires}}
}

func (d *desk) Approve(_, by string) error {
	d.verdicts = append(d.verdicts, "approved by "+by)
	return nil
}
func (d *desk) Deny(_, by string) error { d.verdicts = append(d.verdicts, "denied by "+by); return nil }

var takeoff = tools.Call{Caller: "pilot", Name: "takeoff", Arguments: json.RawMessage(`{"altitude_m":5,"confirm":true}`)}

// asked returns with a question open.
func asked(t *testing.T) (e *eliciting, d *desk, state string) {
	t.Helper()
	d = &desk{expires: time.Now().Add(time.Minute)}
	n, _ := recordedNotes()
	t.Cleanup(n.flush)
	e = &eliciting{Backend: d, approver: d, notes: n}
	if reply := e.Converse(t.Context(), takeoff, mcpserver.Turn{}); reply.Question != nil {
		t.Fatal("a client without the capability was asked")
	}
	q := e.Converse(t.Context(), takeoff, mcpserver.Turn{CanAsk: true}).Question
	if q == nil || !strings.Contains(q.Message, "take off to 5 m") {
		t.Fatalf("asked %+v", q)
	}
	return e, d, q.State
}

func TestAnswers(t *testing.T) {
	for answer, want := range map[string]struct{ verdict, says string }{
		"accept":  {"approved by host", `"alerts":["earlier","later"],"armed":true`},
		"decline": {"denied by host", "approval.denied"},
		"cancel":  {"", "approval.required"},
		"":        {"", "approval.required"},
	} {
		e, d, state := asked(t)
		again := takeoff
		again.Arguments = json.RawMessage(`{"confirm": true, "altitude_m": 5.0}`)
		reply := e.Converse(t.Context(), again, mcpserver.Turn{CanAsk: true, State: state, Action: answer})
		if reply.Question != nil || !strings.Contains(string(reply.JSON), want.says) || !strings.Contains(string(reply.JSON), "earlier") {
			t.Errorf("%q: got %s, %+v", answer, reply.JSON, reply.Question)
		}
		e.Converse(t.Context(), again, mcpserver.Turn{CanAsk: true, State: state, Action: "accept"})
		if got := strings.Join(d.verdicts, ", "); got != want.verdict {
			t.Errorf("%q and then a replay: %q, want %q", answer, got, want.verdict)
		}
	}
}

func TestAnAcceptThatDoesNotFitApprovesNothing(t *testing.T) {
	for name, spoil := range map[string]func(*tools.Call, *mcpserver.Turn){
		"no state":        func(_ *tools.Call, turn *mcpserver.Turn) { turn.State = "" },
		"a made-up state": func(_ *tools.Call, turn *mcpserver.Turn) { turn.State = "A1" },
		"another caller":  func(c *tools.Call, _ *mcpserver.Turn) { c.Caller = "scout" },
		"another tool":    func(c *tools.Call, _ *mcpserver.Turn) { c.Name = "arm" },
		"other arguments": func(c *tools.Call, _ *mcpserver.Turn) { c.Arguments = []byte(`{"altitude_m":50,"confirm":true}`) },
		"too late":        func(*tools.Call, *mcpserver.Turn) { time.Sleep(time.Minute) },
	} {
		synctest.Test(t, func(t *testing.T) {
			e, d, state := asked(t)
			call, turn := takeoff, mcpserver.Turn{CanAsk: true, State: state, Action: "accept"}
			spoil(&call, &turn)
			if reply := e.Converse(t.Context(), call, turn); !reply.IsError || d.verdicts != nil || len(e.open) > 1 {
				t.Errorf("%s: got %s, with %q and %d questions open", name, reply.JSON, d.verdicts, len(e.open))
			}
		})
	}
}
