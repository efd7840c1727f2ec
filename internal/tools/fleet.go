package tools

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/fleet"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var _ = toolset("fleet", getFleetStatus, holdAll, landAll, returnAll, takeoffAll, moveFormation, surveyArea, searchArea, getFleetTask, releaseVehicle)

// statusPage bounds a status at about 15 KB.
const statusPage = 50

type groupArgs struct {
	Vehicles []string `json:"vehicles,omitempty" jsonschema:"ids; default all"`
}

type fleetStatus struct {
	Count    int           `json:"count"`
	Flying   int           `json:"flying"`
	Busy     int           `json:"orders_running"`
	Silent   int           `json:"out_of_contact"`
	Vehicles []memberBrief `json:"vehicles"`
	Next     string        `json:"next,omitempty"`
}

type memberBrief struct {
	fleet.Status
	Nearest  string     `json:"nearest,omitempty"`
	Distance geo.Meters `json:"nearest_m,omitempty"`
}

// fleetWait keeps a wait inside the time-outs of MCP hosts.
func fleetWait(seconds float64) time.Duration {
	const longest = 40
	return time.Duration(min(max(seconds, 0), longest) * float64(time.Second))
}

var getFleetStatus = query(spec{Name: "get_fleet_status", AllVehicles: true, Keywords: "swarm all vehicles drones overview where who lease wait",
	Description: fmt.Sprintf("Every vehicle in brief, %d at a time: contact, mode, battery, position (east_m and north_m from its OWN launch point), nearest neighbour, "+
		"latest order, and the agent that commands it. With wait_s it first waits until no order is running. Renews your leases.", statusPage)},
	func(ctx context.Context, c *invocation, a struct {
		groupArgs
		Wait float64 `json:"wait_s,omitempty" jsonschema:"at most 40"`
		Skip int     `json:"skip,omitempty" jsonschema:"vehicles to leave out at the start"`
	}) (fleetStatus, error) {
		members := c.crew()
		list, err := fleet.Settled(ctx, fleetWait(a.Wait), func() ([]fleet.Status, error) { return members.chosen(a.Vehicles) })
		members.attend(list)
		r, all, from := countFleet(list), members.Statuses(), min(max(a.Skip, 0), len(list))
		for _, s := range list[from:min(from+statusPage, len(list))] {
			brief := memberBrief{Status: s}
			brief.Nearest, brief.Distance = s.Nearest(all)
			r.Vehicles = append(r.Vehicles, brief)
		}
		if r.Busy > 0 {
			r.Next = "not all have finished: call again with wait_s=40. Only order_status \"done\" means success"
		}
		if from+statusPage < len(list) {
			r.Next = joinNotes(r.Next, fmt.Sprintf("for more vehicles, give skip=%d", from+statusPage))
		}
		return r, err
	})

func countFleet(list []fleet.Status) fleetStatus {
	r := fleetStatus{Count: len(list), Vehicles: []memberBrief{}}
	for i := range list {
		if list[i].Busy() {
			r.Busy++
		}
		if list[i].Flying() {
			r.Flying++
		} else if !list[i].Connected {
			r.Silent++
		}
	}
	return r
}

// fleetCommand declares a tool that commands several vehicles, each by its own tools and so through its own gate.
func fleetCommand[A, R any](s spec, run func(context.Context, *invocation, A) (R, error)) *tool {
	s.AllVehicles = true
	t := query(s, func(ctx context.Context, c *invocation, a A) (r R, err error) {
		if c.ReadScope {
			err = fault.New("caller.scope", "only the operator can give you a token with the control scope", "%s needs the control scope, and your token only reads", c.Name)
		} else {
			r, err = run(ctx, c, a)
		}
		if err != nil {
			c.catalog.gate.Refused(c.request(), err)
		}
		return r, err
	})
	t.Tier = s.Tier
	return t
}

type fleetOutcome struct {
	Failed  int             `json:"failed"`
	Results []fleet.Outcome `json:"results"`
	Next    string          `json:"next"`
}

