package tools

import (
	"mavgate/internal/action"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
)

const askFirst = "Ask your human first; never set confirm on your own initiative."

type armArgs struct {
	Confirm bool `json:"confirm"`
}

type armed struct {
	Armed bool   `json:"armed"`
	Next  string `json:"next"`
}

var arm = command(spec{Name: "arm", Tier: action.Launch, Idempotent: true,
	Description: "Start the motors on the ground. " + askFirst + " Next call takeoff or fly_mission, within 2 minutes."},
	always[armArgs](action.Arm{}),
	func(gate.Outcome, *invocation) armed {
		return armed{Armed: true, Next: "call takeoff; if the autopilot disarms meanwhile, takeoff arms it again"}
	})

type disarmed struct {
	Disarmed bool `json:"disarmed"`
}

var disarm = command(spec{Name: "disarm", Tier: action.Fly, Idempotent: true,
	Description: "Stop the motors on the ground. Refused in the air. Not needed after a landing."},
	always[none](action.Disarm{}),
	func(gate.Outcome, *invocation) disarmed { return disarmed{Disarmed: true} })

type takeoffArgs struct {
	Height  geo.AboveHome `json:"altitude_m" jsonschema:"above the launch point"`
	Confirm bool          `json:"confirm"`
	Arm     bool          `json:"arm,omitempty" jsonschema:"arm first"`
}

type takeoffStarted struct {
	Started bool          `json:"takeoff_started"`
	Height  geo.AboveHome `json:"target_altitude_m"`
	Note    string        `json:"note,omitempty"`
	Next    string        `json:"next"`
}

var takeoff = command(spec{Name: "takeoff", Tier: action.Launch,
	Description: "Climb straight up from the ground and hover. Needs an armed vehicle, or arm=true. " + askFirst + " Returns as the climb starts: call wait."},
	func(a takeoffArgs) action.Action { return action.Takeoff{Height: a.Height, Arm: a.Arm} },
	func(o gate.Outcome, _ *invocation) takeoffStarted {
		return takeoffStarted{Started: true, Height: o.Action.(action.Takeoff).Height, Note: rearmNote(o), Next: notThere}
	})

func rearmNote(o gate.Outcome) string {
	if o.Rearmed {
		return "re-armed under your confirmation, because the autopilot disarms by itself when it idles on the ground"
	}
	return ""
}
