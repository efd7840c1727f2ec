package px4

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// The parameters that have an effect here, with the firmware's names, types and SITL defaults.
var (
	table onboard.Table

	batCapacity  = table.Float("BAT1_CAPACITY", -1)
	batCritical  = table.Float("BAT_CRIT_THR", 0.07)
	batEmergency = table.Float("BAT_EMERGEN_THR", 0.05)
	batLow       = table.Float("BAT_LOW_THR", 0.15)

	disarmLanded    = table.Float("COM_DISARM_LAND", 2)
	disarmPreflight = table.Float("COM_DISARM_PRFLT", 10)
	linkLossTime    = table.Int32("COM_DL_LOSS_T", 10)
	failsafeDelay   = table.Float("COM_FAIL_ACT_T", 5)
	lowBatteryAct   = table.Int32("COM_LOW_BAT_ACT", 3)
	offboardLossAct = table.Int32("COM_OBL_RC_ACT", 0)
	offboardTimeout = table.Float("COM_OF_LOSS_T", 1)
	spoolTime       = table.Float("COM_SPOOLUP_TIME", 1)
	takeoffAct      = table.Int32("COM_TAKEOFF_ACT", 0)

	fenceAction = table.Int32("GF_ACTION", 2)
	fenceRadius = table.Float("GF_MAX_HOR_DIST", 0)
	fenceHeight = table.Float("GF_MAX_VER_DIST", 0)

	systemID   = table.Int32("MAV_SYS_ID", 1)
	takeoffAlt = table.Float("MIS_TAKEOFF_ALT", 2.5)

	accelFlat    = table.Float("MPC_ACC_HOR", 3)
	jerkAuto     = table.Float("MPC_JERK_AUTO", 4)
	landAltFast  = table.Float("MPC_LAND_ALT1", 10)
	landAltSlow  = table.Float("MPC_LAND_ALT2", 5)
	landAltCrawl = table.Float("MPC_LAND_ALT3", 1)
	landCrawl    = table.Float("MPC_LAND_CRWL", 0.3)
	landSpeed    = table.Float("MPC_LAND_SPEED", 0.7)
	takeoffRamp  = table.Float("MPC_TKO_RAMP_T", 3)
	takeoffSpeed = table.Float("MPC_TKO_SPEED", 1.5)
	cruiseSpeed  = table.Float("MPC_XY_CRUISE", 5)
	maxSpeed     = table.Float("MPC_XY_VEL_MAX", 12)
	yawRateAuto  = table.Float("MPC_YAWRAUTO_MAX", 60)
	speedDown    = table.Float("MPC_Z_V_AUTO_DN", 1.5)
	speedUp      = table.Float("MPC_Z_V_AUTO_UP", 3)

	acceptRadius = table.Float("NAV_ACC_RAD", 2)
	linkLossAct  = table.Int32("NAV_DLL_ACT", 0)
	acceptHeight = table.Float("NAV_MC_ALT_RAD", 0.8)
	radioLossAct = table.Int32("NAV_RCL_ACT", 2)

	rtlConeAngle  = table.Int32("RTL_CONE_ANG", 45)
	rtlDescendAlt = table.Float("RTL_DESCEND_ALT", 10)
	rtlLandDelay  = table.Float("RTL_LAND_DELAY", 0)
	rtlMinDist    = table.Float("RTL_MIN_DIST", 10)
	rtlReturnAlt  = table.Float("RTL_RETURN_ALT", 30)
)

