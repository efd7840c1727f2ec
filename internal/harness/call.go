package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/lifetime"
	"mavgate/internal/tools"
)

const (
	// sendings is how often a call goes to a mavgate that does not answer. Its request id makes that safe.
	sendings   = 3
	resendWait = time.Second
	// longestCall is beyond every tool but a wait for a mission, whose own length is added.
	longestCall = time.Minute
	// askings bounds the approvals of one call, each of which the vehicle's moving may void.
	askings = 3
)

// Call is a call of one of mavgate's tools.
type Call struct {
	Tool      string
	Arguments json.RawMessage
	// Step and ByHarness go into its events.
	Step      int
	ByHarness bool
}

// Failure is a reply in the shape of mavgate's own failures.
func Failure(rule, remedy, cause string, args ...any) Reply {
	return Reply{IsError: true, Text: string(encode(fault.New(rule, remedy, cause, args...)))}
}

// Fault is the failure that a reply from mavgate holds, or nil.
func (r Reply) Fault() *fault.Fault {
	if !r.IsError {
		return nil
	}
	f := new(fault.Fault)
	if json.Unmarshal([]byte(r.Text), f) != nil || f.Cause == "" {
		f.Cause = r.Text
	}
	return f
}

// Call calls mavgate. It names the run's vehicle, gives a command a request id, asks for consent and waits for approvals.
// A refusal is a reply; an error means that the run is over.
func (s *Session) Call(ctx context.Context, c Call) (Reply, error) {
	return s.Record(ctx, c, func() (Reply, error) {
		r, refusal := s.address(c)
		if refusal != nil {
			return *refusal, nil
		}
		if r.confirms && !s.consent(ctx, c) {
			return Failure("launch.declined", "do not ask again; tell your human that nothing was launched",
				"your human did not agree to this launch; nothing was sent"), context.Cause(ctx)
		}
		return s.sendApproved(ctx, r)
	})
}

// Record keeps the books of a call that do answers: one to another server, or one that is refused unsent.
func (s *Session) Record(ctx context.Context, c Call, do func() (Reply, error)) (Reply, error) {
	if err := context.Cause(ctx); err != nil {
		return Reply{}, err
	}
	e := Event{Kind: Called, Tool: c.Tool, Arguments: c.Arguments, Step: c.Step, ByHarness: c.ByHarness}
	if len(c.Arguments) > 0 && !json.Valid(c.Arguments) {
		e.Arguments = encode(string(c.Arguments))
	}
	s.Emit(e)
	called := time.Now()
	reply, err := do()
	e.Kind, e.Arguments, e.Took, e.Text, e.IsError = Answered, nil, time.Since(called), reply.Text, reply.IsError
	if err != nil {
		e.Text, e.IsError = Failure(fault.Cancelled, "see how the run ended", "the call got no answer").Text, true
	}
	if !c.ByHarness {
		s.outcome.Calls++
		if reply.IsError {
			s.outcome.Refusals++
		}
	}
	s.Emit(e)
	return reply, err
}

// request is a call as it goes out.
type request struct {
	tool              string
	arguments         json.RawMessage
	command, confirms bool
	patience          time.Duration
	// flies names a command that may move the aircraft.
	flies string
}

// aside are the toolsets whose commands leave the flight as it is, and so do not make a run answer for it.
var aside = []string{"camera", "gimbal", "payload", "telemetry", "logs", "jobs"}

type object = map[string]json.RawMessage

// address completes a call's arguments. Those that are no object are left for mavgate to refuse.
func (s *Session) address(c Call) (request, *Reply) {
	r := request{tool: c.Tool, arguments: c.Arguments, patience: longestCall}
	outer, ok := objectOf(c.Arguments)
	name, args := c.Tool, outer
	if ok && c.Tool == "call_tool" {
		name = valueOf[string](outer["name"])
		args, ok = objectOf(outer["arguments"])
	}
	if !ok {
		return r, nil
	}
	traits, known := tools.TraitsOf(name)
	r.command, r.confirms = traits.Tier != action.Read, valueOf[bool](args["confirm"])
	if r.command && traits.Tier != action.Configure && !slices.Contains(aside, traits.Toolset) {
		r.flies = name
	}
	r.patience += time.Duration(min(max(valueOf[float64](args["wait_s"]), 0), 3600)) * time.Second
	if s.Vehicle != "" {
		if named := valueOf[string](args["vehicle"]); named != "" && named != s.Vehicle || traits.AllVehicles && r.command {
			return r, new(Failure("vehicle.bound", "command only your own vehicle, and leave the vehicle argument out",
				"you fly %s and no other; nothing was sent", s.Vehicle))
		}
		if !traits.AllVehicles {
			args["vehicle"] = encode(s.Vehicle)
		}
	}
	if known && r.command {
		// An id of the model's own, such as "1", would meet the result of an earlier run.
		s.requests++
		args["request_id"] = encode(fmt.Sprintf("%s-%d", s.id, s.requests))
	}
	if c.Tool == "call_tool" {
		outer["arguments"] = encode(args)
	}
	r.arguments = encode(outer) // what was judged here is what goes out, even if a key came twice
	return r, nil
}

