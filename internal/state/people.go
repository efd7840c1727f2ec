package state

import (
	"time"

	"mavgate/internal/geo"
)

// PersonLasts is how long, by the vehicle's clock, a person counts as still there if nobody looks again: about a battery.
const PersonLasts = 30 * time.Minute

// People is where people have been seen.
type People struct {
	// Camera and Detector are set for a vehicle that has them.
	Camera, Detector bool
	// Distance is how far, over the ground, the operator wants motion to stay from them. 0 is no rule.
	Distance geo.Meters
	Seen     []Person
}

// Person is a detected person, however unsure the detector was.
type Person struct {
	ID    string
	At    geo.LatLon
	Error geo.Meters
	// Last is the vehicle's clock at the latest sighting.
	Last time.Duration
}

// Berth is how far to stay from where a person seems to be. The cap keeps a glimpse near the horizon from closing the whole field.
func (p People) Berth(who Person) geo.Meters { return p.Distance + min(who.Error, p.Distance) }
