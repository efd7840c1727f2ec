package tools

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const standardGravity = 9.80665

func gpsValues(m mav.GpsRawInt, _ *state.Snapshot) streamValues {
	const unknown = math.MaxUint16
	if m.FixType < mav.GPS_FIX_TYPE_2D_FIX {
		m = mav.GpsRawInt{FixType: m.FixType, SatellitesVisible: m.SatellitesVisible, Vel: unknown, Cog: unknown}
	}
	return located(m.Lat, m.Lon, scaled(m.Alt, 0.001, 2), streamValues{
		"fix_type": m.FixType, "num_satellites": scaled(m.SatellitesVisible, 1, 0, math.MaxUint8),
		"hdop": scaled(m.Eph, 0.01, 2, 0, unknown), "vdop": scaled(m.Epv, 0.01, 2, 0, unknown),
		"ground_speed_m_s": scaled(m.Vel, 0.01, 2, unknown), "course_deg": scaled(m.Cog, 0.01, 1, unknown), "yaw_deg": scaled(m.Yaw, 0.01, 1, 0, unknown),
		"horizontal_accuracy_m": scaled(m.HAcc, 0.001, 2, 0), "vertical_accuracy_m": scaled(m.VAcc, 0.001, 2, 0)})
}

func batteryValues(m mav.BatteryStatus, _ *state.Snapshot) streamValues {
	// A pack whose cells are not measured has its whole voltage in the first, and any overflow in the second.
	cells := slices.DeleteFunc(slices.Concat(m.Voltages[:], m.VoltagesExt[:]), func(mv uint16) bool { return mv == 0 || mv == math.MaxUint16 })
	var total uint32
	for _, mv := range cells {
		total += uint32(mv)
	}
	v := streamValues{"id": m.Id, "voltage_v": scaled(total, 0.001, 2, 0), "cells_v": nil, "current_a": scaled(m.CurrentBattery, 0.01, 2, -1, -100),
		"used_mah": scaled(m.CurrentConsumed, 1, 0, -1), "remaining_percent": scaled(m.BatteryRemaining, 1, 0, -1),
		"remaining_s": scaled(m.TimeRemaining, 1, 0, 0), "temperature_c": scaled(m.Temperature, 0.01, 1, math.MaxInt16),
		"charge_state": enumWord(mav.ChargeStateName(m.ChargeState), "MAV_BATTERY_CHARGE_STATE_")}
	if len(cells) > 1 && cells[0] < math.MaxUint16-1 {
		v["cells_v"] = scaledAll(0.001, 2, cells...)
	}
	return v
}

// statusBits names MAV_SYS_STATUS_SENSOR's bits, lowest first.
var statusBits = []string{"gyroscope", "accelerometer", "compass", "barometer", "airspeed", "gps", "optical_flow", "vision", "range_finder",
	"ground_truth", "rate_control", "attitude_control", "yaw_control", "altitude_control", "position_control", "motors", "rc_receiver",
	"gyroscope_2", "accelerometer_2", "compass_2", "geofence", "attitude_estimator", "terrain", "reversed_motor", "logging", "battery",
	"proximity", "satellite_link", "", "obstacle_avoidance", "propulsion"}

func healthValues(m mav.SysStatus, s *state.Snapshot) streamValues {
	healthy, unhealthy := []string{}, []string{}
	for i, name := range statusBits {
		switch bit := uint32(1) << i; {
		case name == "" || m.OnboardControlSensorsEnabled&bit == 0:
		case m.OnboardControlSensorsHealth&bit == 0:
			unhealthy = append(unhealthy, name)
		case m.OnboardControlSensorsPresent&bit != 0: // PX4 calls a receiver that it has never heard healthy
			healthy = append(healthy, name)
		}
	}
	_, positioned := s.Pose()
	return streamValues{"healthy": healthy, "unhealthy": unhealthy, "armable": m.OnboardControlSensorsHealth&mav.MAV_SYS_STATUS_PREARM_CHECK != 0,
		"position_ok": positioned, "home_ok": s.Home.Known(), "cpu_load_percent": scaled(m.Load, 0.1, 0)}
}

// estimates names the low bits that EKF_STATUS_FLAGS and ESTIMATOR_STATUS_FLAGS share.
func estimates(flags uint16) []string {
	valid := []string{}
	for i, name := range []string{"attitude", "horizontal_velocity", "vertical_velocity", "local_position", "global_position", "altitude", "ground_clearance"} {
		if flags&(1<<i) != 0 {
			valid = append(valid, name)
		}
	}
	return valid
}

