package ardupilot

import (
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// maxAltitude is the most that a stored altitude holds, in metres.
const maxAltitude = 83000

// itemKind says what survives when an item is packed for storage.
type itemKind struct {
	name    string
	located bool
	params  [4]packing
	freeYaw bool // param4 may be NaN
}

type packing int

const (
	dropped packing = iota
	whole
	exact
)

// itemKinds lists the mission commands that are accepted. Camera and servo items are stored and do nothing.
var itemKinds = map[uint16]itemKind{
	mav.MAV_CMD_NAV_WAYPOINT:          {name: "WP", located: true, params: [4]packing{whole}, freeYaw: true},
	mav.MAV_CMD_NAV_SPLINE_WAYPOINT:   {name: "SplineWP", located: true, params: [4]packing{whole}},
	mav.MAV_CMD_NAV_LOITER_UNLIM:      {name: "LoitUnlim", located: true, freeYaw: true},
	mav.MAV_CMD_NAV_LOITER_TIME:       {name: "LoitTime", located: true, params: [4]packing{whole}},
	mav.MAV_CMD_NAV_RETURN_TO_LAUNCH:  {name: "RTL"},
	mav.MAV_CMD_NAV_LAND:              {name: "Land", located: true, params: [4]packing{whole}, freeYaw: true},
	mav.MAV_CMD_NAV_TAKEOFF:           {name: "Takeoff", located: true, params: [4]packing{whole}, freeYaw: true},
	mav.MAV_CMD_NAV_DELAY:             {name: "Delay", params: [4]packing{exact, whole, whole, whole}},
	mav.MAV_CMD_CONDITION_YAW:         {name: "CondYaw", params: [4]packing{exact, exact, whole, whole}},
	mav.MAV_CMD_DO_JUMP:               {name: "Jump", params: [4]packing{whole, whole}},
	mav.MAV_CMD_DO_CHANGE_SPEED:       {name: "ChangeSpeed", params: [4]packing{whole, exact, exact}},
	mav.MAV_CMD_DO_SET_SERVO:          {name: "SetServo", params: [4]packing{whole, whole}},
	mav.MAV_CMD_DO_LAND_START:         {name: "LandStart", located: true},
	mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST: {name: "SetCamTrigDst", params: [4]packing{exact, dropped, whole, whole}},
	mav.MAV_CMD_IMAGE_START_CAPTURE:   {name: "ImageStartCapture", params: [4]packing{whole, exact, whole, whole}},
	mav.MAV_CMD_VIDEO_START_CAPTURE:   {name: "VideoStartCapture", params: [4]packing{whole}},
	mav.MAV_CMD_VIDEO_STOP_CAPTURE:    {name: "VideoStopCapture", params: [4]packing{whole}},
	mav.MAV_CMD_IMAGE_STOP_CAPTURE:    {name: "ImageStopCapture", params: [4]packing{whole}},
}

// pack returns an item as it will be read back, or the MAV_MISSION_RESULT that refuses it.
func pack(list uint8, in mav.MissionItemInt) (mav.MissionItemInt, uint8) {
	out := mav.MissionItemInt{Seq: in.Seq, Command: in.Command, MissionType: list}
	switch {
	case list == mav.MAV_MISSION_TYPE_MISSION:
		return packMissionItem(in)
	case list == mav.MAV_MISSION_TYPE_FENCE && onboard.IsFenceCommand(in.Command):
		out.Param1, in.Z = in.Param1, 0
	case list != mav.MAV_MISSION_TYPE_RALLY || in.Command != mav.MAV_CMD_NAV_RALLY_POINT:
		return out, mav.MAV_MISSION_UNSUPPORTED
	}
	result := packLocation(&out, in)
	if list == mav.MAV_MISSION_TYPE_FENCE {
		out.Frame = mav.MAV_FRAME_GLOBAL
	}
	return out, result
}

func packMissionItem(in mav.MissionItemInt) (mav.MissionItemInt, uint8) {
	out := mav.MissionItemInt{Seq: in.Seq, Command: in.Command, Autocontinue: 1}
	kind, known := itemKinds[in.Command]
	stored := [4]*float32{&out.Param1, &out.Param2, &out.Param3, &out.Param4}
	for i, p := range [4]float32{in.Param1, in.Param2, in.Param3, in.Param4} {
		v := float64(p)
		if math.IsInf(v, 0) || math.IsNaN(v) && (i != 3 || !kind.freeYaw) {
			return out, mav.MAV_MISSION_INVALID_PARAM1 + uint8(i)
		}
		switch kind.params[i] {
		case whole:
			*stored[i] = float32(math.Trunc(airframe.Clamp(v, math.MinInt16, math.MaxUint16)))
		case exact:
			*stored[i] = p
		case dropped:
		}
	}
	switch {
	case !known:
		return out, mav.MAV_MISSION_UNSUPPORTED
	case !kind.located:
		return out, mav.MAV_MISSION_ACCEPTED
	case in.Command == mav.MAV_CMD_NAV_LAND:
		out.Param4 = 1 // a direction flag, kept for aeroplanes
	case in.Command == mav.MAV_CMD_NAV_LOITER_UNLIM || in.Command == mav.MAV_CMD_NAV_LOITER_TIME:
		out.Param3 = 1 // likewise
	}
	result := packLocation(&out, in)
	return out, result
}

func packLocation(out *mav.MissionItemInt, in mav.MissionItemInt) uint8 {
	at := onboard.Place(in.X, in.Y)
	switch {
	case geo.Abs(at.Lat) > 90:
		return mav.MAV_MISSION_INVALID_PARAM5_X
	case geo.Abs(at.Lon) > 180:
		return mav.MAV_MISSION_INVALID_PARAM6_Y
	case !(math.Abs(float64(in.Z)) < maxAltitude):
		return mav.MAV_MISSION_INVALID_PARAM7
	}
	out.X, out.Y, out.Z = in.X, in.Y, float32(int32(in.Z*100))/100
	switch datum := onboard.DatumOf(in.Frame); {
	case datum == onboard.SeaLevel || in.Frame == mav.MAV_FRAME_MISSION:
		out.Frame = mav.MAV_FRAME_GLOBAL
	case datum == onboard.AboveHome:
		out.Frame = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT
	case datum == onboard.AboveTerrain:
		out.Frame = mav.MAV_FRAME_GLOBAL_TERRAIN_ALT
	default:
		return mav.MAV_MISSION_UNSUPPORTED_FRAME
	}
	return mav.MAV_MISSION_ACCEPTED
}

// homeItem is what slot 0 of the mission reads as, whatever was sent for it.
func (c *copter) homeItem() mav.MissionItemInt {
	item := mav.MissionItemInt{Command: mav.MAV_CMD_NAV_WAYPOINT, Autocontinue: 1}
	if c.HasHome {
		var mm int32
		item.X, item.Y, mm = c.Wire(c.Home)
		item.Z = float32(mm/10) / 100
	}
	return item
}
