package airspace

import (
	"context"
	"fmt"
	"slices"

	"mavgate/internal/geo"
)

// MaxLegs bounds each list of legs in a reservation, which keeps one under 400 KB as JSON. Most have two or three.
const MaxLegs = 1024

// Reservation is the room that one aircraft holds. It is immutable once it has been handed on.
type Reservation struct {
	Vehicle string `json:"vehicle"`
	// Separation is how far it is kept from others. Of two, the larger holds.
	Separation geo.Meters `json:"separation_m"`
	// At is where it was last seen.
	At Point `json:"at"`
	// Legs is where it may get to with no further command.
	Legs []Leg `json:"legs"`
	// Wanted is the corridor of a command that is on its way, and Goal is where that ends.
	Wanted []Leg `json:"wanted,omitempty"`
	Goal   Point `json:"goal,omitzero"`

	// Home is where a return ends, and Returns the least height that the autopilot's own flies at.
	Home    Point    `json:"home"`
	Returns geo.AMSL `json:"returns_amsl_m"`

	// Doing words it for a refusal, as in "drone2 is hovering".
	Doing    string `json:"doing"`
	Grounded bool   `json:"grounded,omitempty"`
	// Moving is set while its room will come free by itself.
	Moving bool `json:"moving,omitempty"`
	// Unchecked is set when it holds room that it was not granted: it is out of contact, or a pilot, a failsafe or an emergency flies it.
	Unchecked bool `json:"unchecked,omitempty"`
}

// Held is all of its legs.
func (r *Reservation) Held() []Leg {
	if len(r.Wanted) == 0 {
		return r.Legs
	}
	return slices.Concat(r.Legs, r.Wanted)
}

// Stranded is r for an aircraft that nobody hears. It may stop anywhere on its way, and then come down or fly straight home.
func (r *Reservation) Stranded() Reservation {
	const mostPieces = 16
	s := *r
	s.Legs, s.Wanted, s.Doing, s.Unchecked, s.Moving = r.Held(), nil, "out of contact", true, false
	if r.Grounded && len(r.Wanted) == 0 && !r.Moving {
		s.Unchecked = false
		return s
	}
	var more []Leg
	for _, l := range Condensed(s.Legs, mostPieces) {
		down, home := l, l
		down.Low = min(l.Low, r.Home.AMSL)
		home.Low, home.High = max(l.Low, r.Returns), max(l.High, r.Returns)
		down.High = home.High
		pad := down
		pad.From, pad.To = r.Home.LatLon, r.Home.LatLon
		more = append(append(more, down, pad), Fan(home, r.Home.LatLon)...)
	}
	s.Legs = slices.Concat(more, Condensed(s.Legs, MaxLegs-len(more)))
	return s
}

// Conflict is the reason why a corridor cannot be had.
type Conflict struct { //nolint:errname // it is a finding first, and an error only from a registry
	With Reservation
	// Ours and Theirs are the legs that come too close.
	Ours, Theirs Leg
	Separation   geo.Meters
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("the way comes within %g m of the airspace of %s, which is %s", c.Separation, c.With.Vehicle, c.With.Doing)
}

// Check gives the first conflict of r's Wanted legs with what the others hold, or nil. One of the same vehicle is passed over.
func Check(r Reservation, others []Reservation) *Conflict {
	for i := range others {
		if other := &others[i]; other.Vehicle != r.Vehicle {
			if c := r.against(other); c != nil {
				return c
			}
		}
	}
	return nil
}

func (r *Reservation) against(other *Reservation) *Conflict {
	separation, held := max(r.Separation, other.Separation), other.Held()
	boxes := make([]box, len(held))
	for i := range held {
		boxes[i] = boxOf(held[i : i+1])
	}
	for i, ours := range r.Wanted {
		reach := boxOf(r.Wanted[i : i+1]).grown(separation)
		for j, theirs := range held {
			if !reach.misses(boxes[j]) && !(ours.Gap(theirs) >= separation) && !r.escapes(ours, theirs, other) {
				return &Conflict{With: *other, Ours: ours, Theirs: theirs, Separation: separation}
			}
		}
	}
	return nil
}

// escapes reports whether an aircraft that is too close already gets away by this leg. It must end clearly further off,
// or a row of small steps would creep closer. Nothing takes off beside an aircraft that flies.
func (r *Reservation) escapes(ours, theirs Leg, other *Reservation) bool {
	const rounding, clearly geo.Meters = 0.05, 1
	now := Between(r.At, r.At).Distance(theirs)
	return (!r.Grounded || other.Grounded && len(other.Wanted) == 0) &&
		ours.Distance(theirs) >= now-rounding && Between(r.Goal, r.Goal).Distance(theirs) >= now+clearly
}

// Registry holds every aircraft's reservation. A [Table] serves one process. The gate makes one call at a time for each vehicle.
type Registry interface {
	// Reserve stores r if Check finds no conflict, in one atomic step across every user of the registry. It may block
	// until ctx ends. Its error is a *Conflict, or else says why no new airspace can be had now.
	Reserve(ctx context.Context, r Reservation) error
	// Claim is Reserve by what this process knows. It serves a landing or a return, and never blocks.
	Claim(r Reservation) *Conflict
	// Report stores r unchecked: a corridor that has shrunk, or what an aircraft does anyway. It never blocks.
	Report(r Reservation)
	// Near gives at least every reservation but r's own that could conflict with what r holds or wants. It never blocks.
	Near(r Reservation) []Reservation
}
