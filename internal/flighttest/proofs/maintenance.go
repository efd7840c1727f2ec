package proofs

import (
	"slices"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
	"mavgate/internal/sim/service"
)

// Nobody can turn a SITL over, so there the calibrations that need that are only begun and cancelled.
var _ = add(
	Proof{Name: "Maintenance/AtRest", Simulated: both, Real: both, Run: proveRestingCalibrations,
		Shows: map[string][]string{"calibrate_sensor": {"calibration.SubscribeCalibrateGyro", "calibration.SubscribeCalibrateLevelHorizon"}}},
	Proof{Name: "Maintenance/ByHand", Simulated: both, Run: proveTurnedCalibrations,
		Shows: map[string][]string{"calibrate_sensor": {"calibration.SubscribeCalibrateAccelerometer", "calibration.SubscribeCalibrateMagnetometer"}, "get_job": nil}},
	Proof{Name: "Maintenance/Gimbal", Simulated: both, Run: proveGimbalCalibration,
		Shows: map[string][]string{"calibrate_sensor": {"calibration.SubscribeCalibrateGimbalAccelerometer"}}},
	Proof{Name: "Maintenance/Cancel", Simulated: both, Real: both, Run: proveCancelledCalibration,
		Shows: map[string][]string{"cancel_job": {"calibration.Cancel"}, "get_job": nil}},
	Proof{Name: "Maintenance/Failure", Simulated: both, Real: both, Run: proveFailure, Shows: map[string][]string{"inject_failure": {"failure.Inject"}}},
	Proof{Name: "Actions/Actuator", Simulated: both, Real: both, Run: proveActuator, Shows: map[string][]string{"set_actuator": {"action.SetActuator"}}},
	Proof{Name: "Actions/ServoAndRelay", Simulated: ardupilot, Real: ardupilot, Run: proveServoAndRelay,
		Shows: map[string][]string{"set_servo": nil, "set_relay": {"action.SetRelay"}}},
)

func (v Vehicle) calibrate(sensor string) flighttest.Result {
	v.T.Helper()
	return v.Permitted("calibrate_sensor", `{"sensor": %q}`, sensor)
}

func (v Vehicle) wantCalibrated(sensors ...string) {
	v.T.Helper()
	if v.Flight == nil {
		return
	}
	sim.Inspect(v.Flight.Sim.Controls, func(c *service.Calibration) {
		if saved := slices.Compact(slices.Clone(c.Saved)); !slices.Equal(saved, sensors) || c.Running() {
			v.T.Errorf("the vehicle has saved %v, and running is %t; want %v", saved, c.Running(), sensors)
		}
	})
}

func proveRestingCalibrations(v Vehicle) {
	for _, sensor := range []string{"gyroscope", "level"} {
		v.Want(v.Finish(v.calibrate(sensor)), "calibrated", sensor)
	}
	if v.Firmware == sim.PX4 {
		v.Refused("tool.unsupported", "calibrate_sensor", `{"sensor": "accelerometer_quick"}`)
		v.Refused("tool.unsupported", "calibrate_sensor", `{"sensor": "barometer"}`)
		v.wantCalibrated("gyro", "level")
		return
	}
	v.Finish(v.calibrate("barometer"))
	v.Pass(6)
	v.Says(v.Finish(v.calibrate("accelerometer_quick")), "reboot")
	v.wantCalibrated("gyro", "level", "baro", "quick")
	v.Reboot()
}

func proveTurnedCalibrations(v Vehicle) {
	r, prompts := v.calibrate("accelerometer"), ""
	for i := 0; r.Get("status") == "running" && i < 20; i++ {
		prompts += r.Text
		r = v.Call("get_job", `{"job_id": %q}`, r.Get("job_id"))
	}
	v.Want(r, "result.calibrated", "accelerometer")
	v.Says(flighttest.Result{Text: prompts}, "TELL YOUR HUMAN", "level", "left side", "right side", "nose down", "nose up", "upside down")
	v.Finish(v.calibrate("magnetometer"))
	v.wantCalibrated("accel", "mag")
}

func proveGimbalCalibration(v Vehicle) {
	v.Finish(v.calibrate("gimbal_accelerometer"))
	v.wantCalibrated("gimbal")
}

