package tools

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/fleet"
	"mavgate/internal/gate"
)

// Members are the vehicles that the fleet tools command, when those are not a gate's own.
type Members interface {
	// Statuses does not wait.
	Statuses() []fleet.Status
	// Call runs a tool whose arguments name a vehicle.
	Call(ctx context.Context, call Call) Result
	// Attend renews the caller's leases on these vehicles. It does not wait.
	Attend(caller string, vehicles []string)
}

// Statuses sums up every vehicle of the gate.
func (c *Catalog) Statuses() []fleet.Status {
	views := c.gate.Views()
	list := make([]fleet.Status, len(views))
	for i, v := range views {
		s := v.Snapshot()
		list[i] = fleet.StatusOf(&s)
		list[i].Lease, list[i].Separation = v.Lease(), c.gate.Separation()
	}
	return list
}

// Attend counts as a call of the caller's to each of the gate's vehicles that is named.
func (c *Catalog) Attend(caller string, vehicles []string) {
	for _, id := range vehicles {
		if v, err := c.gate.View(id); err == nil {
			v.AttendedBy(caller)
		}
	}
}

// covers reports whether the caller's token is good for a vehicle.
func (c Call) covers(vehicle string) bool {
	return c.Vehicles == nil || slices.Contains(c.Vehicles, vehicle)
}

// CheckScope refuses a vehicle that a token for these vehicles does not cover. nil covers all.
func CheckScope(scope []string, vehicle string) *fault.Fault {
	if (Call{Vehicles: scope}).covers(vehicle) {
		return nil
	}
	f := gate.NoSuchVehicle("", scope)
	return fault.New("caller.vehicle", f.Remedy+"; only the operator can give you another token", "your token does not cover the vehicle %.40q", vehicle)
}

// CheckResourceScope is CheckScope for a resource's address.
func CheckResourceScope(scope []string, uri string) Result {
	vehicle, _, _ := strings.Cut(strings.TrimPrefix(uri, resourceRoot), "/")
	if f := CheckScope(scope, vehicle); f != nil {
		return failure(f)
	}
	return Result{}
}

// viewFor finds the vehicle of a call, if its token covers that.
func (c *Catalog) viewFor(in *invocation) (gate.View, error) {
	name := in.common.Vehicle
	if all := c.gate.Vehicles(); name == "" && len(all) == 1 {
		name = all[0]
	}
	if f := CheckScope(in.Vehicles, name); f != nil && name != "" {
		return gate.View{}, f
	}
	return c.gate.View(name)
}

// crew is the fleet as one caller has it.
type crew struct {
	catalog *Catalog
	as      Call
}

func (c *invocation) crew() crew {
	return crew{c.catalog, Call{Caller: c.Caller, ReadScope: c.ReadScope, Vehicles: c.Vehicles}}
}

func (c crew) members() Members {
	if c.catalog.members != nil {
		return c.catalog.members
	}
	return c.catalog
}

func (c crew) attend(list []fleet.Status) {
	if !c.as.ReadScope {
		c.members().Attend(c.as.Caller, idsOf(list))
	}
}

func (c crew) Statuses() []fleet.Status {
	all := c.members().Statuses()
	if c.as.Vehicles == nil {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(s fleet.Status) bool { return !c.as.covers(s.ID) })
}

// Call leaves the caller's alerts, and the count of its calls, to the fleet tool.
func (c crew) Call(ctx context.Context, vehicle, tool string, args fleet.Args) (json.RawMessage, *fault.Fault) {
	named := fleet.Args{"vehicle": vehicle}
	maps.Copy(named, args)
	in := &invocation{Call: c.as, catalog: c.catalog, inner: true}
	in.Name, in.Arguments = tool, mustJSON(named)
	r := c.catalog.guarded(in, func() Result {
		if c.catalog.members != nil {
			return c.catalog.members.Call(ctx, in.Call)
		}
		return c.catalog.dispatch(ctx, in)
	})
	if !r.IsError {
		return r.JSON, nil
	}
	f := &fault.Fault{}
	if err := json.Unmarshal(r.JSON, f); err != nil {
		return nil, fault.From(err)
	}
	return nil, f
}

// chosen gives the named vehicles, or with none named, all that the caller's token covers.
func (c crew) chosen(names []string) ([]fleet.Status, error) {
	all := c.Statuses()
	if len(names) == 0 && len(all) == 0 {
		return nil, fault.New("vehicle.unknown", "tell the operator", "there is no vehicle that your token covers")
	} else if len(names) == 0 {
		return all, nil
	}
	byID := make(map[string]int, len(all))
	for i, s := range all {
		byID[s.ID] = i
	}
	var list []fleet.Status
	for _, name := range names {
		if f := CheckScope(c.as.Vehicles, name); f != nil {
			return nil, f
		}
		switch i, known := byID[name]; {
		case !known:
			return nil, gate.NoSuchVehicle(name, idsOf(all))
		case i >= 0:
			list, byID[name] = append(list, all[i]), -1 // once, however often it is named
		}
	}
	return list, nil
}

func idsOf(list []fleet.Status) []string {
	ids := make([]string, len(list))
	for i, s := range list {
		ids[i] = s.ID
	}
	return ids
}
