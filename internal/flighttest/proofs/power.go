package proofs

import (
	"slices"
	"time"

	"mavgate/internal/sim"
	"mavgate/internal/sim/service"
)

// PX4's SITL cannot reboot, and after a shutdown or a termination it could fly no further proof.
var _ = add(
	Proof{Name: "Actions/Reboot", Shows: map[string][]string{"reboot": {"action.Reboot"}}, Simulated: both, Real: ardupilot, Run: proveReboot},
	Proof{Name: "Actions/Shutdown", Shows: map[string][]string{"shutdown": {"action.Shutdown"}}, Simulated: px4, Run: proveShutdown},
	Proof{Name: "Actions/Kill", Shows: map[string][]string{"kill": {"action.Kill"}}, Simulated: both, Real: both, Run: proveKill},
	Proof{Name: "Actions/Terminate", Shows: map[string][]string{"terminate": {"action.Terminate"}}, Simulated: both, Real: ardupilot, Run: proveTerminate},
)

// Reboot restarts the autopilot, and waits until it could launch.
func (v Vehicle) Reboot() {
	v.T.Helper()
	v.Want(v.Finish(v.Permitted("reboot", "")), "rebooted", true)
	v.AwaitReady()
}

func proveReboot(v Vehicle) {
	v.Call("arm", `{"confirm": true}`)
	v.Refused("state.armed", "reboot", "")
	v.Call("disarm", "")
	v.Alerts = nil
	v.Want(v.Finish(v.Permitted("reboot", "")), "rebooted", true)
	if !slices.Contains(v.Alerts, "vehicle.rebooted") {
		v.T.Errorf("the vehicle's clock did not start again; the alerts are %v", v.Alerts)
	}
	v.Want(v.Call("get_health", ""), "ready", false)
	v.AwaitReady()
}

func proveShutdown(v Vehicle) {
	v.Want(v.Permitted("shutdown", ""), "powered_off", true)
	v.Want(v.Call("get_connection_status", ""), "connected", false)
	if v.Flight == nil {
		return
	}
	sim.Inspect(v.Flight.Sim.Controls, func(p *service.Power) {
		if !p.Off() {
			v.T.Error("the vehicle is still on")
		}
	})
	v.Flight.Sim.Reboot()
	v.AwaitReady()
}

func proveKill(v Vehicle) {
	v.Call("arm", `{"confirm": true}`)
	v.Want(v.Permitted("kill", ""), "killed", true)
	if v.Where().Armed {
		v.T.Error("the vehicle is still armed")
	}
}

func proveTerminate(v Vehicle) {
	v.Refused("terminate.disarmed", "terminate", "")
	v.Call("arm", `{"confirm": true}`)
	v.Want(v.Permitted("terminate", ""), "terminated", true)
	if v.Firmware == sim.ArduPilot {
		if v.Where().Armed {
			v.T.Error("the vehicle is still armed")
		}
		return
	}
	v.Says(v.Call("get_flight_mode", ""), "TERMINATION")
	if v.Flight != nil {
		v.Flight.Sim.Reboot()
		time.Sleep(3 * time.Second)
		v.AwaitReady()
	}
}
