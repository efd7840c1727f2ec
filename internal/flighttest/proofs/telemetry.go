package proofs

import (
	"math"
	"strings"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
)

func telemetryMethods(prefix, names string) (methods []string) {
	for name := range strings.FieldsSeq(names) {
		methods = append(methods, "telemetry."+prefix+name)
	}
	return methods
}

var _ = add(
	Proof{Name: "Telemetry/Streams", Simulated: both, Real: both, Run: streamsInFlight, Shows: map[string][]string{
		"read_streams": append(telemetryMethods("Subscribe", "Home LandedState VtolState AttitudeQuaternion AttitudeEuler AttitudeAngularVelocityBody VelocityNed "+
			"RawGps Battery Health PositionVelocityNed GroundTruth FixedwingMetrics Imu ScaledImu UnixEpochTime ScaledPressure Heading ActuatorOutputStatus"),
			"telemetry.GetGpsGlobalOrigin", "info.SubscribeFlightInformation")}},
	Proof{Name: "Telemetry/ArduPilotStreams", Simulated: ardupilot, Real: ardupilot, Run: arduPilotStreams, Shows: map[string][]string{
		"read_streams": telemetryMethods("Subscribe", "RawImu RcStatus"), "set_stream_rate": telemetryMethods("SetRate", "RawImu RcStatus")}},
	Proof{Name: "Telemetry/PX4Streams", Simulated: px4, Real: px4, Run: px4Streams, Shows: map[string][]string{
		"read_streams": telemetryMethods("Subscribe", "Odometry Altitude"), "set_stream_rate": telemetryMethods("SetRate", "Odometry Altitude")}},
	Proof{Name: "Telemetry/RangeFinder", Simulated: both, Real: px4, Run: rangeFinder,
		Shows: map[string][]string{"read_streams": {"telemetry.SubscribeDistanceSensor"}, "set_stream_rate": {"telemetry.SetRateDistanceSensor"}}},
	Proof{Name: "Telemetry/Wind", Simulated: both, Real: ardupilot, Run: windEstimate, Setup: flighttest.Setup{Sim: sim.Config{Wind: sim.Wind{Speed: 4, From: 250}}},
		Shows: map[string][]string{"read_streams": {"telemetry.SubscribeWind"}}},
	Proof{Name: "Telemetry/Rates", Simulated: both, Real: both, Run: streamRates, Shows: map[string][]string{"list_streams": nil,
		"set_stream_rate": telemetryMethods("SetRate", "Position VelocityNed Home InAir LandedState VtolState AttitudeQuaternion AttitudeEuler GpsInfo RawGps "+
			"Battery ActuatorOutputStatus PositionVelocityNed GroundTruth FixedwingMetrics Imu ScaledImu UnixEpochTime Health")}},
	Proof{Name: "Telemetry/Recorded", Recordings: []string{"arducopter-a-boot", "px4-a-boot"}, Run: recordedStreams,
		Shows: map[string][]string{"read_streams": nil, "list_streams": nil, "get_status_text": nil, "get_vehicle_info": nil, "watch_message": nil}},
	Proof{Name: "Telemetry/Info", Simulated: both, Real: both, Run: vehicleInfo, Shows: map[string][]string{
		"get_vehicle_info": {"info.GetFlightInformation", "info.GetIdentification", "info.GetProduct", "info.GetVersion", "info.GetSpeedFactor"}}},
)

var _ = elsewhere(map[string]string{
	"telemetry.SubscribeActuatorControlTarget": "Neither firmware sends ACTUATOR_CONTROL_TARGET. The `attitude_target` stream has the controller's demand, and `watch_message` shows that of an older PX4.",
	"telemetry.SetRateActuatorControlTarget":   "Neither firmware sends ACTUATOR_CONTROL_TARGET; `set_stream_rate` takes `attitude_target`.",
})

func wantNumber(v Vehicle, r flighttest.Result, path string, want, within float64) {
	v.T.Helper()
	if got, known := r.Get(path).(float64); !known || math.Abs(got-want) > within {
		v.T.Errorf("%s is %v; want %g within %g", path, r.Get(path), want, within)
	}
}