// A ratio is a sensor's disagreement with the estimate; from 1 on it is rejected.
func withRatios(velocity, position, altitude, compass float32, v streamValues) streamValues {
	v["velocity_ratio"], v["position_ratio"] = scaled(velocity, 1, 2), scaled(position, 1, 2)
	v["altitude_ratio"], v["compass_ratio"] = scaled(altitude, 1, 2), scaled(compass, 1, 2)
	return v
}

func ekfValues(m mav.EkfStatusReport, _ *state.Snapshot) streamValues {
	return withRatios(m.VelocityVariance, m.PosHorizVariance, m.PosVertVariance, m.CompassVariance, streamValues{"valid": estimates(m.Flags),
		"gps_glitch": m.Flags&mav.EKF_GPS_GLITCHING != 0, "horizontal_accuracy_m": nil, "vertical_accuracy_m": nil})
}

func estimatorValues(m mav.EstimatorStatus, _ *state.Snapshot) streamValues {
	return withRatios(m.VelRatio, m.PosHorizRatio, m.PosVertRatio, m.MagRatio, streamValues{"valid": estimates(m.Flags),
		"gps_glitch":            m.Flags&mav.ESTIMATOR_GPS_GLITCH != 0,
		"horizontal_accuracy_m": scaled(m.PosHorizAccuracy, 1, 2), "vertical_accuracy_m": scaled(m.PosVertAccuracy, 1, 2)})
}

func rcValues(m mav.RcChannels, s *state.Snapshot) streamValues {
	channels := []uint16{m.Chan1Raw, m.Chan2Raw, m.Chan3Raw, m.Chan4Raw, m.Chan5Raw, m.Chan6Raw, m.Chan7Raw, m.Chan8Raw, m.Chan9Raw,
		m.Chan10Raw, m.Chan11Raw, m.Chan12Raw, m.Chan13Raw, m.Chan14Raw, m.Chan15Raw, m.Chan16Raw, m.Chan17Raw, m.Chan18Raw}
	// After a loss of signal the channels keep their last values.
	available := m.Chancount > 0 && !slices.Contains(s.Health.Value.Faulty, "RC receiver")
	return streamValues{"available": available, "signal_percent": scaled(m.Rssi, 100.0/254, 0, math.MaxUint8),
		"channels_us": when(available, channels[:min(int(m.Chancount), len(channels))])}
}

// PX4 puts the number of outputs where MAVLink wants a mask.
func actuatorValues(m mav.ActuatorOutputStatus, s *state.Snapshot) streamValues {
	count := bits.Len32(m.Active)
	if s.Identity.Firmware == onPX4 {
		count = min(int(m.Active), len(m.Actuator))
	}
	return streamValues{"port": 0, "outputs": scaledAll(1, 3, m.Actuator[:count]...), "unit": "the output driver's own"}
}

func servoValues(m mav.ServoOutputRaw, _ *state.Snapshot) streamValues {
	outputs := []uint16{m.Servo1Raw, m.Servo2Raw, m.Servo3Raw, m.Servo4Raw, m.Servo5Raw, m.Servo6Raw, m.Servo7Raw, m.Servo8Raw,
		m.Servo9Raw, m.Servo10Raw, m.Servo11Raw, m.Servo12Raw, m.Servo13Raw, m.Servo14Raw, m.Servo15Raw, m.Servo16Raw}
	for len(outputs) > 0 && outputs[len(outputs)-1] == 0 {
		outputs = outputs[:len(outputs)-1]
	}
	return streamValues{"port": m.Port, "outputs": outputs, "unit": "us"}
}

// The lists of an inertial sensor run forward, right, down.
func imuValues(m mav.HighresImu, _ *state.Snapshot) streamValues {
	v := streamValues{"acceleration_m_s2": scaledAll(1, 3, m.Xacc, m.Yacc, m.Zacc), "rotation_deg_s": scaledAll(perRadian, 2, m.Xgyro, m.Ygyro, m.Zgyro),
		"magnetic_field_gauss": nil, "temperature_c": scaled(m.Temperature, 1, 1, 0)}
	// ArduPilot 4.7 sends a million times the field, which no compass could measure.
	const fullScale = 100
	if field := math.Abs(float64(m.Xmag)) + math.Abs(float64(m.Ymag)) + math.Abs(float64(m.Zmag)); field > 0 && field < fullScale {
		v["magnetic_field_gauss"] = scaledAll(1, 3, m.Xmag, m.Ymag, m.Zmag)
	}
	return v
}

