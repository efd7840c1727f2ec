package forward

import (
	"cmp"
	"fmt"
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
)

// slowestInterval is the longest interval, in microseconds, that leaves a stream fresh enough for the gate.
const slowestInterval = 1e6

var (
	readCommands = set[uint16](mav.MAV_CMD_REQUEST_MESSAGE, mav.MAV_CMD_GET_MESSAGE_INTERVAL, mav.MAV_CMD_GET_HOME_POSITION,
		mav.MAV_CMD_REQUEST_AUTOPILOT_CAPABILITIES, mav.MAV_CMD_REQUEST_PROTOCOL_VERSION, mav.MAV_CMD_DO_SEND_BANNER,
		mav.MAV_CMD_REQUEST_CAMERA_INFORMATION, mav.MAV_CMD_REQUEST_CAMERA_SETTINGS, mav.MAV_CMD_REQUEST_CAMERA_CAPTURE_STATUS,
		mav.MAV_CMD_REQUEST_STORAGE_INFORMATION, mav.MAV_CMD_REQUEST_VIDEO_STREAM_INFORMATION, mav.MAV_CMD_REQUEST_VIDEO_STREAM_STATUS)
	// quietCommands do not steer. Any other does.
	quietCommands = set[uint16](mav.MAV_CMD_SET_MESSAGE_INTERVAL, mav.MAV_CMD_RUN_PREARM_CHECKS, mav.MAV_CMD_DO_FENCE_ENABLE,
		mav.MAV_CMD_LOGGING_START, mav.MAV_CMD_LOGGING_STOP, mav.MAV_CMD_DO_DIGICAM_CONTROL, mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST,
		mav.MAV_CMD_SET_CAMERA_MODE, mav.MAV_CMD_SET_CAMERA_ZOOM, mav.MAV_CMD_SET_CAMERA_FOCUS,
		mav.MAV_CMD_IMAGE_START_CAPTURE, mav.MAV_CMD_IMAGE_STOP_CAPTURE, mav.MAV_CMD_VIDEO_START_CAPTURE, mav.MAV_CMD_VIDEO_STOP_CAPTURE,
		mav.MAV_CMD_VIDEO_START_STREAMING, mav.MAV_CMD_VIDEO_STOP_STREAMING, mav.MAV_CMD_DO_MOUNT_CONFIGURE, mav.MAV_CMD_DO_MOUNT_CONTROL,
		mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE, mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW)

	// The modes that hold, land or return, as a heartbeat numbers them.
	arduRecoveries = set[uint32](mav.COPTER_MODE_BRAKE, mav.COPTER_MODE_LOITER, mav.COPTER_MODE_LAND, mav.COPTER_MODE_RTL, mav.COPTER_MODE_SMART_RTL)
	px4Recoveries  = set(px4Mode(px4Auto, px4Hold), px4Mode(px4Auto, px4Return), px4Mode(px4Auto, px4Land))
)

const px4Auto, px4Hold, px4Return, px4Land = 4, 3, 5, 6

func px4Mode(main, sub uint8) uint32 { return uint32(main)<<16 | uint32(sub)<<24 }

// command is a COMMAND_LONG or a COMMAND_INT.
type command struct {
	id     uint16
	params [7]float64
}

func asCommand(m mav.Message) (command, bool) {
	switch m := m.(type) {
	case *mav.CommandLong:
		return command{m.Command, [7]float64{float64(m.Param1), float64(m.Param2), float64(m.Param3), float64(m.Param4),
			float64(m.Param5), float64(m.Param6), float64(m.Param7)}}, true
	case *mav.CommandInt:
		return command{m.Command, [7]float64{float64(m.Param1), float64(m.Param2), float64(m.Param3), float64(m.Param4),
			float64(m.X), float64(m.Y), float64(m.Z)}}, true
	}
	return command{}, false
}

func (c command) classify(kind uint8) class {
	out := class{Request: Request{
		What:   cmp.Or(mav.CommandName(c.id), fmt.Sprintf("command %d", c.id)),
		Detail: map[string]any{"params": numbers(c.params[:]...)},
		Steers: !quietCommands[c.id], Recover: c.recovers(kind),
	}}
	// An interval of 0 restores the default, which on ArduPilot is off.
	out.readIf(readCommands[c.id] || c.id == mav.MAV_CMD_SET_MESSAGE_INTERVAL && c.params[1] >= 1 && c.params[1] <= slowestInterval)
	return out
}

func (c command) recovers(kind uint8) bool {
	p := c.params
	switch c.id {
	case mav.MAV_CMD_NAV_LAND, mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, mav.MAV_CMD_NAV_LOITER_UNLIM:
		return true
	case mav.MAV_CMD_DO_PAUSE_CONTINUE:
		return p[0] == 0
	case mav.MAV_CMD_DO_REPOSITION: // to nowhere, which is how PX4 is paused
		unset := func(v float64) bool { return math.IsNaN(v) || v == math.MaxInt32 }
		return unset(p[4]) && unset(p[5]) && math.IsNaN(p[6])
	case mav.MAV_CMD_DO_SET_MODE:
		if kind == mav.MAV_AUTOPILOT_PX4 {
			return recoveryMode(kind, uint8(p[0]), px4Mode(uint8(p[1]), uint8(p[2])))
		}
		return recoveryMode(kind, uint8(p[0]), uint32(p[1]))
	}
	return false
}

func recoveryMode(kind, base uint8, custom uint32) bool {
	return base&mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED != 0 &&
		(kind == mav.MAV_AUTOPILOT_PX4 && px4Recoveries[custom] || kind == mav.MAV_AUTOPILOT_ARDUPILOTMEGA && arduRecoveries[custom])
}

// number is v as JSON can hold it.
func number(v float64) any {
	if !geo.Finite(v) {
		return fmt.Sprint(v)
	}
	return v
}

func numbers(values ...float64) []any {
	out := make([]any, len(values))
	for i, v := range values {
		out[i] = number(v)
	}
	return out
}
