package state

import "mavgate/internal/airspace"

// Airspace is what other aircraft use. The gate fills it in for a verdict and for the monitor, and only where it keeps aircraft apart.
type Airspace struct {
	// Own is the vehicle's reservation, with the corridor that is being judged as its Wanted.
	Own *airspace.Reservation
	// Others are those of the fleet nearby, and Traffic the room that is left to aircraft heard by their transponders.
	Others, Traffic []airspace.Reservation
}
