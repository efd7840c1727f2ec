package proofs

import (
	"fmt"
	"math"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
)

var _ = add(
	Proof{Name: "Indoor/Flow", Simulated: both, Real: ardupilot, Run: flownByFlow, Shows: map[string][]string{
		"set_origin": {"action.SetGpsGlobalOrigin"}, "get_local_position": nil, "goto_local": nil}},
	Proof{Name: "Indoor/Local", Simulated: both, Real: both, Run: flownLocally, Shows: map[string][]string{"get_local_position": nil, "goto_local": nil}},
	Proof{Name: "Indoor/Feed", Simulated: both, Real: both, Run: fedPositions("vision", "odometry"), Shows: map[string][]string{
		"open_position_feed": nil, "feed_position": {"mocap.SetVisionPositionEstimate", "mocap.SetOdometry"}}},
	Proof{Name: "Indoor/Mocap", Simulated: ardupilot, Real: ardupilot, Run: fedPositions("mocap"), Shows: map[string][]string{
		"open_position_feed": nil, "feed_position": {"mocap.SetAttitudePositionMocap", "mocap.SetVisionSpeedEstimate"}}},
)

type indoorSetting struct {
	name  string
	value float64
}

// moveIndoors takes the GPS away until the function that it returns is called. Each round of settings ends with a reboot, which brings out the parameters of the next.
func moveIndoors(v Vehicle, rounds ...[]indoorSetting) (back func()) {
	reboots := v.Flight != nil || v.Firmware == sim.ArduPilot // PX4's SITL cannot, and needs none
	reboot := func(indoor bool) {
		if v.Flight != nil {
			v.Flight.Sim.SetIndoor(indoor)
		}
		if reboots {
			v.Finish(v.Permitted("reboot", ""))
			v.Pass(10)
		}
	}
	var undo []indoorSetting
	for _, round := range rounds {
		for _, s := range round {
			undo = append(undo, indoorSetting{s.name, v.Permitted("set_parameter", `{"name": %q, "value": %g}`, s.name, s.value).Number("previous")})
		}
		reboot(true)
	}
	return func() {
		for i := range undo {
			s := undo[len(undo)-1-i]
			v.Permitted("set_parameter", `{"name": %q, "value": %g}`, s.name, s.value)
		}
		reboot(false)
		v.Pass(15)
		v.AwaitReady()
	}
}

func originAt(w flighttest.Whereabouts) string {
	return fmt.Sprintf(`{"latitude_deg": %.7f, "longitude_deg": %.7f}`, w.At.Lat, w.At.Lon)
}

func wantLocal(v Vehicle, east, north, within float64) {
	v.T.Helper()
	r := v.Call("get_local_position", "")
	if math.Hypot(r.Number("east_m")-east, r.Number("north_m")-north) > within {
		v.T.Fatalf("the local position is %s; want %.2f east and %.2f north", r.Text, east, north)
	}
}

func flownByFlow(v Vehicle) {
	start, rounds := v.Where(), [][]indoorSetting{nil}
	if v.Flight == nil {
		rounds = [][]indoorSetting{
			{{"GPS1_TYPE", 0}, {"EK3_SRC1_POSXY", 0}, {"EK3_SRC1_VELXY", 5}, {"EK3_SRC1_VELZ", 0}, {"SIM_FLOW_ENABLE", 1}, {"FLOW_TYPE", 10}, {"RNGFND1_TYPE", 100}},
			{{"RNGFND1_MIN", 0}, {"RNGFND1_MAX", 40}}}
	}
	v.Refused("origin.known", "set_origin", "%s", originAt(start))
	back := moveIndoors(v, rounds...)
	v.Refused("position.unknown", "takeoff", `{"altitude_m": 3, "arm": true, "confirm": true}`)
	if v.Firmware == sim.PX4 {
		v.Refused("tool.unsupported", "set_origin", `{"latitude_deg": 47, "longitude_deg": 8, "absolute_altitude_m": 450}`)
	}
	v.Permitted("set_origin", "%s", originAt(start))
	v.AwaitReady()
	if gps := v.Call("get_telemetry", "").Get("gps.fix_type"); gps != nil && gps.(float64) >= 3 {
		v.T.Fatal("the GPS is still on")
	}
	flownLocally(v)
	back()
}

func flownLocally(v Vehicle) {
	start, zero := v.Where(), v.Call("get_local_position", "")
	east, north, up := zero.Number("east_m"), zero.Number("north_m"), zero.Number("up_m")
	v.Launch(3)
	v.Fly("goto_local", `{"east_m": %g, "north_m": %g, "up_m": %g, "yaw_deg": 0}`, east+5, north-4, up+4)
	v.WantAt(start, 5, -4, 4, 1.5)
	wantLocal(v, east+5, north-4, 1)
	v.Fly("move", `{"forward_m": 6}`)
	wantLocal(v, east+5, north+2, 1.5)
	v.Fly("goto_offset", `{"east_m": 0, "north_m": 0, "relative_altitude_m": 3}`)
	v.Fly("land", "")
	v.WantAt(start, 0, 0, 0, 2)
}

// fedPositions tells a parked vehicle that it is creeping east, and sees it believe that.
func fedPositions(formats ...string) func(Vehicle) {
	return func(v Vehicle) {
		const step, pace, moving, resting = 0.02, 30 * time.Millisecond, 150, 100
		settings := []indoorSetting{{"VISO_TYPE", 1}}
		switch {
		case v.Firmware == sim.PX4 && v.Flight != nil:
			settings = []indoorSetting{{"EKF2_EV_CTRL", 1}}
		case v.Firmware == sim.PX4:
			settings = []indoorSetting{{"EKF2_GPS_CTRL", 0}, {"EKF2_EV_CTRL", 1}}
		case v.Flight == nil:
			settings = append(settings, []indoorSetting{{"GPS1_TYPE", 0}, {"EK3_SRC1_POSXY", 6}, {"EK3_SRC1_VELXY", 6}, {"EK3_SRC1_VELZ", 0}}...)
		}
		start := v.Where()
		v.Refused("tool.unsupported", "open_position_feed", `{"duration_s": 60}`)
		back := moveIndoors(v, settings)
		if v.Flight != nil || v.Firmware == sim.ArduPilot {
			v.Permitted("set_origin", "%s", originAt(start))
		}
		east := 0.0
		for _, format := range formats {
			v.Permitted("open_position_feed", `{"format": %q, "duration_s": 60}`, format)
			for i := range resting + moving + resting {
				speed, velocity := 0.0, ""
				if i >= resting && i < resting+moving {
					east, speed = east+step, step/pace.Seconds()/2
				}
				if format != "vision" {
					velocity = fmt.Sprintf(`, "east_m_s": %g, "north_m_s": 0, "up_m_s": 0`, speed)
				}
				call := v.Send // the log has no room for every sample
				if i == 0 {
					call = v.Call
				}
				if r := call("feed_position", `{"east_m": %g, "north_m": 0, "up_m": 0, "roll_deg": 0, "pitch_deg": 0, "yaw_deg": %g%s}`, east, start.Heading, velocity); r.IsError {
					v.T.Fatal(r.Text)
				}
				time.Sleep(pace)
			}
			wantLocal(v, east, 0, 1)
		}
		back()
	}
}
