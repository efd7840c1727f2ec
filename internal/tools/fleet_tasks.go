package tools

import (
	"cmp"
	"context"
	"math"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/fleet"
	"mavgate/internal/geo"
	"mavgate/internal/mission/pattern"
	"mavgate/internal/mission/place"
	"mavgate/internal/state"
)

const thenFollow = " Needs flying vehicles. Returns as it starts: call get_fleet_task."

type taskReport struct {
	fleet.Report
	Next string `json:"next,omitempty"`
}

func reportTask(r fleet.Report) taskReport {
	if r.Status == state.Running {
		return taskReport{r, "not finished yet: call get_fleet_task; hold_all ends it"}
	}
	return taskReport{Report: r}
}

// startTask gives a task the named vehicles, or with none named, all that hover free for this caller.
func (c *invocation) startTask(ctx context.Context, names []string, start func(*fleet.Tasks, fleet.Crew) (*fleet.Task, error)) (taskReport, error) {
	members := c.crew()
	list, err := members.chosen(names)
	if err != nil {
		return taskReport{}, err
	}
	var unfit *fault.Fault
	list = slices.DeleteFunc(slices.Clone(list), func(s fleet.Status) bool {
		f := unfitForTask(s, c.Caller)
		unfit = cmp.Or(unfit, f)
		return f != nil
	})
	if unfit != nil && (len(names) > 0 || len(list) == 0) {
		return taskReport{}, unfit
	}
	t, err := start(kept[fleet.Tasks](c.catalog), fleet.Crew{Caller: c.Caller, Members: members, Vehicles: list, Go: c.catalog.gate.Go})
	if err != nil {
		return taskReport{}, err
	}
	r, err := t.Begun(ctx)
	c.sent = err == nil
	return reportTask(r), err
}

func unfitForTask(s fleet.Status, caller string) *fault.Fault {
	switch {
	case !s.Flying() || s.Position == nil || s.AMSL == nil || s.East == nil || s.North == nil:
		return fault.New("state.not_flying", "call takeoff_all, and wait; or leave it out of vehicles", "%s is not known to be flying", s.ID)
	case s.Owner != state.Agents:
		return fault.New("owner."+string(s.Owner), "leave it out of vehicles", "the %s has %s", s.Owner, s.ID)
	case s.Lease != "" && s.Lease != caller:
		return fault.New("lease.held", "leave it out of vehicles", "%s is commanded by %s", s.ID, s.Lease)
	case s.OrderStatus == state.Running:
		return fault.New("vehicle.busy", "call get_fleet_status with wait_s first, or leave it out of vehicles", "%s has not finished %s", s.ID, s.Order)
	}
	return nil
}

type formationArgs struct {
	East  geo.Meters `json:"east_m,omitempty"`
	North geo.Meters `json:"north_m,omitempty"`
	Up    geo.Meters `json:"up_m,omitempty"`
	Speed geo.Speed  `json:"speed_m_s,omitempty" jsonschema:"default 4"`
	groupArgs
}

var moveFormation = fleetCommand(spec{Name: "move_formation", Tier: action.Fly, Keywords: "fleet swarm group together shift",
	Description: "Move a group of hovering vehicles by the same metres from where they are (negative is west, south, down), keeping its shape. " +
		"If one cannot go on, all hold." + thenFollow},
	func(ctx context.Context, c *invocation, a formationArgs) (taskReport, error) {
		const usualSpeed, slowest, shortest, longest = 4, 0.5, 0.5, 20000
		shift := fleet.Shift{East: a.East, North: a.North, Up: a.Up, Speed: cmp.Or(a.Speed, usualSpeed)}
		if way := geo.Hypot(geo.Hypot(a.East, a.North), a.Up); !(way >= shortest && way <= longest && shift.Speed >= slowest) {
			return taskReport{}, fault.New("shape.range", "give east_m, north_m or up_m for a way of 0.5 to 20000 m, at 0.5 m/s or more", "the way is %.6g m, at %g m/s", way, shift.Speed)
		}
		return c.startTask(ctx, a.Vehicles, func(ts *fleet.Tasks, crew fleet.Crew) (*fleet.Task, error) { return ts.Move(crew, shift) })
	})

