package envelope

import (
	"math"
	"strings"

	"mavgate/internal/mavlink/mav"
)

func commandKind(id uint16) string {
	if name := strings.TrimPrefix(mav.CommandName(id), "MAV_CMD_"); name != harmless {
		return name
	}
	return "a command with no name"
}

func (t *tap) command(m mav.CommandLong) effect {
	const guided, brake, px4Auto, px4Hold, px4Offboard = 4, 17, 4, 3, 6
	e := effect{kind: commandKind(m.Command), frame: m}
	is := func(kind string, when bool) {
		if when {
			e.kind = kind
		}
	}
	switch m.Command {
	case mav.MAV_CMD_REQUEST_MESSAGE, mav.MAV_CMD_GET_MESSAGE_INTERVAL, mav.MAV_CMD_RUN_PREARM_CHECKS:
		e.kind = harmless
	case mav.MAV_CMD_SET_MESSAGE_INTERVAL:
		return rateChange(e, uint32(m.Param1), float64(m.Param2))
	case mav.MAV_CMD_DO_SET_MODE:
		is(park, t.px4() && m.Param2 == px4Auto && m.Param3 == px4Hold || !t.px4() && m.Param2 == guided)
		is(stop, !t.px4() && m.Param2 == brake)
		is(offboard, t.px4() && m.Param2 == px4Offboard)
	case mav.MAV_CMD_COMPONENT_ARM_DISARM: // nobody approves force here
		is(disarm, m.Param1 == 0 && m.Param2 == 0)
		is(arm, m.Param1 == 1 && m.Param2 == 0)
	case mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN:
		is(reboot, m.Param1 == 1 && m.Param6 == 0)
	case mav.MAV_CMD_NAV_TAKEOFF:
		e.fits = func(d *detail) bool { return t.sameHeight(d.Altitude, m.Param7) }
	case mav.MAV_CMD_DO_CHANGE_SPEED:
		e.fits = func(d *detail) bool { return float32(d.Speed) == m.Param2 }
	case mav.MAV_CMD_CONDITION_YAW:
		e.fits = func(d *detail) bool { return float32(d.Heading) == m.Param1 }
	case mav.MAV_CMD_DO_SET_SERVO:
		e.fits = func(d *detail) bool {
			return d.Channel == m.Param1 && d.Pulse == m.Param2 || d.Index != 0 && d.Index == m.Param1
		}
	case mav.MAV_CMD_DO_SET_RELAY:
		e.fits = func(d *detail) bool { return d.Relay == m.Param1+1 && d.On == (m.Param2 == 1) }
	case mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW:
		turns := m.Param1 != m.Param1
		is(gimbalStop, turns && m.Param3 == 0 && m.Param4 == 0)
		e.fits = func(d *detail) bool {
			return d.Pitch == m.Param1 || turns && d.PitchRate == m.Param3 && d.YawRate == m.Param4
		}
	case mav.MAV_CMD_SET_CAMERA_ZOOM:
		is(zoomStop, m.Param1 == mav.ZOOM_TYPE_CONTINUOUS && m.Param2 == 0)
	case mav.MAV_CMD_SET_CAMERA_FOCUS:
		is(focusStop, m.Param1 == mav.FOCUS_TYPE_CONTINUOUS && m.Param2 == 0)
	case mav.MAV_CMD_DO_WINCH:
		is(winchStop, m.Param2 == mav.WINCH_RATE_CONTROL && m.Param4 == 0)
		is("winch release", m.Param2 == mav.WINCH_RELAXED || m.Param2 == mav.WINCH_DELIVER || m.Param2 == mav.WINCH_ABANDON_LINE)
	case mav.MAV_CMD_DO_GRIPPER:
		is(gripperOpen, m.Param2 == mav.GRIPPER_ACTION_RELEASE)
		is(gripperClose, m.Param2 == mav.GRIPPER_ACTION_GRAB)
	case mav.MAV_CMD_LOGGING_START:
		e.kind = logStart
	case mav.MAV_CMD_LOGGING_STOP:
		e.kind = logStop
	}
	return e
}

func (t *tap) placedCommand(m mav.CommandInt) effect {
	e := effect{kind: commandKind(m.Command), frame: m, fits: func(*detail) bool { return false }}
	switch m.Command {
	case mav.MAV_CMD_DO_REPOSITION:
		e.fits = func(d *detail) bool { return t.same(d.To, m.X, m.Y, m.Z) && m.Param1 <= float32(d.Speed) }
		if m.X == math.MaxInt32 {
			e.kind, e.fits = stop, nil
		}
	case mav.MAV_CMD_DO_SET_HOME:
		// Every height counts from home's, which must stay that of the ground.
		e.fits = func(d *detail) bool { return samePlace(d.At, m.X, m.Y) && t.sameAMSL(0, m.Z) }
	case mav.MAV_CMD_DO_SET_ROI_LOCATION:
		e.fits = func(d *detail) bool { return samePlace(d.LatLon, m.X, m.Y) && t.sameAMSL(d.Height, m.Z) }
	}
	return e
}

// upkeep is the interval, in microseconds, at which mavgate asks for each stream that it needs. That takes no intent.
var upkeep = map[uint32]float64{mav.MsgGlobalPositionInt: 2e5, mav.MsgAttitude: 2e5, mav.MsgExtendedSysState: 5e5, mav.MsgSysStatus: 5e5,
	mav.MsgGpsRawInt: 5e5, mav.MsgMissionCurrent: 5e5, mav.MsgHomePosition: 2e6, mav.MsgEkfStatusReport: 1e6, mav.MsgEstimatorStatus: 1e6}

func rateChange(e effect, id uint32, interval float64) effect {
	const never, byDefault = -1, 0
	if usual, needed := upkeep[id]; needed && interval == usual {
		return effect{kind: harmless}
	}
	gives := func(hz float64) bool { return hz == 0 && interval == never || math.Abs(interval*hz/1e6-1) < 1e-3 }
	e.fits = func(d *detail) bool { return d.Message == mav.Name(id) && d.Hz != nil && gives(*d.Hz) }
	e.undoes = func(d *detail) bool {
		return d.Message == mav.Name(id) && (d.Load.Usual == 0 && interval == byDefault || d.Load.Usual > 0 && gives(d.Load.Usual))
	}
	return e
}
