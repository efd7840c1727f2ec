package pattern

import (
	"math"
	"slices"

	"mavgate/internal/geo"
)

// Every loop is drawn clockwise with its first leg along y; drawing.ground mirrors it.

const (
	// sag is how far a chord may fall short of its arc, in metres.
	sag = 0.25
	// A circle has this many sides at least and at most. Each is a multiple of four, so that it is as wide as it is long.
	fewestSides, mostSides = 12, 72
	// orbitSides keeps the centre within 5° of the nose, where legs of orbitLeg metres allow it.
	orbitSides, orbitLeg = 36, 2.5
)

func drawRectangle(d *drawing) error {
	x, y := float64(or(d.Width, *d.Length))/2, float64(*d.Length)/2
	return d.loop([]xy{{-x, -y}, {-x, y}, {x, y}, {x, -y}})
}

func drawPolygon(d *drawing) error {
	if (d.Length == nil) == (d.Radius == nil) {
		return bad("give length_m for a side, or radius_m from the centre to a corner", "the shape %s needs one size", d.Shape)
	}
	n := or(d.Sides, 3)
	half := math.Pi / float64(n)
	radius := or(d.Radius, or(d.Length, 0)/geo.Meters(2*math.Sin(half)))
	if err := within("the polygon's radius", &radius, 0, longest/2); err != nil {
		return err
	}
	return d.loop(ring(n, float64(radius), -half))
}

func drawCircle(d *drawing) error {
	return d.round(sidesFor(float64(*d.Radius)))
}

// An orbit looks at something, so with no centre it goes round the vehicle's place and not through it.
func drawOrbit(d *drawing) error {
	d.facing, d.comeBack = true, !d.centred
	if !d.centred {
		d.centred = true
		d.note("no center was given, so the orbit goes round the vehicle's present position, and comes back to it")
	}
	radius := float64(*d.Radius)
	return d.round(max(sidesFor(radius), min(orbitSides, int(2*math.Pi*radius/orbitLeg/4)*4)))
}

// round is a circle, which is joined at its nearest point unless a heading says where.
func (d *drawing) round(sides int) error {
	if here := d.frame.Here.LatLon; d.centred && d.Heading == nil && here.Distance(d.origin) > shortest {
		if d.heading = d.origin.Bearing(here) + 90; d.Counterclockwise {
			d.heading -= 180
		}
	}
	return d.loop(ring(sides, float64(*d.Radius), 0))
}

// drawEight crosses at the origin, along the heading, with a lobe to each side.
func drawEight(d *drawing) error {
	radius := float64(*d.Radius)
	lobe := ring(sidesFor(radius), radius, 0)
	var both []xy
	for _, side := range []float64{1, -1} {
		for _, p := range lobe {
			both = append(both, xy{side * (p.x + radius), p.y})
		}
	}
	return d.laps(both)
}

func sidesFor(radius float64) int {
	n := math.Pi / math.Acos(max(1-sag/radius, 0))
	return min(max(int(math.Ceil(n/4))*4, fewestSides), mostSides)
}

// ring starts on the left of its centre, turned on by some radians.
func ring(sides int, radius, turned float64) []xy {
	corners := make([]xy, sides)
	for i := range corners {
		corners[i] = toward(turned - math.Pi/2 + 2*math.Pi*float64(i)/float64(sides)).times(radius)
	}
	return corners
}

// loop takes corners round the origin. With no centre, it moves the first corner to the vehicle.
func (d *drawing) loop(corners []xy) error {
	switch first := corners[0]; {
	case !d.centred:
		for i := range corners {
			corners[i] = corners[i].minus(first)
		}
	case d.Heading == nil:
		nearest := 0
		away := func(i int) geo.Meters { return d.ground(corners[i]).Distance(d.frame.Here.LatLon) }
		for i := range corners {
			if away(i) < away(nearest)-samePlace {
				nearest = i
			}
		}
		corners = slices.Concat(corners[nearest:], corners[:nearest])
	}
	return d.laps(corners)
}

func (d *drawing) laps(corners []xy) error {
	laps := or(d.Laps, 1)
	if err := room(float64(laps * len(corners))); err != nil {
		return err
	}
	d.line(append(slices.Repeat(corners, laps), corners[0])...)
	return nil
}
