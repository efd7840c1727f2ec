package tools

import (
	"context"

	"mavgate/internal/action"
	"mavgate/internal/gate"
	"mavgate/internal/state"
)

var _ = toolset("actions", reboot, shutdown, kill, terminate)

// onlyOnFirmware offers a tool on one firmware.
func onlyOnFirmware(firmware, whyNot string) func(gate.View, *state.Snapshot) string {
	return func(_ gate.View, s *state.Snapshot) string {
		if s.Identity.Firmware == firmware {
			return ""
		}
		return whyNot
	}
}

type rebootArgs struct {
	Token string `json:"confirmation_token,omitempty"`
}

type rebooted struct {
	Rebooted bool   `json:"rebooted"`
	Next     string `json:"next"`
}

var reboot = job(spec{Name: "reboot", Tier: action.Configure, Keywords: "restart reset autopilot flight controller power cycle",
	Description: "Restart the autopilot of a disarmed vehicle, as some parameters and calibrations need, and wait until it is back. " +
		"The first call changes nothing and returns a confirmation_token: repeat the call with it. An ArduCopter whose battery is not full needs the operator's approval, since it would forget what was used. May give a job_id for get_job."},
	func(ctx context.Context, c *invocation, _ rebootArgs) (rebooted, error) {
		_, err := c.do(ctx, action.Reboot{})
		return rebooted{Rebooted: true, Next: "GPS and the estimator can take a minute; get_health shows when it is ready to fly"}, err
	})

type poweredOff struct {
	Off bool `json:"powered_off"`
}

var shutdown = command(spec{Name: "shutdown", Tier: action.Critical, Keywords: "power turn switch off autopilot",
	Offered:     onlyOnFirmware("px4", "ArduCopter cannot turn itself off"),
	Description: "Turn off the autopilot of a disarmed vehicle, if its board can. Only a person at the aircraft can turn it on again. Needs the operator's approval."},
	always[none](action.Shutdown{}), func(gate.Outcome, *invocation) poweredOff { return poweredOff{Off: true} })

type motorsKilled struct {
	Killed bool `json:"killed"`
}

// It is the forced disarming under the name that a model looks for, so the two cannot come to differ.
var kill = prepared(spec{Name: "kill", Tier: action.Critical, Idempotent: true, Keywords: "emergency stop cut motors",
	Description: "Stop the motors at once, wherever the vehicle is. IN THE AIR IT FALLS. Only for when a crash is the lesser harm; otherwise call land. " +
		"Needs the operator's approval."},
	func(context.Context, *invocation, none) (action.Action, error) {
		return action.Disarm{Force: true}, nil
	},
	func(gate.Outcome, *invocation) motorsKilled { return motorsKilled{Killed: true} })

type flightTerminated struct {
	Terminated bool `json:"terminated"`
}

var terminate = command(spec{Name: "terminate", Tier: action.Critical, Idempotent: true, Keywords: "emergency flight termination parachute",
	Description: "Trigger the autopilot's flight termination: the motors stop, a parachute fires if one is set up for that, and IN THE AIR THE VEHICLE FALLS. " +
		"PX4 then needs disarm and reboot. Only for when a crash is the lesser harm; otherwise call land. Needs the operator's approval."},
	always[none](action.Terminate{}), func(gate.Outcome, *invocation) flightTerminated { return flightTerminated{Terminated: true} })
