package proofs

import (
	"math"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
)

var _ = add(
	Proof{Name: "Offboard/Position", Simulated: both, Real: both, Run: streamedPositions, Shows: map[string][]string{
		"stream_position": {"offboard.Start", "offboard.SetPositionNed", "offboard.SetPositionGlobal", "offboard.SetPositionVelocityNed", "offboard.SetPositionVelocityAccelerationNed"}}},
	Proof{Name: "Offboard/Velocity", Simulated: both, Real: both, Run: streamedVelocities, Shows: map[string][]string{
		"stream_velocity": {"offboard.SetVelocityNed", "offboard.SetVelocityBody"}, "stream_acceleration": {"offboard.SetAccelerationNed"},
		"get_stream_status": {"offboard.IsActive"}, "hold": {"offboard.Stop"}, "move_velocity": nil}},
	Proof{Name: "Offboard/Attitude", Simulated: both, Real: both, Run: streamedAttitudes, Shows: map[string][]string{
		"stream_attitude": {"offboard.SetAttitude"}, "stream_attitude_rate": {"offboard.SetAttitudeRate"}}},
	Proof{Name: "Offboard/Sticks", Simulated: both, Real: both, Run: streamedSticks, Shows: map[string][]string{
		"manual_control": {"manual_control.StartPositionControl", "manual_control.StartAltitudeControl", "manual_control.SetManualControlInput"}}},
	Proof{Name: "Offboard/Follow", Simulated: both, Real: both, Run: followedTarget, Shows: map[string][]string{
		"follow_target": {"follow_me.Start", "follow_me.SetConfig", "follow_me.SetTargetLocation"}, "hold": {"follow_me.Stop"},
		"get_stream_status": {"follow_me.IsActive", "follow_me.GetConfig", "follow_me.GetLastLocation"}}},
)

var _ = elsewhere(map[string]string{
	"offboard.SetActuatorControl": "neither ArduCopter nor PX4 handles SET_ACTUATOR_CONTROL_TARGET"})

// streamHome lands at home, and demands that the whole flight stayed ours.
func streamHome(v Vehicle) {
	v.T.Helper()
	v.Want(v.Call("get_flight_mode", ""), "flight_mode", "HOLD")
	v.Fly("return_to_launch", "")
}

// wantMoved demands a displacement between two lengths along a bearing, and little across it or in height.
func wantMoved(v Vehicle, from flighttest.Whereabouts, bearing geo.Degrees, least, most geo.Meters) flighttest.Whereabouts {
	v.T.Helper()
	w := v.Where()
	sin, cos := math.Sincos((from.At.Bearing(w.At) - bearing).Radians())
	way := from.At.Distance(w.At)
	if along, across := way*geo.Meters(cos), geo.Abs(way*geo.Meters(sin)); along < least || along > most || across > 2+way/4 || geo.Abs(w.AMSL.Over(from.AMSL)) > 2.5 {
		v.T.Fatalf("it moved %.1f m along %g°, %.1f m across and %.1f m up; want %g to %g m along", along, bearing, across, w.AMSL.Over(from.AMSL), least, most)
	}
	return w
}

func streamedPositions(v Vehicle) {
	start := v.Where()
	v.Launch(6)
	v.Refused("stream.geofence", "stream_position", `{"east_m": 260, "north_m": 0, "relative_altitude_m": 6}`)
	v.Fly("stream_position", `{"east_m": 12, "north_m": -5, "relative_altitude_m": 9, "yaw_deg": 90}`)
	v.WantAt(start, 12, -5, 9, 1.5)
	v.WantHeading(90)
	v.Fly("stream_position", `{%s, "speed_m_s": 3}`, flighttest.Point(start, 12, 8, 7))
	v.WantAt(start, 12, 8, 7, 1.5)
	v.Fly("stream_position", `{"east_m": -4, "north_m": 8, "relative_altitude_m": 7, "feed_forward": "velocity"}`)
	v.WantAt(start, -4, 8, 7, 1.5)
	v.Fly("stream_position", `{"east_m": 0, "north_m": 0, "relative_altitude_m": 7, "feed_forward": "acceleration"}`)
	v.WantAt(start, 0, 0, 7, 1.5)
	v.WantHeading(90)
	streamHome(v)
}

