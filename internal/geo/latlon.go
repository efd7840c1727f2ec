package geo

import (
	"fmt"
	"math"
)

// The WGS 84 ellipsoid.
const (
	equatorRadius = 6378137.0
	eccentricity2 = 6.69437999014e-3
	meanRadius    = 6371008.8
)

// flatRange is how far the local plane is trusted. Beyond it, distances follow the great circle.
const flatRange = 20000

// LatLon is a place on the WGS 84 ellipsoid.
type LatLon struct {
	Lat Degrees `json:"latitude_deg"`
	Lon Degrees `json:"longitude_deg"`
}

func (p LatLon) String() string { return fmt.Sprintf("%.7f, %.7f", p.Lat, p.Lon) }

// Valid reports whether p is on the globe. NaN is not.
func (p LatLon) Valid() bool { return Abs(p.Lat) <= 90 && Abs(p.Lon) <= 180 }

// Swapped is p with its latitude and longitude exchanged.
func (p LatLon) Swapped() LatLon { return LatLon{Lat: p.Lon, Lon: p.Lat} }

// metersPerRadian gives the ellipsoid's scale at a latitude, eastward and northward.
func metersPerRadian(lat Degrees) (east, north float64) {
	sin, cos := math.Sincos(lat.Radians())
	w := 1 - eccentricity2*sin*sin
	primeVertical := equatorRadius / math.Sqrt(w)
	return primeVertical * cos, primeVertical * (1 - eccentricity2) / w
}

// Offset is the place east and north of p. It is the inverse of To, and is meant for a few kilometres.
func (p LatLon) Offset(east, north Meters) LatLon {
	_, perNorth := metersPerRadian(p.Lat)
	perEast, perNorth := metersPerRadian(p.Lat + FromRadians(float64(north)/perNorth)/2)
	return LatLon{
		Lat: p.Lat + FromRadians(float64(north)/perNorth),
		Lon: (p.Lon + FromRadians(float64(east)/perEast)).Wrap180(),
	}
}

// To is how far q lies east and north of p, the short way round the antimeridian.
func (p LatLon) To(q LatLon) (east, north Meters) {
	perEast, perNorth := metersPerRadian((p.Lat + q.Lat) / 2)
	return Meters((q.Lon - p.Lon).Wrap180().Radians() * perEast), Meters((q.Lat - p.Lat).Radians() * perNorth)
}

// Distance is the length of the way from p to q over the ground, at any range.
func (p LatLon) Distance(q LatLon) Meters {
	if d := Hypot(p.To(q)); d < flatRange {
		return d
	}
	lat, lon := math.Sin((q.Lat-p.Lat).Radians()/2), math.Sin((q.Lon-p.Lon).Radians()/2)
	h := lat*lat + math.Cos(p.Lat.Radians())*math.Cos(q.Lat.Radians())*lon*lon
	return Meters(2 * meanRadius * math.Asin(math.Sqrt(math.Min(h, 1))))
}

// Bearing is the heading from p to q.
func (p LatLon) Bearing(q LatLon) Degrees {
	east, north := p.To(q)
	return FromRadians(math.Atan2(float64(east), float64(north))).Wrap360()
}

// Along is the place forward and to the right of a vehicle at p with the given heading.
func (p LatLon) Along(heading Degrees, forward, right Meters) LatLon {
	s, c := math.Sincos(heading.Radians())
	sin, cos := Meters(s), Meters(c)
	return p.Offset(forward*sin+right*cos, forward*cos-right*sin)
}

// DistanceToLeg is how close the straight leg from a to b comes to p.
func (p LatLon) DistanceToLeg(a, b LatLon) Meters {
	ax, ay := p.To(a)
	bx, by := p.To(b)
	dx, dy := bx-ax, by-ay
	var t Meters
	if length2 := dx*dx + dy*dy; length2 > 0 {
		t = min(max(-(ax*dx+ay*dy)/length2, 0), 1)
	}
	return Hypot(ax+t*dx, ay+t*dy)
}
