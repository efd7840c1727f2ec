package tools

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/fleet"
	"mavgate/internal/gate"
)

// AnyVehicle is the one id in a hub's list of vehicles. Its vehicles come and go, so no schema or address names them.
const AnyVehicle = "{vehicle}"

// schemaIDs are the ids that a gate's schemas are made for. Only a hub's gate has no vehicle.
func schemaIDs(g *gate.Gate) []string {
	if ids := g.Vehicles(); len(ids) > 0 {
		return ids
	}
	return []string{AnyVehicle}
}

// onHub reports whether a hub runs the tool itself. Any other goes to the node of the vehicle that the call names,
// also one that is about a daemon's files or jobs.
func (t *tool) onHub() bool {
	return t.AllVehicles && (t.toolset == "fleet" || slices.Contains([]string{"list_vehicles", "find_tools", "call_tool", "describe_message"}, t.Name))
}

// Nodes reaches vehicles whose gates are on other machines. An error is a *fault.Fault.
type Nodes interface {
	// Call has the vehicle's node run [Catalog.Relayed].
	Call(ctx context.Context, vehicle string, tier action.Tier, call Call) (Result, error)
	ReadResource(ctx context.Context, vehicle, caller, uri string) (Result, error)
	// Attend has nodes run [Catalog.Attend], and does not wait for them.
	Attend(caller string, vehicles []string)
	// Statuses and Accounts give every vehicle, in the same order and from memory.
	Statuses() []fleet.Status
	Accounts() []Account
}

// Remote is the catalog of a hub. It judges nothing that a node's gate judges.
type Remote struct {
	nodes Nodes
	// own runs the tools that are about no one vehicle.
	own  *Catalog
	feed feed
}

// NewRemote makes the catalog of a gate that has no vehicle.
func NewRemote(g *gate.Gate, nodes Nodes, o Options) *Remote {
	r := &Remote{nodes: nodes, own: New(g, o)}
	r.own.members = remoteMembers{nodes, r}
	return r
}

// remoteMembers is the fleet for the fleet tools. Their calls leave the caller's alerts to the tool's own result.
type remoteMembers struct {
	Nodes
	remote *Remote
}

func (m remoteMembers) Call(ctx context.Context, call Call) Result {
	return m.remote.dispatch(ctx, call)
}

// List describes the tools of the given toolsets, or with none given, all.
func (r *Remote) List(toolsets ...string) []Tool { return List([]string{AnyVehicle}, toolsets...) }

// Call runs a tool here or on a node.
func (r *Remote) Call(ctx context.Context, call Call) Result {
	began := time.Now()
	result := r.dispatch(ctx, call)
	r.own.report(&invocation{Call: call}, result, began)
	if ctx.Err() != nil {
		return result
	}
	return r.feed.deliver(call, result)
}

func (r *Remote) dispatch(ctx context.Context, call Call) Result {
	in := &invocation{Call: call, catalog: r.own}
	if in.Name == callTool.Name {
		var err error
		if in.Arguments, err = validate(in.Name, r.own.schemas.of(callTool, nil), in.Arguments); err != nil || in.unwrap() != nil {
			return r.own.run(ctx, &invocation{Call: call, catalog: r.own}) // which words the refusal
		}
	}
	t := find(in.Name)
	if t == nil || t.onHub() {
		result := r.own.run(ctx, in)
		if t == listVehicles && !result.IsError {
			result.JSON = mustJSON(r.list(call))
		}
		return result
	}
	result, err := r.forward(ctx, t, in)
	if err == nil {
		return result
	}
	if t.Tier != action.Read {
		r.own.gate.Undelivered(in.request(), err)
		r.own.rates.of(in.Caller).charge(ctx, t.Tier, false)
	}
	return failure(err)
}

// forward reads only the vehicle's name. The node checks the arguments, by the tools of its own release.
func (r *Remote) forward(ctx context.Context, t *tool, in *invocation) (Result, error) {
	var args map[string]json.RawMessage
	if len(in.Arguments) > 0 && json.Unmarshal(in.Arguments, &args) != nil {
		return Result{}, fault.New(fault.BadArguments, "send a JSON object", "the arguments of %s are not a JSON object", t.Name)
	}
	if name := args["vehicle"]; name != nil && json.Unmarshal(name, &in.common.Vehicle) != nil {
		return Result{}, fault.New(fault.BadArguments, "send a JSON string", "vehicle must be a JSON string, not %.60s", name)
	}
	if in.common.Vehicle == "" {
		return Result{}, r.unnamed(in.Call)
	}
	if f := CheckScope(in.Vehicles, in.common.Vehicle); f != nil {
		return Result{}, f
	}
	return r.nodes.Call(ctx, in.common.Vehicle, t.Tier, in.Call)
}

// unnamed refuses even when there is one vehicle, since by the next call that may be another.
func (r *Remote) unnamed(call Call) *fault.Fault {
	f := fault.New("vehicle.required", "no vehicle has joined; list_vehicles shows when one has", "the call names no vehicle, and at a hub every call must")
	if ids := idsOf(crew{r.own, call}.Statuses()); len(ids) > 0 {
		f.Remedy = gate.NoSuchVehicle("", ids).Remedy
	}
	return f
}

type remoteIdentity struct {
	identity
	Node    string `json:"node"`
	Problem string `json:"problem,omitempty"`
}

func (r *Remote) list(call Call) map[string][]remoteIdentity {
	list := []remoteIdentity{}
	for _, a := range r.nodes.Accounts() {
		if call.covers(a.ID) {
			list = append(list, remoteIdentity{a.identity, a.Node, a.Problem})
		}
	}
	return map[string][]remoteIdentity{"vehicles": list}
}

// Resources are templates.
func (r *Remote) Resources() []Resource { return Resources([]string{AnyVehicle}) }

// ReadResource reads one from its vehicle's node.
func (r *Remote) ReadResource(ctx context.Context, caller, uri string) Result {
	vehicle, _, _ := strings.Cut(strings.TrimPrefix(uri, resourceRoot), "/")
	result, err := r.nodes.ReadResource(ctx, vehicle, caller, uri)
	if f := fault.From(err); err != nil && strings.HasPrefix(f.Rule, "vehicle.") {
		return Failure(UnknownResource, f.Cause, f.Remedy)
	} else if err != nil {
		return failure(err)
	}
	return result
}

// Relayed is Call with no alerts, which a hub delivers for its whole fleet.
func (c *Catalog) Relayed(ctx context.Context, call Call) Result {
	in, began := &invocation{Call: call, catalog: c}, time.Now()
	r := c.run(ctx, in)
	c.report(in, r, began)
	return r
}

func (c *Catalog) run(ctx context.Context, in *invocation) Result {
	return c.guarded(in, func() Result { return c.dispatch(ctx, in) })
}
