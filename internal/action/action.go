// Package action is the closed set of things that a vehicle can be told.
package action

import (
	"cmp"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Tier says how much trust an action needs.
type Tier string

// The tiers.
const (
	Read      Tier = "read"
	Recover   Tier = "recover"
	Fly       Tier = "fly"
	Launch    Tier = "launch"
	Configure Tier = "configure"
	Critical  Tier = "critical"
)

// Action is a typed order for the gate. Only this package can add one.
type Action interface {
	// Name is the word for it in results and in the audit log.
	Name() string
	tier() Tier
}

// Grounded is an action that the gate refuses while the vehicle is armed.
type Grounded interface {
	Action
	grounded()
}

// Steering is an action of a family that sends a vehicle in the air somewhere.
type Steering interface {
	Action
	steers()
}

// Summarised is an action that words itself for the person who must approve it. Any words of the caller's in it are quoted.
type Summarised interface{ Summary() string }

type (
	// Arm starts the motors.
	Arm struct {
		// Force skips the autopilot's pre-arm checks.
		Force bool `json:"force,omitempty"`
	}
	// Disarm stops the motors on the ground.
	Disarm struct {
		// Force stops them in the air too.
		Force bool `json:"force,omitempty"`
	}
	// Takeoff climbs straight up from the ground.
	Takeoff struct {
		Height geo.AboveHome `json:"altitude_m"`
		// Arm allows arming first.
		Arm bool `json:"arm"`
	}
	// Hold stops and hovers.
	Hold struct{}
	// Land comes down where the vehicle is.
	Land struct{}
	// Return flies home and lands.
	Return struct {
		// Direct is the autopilot's own return, straight home whatever lies between.
		Direct bool `json:"direct,omitempty"`
	}
	// Detour is one leg of a return that mavgate leads.
	Detour struct{ Goto }
	// StandDown leaves a vehicle whose launch failed disarmed, in a mode that the next arming cannot launch from.
	StandDown struct{}

	// Goto flies straight to a point.
	Goto struct {
		To state.Point `json:"to"`
		// Heading is nil to keep the present one, and Speed is 0 for the cruise speed, until Resolve fills them in.
		Heading *geo.Degrees `json:"heading_deg"`
		Speed   geo.Speed    `json:"speed_m_s"`
		// As is the name of the action that this one was resolved from.
		As string `json:"-"`
	}
	// Move is a Goto measured from the nose.
	Move struct{ Forward, Right, Up geo.Meters }
	// GotoOffset is a Goto measured from the launch point.
	GotoOffset struct {
		East, North geo.Meters
		Height      geo.AboveHome
		Heading     *geo.Degrees
	}
	// Turn is a Goto that changes only the heading.
	Turn struct{ Heading geo.Degrees }
	// Velocity is a Goto to where a velocity leads in a given time. A position target ends by itself if mavgate dies.
	Velocity struct {
		East    geo.Speed `json:"east_m_s,omitempty"`
		North   geo.Speed `json:"north_m_s,omitempty"`
		Up      geo.Speed `json:"up_m_s,omitempty"`
		Seconds float64   `json:"duration_s"`
	}
	// Orbit is a FlyMission once round a point.
	Orbit struct {
		state.Point
		Radius geo.Meters `json:"radius_m"`
	}
	// SetSpeed sets the cruise speed, for the motion under way too.
	SetSpeed struct {
		Speed geo.Speed `json:"speed_m_s"`
	}

	// SetParameter writes one of the autopilot's parameters.
	SetParameter struct {
		Parameter string  `json:"name"`
		Value     float64 `json:"value"`
	}
	// MirrorFence copies the geofence onto the autopilot.
	MirrorFence struct{}
)

// Name implements Action.
func (Arm) Name() string { return "arm" }

// Name implements Action.
func (Disarm) Name() string { return "disarm" }

// Name implements Action.
func (Takeoff) Name() string { return "takeoff" }

// Name implements Action.
func (Hold) Name() string { return "hold" }

// Name implements Action.
func (Land) Name() string { return "land" }

// Name implements Action.
func (Return) Name() string { return "return_to_launch" }

// Name implements Action.
func (StandDown) Name() string { return "stand_down" }

// Name implements Action.
func (g Goto) Name() string { return cmp.Or(g.As, "goto_location") }

// Name implements Action.
func (Move) Name() string { return "move" }

// Name implements Action.
func (GotoOffset) Name() string { return "goto_offset" }

// Name implements Action.
func (Turn) Name() string { return "set_yaw" }

// Name implements Action.
func (SetSpeed) Name() string { return "set_speed" }

// Name implements Action.
func (Velocity) Name() string { return "move_velocity" }

// Name implements Action.
func (Orbit) Name() string { return "orbit" }

// Name implements Action.
func (Detour) Name() string { return "detour" }

// Name implements Action.
func (SetParameter) Name() string { return "set_parameter" }

// Name implements Action.
func (MirrorFence) Name() string { return "mirror_fence" }

// A fence that changes under a flying vehicle could start a failsafe.
func (MirrorFence) grounded() {}

func forced(force bool, otherwise Tier) Tier {
	if force {
		return Critical
	}
	return otherwise
}

func (a Arm) tier() Tier        { return forced(a.Force, Launch) }
func (d Disarm) tier() Tier     { return forced(d.Force, Fly) }
func (Detour) tier() Tier       { return Recover }
func (SetParameter) tier() Tier { return Configure }
func (MirrorFence) tier() Tier  { return Configure }
func (Takeoff) tier() Tier      { return Launch }
func (Hold) tier() Tier         { return Recover }
func (Land) tier() Tier         { return Recover }
func (Return) tier() Tier       { return Recover }
func (StandDown) tier() Tier    { return Recover }
func (Goto) tier() Tier         { return Fly }
func (Move) tier() Tier         { return Fly }
func (GotoOffset) tier() Tier   { return Fly }
func (Velocity) tier() Tier     { return Fly }
func (Orbit) tier() Tier        { return Fly }
func (Turn) tier() Tier         { return Fly }
func (SetSpeed) tier() Tier     { return Fly }

// LeastTier is the tier of a before the state and the limits have had their say, which can only raise it.
func LeastTier(a Action) Tier { return a.tier() }

// Steers reports whether a sends a vehicle in the air somewhere, so that it must wait for a take-off to end.
func Steers(a Action) bool {
	switch a.(type) {
	case Goto, Move, GotoOffset, Turn, Velocity, Orbit, FlyMission, Steering:
		return true
	}
	return false
}
