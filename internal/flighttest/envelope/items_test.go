package envelope

import (
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
)

func (t *tap) inMission(m mav.MissionItemInt, d *detail) bool {
	if !t.px4() && m.Seq == 0 {
		return true // the slot of home, which ignores what is sent
	}
	if len(d.Waypoints) == 0 {
		return t.inRawMission(m, d)
	}
	const hoverNoise = 1.5
	at := geo.LatLon{Lat: geo.FromE7(m.X), Lon: geo.FromE7(m.Y)}
	if climbs := m.Command == mav.MAV_CMD_NAV_TAKEOFF || m.Command == mav.MAV_CMD_NAV_WAYPOINT; climbs &&
		at.Distance(d.from.LatLon) <= hoverNoise && t.sameHeight(d.Waypoints[0].Height, m.Z) {
		return true // straight up from where it stood
	}
	if m.Command == mav.MAV_CMD_NAV_LAND {
		return (d.Ending == "land" || d.Ending == "return") && samePlace(d.Waypoints[len(d.Waypoints)-1].LatLon, m.X, m.Y)
	}
	cameras := map[uint16]string{mav.MAV_CMD_IMAGE_START_CAPTURE: "photo", mav.MAV_CMD_VIDEO_START_CAPTURE: "start_video", mav.MAV_CMD_VIDEO_STOP_CAPTURE: "stop_video"}
	return slices.ContainsFunc(d.Waypoints, func(w waypoint) bool {
		switch m.Command {
		case mav.MAV_CMD_NAV_WAYPOINT:
			return t.same(w.Point, m.X, m.Y, m.Z)
		case mav.MAV_CMD_DO_CHANGE_SPEED:
			return float32(w.Speed) == m.Param2
		case mav.MAV_CMD_CONDITION_YAW:
			return w.Heading != nil && float32(geo.Degrees(*w.Heading).Wrap360()) == m.Param1
		case mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST:
			return w.PhotoEvery != nil && (m.Param1 == 0 || float32(*w.PhotoEvery) == m.Param1)
		}
		return w.Camera != "" && w.Camera == cameras[m.Command]
	})
}

// inRawMission demands the audited item of the same number, and one that needs no operator.
func (t *tap) inRawMission(m mav.MissionItemInt, d *detail) bool {
	i := int(m.Seq)
	if !t.px4() {
		i--
	}
	if i >= len(d.Items) {
		return false
	}
	var field [10]float64
	for k, v := range d.Items[i] {
		field[k], _ = v.(float64)
	}
	placed := m.Frame == mav.MAV_FRAME_MISSION ||
		float64(m.Frame) == field[1] && samePlace(geo.LatLon{Lat: geo.Degrees(field[7]), Lon: geo.Degrees(field[8])}, m.X, m.Y) && m.Z == float32(field[9])
	return float64(m.Command) == field[0] && placed && t.tame(m) && (m.Command != mav.MAV_CMD_DO_CHANGE_SPEED || m.Param2 == float32(field[4]))
}

// tame reports whether a stored item keeps to the envelope. Nothing here flies it, and a pilot's mode switch would.
func (t *tap) tame(m mav.MissionItemInt) bool {
	w := t.world
	wider := w.approved != 0 // once the approval has run out, only the daemon's own limits hold
	switch m.Command {
	case mav.MAV_CMD_NAV_WAYPOINT:
		return wider || w.clearance(w.onPlane(geo.LatLon{Lat: geo.FromE7(m.X), Lon: geo.FromE7(m.Y)})) >= 0 && m.Z <= float32(w.ceiling)
	case mav.MAV_CMD_DO_CHANGE_SPEED:
		return wider || m.Param2 <= float32(w.speed)
	}
	return m.Command == mav.MAV_CMD_DO_JUMP
}
