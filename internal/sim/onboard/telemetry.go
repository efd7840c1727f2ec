package onboard

import (
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

// The builders here fill what both firmwares fill alike. Each personality adds its own quirks.

// Millis is time_boot_ms.
func (b *Board) Millis() uint32 { return uint32(b.Now.Milliseconds()) }

// Micros is time_usec.
func (b *Board) Micros() uint64 { return uint64(b.Now.Microseconds()) }

// Wire is a point as latitude and longitude in 1e-7 degrees, and millimetres above sea level.
func (b *Board) Wire(p airframe.Vec) (lat, lon, alt int32) {
	at, amsl := b.Field.Global(p)
	return at.Lat.E7(), at.Lon.E7(), int32(airframe.Clamp(math.Round(amsl*1000), math.MinInt32, math.MaxInt32))
}

func centidegrees(radians float64) uint16 {
	return uint16(geo.FromRadians(radians).Wrap360()*100) % 36000
}

// GlobalPosition is GLOBAL_POSITION_INT.
func (b *Board) GlobalPosition() *mav.GlobalPositionInt {
	v := b.Craft.Est.Vel.Scale(100)
	m := &mav.GlobalPositionInt{
		TimeBootMs: b.Millis(), RelativeAlt: int32(b.Height() * 1000),
		Vx: int16(v.N), Vy: int16(v.E), Vz: int16(-v.U), Hdg: centidegrees(b.Craft.Yaw),
	}
	m.Lat, m.Lon, m.Alt = b.Wire(b.LastKnown.WithUp(b.Pos().U))
	return m
}

// LocalPosition is LOCAL_POSITION_NED, or nil without a position.
func (b *Board) LocalPosition() mav.Message {
	if !b.HasPosition {
		return nil
	}
	p, v := b.Pos().Sub(b.LocalOrigin), b.Craft.Est.Vel
	return &mav.LocalPositionNed{
		TimeBootMs: b.Millis(), X: float32(p.N), Y: float32(p.E), Z: float32(-p.U),
		Vx: float32(v.N), Vy: float32(v.E), Vz: float32(-v.U),
	}
}

// Attitude is ATTITUDE.
func (b *Board) Attitude() mav.Message {
	roll, pitch := b.Craft.Lean()
	return &mav.Attitude{
		TimeBootMs: b.Millis(), Roll: float32(roll), Pitch: float32(pitch), Yaw: float32(b.Craft.Yaw),
		Yawspeed: float32(b.Craft.YawRate),
	}
}

// VfrHud is VFR_HUD, whose altitude is above sea level.
func (b *Board) VfrHud() mav.Message {
	v := b.Craft.Est.Vel
	speed := float32(v.Flat().Len())
	return &mav.VfrHud{
		Airspeed: speed, Groundspeed: speed, Alt: float32(b.Field.AMSL + b.Pos().U), Climb: float32(v.U),
		Heading: int16(centidegrees(b.Craft.Yaw) / 100), Throttle: uint16(b.Craft.Throttle() * 100),
	}
}

// Receiver is what a GPS reports with a fix.
type Receiver struct {
	FixType    uint8
	Eph, Epv   uint16 // dilution × 100
	HAcc, VAcc uint32 // mm
}

// GPS is GPS_RAW_INT.
func (b *Board) GPS(r Receiver) *mav.GpsRawInt {
	m := &mav.GpsRawInt{TimeUsec: b.Micros(), Eph: math.MaxUint16, Epv: math.MaxUint16}
	if !b.HasFix() {
		if b.Now >= b.Startup.Fix {
			m.FixType = mav.GPS_FIX_TYPE_NO_FIX
		}
		return m
	}
	m.FixType, m.Eph, m.Epv, m.HAcc, m.VAcc, m.SatellitesVisible = r.FixType, r.Eph, r.Epv, r.HAcc, r.VAcc, 10
	m.Lat, m.Lon, m.Alt = b.Wire(b.Pos())
	m.AltEllipsoid = m.Alt
	m.Vel, m.Cog = uint16(b.Craft.Vel.Flat().Len()*100), centidegrees(b.Craft.Vel.Bearing())
	return m
}

// HomePosition is HOME_POSITION, or nil while there is no home.
func (b *Board) HomePosition() mav.Message {
	if !b.HasHome {
		return nil
	}
	p, nan := b.Home.Sub(b.LocalOrigin), float32(math.NaN())
	m := &mav.HomePosition{
		X: float32(p.N), Y: float32(p.E), Z: float32(-p.U), Q: [4]float32{nan, nan, nan, nan}, TimeUsec: b.Micros(),
	}
	m.Latitude, m.Longitude, m.Altitude = b.Wire(b.Home)
	return m
}

// GlobalOrigin is GPS_GLOBAL_ORIGIN, or nil while there is none.
func (b *Board) GlobalOrigin() mav.Message {
	if !b.HasHome {
		return nil
	}
	m := &mav.GpsGlobalOrigin{TimeUsec: b.Micros()}
	m.Latitude, m.Longitude, m.Altitude = b.Wire(b.LocalOrigin)
	return m
}

// PositionTarget is POSITION_TARGET_GLOBAL_INT for a point, above sea level.
func (b *Board) PositionTarget(p airframe.Vec) *mav.PositionTargetGlobalInt {
	at, amsl := b.Field.Global(p)
	return &mav.PositionTargetGlobalInt{TimeBootMs: b.Millis(), LatInt: at.Lat.E7(), LonInt: at.Lon.E7(), Alt: float32(amsl)}
}

// BatteryStatus is BATTERY_STATUS, with the whole pack's voltage in the first cell.
func (b *Board) BatteryStatus(volts float64, chargeState uint8) *mav.BatteryStatus {
	pack := &b.Craft.Battery
	m := &mav.BatteryStatus{
		Temperature: math.MaxInt16, CurrentBattery: int16(pack.Current * 100), CurrentConsumed: int32(pack.Used()),
		EnergyConsumed: -1, BatteryRemaining: int8(math.Round(pack.Charge * 100)), ChargeState: chargeState,
	}
	for i := range m.Voltages {
		m.Voltages[i] = math.MaxUint16
	}
	m.Voltages[0] = uint16(airframe.Clamp(volts*1000, 0, math.MaxUint16-1))
	return m
}

// SysStatus is SYS_STATUS without the sensor bits.
func (b *Board) SysStatus(volts float64) *mav.SysStatus {
	pack := b.BatteryStatus(volts, 0)
	return &mav.SysStatus{
		VoltageBattery: pack.Voltages[0], CurrentBattery: pack.CurrentBattery, BatteryRemaining: pack.BatteryRemaining,
	}
}

// Flag is bits if on is true, and else zero.
func Flag[T ~uint8 | ~uint16 | ~uint32](on bool, bits T) T {
	if on {
		return bits
	}
	return 0
}
