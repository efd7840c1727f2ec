package fence

import (
	"math"

	"mavgate/internal/geo"
)

// The WGS 84 ellipsoid.
const (
	equatorRadius = 6378137.0
	axisRatio2    = 1 - 6.69437999014e-3 // the polar radius over the equator's, squared
)

// vec is in metres from the Earth's centre.
type vec struct{ x, y, z float64 }

func (v vec) add(w vec) vec       { return vec{v.x + w.x, v.y + w.y, v.z + w.z} }
func (v vec) sub(w vec) vec       { return vec{v.x - w.x, v.y - w.y, v.z - w.z} }
func (v vec) scale(k float64) vec { return vec{v.x * k, v.y * k, v.z * k} }
func (v vec) dot(w vec) float64   { return v.x*w.x + v.y*w.y + v.z*w.z }
func (v vec) length() float64     { return math.Sqrt(v.dot(v)) }

// grounded moves v along its line from the Earth's centre onto the ellipsoid.
func (v vec) grounded() vec {
	return v.scale(equatorRadius / math.Sqrt(v.x*v.x+v.y*v.y+v.z*v.z/axisRatio2))
}

// arc is the way over the ground between two points of the ellipsoid.
func arc(v, w vec) float64 {
	return 2 * equatorRadius * math.Asin(min(v.sub(w).length()/(2*equatorRadius), 1))
}

// place is a point of the ellipsoid in both forms. Off the globe, pos is NaN.
type place struct {
	geo.LatLon
	pos vec
}

func placeAt(p geo.LatLon) place {
	if !p.Valid() {
		return place{p, vec{x: math.NaN()}}
	}
	sinLat, cosLat := math.Sincos(p.Lat.Radians())
	sinLon, cosLon := math.Sincos(p.Lon.Radians())
	return place{p, vec{cosLat * cosLon, cosLat * sinLon, sinLat * axisRatio2}.grounded()}
}

// placeToward is the place that lies in direction v from the Earth's centre.
func placeToward(v vec) place {
	return place{geo.LatLon{
		Lat: geo.FromRadians(math.Atan2(v.z/axisRatio2, math.Sqrt(v.x*v.x+v.y*v.y))),
		Lon: geo.FromRadians(math.Atan2(v.y, v.x)),
	}, v.grounded()}
}

// point is in metres east and north on a plane.
type point struct{ x, y float64 }

func (p point) add(q point) point     { return point{p.x + q.x, p.y + q.y} }
func (p point) sub(q point) point     { return point{p.x - q.x, p.y - q.y} }
func (p point) scale(k float64) point { return point{p.x * k, p.y * k} }
func (p point) dot(q point) float64   { return p.x*q.x + p.y*q.y }
func (p point) cross(q point) float64 { return p.x*q.y - p.y*q.x }
func (p point) length() float64       { return math.Sqrt(p.dot(p)) }

// heading is the unit vector at an angle anticlockwise from east.
func heading(angle float64) point {
	sin, cos := math.Sincos(angle)
	return point{cos, sin}
}

// nearestOn is the point of the segment from a to b that is nearest to p.
func (p point) nearestOn(a, b point) point {
	d := b.sub(a)
	along, length2 := p.sub(a).dot(d), d.dot(d)
	switch {
	case along <= 0:
		return a
	case along >= length2:
		return b
	}
	return a.add(d.scale(along / length2))
}

func (p point) distanceTo(a, b point) float64 { return p.sub(p.nearestOn(a, b)).length() }

// plane touches the ellipsoid at origin. Places are projected onto it from the
// Earth's centre, which keeps every edge and leg straight and knows nothing of
// the antimeridian or the poles.
type plane struct{ origin, east, north, up vec }

func planeAt(p place) plane {
	sinLat, cosLat := math.Sincos(p.Lat.Radians())
	sinLon, cosLon := math.Sincos(p.Lon.Radians())
	return plane{
		origin: p.pos,
		east:   vec{-sinLon, cosLon, 0},
		north:  vec{-sinLat * cosLon, -sinLat * sinLon, cosLat},
		up:     vec{cosLat * cosLon, cosLat * sinLon, sinLat},
	}
}

// covers reports whether v is within 60° of the origin. The projection ends at 90°.
func (pl *plane) covers(v vec) bool { return v.dot(pl.up) > equatorRadius/2 }

func (pl *plane) project(v vec) point {
	d := v.scale(pl.origin.dot(pl.up) / v.dot(pl.up)).sub(pl.origin)
	return point{d.dot(pl.east), d.dot(pl.north)}
}

// direction is p, as a vector in space.
func (pl *plane) direction(p point) vec { return pl.east.scale(p.x).add(pl.north.scale(p.y)) }

// lift is the inverse of project.
func (pl *plane) lift(p point) vec { return pl.origin.add(pl.direction(p)).grounded() }
