// Package action is the closed set of things that a vehicle can be told.
package action

import (
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Tier says how much trust an action needs.
type Tier string

// The tiers.
const (
	Read    Tier = "read"
	Recover Tier = "recover"
	Fly     Tier = "fly"
	Launch  Tier = "launch"
)

// Action is a typed order for the gate. Only this package can add one.
type Action interface {
	// Name is the word for it in results and in the audit log.
	Name() string
	tier() Tier
}

type (
	// Arm starts the motors.
	Arm struct{}
	// Disarm stops the motors on the ground. It is never forced.
	Disarm struct{}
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
	Return struct{}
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
	// SetSpeed sets the cruise speed, for the motion under way too.
	SetSpeed struct {
		Speed geo.Speed `json:"speed_m_s"`
	}

	// FlyMission flies waypoints in order on the autopilot's own mission, and holds at the last.
	FlyMission struct {
		Waypoints []Waypoint `json:"waypoints"`
		// Arm allows arming first.
		Arm bool `json:"arm"`
	}
)

// Waypoint is a point and the speed on the way to it. A nil speed keeps that of the leg before.
type Waypoint struct {
	state.Point
	Speed *geo.Speed `json:"speed_m_s,omitempty"`
}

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
func (g Goto) Name() string {
	if g.As != "" {
		return g.As
	}
	return "goto_location"
}

// Name implements Action.
func (Move) Name() string { return "move" }

// Name implements Action.
func (GotoOffset) Name() string { return "goto_offset" }

// Name implements Action.
func (Turn) Name() string { return "set_yaw" }

// Name implements Action.
func (SetSpeed) Name() string { return "set_speed" }

// Name implements Action.
func (FlyMission) Name() string { return "fly_mission" }

func (Arm) tier() Tier        { return Launch }
func (Disarm) tier() Tier     { return Fly }
func (Takeoff) tier() Tier    { return Launch }
func (Hold) tier() Tier       { return Recover }
func (Land) tier() Tier       { return Recover }
func (Return) tier() Tier     { return Recover }
func (StandDown) tier() Tier  { return Recover }
func (Goto) tier() Tier       { return Fly }
func (Move) tier() Tier       { return Fly }
func (GotoOffset) tier() Tier { return Fly }
func (Turn) tier() Tier       { return Fly }
func (SetSpeed) tier() Tier   { return Fly }
func (FlyMission) tier() Tier { return Fly }

// TierOf is the tier of a in the given state: a mission is a launch unless the vehicle is known to be flying.
func TierOf(a Action, s *state.Snapshot) Tier {
	if _, ok := a.(FlyMission); ok && !s.Flying() {
		return Launch
	}
	return a.tier()
}

// Steers reports whether a sends a vehicle in the air somewhere, so that it must wait for a take-off to end.
func Steers(a Action) bool {
	switch a.(type) {
	case Goto, Move, GotoOffset, Turn, FlyMission:
		return true
	}
	return false
}
