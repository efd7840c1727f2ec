package state

import (
	"fmt"
	"slices"
	"time"

	"mavgate/internal/geo"
)

// keptEvents bounds a mission's events in the snapshot. Its journal has them all.
const keptEvents = 256

// Mission is the latest mission. Its items are numbered from 1 on every firmware.
type Mission struct {
	ID string
	// Name is the tool that started it.
	Name  string
	Route *Route
	// Origin is the launch point that its heights count from.
	Origin Place
	// Stage is the part that was last put on the autopilot, or nil before the first.
	Stage  *Stage
	Status Status
	Standing
	// Events are the latest, and EventCount counts them all.
	Events     []string
	EventCount int
	// Revision rises with each change that is worth recording.
	Revision int

	// Doubts counts the reasons to think that the autopilot may hold another mission, and Cleared those that a read-back has answered.
	Doubts, Cleared int
	// Superseded is set once mavgate has begun to upload over the stage.
	Superseded bool
	// WayLeft and TimeLeft are estimates, the ending included, while it runs.
	WayLeft  geo.Meters
	TimeLeft time.Duration
}

// Standing is how far a mission has come.
type Standing struct {
	// Why says what brought about any status but running.
	Why string `json:"why,omitempty"`
	// Closed is set when a caller gave the mission up for good.
	Closed bool `json:"closed,omitempty"`
	// Behind counts the items that are no longer ahead, and Leg the points of the stage's course.
	Behind int `json:"behind"`
	Leg    int `json:"leg"`
	// Active is set once the autopilot has been seen flying this stage.
	Active bool `json:"active,omitempty"`
	// Unsure is the first item that rests on the autopilot's word alone since the last read-back, or 0.
	Unsure int `json:"unsure,omitempty"`
	// Missed are the items that the autopilot skipped, and LeftOut the first and last of each run that a caller did.
	Missed  []int    `json:"missed,omitempty"`
	LeftOut [][2]int `json:"left_out,omitempty"`
	// StoredID is PX4's id for this stage, once it is active, and Pace the highest speed that a caller has set during it.
	StoredID uint32    `json:"stored_id,omitempty"`
	Pace     geo.Speed `json:"pace_m_s,omitempty"`
	// Seen is where the vehicle was last seen on the mission, and Uptime the autopilot's time since boot then.
	Seen   Point         `json:"seen"`
	Uptime time.Duration `json:"uptime_ns"`
}

// Stage is one upload: as much as fits of the way to an item, the items from there on, and the way home.
type Stage struct {
	// Course is every point from its start to the end of the mission, and First the index of the first item among them.
	Course []Waypoint `json:"-"`
	First  int        `json:"first"`
	// Seqs gives the autopilot's item number for each point of the course that it holds.
	Seqs []int `json:"seqs"`
	// Lands is set when a landing follows the last of them.
	Lands bool `json:"lands,omitempty"`
	// Lingers is set for an autopilot that is in mission mode after a landing only if the mission made it, and never calls that mission complete.
	Lingers bool `json:"lingers,omitempty"`
	// Stored counts the autopilot's items, and Digest stands for them as they were read back.
	Stored int    `json:"stored"`
	Digest string `json:"digest"`
}

// Count is the number of items.
func (m *Mission) Count() int {
	if m.Route == nil {
		return 0
	}
	return len(m.Route.Waypoints)
}

// Current is the item being flown to, or the last once all are behind.
func (m *Mission) Current() int { return min(m.Behind+1, m.Count()) }

// LeftOutCount counts the items that a caller skipped.
func (m *Mission) LeftOutCount() (n int) {
	for _, run := range m.LeftOut {
		n += run[1] - run[0] + 1
	}
	return n
}

// Open reports whether the mission can still be carried on.
func (m *Mission) Open() bool { return m.Route != nil && m.Status != Done && !m.Closed }

// Log adds an event.
func (m *Mission) Log(event string, args ...any) {
	m.Events = append(slices.Clone(m.Events[max(len(m.Events)-keptEvents+1, 0):]), fmt.Sprintf(event, args...))
	m.EventCount++
	m.Revision++
}

// Become changes the status, and logs why.
func (m *Mission) Become(status Status, why string) {
	m.Status, m.Why = status, why
	m.Log("%s: %s", status, why)
}

// Listing is what an autopilot says of its stored mission unasked. ArduCopter gives no ID.
type Listing struct {
	Total int
	ID    uint32
}
