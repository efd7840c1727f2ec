package action

import (
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// A Gimbal of 0 is the first one found.
type (
	// PointGimbal aims a gimbal. Its yaw is from the nose, or with Locked, a heading that it keeps as the vehicle turns.
	PointGimbal struct {
		Gimbal int         `json:"gimbal"`
		Pitch  geo.Degrees `json:"pitch_deg"`
		Yaw    geo.Degrees `json:"yaw_deg"`
		Locked bool        `json:"locked"`
	}
	// TurnGimbal turns a gimbal for a time.
	TurnGimbal struct {
		Gimbal    int     `json:"gimbal"`
		PitchRate float64 `json:"pitch_deg_s"`
		YawRate   float64 `json:"yaw_deg_s"`
		Seconds   float64 `json:"duration_s"`
	}
	// PointGimbalAt keeps the first gimbal on a place. It sends the vehicle nowhere, so no fence bounds the place.
	PointGimbalAt struct{ state.Point }
	// ControlGimbal takes or gives up the control of a gimbal.
	ControlGimbal struct {
		Gimbal int  `json:"gimbal"`
		Take   bool `json:"take"`
		// From is who else has it. The gate fills it in.
		From string `json:"from,omitempty"`
	}
)

// Summary implements Summarised.
func (a ControlGimbal) Summary() string { return "take the gimbal away from " + a.From }

// Name implements Action.
func (PointGimbal) Name() string { return "point_gimbal" }

// Name implements Action.
func (TurnGimbal) Name() string { return "turn_gimbal" }

// Name implements Action.
func (PointGimbalAt) Name() string { return "point_gimbal_at" }

// Name implements Action.
func (ControlGimbal) Name() string { return "set_gimbal_control" }

func (PointGimbal) tier() Tier   { return Fly }
func (TurnGimbal) tier() Tier    { return Fly }
func (PointGimbalAt) tier() Tier { return Fly }
func (ControlGimbal) tier() Tier { return Fly }