func streamedVelocities(v Vehicle) {
	v.Launch(8)
	at := v.Where()
	v.Fly("stream_velocity", `{"east_m_s": 3, "duration_s": 5, "yaw_deg": 180}`)
	at = wantMoved(v, at, 90, 9, 19)
	v.WantHeading(180)
	v.Fly("stream_velocity", `{"right_m_s": 2, "duration_s": 5}`)
	at = wantMoved(v, at, 270, 5, 13)
	v.Fly("stream_acceleration", `{"north_m_s2": 1, "duration_s": 4}`)
	at = wantMoved(v, at, 0, 5, 18)
	v.Fly("move_velocity", `{"north_m_s": -2, "duration_s": 5}`)
	at = wantMoved(v, at, 180, 8.5, 11.5)

	v.Call("stream_velocity", `{"east_m_s": -2, "duration_s": 60}`)
	v.Pass(3)
	v.Want(v.Call("get_flight_mode", ""), "flight_mode", "OFFBOARD")
	v.Want(v.Call("get_stream_status", ""), "active", true)
	v.Fly("hold", "")
	v.Want(v.Call("get_stream_status", ""), "active", false)
	v.Pass(3)
	wantMoved(v, at, 270, 2.5, 12)
	streamHome(v)
}

func streamedAttitudes(v Vehicle) {
	v.Launch(15)
	v.Fly("set_yaw", `{"heading_deg": 90}`)
	at := v.Where()
	v.Permitted("stream_attitude", `{"pitch_deg": -10, "duration_s": 3}`)
	v.Pass(1.5)
	if pitch := v.Call("get_telemetry", "").Number("attitude.pitch_deg"); math.Abs(pitch+10) > 2 {
		v.T.Fatalf("the pitch is %.1f; want -10", pitch)
	}
	v.Wait("done")
	wantMoved(v, at, 90, 2.5, 20)
	v.Permitted("stream_attitude_rate", `{"roll_rate_deg_s": 5, "duration_s": 2.3}`)
	v.Pass(2)
	if roll := v.Call("get_telemetry", "").Number("attitude.roll_deg"); roll < 3 || roll > 20 {
		v.T.Fatalf("the roll is %.1f after 2 s at 5°/s", roll)
	}
	v.Wait("done")
	streamHome(v)
}

func streamedSticks(v Vehicle) {
	v.Launch(10)
	v.Fly("set_yaw", `{"heading_deg": 0}`)
	at := v.Where()
	v.Permitted("manual_control", `{"forward": 0.7, "duration_s": 4}`)
	v.Wait("done")
	at = wantMoved(v, at, 0, 3, 50)
	v.Permitted("manual_control", `{"right": 0.3, "control": "altitude", "duration_s": 3}`)
	v.Wait("done")
	at = wantMoved(v, at, at.Heading+90, 1.5, 25)
	v.Permitted("manual_control", `{"forward": -0.7, "duration_s": 8}`)
	v.Pass(3)
	v.Fly("hold", "")
	// Long enough for the failsafe that missing sticks would start.
	v.Pass(8)
	wantMoved(v, at, at.Heading+180, 1.5, 40)
	streamHome(v)
}

func followedTarget(v Vehicle) {
	start := v.Where()
	v.Launch(6)
	v.Call("set_speed", `{"speed_m_s": 8}`)
	v.Fly("follow_target", `{%s, "distance_m": 5, "angle_deg": 270, "duration_s": 15}`, flighttest.Point(start, 15, 0, 8))
	v.WantAt(start, 10, 0, 8, 1.5)
	v.WantHeading(90)
	for north := geo.Meters(0); north < 24; north += 6 {
		v.Call("follow_target", `{%s, "north_m_s": 2, "distance_m": 5, "angle_deg": 180}`, flighttest.Point(start, 15, north, 8))
		v.Pass(3)
	}
	status := v.Call("get_stream_status", "")
	v.Want(status, "active", true)
	v.Want(status, "stream.position.target.distance_m", 5.0)
	if lat := geo.Degrees(status.Number("stream.position.target.latitude_deg")); geo.Abs(lat-start.At.Offset(15, 18).Lat) > 1e-6 {
		v.T.Fatalf("the last location has latitude %.7f", lat)
	}
	v.Fly("hold", "")
	v.WantAt(start, 15, 19, 8, 4)
	streamHome(v)
}
