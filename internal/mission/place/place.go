// Package place turns names into coordinates, and coordinates into the height of the ground.
package place

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/spell"
)

// The rule ids of this package's failures.
const (
	Unknown   = "place.unknown"
	Ambiguous = "place.ambiguous"
	// Unavailable is a source that did not answer, or not sensibly.
	Unavailable = "place.unavailable"
)

// Place is somewhere with a name.
type Place struct {
	Name                string
	Aliases, Categories []string
	// At is the place itself, a point inside its area, or the middle of its line.
	At geo.LatLon
	// Outline is the edge of an area or the course of a line, and nil for a point.
	Outline []geo.LatLon
	Area    bool
}

// Finder holds the operator's places and sources. A nil Finder knows none. It is safe for concurrent use.
type Finder struct {
	places              []Place
	geocoder, elevation *service

	searches cache[search, answer]
	heights  cache[geo.LatLon, geo.AMSL]
}

// Config is what the operator has given. Any of it may be left out.
type Config struct {
	Places []Place
	// Geocoder speaks Nominatim's search API, and Elevation that of Open Topo Data or Open-Elevation.
	Geocoder, Elevation *url.URL
	// Transport, if set, carries the requests in place of the network.
	Transport http.RoundTripper
}

// New makes a Finder. It sends nothing until it is asked something.
func New(c Config) *Finder {
	if u := c.Geocoder; u != nil && strings.Trim(u.Path, "/") == "" {
		c.Geocoder = u.JoinPath("search")
	}
	return &Finder{places: c.Places,
		geocoder: newService("the geocoder", c.Geocoder, c.Transport), elevation: newService("the elevation source", c.Elevation, c.Transport)}
}

// Places lists the operator's places, which the caller must not change.
func (f *Finder) Places() []Place {
	if f == nil {
		return nil
	}
	return f.places
}

// Named is the one place of the operator's that has this name or alias, whatever its case and punctuation.
func (f *Finder) Named(name string) (Place, error) {
	var found []Place
	var names []string
	key := fold(name)
	for _, p := range f.Places() {
		names = append(names, p.Name)
		if p.called(key) {
			found = append(found, p)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return Place{}, fault.New(Ambiguous, "call find_place, and give the latitude_deg and longitude_deg of the one that is meant",
			"%d of the operator's places are called %.80q", len(found), name)
	case len(names) == 0:
		return Place{}, fault.New(Unknown, "give coordinates, from your human or from find_place; do not guess them",
			"there is no place called %.80q: the operator has named none", name)
	}
	return Place{}, fault.New(Unknown, fmt.Sprintf("the most similar name is %q; find_place lists and searches them", spell.Nearest(name, names)),
		"the operator has no place called %.80q", name)
}

func (p Place) called(key string) bool {
	same := func(name string) bool { return fold(name) == key }
	return key != "" && (same(p.Name) || slices.ContainsFunc(p.Aliases, same))
}

var apostrophes = strings.NewReplacer("'", "", "’", "")

// fold keeps the words of a name, in lower case.
func fold(name string) string {
	name = apostrophes.Replace(strings.ToLower(name))
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }), " ")
}