func scaledIMUValues(m mav.ScaledImu, _ *state.Snapshot) streamValues {
	return streamValues{"acceleration_m_s2": scaledAll(standardGravity/1000, 2, m.Xacc, m.Yacc, m.Zacc),
		"rotation_deg_s": scaledAll(perRadian/1000, 2, m.Xgyro, m.Ygyro, m.Zgyro), "temperature_c": scaled(m.Temperature, 0.01, 1, 0),
		"magnetic_field_gauss": when(m.Xmag != 0 || m.Ymag != 0 || m.Zmag != 0, scaledAll(0.001, 3, m.Xmag, m.Ymag, m.Zmag))}
}

// ArduPilot's raw values are in the units of SCALED_IMU.
func rawIMUValues(m mav.RawImu, s *state.Snapshot) streamValues {
	return scaledIMUValues(mav.ScaledImu{Xacc: m.Xacc, Yacc: m.Yacc, Zacc: m.Zacc, Xgyro: m.Xgyro, Ygyro: m.Ygyro, Zgyro: m.Zgyro,
		Xmag: m.Xmag, Ymag: m.Ymag, Zmag: m.Zmag, Temperature: m.Temperature}, s)
}

// PX4 fills the three axes with other things: coning, the gyroscope's metric and the accelerometer's.
func vibrationValues(m mav.Vibration, s *state.Snapshot) streamValues {
	level := max(m.VibrationX, m.VibrationY, m.VibrationZ)
	if s.Identity.Firmware == onPX4 {
		level = m.VibrationZ
	}
	return streamValues{"level_m_s2": scaled(level, 1, 3), "clippings": []uint32{m.Clipping0, m.Clipping1, m.Clipping2}}
}

func pressureValues(m mav.ScaledPressure, _ *state.Snapshot) streamValues {
	return streamValues{"absolute_hpa": scaled(m.PressAbs, 1, 2, 0), "differential_hpa": scaled(m.PressDiff, 1, 3, 0), "temperature_c": scaled(m.Temperature, 0.01, 1)}
}

func rangeValues(m mav.DistanceSensor, _ *state.Snapshot) streamValues {
	const invalid = 1
	facing := enumWord(mav.OrientationName(m.Orientation), "MAV_SENSOR_ROTATION_")
	if word, plain := map[any]string{"none": "forward", "yaw_90": "right", "yaw_180": "back", "yaw_270": "left", "pitch_90": "up", "pitch_270": "down"}[facing]; plain {
		facing = word
	}
	v := streamValues{"id": m.Id, "facing": facing, "distance_m": nil, "min_m": scaled(m.MinDistance, 0.01, 2), "max_m": scaled(m.MaxDistance, 0.01, 2),
		"quality_percent": scaled(m.SignalQuality, 1, 0, 0)}
	if m.CurrentDistance >= m.MinDistance && m.CurrentDistance <= m.MaxDistance && m.SignalQuality != invalid {
		v["distance_m"] = scaled(m.CurrentDistance, 0.01, 2)
	}
	return v
}

func timeValues(m mav.SystemTime, _ *state.Snapshot) streamValues {
	utc := time.UnixMicro(int64(m.TimeUnixUsec)).UTC()
	return streamValues{"utc": when(utc.Year() >= 2000 && utc.Year() < 3000, utc.Format("2006-01-02T15:04:05.000Z")), "since_boot_s": scaled(m.TimeBootMs, 0.001, 1)}
}

// Signal and noise are in the radio's own units, 0 to 254.
func radioValues(m mav.RadioStatus, _ *state.Snapshot) streamValues {
	const unknown = math.MaxUint8
	return streamValues{"signal": scaled(m.Rssi, 1, 0, unknown), "remote_signal": scaled(m.Remrssi, 1, 0, unknown), "noise": scaled(m.Noise, 1, 0, unknown),
		"remote_noise": scaled(m.Remnoise, 1, 0, unknown), "buffer_free_percent": m.Txbuf, "receive_errors": m.Rxerrors}
}
