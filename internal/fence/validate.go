package fence

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"mavgate/internal/geo"
)

// The limits of a fence.
const (
	MaxZones    = 1000
	MaxKeepIn   = 100   // of those zones
	MaxVertices = 10000 // over all zones
	MaxName     = 80    // characters
	// MaxReach is the largest radius, and how far a vertex may be from the middle of its polygon.
	MaxReach geo.Meters = 250e3
)

const (
	sameVertex = 0.005 // metres within which a vertex repeats the one before it
	touching   = 0.001 // metres within which two edges touch
	thinnest   = 0.05  // metres of mean width under which a zone has no area
)

// New checks zones and makes a fence of them. It drops a vertex that repeats
// the one before it, and gives a zone with no name its number.
func New(zones []Zone) (*Fence, error) {
	if err := checkSize(zones); err != nil {
		return nil, err
	}
	f := &Fence{}
	for i, z := range zones {
		z.Name = CleanName(z.Name)
		if z.Name == "" {
			z.Name = fmt.Sprintf("zone %d", i+1)
		}
		valid, err := z.validated()
		if err != nil {
			return nil, fmt.Errorf("fence zone %q: %w", z.Name, err)
		}
		f.shapes = append(f.shapes, newShape(valid))
	}
	if err := checkCommonGround(f.shapes); err != nil {
		return nil, err
	}
	return f, nil
}

// CleanName makes name one printable line of at most MaxName characters.
func CleanName(name string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	}), " "))
	if len(runes) > MaxName {
		runes = append(runes[:MaxName-1], '…')
	}
	return string(runes)
}

func checkSize(zones []Zone) error {
	var vertices, keepIn int
	for _, z := range zones {
		vertices += len(z.Vertices)
		if z.KeepIn {
			keepIn++
		}
	}
	switch {
	case len(zones) > MaxZones:
		return fmt.Errorf("the fence has %d zones and the limit is %d; leave out those far from the flight", len(zones), MaxZones)
	case keepIn > MaxKeepIn:
		return fmt.Errorf("the fence has %d keep-in zones and the limit is %d; mark those to be avoided as keep-out", keepIn, MaxKeepIn)
	case vertices > MaxVertices:
		return fmt.Errorf("the fence has %d vertices and the limit is %d; simplify its outlines", vertices, MaxVertices)
	}
	return nil
}

func (z Zone) points() []geo.LatLon {
	if z.IsCircle() {
		return []geo.LatLon{z.Centre}
	}
	return z.Vertices
}

// offGlobe is the index of the first of points that is not valid, or -1.
func (z Zone) offGlobe() int {
	return slices.IndexFunc(z.points(), func(p geo.LatLon) bool { return !p.Valid() })
}

func (z Zone) validated() (Zone, error) {
	if i := z.offGlobe(); i >= 0 {
		return z, z.offGlobeError(i)
	}
	if z.IsCircle() {
		if !(z.Radius >= thinnest && z.Radius <= MaxReach) {
			return z, fmt.Errorf("its radius is %g m; give one from %g m to %g km", z.Radius, thinnest, MaxReach/1000)
		}
		return z, nil
	}
	if z.Radius != 0 {
		return z, errors.New("it has both vertices and a radius; give one of them")
	}
	var numbers []int
	z.Vertices, numbers = distinct(z.Vertices)
	return z, checkRing(z.Vertices, numbers)
}

func (z Zone) offGlobeError(i int) error {
	p, what := z.points()[i], fmt.Sprintf("vertex %d", i+1)
	if z.IsCircle() {
		what = "the centre"
	}
	problem := "is off the globe; give degrees, with latitude within ±90 and longitude within ±180"
	switch {
	case !geo.Finite(p.Lat) || !geo.Finite(p.Lon):
		problem = "is not a finite number; give degrees"
	case z.swapped().offGlobe() < 0:
		problem = "is off the globe; latitude and longitude look swapped, so exchange them"
	}
	return fmt.Errorf("%s (latitude %.10g, longitude %.10g) %s", what, p.Lat, p.Lon, problem)
}

// distinct drops repeats, and returns the numbers that the user knows the rest by.
func distinct(vertices []geo.LatLon) (kept []geo.LatLon, numbers []int) {
	same := func(p, q geo.LatLon) bool { return arc(placeAt(p).pos, placeAt(q).pos) < sameVertex }
	for i, v := range vertices {
		if len(kept) == 0 || !same(v, kept[len(kept)-1]) {
			kept, numbers = append(kept, v), append(numbers, i+1)
		}
	}
	for len(kept) > 1 && same(kept[0], kept[len(kept)-1]) {
		kept = kept[:len(kept)-1]
	}
	return kept, numbers[:len(kept)]
}

func checkRing(vertices []geo.LatLon, numbers []int) error {
	n := len(vertices)
	if n < 3 {
		return fmt.Errorf("it has %d distinct vertices; a polygon needs 3 or more", n)
	}
	_, r, reach := flatten(vertices)
	if !(reach <= float64(MaxReach)) {
		return tooWide(vertices, numbers)
	}
	if i, j, how := r.firstContact(); how != "" {
		return fmt.Errorf("the edge from vertex %d to %d %s the edge from vertex %d to %d; "+
			"list the vertices in their order round the outline, each once",
			numbers[i], numbers[i+1], how, numbers[j], numbers[(j+1)%n])
	}
	var perimeter float64
	for p, q := range r.edges() {
		perimeter += q.sub(p).length()
	}
	if 2*math.Abs(r.area())/perimeter < thinnest {
		return errors.New("it has no area, as its vertices lie on one line; draw an outline round the ground")
	}
	return nil
}

// tooWide names the longest edge, since the usual cause is one mistyped vertex.
func tooWide(vertices []geo.LatLon, numbers []int) error {
	var from, to int
	var longest geo.Meters
	for i, v := range vertices {
		next := (i + 1) % len(vertices)
		if d := v.Distance(vertices[next]); d > longest {
			from, to, longest = i, next, d
		}
	}
	return fmt.Errorf("it reaches more than %g km from its middle, and vertex %d (%v) is %.0f km from vertex %d (%v); "+
		"look for a lost sign or digit", MaxReach/1000, numbers[from], vertices[from], longest/1000, numbers[to], vertices[to])
}

// firstContact finds two edges that meet and are not neighbours. An edge that
// doubles back is found too, for it puts the next one on its neighbour.
func (r ring) firstContact() (i, j int, how string) {
	for i := range len(r) - 2 {
		t := newTrack(r[i], r[i+1])
		last := len(r) - 1
		if i == 0 {
			last--
		}
		q := t.local(r[i+2])
		for j := i + 2; j <= last; j++ {
			p := q
			q = t.local(r[(j+1)%len(r)])
			if p.y > touching && q.y > touching || p.y < -touching && q.y < -touching {
				continue
			}
			if how := meeting(p, q, t.length); how != "" {
				return i, j, how
			}
		}
	}
	return 0, 0, ""
}

// meeting says how the edge from p to q meets the x axis between 0 and length.
func meeting(p, q point, length float64) string {
	start, end := point{}, point{length, 0}
	if min(p.distanceTo(start, end), q.distanceTo(start, end), start.distanceTo(p, q), end.distanceTo(p, q)) < touching {
		return "touches"
	}
	if x, ok := intercept(p, q); ok && x > 0 && x < length {
		return "crosses"
	}
	return ""
}
