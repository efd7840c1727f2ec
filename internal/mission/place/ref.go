package place

import (
	"context"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
)

// farthestOffset is the widest geofence radius.
const farthestOffset geo.Meters = 100e3

// Ref is a place as a caller gives it: by coordinates, by metres from the launch point, or by name.
type Ref struct {
	Lat   *geo.Degrees `json:"latitude_deg,omitempty"`
	Lon   *geo.Degrees `json:"longitude_deg,omitempty"`
	East  *geo.Meters  `json:"east_m,omitempty"`
	North *geo.Meters  `json:"north_m,omitempty"`
	Place string       `json:"place,omitempty"`
}

const oneForm = "give one of: latitude_deg and longitude_deg; east_m and north_m from the launch point; place"

// Resolve is where r lies; given is false for an empty r. Of east_m and north_m, the one left out is 0.
// A name must be one of the operator's own: a geocoder's answer is a guess, which a caller has to see first.
func (r Ref) Resolve(_ context.Context, f *Finder, launch geo.LatLon) (at geo.LatLon, given bool, err error) {
	global, local, named := r.Lat != nil || r.Lon != nil, r.East != nil || r.North != nil, r.Place != ""
	switch {
	case global && local, global && named, local && named:
		return at, true, fault.New(fault.BadArguments, oneForm, "a place is given in two ways at once")
	case named:
		p, err := f.Named(r.Place)
		return p.At, true, err
	case global:
		at, err = r.global()
		return at, true, err
	case local:
		at, err = r.local(launch)
		return at, true, err
	}
	return at, false, nil
}

// Require is Resolve for a place that may not be left out.
func (r Ref) Require(ctx context.Context, f *Finder, launch geo.LatLon) (geo.LatLon, error) {
	at, given, err := r.Resolve(ctx, f, launch)
	if !given {
		return at, fault.New(fault.BadArguments, oneForm, "no place is given")
	}
	return at, err
}

func (r Ref) global() (geo.LatLon, error) {
	if r.Lat == nil || r.Lon == nil {
		return geo.LatLon{}, fault.New(fault.BadArguments, "give both", "only one of latitude_deg and longitude_deg is given")
	}
	at := geo.LatLon{Lat: *r.Lat, Lon: *r.Lon}
	if at.Valid() {
		return at, nil
	}
	remedy := "give latitude in -90..90 and longitude in -180..180, in decimal degrees"
	if at.Swapped().Valid() {
		remedy = "latitude and longitude look swapped; " + remedy
	}
	return geo.LatLon{}, fault.New("coordinates.range", remedy, "latitude %g and longitude %g is not on the globe", at.Lat, at.Lon)
}

func (r Ref) local(launch geo.LatLon) (geo.LatLon, error) {
	var east, north geo.Meters
	if r.East != nil {
		east = *r.East
	}
	if r.North != nil {
		north = *r.North
	}
	at := launch.Offset(east, north)
	if !(geo.Hypot(east, north) <= farthestOffset) || !at.Valid() {
		return geo.LatLon{}, fault.New(fault.BadArguments, "give metres from the launch point, up to 100 km, or give coordinates",
			"%g m east and %g m north is too far for an offset", east, north)
	}
	return at, nil
}
