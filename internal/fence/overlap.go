package fence

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// circleSides makes a polygon that falls short of its circle by 0.03% of the radius.
	circleSides = 128
	// inset is how far within a zone common ground is sought, in metres, so that
	// zones which only share a border have none.
	inset = 0.02
	// namesShown bounds the list of zones in an error.
	namesShown = 5
)

// checkCommonGround refuses keep-in zones that no place satisfies together.
func checkCommonGround(shapes []*shape) error {
	keepIn := slices.DeleteFunc(slices.Clone(shapes), func(s *shape) bool { return !s.KeepIn })
	if len(keepIn) < 2 || overlap(keepIn) {
		return nil
	}
	var names []string
	for _, s := range keepIn[:min(len(keepIn), namesShown)] {
		names = append(names, fmt.Sprintf("%q", s.Name))
	}
	if len(keepIn) > namesShown {
		names = append(names, fmt.Sprintf("and %d more", len(keepIn)-namesShown))
	}
	return fmt.Errorf("the keep-in zones %s have no ground in common, and a vehicle must be inside all of them; "+
		"keep one, merge them, or mark those to be avoided as keep-out", strings.Join(names, ", "))
}

// overlap walks just inside every outline, since common ground is bordered by one of them.
func overlap(shapes []*shape) bool {
	common := &shapes[0].plane
	rings := make([]ring, len(shapes))
	for i, s := range shapes {
		if !common.covers(s.origin) {
			return false
		}
		for _, v := range s.outline() {
			rings[i] = append(rings[i], common.project(s.lift(v)))
		}
	}
	for _, r := range rings {
		for p, q := range r.edges() {
			t := newTrack(p, q)
			t.start = t.global(point{0, inset})
			if t.entersAll(rings) {
				return true
			}
		}
	}
	return false
}

func (s *shape) outline() ring {
	if !s.IsCircle() {
		return s.ring
	}
	r := make(ring, circleSides)
	for i := range r {
		r[i] = s.rim(2 * math.Pi * float64(i) / circleSides)
	}
	return r
}

// rim is a circle's limit in one direction, where geo.LatLon.Distance puts it.
func (s *shape) rim(angle float64) point {
	guess := heading(angle).scale(float64(s.Radius))
	measured := s.Centre.Distance(placeToward(s.lift(guess)).LatLon)
	return guess.scale(float64(s.Radius / measured))
}

// entersAll reports whether a stretch of the line through t is inside all rings, which run anticlockwise.
func (t track) entersAll(rings []ring) bool {
	type crossing struct {
		x    float64
		step int
	}
	var crossings []crossing
	for _, r := range rings {
		before := len(crossings)
		q := t.local(r[len(r)-1])
		for _, v := range r {
			p := q
			q = t.local(v)
			if x, ok := intercept(p, q); ok {
				crossings = append(crossings, crossing{x, cmp.Compare(p.y, q.y)})
			}
		}
		if len(crossings) == before {
			return false
		}
	}
	slices.SortFunc(crossings, func(a, b crossing) int { return cmp.Compare(a.x, b.x) })
	depth := 0
	for i, c := range crossings[:len(crossings)-1] {
		depth += c.step
		if depth == len(rings) && crossings[i+1].x-c.x > inset {
			return true
		}
	}
	return false
}
