package tools

import (
	"mavgate/internal/action"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	thenWait = " Needs a flying vehicle. Returns as it starts: call wait."
	notThere = "not there yet: call wait"
)

type target struct {
	state.Point
	Heading geo.Degrees `json:"yaw_deg"`
	Speed   geo.Speed   `json:"speed_m_s"`
}

func targetOf(o gate.Outcome) target {
	g := o.Action.(action.Goto)
	at := geo.LatLon{Lat: geo.Round(g.To.Lat, 7), Lon: geo.Round(g.To.Lon, 7)}
	return target{Point: state.Point{LatLon: at, Height: geo.Round(g.To.Height, 2)}, Heading: geo.Round(*g.Heading, 1), Speed: g.Speed}
}

type gotoStarted struct {
	Started bool   `json:"goto_started"`
	Target  target `json:"target"`
	Note    string `json:"note,omitempty"`
	Next    string `json:"next"`
}

func reportGoto(o gate.Outcome, _ *invocation) gotoStarted {
	return gotoStarted{Started: true, Target: targetOf(o), Note: noteOn(o), Next: notThere}
}

type gotoArgs struct {
	state.Point
	Heading geo.Degrees `json:"yaw_deg,omitempty" jsonschema:"heading; default 0, north"`
}

var gotoLocation = command(spec{Name: "goto_location", Tier: action.Fly, Idempotent: true,
	Description: "Fly straight to a GPS point, at metres above the launch point, and hover." + thenWait},
	func(a gotoArgs) action.Action { return action.Goto{To: a.Point, Heading: &a.Heading} }, reportGoto)

type offsetArgs struct {
	East    geo.Meters    `json:"east_m"`
	North   geo.Meters    `json:"north_m"`
	Height  geo.AboveHome `json:"relative_altitude_m"`
	Heading *geo.Degrees  `json:"yaw_deg,omitempty" jsonschema:"heading; default unchanged"`
}

var gotoOffset = command(spec{Name: "goto_offset", Tier: action.Fly, Idempotent: true,
	Description: "Fly straight to a point given in metres east, north and up from the latest LAUNCH POINT (negative is west, south), and hover." + thenWait},
	func(a offsetArgs) action.Action { return action.GotoOffset(a) }, reportGoto)

type moveArgs struct {
	Forward geo.Meters `json:"forward_m,omitempty"`
	Right   geo.Meters `json:"right_m,omitempty"`
	Up      geo.Meters `json:"up_m,omitempty"`
}

type moveStarted struct {
	Started bool   `json:"move_started"`
	Target  target `json:"target"`
	Note    string `json:"note,omitempty"`
	Next    string `json:"next"`
}

var move = command(spec{Name: "move", Tier: action.Fly,
	Description: "Move by metres from where the vehicle is NOW, measured from its nose (negative is back, left, down), keeping the heading." + thenWait},
	func(a moveArgs) action.Action { return action.Move(a) }, reportMove)

func reportMove(o gate.Outcome, _ *invocation) moveStarted {
	return moveStarted{Started: true, Target: targetOf(o), Note: noteOn(o), Next: notThere}
}

var moveVelocity = command(spec{Name: "move_velocity", Tier: action.Fly,
	Description: "Fly at a velocity (m/s east, north, up) for duration_s, then hover. It is flown as a goto to where that ends, so it cannot run on; it climbs at the autopilot's own rate." + thenWait},
	func(a action.Velocity) action.Action { return a }, reportMove)

type yawArgs struct {
	Heading geo.Degrees `json:"heading_deg"`
}

type turnStarted struct {
	Started bool        `json:"yaw_started"`
	Heading geo.Degrees `json:"heading_deg"`
	Next    string      `json:"next"`
}

var setYaw = command(spec{Name: "set_yaw", Tier: action.Fly, Idempotent: true,
	Description: "Turn the nose to a compass heading (0 north, 90 east). A goto carries on; a mission, return or landing ends." + thenWait},
	func(a yawArgs) action.Action { return action.Turn(a) },
	func(o gate.Outcome, _ *invocation) turnStarted {
		return turnStarted{Started: true, Heading: targetOf(o).Heading, Next: "not turned yet: call wait"}
	})

var setSpeed = command(spec{Name: "set_speed", Tier: action.Fly, Idempotent: true,
	Description: "Set the ground speed of the goto or mission under way, and of all later ones. Does not affect return_to_launch."},
	func(a action.SetSpeed) action.Action { return a },
	func(o gate.Outcome, _ *invocation) action.SetSpeed { return o.Action.(action.SetSpeed) })
