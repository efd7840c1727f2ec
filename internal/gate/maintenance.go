package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/calibrate"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

var (
	_ = prepares((*job).checkCalibration)
	_ = sends((*session).calibrate)
	_ = prepares((*job).checkFailure)
	_ = sends((*session).injectFailure)
)

func (j *job) checkCalibration(ctx context.Context, a action.Calibrate) error {
	if a.Sensor == action.GimbalAccelerometer {
		return exchange.Present(ctx, componentPort{j.craft, j.craft, mav.MAV_COMP_ID_GIMBAL}, "a MAVLink gimbal")
	}
	if a.Sensor == action.AccelerometerQuick && j.forPX4() {
		return fault.New(fault.Unsupported, "calibrate the accelerometer in full", "PX4 does not report how its quick calibration ended")
	}
	if a.Sensor == action.Barometer && j.forPX4() {
		return fault.New(fault.Unsupported, "nothing needs doing: heights count from the launch point",
			"PX4 1.17 never finishes its barometer calibration, and then cannot arm until it is rebooted")
	}
	return nil
}

func (x *session) calibrate(ctx context.Context, a action.Calibrate, _ *state.Snapshot) error {
	const whole = 100
	progress := x.stepAside(ctx)
	x.craft.grants.revoke()
	run := calibrate.Run{Port: x, WindUp: x.Vehicle, Sensor: a.Sensor,
		Progress: func(percent float64, message string) { progress(percent, whole, message) },
		Prompt:   func(percent float64, message string) { progress(percent, whole, Prompt+message) }}
	switch {
	case a.Sensor == action.GimbalAccelerometer:
		run.Port = componentPort{x, x.craft, mav.MAV_COMP_ID_GIMBAL}
		return run.Gimbal(ctx)
	case x.forPX4():
		return run.PX4(ctx)
	}
	return run.ArduCopter(ctx)
}

// The words of a failure, in the order of FAILURE_UNIT's sensors, its systems, and FAILURE_TYPE.
var (
	failingSensors = []string{"gyroscope", "accelerometer", "magnetometer", "barometer", "gps", "optical_flow", "vio", "distance_sensor", "airspeed"}
	failingSystems = []string{"battery", "motor", "servo", "avoidance", "rc_signal", "mavlink_signal"}
	failureTypes   = []string{"ok", "off", "stuck", "garbage", "wrong", "slow", "delayed", "intermittent"}
)

// copterFailures stands in for the command, which ArduCopter lacks, with the parameters of its SITL: those of each instance, and each type's value.
var copterFailures = map[string]struct {
	parameters []string
	values     map[string]float64
}{
	"gps":          {[]string{"SIM_GPS1_ENABLE"}, map[string]float64{"ok": 1, "off": 0}},
	"rc_signal":    {[]string{"SIM_RC_FAIL"}, map[string]float64{"ok": 0, "off": 1}},
	"magnetometer": {[]string{"SIM_MAG1_FAIL", "SIM_MAG2_FAIL", "SIM_MAG3_FAIL"}, map[string]float64{"ok": 0, "off": 1, "stuck": 2}},
	"barometer":    {[]string{"SIM_BARO_DISABLE", "SIM_BAR2_DISABLE", "SIM_BAR3_DISABLE"}, map[string]float64{"ok": 0, "off": 1}},
}

func copterFailure(a action.InjectFailure) (parameters []string, value float64, ok bool) {
	way := copterFailures[a.Unit]
	if value, ok = way.values[a.Type]; !ok || a.Instance > len(way.parameters) {
		return nil, 0, false
	}
	if a.Instance > 0 {
		return way.parameters[a.Instance-1 : a.Instance], value, true
	}
	return way.parameters, value, true
}

func (j *job) checkFailure(ctx context.Context, a action.InjectFailure) error {
	const mostInstances = 16
	if !slices.Contains(slices.Concat(failingSensors, failingSystems), a.Unit) || !slices.Contains(failureTypes, a.Type) || a.Instance < 0 || a.Instance > mostInstances {
		return fault.New(fault.BadArguments, fmt.Sprintf("give a listed unit and type, and an instance from 0 to %d", mostInstances),
			"there is no failure %.40q of %.40q number %d", a.Type, a.Unit, a.Instance)
	}
	if j.forPX4() {
		enabled, _, err := j.readSetting(ctx, "SYS_FAILURE_EN")
		if err == nil && enabled == 0 {
			return fault.New(fault.Unsupported, "the operator must set SYS_FAILURE_EN to 1, and reboot", "failure injection is turned off on this vehicle")
		}
		return err
	}
	parameters, _, ok := copterFailure(a)
	if !ok {
		return fault.New(fault.Unsupported, "choose off or ok for gps, rc_signal, barometer (1 to 3) or magnetometer (1 to 3, also stuck)",
			"ArduCopter cannot make %s number %d %s", a.Unit, a.Instance, a.Type)
	}
	_, has, err := j.readSetting(ctx, "%s", parameters[0])
	if err == nil && !has {
		return fault.New(fault.Unsupported, "try it on a SITL", "ArduCopter injects failures only in simulation, and this vehicle has no %s", parameters[0])
	}
	return err
}

func (x *session) injectFailure(ctx context.Context, a action.InjectFailure, _ *state.Snapshot) error {
	if !x.forPX4() {
		parameters, value, _ := copterFailure(a)
		for i, name := range parameters {
			if _, _, err := exchange.WriteParameter(ctx, x, name, value, x.driver.Encoding()); err != nil && i > 0 {
				return fault.From(err).Adding("%s had been set", strings.Join(parameters[:i], " and "))
			} else if err != nil {
				return err
			}
		}
		return nil
	}
	unit := slices.Index(failingSensors, a.Unit)
	if unit < 0 {
		unit = mav.FAILURE_UNIT_SYSTEM_BATTERY + slices.Index(failingSystems, a.Unit)
	}
	// Only the module that carries a failure out acknowledges it.
	err := exchange.Run(ctx, x, exchange.Command{ID: mav.MAV_CMD_INJECT_FAILURE, What: "the failure",
		Params: [7]float32{float32(unit), float32(slices.Index(failureTypes, a.Type)), float32(a.Instance)}})
	if fault.Is(err, fault.NoAnswer) {
		return fault.From(err).Adding("PX4 is silent like this when nothing in it can make the %s fail", a.Unit)
	}
	return err
}
