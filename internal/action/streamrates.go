package action

// SetStreamRate changes, for a while, how often the autopilot sends a message.
type SetStreamRate struct {
	Message string `json:"message"`
	// Hz is 0 to stop the stream, and nil to put back the rate from before.
	Hz      *float64 `json:"rate_hz"`
	Seconds float64  `json:"duration_s"`
	// Load is filled in by the gate.
	Load *StreamLoad `json:"load,omitempty"`
}

// StreamLoad is what a change of rate means for the link.
type StreamLoad struct {
	// Needed is the least rate that mavgate depends on, and Usual the rate before any caller's change.
	Needed float64 `json:"needed_hz"`
	Usual  float64 `json:"usual_hz"`
	Frame  float64 `json:"frame_bytes"`
	// Spare is what callers may still add to the link.
	Spare float64 `json:"spare_bytes_s"`
}

// Added is the bytes a second that a rate puts on the link beyond the usual.
func (l StreamLoad) Added(hz float64) float64 { return max(hz-l.Usual, 0) * l.Frame }

// Name implements Action.
func (SetStreamRate) Name() string { return "set_stream_rate" }

func (SetStreamRate) tier() Tier { return Fly }