// streamsInFlight reads each stream while its value is known from the order that is being flown.
func streamsInFlight(v Vehicle) {
	start := v.Where()
	ground := v.Call("read_streams", `{"streams": ["landed_state", "pressure", "actuators", "local_position", "time", "origin", "health"]}`)
	v.Want(ground, "streams.landed_state.landed_state", "on_ground")
	v.Want(ground, "streams.health.armable", true)
	if vtol := ground.Get("streams.landed_state.vtol_state"); (vtol == "mc") != (v.Firmware == sim.ArduPilot) {
		v.T.Errorf("vtol_state is %v; ArduCopter says mc, and PX4 says nothing", vtol)
	}
	wantNumber(v, ground, "streams.origin.latitude_deg", float64(start.At.Lat), 0.001)

	v.Launch(20)
	v.Fly("set_yaw", `{"heading_deg": 0}`)
	v.Call("set_yaw", `{"heading_deg": 90}`)
	fastest := 0.0
	for range 8 {
		fastest = max(fastest, v.Call("read_streams", `{"streams": ["attitude"]}`).Number("streams.attitude.yaw_rate_deg_s"))
		v.Pass(0.3)
	}
	if v.Wait("done"); fastest < 10 || fastest > 300 {
		v.T.Errorf("the turn showed %g degrees a second", fastest)
	}
	v.Call("set_speed", `{"speed_m_s": 2}`)
	v.Call("move", `{"forward_m": 60}`)
	v.Pass(7)
	r := v.Call("read_streams", `{"streams": ["position", "local_position", "home", "landed_state", "attitude", "quaternion", "attitude_target", "airspeed", "gps",
		"batteries", "health", "estimator", "actuators", "imu", "scaled_imu", "vibration", "pressure", "time", "flight", "ground_truth"]}`)
	v.Want(r, "unknown", nil)
	v.Want(r, "streams.landed_state.landed_state", "in_air")
	v.Says(r, `"global_position"`, `"gyroscope"`)
	for path, want := range map[string][2]float64{
		"position.relative_altitude_m": {20, 2.5}, "position.east_m_s": {2, 0.8}, "position.heading_deg": {90, 8}, "local_position.east_m_s": {2, 0.8},
		"local_position.up_m": {ground.Number("streams.local_position.up_m") + 20, 3}, "home.latitude_deg": {float64(start.At.Lat), 0.0001},
		"attitude.yaw_deg": {90, 8}, "attitude_target.yaw_deg": {90, 8}, "attitude_target.thrust_percent": {45, 25}, "airspeed.ground_speed_m_s": {2, 0.8},
		"gps.absolute_altitude_m": {float64(start.AMSL) + 20, 4}, "gps.course_deg": {90, 35}, "batteries.0.voltage_v": {14, 3}, "estimator.velocity_ratio": {0.4, 0.4},
		"imu.acceleration_m_s2.2": {-9.8, 4}, "scaled_imu.acceleration_m_s2.2": {-9.8, 4}, "vibration.level_m_s2": {5, 5},
		"pressure.absolute_hpa": {ground.Number("streams.pressure.absolute_hpa") - 2.3, 0.6}, "flight.since_arming_s": {35, 25},
		"ground_truth.absolute_altitude_m": {float64(start.AMSL) + 20, 4}, "ground_truth.east_m_s": {2, 0.8}, "ground_truth.yaw_deg": {90, 25}, // a real compass errs
	} {
		wantNumber(v, r, "streams."+path, want[0], want[1])
	}
	if w, z := r.Number("streams.quaternion.w"), r.Number("streams.quaternion.z"); math.Abs(w*z-0.5) > 0.03 {
		v.T.Errorf("w %g and z %g do not face east", w, z)
	}
	if before, now := ground.Get("streams.actuators.0.outputs.0"), r.Number("streams.actuators.0.outputs.0"); before == now || now <= 0 {
		v.T.Errorf("the first motor went from %v to %g", before, now)
	}
	utc := func(r flighttest.Result) time.Time {
		at, _ := time.Parse(time.RFC3339, r.Get("streams.time.utc").(string))
		return at
	}
	if passed := utc(r).Sub(utc(ground)); passed < 3*time.Second || passed > 2*time.Minute {
		v.T.Errorf("the vehicle's date moved on by %s", passed)
	}
	v.Fly("return_to_launch", "")
}

func rowOf(list flighttest.Result, stream string) map[string]any {
	rows, _ := list.Get("streams").([]any)
	for _, row := range rows {
		if row := row.(map[string]any); row["stream"] == stream {
			return row
		}
	}
	return nil
}

// changeRates sets streams to a rate, sees them arrive at it, and puts them back.
func changeRates(v Vehicle, hz float64, streams ...string) {
	v.T.Helper()
	speed := v.Call("get_vehicle_info", "").Number("speed_factor")
	for _, name := range streams {
		v.Want(v.Call("set_stream_rate", `{"stream": %q, "rate_hz": %g}`, name, hz), "rate_hz", hz)
	}
	time.Sleep(5 * time.Second) // two windows of the measurement
	list := v.Call("list_streams", "")
	for _, name := range streams {
		if got, _ := rowOf(list, name)["measured_hz"].(float64); math.Abs(got/speed/hz-1) > 0.25 {
			v.T.Errorf("%s comes at %g Hz at speed %g; want %g", name, got, speed, hz)
		}
		if usual := v.Call("set_stream_rate", `{"stream": %q}`, name).Number("rate_hz"); usual == hz {
			v.T.Errorf("%s stayed at %g Hz", name, hz)
		}
	}
	v.Want(v.Call("list_streams", ""), "spare_bytes_s", 1440.0)
}

