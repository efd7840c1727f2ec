package proofs

import (
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
)

var _ = add(
	Proof{Name: "Core/Contact", Simulated: both, Real: both, Recordings: []string{"arducopter-a-boot", "px4-a-boot"}, Run: coreContact,
		Shows: map[string][]string{"get_capabilities": nil, "list_vehicles": nil, "get_connection_status": {"core.SubscribeConnectionState"},
			"find_tools": nil, "call_tool": nil}},
	Proof{Name: "Core/Flight", Simulated: both, Real: both, Run: coreFlight, Shows: map[string][]string{
		"get_health": {"telemetry.SubscribeHealthAllOk"}, "get_flight_mode": {"telemetry.SubscribeFlightMode"},
		"get_telemetry": {"telemetry.SubscribePosition", "telemetry.SubscribeArmed", "telemetry.SubscribeInAir", "telemetry.SubscribeGpsInfo"},
		"arm":           {"action.Arm"}, "disarm": {"action.Disarm"}, "takeoff": {"action.Takeoff"}, "land": {"action.Land"}, "hold": {"action.Hold"},
		"return_to_launch": {"action.ReturnToLaunch"}, "goto_location": {"action.GotoLocation"}, "set_speed": {"action.SetCurrentSpeed"},
		"goto_offset": nil, "move": nil, "set_yaw": nil, "wait": nil}},
	// PX4 runs its checks on every arming that comes over MAVLink.
	Proof{Name: "Core/ForcedArming", Simulated: ardupilot, Real: ardupilot, Run: coreForcedArming, Shows: map[string][]string{"arm": {"action.ArmForce"}}},
	Proof{Name: "Core/RecordedFlight", Recordings: []string{"arducopter-a-guided", "px4-a-guided"}, Run: coreRecordedFlight,
		Shows: map[string][]string{"get_telemetry": nil, "get_flight_mode": nil}},
)

var _ = elsewhere(map[string]string{
	"core.SetMavlinkTimeout":           "A setting of the library. mavgate sizes its retries from the loss that the link shows.",
	"core.FeedHeartbeatWatchdog":       "Local. Every call of a commander feeds the monitor, which brings home a vehicle whose commander has gone.",
	"core.SetHeartbeatWatchdogTimeout": "Local. How long a commander may be silent is the operator's setting, and not a caller's.",
})

func coreContact(v Vehicle) {
	v.Want(v.Call("get_connection_status", ""), "connected", true)
	v.Want(v.Call("get_capabilities", ""), "vehicle.firmware", v.Firmware.String())
	v.Want(v.Call("list_vehicles", ""), "vehicles.0.airframe", "quadcopter")
	name := v.Call("find_tools", `{"query": "is the link connected"}`).Get("tools.0.name")
	v.Want(v.Call("call_tool", `{"name": %q}`, name), "connected", true)
	if v.Flight != nil {
		v.Flight.Cut()
		time.Sleep(5 * time.Second)
		v.Want(v.Call("get_connection_status", ""), "connected", false)
	}
}

func coreFlight(v Vehicle) {
	const near = 2 // a real estimator errs at both ends
	start := v.Where()
	state := func(mode string, armed, inAir bool) {
		v.T.Helper()
		r := v.Call("get_telemetry", "")
		v.Want(r, "armed", armed)
		v.Want(r, "in_air", inAir)
		if mode != "" {
			v.Want(v.Call("get_flight_mode", ""), "flight_mode", mode)
		}
		if v.Where().Armed != armed || r.Number("gps.fix_type") < 3 || r.Number("gps.num_satellites") < 6 {
			v.T.Fatalf("the vehicle is %+v, and reports %s", v.Where(), r.Text)
		}
	}
	v.Want(v.Call("get_health", ""), "ready", true)
	v.Call("arm", `{"confirm": true}`)
	state("HOLD", true, false)
	v.Call("disarm", "")
	state("", false, false)

	v.Launch(6)
	v.WantAt(start, 0, 0, 6, near)
	state("HOLD", true, true)
	v.Fly("goto_location", `{%s}`, flighttest.Point(start, 0, 12, 6))
	v.WantAt(start, 0, 12, 6, near)
	v.Fly("set_yaw", `{"heading_deg": 90}`)
	v.WantHeading(90)
	v.Fly("move", `{"forward_m": 8}`)
	v.WantAt(start, 8, 12, 6, near)

	v.Call("set_speed", `{"speed_m_s": 2}`)
	v.Call("goto_offset", `{"east_m": -60, "north_m": 12, "relative_altitude_m": 6}`)
	v.Pass(7)
	if east, _ := start.At.To(v.Where().At); geo.Abs(v.Where().Speed-2) > 0.8 || east > 2 {
		v.T.Fatalf("the vehicle is %.1f m east at %.1f m/s; want it on its way west at 2", east, v.Where().Speed)
	}
	v.Fly("hold", "")
	stopped := v.Where()
	v.Pass(4)
	v.WantAt(stopped, 0, 0, 0, near)

	v.Fly("return_to_launch", "")
	v.WantAt(start, 0, 0, 0, 2*near)
	state("", false, false)
	v.Launch(3)
	v.Call("land", "")
	v.Want(v.Call("get_flight_mode", ""), "flight_mode", "LAND")
	v.Wait("done")
	state("", false, false)
}

func coreForcedArming(v Vehicle) {
	says, mend := failACheck(v)
	v.Says(v.Refused("autopilot.refused", "arm", `{"confirm": true}`), says)
	v.Permitted("arm", `{"confirm": true, "force": true}`)
	if !v.Where().Armed {
		v.T.Error("the vehicle is not armed")
	}
	v.Call("disarm", "")
	mend()
}

// Each recording climbs to 10 m or more, and ends with a return.
func coreRecordedFlight(v Vehicle) {
	highest := 0.0
	for range 100 {
		time.Sleep(3 * time.Second)
		if height, known := v.Send("get_telemetry", "").Get("position.relative_altitude_m").(float64); known {
			highest = max(highest, height)
		}
		if v.Send("get_flight_mode", "").Get("flight_mode") == "RTL" && highest > 9 && highest < 40 {
			v.Want(v.Call("get_telemetry", ""), "in_air", true)
			v.Want(v.Call("get_flight_mode", ""), "flight_mode", "RTL")
			return
		}
	}
	v.T.Fatalf("the recording showed %g m, and no return", highest)
}
