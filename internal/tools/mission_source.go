package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mission/pattern"
	"mavgate/internal/mission/place"
	"mavgate/internal/state"
)

type missionItem struct {
	place.Ref
	Height     *geo.AboveHome `json:"relative_altitude_m,omitempty"`
	Speed      *geo.Speed     `json:"speed_m_s,omitempty"`
	Heading    *geo.Degrees   `json:"yaw_deg,omitempty"`
	Hold       float64        `json:"hold_s,omitempty"`
	Camera     state.Camera   `json:"camera,omitempty" enum:"photo,start_video,stop_video"`
	PhotoEvery *geo.Meters    `json:"photo_every_m,omitempty"`
}

// missionSource is a mission in one of three forms.
type missionSource struct {
	Items   []missionItem  `json:"items,omitempty"`
	Pattern *pattern.Spec  `json:"pattern,omitempty"`
	File    string         `json:"file,omitempty"`
	Height  *geo.AboveHome `json:"file_altitude_m,omitempty"`
	Ending  state.Ending   `json:"ending,omitempty" enum:"hold,return,land" jsonschema:"default hold"`
	Detour  bool           `json:"detour,omitempty" jsonschema:"round keep-out zones"`
}

// sameSource is missionSource for a tool whose list entry need not spell it out again.
type sameSource struct {
	Items   []missionItem  `json:"items,omitempty" as:"start_mission"`
	Pattern *pattern.Spec  `json:"pattern,omitempty" as:"start_mission"`
	File    string         `json:"file,omitempty"`
	Height  *geo.AboveHome `json:"file_altitude_m,omitempty" jsonschema:"fly the whole file at this height, as a path drawn without heights needs"`
	Ending  state.Ending   `json:"ending,omitempty" enum:"hold,return,land"`
	Detour  bool           `json:"detour,omitempty"`
}

func (m missionSource) forms() (n int) {
	for _, given := range []bool{m.Items != nil, m.Pattern != nil, m.File != ""} {
		if given {
			n++
		}
	}
	return n
}

var startMission = prepared(spec{Name: "start_mission", Tier: action.Fly, Keywords: "pattern survey search grid square circle spiral corridor upload plan",
	Description: "Fly a whole mission (items, a pattern or a file) to its ending, without you; from the ground too. " +
		"An item is reached, then acted on; east_m and north_m count from the launch point; a place, height or speed left out stays. " +
		"Patterns: " + pattern.Help + " Then call wait. rehearse_mission (call_tool) tries it out."},
	func(ctx context.Context, c *invocation, a struct {
		missionSource
		launchArgs
	}) (action.Action, error) {
		m, err := c.missionFrom(ctx, a.missionSource)
		m.Arm = a.Arm
		return m, err
	}, reportMission)

// missionFrom works a mission out, and leaves in the invocation's note what the caller should know of that.
func (c *invocation) missionFrom(ctx context.Context, from missionSource) (action.FlyMission, error) {
	return c.missionIn(ctx, from, c.frame)
}

// missionIn is missionFrom in a situation that need not be the present one.
func (c *invocation) missionIn(ctx context.Context, from missionSource, situation func(context.Context) (pattern.Frame, state.Place, error)) (m action.FlyMission, err error) {
	m.As = "start_mission"
	if from.forms() != 1 {
		return m, fault.New(fault.BadArguments, "give exactly one of items, pattern and file", "%d of items, pattern and file are given", from.forms())
	}
	if from.Height != nil && from.File == "" {
		return m, fault.New(fault.BadArguments, "give relative_altitude_m in the items or the pattern", "file_altitude_m is given with no file")
	}
	frame, launch, err := situation(ctx)
	if err != nil {
		return m, err
	}
	var notes []string
	switch {
	case from.Pattern != nil:
		m.Waypoints, notes, err = pattern.Build(ctx, *from.Pattern, frame)
	case from.File != "":
		var route state.Route
		route, notes, err = c.routeInFile(ctx, from.File, from.Height, frame.Here, launch)
		m.Waypoints, m.Ending = route.Waypoints, route.Ending
	default:
		m.Waypoints, err = waypointsOf(ctx, from.Items, frame)
	}
	if err == nil && from.Detour && from.Pattern == nil {
		var added int
		if m.Waypoints, added = pattern.Detour(frame.Here, m.Waypoints, frame); added > 0 {
			notes = append(notes, fmt.Sprintf("%d waypoints were added to go round zones, and count as items", added))
		}
	}
	if from.Pattern != nil && (from.Pattern.Shape == "orbit" || from.Pattern.FieldOfView != nil) {
		notes = append(notes, "a mission turns only the nose: aim a gimbal yourself, with point_gimbal or point_gimbal_at")
	}
	m.Partial = slices.ContainsFunc(notes, func(n string) bool { return strings.Contains(n, pattern.NotFlown) })
	m.Ending, c.note = cmp.Or(from.Ending, m.Ending), joinNotes(notes...)
	return m, err
}

