package fence

import (
	"math"
	"slices"

	"mavgate/internal/geo"
)

const (
	// wobble is how much nearer than its start a leg may come, so that noise in
	// the position does not refuse a move along a limit.
	wobble = 0.3
	// roundingShare and roundingFloor cover the error in a polygon's clearance.
	roundingShare = 2e-5
	roundingFloor = 1e-4
	// longLeg is the chord beyond which a leg is halved. A shorter leg with an
	// end that a zone's plane does not cover stays 3,000 km from that zone.
	longLeg = 3e6
	// sphereShare covers the difference between geo's great circles and the ellipsoid.
	sphereShare = 1.01
)

// shape is a zone made ready for checks.
type shape struct {
	Zone
	plane
	ring  ring    // anticlockwise; nil for a circle
	reach float64 // no part of the zone is farther from the plane's origin; NaN for a broken zone
}

func newShape(z Zone) *shape {
	s := &shape{Zone: z}
	if z.IsCircle() {
		s.plane, s.reach = planeAt(placeAt(z.Centre)), float64(z.Radius)*sphereShare
		return s
	}
	s.plane, s.ring, s.reach = flatten(z.Vertices)
	if s.ring.area() < 0 {
		slices.Reverse(s.ring)
	}
	return s
}

// flatten projects vertices onto the plane at the middle of their bounding box.
func flatten(vertices []geo.LatLon) (pl plane, r ring, reach float64) {
	positions := make([]vec, len(vertices))
	inf := math.Inf(1)
	low, high := vec{inf, inf, inf}, vec{-inf, -inf, -inf}
	for i, p := range vertices {
		v := placeAt(p).pos
		positions[i] = v
		low = vec{min(low.x, v.x), min(low.y, v.y), min(low.z, v.z)}
		high = vec{max(high.x, v.x), max(high.y, v.y), max(high.z, v.z)}
	}
	pl, r = planeAt(placeToward(low.add(high))), make(ring, len(vertices))
	for i, v := range positions {
		r[i], reach = pl.project(v), max(reach, arc(v, pl.origin))
	}
	return pl, r, reach
}

// surelyClear is a cheap test that spares a distant keep-out zone the exact one.
func (s *shape) surelyClear(a, b place, margin geo.Meters) bool {
	if s.KeepIn {
		return false
	}
	chord, toZone := b.pos.sub(a.pos), s.origin.sub(a.pos)
	length2 := chord.dot(chord)
	if length2 > 0 {
		toZone = toZone.sub(chord.scale(min(max(toZone.dot(chord)/length2, 0), 1)))
	}
	bulge := length2 / (3 * equatorRadius) // of the leg over its chord, at most
	return toZone.length()-bulge-s.reach > float64(margin)*sphereShare+1
}

// contact is a place and its clearance from one zone.
type contact struct {
	at        place
	clearance geo.Meters
}

func (c contact) worse(d contact) contact {
	if d.clearance < c.clearance {
		return d
	}
	return c
}

func (s *shape) contact(p place) contact { return contact{p, s.clearance(p)} }

// clearance is never NaN, so that comparisons of it fail safe.
func (s *shape) clearance(p place) geo.Meters {
	switch {
	case math.IsNaN(p.pos.x + s.origin.x + s.reach):
		return geo.Meters(math.Inf(-1))
	case s.IsCircle() && s.KeepIn:
		return s.Radius - s.Centre.Distance(p.LatLon)
	case s.IsCircle():
		return s.Centre.Distance(p.LatLon) - s.Radius
	case !s.covers(p.pos):
		nearest := math.Inf(1)
		for _, v := range s.ring {
			nearest = min(nearest, arc(p.pos, s.lift(v)))
		}
		return s.signed(nearest, false)
	}
	at := s.project(p.pos)
	pass := s.ring.pass(newTrack(at, at))
	return s.signed(arc(p.pos, s.lift(pass.onRing)), pass.startsInside)
}

// signed turns a distance from a polygon's edge into a clearance.
func (s *shape) signed(distance float64, inside bool) geo.Meters {
	rounding := distance*roundingShare + roundingFloor
	if inside != s.KeepIn {
		distance = -distance
	}
	return geo.Meters(distance - rounding)
}

