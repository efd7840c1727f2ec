package cluster

import (
	"context"
	"errors"
	"fmt"

	"mavgate/internal/cluster/access"
)

// Revoke ends a node's credential, unless one of its vehicles holds airspace. It goes by the stream and not by the hub's
// copy, which lags, and it takes each entry by a conditional write, so that no launch can slip in after the check.
func (h *Hub) Revoke(ctx context.Context, node string) error {
	roster := access.Roster{Dir: h.Dir}
	m, err := roster.Find(node)
	if err != nil {
		return err
	}
	l, taken := newLedger(h.js, h.timing), map[string]holding{}
	for err = errRaced; errors.Is(err, errRaced); {
		err = h.takeParked(ctx, &l, m, taken)
	}
	if err == nil {
		err = roster.Revoke(ctx, node)
	}
	for vehicle, was := range taken {
		if err == nil {
			h.noteRevoked(vehicle, l.entries[vehicle])
		} else if _, undone := l.put(ctx, vehicle, was, false); undone != nil {
			err = fmt.Errorf("%w; %s can take no airspace until the node is revoked and added again", err, vehicle)
		}
	}
	if err != nil {
		return err
	}
	return h.readRoster()
}

// takeParked marks the entries of m's vehicles as revoked, and keeps in taken what each was.
func (h *Hub) takeParked(ctx context.Context, l *ledger, m access.Member, taken map[string]holding) error {
	unknown := func(err error) error {
		return fmt.Errorf("the airspace is out of reach, so nothing shows that %s is on the ground: %s; try again, or add --force", m.Name, explain(err))
	}
	if err := l.refresh(ctx, func(string, holding) {}); err != nil {
		return unknown(err)
	}
	for _, id := range m.Vehicles {
		if l.entries[id].aloft() {
			return fmt.Errorf("%s is in the air or launching, or was when last heard, and the others would no longer keep clear of it; land it first, or add --force", id)
		}
	}
	for _, id := range m.Vehicles {
		if _, done := taken[id]; done {
			continue
		}
		was := l.entries[id]
		switch _, err := l.put(ctx, id, holding{identity: identity{User: m.User}, Node: m.Name, Left: true, Revoked: true}, false); {
		case errors.Is(err, errRaced):
			return err
		case err != nil:
			return unknown(err)
		}
		taken[id] = was
	}
	return nil
}

// freeRevoked gives up the ids and the room of credentials that have left the roster.
func (h *Hub) freeRevoked(ctx context.Context) {
	// The entries were read before the roster, so that none can be of a node too new for it.
	if h.readRoster() != nil {
		return
	}
	for vehicle, entry := range h.ledger.entries {
		h.mu.Lock()
		owner := h.owners[vehicle]
		h.mu.Unlock()
		if entry.Left && !entry.unreadable || owner != nil && (owner.User == entry.User || entry.User == "") {
			continue
		}
		freed := holding{identity: entry.identity, Node: entry.Node, Left: true, Revoked: true}
		if _, err := h.ledger.put(ctx, vehicle, freed, false); err == nil {
			h.noteRevoked(vehicle, freed)
		}
	}
}

func (h *Hub) noteRevoked(vehicle string, freed holding) {
	h.hold(vehicle, freed)
	h.Observer.Note(vehicle, "node.revoked", "the credential of its node has been revoked, and its airspace is free")
}