func objectOf(raw json.RawMessage) (o object, ok bool) {
	ok = len(raw) == 0 || json.Unmarshal(raw, &o) == nil
	if o == nil {
		o = object{}
	}
	return o, ok
}

// valueOf is zero for anything but a T.
func valueOf[T any](raw json.RawMessage) (v T) {
	_ = json.Unmarshal(raw, &v)
	return v
}

func encode(v any) json.RawMessage {
	data, _ := json.Marshal(v) // only strings, and what came as JSON
	return data
}

func (s *Session) consent(ctx context.Context, c Call) bool {
	if s.Consent == nil || time.Since(s.consented) < gate.ConfirmationLasts {
		return true
	}
	defer s.Waiting()()
	call := strings.TrimSpace(c.Tool + " " + Brief(c.Arguments))
	if s.Vehicle != "" {
		call = s.Vehicle + ": " + call
	}
	if !s.Consent(ctx, call) {
		return false
	}
	s.consented = time.Now()
	return true
}

func (s *Session) sendApproved(ctx context.Context, r request) (Reply, error) {
	reply, err := s.send(ctx, r)
	for asked := []string{}; err == nil && s.Approval != nil && len(asked) < askings; {
		f := reply.Fault()
		if f == nil || f.ApprovalID == "" || slices.Contains(asked, f.ApprovalID) {
			break
		}
		asked = append(asked, f.ApprovalID)
		_, summary, _ := strings.Cut(f.Cause, "approval to ")
		summary = cmp.Or(summary, f.Cause)
		s.Note("waiting for the operator to answer request %s: %s", f.ApprovalID, summary)
		done := s.Waiting()
		lasts, cancel := context.WithTimeout(ctx, gate.ApprovalWaits)
		s.Approval(lasts, f.ApprovalID, summary)
		expired := lasts.Err() != nil
		cancel()
		done()
		if expired {
			return withAlertsOf(reply, Failure("approval.unanswered", "do not ask again; tell your human",
				"nothing was sent: the operator did not answer within %s", gate.ApprovalWaits)), context.Cause(ctx)
		}
		unseen := reply
		reply, err = s.send(ctx, r)
		reply = withAlertsOf(unseen, reply)
	}
	return reply, err
}

func (s *Session) send(ctx context.Context, r request) (reply Reply, err error) {
	for try := 1; ctx.Err() == nil; try++ {
		call, cancel := context.WithTimeout(ctx, r.patience)
		reply, err = s.Gate.Call(call, r.tool, r.arguments)
		cancel()
		if r.flies != "" {
			f := reply.Fault()
			if s.unsure = err != nil || f != nil && f.OutcomeUnknown; s.unsure || f == nil {
				s.commanded, s.latest = true, r.flies
			}
		}
		if err == nil {
			return reply, nil
		}
		if try == sendings && ctx.Err() == nil {
			return Reply{}, Stop(GateLost, "mavgate did not answer %s: %v; check that its daemon runs and can be reached", r.tool, err)
		}
		lifetime.Pause(ctx, resendWait)
	}
	return Reply{}, context.Cause(ctx)
}

// withAlertsOf moves the alerts of a reply that the model never sees, for each is delivered only once.
func withAlertsOf(unseen, r Reply) Reply {
	earlier, _ := objectOf([]byte(unseen.Text))
	later, ok := objectOf([]byte(r.Text))
	if !ok || earlier["alerts"] == nil {
		return r
	}
	later["alerts"] = encode(slices.Concat(valueOf[[]json.RawMessage](earlier["alerts"]), valueOf[[]json.RawMessage](later["alerts"])))
	r.Text = string(encode(later))
	return r
}

// Brief words a call's arguments as name=value, in the order in which they came.
func Brief(arguments json.RawMessage) string {
	dec := json.NewDecoder(strings.NewReader(string(arguments)))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return string(arguments)
	}
	var words []string
	for dec.More() {
		var value json.RawMessage
		name, err := dec.Token()
		if err != nil || dec.Decode(&value) != nil {
			return string(arguments)
		}
		words = append(words, fmt.Sprintf("%s=%s", name, encode(value)))
	}
	return strings.Join(words, " ")
}
