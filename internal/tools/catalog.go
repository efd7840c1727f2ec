package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"reflect"
	"runtime/debug"
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/folder"
	"mavgate/internal/gate"
	"mavgate/internal/layout"
	"mavgate/internal/mission/place"
	"mavgate/internal/perception"
	"mavgate/internal/spell"
)

// Catalog calls tools on a gate.
type Catalog struct {
	gate    *gate.Gate
	log     *slog.Logger
	observe func(Observed)
	files   folder.Folder
	places  *place.Finder
	eyes    *perception.Eyes
	// members is nil where the fleet tools command the gate's own vehicles.
	members Members
	schemas checkers
	kept    sync.Map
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
	// Vehicles are those that the caller's token covers, or nil for all.
	Vehicles []string
	// Progress, if set, hears how a tool that takes time is getting on.
	Progress func(done, total float64, message string)
}

// Result is one JSON object.
type Result struct {
	JSON    json.RawMessage
	IsError bool
	// Picture is a PNG or JPEG that goes with it, or nil.
	Picture []byte
}

// Options is what the tools need beside the gate. Any of it may be left out.
type Options struct {
	Logger *slog.Logger
	// Observe hears of each call as it ends. It must not block.
	Observe func(Observed)
	// Files is the only folder that tools read and write. By default it is "files" in the state folder.
	Files string
	// Places finds named places and the height of the ground.
	Places *place.Finder
	// Eyes are the vehicles' cameras, and what they have seen.
	Eyes *perception.Eyes
}

// New makes the catalog of a gate.
func New(g *gate.Gate, o Options) *Catalog {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	return &Catalog{gate: g, log: o.Logger, observe: o.Observe, places: o.Places, eyes: o.Eyes, files: folder.Folder(cmp.Or(o.Files, layout.Files.In(g.StateDir())))}
}

// List describes the tools of the given toolsets, or with none given, all.
func (c *Catalog) List(toolsets ...string) []Tool { return List(c.gate.Vehicles(), toolsets...) }

// kept is the catalog's one value of type T, for a toolset that remembers something between calls. T guards itself.
func kept[T any](c *Catalog) *T {
	v, _ := c.kept.LoadOrStore(reflect.TypeFor[T](), new(T))
	return v.(*T)
}

// Failure makes the contract's failure object.
func Failure(rule, cause, remedy string) Result {
	return failure(&fault.Fault{Rule: rule, Cause: cause, Remedy: remedy})
}

func failure(err error) Result {
	partial, _ := errors.AsType[partialError](err)
	return Result{IsError: true, JSON: mustJSON(struct {
		*fault.Fault
		Partial json.RawMessage `json:"partial,omitempty"`
	}{fault.From(err), partial.report})}
}

// Call runs a tool. Whatever goes wrong, a panic included, comes back as a failure.
func (c *Catalog) Call(ctx context.Context, call Call) Result {
	in, began := &invocation{Call: call, catalog: c}, time.Now()
	r := c.guarded(in, func() Result { return c.dispatch(ctx, in) })
	c.report(in, r, began)
	if ctx.Err() != nil {
		return r // nobody reads this one, so the alerts wait for the next
	}
	return c.withAlerts(call, r)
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
	if !in.inner {
		defer func() { allowance.charge(ctx, tier, in.sent) }()
	}
	if err == nil && !in.inner {
		err = allowance.admit(tier)
	}
	if err != nil {
		if tier != action.Read {
			c.gate.Refused(in.request(), err)
		}
		return failure(err)
	}
	if !in.ReadScope && !t.AllVehicles && !t.Unattended {
		in.view.AttendedBy(in.Caller)
		defer in.view.AttendedBy(in.Caller)
	}
	run := func() Result {
		return c.guarded(in, func() Result {
			value, err := t.run(ctx, in)
			if err != nil {
				return failure(err)
			}
			return Result{JSON: mustJSON(value), Picture: in.picture}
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
	args, err := validate(t.Name, c.schemas.of(t, c.gate.Vehicles()), in.Arguments)
	if err != nil {
		return t, err
	}
	in.Arguments = args
	if t == callTool {
		if err := in.unwrap(); err != nil {
			return t, err
		}
		return c.prepare(in)
	}
	if err := json.Unmarshal(args, &in.common); err != nil || t.AllVehicles {
		return t, err
	}
	if in.view, err = c.viewFor(in); err != nil || t.Offered == nil {
		return t, err
	}
	if s := in.view.Snapshot(); s.Connected() {
		if why := t.Offered(in.view, &s); why != "" {
			return t, fault.New(fault.Unsupported, "get_capabilities lists what this vehicle can do", "%s is not supported here: %s", t.Name, why)
		}
	}
	return t, nil
}
