package action

import (
	"fmt"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

type (
	// Park selects, on the ground, the mode that mavgate arms in.
	Park struct{}
	// HandOver selects a mode that a pilot flies, and gives the aircraft up.
	HandOver struct {
		Mode state.Word `json:"mode"`
	}
	// SetHome moves the place that a return flies to. Home keeps its height, which all others count from.
	SetHome struct {
		// At is nil for where the vehicle is, until Resolve fills it in.
		At *geo.LatLon `json:"at"`
		// MovesFence is set by the gate if the autopilot has a fence of its own round home.
		MovesFence bool `json:"-"`
	}
	// Transition changes a VTOL between hovering and flying on its wing.
	Transition struct {
		FixedWing bool `json:"fixed_wing"`
	}
)

// Name implements Action.
func (Park) Name() string { return "set_mode" }

// Name implements Action.
func (HandOver) Name() string { return "hand_to_pilot" }

// Name implements Action.
func (SetHome) Name() string { return "set_home" }

// Name implements Action.
func (Transition) Name() string { return "vtol_transition" }

func (Park) tier() Tier       { return Fly }
func (Park) grounded()        {}
func (HandOver) tier() Tier   { return Critical }
func (SetHome) tier() Tier    { return Configure }
func (Transition) tier() Tier { return Critical }

// Summary implements Summarised.
func (a HandOver) Summary() string {
	return fmt.Sprintf("change to %.12q, in which A PILOT MUST FLY and mavgate keeps no limit", a.Mode)
}

// Summary implements Summarised.
func (a SetHome) Summary() string {
	if a.MovesFence {
		return fmt.Sprintf("move home, and WITH IT THE AUTOPILOT'S OWN FENCE, to %s", a.At)
	}
	return fmt.Sprintf("move home to %s", a.At)
}

// Summary implements Summarised.
func (a Transition) Summary() string {
	if a.FixedWing {
		return "change to FIXED-WING flight, in which it cannot stop and mavgate keeps no limit"
	}
	return "change to hovering"
}

func (a SetHome) resolve(s *state.Snapshot, _ Bounds) Action {
	if p, ok := s.Pose(); ok && a.At == nil {
		a.At = &p.At
	}
	return a
}
