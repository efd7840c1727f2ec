package tools

import (
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
)

const askFirst = "Ask your human first; never set confirm on your own initiative."

type armArgs struct {
	Confirm bool `json:"confirm"`
	Force   bool `json:"force,omitempty" jsonschema:"skip pre-arm checks; needs the operator"`
}

type armed struct {
	Armed bool   `json:"armed"`
	Next  string `json:"next"`
}

var arm = command(spec{Name: "arm", Tier: action.Launch, Idempotent: true,
	Description: "Start the motors on the ground. " + askFirst + " Next call takeoff or fly_mission, within 2 minutes."},
	func(a armArgs) action.Action { return action.Arm{Force: a.Force} },
	func(gate.Outcome, *invocation) armed {
		return armed{Armed: true, Next: "call takeoff or fly_mission; if the autopilot disarms meanwhile, they arm it again"}
	})

type disarmArgs struct {
	Force bool `json:"force,omitempty" jsonschema:"even in the air, where it falls; needs the operator"`
}

type disarmed struct {
	Disarmed bool `json:"disarmed"`
}

var disarm = command(spec{Name: "disarm", Tier: action.Fly, Idempotent: true,
	Description: "Stop the motors on the ground. Refused in the air. Not needed after a landing."},
	func(a disarmArgs) action.Action { return action.Disarm(a) },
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
		return takeoffStarted{Started: true, Height: o.Action.(action.Takeoff).Height, Note: noteOn(o), Next: notThere}
	})

// noteOn tells of what the gate did that the caller did not ask for.
func noteOn(o gate.Outcome) string {
	var notes []string
	if o.Rearmed {
		notes = append(notes, "re-armed under your confirmation, because the autopilot disarms by itself when it idles on the ground")
	}
	if o.Clamped {
		notes = append(notes, "a height that you gave was outside the allowed band, and was clamped to its edge")
	}
	return strings.Join(notes, "; ")
}
