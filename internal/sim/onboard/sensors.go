package onboard

import (
	"math"
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

const gravity = 9.80665

// bootDate is when every simulated vehicle believes that it was switched on, so that runs repeat.
var bootDate = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// SensorStreams are those that both firmwares send alike. None comes unasked.
func (b *Board) SensorStreams() []Stream {
	return []Stream{
		{ID: mav.MsgAttitudeTarget, Build: func() mav.Message {
			return &mav.AttitudeTarget{TimeBootMs: b.Millis(), Q: b.Orientation(), BodyYawRate: float32(b.Craft.YawRate), Thrust: float32(b.throttle())}
		}},
		{ID: mav.MsgServoOutputRaw, Build: func() mav.Message {
			pulse := b.MotorPulse()
			return &mav.ServoOutputRaw{TimeUsec: uint32(b.Micros()), Servo1Raw: pulse, Servo2Raw: pulse, Servo3Raw: pulse, Servo4Raw: pulse}
		}},
		{ID: mav.MsgHighresImu, Build: func() mav.Message {
			field := b.magneticField()
			return &mav.HighresImu{TimeUsec: b.Micros(), Zacc: float32(-gravity * b.Craft.Load()), Zgyro: float32(b.Craft.YawRate),
				Xmag: float32(field.N), Ymag: float32(field.E), Zmag: float32(-field.U), AbsPressure: b.pressure(), Temperature: b.temperature()}
		}},
		{ID: mav.MsgScaledImu, Build: func() mav.Message { return b.ScaledIMU() }},
		{ID: mav.MsgScaledPressure, Build: func() mav.Message {
			return &mav.ScaledPressure{TimeBootMs: b.Millis(), PressAbs: b.pressure(), Temperature: int16(b.temperature() * 100)}
		}},
		{ID: mav.MsgVibration, Build: func() mav.Message {
			level := float32(0.003 + 5*b.throttle())
			return &mav.Vibration{TimeUsec: b.Micros(), VibrationX: level, VibrationY: level, VibrationZ: level}
		}},
		{ID: mav.MsgDistanceSensor, Build: b.rangeFinder},
		{ID: mav.MsgSystemTime, Build: func() mav.Message {
			m := &mav.SystemTime{TimeBootMs: b.Millis()}
			if b.HadFix() {
				m.TimeUnixUsec = uint64(bootDate.Add(b.Now).UnixMicro())
			}
			return m
		}},
		// Devices that have something to say fill these in.
		{ID: mav.MsgFlightInformation, Build: nothing},
		{ID: mav.MsgAdsbVehicle, Build: nothing},
	}
}

func nothing() mav.Message { return nil }

func (b *Board) throttle() float64 {
	const idle = 0.1
	switch {
	case !b.Armed:
		return 0
	case b.Landed:
		return idle
	}
	return b.Craft.Throttle()
}

// MotorPulse is what each of the four motors is told, in microseconds.
func (b *Board) MotorPulse() uint16 { return uint16(1000 + 1000*b.throttle()) }

// Orientation is the attitude as a quaternion.
func (b *Board) Orientation() [4]float32 {
	roll, pitch := b.Craft.Lean()
	sr, cr := math.Sincos(roll / 2)
	sp, cp := math.Sincos(pitch / 2)
	sy, cy := math.Sincos(b.Craft.Yaw / 2)
	return [4]float32{float32(cr*cp*cy + sr*sp*sy), float32(sr*cp*cy - cr*sp*sy), float32(cr*sp*cy + sr*cp*sy), float32(cr*cp*sy - sr*sp*cy)}
}

// Quaternion is ATTITUDE_QUATERNION.
func (b *Board) Quaternion() mav.Message {
	q := b.Orientation()
	return &mav.AttitudeQuaternion{TimeBootMs: b.Millis(), Yawspeed: float32(b.Craft.YawRate), Q1: q[0], Q2: q[1], Q3: q[2], Q4: q[3]}
}

// magneticField is in gauss, with north along the nose. It leaves the lean out.
func (b *Board) magneticField() airframe.Vec {
	return airframe.Vec{N: 0.22, U: -0.43}.Rotate(-b.Craft.Yaw)
}

// ScaledIMU is SCALED_IMU.
func (b *Board) ScaledIMU() *mav.ScaledImu {
	field := b.magneticField().Scale(1000)
	return &mav.ScaledImu{TimeBootMs: b.Millis(), Zacc: int16(-1000 * b.Craft.Load()), Zgyro: int16(1000 * b.Craft.YawRate),
		Xmag: int16(field.N), Ymag: int16(field.E), Zmag: int16(-field.U), Temperature: int16(b.temperature() * 100)}
}

// The air is the standard atmosphere.
func (b *Board) temperature() float32 { return float32(15 - 0.0065*(b.Field.AMSL+b.Craft.Pos.U)) }

func (b *Board) pressure() float32 {
	return float32(1013.25 * math.Pow(1-2.25577e-5*(b.Field.AMSL+b.Craft.Pos.U), 5.25588))
}

// rangeFinder looks down from 15 cm above the skids, and reads beyond its limit when it sees nothing.
func (b *Board) rangeFinder() mav.Message {
	const least, most, mount = 10, 4000, 15
	return &mav.DistanceSensor{TimeBootMs: b.Millis(), MinDistance: least, MaxDistance: most, Orientation: mav.MAV_SENSOR_ROTATION_PITCH_270,
		CurrentDistance: uint16(min(mount+100*b.Craft.Pos.U, most+1))}
}

// RCChannels is RC_CHANNELS.
func (b *Board) RCChannels() *mav.RcChannels {
	const low, centre = 1000, 1500
	m := &mav.RcChannels{TimeBootMs: b.Millis(), Rssi: math.MaxUint8}
	if b.Sticks != NoSticks {
		m.Chancount, m.Chan1Raw, m.Chan2Raw, m.Chan3Raw, m.Chan4Raw = 4, centre, centre, centre, centre
	}
	if b.Sticks == ThrottleLow {
		m.Chan3Raw = low
	}
	return m
}
