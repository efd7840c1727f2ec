package tools

import (
	"mavgate/internal/action"
	"mavgate/internal/gate"
	"mavgate/internal/state"
)

const notDown = "not on the ground yet: call wait"

type landingStarted struct {
	Started bool   `json:"landing_started"`
	Next    string `json:"next"`
}

var land = command(spec{Name: "land", Tier: action.Recover, Idempotent: true,
	Description: "Land where the vehicle is now, and disarm. Returns as the descent starts: call wait."},
	always[none](action.Land{}),
	func(gate.Outcome, *invocation) landingStarted { return landingStarted{Started: true, Next: notDown} })

type holding struct {
	Holding bool   `json:"holding"`
	Next    string `json:"next"`
}

var hold = command(spec{Name: "hold", Tier: action.Recover, Idempotent: true,
	Description: "Stop and hover at the present height. Ends any motion and pauses a mission."},
	always[none](action.Hold{}),
	func(_ gate.Outcome, c *invocation) holding {
		r := holding{Holding: true, Next: "braking takes a few seconds; wait says when it is still"}
		if m := c.view.Snapshot().Mission; m.Status == state.Paused {
			r.Next += ". The mission is paused: " + howToCarryOn(&m)
		}
		return r
	})

type returnStarted struct {
	Started bool   `json:"rtl_started"`
	Next    string `json:"next"`
}

var returnToLaunch = command(spec{Name: "return_to_launch", Tier: action.Recover, Idempotent: true,
	Description: "Fly back to where the vehicle last took off, land and disarm; it may climb first. Returns as it starts: call wait."},
	always[none](action.Return{}),
	func(gate.Outcome, *invocation) returnStarted { return returnStarted{Started: true, Next: notDown} })
