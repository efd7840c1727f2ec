package fence

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"mavgate/internal/geo"
)

const (
	// maxTurns is how many turning points one search considers.
	maxTurns = 1500
	// maxWork bounds one search, in edges of the fence visited.
	maxWork = 20e6
	// zoneWork is what a zone costs beside its edges, in the same unit.
	zoneWork = 4
	// maxBend is the sharpest turn at one point; a sharper corner gets several.
	maxBend = math.Pi / 6
	// maxSlant is the sine of the steepest angle between a useful leg and the
	// outline that it turns round. It is half of maxBend, and some to spare.
	maxSlant = 0.35
	// standOff keeps turning points clear of the margin after rounding to the wire's 1e-7°.
	standOff = 0.05
)

// Route finds a short way from one place to another, and returns the points to
// fly through, ending with to. Each leg passes CheckEscape, except that the
// last may come as near to a limit as to itself is, less 0.3 m.
//
// It is false when to is forbidden or there is no way. Its work is bounded, so
// it is also false in a maze of thousands of corners, and it may miss a gap
// that is less than a metre wider than the margins need.
func (f *Fence) Route(from, to geo.LatLon, margin geo.Meters) ([]geo.LatLon, bool) {
	start, goal := placeAt(from), placeAt(to)
	if _, bad := f.check(start, goal, margin, leeway{start: true, end: true}); !bad {
		return []geo.LatLon{to}, true
	}
	if c, _ := f.Clearance(to); c < 0 || !from.Valid() || !geo.Finite(margin) {
		return nil, false
	}
	// Outlines too detailed for one search are tried again with less detail, in metres.
	for _, tolerance := range []float64{0.25, 4, 32} {
		s := search{fence: f, margin: max(margin, 0), turns: []turn{{place: start}, {place: goal}}}
		complete := s.chooseTurns(tolerance)
		if route := s.run(); route != nil {
			return route, true
		}
		if complete && s.work < maxWork {
			break
		}
	}
	return nil, false
}

// turn is a node of the visibility graph.
type turn struct {
	place
	outward vec // the unit normal of the outline beside it; zero in the open
	reached bool
	via     int
}

// The first two turns of a search.
const (
	startTurn = iota
	goalTurn
)

// search is A* that tests a leg only when it is the best one left.
type search struct {
	fence  *Fence
	margin geo.Meters
	turns  []turn
	work   int
}

// chooseTurns takes the clear turning points that make the smallest detours,
// and reports whether that was all of them.
func (s *search) chooseTurns(tolerance float64) bool {
	start, goal := s.turns[startTurn].place, s.turns[goalTurn].place
	candidates := slices.Concat(s.waysOut(start), s.waysOut(goal))
	for _, z := range s.fence.shapes {
		candidates = z.appendTurns(candidates, float64(s.margin)*sphereShare+standOff, tolerance)
	}
	detour := func(t turn) float64 { return t.pos.sub(start.pos).length() + t.pos.sub(goal.pos).length() }
	slices.SortStableFunc(candidates, func(a, b turn) int { return cmp.Compare(detour(a), detour(b)) })
	for _, t := range candidates {
		if len(s.turns) == maxTurns || s.work > maxWork/2 {
			return false
		}
		if s.passes(t.place, t.place, leeway{}) {
			s.turns = append(s.turns, t)
		}
	}
	return true
}

// waysOut surrounds an end that is not clear, which may have no corner in sight.
func (s *search) waysOut(p place) []turn {
	c, _ := s.fence.Clearance(p.LatLon)
	if c >= s.margin {
		return nil
	}
	var turns []turn
	pl := planeAt(p)
	for _, times := range []float64{1.1, 2, 4} {
		for i := range 24 {
			offset := heading(float64(i) * math.Pi / 12).scale(times * float64(s.margin-c+1))
			turns = append(turns, turn{place: placeToward(pl.lift(offset))})
		}
	}
	return turns
}

func (s *search) passes(a, b place, allow leeway) bool {
	for _, z := range s.fence.shapes {
		s.work += zoneWork
		if z.surelyClear(a, b, s.margin) {
			continue
		}
		s.work += len(z.ring) + 25*zoneWork
		if _, bad := z.check(a, b, s.margin, allow); bad {
			return false
		}
	}
	return true
}

func (s *search) run() []geo.LatLon {
	var open hops
	s.reach(hop{to: startTurn}, &open)
	for len(open) > 0 && s.work < maxWork {
		h := heap.Pop(&open).(hop)
		allow := leeway{start: h.from == startTurn, end: h.to == goalTurn}
		if s.turns[h.to].reached || !s.passes(s.turns[h.from].place, s.turns[h.to].place, allow) {
			continue
		}
		s.reach(h, &open)
		if h.to == goalTurn {
			return s.route()
		}
	}
	return nil
}

// reach takes a hop, and queues those that could follow it on a shortest way.
func (s *search) reach(h hop, open *hops) {
	here := &s.turns[h.to]
	here.reached, here.via = true, h.from
	for i := range s.turns {
		next := &s.turns[i]
		leg := next.pos.sub(here.pos)
		length := leg.length()
		slant := max(math.Abs(leg.dot(here.outward)), math.Abs(leg.dot(next.outward)))
		if next.reached || slant > maxSlant*length && h.to != startTurn && i != goalTurn {
			continue
		}
		flown := h.flown + length
		heap.Push(open, hop{h.to, i, flown, flown + next.pos.sub(s.turns[goalTurn].pos).length()})
		s.work += 10 * zoneWork
	}
}

func (s *search) route() []geo.LatLon {
	var route []geo.LatLon
	for i := goalTurn; i != startTurn; i = s.turns[i].via {
		route = append(route, s.turns[i].LatLon)
	}
	slices.Reverse(route)
	return route
}

// hop is a leg between two turns.
type hop struct {
	from, to        int
	flown, estimate float64
}

// hops is a heap, with the lowest estimate on top.
type hops []hop

func (h hops) Len() int           { return len(h) }
func (h hops) Less(i, j int) bool { return h[i].estimate < h[j].estimate }
func (h hops) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *hops) Push(x any)        { *h = append(*h, x.(hop)) }

func (h *hops) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