func waypointsOf(ctx context.Context, items []missionItem, f pattern.Frame) ([]state.Waypoint, error) {
	waypoints, last := make([]state.Waypoint, len(items)), f.Here
	for i, item := range items {
		at, given, err := item.Resolve(ctx, f.Places, f.Launch)
		if err != nil {
			problem := *fault.From(err)
			problem.Cause = fmt.Sprintf("item %d: %s", i+1, problem.Cause)
			return nil, &problem
		}
		if given {
			last.LatLon = at
		}
		if item.Height != nil {
			last.Height = *item.Height
		} else if i == 0 && !f.Flying {
			return nil, fault.New(fault.BadArguments, "add relative_altitude_m to item 1", "the vehicle is on the ground, and the first item has no height to take off to")
		}
		waypoints[i] = state.Waypoint{Point: last, Speed: item.Speed, Heading: item.Heading, Hold: item.Hold, Camera: item.Camera, PhotoEvery: item.PhotoEvery}
	}
	return waypoints, nil
}

// stands remembers where each parked vehicle stands. The estimate wanders, and a mission measured from it
// must be the same mission when the call is repeated after the operator's approval.
type stands struct {
	mu     sync.Mutex
	latest map[string]stand
}

type stand struct {
	state.Place
	heading geo.Degrees
}

func (s *stands) steady(vehicle string, now stand) stand {
	const across, up, turned = 2, 3, 15
	s.mu.Lock()
	defer s.mu.Unlock()
	old, known := s.latest[vehicle]
	if known && old.At.Distance(now.At) <= across && geo.Abs(old.AMSL.Over(now.AMSL)) <= up && geo.Abs((old.heading-now.heading).Wrap180()) <= turned {
		return old
	}
	if s.latest == nil {
		s.latest = map[string]stand{}
	}
	s.latest[vehicle] = now
	return now
}

// frame is the situation that a mission is laid out in, with the launch point that it counts from.
func (c *invocation) frame(ctx context.Context) (pattern.Frame, state.Place, error) {
	placed := func(s *state.Snapshot) bool {
		_, ok := s.Pose()
		return ok && s.Anchor != nil && s.Attitude.Known() && s.Landed.Known()
	}
	s := c.view.Settled(ctx, placed)
	switch {
	case !s.Connected():
		return pattern.Frame{}, state.Place{}, gate.NoVehicle(&s)
	case !placed(&s):
		return pattern.Frame{}, state.Place{}, fault.New("position.unknown", "wait for GPS and the estimator; get_health shows when it is ready",
			"the vehicle has no trusted position estimate to lay a mission out from")
	}
	limits, launch, p := c.view.Limits(), action.LaunchPoint(&s), s.Position.Value
	f := pattern.Frame{Flying: s.Flying() || s.Climbing(), Heading: s.Attitude.Value.Yaw, Fence: limits.Fence(*s.Anchor), Margin: limits.Margin, Places: c.catalog.places}
	switch here, ok := action.Resolve(action.Move{}, &s, limits.Bounds()).(action.Goto); {
	case s.Climbing():
		f.Here = *s.Order.Goal
	case s.Flying() && ok:
		f.Here, f.Heading = here.To, *here.Heading
	default:
		parked := kept[stands](c.catalog).steady(s.ID, stand{p.Place, f.Heading})
		launch, f.Here, f.Heading = parked.Place, state.Point{LatLon: parked.At}, parked.heading
	}
	f.Launch = launch.At
	return f, launch, nil
}