// approach is how a leg lies to one zone.
type approach struct {
	// worst is the nearest point of a legal leg, or else a forbidden point.
	worst contact
	// relapse is a forbidden point that follows a legal one, when relapses is set.
	relapse  contact
	relapses bool
}

func (s *shape) approach(a, b place) approach {
	chord := b.pos.sub(a.pos).length()
	switch {
	case chord > longLeg:
		return s.approachByHalves(a, b)
	case math.IsNaN(chord+s.reach) || !s.covers(a.pos) || !s.covers(b.pos) || s.IsCircle() && s.KeepIn:
		// No point of a leg is farther from a circle's centre than both its ends.
		return approach{worst: s.contact(a).worse(s.contact(b))}
	case s.IsCircle():
		nearest := placeToward(s.lift(point{}.nearestOn(s.project(a.pos), s.project(b.pos))))
		return approach{worst: s.contact(a).worse(s.contact(b)).worse(s.contact(nearest))}
	}
	return s.approachPolygon(a, b)
}

func (s *shape) approachByHalves(a, b place) approach {
	sum := a.pos.add(b.pos)
	if sum.length() < 1 { // every way between antipodes is straight
		lost := contact{b, geo.Meters(math.Inf(-1))}
		return approach{worst: lost, relapse: lost, relapses: true}
	}
	middle := placeToward(sum)
	first, second := s.approach(a, middle), s.approach(middle, b)
	if !first.relapses {
		first.relapse, first.relapses = second.relapse, second.relapses
	}
	first.worst = first.worst.worse(second.worst)
	return first
}

func (s *shape) approachPolygon(a, b place) approach {
	t := newTrack(s.project(a.pos), s.project(b.pos))
	pass := s.ring.pass(t)
	between := func(from, to float64) contact {
		c := s.contact(placeToward(s.lift(t.global(point{(from + to) / 2, 0}))))
		c.clearance = min(c.clearance, -roundingFloor)
		return c
	}
	startsLegal := pass.startsInside == s.KeepIn
	switch {
	case startsLegal && pass.crossings == 0:
		nearest := s.lift(pass.onTrack)
		return approach{worst: contact{placeToward(nearest), s.signed(arc(nearest, s.lift(pass.onRing)), s.KeepIn)}}
	case startsLegal:
		c := between(pass.first, pass.second).worse(s.contact(b))
		return approach{worst: c, relapse: c, relapses: true}
	}
	result := approach{worst: between(0, pass.first).worse(s.contact(a)).worse(s.contact(b))}
	if pass.crossings > 1 {
		result.relapse, result.relapses = between(pass.second, pass.second), true
	}
	return result
}

// leeway says which ends of a leg may be nearer to a limit than the margin.
type leeway struct {
	start bool // may even be forbidden
	end   bool
}

// check reports whether the leg breaks this zone, and where.
func (s *shape) check(a, b place, margin geo.Meters, allow leeway) (contact, bool) {
	leg := s.approach(a, b)
	if leg.worst.clearance >= margin {
		return contact{}, false
	}
	if allow == (leeway{}) || !geo.Finite(leg.worst.clearance) || !geo.Finite(margin) {
		return leg.worst, true
	}
	start, end := s.contact(a), s.contact(b)
	floor := margin
	if allow.end && end.clearance >= 0 && end.clearance < margin {
		floor = max(end.clearance-wobble, 0)
	} else if start.clearance < margin && end.clearance < margin {
		return end, true
	}
	switch {
	case !allow.start || start.clearance >= margin:
	case start.clearance < -2*roundingFloor:
		return leg.relapse, leg.relapses
	case start.clearance < 2*roundingFloor:
		// On the line, rounding decides the side. A step along the leg settles it.
		leg = s.approach(stepped(a, b), b)
		return leg.worst, leg.worst.clearance < 0
	default:
		floor = min(floor, max(start.clearance-wobble, 0))
	}
	return leg.worst, leg.worst.clearance < floor
}

// stepped is the place wobble along the leg, or its end when that comes sooner.
func stepped(a, b place) place {
	chord := b.pos.sub(a.pos)
	if chord.length() <= wobble {
		return b
	}
	return placeToward(a.pos.add(chord.scale(wobble / chord.length())))
}
