package action

import (
	"encoding/json"
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
)

// RawItem is one MAVLink mission item.
type RawItem struct {
	Command uint16
	Frame   uint8
	// Params are NaN where unset. With a position, the last three are latitude, longitude and height.
	// A DO_JUMP's first is the number of its target, from 1, whatever the firmware calls it.
	Params [7]float64
	// Waits is set where autocontinue is off.
	Waits bool
}

var positioned = []uint16{
	mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_CMD_NAV_LOITER_UNLIM, mav.MAV_CMD_NAV_LOITER_TURNS, mav.MAV_CMD_NAV_LOITER_TIME, mav.MAV_CMD_NAV_LAND,
	mav.MAV_CMD_NAV_TAKEOFF, mav.MAV_CMD_NAV_LOITER_TO_ALT, mav.MAV_CMD_NAV_SPLINE_WAYPOINT, mav.MAV_CMD_NAV_VTOL_TAKEOFF, mav.MAV_CMD_NAV_VTOL_LAND,
	mav.MAV_CMD_NAV_PAYLOAD_PLACE, mav.MAV_CMD_DO_SET_ROI_LOCATION, mav.MAV_CMD_DO_SET_ROI, mav.MAV_CMD_DO_SET_HOME, mav.MAV_CMD_DO_LAND_START,
	mav.MAV_CMD_DO_RETURN_PATH_START, mav.MAV_CMD_DO_GO_AROUND, mav.MAV_CMD_NAV_RALLY_POINT,
}

// Positioned reports whether the last three parameters are a position.
func (r RawItem) Positioned() bool {
	return slices.Contains(positioned, r.Command) && r.Frame != mav.MAV_FRAME_MISSION
}

// At is the position's place.
func (r RawItem) At() geo.LatLon {
	return geo.LatLon{Lat: geo.Degrees(r.Params[4]), Lon: geo.Degrees(r.Params[5])}
}

// MarshalJSON writes an unset parameter as null.
func (r RawItem) MarshalJSON() ([]byte, error) {
	fields := []any{r.Command, r.Frame, !r.Waits}
	for _, p := range r.Params {
		if fields = append(fields, p); !geo.Finite(p) {
			fields[len(fields)-1] = nil
		}
	}
	return json.Marshal(fields)
}

// Height is the position's height above a home, unless it counts from terrain or is no position.
func (r RawItem) Height(home geo.AMSL) (h geo.AboveHome, known bool) {
	switch r.Frame {
	case mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT:
		h, known = geo.AboveHome(r.Params[6]), true
	case mav.MAV_FRAME_GLOBAL, mav.MAV_FRAME_GLOBAL_INT:
		h, known = geo.AboveHome(geo.AMSL(r.Params[6]).Over(home)), true
	}
	return h, known && geo.Finite(h)
}

// RawRole is what an item does to a flight.
type RawRole int

// The roles. A RawOther can do anything: begin a failsafe's landing, move home, turn the fence off, fire a parachute.
const (
	RawOther RawRole = iota
	RawTravels
	RawLands
	RawReturns
	RawJumps
	RawSetsSpeed
	// RawQuiet waits, turns or works a camera.
	RawQuiet
)

// Role tells the item's.
func (r RawItem) Role() RawRole {
	switch r.Command {
	case mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_CMD_NAV_TAKEOFF, mav.MAV_CMD_NAV_LOITER_TIME, mav.MAV_CMD_NAV_LOITER_UNLIM:
		return RawTravels
	case mav.MAV_CMD_NAV_LAND:
		return RawLands
	case mav.MAV_CMD_NAV_RETURN_TO_LAUNCH:
		return RawReturns
	case mav.MAV_CMD_DO_JUMP:
		return RawJumps
	case mav.MAV_CMD_DO_CHANGE_SPEED:
		return RawSetsSpeed
	case mav.MAV_CMD_NAV_DELAY, mav.MAV_CMD_CONDITION_DELAY, mav.MAV_CMD_CONDITION_YAW, mav.MAV_CMD_DO_SET_ROI, mav.MAV_CMD_DO_SET_ROI_LOCATION,
		mav.MAV_CMD_DO_SET_ROI_NONE, mav.MAV_CMD_DO_MOUNT_CONTROL, mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW, mav.MAV_CMD_DO_DIGICAM_CONTROL,
		mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST, mav.MAV_CMD_SET_CAMERA_MODE, mav.MAV_CMD_IMAGE_START_CAPTURE, mav.MAV_CMD_IMAGE_STOP_CAPTURE,
		mav.MAV_CMD_VIDEO_START_CAPTURE, mav.MAV_CMD_VIDEO_STOP_CAPTURE:
		return RawQuiet
	}
	return RawOther
}

// TakesOff reports whether the item is a take-off.
func (r RawItem) TakesOff() bool { return r.Command == mav.MAV_CMD_NAV_TAKEOFF }
