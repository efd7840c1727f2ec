package tools

import (
	"context"
	"encoding/json"
	"log/slog"
	"runtime/debug"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/spell"
)

// Catalog calls tools on a gate.
type Catalog struct {
	gate    *gate.Gate
	log     *slog.Logger
	list    []Tool
	schemas map[string]*schema
	callers callers
	rates   rates
	repeats repeats
}

// Call is one call of a tool.
type Call struct {
	Caller, Name string
	Arguments    json.RawMessage
	// ReadScope is set for a caller whose token only reads.
	ReadScope bool
	// Progress, if set, hears how a tool that takes time is getting on.
	Progress func(done, total float64, message string)
}

// Result is one JSON object.
type Result struct {
	JSON    json.RawMessage
	IsError bool
}

// New makes the catalog of a gate. The logger may be nil.
func New(g *gate.Gate, log *slog.Logger) *Catalog {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	c := &Catalog{gate: g, log: log, list: List(g.Vehicles()), schemas: map[string]*schema{}}
	for _, t := range declared {
		s := t.inputSchema(g.Vehicles())
		// A client written for several vehicles may name the only one.
		if _, listed := s.Properties["vehicle"]; !listed {
			s.Properties["vehicle"] = &schema{Type: "string"}
		}
		c.schemas[t.Name] = s
	}
	return c
}

// List describes the tools.
func (c *Catalog) List() []Tool { return slices.Clone(c.list) }

// Failure makes the contract's failure object.
func Failure(rule, cause, remedy string) Result {
	return failure(&fault.Fault{Rule: rule, Cause: cause, Remedy: remedy})
}

func failure(err error) Result { return Result{JSON: mustJSON(fault.From(err)), IsError: true} }

// Call runs a tool. Whatever goes wrong, a panic included, comes back as a failure.
func (c *Catalog) Call(ctx context.Context, call Call) Result {
	in := &invocation{Call: call, catalog: c}
	r := c.guarded(in, func() Result { return c.dispatch(ctx, in) })
	if ctx.Err() != nil {
		return r // nobody reads this one, so the alerts wait for the next
	}
	return c.withAlerts(call.Caller, r)
}

func (c *Catalog) guarded(in *invocation, run func() Result) (r Result) {
	defer func() {
		if p := recover(); p != nil {
			c.log.Error("a tool panicked", "tool", in.Name, "panic", p, "stack", string(debug.Stack()))
			f := fault.New(fault.Internal, "call get_telemetry, and tell the operator; other tools still work", "mavgate failed in %.64s: %v", in.Name, p)
			f.OutcomeUnknown = in.sent
			r = failure(f)
		}
	}()
	return run()
}

func (c *Catalog) dispatch(ctx context.Context, in *invocation) Result {
	t, err := c.prepare(in)
	tier, allowance := action.Fly, c.rates.of(in.Caller)
	if t != nil {
		tier = t.Tier
	}
	defer func() { allowance.charge(ctx, tier, in.sent) }()
	if err == nil {
		err = allowance.admit(tier)
	}
	if err != nil {
		if tier != action.Read {
			c.gate.Refused(in.request(), err)
		}
		return failure(err)
	}
	if !in.ReadScope && !t.AllVehicles {
		in.view.Attended()
		defer in.view.Attended()
	}
	run := func() Result {
		return c.guarded(in, func() Result {
			value, err := t.run(ctx, in)
			if err != nil {
				return failure(err)
			}
			return Result{JSON: mustJSON(value)}
		})
	}
	if in.common.RequestID == "" {
		return run()
	}
	return c.repeats.once(ctx, in, run)
}

// prepare finds the tool, checks the arguments and finds the vehicle.
func (c *Catalog) prepare(in *invocation) (*tool, error) {
	t := find(in.Name)
	if t == nil {
		names := make([]string, len(declared))
		for i, d := range declared {
			names[i] = d.Name
		}
		return nil, fault.New("tool.unknown", "did you mean "+spell.Nearest(in.Name, names)+"?", "there is no tool called %.64q", in.Name)
	}
	args, err := validate(t.Name, c.schemas[t.Name], in.Arguments)
	if err != nil {
		return t, err
	}
	in.Arguments = args
	if err := json.Unmarshal(args, &in.common); err != nil || t.AllVehicles {
		return t, err
	}
	in.view, err = c.gate.View(in.common.Vehicle)
	return t, err
}
