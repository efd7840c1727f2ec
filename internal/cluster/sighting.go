package cluster

import (
	"cmp"
	"context"
	"time"

	"mavgate/internal/airspace"
	"mavgate/internal/cluster/access"
	"mavgate/internal/lifetime"
)

// maxSightedLegs keeps a sighting small. A longer reservation is read from the stream.
const maxSightedLegs = 16

// sightings is what a node tells the others several times a second. It is not stored, and needs no hub.
type sightings struct {
	header
	Run string `json:"run"`
	// Knows is how much of the airspace stream the node has taken in.
	Knows    mark                `json:"knows"`
	Vehicles map[string]sighting `json:"vehicles"`
}

type sighting struct {
	At          airspace.Point        `json:"at"`
	Revision    uint64                `json:"revision"`
	Reservation *airspace.Reservation `json:"reservation,omitempty"`
	// Knows stands in for the node's while the reservation is left out: what the vehicle took before then is in the stream.
	Knows *mark `json:"knows,omitempty"`
}

// otherVehicle is the latest word of another node's vehicle, from the stream or from a sighting.
type otherVehicle struct {
	holding
	heard time.Time
	knows mark
	// abridged is set when its last sighting left the reservation to the stream.
	abridged bool
	// silent is set when it is not heard although NATS is. To a node that is itself cut off, the others stay as they were.
	silent bool
}

// learn takes in an entry of the ledger.
func (s *sky) learn(id string, h holding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	other := s.others[id]
	switch {
	case s.own[id] != nil:
		s.inherit(id, h)
		return
	case h.Left && !h.unreadable:
		delete(s.others, id)
		s.table.Remove(id)
		return
	case other == nil || other.Run != h.Run:
		other = &otherVehicle{holding: h, heard: time.Now()}
		s.others[id] = other
	case h.Revision >= other.Revision:
		other.holding = h
	}
	other.unreadable = h.unreadable
	s.show(other)
}

func (s *sky) show(other *otherVehicle) {
	switch r := other.Reservation; {
	case r == nil:
	case other.silent:
		s.table.Report(r.Stranded())
	default:
		s.table.Report(*r)
	}
}

// hear takes in a node's sightings, of those vehicles that the ledger gives to that run.
func (s *sky) hear(node string, data []byte) {
	var m sightings
	if _, err := decode(data, &m); err != nil || m.Run == s.node.identity.Run {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if node == s.node.Credential.Name {
		s.twinHeard = time.Now()
		return
	}
	if m.Knows.Epoch == s.known.Epoch && m.Knows.Seq > s.known.Seq {
		kick(s.stale)
	}
	for id, seen := range m.Vehicles {
		other := s.others[id]
		if other == nil || other.Node != node || other.Run != m.Run || !usable(id, seen.Reservation) {
			continue
		}
		other.heard, other.knows, other.silent = time.Now(), *cmp.Or(seen.Knows, &m.Knows), false
		other.abridged = seen.Reservation == nil
		if seen.Reservation != nil && seen.Revision > other.Revision {
			other.Reservation, other.Revision = seen.Reservation, seen.Revision
		} else if other.Reservation != nil {
			moved := *other.Reservation
			moved.At = seen.At
			other.Reservation = &moved
		}
		s.show(other)
	}
}

// broadcast sends sightings, and notices the vehicles whose own have stopped.
func (s *sky) broadcast(ctx context.Context) {
	n := s.node
	for {
		m, flying := s.look(n.conn.IsConnected())
		if m != nil {
			_ = send(n.conn, access.Near+n.Credential.Name, m) // the next one says more
		}
		interval := 2 * n.timing.beat
		if flying {
			interval = n.timing.beat / 2
		}
		if !lifetime.PauseOr(ctx, interval, s.news) {
			return
		}
	}
}

// look gives no sightings for a run that has no seat, or two such runs would keep each other from taking it.
func (s *sky) look(connected bool) (m *sightings, flying bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !connected {
		s.listening = time.Time{}
	} else if s.listening.IsZero() || s.stalled() {
		s.listening = time.Now()
	}
	s.looked = time.Now()
	for _, other := range s.others {
		if !other.silent && s.read.Sub(other.heard) > s.node.timing.life {
			other.silent = true
			s.show(other)
		}
	}
	if !s.seated {
		return nil, false
	}
	m = &sightings{header: ownHeader(), Run: s.node.identity.Run, Knows: s.known, Vehicles: map[string]sighting{}}
	for id, v := range s.own {
		if v.latest == nil {
			continue
		}
		if v.inherited != nil && !v.asking { // the gate says nothing of a vehicle at rest
			s.keep(*v.reported)
		}
		r := v.latest
		seen := sighting{At: r.At, Revision: v.revision}
		if !v.asking && len(r.Legs)+len(r.Wanted) <= maxSightedLegs {
			seen.Reservation = r
		} else {
			seen.Knows = new(v.vouched)
		}
		m.Vehicles[id], flying = seen, flying || v.asking || !parked(r)
	}
	return m, flying
}
