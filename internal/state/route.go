package state

import "mavgate/internal/geo"

// MaxItems is the most waypoints that a mission may have.
const MaxItems = 10000

// Camera is what the camera does on arrival at a waypoint.
type Camera string

// The camera's actions.
const (
	Photo      Camera = "photo"
	StartVideo Camera = "start_video"
	StopVideo  Camera = "stop_video"
)

// Waypoint is one item of a mission: a point, how to fly there, and what to do on arrival.
type Waypoint struct {
	Point
	// Speed holds from the leg to this point on; nil keeps that of the leg before.
	Speed *geo.Speed `json:"speed_m_s,omitempty"`
	// Heading is where the nose points on the leg to this point; nil leaves it to the autopilot.
	Heading *geo.Degrees `json:"yaw_deg,omitempty"`
	// Hold is the seconds to hover on arrival, before the camera acts.
	Hold   float64 `json:"hold_s,omitempty"`
	Camera Camera  `json:"camera,omitempty"`
	// PhotoEvery has the camera fire at this spacing from here on; 0 stops that, and nil changes nothing.
	PhotoEvery *geo.Meters `json:"photo_every_m,omitempty"`

	// Item is set by the gate: the number in the mission from 1, or 0 for a point that the gate added.
	Item int `json:"item,omitempty"`
	// Stop is set by the gate where the vehicle must come to rest before it flies on.
	Stop bool `json:"-"`
}

// Ending is what a mission does after its last waypoint.
type Ending string

// The endings.
const (
	EndHold   Ending = "hold"
	EndReturn Ending = "return"
	EndLand   Ending = "land"
)

// Route is a whole mission. From the ground, it begins with a climb straight up to its first waypoint's height.
type Route struct {
	Waypoints []Waypoint `json:"waypoints"`
	Ending    Ending     `json:"ending"`
	// Partial is set for a pattern of which a zone has cut a part out.
	Partial bool `json:"partial,omitempty"`
}
