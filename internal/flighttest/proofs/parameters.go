package proofs

import (
	"fmt"
	"os"
	"path/filepath"

	"mavgate/internal/mavlink"
	"mavgate/internal/sim"
	"mavgate/internal/sim/service"
)

var _ = add(
	Proof{Name: "Parameters/One", Simulated: both, Real: both, Run: proveOneParameter,
		Shows: map[string][]string{"get_parameter": {"param.GetParamInt", "param.GetParamFloat"}, "set_parameter": {"param.SetParamInt", "param.SetParamFloat"}}},
	Proof{Name: "Parameters/Files", Simulated: both, Real: both, Run: proveParameterFiles,
		Shows: map[string][]string{"list_parameters": {"param.GetAllParams"}, "save_parameters": nil, "compare_parameters": nil, "restore_parameters": nil}},
	Proof{Name: "Parameters/ReturnAltitude", Simulated: both, Real: both, Run: proveReturnAltitude,
		Shows: map[string][]string{"get_default_altitudes": {"action.GetReturnToLaunchAltitude"}, "set_return_altitude": {"action.SetReturnToLaunchAltitude"}}},
	Proof{Name: "Parameters/TakeoffAltitude", Simulated: px4, Real: px4, Run: proveTakeoffAltitude,
		Shows: map[string][]string{"get_default_altitudes": {"action.GetTakeoffAltitude"}, "set_takeoff_altitude": {"action.SetTakeoffAltitude"}}},
	Proof{Name: "Parameters/Component", Simulated: both, Run: proveComponentParameters,
		Shows: map[string][]string{"list_parameters": {"param.GetParamCustom", "param.SelectComponent"}, "set_component_parameter": {"param.SetParamCustom"}}},
)

// tunables are an integer and a float that do no harm, with a value for each that is not the default.
func (v Vehicle) tunables() map[string]float64 {
	if v.Firmware == sim.PX4 {
		return map[string]float64{"MPC_YAW_MODE": 3, "MPC_XY_CRUISE": 4.3}
	}
	return map[string]float64{"WP_YAW_BEHAVIOR": 1, "WPNAV_SPEED": 712.3}
}

// holdsParameter demands a value, by a reading and in the simulator's storage.
func (v Vehicle) holdsParameter(name string, want float64) {
	v.T.Helper()
	v.Want(v.Call("get_parameter", `{"name": %q}`, name), "value", want)
	if v.Flight == nil {
		return
	}
	if stored, _ := v.Flight.Sim.Param(name); float32(stored) != float32(want) {
		v.T.Errorf("%s is stored as %v; want %v", name, stored, want)
	}
}

// changeParameter writes a parameter of any tier, and gives the way to undo that.
func (v Vehicle) changeParameter(name string, value float64) (undo func()) {
	v.T.Helper()
	write := func(value float64) float64 {
		return v.Permitted("set_parameter", `{"name": %q, "value": %v}`, name, value).Number("previous")
	}
	previous := write(value)
	return func() { write(previous) }
}

func proveOneParameter(v Vehicle) {
	values := v.tunables()
	if v.Firmware == sim.PX4 {
		values["COM_FLT_TIME_MAX"] = 1<<24 + 1 // which no float holds
	}
	for name, value := range values {
		undo := v.changeParameter(name, value)
		v.holdsParameter(name, value)
		undo()
	}
	v.Refused("parameter.unknown", "get_parameter", `{"name": "NO_SUCH_THING"}`)
	if v.Firmware == sim.ArduPilot {
		// From this value on, a reading comes by FTP, and has no note of doubt.
		defer v.changeParameter("RTL_OPTIONS", 1<<24)()
		v.Want(v.Call("get_parameter", `{"name": "RTL_OPTIONS"}`), "note", nil)
		v.holdsParameter("RTL_OPTIONS", 1<<24)
	}
}