// toEach fails only if no vehicle took the command.
func (c *invocation) toEach(ctx context.Context, vehicles []string, tool string, args fleet.Args) (fleetOutcome, error) {
	r := fleetOutcome{Results: fleet.Each(ctx, c.crew(), vehicles, tool, args), Next: "begun, not finished: call get_fleet_status with wait_s=40"}
	for _, o := range r.Results {
		c.sent = c.sent || o.OK || o.OutcomeUnknown
		if !o.OK {
			r.Failed++
		}
	}
	if r.Failed > 0 {
		r.Next = fmt.Sprintf("%d of %d did NOT take it: read their results. For the rest it has %s", r.Failed, len(vehicles), r.Next)
	}
	if r.Failed < len(vehicles) {
		return r, nil
	}
	f := *r.Results[0].Fault
	f.Cause = fmt.Sprintf("no vehicle took %s; %s: %s", tool, vehicles[0], f.Cause)
	return r, partly(&f, map[string]any{"results": r.Results})
}

// recoverAll goes ahead with the names that it knows: a misspelt one must not keep the rest flying.
func recoverAll(name, single, keywords, description string) *tool {
	return fleetCommand(spec{Name: name, Tier: action.Recover, Idempotent: true, Keywords: "fleet swarm all every vehicles drones " + keywords,
		Description: description + " Ends their fleet tasks. Gives a result for each."},
		func(ctx context.Context, c *invocation, a groupArgs) (fleetOutcome, error) {
			vehicles := slices.Compact(slices.Sorted(slices.Values(a.Vehicles)))
			if len(vehicles) == 0 {
				all, err := c.crew().chosen(nil)
				if err != nil {
					return fleetOutcome{}, err
				}
				vehicles = idsOf(all)
			}
			kept[fleet.Tasks](c.catalog).Dismiss(slices.DeleteFunc(slices.Clone(vehicles), func(id string) bool { return !c.covers(id) }), "by "+name)
			return c.toEach(ctx, vehicles, single, nil)
		})
}

var (
	holdAll   = recoverAll("hold_all", "hold", "emergency stop hover freeze", "Stop all vehicles, or those named, at once.")
	landAll   = recoverAll("land_all", "land", "down descend", "Land all vehicles, or those named, where they are. One with another below waits, or moves aside.")
	returnAll = recoverAll("return_all", "return_to_launch", "rtl home launch recall", "Fly all vehicles, or those named, home and land them. Where ways cross, they fly at separate heights or wait.")
)

var takeoffAll = fleetCommand(spec{Name: "takeoff_all", Tier: action.Launch, Keywords: "fleet swarm all every vehicles drones launch lift arm",
	Description: "Arm all vehicles, or those named, and climb to altitude_m above each one's launch point. Ask your human first; never set confirm on your own initiative. Gives a result for each."},
	func(ctx context.Context, c *invocation, a struct {
		Height  geo.AboveHome `json:"altitude_m"`
		Confirm bool          `json:"confirm,omitempty"`
		groupArgs
	}) (fleetOutcome, error) {
		list, err := c.crew().chosen(a.Vehicles)
		if err != nil {
			return fleetOutcome{}, err
		}
		return c.toEach(ctx, idsOf(list), "takeoff", fleet.Args{"altitude_m": a.Height, "arm": true, "confirm": a.Confirm})
	})

type released struct {
	Released bool   `json:"released"`
	Next     string `json:"next"`
}

var releaseVehicle = func() *tool {
	t := query(spec{Name: "release_vehicle", Idempotent: true, Keywords: "lease hand over give up agent",
		Description: "Give up your lease on a vehicle, so that another agent may command it. It sends nothing, and an order under way goes on."},
		func(_ context.Context, c *invocation, _ none) (released, error) {
			r, s := released{Released: true, Next: "any agent may command it now"}, c.view.Snapshot()
			if s.Flying() && s.Order.Status != state.Running {
				r.Next += "; it is hovering, and the monitor brings it home if nobody calls"
			}
			return r, c.view.GiveUp(c.request())
		})
	t.Tier = action.Fly
	return t
}()
