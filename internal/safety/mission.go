package safety

import (
	"fmt"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Bounds on what an item does.
const (
	longestHold               = 3600.0
	closestPhotos  geo.Meters = 0.5
	furthestPhotos geo.Meters = 10000
)

var (
	_ = admit[action.FlyMission](missionItem, reserve)
	_ = admit[action.StopMission]()
)

var missionSize = Rule{ID: "mission.size", Refuses: fmt.Sprintf("a mission with no waypoints or more than %d, and carrying on with one that is over", state.MaxItems),
	check: func(in Input) *refusal {
		m, ok := in.Action.(action.FlyMission)
		switch latest := &in.State.Mission; {
		case !ok:
			return nil
		case m.Of != "" && (m.Of != latest.ID || !latest.Open()):
			return refuse("call get_mission_status; start_mission flies a new one", "there is no unfinished mission %.40q to carry on with", m.Of)
		case m.Of != "" && (m.From < 0 || m.From > latest.Count()):
			return refuse(fmt.Sprintf("give an item from 1 to %d", latest.Count()), "the mission has no item %d", m.From)
		case m.Of != "" || len(m.Waypoints) > 0 && (len(m.Waypoints) <= state.MaxItems || m.Ending != "" && m.Items() > 0 && m.Items() <= state.MaxItems):
			return nil
		}
		return refuse(fmt.Sprintf("give 1 to %d waypoints", state.MaxItems), "the mission has %d waypoints", len(m.Waypoints))
	}}

var missionItem = Rule{ID: "mission.item",
	Refuses: fmt.Sprintf("a hold of more than %g s, photos closer than %g m, and a heading, camera action or ending that does not exist", longestHold, closestPhotos),
	check: func(in Input) *refusal {
		m, ok := in.Action.(action.FlyMission)
		if !ok {
			return nil
		}
		if !slices.Contains([]state.Ending{"", state.EndHold, state.EndReturn, state.EndLand}, m.Ending) {
			return refuse("give hold, return or land", "%.40q is no ending", m.Ending)
		}
		return eachTarget(in, func(t target) *refusal {
			switch w := t.item; {
			case !(w.Hold >= 0 && w.Hold <= longestHold):
				return refuse(fmt.Sprintf("give 0 to %g s", longestHold), "%s has a hold of %g s", t, w.Hold)
			case w.Heading != nil && !(geo.Abs(*w.Heading) <= 360):
				return refuse("give a heading from 0 to 360 degrees", "%s has a heading of %g", t, *w.Heading)
			case w.PhotoEvery != nil && *w.PhotoEvery != 0 && !(*w.PhotoEvery >= closestPhotos && *w.PhotoEvery <= furthestPhotos):
				return refuse(fmt.Sprintf("give %g to %g m, or 0 to stop", closestPhotos, furthestPhotos), "%s has photos every %g m", t, *w.PhotoEvery)
			case w.Camera != "" && w.Camera != state.Photo && w.Camera != state.StartVideo && w.Camera != state.StopVideo:
				return refuse("give photo, start_video or stop_video", "%s has the camera action %.40q", t, w.Camera)
			}
			return nil
		})
	}}

// Plotted adds to a resolved mission the ways that are the gate's to find: back to the route round the zones, and home.
// They are flown as waypoints, so they keep to the limits with no link, and the rules judge them like the rest.
func Plotted(a action.Action, s *state.Snapshot, l Limits) action.Action {
	m, ok := a.(action.FlyMission)
	p, located := s.Pose()
	if !ok || !located || s.Anchor == nil || m.Ending == "" {
		return a
	}
	const near geo.Meters = 5
	whole, here := l.Fence(*s.Anchor), state.Point{LatLon: p.At, Height: min(max(p.Height, l.MinAltitude), l.MaxAltitude)}
	// way gives the points after from. Where there is no way, the rules refuse the straight one.
	way := func(from geo.LatLon, to action.Waypoint) (points []action.Waypoint) {
		route, found := whole.Route(from, to.LatLon, l.Margin)
		for i := 0; found && i < len(route)-1; i++ {
			points = append(points, action.Waypoint{Point: state.Point{LatLon: route[i], Height: to.Height}, Speed: to.Speed})
		}
		return points
	}
	if m.Of != "" && len(m.Waypoints) > 0 {
		first := m.Waypoints[0]
		lead := way(p.At, first)
		// As from the ground, the climb comes first.
		if s.Flying() && first.Height.Over(p.Height) > near && p.At.Distance(first.LatLon) > near {
			lead = slices.Insert(lead, 0, action.Waypoint{Point: state.Point{LatLon: p.At, Height: first.Height}, Speed: first.Speed})
		}
		m.Waypoints = append(lead, m.Waypoints...)
	}
	if m.Ending != state.EndReturn || len(m.Waypoints) == 0 && m.Of == "" {
		return m
	}
	last := here
	if n := len(m.Waypoints); n > 0 {
		last = m.Waypoints[n-1].Point
	}
	home := action.Waypoint{Point: state.Point{LatLon: action.LaunchPoint(s).At, Height: last.Height}, Speed: new(homeSpeed(s, l))}
	if away, _ := action.Relaunched(s); m.Of != "" && away > 0 {
		home.LatLon = s.Mission.Origin.At
	}
	m.Waypoints = slices.Clip(m.Waypoints)
	// The operator's return height is what clears the obstacles on the way.
	if height := min(s.Settings.ReturnHeight.Value, l.MaxAltitude); height.Over(last.Height) > straightUp && last.Distance(home.LatLon) > near {
		home.Height = height
		m.Waypoints = append(m.Waypoints, action.Waypoint{Point: state.Point{LatLon: last.LatLon, Height: height}, Speed: home.Speed})
	}
	m.Waypoints = append(append(m.Waypoints, way(last.LatLon, home)...), home)
	return m
}

func homeSpeed(s *state.Snapshot, l Limits) geo.Speed {
	if own := s.Settings.Cruise.Value; own > 0 {
		return min(max(own, MinSpeed), l.MaxSpeed)
	}
	return min(action.UsualCruise, l.MaxSpeed)
}
