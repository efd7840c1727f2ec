package ardupilot

import (
	"math"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// buildName stands where the firmware puts its git hash, so that a log shows what made it.
const buildName = "mavgate"

// streams lists what can be sent. Only the heartbeat comes unasked.
func (c *copter) streams() []onboard.Stream {
	return append([]onboard.Stream{
		{ID: mav.MsgHeartbeat, Default: time.Second, Build: c.heartbeat},
		{ID: mav.MsgSysStatus, Build: c.sysStatus},
		{ID: mav.MsgGpsRawInt, Build: func() mav.Message {
			return c.GPS(onboard.Receiver{FixType: mav.GPS_FIX_TYPE_RTK_FIXED, Eph: 121, Epv: 200, HAcc: 300, VAcc: 300})
		}},
		{ID: mav.MsgHomePosition, Build: c.HomePosition},
		{ID: mav.MsgGpsGlobalOrigin, Build: c.GlobalOrigin},
		{ID: mav.MsgGlobalPositionInt, Build: c.globalPosition},
		{ID: mav.MsgLocalPositionNed, Build: c.LocalPosition},
		{ID: mav.MsgAttitude, Build: c.Attitude},
		{ID: mav.MsgVfrHud, Build: c.VfrHud},
		{ID: mav.MsgBatteryStatus, Build: func() mav.Message {
			return c.BatteryStatus(c.volts(), mav.MAV_BATTERY_CHARGE_STATE_OK+uint8(c.failsafe.battery))
		}},
		{ID: mav.MsgExtendedSysState, Build: c.extendedState},
		{ID: mav.MsgPositionTargetGlobalInt, Build: c.positionTarget},
		{ID: mav.MsgNavControllerOutput, Build: c.navOutput},
		{ID: mav.MsgMissionCurrent, Build: c.missionCurrent},
		{ID: mav.MsgMissionItemReached, Build: c.lastReached},
		{ID: mav.MsgEkfStatusReport, Build: c.ekfStatus},
		{ID: mav.MsgFenceStatus, Build: c.fenceStatus},
		{ID: mav.MsgRcChannels, Build: func() mav.Message { return c.RCChannels() }},
		{ID: mav.MsgTerrainReport, Build: c.terrainReport},
		{ID: mav.MsgAutopilotVersion, Build: version},
	}, c.sensorStreams()...)
}

// groups are REQUEST_DATA_STREAM's. EXTENDED_SYS_STATE and HOME_POSITION are in none.
var groups = map[uint8][]int{
	mav.MAV_DATA_STREAM_EXTENDED_STATUS: {
		mav.MsgSysStatus, mav.MsgGpsRawInt, mav.MsgMissionCurrent, mav.MsgNavControllerOutput, mav.MsgFenceStatus,
		mav.MsgPositionTargetGlobalInt,
	},
	mav.MAV_DATA_STREAM_RC_CHANNELS: {mav.MsgRcChannels},
	mav.MAV_DATA_STREAM_POSITION:    {mav.MsgGlobalPositionInt, mav.MsgLocalPositionNed},
	mav.MAV_DATA_STREAM_EXTRA1:      {mav.MsgAttitude},
	mav.MAV_DATA_STREAM_EXTRA2:      {mav.MsgVfrHud},
	mav.MAV_DATA_STREAM_EXTRA3:      {mav.MsgBatteryStatus, mav.MsgEkfStatusReport, mav.MsgTerrainReport},
}

// requestGroup overrides any interval that was set before, and is not acknowledged.
func (c *copter) requestGroup(m mav.RequestDataStream) {
	var interval time.Duration
	if m.StartStop != 0 && m.ReqMessageRate > 0 {
		interval = time.Second / time.Duration(m.ReqMessageRate)
	}
	for group, ids := range groups {
		if m.ReqStreamId == group || m.ReqStreamId == mav.MAV_DATA_STREAM_ALL {
			for _, id := range ids {
				c.SetInterval(c.Streams.Find(id), interval)
			}
		}
	}
}

func (c *copter) intervalCommand(cmd onboard.Command) onboard.Result {
	const fastest = 3125 // µs: four fifths of the 400 Hz main loop
	id := onboard.Whole(cmd.P1)
	switch stream := c.Streams.Find(id); {
	case cmd.P3 != 0 || !(cmd.P2 >= -1):
	case stream == nil:
		c.say(mav.MAV_SEVERITY_INFO, "No ap_message for mavlink id (%d)", id)
	case cmd.P2 > 0 && cmd.P2 < fastest:
		c.say(mav.MAV_SEVERITY_INFO, "Requested rate for message ID %d too fast. Increase SCHED_LOOP_RATE", id)
	default:
		c.RequestInterval(stream, cmd.P2)
		return mav.MAV_RESULT_ACCEPTED
	}
	return mav.MAV_RESULT_DENIED
}

// requestMessage acknowledges first, and accepts even when there is nothing to send.
func (c *copter) requestMessage(cmd onboard.Command, id int) {
	stream := c.Streams.Find(id)
	c.Send(cmd.Ack(acceptedIf(stream != nil)))
	if stream != nil {
		c.SendOnce(stream)
	}
}

func (c *copter) heartbeat() mav.Message {
	m := &mav.Heartbeat{
		Type: mav.MAV_TYPE_QUADROTOR, Autopilot: mav.MAV_AUTOPILOT_ARDUPILOTMEGA, MavlinkVersion: 3,
		CustomMode: uint32(c.mode.number), SystemStatus: mav.MAV_STATE_ACTIVE,
		BaseMode: mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mav.MAV_MODE_FLAG_STABILIZE_ENABLED | mav.MAV_MODE_FLAG_MANUAL_INPUT_ENABLED |
			onboard.Flag[uint8](c.mode.needsPosition || c.in(modeLand), mav.MAV_MODE_FLAG_GUIDED_ENABLED) |
			onboard.Flag[uint8](c.Armed, mav.MAV_MODE_FLAG_SAFETY_ARMED),
	}
	switch {
	case c.Now < c.Startup.Ready:
		m.SystemStatus = mav.MAV_STATE_BOOT
	case c.failsafe.any():
		m.SystemStatus = mav.MAV_STATE_CRITICAL
	case c.Landed:
		m.SystemStatus = mav.MAV_STATE_STANDBY // even when armed
	}
	return m
}

func (c *copter) sysStatus() mav.Message {
	const always = mav.MAV_SYS_STATUS_SENSOR_3D_GYRO | mav.MAV_SYS_STATUS_SENSOR_3D_ACCEL | mav.MAV_SYS_STATUS_SENSOR_3D_MAG |
		mav.MAV_SYS_STATUS_SENSOR_ABSOLUTE_PRESSURE | mav.MAV_SYS_STATUS_SENSOR_MOTOR_OUTPUTS
	m := c.SysStatus(c.volts())
	m.OnboardControlSensorsPresent, m.OnboardControlSensorsEnabled, m.OnboardControlSensorsHealth = always, always, always
	sensor := func(bit uint32, enabled, healthy bool) {
		m.OnboardControlSensorsPresent |= bit
		m.OnboardControlSensorsEnabled |= onboard.Flag(enabled, bit)
		m.OnboardControlSensorsHealth |= onboard.Flag(healthy, bit)
	}
	checks, sticks := c.Param(armingCheck) != 0, c.Sticks != onboard.NoSticks
	sensor(mav.MAV_SYS_STATUS_SENSOR_GPS, true, c.HasFix())
	sensor(mav.MAV_SYS_STATUS_SENSOR_RC_RECEIVER, sticks || c.failsafe.radio, sticks)
	sensor(mav.MAV_SYS_STATUS_SENSOR_BATTERY, true, c.failsafe.battery == batteryFine)
	sensor(mav.MAV_SYS_STATUS_AHRS, true, c.HasHome && !c.failsafe.ekf)
	sensor(mav.MAV_SYS_STATUS_GEOFENCE, c.fenceEnabled(), c.fence.breach == mav.FENCE_BREACH_NONE)
	sensor(mav.MAV_SYS_STATUS_PREARM_CHECK, checks, checks && (c.Armed || len(c.prearmFailures(false)) == 0))
	return m
}

// globalPosition keeps coming without a position: 0, 0 before the first fix, and stale after a loss.
func (c *copter) globalPosition() mav.Message {
	m := c.GlobalPosition()
	if !c.HadFix() {
		m.Lat, m.Lon, m.Alt = 0, 0, m.RelativeAlt
	}
	return m
}

// returning reports whether the RTL logic is flying, as a mode or as a mission item.
func (c *copter) returning() bool { return c.in(modeRTL) || c.onItem(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH) }

func (c *copter) onItem(command uint16) bool {
	return c.mission.state == mav.MISSION_STATE_ACTIVE && c.mission.item.Command == command
}

func (c *copter) descending() bool {
	return c.in(modeLand) || c.returning() && c.rtl.stage == rtlLand || c.onItem(mav.MAV_CMD_NAV_LAND) && c.mission.arrived
}

func (c *copter) extendedState() mav.Message {
	m := &mav.ExtendedSysState{VtolState: mav.MAV_VTOL_STATE_MC, LandedState: mav.MAV_LANDED_STATE_IN_AIR}
	switch {
	case c.Landed:
		m.LandedState = mav.MAV_LANDED_STATE_ON_GROUND
	case c.descending():
		m.LandedState = mav.MAV_LANDED_STATE_LANDING
	case c.climb.active:
		m.LandedState = mav.MAV_LANDED_STATE_TAKEOFF
	}
	return m
}

// target is the point being flown to. There is none in a takeoff, a landing or velocity control.
func (c *copter) target() (airframe.Vec, bool) {
	switch {
	case c.climb.active || c.descending():
		return airframe.Vec{}, false
	case c.returning():
		return c.rtl.leg.To, true
	case c.in(modeAuto):
		return c.mission.leg.To, c.mission.index > 0
	default:
		return c.guided.leg.To, c.in(modeGuided) && c.guided.toTarget
	}
}

func (c *copter) positionTarget() mav.Message {
	const positionOnly = 65016
	target, ok := c.target()
	if !ok {
		return nil
	}
	m := c.PositionTarget(target)
	m.CoordinateFrame, m.TypeMask = mav.MAV_FRAME_GLOBAL, positionOnly
	return m
}

func (c *copter) navOutput() mav.Message {
	m := &mav.NavControllerOutput{NavBearing: int16(geo.FromRadians(c.Craft.Yaw))}
	if target, ok := c.target(); ok {
		m.TargetBearing = int16(geo.FromRadians(target.Sub(c.Pos()).Bearing()))
		m.WpDist = uint16(min(c.Pos().Range(target), math.MaxUint16))
	}
	return m
}

// missionCurrent leaves home out of the total.
func (c *copter) missionCurrent() mav.Message {
	m := &mav.MissionCurrent{
		Seq: uint16(c.mission.index), Total: uint16(max(len(c.items())-1, 0)),
		MissionState: max(c.mission.state, mav.MISSION_STATE_NOT_STARTED), MissionMode: onboard.Flag[uint8](c.in(modeAuto), 1),
	}
	if m.Total == 0 {
		m.MissionState = mav.MISSION_STATE_NO_MISSION
	} else if c.in(modeAuto) && c.mission.paused {
		m.MissionState = mav.MISSION_STATE_PAUSED
	}
	return m
}

func (c *copter) ekfStatus() mav.Message {
	const aligned = mav.EKF_ATTITUDE | mav.EKF_VELOCITY_HORIZ | mav.EKF_VELOCITY_VERT | mav.EKF_POS_VERT_ABS
	m := &mav.EkfStatusReport{VelocityVariance: 0.01, PosHorizVariance: 0.01, PosVertVariance: 0.01, CompassVariance: 0.02}
	switch {
	case c.Now < c.Startup.Ready:
		m.Flags = mav.EKF_UNINITIALIZED
	case c.HasPosition:
		m.Flags = aligned | mav.EKF_POS_HORIZ_REL | mav.EKF_POS_HORIZ_ABS | mav.EKF_PRED_POS_HORIZ_REL | mav.EKF_PRED_POS_HORIZ_ABS
	default:
		m.Flags = aligned | mav.EKF_CONST_POS_MODE
	}
	return m
}

// terrainReport says that nothing is loaded, and that the terrain is at sea level.
func (c *copter) terrainReport() mav.Message {
	m := &mav.TerrainReport{}
	m.Lat, m.Lon, _ = c.Wire(c.LastKnown)
	return m
}

func version() mav.Message {
	const capabilities = mav.MAV_PROTOCOL_CAPABILITY_MISSION_FLOAT | mav.MAV_PROTOCOL_CAPABILITY_PARAM_FLOAT |
		mav.MAV_PROTOCOL_CAPABILITY_MISSION_INT | mav.MAV_PROTOCOL_CAPABILITY_COMMAND_INT |
		mav.MAV_PROTOCOL_CAPABILITY_SET_POSITION_TARGET_LOCAL_NED | mav.MAV_PROTOCOL_CAPABILITY_SET_POSITION_TARGET_GLOBAL_INT |
		mav.MAV_PROTOCOL_CAPABILITY_FLIGHT_TERMINATION | mav.MAV_PROTOCOL_CAPABILITY_MAVLINK2 |
		mav.MAV_PROTOCOL_CAPABILITY_MISSION_FENCE | mav.MAV_PROTOCOL_CAPABILITY_MISSION_RALLY
	m := &mav.AutopilotVersion{Capabilities: capabilities, FlightSwVersion: 0x04070000}
	copy(m.FlightCustomVersion[:], buildName)
	return m
}
