package place

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
)

const (
	// MaxElevations is the most points in one question, which at the polite rate takes 14 s.
	MaxElevations = 500
	// batch keeps a query under the 1,024 bytes that Open-Elevation reads.
	batch         = 36
	cachedHeights = 20000
	// A height outside these is a data set's mark for a void, or in other units.
	lowestGround, highestGround geo.AMSL = -500, 9000
)

// HasElevation reports whether Elevation has anyone to ask.
func (f *Finder) HasElevation() bool { return f != nil && f.elevation != nil }

// Elevation gives the height of the ground at every point, or fails as a whole.
func (f *Finder) Elevation(ctx context.Context, points []geo.LatLon) ([]geo.AMSL, error) {
	switch {
	case !f.HasElevation():
		return nil, fault.New(fault.Unsupported, "the operator can give one with --elevation URL", "there is no source for the height of the ground")
	case len(points) > MaxElevations:
		return nil, fault.New(fault.BadArguments, "ask in parts", "that is %d points, and the limit is %d", len(points), MaxElevations)
	}
	known := map[geo.LatLon]geo.AMSL{}
	var missing []geo.LatLon
	for i, p := range points {
		if !p.Valid() {
			return nil, fault.New(fault.BadArguments, "give decimal degrees", "point %d is not on the globe", i+1)
		}
		if height, ok := f.heights.get(toMetre(p)); ok {
			known[toMetre(p)] = height
		} else if !slices.Contains(missing, toMetre(p)) {
			missing = append(missing, toMetre(p))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	for some := range slices.Chunk(missing, batch) {
		if err := f.fetchHeights(ctx, some, known); err != nil {
			return nil, err
		}
	}
	heights := make([]geo.AMSL, len(points))
	for i, p := range points {
		heights[i] = known[toMetre(p)]
	}
	return heights, nil
}

// toMetre rounds to five decimals, so that a hovering vehicle asks once.
func toMetre(p geo.LatLon) geo.LatLon {
	round := func(d geo.Degrees) geo.Degrees { return geo.Degrees(math.Round(float64(d)*1e5) / 1e5) }
	return geo.LatLon{Lat: round(p.Lat), Lon: round(p.Lon)}
}

func (f *Finder) fetchHeights(ctx context.Context, points []geo.LatLon, into map[geo.LatLon]geo.AMSL) error {
	locations := make([]string, len(points))
	for i, p := range points {
		locations[i] = fmt.Sprintf("%.5f,%.5f", p.Lat, p.Lon)
	}
	var answer struct {
		Results []struct {
			Elevation *geo.AMSL
			Error     any
		}
	}
	if err := f.elevation.get(ctx, url.Values{"locations": {strings.Join(locations, "|")}}, &answer); err != nil {
		return err
	}
	if len(answer.Results) != len(points) {
		return f.elevation.failed("gave %d heights for %d points", len(answer.Results), len(points))
	}
	for i, r := range answer.Results {
		if r.Elevation == nil || r.Error != nil || *r.Elevation < lowestGround || *r.Elevation > highestGround {
			return fault.New(Unavailable, "tell your human; do not guess the height", "the elevation source has no height for %s", locations[i])
		}
		into[points[i]] = *r.Elevation
		f.heights.put(points[i], *r.Elevation, cachedHeights)
	}
	return nil
}
