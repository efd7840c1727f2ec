package proofs

import (
	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/sim"
	"mavgate/internal/sim/vtol"
)

var _ = add(
	Proof{Name: "Actions/Orbit", Simulated: both, Real: both, Run: orbited, Shows: map[string][]string{"orbit": {"action.DoOrbit"}}},
	Proof{Name: "Actions/Modes", Simulated: both, Real: both, Run: changedModes, Shows: map[string][]string{"set_mode": nil, "hand_to_pilot": nil}},
	Proof{Name: "Actions/Home", Simulated: both, Real: both, Run: movedHome, Shows: map[string][]string{"set_home": {"action.SetHome"}}},
	Proof{Name: "Actions/Transitions", Simulated: px4, Run: transitioned, Shows: map[string][]string{
		"vtol_transition": {"action.TransitionToFixedwing", "action.TransitionToMulticopter"}}},
)

func orbited(v Vehicle) {
	const radius = 12
	start := v.Where()
	centre := start.At.Offset(0, radius)
	v.Launch(8)
	v.Call("orbit", `{%s, "radius_m": %d}`, flighttest.Point(start, 0, radius, 8), radius)
	var turned geo.Degrees
	for last, r := centre.Bearing(start.At), v.Call("wait", `{"seconds": 1}`); ; r = v.Call("wait", `{"seconds": 1}`) {
		at := v.Where().At
		if off := centre.Distance(at); geo.Abs(off-radius) > 2.5 {
			v.T.Fatalf("the vehicle is %.1f m from the centre; want %d", off, radius)
		}
		turned, last = turned+(centre.Bearing(at)-last).Wrap180(), centre.Bearing(at)
		if r.Get("order_status") != "running" {
			break
		}
	}
	if v.Wait("done"); geo.Abs(turned-360) > 15 {
		v.T.Fatalf("it went %.0f° round; want 360", turned)
	}
	v.Fly("return_to_launch", "")
}

func changedModes(v Vehicle) {
	mode := func(want string) { v.Want(v.Call("get_flight_mode", ""), "flight_mode", want) }
	for _, pilots := range []string{"ALTCTL", "POSCTL"} {
		v.Permitted("hand_to_pilot", `{"mode": %q}`, pilots)
		mode(pilots)
	}
	v.Call("set_mode", `{"mode": "HOLD"}`)
	mode("HOLD")
	v.Launch(8)

	// Nobody holds a transmitter, so a pilot's mode would bring the vehicle down.
	if err := v.Gate.Approve(v.Refused("approval.required", "hand_to_pilot", `{"mode": "POSCTL"}`).Get("approval_id").(string), "operator"); err != nil {
		v.T.Fatal(err)
	}
	if r := v.Try("hand_to_pilot", `{"mode": "POSCTL"}`); !r.IsError {
		v.T.Fatal("a pilot's mode was selected with no pilot")
	}
	for _, own := range []string{"RTL", "HOLD", "LAND"} {
		v.Call("set_mode", `{"mode": %q}`, own)
		mode(own)
	}
	v.Want(v.Wait("done"), "in_air", false)
}

func movedHome(v Vehicle) {
	start := v.Where()
	set := func(east geo.Meters) {
		at := start.At.Offset(east, 0)
		v.Permitted("set_home", `{"latitude_deg": %.7f, "longitude_deg": %.7f}`, at.Lat, at.Lon)
	}
	v.Launch(10)
	set(20)
	if height := v.Call("get_telemetry", "").Number("position.relative_altitude_m"); geo.Abs(height-10) > 1.5 {
		v.T.Fatalf("after home moved, the height is %.1f m; want 10", height)
	}
	v.Refused("geofence.radius", "goto_offset", `{"east_m": 190, "north_m": 0, "relative_altitude_m": 10}`)
	v.Fly("return_to_launch", "")
	v.WantAt(start, 20, 0, 0, 2)
	v.Launch(5)
	set(0)
	v.Fly("return_to_launch", "")
	v.WantAt(start, 0, 0, 0, 2)
}

func transitioned(v Vehicle) {
	wing := func(do func(*vtol.Wing)) { sim.Inspect(v.Flight.Sim.Controls, do) }
	v.Refused("tool.unsupported", "vtol_transition", `{"to": "fixed_wing"}`)
	wing(func(w *vtol.Wing) { w.Fitted = true })
	v.Pass(3)
	v.Refused("vehicle.unsupported", "arm", `{"confirm": true}`)
	for _, to := range []string{"fixed_wing", "multicopter"} {
		v.Want(v.Permitted("vtol_transition", `{"to": %q}`, to), "transition_complete", true)
		wing(func(w *vtol.Wing) {
			if w.FixedWing != (to == "fixed_wing") {
				v.T.Errorf("after a transition to %s, FixedWing is %t", to, w.FixedWing)
			}
		})
	}
	wing(func(w *vtol.Wing) { w.Fitted = false })
}
