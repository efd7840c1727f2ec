package state

import (
	"time"

	"mavgate/internal/geo"
)

// Arming is the history of the present or latest arming.
type Arming struct {
	// Count rises each time the vehicle is seen to arm.
	Count int
	// Since is the vehicle's clock at that moment.
	Since time.Duration
	Flown bool
	// TimedOut is set when the autopilot's idle timer ended it, and no person or command.
	TimedOut bool
}

// Owner is who has the aircraft.
type Owner string

// The owners, from the pilot down. The zero Owner leaves the aircraft to agents.
const (
	Agents   Owner = ""
	Pilot    Owner = "pilot"
	Failsafe Owner = "failsafe"
	Monitor  Owner = "monitor"
	Operator Owner = "operator"
)

// Ownership says who has the aircraft, and how they got it.
type Ownership struct {
	By  Owner
	Why string
	// Acted is set when the owner changed the mode. A failsafe may only raise its flag.
	Acted bool
	// Takeovers counts the times that the aircraft was taken from us.
	Takeovers int
}

// Status is how far an order or a mission has come.
type Status string

// The statuses. An order is running, done, failed or interrupted; a mission is never interrupted, but paused or aborted.
const (
	None        Status = "none"
	Running     Status = "running"
	Done        Status = "done"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	Paused      Status = "paused"
	Aborted     Status = "aborted"
)

// Point is a place at a height above the launch point.
type Point struct {
	geo.LatLon
	Height geo.AboveHome `json:"relative_altitude_m"`
}

// Apart is the straight distance to q, heights included.
func (p Point) Apart(q Point) geo.Meters {
	return geo.Hypot(p.Distance(q.LatLon), p.Height.Over(q.Height))
}

// Order is the latest command that takes time, as judged from telemetry.
type Order struct {
	// ID rises with each order; 0 is none.
	ID     int
	Name   string
	Status Status
	// Detail says in a sentence where things stand.
	Detail string
	// Fraction is how much of it is behind us, from 0 to 1.
	Fraction  float64
	TakingOff bool
	// Goal and Heading are where the order leaves the vehicle, when it names them.
	Goal    *Point
	Heading *geo.Degrees
	// Aim is the place that the vehicle is flying at now, and will slow down for. Pace is the speed asked for on the way there, or 0.
	Aim       *geo.LatLon
	Pace      geo.Speed
	Returning bool
	// Landing is set while a mission comes down on its last item.
	Landing bool
	// Streams is set while mavgate steers with a stream of setpoints, in whatever mode takes them.
	Streams bool
	// Object is the id of what a search found, or of what an approach came to.
	Object string

	// By is who gave it. For the monitor and the operator, Why says why, and Replaced names the agent's order that it cut short.
	By            Owner
	Why, Replaced string
}

// Alert is something that happened which a caller must know.
type Alert struct {
	// ID rises with each alert.
	ID      int
	At      time.Time
	Kind    string
	Message string
}
