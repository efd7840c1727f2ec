package px4

import (
	"math"
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// fullVolts is that of a charged pack of four cells.
const fullVolts = 16.2

// streams lists what can be sent, at the rates of a radio link's "Normal" profile.
func (v *vehicle) streams() []onboard.Stream {
	const second = time.Second
	return append([]onboard.Stream{
		{ID: mav.MsgHeartbeat, Default: second, Build: v.heartbeat},
		{ID: mav.MsgSysStatus, Default: second, Build: v.sysStatus},
		{ID: mav.MsgGpsRawInt, Default: second / 5, Build: func() mav.Message {
			return v.GPS(onboard.Receiver{FixType: mav.GPS_FIX_TYPE_3D_FIX, Eph: 70, Epv: 110, HAcc: 900, VAcc: 1780})
		}},
		{ID: mav.MsgHomePosition, Default: 2 * second, Build: v.HomePosition},
		{ID: mav.MsgGpsGlobalOrigin, Default: second, Build: v.GlobalOrigin},
		{ID: mav.MsgGlobalPositionInt, Default: second / 5, Build: v.globalPosition},
		{ID: mav.MsgLocalPositionNed, Default: second, Build: v.LocalPosition},
		{ID: mav.MsgAttitude, Default: second / 15, Build: v.Attitude},
		{ID: mav.MsgAttitudeQuaternion, Default: second / 10, Build: v.Quaternion},
		{ID: mav.MsgVfrHud, Default: second / 4, Build: v.VfrHud},
		{ID: mav.MsgBatteryStatus, Default: 2 * second, Build: v.batteryStatus},
		{ID: mav.MsgExtendedSysState, Default: second, Build: v.extendedState},
		{ID: mav.MsgPositionTargetGlobalInt, Default: second, Build: v.globalTarget},
		{ID: mav.MsgPositionTargetLocalNed, Default: 2 * second / 3, Build: v.localTarget},
		{ID: mav.MsgMissionCurrent, Default: second, Build: v.missionCurrent},
		{ID: mav.MsgEstimatorStatus, Default: 2 * second, Build: v.estimatorStatus},
		{ID: mav.MsgAutopilotVersion, Build: version},
		{ID: mav.MsgProtocolVersion, Build: func() mav.Message {
			return &mav.ProtocolVersion{Version: 200, MinVersion: 100, MaxVersion: 203}
		}},
	}, v.sensorStreams()...)
}

func (v *vehicle) intervalCommand(cmd onboard.Command) onboard.Result {
	id := onboard.Whole(cmd.P1)
	stream := v.Streams.Find(id)
	if stream == nil || id == mav.MsgHeartbeat {
		return mav.MAV_RESULT_FAILED
	}
	v.RequestInterval(stream, cmd.P2)
	return mav.MAV_RESULT_ACCEPTED
}

// requestMessage sends the message before its acknowledgement.
func (v *vehicle) requestMessage(id int) onboard.Result {
	if stream := v.Streams.Find(id); stream != nil && v.SendOnce(stream) {
		return mav.MAV_RESULT_ACCEPTED
	}
	return mav.MAV_RESULT_DENIED
}

// heartbeat is sent only by the clock, so a mode change can take a second to show.
func (v *vehicle) heartbeat() mav.Message {
	m := &mav.Heartbeat{
		Type: mav.MAV_TYPE_QUADROTOR, Autopilot: mav.MAV_AUTOPILOT_PX4, MavlinkVersion: 3,
		CustomMode: uint32(v.mode.main<<16 | v.mode.sub<<24),
		BaseMode:   mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | v.mode.flags | onboard.Flag[uint8](v.Armed, mav.MAV_MODE_FLAG_SAFETY_ARMED),
	}
	switch {
	case v.mode == termination:
		m.SystemStatus = mav.MAV_STATE_FLIGHT_TERMINATION
	case v.failsafe.action != noAction:
		m.SystemStatus = mav.MAV_STATE_CRITICAL
	case v.Armed:
		m.SystemStatus = mav.MAV_STATE_ACTIVE // even on the ground
	case v.armable():
		m.SystemStatus = mav.MAV_STATE_STANDBY
	}
	return m
}

// sysStatus sets the pre-arm bit among the healthy sensors only, never among the present or enabled.
func (v *vehicle) sysStatus() mav.Message {
	const always = mav.MAV_SYS_STATUS_SENSOR_3D_GYRO | mav.MAV_SYS_STATUS_SENSOR_3D_ACCEL | mav.MAV_SYS_STATUS_SENSOR_3D_MAG |
		mav.MAV_SYS_STATUS_SENSOR_ABSOLUTE_PRESSURE
	const fitted = always | mav.MAV_SYS_STATUS_SENSOR_GPS | mav.MAV_SYS_STATUS_SENSOR_BATTERY
	radio := onboard.Flag[uint32](v.Sticks != onboard.NoSticks, mav.MAV_SYS_STATUS_SENSOR_RC_RECEIVER)
	m := v.SysStatus(v.Craft.Battery.Voltage(fullVolts))
	m.OnboardControlSensorsPresent = fitted | radio
	m.OnboardControlSensorsEnabled = fitted | mav.MAV_SYS_STATUS_SENSOR_RC_RECEIVER
	m.OnboardControlSensorsHealth = always | mav.MAV_SYS_STATUS_SENSOR_RC_RECEIVER |
		onboard.Flag[uint32](v.HasFix(), mav.MAV_SYS_STATUS_SENSOR_GPS) |
		onboard.Flag[uint32](v.chargeState() < mav.MAV_BATTERY_CHARGE_STATE_CRITICAL, mav.MAV_SYS_STATUS_SENSOR_BATTERY) |
		onboard.Flag[uint32](v.armable(), mav.MAV_SYS_STATUS_PREARM_CHECK)
	return m
}

// globalPosition stops without a position. Until there is a home, its relative altitude is above sea level.
func (v *vehicle) globalPosition() mav.Message {
	if !v.HasPosition {
		return nil
	}
	m := v.GlobalPosition()
	if !v.HasHome {
		m.RelativeAlt = m.Alt
	}
	return m
}

func (v *vehicle) batteryStatus() mav.Message {
	m := v.BatteryStatus(v.Craft.Battery.Voltage(fullVolts), v.chargeState())
	m.BatteryFunction, m.Type = mav.MAV_BATTERY_FUNCTION_ALL, mav.MAV_BATTERY_TYPE_LIPO
	return m
}

func (v *vehicle) extendedState() mav.Message {
	m := &mav.ExtendedSysState{LandedState: mav.MAV_LANDED_STATE_IN_AIR}
	switch {
	case v.Landed:
		m.LandedState = mav.MAV_LANDED_STATE_ON_GROUND
	case v.mode == land || v.mode == rtlMode && v.rtl.stage == rtlLand || v.mode == missionMode && v.mission.stage == itemDescend:
		m.LandedState = mav.MAV_LANDED_STATE_LANDING
	case v.nav.climbing:
		m.LandedState = mav.MAV_LANDED_STATE_TAKEOFF
	}
	return m
}

func (v *vehicle) globalTarget() mav.Message {
	if !v.Armed || v.mode.needsSticks || !v.HasPosition || v.Landed && !v.nav.lift {
		return nil
	}
	target := v.nav.leg.To
	if v.mode == offboardMode {
		target = v.Ctl.Pos
	}
	m := v.PositionTarget(target)
	m.CoordinateFrame, m.Yaw = mav.MAV_FRAME_GLOBAL_INT, float32(v.Craft.Yaw)
	m.Vx, m.Vy, m.Vz = float32(v.Ctl.Vel.N), float32(v.Ctl.Vel.E), float32(-v.Ctl.Vel.U)
	return m
}

func (v *vehicle) localTarget() mav.Message {
	if v.Landed || !v.HasPosition {
		return nil
	}
	p, vel := v.Ctl.Pos.Sub(v.LocalOrigin), v.Ctl.Vel
	return &mav.PositionTargetLocalNed{
		TimeBootMs: v.Millis(), CoordinateFrame: mav.MAV_FRAME_LOCAL_NED, Yaw: float32(v.Craft.Yaw),
		X: float32(p.N), Y: float32(p.E), Z: float32(-p.U), Vx: float32(vel.N), Vy: float32(vel.E), Vz: float32(-vel.U),
	}
}

// missionCurrent counts Takeoff and Land as mission modes, so a mission reads active in them.
func (v *vehicle) missionCurrent() mav.Message {
	const active, suspended = 1, 2
	p := &v.mission
	m := &mav.MissionCurrent{
		Seq: uint16(p.index), Total: uint16(len(v.items())), MissionMode: suspended,
		MissionId: v.listIDs[mav.MAV_MISSION_TYPE_MISSION], FenceId: v.listIDs[mav.MAV_MISSION_TYPE_FENCE],
		RallyPointsId: v.listIDs[mav.MAV_MISSION_TYPE_RALLY],
	}
	if m.Total == 0 {
		m.Total = math.MaxUint16
	}
	if v.mode == missionMode || v.mode == takeoff || v.mode == land {
		m.MissionMode = active
	}
	switch {
	case !p.valid:
		m.MissionState = mav.MISSION_STATE_NO_MISSION
	case p.finished && (v.mode != land || v.Landed):
		m.MissionState = mav.MISSION_STATE_COMPLETE
	case m.MissionMode == active:
		m.MissionState = mav.MISSION_STATE_ACTIVE
	case p.reached >= 0:
		m.MissionState = mav.MISSION_STATE_PAUSED
	default:
		m.MissionState = mav.MISSION_STATE_NOT_STARTED
	}
	return m
}

func (v *vehicle) estimatorStatus() mav.Message {
	const aligned = mav.ESTIMATOR_ATTITUDE | mav.ESTIMATOR_VELOCITY_VERT | mav.ESTIMATOR_POS_VERT_ABS | mav.ESTIMATOR_POS_VERT_AGL
	const navigating = mav.ESTIMATOR_VELOCITY_HORIZ | mav.ESTIMATOR_POS_HORIZ_REL | mav.ESTIMATOR_POS_HORIZ_ABS |
		mav.ESTIMATOR_PRED_POS_HORIZ_REL | mav.ESTIMATOR_PRED_POS_HORIZ_ABS
	return &mav.EstimatorStatus{
		TimeUsec: v.Micros(), VelRatio: 0.07, PosHorizRatio: 0.06, PosVertRatio: 0.07, MagRatio: 0.08,
		TasRatio: float32(math.NaN()), PosHorizAccuracy: 0.3, PosVertAccuracy: 0.3,
		// A vehicle at rest reports constant-position mode, although its position is good.
		Flags: aligned | onboard.Flag[uint16](v.HasPosition, navigating) |
			onboard.Flag[uint16](!v.Armed || !v.HasPosition, mav.ESTIMATOR_CONST_POS_MODE),
	}
}

func version() mav.Message {
	const capabilities = mav.MAV_PROTOCOL_CAPABILITY_MISSION_FLOAT | mav.MAV_PROTOCOL_CAPABILITY_PARAM_FLOAT |
		mav.MAV_PROTOCOL_CAPABILITY_MISSION_INT | mav.MAV_PROTOCOL_CAPABILITY_COMMAND_INT |
		mav.MAV_PROTOCOL_CAPABILITY_PARAM_ENCODE_BYTEWISE | mav.MAV_PROTOCOL_CAPABILITY_SET_POSITION_TARGET_LOCAL_NED |
		mav.MAV_PROTOCOL_CAPABILITY_FLIGHT_TERMINATION | mav.MAV_PROTOCOL_CAPABILITY_MAVLINK2 |
		mav.MAV_PROTOCOL_CAPABILITY_MISSION_FENCE | mav.MAV_PROTOCOL_CAPABILITY_MISSION_RALLY
	return &mav.AutopilotVersion{Capabilities: capabilities, FlightSwVersion: 0x011100FF, MiddlewareSwVersion: 0x011100FF}
}
