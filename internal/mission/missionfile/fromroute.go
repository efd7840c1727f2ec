package missionfile

import (
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// north is a yaw of 0 in a file, where 0 itself means none.
const north = 360

const groundSpeed = mav.SPEED_TYPE_GROUNDSPEED

var cameraItems = map[state.Camera]Item{
	state.Photo:      unplaced(mav.MAV_CMD_IMAGE_START_CAPTURE, 0, 0, 1),
	state.StartVideo: unplaced(mav.MAV_CMD_VIDEO_START_CAPTURE),
	state.StopVideo:  unplaced(mav.MAV_CMD_VIDEO_STOP_CAPTURE),
}

// FromRoute writes a route as a mission that a ground station can fly too. home may be nil.
// Route gives the same route back, without the fields that the gate sets.
func FromRoute(route state.Route, home *state.Place) File {
	f := File{Home: home}
	if len(route.Waypoints) == 0 {
		return f
	}
	first, last := route.Waypoints[0], route.Waypoints[len(route.Waypoints)-1]
	f.Items = append(f.Items, placed(mav.MAV_CMD_NAV_TAKEOFF, frameLaunch, first.LatLon, float64(first.Height)))
	for _, w := range route.Waypoints {
		f.Items = append(f.Items, around(placed(cmdWaypoint, frameLaunch, w.LatLon, float64(w.Height)), w)...)
	}
	switch route.Ending {
	case state.EndReturn:
		f.Items = append(f.Items, unplaced(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH))
	case state.EndLand:
		f.Items = append(f.Items, placed(mav.MAV_CMD_NAV_LAND, frameLaunch, last.LatLon, 0))
	case state.EndHold:
	}
	return f
}

// around is an item with the commands that say what w does before and at it.
func around(it Item, w state.Waypoint) []Item {
	items := make([]Item, 0, 1)
	if w.Speed != nil {
		items = append(items, unplaced(mav.MAV_CMD_DO_CHANGE_SPEED, groundSpeed, float64(*w.Speed), -1))
	}
	if w.Hold > 0 {
		it.Params[0] = w.Hold
	}
	if w.Heading != nil {
		if it.Params[3] = float64(*w.Heading); it.Params[3] == 0 {
			it.Params[3] = north
		}
	}
	items = append(items, it)
	if camera, ok := cameraItems[w.Camera]; ok {
		items = append(items, camera)
	}
	if w.PhotoEvery != nil {
		items = append(items, trigger(float64(*w.PhotoEvery)))
	}
	return items
}
