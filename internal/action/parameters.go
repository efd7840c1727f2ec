package action

import (
	"fmt"
	"strconv"
	"strings"
)

type (
	// RestoreParameters writes those of a file's parameters that differ from the vehicle's.
	RestoreParameters struct {
		File string `json:"file"`
		// Digest is the SHA-256 of the file, so that a confirmation or an approval is for this content alone.
		Digest string         `json:"sha256"`
		Writes []SetParameter `json:"writes"`
		// Gravest is set by the gate to the writes that need the operator, worded for them.
		Gravest []string `json:"-"`
	}
	// SetComponentParameter writes a parameter of a camera, a gimbal or another part of the vehicle.
	SetComponentParameter struct {
		Component uint8  `json:"component"`
		Extended  bool   `json:"extended"`
		Parameter string `json:"name"`
		// One of Value and Text is set.
		Value *float64 `json:"value,omitempty"`
		Text  *string  `json:"text,omitempty"`
	}
)

// Name implements Action.
func (RestoreParameters) Name() string { return "restore_parameters" }

// Name implements Action.
func (SetComponentParameter) Name() string { return "set_component_parameter" }

// Summary implements Summarised.
func (r RestoreParameters) Summary() string {
	const shown = 8
	summary := fmt.Sprintf("write %d of the parameters in the file %.64q (SHA-256 %.12s)", len(r.Writes), r.File, r.Digest)
	if len(r.Gravest) == 0 {
		return summary
	}
	summary += fmt.Sprintf(", of which %d can weaken safety: %s", len(r.Gravest), strings.Join(r.Gravest[:min(len(r.Gravest), shown)], ", "))
	if len(r.Gravest) > shown {
		summary += " AND MORE, which the request lists in full"
	}
	return summary
}

// Summary implements Summarised.
func (s SetComponentParameter) Summary() string {
	value := "nothing"
	if s.Text != nil {
		value = strconv.Quote(*s.Text)
	} else if s.Value != nil {
		value = strconv.FormatFloat(*s.Value, 'f', -1, 64)
	}
	return fmt.Sprintf("set %q of component %d to %s", s.Parameter, s.Component, value)
}

func (RestoreParameters) tier() Tier     { return Configure }
func (SetComponentParameter) tier() Tier { return Configure }

// Half of a new tuning with half of the old may not fly.
func (RestoreParameters) grounded() {}
