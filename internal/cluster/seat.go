package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"mavgate/internal/airspace"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/lifetime"
)

// keepUp holds the ledger and this node's entries in it up to date.
func (s *sky) keepUp(ctx context.Context) {
	t := s.node.timing
	for lifetime.Pause(ctx, t.beat/10) {
		s.sync(ctx)
		lifetime.PauseOr(ctx, 2*t.beat, s.stale)
	}
}

func (s *sky) sync(ctx context.Context) {
	done, err := s.takeTurn(ctx)
	if err != nil {
		return
	}
	defer done()
	if s.catchUp(ctx) != nil {
		return
	}
	for _, id := range s.node.Vehicles {
		s.mu.Lock()
		v := *s.own[id]
		s.mu.Unlock()
		switch stored := s.ledger.entries[id]; {
		case v.asking && stored.Revision != v.revision:
			continue
		case !v.asking && v.latest != nil && (stored.Reservation == nil || differ(stored.Reservation, v.latest)):
			if _, err := s.ledger.put(ctx, id, s.node.holding(v.latest, v.revision), false); err != nil {
				return // the next round tries again
			}
		}
		s.vouch(id)
	}
	s.advance()
}

// vouch notes that the ledger holds all of a vehicle's room. The caller has the turn.
func (s *sky) vouch(vehicle string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.own[vehicle].vouched = s.known
}

// differ reports whether the stream must hear of a change. Progress along a leg goes only into sightings: the stored
// leg holds it, and every write makes other nodes' reservations start over.
func differ(stored, now *airspace.Reservation) bool {
	const slack geo.Meters = 1
	moved := func(a, b airspace.Leg) bool {
		return a.To.Distance(b.To) > slack || b.From.DistanceToLeg(a.From, a.To) > slack ||
			max(a.Low.Over(b.Low), b.High.Over(a.High), b.Wide-a.Wide, b.Tall-a.Tall) > slack
	}
	return stored.Grounded != now.Grounded || stored.Moving != now.Moving || stored.Unchecked != now.Unchecked ||
		stored.Home.Distance(now.Home) > slack || geo.Abs(stored.Returns.Over(now.Returns)) > slack ||
		!slices.EqualFunc(stored.Held(), now.Held(), func(a, b airspace.Leg) bool { return !moved(a, b) })
}

// catchUp reads the ledger, and makes sure that it names this run. The caller has the turn.
func (s *sky) catchUp(ctx context.Context) (err error) {
	if !s.node.conn.IsConnected() {
		err = noAirspace(s.node.whyAway())
	} else if err = s.ledger.refresh(ctx, s.learn); err == nil {
		s.advance()
		err = s.sit(ctx)
	}
	if ctx.Err() != nil || errors.Is(err, errRaced) {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	f, worded := errors.AsType[*fault.Fault](err)
	if err != nil && !worded {
		f = noAirspace(explain(err))
	}
	// Being cut off changes nothing about whose the vehicles are.
	if err == nil || f.Rule != NoAirspace {
		s.seated, s.trouble = err == nil, f
	} else if s.trouble == nil || s.trouble.Rule != Twin {
		s.trouble = f
	}
	return err
}

func (s *sky) advance() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known, s.read = mark{s.ledger.epoch, s.ledger.seen}, time.Now()
}

// sit writes this run's name into the entry of each of its vehicles, if none belongs to another.
func (s *sky) sit(ctx context.Context) error {
	n := s.node
	vacant := slices.DeleteFunc(slices.Clone(n.Vehicles), func(id string) bool {
		h := s.ledger.entries[id]
		return h.identity == n.identity && !h.Left && !h.unreadable && h.seq != 0
	})
	for _, id := range vacant {
		if err := s.mayTake(id, s.ledger.entries[id]); err != nil {
			return err
		}
	}
	for _, id := range vacant {
		// What an earlier run held stands; see [inheritance].
		if _, err := s.ledger.put(ctx, id, n.holding(s.ledger.entries[id].Reservation, 0), false); err != nil {
			return err
		}
	}
	return nil
}

func (s *sky) mayTake(id string, h holding) error {
	n := s.node
	s.mu.Lock()
	defer s.mu.Unlock()
	switch quiet := 4 * n.timing.beat; {
	case h.Revoked && h.User == n.identity.User:
		return fault.New(Twin, "make a new one with mavgate node add", "the credential of node %s has been revoked", n.Credential.Name)
	case h.Left || h.Run == "" || h.identity == n.identity:
		return nil
	case h.User != n.identity.User:
		return noAirspace("the hub has not yet taken " + id + " from the credential that had it before")
	case h.Folder != n.identity.Folder:
		return twinFault(n.Credential.Name, id, "from another state folder")
	case time.Since(s.twinHeard) < quiet:
		return twinFault(n.Credential.Name, id, "from a copy of this state folder")
	case s.listening.IsZero() || s.stalled() || time.Since(s.listening) < quiet:
		return noAirspace("it has just restarted, and is making sure that its earlier run has ended")
	}
	return nil
}

// stalled reports whether this process has been held up, and so may not have read what a twin said.
func (s *sky) stalled() bool { return time.Since(s.looked) > 3*s.node.timing.beat }

func twinFault(node, vehicle, where string) *fault.Fault {
	return fault.New(Twin, "give each aircraft a credential of its own with mavgate node add; if the other is gone for good, run mavgate node revoke "+node+" first",
		"two vehicles are called %s: the credential of node %s is in use already, %s", vehicle, node, where)
}

// leave frees this node's ids and room, and reports whether it has.
func (s *sky) leave(ctx context.Context) bool {
	done, err := s.takeTurn(ctx)
	if err != nil {
		return false
	}
	defer done()
	if s.catchUp(ctx) != nil {
		return false
	}
	for _, id := range s.node.Vehicles {
		h := s.node.holding(nil, 0)
		h.Left = true
		if _, err := s.ledger.put(ctx, id, h, false); err != nil {
			return false
		}
	}
	return true
}

func (s *sky) standing() (seated bool, trouble *fault.Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seated, s.trouble
}
