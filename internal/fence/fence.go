// Package fence is the geometry of a geofence. A place is legal when it is
// inside all keep-in zones and outside every keep-out zone.
//
// Edges and legs run the short way over the WGS 84 ellipsoid, in the plane
// through their ends and the Earth's centre. Whether two of them cross is
// decided exactly, at any length and latitude. A clearance of up to 10 km from
// a polygon is right to 1 mm plus 0.01%, and is rounded towards the forbidden
// side. A circle is measured with geo.LatLon.Distance.
package fence

import (
	"math"
	"slices"

	"mavgate/internal/geo"
)

// Zone is a polygon or a circle, of any height.
type Zone struct {
	Name   string
	KeepIn bool
	// Vertices is an open ring, wound either way. It is nil for a circle.
	Vertices []geo.LatLon
	Centre   geo.LatLon
	Radius   geo.Meters
}

// IsCircle reports whether Centre and Radius describe z.
func (z Zone) IsCircle() bool { return z.Vertices == nil }

func (z Zone) clone() Zone {
	z.Vertices = slices.Clone(z.Vertices)
	return z
}

// Fence is a set of zones. It is immutable and safe for concurrent use; the
// *Zone values that it returns are its own, and must not be changed. A nil
// *Fence allows everything.
type Fence struct{ shapes []*shape }

func (f *Fence) all() []*shape {
	if f == nil {
		return nil
	}
	return f.shapes
}

// Zones returns a copy of the zones.
func (f *Fence) Zones() []Zone {
	var zones []Zone
	for _, s := range f.all() {
		zones = append(zones, s.clone())
	}
	return zones
}

// With is f and one more zone, which the caller knows to be valid. A zone with
// a NaN in it forbids everything.
func (f *Fence) With(z Zone) *Fence {
	return &Fence{shapes: append(slices.Clip(f.all()), newShape(z.clone()))}
}

// Swapped is f with latitude and longitude exchanged, for telling a user that
// a fence looks swapped. It is nil when that is off the globe.
func (f *Fence) Swapped() *Fence {
	if f == nil {
		return nil
	}
	swapped := &Fence{}
	for _, s := range f.shapes {
		z := s.swapped()
		if z.offGlobe() >= 0 {
			return nil
		}
		swapped.shapes = append(swapped.shapes, newShape(z))
	}
	return swapped
}

func (z Zone) swapped() Zone {
	z = z.clone()
	z.Centre = z.Centre.Swapped()
	for i, v := range z.Vertices {
		z.Vertices[i] = v.Swapped()
	}
	return z
}

// Breach is a point of a leg that breaks a zone.
type Breach struct {
	Zone *Zone
	// At is the nearest approach of a leg that stays legal. Otherwise it is a
	// forbidden point, though not always the deepest.
	At geo.LatLon
	// Clearance is that of At from Zone; negative is on the forbidden side. It
	// is -Inf for a place that is not on the globe.
	Clearance geo.Meters
}

// Clearance is the signed distance from p to the nearest limit, the worst over
// all zones. It is +Inf and nil with no zones, and otherwise -Inf when p is NaN
// or off the globe.
func (f *Fence) Clearance(p geo.LatLon) (geo.Meters, *Zone) {
	worst, at := geo.Meters(math.Inf(1)), placeAt(p)
	var zone *Zone
	for _, s := range f.all() {
		if s.surelyClear(at, at, worst) {
			continue
		}
		if c := s.clearance(at); zone == nil || c < worst {
			worst, zone = c, &s.Zone
		}
	}
	return worst, zone
}

// CheckLeg reports whether some point of the straight leg from a to b is
// forbidden, or nearer than margin to a limit. It names the worst zone. A
// negative margin counts as zero.
func (f *Fence) CheckLeg(a, b geo.LatLon, margin geo.Meters) (Breach, bool) {
	return f.check(placeAt(a), placeAt(b), margin, leeway{})
}

// CheckEscape is CheckLeg for a vehicle that may already be too near to some
// zones, or on their wrong side. It must end clear by margin. From a forbidden
// start it may cross that zone's limit once. From a start within the margin it
// may not cross, nor come more than 0.3 m nearer than it is.
func (f *Fence) CheckEscape(a, b geo.LatLon, margin geo.Meters) (Breach, bool) {
	return f.check(placeAt(a), placeAt(b), margin, leeway{start: true})
}

func (f *Fence) check(a, b place, margin geo.Meters, allow leeway) (Breach, bool) {
	margin = max(margin, 0)
	var worst Breach
	for _, s := range f.all() {
		if s.surelyClear(a, b, margin) {
			continue
		}
		c, bad := s.check(a, b, margin, allow)
		if bad && (worst.Zone == nil || c.clearance < worst.Clearance) {
			worst = Breach{Zone: &s.Zone, At: c.at.LatLon, Clearance: c.clearance}
		}
	}
	return worst, worst.Zone != nil
}