// The parameters that are stored, and have no effect here.
var _ = []onboard.Param{
	table.Int32("CBRK_BUZZER", 0),
	table.Int32("CBRK_FLIGHTTERM", 121212),
	table.Int32("CBRK_IO_SAFETY", 22027),
	table.Int32("CBRK_SUPPLY_CHK", 0),
	table.Int32("CBRK_USB_CHK", 197848),
	table.Int32("CBRK_VTOLARMING", 0),
	table.Float("COM_ARM_BAT_MIN", -1),
	table.Int32("COM_ARM_MAG_STR", 2),
	table.Int32("COM_ARM_WO_GPS", 1),
	table.Int32("COM_DLL_EXCEPT", 0),
	table.Int32("COM_FLT_TIME_MAX", -1),
	table.Float("COM_POS_FS_EPH", 5),
	table.Int32("COM_RCL_EXCEPT", 0),
	table.Int32("COM_RC_IN_MODE", 1),
	table.Float("COM_RC_LOSS_T", 0.5),
	table.Int32("COM_RC_OVERRIDE", 1),
	table.Float("COM_WIND_MAX", -1),
	table.Int32("EKF2_GPS_CHECK", 2047),
	table.Int32("FD_FAIL_P", 60),
	table.Int32("FD_FAIL_R", 60),
	table.Int32("GF_PREDICT", 0),
	table.Int32("GF_SOURCE", 0),
	table.Float("MC_ROLLRATE_P", 0.15),
	table.Float("MPC_TILTMAX_AIR", 45),
	table.Float("MPC_VEL_MANUAL", 10),
	table.Int32("MPC_YAW_MODE", 0),
	table.Float("MPC_Z_VEL_MAX_DN", 1.5),
	table.Float("MPC_Z_VEL_MAX_UP", 3),
	table.Float("NAV_LOITER_RAD", 80),
	table.Int32("RTL_TYPE", 0),
	table.Int32("SDLOG_MODE", 1),
	table.Int32("SDLOG_PROFILE", 131),
	table.Int32("SYS_AUTOSTART", 10040),
}

// hashName is a made-up parameter that lets a ground station keep the list in a cache.
const hashName = "_HASH_CHECK"

// paramMessage serves the parameter protocol. An integer travels as its own bits in the float field. An
// unknown name or the wrong type gets no answer.
func (v *vehicle) paramMessage(f mavlink.Frame) {
	switch f.MsgID {
	case mav.MsgParamRequestList:
		if m := mavlink.Decode[mav.ParamRequestList](f); v.addressed(m.TargetSystem, m.TargetComponent) {
			v.listing.Start(v.Params)
		}
	case mav.MsgParamRequestRead:
		if m := mavlink.Decode[mav.ParamRequestRead](f); v.addressed(m.TargetSystem, m.TargetComponent) {
			v.readParam(mavlink.Text(m.ParamId[:]), int(m.ParamIndex))
		}
	case mav.MsgParamSet:
		m := mavlink.Decode[mav.ParamSet](f)
		p, known := v.Params.Find(mavlink.Text(m.ParamId[:]))
		if !v.addressed(m.TargetSystem, m.TargetComponent) || !known || m.ParamType != v.Params.Table[p].Type {
			return
		}
		if v.Params.Table[p].Float() {
			v.Params.Store(p, float64(m.ParamValue))
		} else {
			v.Params.Store(p, float64(int32(math.Float32bits(m.ParamValue))))
		}
		v.sendParam(p)
	}
}

func (v *vehicle) readParam(name string, index int) {
	p, known := v.Params.Find(name)
	switch {
	case index >= len(v.Params.Table):
	case index >= 0:
		v.sendParam(onboard.Param(index))
	case known:
		v.sendParam(p)
	case name == hashName:
		v.sendHash()
	}
}

func (v *vehicle) paramBits(p onboard.Param) uint32 {
	if v.Params.Table[p].Float() {
		return math.Float32bits(float32(v.Params.Stored(p)))
	}
	return uint32(int32(v.Params.Stored(p)))
}

func (v *vehicle) sendListedParam(p onboard.Param) {
	if p == 0 {
		v.sendHash()
	}
	v.sendParam(p)
}

func (v *vehicle) sendParam(p onboard.Param) {
	v.sendValue(v.Params.Table[p].Name, v.paramBits(p), v.Params.Table[p].Type, uint16(p))
}

func (v *vehicle) sendHash() {
	var all []byte
	for p, d := range v.Params.Table {
		all = binary.LittleEndian.AppendUint32(append(all, d.Name...), v.paramBits(onboard.Param(p)))
	}
	v.sendValue(hashName, plainCRC(all), mav.MAV_PARAM_TYPE_UINT32, math.MaxUint16)
}

func (v *vehicle) sendValue(name string, bits uint32, kind uint8, index uint16) {
	m := &mav.ParamValue{ParamValue: math.Float32frombits(bits), ParamType: kind, ParamCount: uint16(len(v.Params.Table)), ParamIndex: index}
	mavlink.SetText(m.ParamId[:], name)
	v.Send(m)
}

// plainCRC is CRC-32 without the usual inversion before and after.
func plainCRC(data []byte) uint32 { return ^crc32.Update(math.MaxUint32, crc32.IEEETable, data) }
