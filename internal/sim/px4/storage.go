package px4

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

func hasPosition(command uint16) bool {
	switch command {
	case mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_CMD_NAV_LOITER_UNLIM, mav.MAV_CMD_NAV_LOITER_TIME, mav.MAV_CMD_NAV_LAND,
		mav.MAV_CMD_NAV_TAKEOFF:
		return true
	default:
		return false
	}
}

func takesTime(command uint16) bool { return hasPosition(command) || command == mav.MAV_CMD_NAV_DELAY }

// positionless reports whether a command is one of those that must come in MAV_FRAME_MISSION.
func positionless(command uint16) bool {
	switch command {
	case mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, mav.MAV_CMD_NAV_DELAY, mav.MAV_CMD_DO_JUMP, mav.MAV_CMD_DO_CHANGE_SPEED,
		mav.MAV_CMD_DO_LAND_START, mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST, mav.MAV_CMD_IMAGE_START_CAPTURE, mav.MAV_CMD_IMAGE_STOP_CAPTURE,
		mav.MAV_CMD_VIDEO_START_CAPTURE, mav.MAV_CMD_VIDEO_STOP_CAPTURE:
		return true
	default:
		return false
	}
}

// refusal is the MAV_MISSION_RESULT for an uploaded item.
func refusal(list uint8, item mav.MissionItemInt) uint8 {
	var supported bool
	switch datum := onboard.DatumOf(item.Frame); {
	case item.Frame == mav.MAV_FRAME_MISSION:
		supported = list == mav.MAV_MISSION_TYPE_MISSION && positionless(item.Command)
	case datum != onboard.SeaLevel && datum != onboard.AboveHome:
		return mav.MAV_MISSION_UNSUPPORTED_FRAME
	case list == mav.MAV_MISSION_TYPE_FENCE:
		supported = onboard.IsFenceCommand(item.Command)
	case list == mav.MAV_MISSION_TYPE_RALLY:
		supported = item.Command == mav.MAV_CMD_NAV_RALLY_POINT
	default:
		supported = hasPosition(item.Command)
	}
	if !supported {
		return mav.MAV_MISSION_UNSUPPORTED
	}
	return mav.MAV_MISSION_ACCEPTED
}

// stored is an item as it will be read back: in an _INT frame, and with its yaw wrapped.
func stored(list uint8, item mav.MissionItemInt) mav.MissionItemInt {
	item.Current = 0
	switch onboard.DatumOf(item.Frame) {
	case onboard.SeaLevel:
		item.Frame = mav.MAV_FRAME_GLOBAL_INT
	case onboard.AboveHome:
		item.Frame = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT
	default:
	}
	if hasPosition(item.Command) && geo.Finite(float64(item.Param4)) {
		item.Param4 = float32(geo.Degrees(item.Param4).Wrap360())
	}
	if item.Command == mav.MAV_CMD_NAV_TAKEOFF {
		item.Param1, item.Param2, item.Param3 = 0, 0, 0
	}
	if list == mav.MAV_MISSION_TYPE_FENCE {
		item.Autocontinue = 0
	}
	return item
}

// checksum is a list's opaque id.
func checksum(items []mav.MissionItemInt) uint32 {
	var data []byte
	for _, item := range items {
		data = append(binary.LittleEndian.AppendUint16(append(data, item.Frame), item.Command), item.Autocontinue)
		for _, p := range [...]float32{item.Param1, item.Param2, item.Param3, item.Param4} {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(p))
		}
		data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(data, uint32(item.X)), uint32(item.Y))
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(item.Z))
	}
	return plainCRC(data)
}

// listChanged takes up a stored list. A new fence has the mission judged again.
func (v *vehicle) listChanged(list uint8, id uint32) {
	v.listIDs[list] = id
	switch list {
	case mav.MAV_MISSION_TYPE_MISSION:
		v.mission = mission{unchecked: true, valid: v.mission.valid && len(v.items()) > 0, reached: -1}
	case mav.MAV_MISSION_TYPE_FENCE:
		// PX4 stores a malformed fence without complaint; the shapes before the fault count.
		v.fence, _ = onboard.ParseFence(v.Field, v.Lists[list])
		v.mission.unchecked = true
	}
}

// infeasibility is why the stored mission cannot be flown, or "".
func (v *vehicle) infeasibility() string {
	first := true
	for i, item := range v.items() {
		if !hasPosition(item.Command) {
			continue
		}
		p := v.LocateItem(item)
		switch isTakeoff := item.Command == mav.MAV_CMD_NAV_TAKEOFF; {
		case !p.Finite() || !onboard.Place(item.X, item.Y).Valid():
			return fmt.Sprintf("Mission rejected: item %d: invalid position", i+1)
		case first && item.Command == mav.MAV_CMD_NAV_LAND && v.Landed:
			return "Mission rejected: starts with landing"
		case isTakeoff && p.U <= v.Home.U:
			return "Mission rejected: Takeoff altitude below home altitude!"
		case isTakeoff && !first && !v.takesOffBefore(i):
			return "Mission rejected: takeoff not first waypoint item"
		case !v.insideFence(p):
			return fmt.Sprintf("Geofence violation for waypoint %d", i+1)
		}
		first = false
	}
	return ""
}

func (v *vehicle) takesOffBefore(index int) bool {
	return slices.ContainsFunc(v.items()[:index], func(m mav.MissionItemInt) bool { return m.Command == mav.MAV_CMD_NAV_TAKEOFF })
}
