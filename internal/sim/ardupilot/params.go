package ardupilot

import (
	"math"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// The parameters that have an effect here, with the firmware's names, types and SITL defaults.
var (
	table onboard.Table

	systemID    = table.Int16("MAV_SYSID", 1)
	gcsSystemID = table.Int16("MAV_GCS_SYSID", 255)
	armingCheck = table.Int32("ARMING_CHECK", 1)
	disarmDelay = table.Int8("DISARM_DELAY", 10)
	autoOptions = table.Int32("AUTO_OPTIONS", 0)
	misRestart  = table.Int8("MIS_RESTART", 0)
	guidTimeout = table.Float("GUID_TIMEOUT", 3)

	wpSpeed      = table.Float("WPNAV_SPEED", 1000)
	wpSpeedUp    = table.Float("WPNAV_SPEED_UP", 250)
	wpSpeedDown  = table.Float("WPNAV_SPEED_DN", 150)
	wpAccel      = table.Float("WPNAV_ACCEL", 250)
	wpAccelZ     = table.Float("WPNAV_ACCEL_Z", 100)
	wpJerk       = table.Float("WPNAV_JERK", 1)
	wpRadius     = table.Float("WPNAV_RADIUS", 200)
	yawSlew      = table.Float("ATC_SLEW_YAW", 6000)
	pilotSpeedUp = table.Int16("PILOT_SPEED_UP", 250)
	pilotSpeedDn = table.Int16("PILOT_SPEED_DN", 0)
	landSpeed    = table.Int16("LAND_SPEED", 50)
	landAltLow   = table.Int16("LAND_ALT_LOW", 1000)

	rtlAlt        = table.Int32("RTL_ALT", 1500)
	rtlAltFinal   = table.Int16("RTL_ALT_FINAL", 0)
	rtlClimbMin   = table.Int16("RTL_CLIMB_MIN", 0)
	rtlConeSlope  = table.Float("RTL_CONE_SLOPE", 3)
	rtlLoiterTime = table.Int32("RTL_LOIT_TIME", 5000)
	rtlSpeed      = table.Int16("RTL_SPEED", 0)
	rallyLimit    = table.Float("RALLY_LIMIT_KM", 0.3)
	rallyWithHome = table.Int8("RALLY_INCL_HOME", 1)

	fsGCS        = table.Int8("FS_GCS_ENABLE", 0)
	fsGCSTimeout = table.Float("FS_GCS_TIMEOUT", 5)
	fsRadio      = table.Int8("FS_THR_ENABLE", 1)
	fsEKFAction  = table.Int8("FS_EKF_ACTION", 1)
	fsOptions    = table.Int32("FS_OPTIONS", 16)

	battCapacity = table.Int32("BATT_CAPACITY", 3300)
	battLowTimer = table.Int8("BATT_LOW_TIMER", 10)
	battLowVolt  = table.Float("BATT_LOW_VOLT", 10.5)
	battLowMah   = table.Float("BATT_LOW_MAH", 0)
	battLowAct   = table.Int8("BATT_FS_LOW_ACT", 0)
	battCritVolt = table.Float("BATT_CRT_VOLT", 0)
	battCritMah  = table.Float("BATT_CRT_MAH", 0)
	battCritAct  = table.Int8("BATT_FS_CRT_ACT", 0)
	battFullVolt = table.Float("SIM_BATT_VOLTAGE", 12.6)

	fenceEnable = table.Int8("FENCE_ENABLE", 0)
	fenceType   = table.Int8("FENCE_TYPE", 7)
	fenceAction = table.Int8("FENCE_ACTION", 1)
	fenceAltMax = table.Float("FENCE_ALT_MAX", 100)
	fenceAltMin = table.Float("FENCE_ALT_MIN", -10)
	fenceRadius = table.Float("FENCE_RADIUS", 150)
	fenceMargin = table.Float("FENCE_MARGIN", 2)
	avoidEnable = table.Int8("AVOID_ENABLE", 3)

	// The firmware keeps this one up to date.
	rallyTotal = table.Int8("RALLY_TOTAL", 0)
)

// The parameters that are stored, and have no effect here.
var _ = []onboard.Param{
	table.Int16("ANGLE_MAX", 3000),
	table.Int32("ARMING_OPTIONS", 0),
	table.Int8("ARMING_RUDDER", 2),
	table.Float("ATC_RAT_RLL_P", 0.135),
	table.Float("AVOID_MARGIN", 2),
	table.Int32("BATT_ARM_MAH", 0),
	table.Float("BATT_ARM_VOLT", 0),
	table.Int8("BATT_MONITOR", 4),
	table.Int8("BRD_SAFETY_DEFLT", 0),
	table.Int8("COMPASS_USE", 1),
	table.Int8("FENCE_AUTOENABLE", 0),
	table.Int16("FENCE_OPTIONS", 0),
	table.Int8("FLTMODE1", 7),
	table.Int8("FRAME_CLASS", 1),
	table.Int8("FRAME_TYPE", 0),
	table.Int8("FS_CRASH_CHECK", 1),
	table.Int8("FS_DR_ENABLE", 2),
	table.Float("FS_EKF_THRESH", 0.8),
	table.Int16("FS_THR_VALUE", 975),
	table.Int8("FS_VIBE_ENABLE", 1),
	table.Int8("GPS1_TYPE", 1),
	table.Int32("GUID_OPTIONS", 0),
	table.Int16("LAND_SPEED_HIGH", 0),
	table.Int32("LOG_BITMASK", 180222),
	table.Int8("LOG_DISARMED", 0),
	table.Float("LOIT_SPEED", 1250),
	table.Float("MOT_SPIN_ARM", 0.1),
	table.Int8("NTF_BUZZ_VOLUME", 100),
	table.Int8("NTF_LED_BRIGHT", 3),
	table.Int16("PILOT_ACCEL_Z", 250),
	table.Int8("RTL_ALT_TYPE", 0),
	table.Int32("RTL_OPTIONS", 0),
	table.Int32("SERIAL1_BAUD", 57),
	table.Int8("WP_YAW_BEHAVIOR", 2),
}

// noIndex stands for the index in every answer but those to a list or to a read by index.
const noIndex = math.MaxUint16

// centi reads a parameter that is kept in hundredths: centimetres, or centidegrees.
func (c *copter) centi(p onboard.Param) float64 { return c.Param(p) / 100 }

// paramMessage serves the parameter protocol. Integers are cast to float, case does not matter in a name,
// and an unknown name gets no answer.
func (c *copter) paramMessage(f mavlink.Frame) {
	if c.Now < c.Startup.Ready {
		return
	}
	switch f.MsgID {
	case mav.MsgParamRequestList:
		if c.ForSystem(mavlink.Decode[mav.ParamRequestList](f).TargetSystem) {
			c.say(mav.MAV_SEVERITY_INFO, "ArduCopter V4.7.0-dev (%s)", buildName)
			c.listing.Start(c.Params)
		}
	case mav.MsgParamRequestRead:
		if m := mavlink.Decode[mav.ParamRequestRead](f); c.ForSystem(m.TargetSystem) {
			c.readParam(mavlink.Text(m.ParamId[:]), int(m.ParamIndex))
		}
	case mav.MsgParamSet:
		m := mavlink.Decode[mav.ParamSet](f)
		p, known := c.Params.Find(strings.ToUpper(mavlink.Text(m.ParamId[:])))
		if value := float64(m.ParamValue); c.ForSystem(m.TargetSystem) && known && geo.Finite(value) {
			c.Params.Store(p, value)
			c.sendParam(p, c.Params.Table[p].Name, noIndex)
		}
	}
}

func (c *copter) readParam(name string, index int) {
	if index >= 0 && index < len(c.Params.Table) {
		c.sendParam(onboard.Param(index), c.Params.Table[index].Name, uint16(index))
	} else if p, known := c.Params.Find(strings.ToUpper(name)); known && index == -1 {
		c.sendParam(p, name, noIndex)
	}
}

func (c *copter) sendParam(p onboard.Param, name string, index uint16) {
	m := &mav.ParamValue{
		ParamValue: float32(c.Params.Stored(p)), ParamType: c.Params.Table[p].Type, ParamCount: uint16(len(c.Params.Table)), ParamIndex: index,
	}
	mavlink.SetText(m.ParamId[:], name)
	c.Send(m)
}