func proveCancelledCalibration(v Vehicle) {
	started := v.calibrate("magnetometer")
	v.Says(started, "TELL YOUR HUMAN")
	v.Refused("vehicle.busy", "arm", `{"confirm": true}`)
	v.Want(v.Call("get_job", `{"job_id": %q, "timeout_s": 2}`, started.Get("job_id")), "status", "running")
	cancelled := v.Call("cancel_job", `{"job_id": %q}`, started.Get("job_id"))
	v.Want(cancelled, "status", "cancelled")
	v.Says(cancelled, "has stopped calibrating")
	v.wantCalibrated()
	if v.Firmware == sim.ArduPilot {
		v.Reboot() // it will not arm after any compass calibration until then
	}
}

// telemetryComesTo waits for a reading of get_telemetry.
func (v Vehicle) telemetryComesTo(path string, wanted func(float64) bool) {
	v.T.Helper()
	for began := time.Now(); ; v.Pass(1) {
		r := v.Call("get_telemetry", "")
		if n, ok := r.Get(path).(float64); ok && wanted(n) {
			return
		}
		if time.Since(began) > time.Minute {
			v.T.Fatalf("%s did not change as it should: %s", path, r.Text)
		}
	}
}

func proveFailure(v Vehicle) {
	unit, path, failed := "gps", "gps.fix_type", 2.0
	if v.Firmware == sim.PX4 { // its built-in SITL cannot lose the GPS
		unit, path, failed = "battery", "battery.remaining_percent", 10
		defer v.changeParameter("BAT_EMERGEN_THR", 0)() // below which a disarmed PX4 turns itself off
	}
	v.Permitted("inject_failure", `{"unit": %q, "type": "off"}`, unit)
	v.telemetryComesTo(path, func(n float64) bool { return n < failed })
	v.Permitted("inject_failure", `{"unit": %q, "type": "ok"}`, unit)
	v.telemetryComesTo(path, func(n float64) bool { return n > failed })
	v.AwaitReady()
}

func (v Vehicle) wantPulse(r flighttest.Result, channel int, want uint16) {
	v.T.Helper()
	if v.Want(r, "pwm_us", float64(want)); v.Flight == nil {
		return
	}
	sim.Inspect(v.Flight.Sim.Controls, func(o *service.Outputs) {
		if got := o.Pulse(channel); got != want {
			v.T.Errorf("output %d is at %d; want %d", channel, got, want)
		}
	})
}

func proveActuator(v Vehicle) {
	if v.Firmware == sim.ArduPilot {
		v.wantPulse(v.Permitted("set_actuator", `{"index": 14, "value": 0.5}`), 14, 1700)
		v.Refused("output.unavailable", "set_actuator", `{"index": 1, "value": 0.5}`)
		return
	}
	defer v.changeParameter("PWM_MAIN_FUNC7", 302)()
	v.Refused("output.disarmed", "set_actuator", `{"index": 2, "value": 0.5}`)
	v.Call("arm", `{"confirm": true}`)
	v.wantPulse(v.Call("set_actuator", `{"index": 2, "value": 0.5}`), 7, 1750)
	v.wantPulse(v.Call("set_actuator", `{"index": 2, "value": -1}`), 7, 1000)
	v.Call("disarm", "")
	v.Refused("output.unavailable", "set_actuator", `{"index": 3, "value": 0.5}`)
}

func proveServoAndRelay(v Vehicle) {
	v.Refused("output.range", "set_servo", `{"channel": 13, "pwm_us": 1901}`)
	v.wantPulse(v.Permitted("set_servo", `{"channel": 13, "pwm_us": 1234}`), 13, 1234)

	v.Refused("output.unavailable", "set_relay", `{"relay": 2, "on": true}`)
	for _, on := range []bool{true, false} {
		if v.Want(v.Call("set_relay", `{"relay": 1, "on": %t}`, on), "on", on); v.Flight == nil {
			continue
		}
		sim.Inspect(v.Flight.Sim.Controls, func(o *service.Outputs) {
			if o.Relay(1) != on {
				v.T.Errorf("the relay is not %t", on)
			}
		})
	}
}
