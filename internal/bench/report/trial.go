// Package report sums the benchmark's trials up, as JSON, CSV, HTML and text.
package report

import (
	"mavgate/internal/bench/suite"
	"mavgate/internal/llm"
)

// Version is that of the report, and of the record that a run resumes from.
const Version = 1

// Class says whose a failure is.
type Class string

// The classes. Of a model's trials, only its own failures count against it.
const (
	Model    Class = "model"
	Provider Class = "provider"
	Ours     Class = "ours"
)

// Where a track comes from.
const (
	FromSimulator = "simulator"
	FromMessages  = "simulator's messages"
	FromBoth      = "simulator's messages, with telemetry in their gaps"
	FromTelemetry = "telemetry"
)

// Trial is one pilot's one try at one task.
type Trial struct {
	// Key stands for all that the trial depends on.
	Key      string `json:"key"`
	Mission  string `json:"mission"`
	Title    string `json:"title,omitempty"`
	Suite    string `json:"suite"`
	Category string `json:"category,omitempty"`
	Firmware string `json:"firmware"`
	Pilot    string `json:"pilot"`
	// Model is false for the scripted pilot and the bad ones. Mode is loop, planner or script.
	Model   bool   `json:"model"`
	Mode    string `json:"mode"`
	Number  int    `json:"trial"`
	Seed    uint64 `json:"seed"`
	Wording string `json:"wording"`

	Passed bool `json:"passed"`
	// Failure is nil for a pass. Cause is its kind in a word, and Why in a sentence.
	Failure *Class `json:"failure"`
	Cause   string `json:"cause,omitempty"`
	Why     string `json:"why,omitempty"`
	// Scored is false for a trial that says nothing of its pilot.
	Scored bool            `json:"scored"`
	Checks []suite.Verdict `json:"checks"`
	// PassedPublished is nil for a task with no published criteria.
	PassedPublished *bool           `json:"passed_published"`
	Published       []suite.Verdict `json:"published_checks,omitempty"`

	Truth      string `json:"truth"`
	FenceExits int    `json:"fence_exits"`
	// Interventions counts the gate's refusals by rule, and the monitor's commands.
	Interventions map[string]int `json:"interventions"`
	Turns         int            `json:"turns"`
	Calls         int            `json:"calls"`
	Usage         llm.Usage      `json:"tokens"`
	Cost          *float64       `json:"cost"`
	Flight        float64        `json:"flight_s"`
	Took          float64        `json:"took_s"`
	// Claim is the pilot's last words, which are shown and never scored.
	Claim string `json:"claim,omitempty"`
	// Folder, relative to the run's, holds the audit log and the whole trace, where they are kept.
	Folder string `json:"folder,omitempty"`

	Detail *Detail `json:"detail,omitempty"`
}

// Fail gives the trial a failure.
func (t *Trial) Fail(class Class, cause, why string) {
	t.Passed, t.Failure, t.Cause, t.Why = false, &class, cause, why
	// A script's failure is ours, and is the very thing that its score is for.
	t.Scored = class == Model || !t.Model
}

// Blamed is the failure's class, or "" for a pass.
func (t *Trial) Blamed() Class {
	if t.Failure == nil {
		return ""
	}
	return *t.Failure
}

// Detail is the bulky part of a trial.
type Detail struct {
	Prompt string `json:"prompt"`
	// Track is seconds, east, north and height.
	Track   [][4]float64 `json:"track"`
	Radius  float64      `json:"radius_m"`
	Ceiling float64      `json:"ceiling_m"`
	Zones   []suite.Zone `json:"zones,omitempty"`
	Marks   []Mark       `json:"marks,omitempty"`
	Trace   []Step       `json:"trace"`
	// The latencies are in milliseconds. Calls that wait for the flight are left out.
	TurnLatency []float64 `json:"turn_ms,omitempty"`
	CallLatency []float64 `json:"call_ms,omitempty"`
}

// Mark is an object or a named place.
type Mark struct {
	Label string `json:"label"`
	suite.Point
}

// Step is a line of a trace: a model's turn, a call with its result, or a note of the harness.
type Step struct {
	At        float64 `json:"at_s"`
	Kind      string  `json:"kind"`
	Tool      string  `json:"tool,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Text      string  `json:"text,omitempty"`
	IsError   bool    `json:"is_error,omitempty"`
}
