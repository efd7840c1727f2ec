package groundwork

import (
	"strings"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/flighttest"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/sim/service"
	"mavgate/internal/transport"
)

func calibration(f *flighttest.Flight, look func(*service.Calibration)) {
	sim.Inspect(f.Sim.Controls, look)
}

func TestAFailedCalibrationIsNeverDone(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		calibration(f, func(c *service.Calibration) { c.Shaken = true })
		for _, sensor := range []string{"gyroscope", "accelerometer", "magnetometer"} {
			token := f.Try("calibrate_sensor", `{"sensor": %q}`, sensor).Get("confirmation_token")
			r := f.Ended(f.Try("calibrate_sensor", `{"sensor": %q, "confirmation_token": %q}`, sensor, token))
			if rule := r.Get("rule"); rule != "calibration.failed" && rule != "autopilot.refused" {
				t.Errorf("%s gave %s", sensor, r.Text)
			}
		}
	})
}

func TestCalibrationsOnALossyLinkSucceedOrSayThatTheyDoNotKnow(t *testing.T) {
	for seed := range uint64(2) {
		flighttest.Both(t, flighttest.Setup{Sim: sim.Config{Faults: transport.Faults{Loss: 0.25, Seed: seed}}}, func(t *testing.T, f *flighttest.Flight) {
			f.AwaitReady()
			for _, sensor := range []string{"gyroscope", "accelerometer", "magnetometer"} {
				calibration(f, func(c *service.Calibration) { c.Saved = nil })
				token := f.Try("calibrate_sensor", `{"sensor": %q}`, sensor).Get("confirmation_token")
				r := f.Ended(f.Try("calibrate_sensor", `{"sensor": %q, "confirmation_token": %q}`, sensor, token))
				calibration(f, func(c *service.Calibration) {
					if len(c.Saved) == 0 || r.IsError && r.Get("outcome_unknown") != true {
						t.Errorf("seed %d: %s gave %s, and %v were saved", seed, sensor, r.Text, c.Saved)
					}
				})
			}
		})
	}
}

func TestTheOperatorsStopEndsACalibration(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		calibration(f, func(c *service.Calibration) { c.Unattended = true })
		started := f.Permitted("calibrate_sensor", `{"sensor": "magnetometer"}`)
		f.Refused("vehicle.busy", "reboot", "")
		_, err := f.Gate.Stop(t.Context(), "", action.Hold{})
		must(t, err)
		f.Want(f.Ended(started), "rule", "owner.operator")
		calibration(f, func(c *service.Calibration) {
			if c.Running() || !strings.Contains(auditLog(t, f), "has stopped calibrating") {
				t.Errorf("running is %t, and the audit log is %s", c.Running(), auditLog(t, f))
			}
		})
	})
}

func TestASideIsNotSampledUntilTheVehicleLiesOnIt(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		calibration(f, func(c *service.Calibration) { c.Unattended = true })
		id := f.Permitted("calibrate_sensor", `{"sensor": "accelerometer"}`).Get("job_id")
		f.Says(f.Call("get_job", `{"job_id": %q}`, id), "left side")
		f.Says(f.Call("get_job", `{"job_id": %q}`, id), "left side")
		f.Says(f.Call("cancel_job", `{"job_id": %q}`, id), "call reboot")
	})
}

func TestARebootHappensOnceWhateverIsLost(t *testing.T) {
	for seed := range uint64(4) {
		flighttest.Both(t, flighttest.Setup{Sim: sim.Config{Faults: transport.Faults{Loss: 0.3, Seed: seed}}}, func(t *testing.T, f *flighttest.Flight) {
			f.AwaitReady()
			arrived := make(chan struct{}, 100)
			f.Sim.Tap(func(frame mavlink.Frame) {
				if frame.MsgID == mav.MsgCommandLong && mavlink.Decode[mav.CommandLong](frame).Command == mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN {
					arrived <- struct{}{}
				}
			})
			f.Finish(f.Permitted("reboot", ""))
			if time.Sleep(3 * time.Second); len(arrived) != 1 {
				t.Errorf("seed %d: %d reboots", seed, len(arrived))
			}
		})
	}
}

func TestKillAndTerminateWaitForTheOperator(t *testing.T) {
	for _, tool := range []string{"kill", "terminate"} {
		flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
			f.Launch(2)
			f.Quietly(func() { f.Says(f.Refused("approval.required", tool, ""), "IN THE AIR") })
		})
	}
}

// ArduCopter would take the command for its own accelerometer's.
func TestNothingIsSentToAGimbalThatIsNotThere(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{Sim: sim.Config{Without: []string{"gimbal"}}}, func(_ *testing.T, f *flighttest.Flight) {
		f.Quietly(func() { f.Refused("tool.unsupported", "calibrate_sensor", `{"sensor": "gimbal_accelerometer"}`) })
	})
}
