package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/harness"
	"mavgate/internal/lifetime"
	"mavgate/internal/state"
	"mavgate/internal/tools"
)

const (
	// patience is how often, a second apart, a call is made again while the link is away or the caller is over its rate.
	patience = 30
	// outcomeBytes bounds what a replanner hears of a step's result.
	outcomeBytes = 400
)

// result is a tool's result, or its arguments.
type result map[string]any

func (r result) text(key string) string {
	s, _ := r[key].(string)
	return s
}

// begins reports whether a command's result tells only of the start of an order.
func (r result) begins(tool string) bool {
	for key, value := range r {
		if value == true && (strings.HasSuffix(key, "started") || key == "holding") {
			return true
		}
	}
	return tool == "set_mode" && r["next"] != nil
}

// carryOut sends a step, and follows it until telemetry shows its end. Number is 0 for a step of the executor's own.
func (p *pilot) carryOut(ctx context.Context, number int, step Step) (outcome string, refusal *fault.Fault, err error) {
	var arguments result
	_ = json.Unmarshal(step.Arguments, &arguments) // a plan's are an object
	p.launched = p.launched || arguments["confirm"] == true
	r, refusal, err := p.call(ctx, harness.Call{Tool: step.Tool, Arguments: step.Arguments, Step: number, ByHarness: number == 0})
	if refusal != nil || err != nil {
		return "", refusal, err
	}
	traits, _ := tools.TraitsOf(step.Tool)
	running := r.text("status") == string(state.Running)
	switch {
	case running && r["job_id"] != nil:
		r, refusal, err = p.await(ctx, r, harness.Call{Tool: "get_job", Arguments: compact(result{"job_id": r["job_id"]}), Step: number, ByHarness: true})
	case step.Tool == "wait":
		r, refusal, err = p.follow(ctx, number, r, orderOf(step.Tool, arguments))
		return r.text("detail"), refusal, err
	case traits.Tier != action.Read && (running || r.begins(step.Tool)):
		r, refusal, err = p.follow(ctx, number, result{"status": string(state.Running)}, orderOf(step.Tool, arguments))
		p.ordered = true
		if label, id := arguments.text("label"), r.text("object"); label != "" && id != "" {
			p.found[label] = id
		}
		return r.text("detail"), refusal, err
	}
	delete(r, "next")
	return fmt.Sprintf("%.*s", outcomeBytes, compact(r)), refusal, err
}

// follow waits for the end of an order, if one is named, or of a wait.
func (p *pilot) follow(ctx context.Context, number int, r result, order string) (_ result, refusal *fault.Fault, err error) {
	if r, refusal, err = p.await(ctx, r, harness.Call{Tool: "wait", Step: number, ByHarness: true}); refusal != nil || err != nil {
		return nil, refusal, err
	}
	switch of, status := r.text("of"), r.text("status"); {
	case order != "" && of != order, order == "wait" && p.ordered && r["order_status"] != nil:
		return nil, nil, p.giveWay(number, order)
	case strings.HasPrefix(r.text("detail"), "not found"):
		return nil, fault.New("object.not_found", "search elsewhere or more widely, or give up and return", "%s", r.text("detail")), nil
	case status != string(state.Done):
		return nil, fault.New("order."+status, "plan the rest from where the vehicle is now", "%s", r.text("detail")), nil
	}
	return r, nil, nil
}

// orderOf is the name under which wait reports a command's order.
func orderOf(tool string, arguments result) string {
	switch {
	case tool == "set_mode":
		return map[string]string{"HOLD": "hold", "RTL": "return_to_launch", "LAND": "land"}[arguments.text("mode")]
	case tool == "wait" && arguments["seconds"] == nil:
		return "" // whichever is running
	}
	return tool
}

// bound gives a step the id of the object that an earlier one found under its label, so that it cannot go to another of the kind.
func (p *pilot) bound(s Step) Step {
	var arguments result
	_ = json.Unmarshal(s.Arguments, &arguments) // a plan's are an object
	if id := p.found[arguments.text("object")]; id != "" {
		arguments["object"] = id
		s.Arguments = compact(arguments)
	}
	return s
}

// giveWay ends a run whose order another caller has replaced. To carry on, or to hold, would be to fight them for the aircraft.
func (p *pilot) giveWay(number int, order string) error {
	if p.OnStop == harness.Usual && p.Stays {
		p.OnStop = harness.Hold
	} else if p.OnStop == harness.Usual {
		p.OnStop = harness.HandsOff
	}
	return fmt.Errorf("step %d, %s, was not confirmed: someone else has given the aircraft an order; the rest of the plan was not flown", number, order)
}

// await repeats a call for as long as its status is running.
func (p *pilot) await(ctx context.Context, r result, c harness.Call) (_ result, refusal *fault.Fault, err error) {
	for refusal == nil && err == nil && r.text("status") == string(state.Running) {
		r, refusal, err = p.call(ctx, c)
	}
	return r, refusal, err
}

// call makes a call again if it was refused for its rate, or is a wait that a gap in the link has ended.
func (p *pilot) call(ctx context.Context, c harness.Call) (r result, refusal *fault.Fault, err error) {
	for try := 1; ; try++ {
		reply, err := p.Call(ctx, c)
		refusal = reply.Fault()
		switch {
		case err != nil:
			return nil, nil, err
		case refusal == nil:
			err = decode(c.Tool, reply, &r)
			return r, nil, err
		case try == patience:
			return nil, refusal, nil
		case c.Tool == "wait" && (refusal.Rule == fault.LinkLost || refusal.Rule == fault.LinkDown):
			c.Arguments, c.ByHarness = nil, true // a bare wait carries on with the seconds that are left
		case !strings.HasPrefix(refusal.Rule, "rate."):
			return nil, refusal, nil
		}
		lifetime.Pause(ctx, time.Second)
	}
}
