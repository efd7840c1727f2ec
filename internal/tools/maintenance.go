package tools

import (
	"context"

	"mavgate/internal/action"
	"mavgate/internal/gate"
)

var _ = toolset("maintenance", calibrate, injectFailure)

type calibrateArgs struct {
	Sensor action.Sensor `json:"sensor" enum:"gyroscope,accelerometer,accelerometer_quick,magnetometer,level,barometer,gimbal_accelerometer"`
	Token  string        `json:"confirmation_token,omitempty"`
}

type calibrated struct {
	Calibrated action.Sensor `json:"calibrated"`
	Next       string        `json:"next,omitempty"`
}

var calibrate = job(spec{Name: "calibrate_sensor", Tier: action.Configure, Keywords: "calibration compass gyro imu horizon trim sensor",
	Description: "Calibrate a sensor of a disarmed vehicle; accelerometer_quick and barometer only on ArduCopter. It must stand still, and for level and accelerometer_quick exactly level, " +
		"or it will fly badly: those two need the operator's approval. For accelerometer and magnetometer a person turns it by hand: the call then gives a job_id; " +
		"pass each detail on to them, and call get_job for the next, or cancel_job. The first call changes nothing and returns a confirmation_token: repeat the call with it."},
	func(ctx context.Context, c *invocation, a calibrateArgs) (calibrated, error) {
		_, err := c.do(ctx, action.Calibrate{Sensor: a.Sensor})
		r := calibrated{Calibrated: a.Sensor}
		stale := a.Sensor == action.Accelerometer || a.Sensor == action.AccelerometerQuick || a.Sensor == action.Magnetometer
		if stale && c.view.Snapshot().Identity.Firmware == "ardupilot" {
			r.Next = "call reboot before flying"
		}
		return r, err
	})

type injectFailureArgs struct {
	Unit     string `json:"unit" enum:"gyroscope,accelerometer,magnetometer,barometer,gps,optical_flow,vio,distance_sensor,airspeed,battery,motor,servo,avoidance,rc_signal,mavlink_signal"`
	Type     string `json:"type" enum:"ok,off,stuck,garbage,wrong,slow,delayed,intermittent"`
	Instance int    `json:"instance,omitempty" jsonschema:"which one, from 1; all by default"`
}

type failureInjected struct {
	Injected bool   `json:"injected"`
	Next     string `json:"next"`
}

var injectFailure = command(spec{Name: "inject_failure", Tier: action.Critical, Idempotent: true, Keywords: "simulate fault sensor loss test failsafe",
	Description: "Make a sensor or a system fail, to test the failsafes; type ok ends the failure. Meant for a simulator: on a real PX4 it can stop a motor. " +
		"Which failures work depends on the firmware. Needs the operator's approval."},
	func(a injectFailureArgs) action.Action { return action.InjectFailure(a) },
	func(gate.Outcome, *invocation) failureInjected {
		return failureInjected{Injected: true, Next: "the firmware has taken it; get_health and get_telemetry show the effect, which can take some seconds"}
	})
