package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"mavgate/internal/airspace"
	"mavgate/internal/fault"
	"mavgate/internal/lifetime"
)

// sky is a node's [airspace.Registry]. Everything but Reserve answers from its table, and so never waits for NATS.
type sky struct {
	node  *Node
	table airspace.Table
	// turn's one slot guards ledger, and is held while JetStream is asked.
	turn   chan struct{}
	ledger ledger
	// stale asks for the ledger to be brought up to date, and news for a sighting to go out.
	stale, news chan struct{}

	mu     sync.Mutex
	own    map[string]*ownVehicle
	others map[string]*otherVehicle
	// known is how much of the ledger the table holds, and read is when that was last the whole.
	known mark
	read  time.Time
	// trouble says why no airspace can be had, and seated that the ledger names this run for all its vehicles.
	trouble *fault.Fault
	seated  bool
	// twinHeard is when another run with this node's name last spoke, and listening since when it would have been heard.
	twinHeard, listening time.Time
	// looked is when a sighting was last due, which is every two beats at least.
	looked time.Time
}

// mark is a place in the airspace stream.
type mark struct {
	Epoch int64  `json:"epoch"`
	Seq   uint64 `json:"seq"`
}

func (m mark) covers(other mark) bool { return m.Epoch == other.Epoch && m.Seq >= other.Seq }

type ownVehicle struct {
	// reported is the gate's last word, and latest is that with what is inherited.
	reported, latest *airspace.Reservation
	revision         uint64
	inherited        *inheritance
	// vouched is how much of the ledger was known when that last held all the vehicle's room.
	vouched mark
	// asking is set while the ledger may hold more than latest does.
	asking bool
}

func newSky(n *Node) *sky {
	s := &sky{node: n, turn: make(chan struct{}, 1), ledger: newLedger(n.js, n.timing), stale: make(chan struct{}, 1), news: make(chan struct{}, 1),
		own: map[string]*ownVehicle{}, others: map[string]*otherVehicle{}, trouble: noAirspace("it has not reached NATS yet")}
	for _, id := range n.Vehicles {
		s.own[id] = &ownVehicle{}
	}
	return s
}

func noAirspace(why string) *fault.Fault {
	return fault.New(NoAirspace, "try again shortly; hold, land and return_to_launch still work",
		"the node cannot agree on airspace with the rest of the fleet, and so takes none: %s", why)
}

// Report implements [airspace.Registry].
func (s *sky) Report(r airspace.Reservation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keep(r)
}

// Claim implements [airspace.Registry].
func (s *sky) Claim(r airspace.Reservation) *airspace.Conflict {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.table.Claim(r)
	if c == nil {
		s.keep(r)
		kick(s.news)
		kick(s.stale)
	}
	return c
}

// Near implements [airspace.Registry].
func (s *sky) Near(r airspace.Reservation) []airspace.Reservation { return s.table.Near(r) }

func (s *sky) keep(r airspace.Reservation) {
	v := s.own[r.Vehicle]
	if v.inherited != nil && v.inherited.spent(&r, s.node.timing.silence) {
		v.inherited = nil
	}
	v.reported, v.latest = &r, v.inherited.added(r)
	v.revision++
	s.table.Report(*v.latest)
}

// Reserve implements [airspace.Registry]. It takes three steps. The stream stores r only if nothing has been written since
// r was checked. Then each node whose way home r crosses must have seen it, since one that is cut off returns by what it knows.
// Last, r must be clear of any return that began before that.
func (s *sky) Reserve(ctx context.Context, r airspace.Reservation) error {
	if !s.node.conn.IsConnected() {
		return noAirspace(s.node.whyAway())
	}
	patient, cancel := context.WithTimeout(ctx, 2*s.node.timing.request) // within the gate's own patience
	defer cancel()
	s.setAsking(r.Vehicle, true)
	defer s.setAsking(r.Vehicle, false)
	stored, err := s.store(patient, r)
	if err == nil {
		err = s.awaitWitnesses(patient, r, stored)
	}
	if err == nil {
		c := s.Claim(r)
		if c == nil {
			return nil
		}
		err = c
	}
	s.withdraw(r.Vehicle)
	_, conflict := errors.AsType[*airspace.Conflict](err)
	_, worded := errors.AsType[*fault.Fault](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case conflict || worded:
		return err
	}
	return noAirspace(explain(err))
}