func proveParameterFiles(v Vehicle) {
	before := map[string]float64{}
	for name := range v.tunables() {
		before[name] = v.Call("get_parameter", `{"name": %q}`, name).Number("value")
		v.Want(v.Finish(v.Call("list_parameters", `{"search": %q}`, name)), "parameters."+name, before[name])
	}
	total := v.Finish(v.Call("list_parameters", "")).Number("total")
	for _, file := range []string{"proof.param", "proof.parm", "proof.params"} {
		saved := v.Finish(v.Call("save_parameters", `{"file": %q, "overwrite": true}`, file))
		v.Want(saved, "count", total)
		v.Want(v.Finish(v.Call("compare_parameters", `{"file": %q}`, file)), "different", 0.0)
	}

	var tuning []byte
	for name, value := range v.tunables() {
		tuning = fmt.Appendf(tuning, "%s,%v\n", name, value)
	}
	if err := os.WriteFile(filepath.Join(v.StateDir, "files", "tuning.param"), tuning, 0o600); err != nil {
		v.T.Fatal(err)
	}
	v.Finish(v.Permitted("restore_parameters", `{"file": "tuning.param"}`))
	for name, value := range v.tunables() {
		v.holdsParameter(name, value)
		v.Want(v.Finish(v.Call("list_parameters", `{"search": %q}`, name)), "parameters."+name, value)
	}
	v.Want(v.Finish(v.Call("compare_parameters", `{"file": "proof.params"}`)), "different", 2.0)
	v.Finish(v.Permitted("restore_parameters", `{"file": "proof.params"}`))
	for name, value := range before {
		v.holdsParameter(name, value)
	}
}

func proveReturnAltitude(v Vehicle) {
	before := v.Call("get_default_altitudes", "").Number("return_altitude_m")
	v.Refused("altitude.max", "set_return_altitude", `{"altitude_m": 50.01}`)
	v.Want(v.Permitted("set_return_altitude", `{"altitude_m": 21.3}`), "previous_m", before)
	if v.Want(v.Call("get_default_altitudes", ""), "return_altitude_m", 21.3); v.Firmware == sim.PX4 {
		v.holdsParameter("RTL_RETURN_ALT", 21.3)
	} else {
		v.holdsParameter("RTL_ALT", 2130)
	}
	v.Permitted("set_return_altitude", `{"altitude_m": %g}`, before)
}

func proveTakeoffAltitude(v Vehicle) {
	before := v.Call("get_default_altitudes", "").Number("takeoff_altitude_m")
	v.Permitted("set_takeoff_altitude", `{"altitude_m": 4.1}`)
	v.holdsParameter("MIS_TAKEOFF_ALT", 4.1)
	v.Want(v.Call("get_default_altitudes", ""), "takeoff_altitude_m", 4.1)
	v.Permitted("set_takeoff_altitude", `{"altitude_m": %g}`, before)
}

func proveComponentParameters(v Vehicle) {
	const lamp = service.PeripheralID
	v.Want(v.Call("list_parameters", `{"component": %d}`, lamp), "parameters.LAMP_MODE", 2.0)
	extended := v.Call("list_parameters", `{"component": %d, "extended": true}`, lamp)
	v.Says(extended, `"LAMP_NAME":"searchlight"`, `"LAMP_TILT":-10`, `"LAMP_KEY":"18446744073709551615"`)

	v.Permitted("set_component_parameter", `{"component": %d, "name": "LAMP_MODE", "value": 3}`, lamp)
	v.Want(v.Permitted("set_component_parameter", `{"component": %d, "extended": true, "name": "LAMP_NAME", "text": "beacon"}`, lamp), "previous", "searchlight")
	sim.Inspect(v.Flight.Sim.Controls, func(p *service.Peripheral) {
		if mode, name := p.Standard[0].Value[0], mavlink.Text(p.Extended[0].Value[:]); mode != 3 || name != "beacon" {
			v.T.Errorf("the component holds %d and %q", mode, name)
		}
	})
}
