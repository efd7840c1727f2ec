package transport

import (
	"fmt"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// Branch is the part of l that belongs to one MAVLink system, as an endpoint for a link of its own. It gets that system's
// frames, and those of radios and ADS-B receivers; what it sends goes to the peers that the system has been heard from.
// l must have been opened with Options.Shared. It checks and makes the signatures, so a branch needs no key.
func (l *Link) Branch(system uint8) Endpoint { return branch{l, system} }

type branch struct {
	trunk  *Link
	system uint8
}

// twig is an open branch. The trunk's lock guards route, which is the peer that it was last heard from.
type twig struct {
	link      *Link
	peer      *peer
	route     *peer
	autopilot mavlink.Address
}

func (b branch) String() string { return b.trunk.endpoint.String() }

func (b branch) start(l *Link) error {
	t := &twig{link: l, autopilot: mavlink.Address{System: b.system, Component: mav.MAV_COMP_ID_AUTOPILOT1}}
	t.peer = &peer{patient: true, write: func(frame []byte) {
		if f, ok := mavlink.Parse(frame); ok {
			_ = b.trunk.pass(f, t) // the same as a loss on the way
		}
	}}
	l.attach(t.peer)
	b.trunk.mu.Lock()
	defer b.trunk.mu.Unlock()
	if b.trunk.twigs[b.system] != nil {
		t.peer.outbox.close()
		return fmt.Errorf("two vehicles are system %d; give each autopilot an id of its own", b.system)
	}
	b.trunk.twigs[b.system] = t
	return nil
}

// fanOut hands a frame to its branch. A branch's lock is taken after its trunk's, and never the other way round.
func (l *Link) fanOut(from *peer, f mavlink.Frame) {
	if t := l.twigs[f.Source.System]; t != nil {
		t.route = from
		t.take(f)
	} else if f.MsgID == mav.MsgRadioStatus || f.MsgID == mav.MsgAdsbVehicle {
		for _, t := range l.twigs {
			if t.route == from {
				t.take(f)
			}
		}
	}
}

func (t *twig) take(f mavlink.Frame) {
	t.link.mu.Lock()
	defer t.link.mu.Unlock()
	if !t.link.closed {
		t.link.stats.BytesIn += uint64(len(f.Raw))
		t.link.accept(t.peer, f)
	}
}

// routes reports whether p is the way to some branch's system.
func (l *Link) routes(p *peer) bool {
	for _, t := range l.twigs {
		if t.route == p {
			return true
		}
	}
	return false
}
