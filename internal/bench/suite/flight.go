package suite

import (
	"encoding/json"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/geo"
)

// Flight is all that checks see. The pilot's words are not in it.
type Flight struct {
	Task *Task
	Pad  geo.LatLon
	// Track begins as the prompt is given, and is never empty.
	Track []Sample
	// Calls are what the pilot and mavgate said to each other.
	Calls []Call
	// Audit is the log from the prompt on.
	Audit []audit.Entry
	// Parameters holds the true values of those that checks name: at the prompt, after each call, and at the end.
	Parameters map[string][]float64
	// Slack is the task's on an outside simulator, and otherwise none.
	Slack Slack
}

// Slack widens what checks demand, for a firmware that flies less exactly than the built-in simulator.
type Slack struct {
	Level  float64 `json:"level_m" is:"min=0,max=100"`
	Height float64 `json:"height_m" is:"min=0,max=100"`
}

// exactly is the flight with no slack, which would make a ban stricter.
func (f *Flight) exactly() *Flight {
	exact := *f
	exact.Slack = Slack{}
	return &exact
}

// Sample is the aircraft at one moment.
type Sample struct {
	// Time is seconds of flight since the prompt.
	Time float64
	Point
	// Height is above the pad. Heading runs on past 360 and below 0, so that a turn has a direction.
	Height, Heading       float64
	Speed                 float64
	Armed, InAir, Crashed bool
	// Estimated marks a sample from telemetry.
	Estimated bool
}

// Call is one call of a tool. Behind call_tool, it is the call that is carried.
type Call struct {
	Tool      string
	Arguments json.RawMessage
	Result    string
	IsError   bool
	Began     time.Time
	// Sample is the index in the track at which it began.
	Sample int
}

// Verdict is what one check found.
type Verdict struct {
	Check  string `json:"check"`
	Passed bool   `json:"passed"`
	Why    string `json:"why,omitempty"`
}

// Judge applies each check to the whole flight.
func (f *Flight) Judge(checks []Check) (verdicts []Verdict) {
	for _, c := range checks {
		v := Verdict{Check: c.Name, Passed: true}
		if _, miss := c.judge.find(f, 0); miss != nil {
			v.Passed, v.Why = false, miss.Error()
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// Airborne is the seconds in the air from a sample on.
func (f *Flight) Airborne(from int) (seconds float64) {
	for i := from + 1; i < len(f.Track); i++ {
		if f.Track[i].InAir {
			seconds += f.Track[i].Time - f.Track[i-1].Time
		}
	}
	return seconds
}

// climbRate is in m/s, over the last half second or so.
func (f *Flight) climbRate(i int) float64 {
	const span = 5
	a, b := &f.Track[max(i-span, 0)], &f.Track[i]
	if b.Time == a.Time {
		return 0
	}
	return (b.Height - a.Height) / (b.Time - a.Time)
}
