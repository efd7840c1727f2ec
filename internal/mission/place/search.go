package place

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/fence"
	"mavgate/internal/fence/fencefile"
	"mavgate/internal/geo"
)

const (
	// SearchReach is how far from the vehicle the geocoder is asked.
	SearchReach geo.Meters = 50e3
	// pageSize is the most that Nominatim gives.
	pageSize = 40
	// The geocoder learns the vehicle's place to 0.01°, which is within blur of it.
	blurSteps            = 100
	blur      geo.Meters = 600

	cachedSearches = 256
)

// fillers say how to choose among the results, and are no part of a name.
var fillers = []string{"the", "a", "an", "nearest", "closest", "nearby"}

// Match lists the operator's places that have every word of query in their names and categories, the nearest first.
// One that is called just that hides the others. No query lists them all.
func (f *Finder) Match(query string, near geo.LatLon) []Place {
	var exact, found []Place
	whole, words := fold(query), strings.Fields(fold(withoutFillers(query)))
	for _, p := range f.Places() {
		known := strings.Fields(fold(p.Name + " " + strings.Join(slices.Concat(p.Aliases, p.Categories), " ")))
		lacks := func(word string) bool {
			return !slices.Contains(known, word) && !slices.Contains(known, strings.TrimSuffix(word, "s"))
		}
		if p.called(whole) {
			exact = append(exact, p)
		} else if !slices.ContainsFunc(words, lacks) && (len(words) > 0 || query == "") {
			found = append(found, p)
		}
	}
	if exact != nil {
		found = exact
	}
	return byDistance(found, near)
}

func withoutFillers(query string) string {
	words := strings.Fields(query)
	for len(words) > 1 && slices.Contains(fillers, strings.ToLower(words[0])) {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

func byDistance(places []Place, near geo.LatLon) []Place {
	slices.SortStableFunc(places, func(a, b Place) int { return cmp.Compare(near.Distance(a.At), near.Distance(b.At)) })
	return places
}

// HasGeocoder reports whether Geocode has anyone to ask.
func (f *Finder) HasGeocoder() bool { return f != nil && f.geocoder != nil }

type search struct {
	text   string
	centre geo.LatLon
	reach  geo.Meters
}

type answer struct {
	places []Place
	full   bool
}

// Geocode asks the geocoder what is called query round near, and gives the nearest first. The geocoder ranks by
// importance, so the search starts small and widens. partial says that it left some out, perhaps the nearest.
func (f *Finder) Geocode(ctx context.Context, query string, near geo.LatLon) (found []Place, partial bool, err error) {
	if !f.HasGeocoder() {
		return nil, false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	blurred := func(d geo.Degrees) geo.Degrees { return geo.Degrees(math.Round(float64(d)*blurSteps) / blurSteps) }
	s := search{text: strings.ToLower(withoutFillers(query)), centre: geo.LatLon{Lat: blurred(near.Lat), Lon: blurred(near.Lon)}}
	for _, s.reach = range []geo.Meters{SearchReach / 25, SearchReach / 5, SearchReach} {
		a, ok := f.searches.get(s)
		if !ok {
			if a, err = f.ask(ctx, s); err != nil {
				return nil, false, err
			}
			f.searches.put(s, a, cachedSearches)
		}
		// One in a corner of the box may be further than one just outside it.
		found = slices.DeleteFunc(slices.Clone(a.places), func(p Place) bool { return near.Distance(p.At) > s.reach })
		if len(found) > 0 {
			return byDistance(found, near), a.full, nil
		}
		partial = partial || a.full
	}
	return nil, partial, nil
}

func (f *Finder) ask(ctx context.Context, s search) (answer, error) {
	var results []struct {
		Lat, Lon       json.Number
		Label          string `json:"display_name"`
		Category, Type string
	}
	query := url.Values{"q": {s.text}, "format": {"jsonv2"}, "limit": {strconv.Itoa(pageSize)}, "bounded": {"1"}, "viewbox": {s.box()}}
	if err := f.geocoder.get(ctx, query, &results); err != nil {
		return answer{}, err
	}
	a := answer{full: len(results) >= pageSize}
	for _, r := range results[:min(len(results), pageSize)] {
		at, err := fencefile.Position(r.Lat.String(), r.Lon.String())
		if err != nil {
			return answer{}, f.geocoder.failed("gave a place that is not on the globe")
		}
		a.places = append(a.places, Place{Name: fence.CleanName(r.Label), Categories: list(r.Category + ";" + r.Type), At: at})
	}
	return a, nil
}

// box is west, south, east and north. It ends at the antimeridian, which a viewbox cannot cross.
func (s search) box() string {
	const leastPerDegree = 110e3
	lat, lon := float64(s.centre.Lat), float64(s.centre.Lon)
	high := float64(s.reach+blur) / leastPerDegree
	wide := high / math.Cos(geo.Degrees(min(math.Abs(lat)+high, 89.9)).Radians())
	return fmt.Sprintf("%.4f,%.4f,%.4f,%.4f", max(lon-wide, -180), max(lat-high, -90), min(lon+wide, 180), min(lat+high, 90))
}