func (s *sky) setAsking(vehicle string, asking bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.own[vehicle].asking = asking
}

// withdraw goes back to what the vehicle held before it asked.
func (s *sky) withdraw(vehicle string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.restore(vehicle)
	kick(s.stale)
}

// restore puts into the table what one of the node's own vehicles holds.
func (s *sky) restore(vehicle string) {
	switch v := s.own[vehicle]; {
	case v.reported != nil:
		s.keep(*v.reported)
	case v.inherited != nil:
		s.table.Report(v.inherited.Stranded())
	default:
		s.table.Remove(vehicle)
	}
}

func (s *sky) takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case s.turn <- struct{}{}:
		return func() { <-s.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// store tries until it has won or met a conflict. A server that has just failed costs one try.
func (s *sky) store(ctx context.Context, r airspace.Reservation) (mark, error) {
	done, err := s.takeTurn(ctx)
	if err != nil {
		return mark{}, err
	}
	defer done()
	for try := 1; ; try++ {
		if err = s.catchUp(ctx); err == nil {
			h, refusal := s.judge(r)
			if refusal != nil {
				return mark{}, refusal
			}
			var seq uint64
			if seq, err = s.ledger.put(ctx, r.Vehicle, h, true); err == nil {
				s.advance()
				s.vouch(r.Vehicle)
				kick(s.news)
				return mark{s.ledger.epoch, seq}, nil
			}
		}
		if fault.Is(err, Twin) || fault.Is(err, WrongVersion) || !lifetime.Pause(ctx, rand.N(time.Duration(try)*s.node.timing.beat/25)) {
			return mark{}, err
		}
	}
}

// judge checks r against all that is known, and gives the entry that would store it.
func (s *sky) judge(r airspace.Reservation) (holding, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, other := range s.others {
		if other.unreadable {
			return holding{}, fault.New(NoAirspace, "the operator must restart that vehicle's node, or revoke it; hold, land and return_to_launch still work",
				"the reservation of %.40s cannot be read, so no airspace is known to be free", id)
		}
	}
	v := s.own[r.Vehicle]
	whole := v.inherited.added(r)
	if c := s.table.Claim(*whole); c != nil {
		return holding{}, c
	}
	if c := s.crossing(r, func(other *otherVehicle) bool { return other.silent }); c != nil {
		return holding{}, c
	}
	v.revision++
	return s.node.holding(whole, v.revision), nil
}

// awaitWitnesses ends with all in the table that the witnesses took before they knew of r.
func (s *sky) awaitWitnesses(ctx context.Context, r airspace.Reservation, stored mark) error {
	for {
		s.mu.Lock()
		c := s.crossing(r, func(other *otherVehicle) bool { return !other.knows.covers(stored) })
		inStream := s.crossing(r, func(other *otherVehicle) bool { return other.abridged }) != nil
		s.mu.Unlock()
		switch {
		case c == nil && inStream:
			return s.reread(ctx)
		case c == nil:
			return nil
		case !lifetime.Pause(ctx, s.node.timing.beat/25):
			return c
		}
	}
}

func (s *sky) reread(ctx context.Context) error {
	done, err := s.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	return s.catchUp(ctx)
}

// crossing gives r's conflict with what one of the chosen vehicles may do by itself.
func (s *sky) crossing(r airspace.Reservation, chosen func(*otherVehicle) bool) *airspace.Conflict {
	var reaches []airspace.Reservation
	for _, other := range s.others {
		if o := other.Reservation; o != nil && !parked(o) && chosen(other) {
			reaches = append(reaches, unattended(o))
		}
	}
	return airspace.Check(r, reaches)
}

// unattended is all the room that a vehicle may use with no word to anyone. Its node picks a return's height by what it knows.
func unattended(r *airspace.Reservation) airspace.Reservation {
	const lowest, highest = -1e4, 1e5
	s := r.Stranded()
	s.Legs, s.Doing = slices.Clone(s.Legs), "out of contact, and may land or fly home at any time"
	for i := range s.Legs {
		s.Legs[i].Low, s.Legs[i].High = lowest, highest
	}
	return s
}

func parked(r *airspace.Reservation) bool { return r.Grounded && len(r.Wanted) == 0 && !r.Moving }
