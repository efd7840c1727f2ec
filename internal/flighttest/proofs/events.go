package proofs

import (
	"fmt"
	"strings"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
)

var _ = add(
	Proof{Name: "Telemetry/StatusText", Simulated: both, Real: both, Run: statusText, Shows: map[string][]string{"get_status_text": {"telemetry.SubscribeStatusText"}}},
	Proof{Name: "Telemetry/Events", Simulated: px4, Real: px4, Run: px4Events, Shows: map[string][]string{"get_events": {"events.SubscribeEvents"},
		"get_component_metadata": {"component_metadata.RequestComponent", "component_metadata.RequestAutopilotComponent",
			"component_metadata.SubscribeMetadataAvailable", "component_metadata.GetMetadata"}}},
	Proof{Name: "Telemetry/ArmingChecks", Simulated: both, Real: both, Run: armingChecks,
		Shows: map[string][]string{"get_arming_checks": {"events.SubscribeHealthAndArmingChecks", "events.GetHealthAndArmingChecksReport"}}},
	Proof{Name: "Telemetry/RecordedChecks", Recordings: []string{"arducopter-a-boot"}, Shows: map[string][]string{"get_arming_checks": nil},
		Run: func(v Vehicle) {
			time.Sleep(30 * time.Second)
			v.Says(v.Call("get_arming_checks", ""), "Need Position Estimate")
		}},
	Proof{Name: "Telemetry/RecordedEvents", Recordings: []string{"px4-a-boot"}, Shows: map[string][]string{"get_events": nil},
		Run: func(v Vehicle) {
			const armedBy = `"id":26266355,`
			time.Sleep(30 * time.Second)
			v.Says(v.Call("get_events", `{"limit": 100}`), armedBy, "give metadata_file")
		}},
)

// armBriefly gives the vehicle something to say.
func armBriefly(v Vehicle) {
	v.Call("arm", `{"confirm": true}`)
	time.Sleep(time.Second)
	v.Call("disarm", "")
	time.Sleep(time.Second)
}

func wantOnce(v Vehicle, r flighttest.Result, words string) {
	v.T.Helper()
	if n := strings.Count(r.Text, words); n != 1 {
		v.T.Errorf("%s says %q %d times; want once", r.Text, words, n)
	}
}

func statusText(v Vehicle) {
	armBriefly(v)
	cursor := v.Call("get_status_text", "").Number("cursor")
	armBriefly(v)
	r := v.Call("get_status_text", `{"after": %g}`, cursor)
	wantOnce(v, r, map[sim.Firmware]string{sim.ArduPilot: "Arming motors", sim.PX4: "Armed by external command"}[v.Firmware])
	v.Want(v.Call("get_status_text", `{"after": %g, "min_severity": "emergency"}`, cursor), "texts.0", nil)
}

func px4Events(v Vehicle) {
	armBriefly(v)
	cursor := v.Call("get_events", "").Number("cursor")
	armBriefly(v)
	r := v.Call("get_events", `{"after": %g}`, cursor)
	wantOnce(v, r, `"message":"Armed`)
	wantOnce(v, r, `"message":"Disarmed`)
	v.Says(v.Call("get_component_metadata", `{"kind": "general"}`), "all_events.json")
	name := r.Get("events.0.name")
	v.Want(v.Call("get_component_metadata", `{"kind": "events", "search": %q}`, name), "entries.0.name", name)
	if v.Flight == nil {
		v.Want(v.Call("get_component_metadata", `{"kind": "parameters", "search": "mpc_xy_cruise"}`), "entries.0.units", "m/s")
		v.Says(v.Call("get_component_metadata", `{"kind": "actuators", "search": "motor 1"}`), "Motor 1")
	}
}

func armingChecks(v Vehicle) {
	r := v.Call("get_arming_checks", "")
	v.Want(r, "armable", true)
	v.Want(r, "problems.0", nil)
	if v.Firmware == sim.PX4 {
		v.Want(r, "components.battery", "ok")
		v.Says(r, `"warnings":["No `) // there is no transmitter
	}

	says, mend := failACheck(v)
	r = v.Call("get_arming_checks", "")
	mend()
	if r.Get("armable") != false || !strings.Contains(fmt.Sprint(r.Get("problems")), says) {
		v.T.Errorf("got %s; want a failure about %q", r.Text, says)
	}
}

// failACheck makes a pre-arm check fail, and gives words of its reason.
func failACheck(v Vehicle) (says string, mend func()) {
	if v.Flight != nil {
		v.Flight.Sim.FailPrearm("Compass not calibrated")
		says, mend = map[sim.Firmware]string{sim.ArduPilot: "Compass not calibrated", sim.PX4: "flight code fails"}[v.Firmware], func() { v.Flight.Sim.FailPrearm("") }
	} else {
		name, value := "BATT_ARM_VOLT", 30
		if says = "below minimum arming voltage"; v.Firmware == sim.PX4 {
			name, value, says = "COM_ARM_MIS_REQ", 1, "mission"
			v.Permitted("clear_raw_mission", "")
		}
		was := v.Call("get_parameter", `{"name": %q}`, name).Number("value")
		v.Permitted("set_parameter", `{"name": %q, "value": %d}`, name, value)
		mend = func() { v.Permitted("set_parameter", `{"name": %q, "value": %g}`, name, was) }
	}
	time.Sleep(2 * time.Second)
	return says, mend
}
