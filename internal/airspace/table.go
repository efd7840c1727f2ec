package airspace

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// Table is a Registry in memory. A grid finds the neighbours, so the cost of a call does not grow with the fleet.
// The zero Table is empty and ready.
type Table struct {
	mu      sync.Mutex
	entries map[string]*entry
	grid    map[cell][]*entry
	// large are the entries that span too many cells.
	large []*entry
	// search numbers the searches, so that an entry in several cells is given once.
	search uint64
}

type entry struct {
	Reservation
	box   box
	span  span
	found uint64
}

func (r *Reservation) box() box { return boxOf(r.Held()).grown(r.Separation) }

// Reserve implements Registry.
func (t *Table) Reserve(_ context.Context, r Reservation) error {
	if c := t.Claim(r); c != nil {
		return c
	}
	return nil
}

// Claim implements Registry.
func (t *Table) Claim(r Reservation) *Conflict {
	b := r.box()
	t.mu.Lock()
	defer t.mu.Unlock()
	c := Check(r, t.near(r.Vehicle, b))
	if c == nil {
		t.put(r, b)
	}
	return c
}

// Report implements Registry.
func (t *Table) Report(r Reservation) {
	b := r.box()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.put(r, b)
}

// Near implements Registry. The list is sorted by name.
func (t *Table) Near(r Reservation) []Reservation {
	b := r.box()
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.near(r.Vehicle, b)
}

// Get gives one vehicle's reservation.
func (t *Table) Get(vehicle string) (Reservation, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.entries[vehicle]; e != nil {
		return e.Reservation, true
	}
	return Reservation{}, false
}

// Remove forgets a vehicle.
func (t *Table) Remove(vehicle string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.entries[vehicle]; e != nil {
		t.unlist(e)
		delete(t.entries, vehicle)
	}
}

func (t *Table) put(r Reservation, b box) {
	if t.entries == nil {
		t.entries, t.grid = map[string]*entry{}, map[cell][]*entry{}
	}
	e, cells := t.entries[r.Vehicle], b.span()
	switch {
	case e == nil:
		e = &entry{span: cells}
		t.entries[r.Vehicle] = e
		t.list(e)
	case e.span != cells:
		t.unlist(e)
		e.span = cells
		t.list(e)
	}
	e.Reservation, e.box = r, b
}

func (t *Table) list(e *entry) {
	if e.span == (span{}) {
		t.large = append(t.large, e)
	}
	for c := range e.span.cells {
		t.grid[c] = append(t.grid[c], e)
	}
}

func (t *Table) unlist(e *entry) {
	same := func(other *entry) bool { return other == e }
	t.large = slices.DeleteFunc(t.large, same)
	for c := range e.span.cells {
		if t.grid[c] = slices.DeleteFunc(t.grid[c], same); len(t.grid[c]) == 0 {
			delete(t.grid, c)
		}
	}
}

func (t *Table) near(vehicle string, b box) (found []Reservation) {
	t.search++
	consider := func(entries ...*entry) {
		for _, e := range entries {
			if e.found != t.search && e.Vehicle != vehicle && !b.misses(e.box) {
				e.found, found = t.search, append(found, e.Reservation)
			}
		}
	}
	cells := b.span()
	if cells == (span{}) {
		for _, e := range t.entries {
			consider(e)
		}
	}
	consider(t.large...)
	for c := range cells.cells {
		consider(t.grid[c]...)
	}
	slices.SortFunc(found, func(a, b Reservation) int { return cmp.Compare(a.Vehicle, b.Vehicle) })
	return found
}
