package action

import "mavgate/internal/geo"

// WinchOrder is one of a winch's built-in routines.
type WinchOrder string

// The routines of SetWinch, and then those of ReleaseWinch.
const (
	WinchHold        WinchOrder = "hold"
	WinchRetract     WinchOrder = "retract"
	WinchLock        WinchOrder = "lock"
	WinchLoadLine    WinchOrder = "load_line"
	WinchLoadPayload WinchOrder = "load_payload"

	WinchRelax   WinchOrder = "relax"
	WinchDeliver WinchOrder = "deliver"
	WinchAbandon WinchOrder = "abandon_line"
)

type (
	// CloseGripper grabs a load.
	CloseGripper struct{}
	// OpenGripper lets a load go.
	OpenGripper struct{}
	// MoveWinch pays out a length of line, or with none, runs at a rate for a time. Negative values reel in.
	MoveWinch struct {
		Length  geo.Meters `json:"length_m,omitempty"`
		Rate    geo.Speed  `json:"rate_m_s,omitempty"`
		Seconds float64    `json:"duration_s,omitempty"`
	}
	// SetWinch runs a routine that keeps hold of the load.
	SetWinch struct {
		Order WinchOrder `json:"action"`
	}
	// ReleaseWinch runs a routine that lets the load, or the line, fall.
	ReleaseWinch struct {
		Order WinchOrder `json:"action"`
	}
	// PlayTune sounds the buzzer.
	PlayTune struct {
		Tune string `json:"tune"`
	}
)

// Summary implements Summarised.
func (OpenGripper) Summary() string { return "open the gripper and DROP ITS LOAD" }

// Summary implements Summarised.
func (a ReleaseWinch) Summary() string {
	switch a.Order {
	case WinchDeliver:
		return "LET THE WINCH'S LOAD DOWN to the ground and release it"
	case WinchAbandon:
		return "ABANDON THE WINCH'S LINE, and whatever hangs on it"
	default:
		return "let the winch spin freely, so that ITS LOAD FALLS"
	}
}

// Name implements Action.
func (CloseGripper) Name() string { return "close_gripper" }

// Name implements Action.
func (OpenGripper) Name() string { return "open_gripper" }

// Name implements Action.
func (MoveWinch) Name() string { return "move_winch" }

// Name implements Action.
func (SetWinch) Name() string { return "set_winch" }

// Name implements Action.
func (ReleaseWinch) Name() string { return "release_winch" }

// Name implements Action.
func (PlayTune) Name() string { return "play_tune" }

func (CloseGripper) tier() Tier { return Fly }
func (OpenGripper) tier() Tier  { return Fly }
func (MoveWinch) tier() Tier    { return Fly }
func (SetWinch) tier() Tier     { return Fly }
func (ReleaseWinch) tier() Tier { return Critical }
func (PlayTune) tier() Tier     { return Fly }