func streamRates(v Vehicle) {
	v.Refused("stream_rate.needed", "set_stream_rate", `{"stream": "position", "rate_hz": 1}`)
	changeRates(v, 8, "position", "attitude", "local_position", "gps")
	changeRates(v, 3, "home", "landed_state", "quaternion", "batteries", "health", "airspeed", "time", "scaled_imu")
	changeRates(v, 3, "actuators", "ground_truth", "imu")
}

func arduPilotStreams(v Vehicle) {
	r := v.Call("read_streams", `{"streams": ["raw_imu", "rc", "odometry"]}`)
	wantNumber(v, r, "streams.raw_imu.acceleration_m_s2.2", -9.8, 0.3)
	v.Want(r, "streams.rc.available", true)
	v.Want(r, "streams.rc.channels_us.2", 1000.0) // the throttle is down
	v.Want(r, "unknown.odometry", "ardupilot does not send ODOMETRY")
	changeRates(v, 3, "raw_imu", "rc")
}

func px4Streams(v Vehicle) {
	r := v.Call("read_streams", `{"streams": ["odometry", "altitude", "local_position", "position"]}`)
	v.Want(r, "streams.odometry.position_frame", "local_ned")
	wantNumber(v, r, "streams.odometry.position_m.1", r.Number("streams.local_position.east_m"), 0.5)
	wantNumber(v, r, "streams.altitude.absolute_altitude_m", r.Number("streams.position.absolute_altitude_m"), 1)
	changeRates(v, 2, "odometry", "altitude")
}

func rangeFinder(v Vehicle) {
	v.Launch(5)
	r := v.Call("read_streams", `{"streams": ["range_finders"]}`)
	v.Want(r, "streams.range_finders.0.facing", "down")
	wantNumber(v, r, "streams.range_finders.0.distance_m", 5, 2)
	changeRates(v, 3, "range_finders")
	v.Fly("land", "")
}

func windEstimate(v Vehicle) {
	if v.Flight == nil {
		for name, value := range map[string]float64{"SIM_WIND_SPD": 4, "SIM_WIND_DIR": 250, "SIM_WIND_T": 1,
			"EK3_DRAG_BCOEF_X": 17, "EK3_DRAG_BCOEF_Y": 17, "EK3_DRAG_MCOEF": 0.2} {
			was := v.Call("get_parameter", `{"name": %q}`, name).Number("value")
			v.Permitted("set_parameter", `{"name": %q, "value": %g}`, name, value)
			defer v.Permitted("set_parameter", `{"name": %q, "value": %g}`, name, was)
		}
	}
	v.Launch(10)
	v.Pass(20)
	r := v.Call("read_streams", `{"streams": ["wind"]}`)
	wantNumber(v, r, "streams.wind.speed_m_s", 4, 1.5)
	wantNumber(v, r, "streams.wind.from_deg", 250, 15)
	v.Fly("land", "")
}

func vehicleInfo(v Vehicle) {
	r := v.Call("get_vehicle_info", "")
	v.Want(r, "firmware", v.Firmware.String())
	v.Want(r, "components.0.kind", "quadrotor")
	v.Want(r, "flight.since_arming_s", nil)
	v.Says(r, `"mission_int"`)
	time.Sleep(3 * time.Second)
	later := v.Call("get_vehicle_info", "")
	if passed := later.Number("flight.since_boot_s") - r.Number("flight.since_boot_s"); passed < 2*r.Number("speed_factor") || passed > 7*r.Number("speed_factor") {
		v.T.Errorf("about 4 s here were %g s there, at speed %g", passed, r.Number("speed_factor"))
	}
	if hash, _ := r.Get("git_hash").(string); r.Get("version") == nil || v.Flight == nil && len(hash) < 8 {
		v.T.Errorf("there is no version or hash in %s", r.Text)
	}
}

// The hashes are those of the commits that the recordings were made from.
func recordedStreams(v Vehicle) {
	hash, end, home, text := "90700977", 75*time.Second, 584.0, "Arming motors"
	if v.Firmware == sim.PX4 {
		hash, end, home, text = "d6f12ad1c4", 30*time.Second, 488, "Armed by external command"
	}
	time.Sleep(end)
	r := v.Call("read_streams", `{"streams": ["home", "batteries", "gps", "attitude", "radio"]}`)
	wantNumber(v, r, "streams.home.absolute_altitude_m", home, 3)
	wantNumber(v, r, "streams.batteries.0.voltage_v", 14, 3)
	wantNumber(v, r, "streams.gps.num_satellites", 10, 0)
	wantNumber(v, r, "streams.attitude.roll_deg", 0, 2)
	v.Want(r, "unknown.radio", "the recording has no RADIO_STATUS here")
	if hz, _ := rowOf(v.Call("list_streams", ""), "gps")["measured_hz"].(float64); hz < 0.5 {
		v.T.Errorf("gps comes at %g Hz", hz)
	}
	v.Says(v.Call("get_status_text", `{"limit": 100}`), text)
	v.Want(v.Call("get_vehicle_info", ""), "git_hash", hash)
	v.Want(v.Call("watch_message", `{"message": "HEARTBEAT"}`), "frames.0.fields.mavlink_version", 3.0)
}
