package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"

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
	l, taken := h.ledgerNow(), map[string]holding{}
	for err = errRaced; errors.Is(err, errRaced); {
		if err = l.refresh(ctx, func(string, holding) {}); err == nil {
			err = takeParked(ctx, l, m, taken)
		}
	}
	if _, aloft := errors.AsType[aloftError](err); err != nil && !aloft {
		err = fmt.Errorf("the airspace is out of reach, so nothing shows that %s is on the ground: %s; try again, or add --force", node, explain(err))
	}
	if err == nil {
		err = roster.Revoke(ctx, node)
	}
	if err != nil {
		if giveBack(context.WithoutCancel(ctx), l, taken) != nil {
			return fmt.Errorf("%w. It may get no airspace until it has been revoked and added again", err)
		}
		return err
	}
	for vehicle := range taken {
		h.noteRevoked(vehicle, l.entries[vehicle])
	}
	return h.readRoster()
}

// ledgerNow begins with what the hub has seen, which stands for a silent vehicle if the stream has been lost.
func (h *Hub) ledgerNow() *ledger {
	h.mu.Lock()
	defer h.mu.Unlock()
	l := newLedger(h.js, h.timing)
	maps.Copy(l.entries, h.held)
	return &l
}

// aloftError names a vehicle that holds airspace.
type aloftError string

func (vehicle aloftError) Error() string {
	return string(vehicle) + " is in the air or launching, or was when last heard, and the others would no longer keep clear of it; land it first, or add --force"
}

// takeParked marks the entries of m's vehicles as revoked. It first keeps in taken what each was, since a write that fails may be stored.
func takeParked(ctx context.Context, l *ledger, m access.Member, taken map[string]holding) error {
	for _, id := range m.Vehicles {
		if l.entries[id].aloft() {
			return aloftError(id)
		}
	}
	for _, id := range m.Vehicles {
		if _, tried := taken[id]; tried && l.entries[id].Revoked {
			continue
		}
		taken[id] = l.entries[id]
		if _, err := l.put(ctx, id, holding{identity: identity{User: m.User}, Node: m.Name, Left: true, Revoked: true}, false); err != nil {
			return err
		}
	}
	return nil
}

// giveBack undoes the marks of a revocation that failed.
func giveBack(ctx context.Context, l *ledger, taken map[string]holding) error {
	if len(taken) == 0 {
		return nil
	}
	err := l.refresh(ctx, func(string, holding) {})
	for vehicle, was := range taken {
		if err == nil && l.entries[vehicle].Revoked {
			_, err = l.put(ctx, vehicle, was, false)
		}
	}
	return err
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
