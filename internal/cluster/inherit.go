package cluster

import (
	"slices"
	"time"

	"mavgate/internal/airspace"
	"mavgate/internal/geo"
)

// inheritance is the room that an earlier run of the node held for a vehicle. The autopilot flies on through a restart,
// to a goal that the new gate knows nothing of, so the room stands until the vehicle has come to rest.
type inheritance struct {
	airspace.Reservation
	// rests is where the vehicle has hovered since then.
	rests airspace.Point
	since time.Time
}

// inherit takes in the ledger's entry for one of the node's own vehicles. The caller has the lock.
func (s *sky) inherit(id string, h holding) {
	if h.Run == s.node.identity.Run {
		return
	}
	v := s.own[id]
	if v.inherited = nil; h.Reservation != nil && !h.Left {
		v.inherited = &inheritance{Reservation: *h.Reservation}
	}
	s.restore(id)
}

// spent takes the gate's word of the vehicle, and reports whether that is down, or has hovered in one place for long enough.
func (i *inheritance) spent(r *airspace.Reservation, enough time.Duration) bool {
	const drift geo.Meters = 1
	if parked(r) {
		return true
	}
	// One that is out of contact also stays where it was last seen.
	if r.Doing != "hovering" || r.Moving || r.Unchecked {
		i.since = time.Time{}
		return false
	}
	if i.since.IsZero() || r.At.Distance(i.rests) > drift {
		i.rests, i.since = r.At, time.Now()
	}
	return time.Since(i.since) > enough
}

// added is r with the inherited room, of which there may be none.
func (i *inheritance) added(r airspace.Reservation) *airspace.Reservation {
	if i != nil {
		const half = airspace.MaxLegs / 2
		r.Legs = slices.Concat(airspace.Condensed(r.Legs, half), airspace.Condensed(i.Held(), half))
	}
	return &r
}
