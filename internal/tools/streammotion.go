package tools

import (
	"math"
	"slices"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

type wireNumber interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// scaled is a wire value in plain units, or nil if it is not finite or is one of the values that stand for "unknown".
func scaled[T wireNumber](v T, scale float64, decimals int, unknown ...T) any {
	if slices.Contains(unknown, v) || !geo.Finite(float64(v)) {
		return nil
	}
	return geo.Round(float64(v)*scale, decimals)
}

func scaledAll[T wireNumber](scale float64, decimals int, values ...T) []any {
	list := make([]any, len(values))
	for i, v := range values {
		list[i] = scaled(v, scale, decimals)
	}
	return list
}

const perRadian = 180 / math.Pi

// bearingOf is an angle in radians as 0 to 360 degrees.
func bearingOf[T ~float32 | ~float64](radians T) any {
	return scaled(geo.Round(geo.FromRadians(float64(radians)), 1).Wrap360(), 1, 1)
}

// enumWord shortens the name of an enum's entry. It is nil for an entry that is unknown or says so.
func enumWord(name, prefix string) any {
	word := strings.ToLower(strings.TrimPrefix(name, prefix))
	if word == "" || word == "undefined" || word == "no_info" {
		return nil
	}
	return word
}

// located adds a place, which firmware gives as 0, 0 when it has none.
func located(lat, lon int32, amsl any, v streamValues) streamValues {
	at := geo.LatLon{Lat: geo.FromE7(lat), Lon: geo.FromE7(lon)}
	v["latitude_deg"], v["longitude_deg"], v["absolute_altitude_m"] = nil, nil, nil
	if at.Valid() && (lat != 0 || lon != 0) {
		v["latitude_deg"], v["longitude_deg"], v["absolute_altitude_m"] = at.Lat, at.Lon, amsl
	}
	return v
}

func withVelocity[T wireNumber](north, east, down T, scale float64, v streamValues) streamValues {
	v["north_m_s"], v["east_m_s"], v["up_m_s"] = scaled(north, scale, 2), scaled(east, scale, 2), scaled(down, -scale, 2)
	return v
}

func withRates(roll, pitch, yaw float32, v streamValues) streamValues {
	v["roll_rate_deg_s"], v["pitch_rate_deg_s"], v["yaw_rate_deg_s"] = scaled(roll, perRadian, 1), scaled(pitch, perRadian, 1), scaled(yaw, perRadian, 1)
	return v
}

func withAngles(q [4]float32, v streamValues) streamValues {
	w, x, y, z := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
	v["roll_deg"] = scaled(math.Atan2(2*(w*x+y*z), 1-2*(x*x+y*y)), perRadian, 1)
	v["pitch_deg"] = scaled(math.Asin(min(max(2*(w*y-z*x), -1), 1)), perRadian, 1)
	v["yaw_deg"] = bearingOf(math.Atan2(2*(w*z+x*y), 1-2*(y*y+z*z)))
	return v
}

// positionValues takes the place from the snapshot, which knows when the autopilot only repeats one that it has lost.
func positionValues(m mav.GlobalPositionInt, s *state.Snapshot) streamValues {
	v := located(0, 0, nil, streamValues{"relative_altitude_m": nil, "heading_deg": scaled(m.Hdg, 0.01, 1, math.MaxUint16)})
	if p := positionOf(s); p != nil {
		v["latitude_deg"], v["longitude_deg"], v["absolute_altitude_m"], v["relative_altitude_m"] = p.Lat, p.Lon, p.AMSL, p.Height
	}
	return withVelocity(m.Vx, m.Vy, m.Vz, 0.01, v)
}

func localPositionValues(m mav.LocalPositionNed, _ *state.Snapshot) streamValues {
	return withVelocity(m.Vx, m.Vy, m.Vz, 1, streamValues{"north_m": scaled(m.X, 1, 2), "east_m": scaled(m.Y, 1, 2), "up_m": scaled(m.Z, -1, 2)})
}

func odometryValues(m mav.Odometry, _ *state.Snapshot) streamValues {
	return withAngles(m.Q, withRates(m.Rollspeed, m.Pitchspeed, m.Yawspeed, streamValues{
		"position_frame": enumWord(mav.FrameName(m.FrameId), "MAV_FRAME_"), "position_m": scaledAll(1, 2, m.X, m.Y, m.Z),
		"velocity_frame": enumWord(mav.FrameName(m.ChildFrameId), "MAV_FRAME_"), "velocity_m_s": scaledAll(1, 2, m.Vx, m.Vy, m.Vz), "resets": m.ResetCounter}))
}

func altitudeValues(m mav.Altitude, s *state.Snapshot) streamValues {
	v := streamValues{"absolute_altitude_m": scaled(m.AltitudeAmsl, 1, 2), "barometric_altitude_m": scaled(m.AltitudeMonotonic, 1, 2),
		"above_origin_m": scaled(m.AltitudeLocal, 1, 2), "relative_altitude_m": nil, "ground_clearance_m": nil}
	if s.Home.Known() {
		v["relative_altitude_m"] = scaled(m.AltitudeRelative, 1, 2)
	}
	if m.BottomClearance >= 0 {
		v["ground_clearance_m"] = scaled(m.BottomClearance, 1, 2)
	}
	return v
}

func homeValues(m mav.HomePosition, _ *state.Snapshot) streamValues {
	return located(m.Latitude, m.Longitude, scaled(m.Altitude, 0.001, 2), streamValues{})
}

func originValues(m mav.GpsGlobalOrigin, _ *state.Snapshot) streamValues {
	return located(m.Latitude, m.Longitude, scaled(m.Altitude, 0.001, 2), streamValues{})
}

func landedValues(m mav.ExtendedSysState, _ *state.Snapshot) streamValues {
	return streamValues{"landed_state": enumWord(mav.LandedStateName(m.LandedState), "MAV_LANDED_STATE_"),
		"vtol_state": enumWord(mav.VtolStateName(m.VtolState), "MAV_VTOL_STATE_")}
}

func attitudeValues(m mav.Attitude, _ *state.Snapshot) streamValues {
	return withRates(m.Rollspeed, m.Pitchspeed, m.Yawspeed,
		streamValues{"roll_deg": scaled(m.Roll, perRadian, 1), "pitch_deg": scaled(m.Pitch, perRadian, 1), "yaw_deg": bearingOf(m.Yaw)})
}

func quaternionValues(m mav.AttitudeQuaternion, _ *state.Snapshot) streamValues {
	return withRates(m.Rollspeed, m.Pitchspeed, m.Yawspeed,
		streamValues{"w": scaled(m.Q1, 1, 4), "x": scaled(m.Q2, 1, 4), "y": scaled(m.Q3, 1, 4), "z": scaled(m.Q4, 1, 4)})
}

func attitudeTargetValues(m mav.AttitudeTarget, _ *state.Snapshot) streamValues {
	return withAngles(m.Q, withRates(m.BodyRollRate, m.BodyPitchRate, m.BodyYawRate, streamValues{"thrust_percent": scaled(m.Thrust, 100, 0)}))
}

func airspeedValues(m mav.VfrHud, _ *state.Snapshot) streamValues {
	return streamValues{"airspeed_m_s": scaled(m.Airspeed, 1, 1), "ground_speed_m_s": scaled(m.Groundspeed, 1, 1), "climb_m_s": scaled(m.Climb, 1, 1),
		"throttle_percent": m.Throttle, "heading_deg": m.Heading}
}

func simStateValues(m mav.SimState, _ *state.Snapshot) streamValues {
	return located(m.LatInt, m.LonInt, scaled(m.Alt, 1, 2), withAngles([4]float32{m.Q1, m.Q2, m.Q3, m.Q4}, withVelocity(m.Vn, m.Ve, m.Vd, 1, streamValues{})))
}

func hilStateValues(m mav.HilStateQuaternion, _ *state.Snapshot) streamValues {
	return located(m.Lat, m.Lon, scaled(m.Alt, 0.001, 2), withAngles(m.AttitudeQuaternion, withVelocity(m.Vx, m.Vy, m.Vz, 0.01, streamValues{})))
}

// ArduPilot gives where the wind comes from, and PX4 where it goes. With no estimate, ArduPilot sends exactly 0.
func windValues(m mav.Wind, _ *state.Snapshot) streamValues {
	if m.Speed == 0 {
		return streamValues{"speed_m_s": nil, "from_deg": nil}
	}
	return streamValues{"speed_m_s": scaled(m.Speed, 1, 1), "from_deg": bearingOf(m.Direction / perRadian)}
}

func windVectorValues(m mav.WindCov, _ *state.Snapshot) streamValues {
	north, east := float64(m.WindX), float64(m.WindY)
	return streamValues{"speed_m_s": scaled(math.Hypot(north, east), 1, 1), "from_deg": bearingOf(math.Atan2(-east, -north))}
}

// The two times are named UTC in MAVLink, and both firmwares count them from boot.
// ArduPilot dates the take-off from the first time that it is asked in the air, so that is left unknown.
func flightValues(m mav.FlightInformation, s *state.Snapshot) streamValues {
	since := func(micros uint64, holds bool) any {
		if ms := micros / 1000; holds && micros > 0 && ms <= uint64(m.TimeBootMs) {
			return scaled(uint64(m.TimeBootMs)-ms, 0.001, 1)
		}
		return nil
	}
	armed, _ := s.Armed()
	return streamValues{"since_boot_s": scaled(m.TimeBootMs, 0.001, 1), "since_arming_s": since(m.ArmingTimeUtc, armed),
		"since_takeoff_s": since(m.TakeoffTimeUtc, s.Flying() && s.Identity.Firmware != onArduPilot), "flight_number": scaled(m.FlightUuid, 1, 0, 0)}
}