type areaArgs struct {
	Points  []place.Ref   `json:"points,omitempty" jsonschema:"round the area; or give length_m"`
	Center  *place.Ref    `json:"center,omitempty" jsonschema:"of a rectangle; default the middle of the vehicles"`
	Length  *geo.Meters   `json:"length_m,omitempty" jsonschema:"along the lines"`
	Width   *geo.Meters   `json:"width_m,omitempty"`
	Heading *geo.Degrees  `json:"heading_deg,omitempty" jsonschema:"of the lines"`
	Height  geo.AboveHome `json:"relative_altitude_m"`
	Speed   *geo.Speed    `json:"speed_m_s,omitempty"`
	Ending  state.Ending  `json:"ending,omitempty" enum:"hold,return,land" jsonschema:"default hold"`
	groupArgs
}

func (c *invocation) sweep(ctx context.Context, a areaArgs, spacing geo.Meters, s fleet.Sweep) (taskReport, error) {
	s.Name, s.Height, s.Speed = c.Name, a.Height, cmp.Or(a.Speed, s.Speed)
	s.Then = map[state.Ending]string{state.EndReturn: "return_to_launch", state.EndLand: "land"}[a.Ending]
	return c.startTask(ctx, a.Vehicles, func(ts *fleet.Tasks, crew fleet.Crew) (*fleet.Task, error) {
		first := crew.Vehicles[0]
		frame := pattern.Frame{Here: state.Point{LatLon: middleOf(crew.Vehicles)}, Flying: true, Launch: first.Position.Offset(-*first.East, -*first.North), Places: c.catalog.places}
		lines, err := pattern.Lines(ctx, pattern.Spec{Shape: "survey", Points: a.Points, Center: a.Center,
			Length: a.Length, Width: a.Width, Heading: a.Heading, Height: &a.Height, Spacing: &spacing}, frame)
		if err != nil {
			return nil, err
		}
		for _, l := range lines {
			s.Lines = append(s.Lines, fleet.Line{From: l[0], To: l[1]})
		}
		return ts.Sweep(crew, s)
	})
}

func middleOf(group []fleet.Status) geo.LatLon {
	var east, north geo.Meters
	first, n := group[0].Position.LatLon, geo.Meters(len(group))
	for _, s := range group {
		e, no := first.To(s.Position.LatLon)
		east, north = east+e/n, north+no/n
	}
	return first.Offset(east, north)
}

var surveyArea = fleetCommand(spec{Name: "survey_area", Tier: action.Fly, Keywords: "fleet swarm split map cover grid lawnmower",
	Description: "Cover an area with lines spacing_m apart, split among the vehicles. east_m and north_m count from the FIRST vehicle's launch point. The lines of one that drops out are handed on to the others." + thenFollow},
	func(ctx context.Context, c *invocation, a struct {
		areaArgs
		Spacing    geo.Meters  `json:"spacing_m"`
		PhotoEvery *geo.Meters `json:"photo_every_m,omitempty"`
	}) (taskReport, error) {
		return c.sweep(ctx, a.areaArgs, a.Spacing, fleet.Sweep{PhotoEvery: a.PhotoEvery})
	})

var searchArea = fleetCommand(spec{Name: "search_area", Tier: action.Fly, Keywords: "fleet swarm split find look object camera",
	Description: "Search an area for an object with the vehicles' cameras, split as in survey_area. When one has placed it, all stop, and found says where." + thenFollow},
	func(ctx context.Context, c *invocation, a struct {
		Label string `json:"label" jsonschema:"as for detect_objects"`
		areaArgs
		Spacing geo.Meters `json:"spacing_m,omitempty" jsonschema:"default the height"`
	}) (taskReport, error) {
		const usualSpeed = 4
		if a.Label == "" {
			return taskReport{}, fault.New(fault.BadArguments, "give a label, such as car", "label is empty")
		}
		return c.sweep(ctx, a.areaArgs, cmp.Or(a.Spacing, geo.Meters(a.Height)), fleet.Sweep{Label: a.Label, Speed: new(geo.Speed(usualSpeed))})
	})

var getFleetTask = query(spec{Name: "get_fleet_task", AllVehicles: true, Keywords: "wait survey search formation progress",
	Description: "Wait for your latest fleet task, and say how far each vehicle has come. Only status \"done\" means that it finished; on \"running\", call again."},
	func(ctx context.Context, c *invocation, a struct {
		ID   string   `json:"task_id,omitempty"`
		Wait *float64 `json:"wait_s,omitempty" jsonschema:"default and most 40; 0 answers at once"`
	}) (taskReport, error) {
		t, err := kept[fleet.Tasks](c.catalog).Find(c.Caller, a.ID)
		if err != nil {
			return taskReport{}, err
		}
		r := t.Wait(ctx, fleetWait(*cmp.Or(a.Wait, new(math.Inf(1)))))
		c.crew().attend(c.crew().Statuses())
		return reportTask(r), nil
	})
