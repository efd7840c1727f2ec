package seek

import (
	"math"
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/perception/project"
	"mavgate/internal/state"
)

// spot is a place east and north of an area's centre.
type spot struct{ east, north geo.Meters }

func (a spot) from(b spot) (away geo.Meters, bearing geo.Degrees) {
	return geo.Hypot(a.east-b.east, a.north-b.north), geo.FromRadians(math.Atan2(float64(a.east-b.east), float64(a.north-b.north)))
}

// area is a disc of ground, and the cells of it that no picture has shown yet.
type area struct {
	centre geo.LatLon
	radius geo.Meters
	cells  int
	unseen []spot
}

// lattice fills a disc with spots, each as far from its six neighbours.
func lattice(radius, spacing geo.Meters) (spots []spot) {
	const rowHeight = 0.866
	n := int(radius/spacing/rowHeight) + 1
	for row := -n; row <= n; row++ {
		for column := -n; column <= n; column++ {
			s := spot{(geo.Meters(column) + geo.Meters(row&1)/2) * spacing, geo.Meters(row) * rowHeight * spacing}
			if geo.Hypot(s.east, s.north) <= radius {
				spots = append(spots, s)
			}
		}
	}
	return spots
}

func newArea(centre geo.LatLon, radius geo.Meters) *area {
	const across = 20 // cells along the radius
	unseen := lattice(radius, radius/across)
	return &area{centre: centre, radius: radius, cells: len(unseen), unseen: unseen}
}

func (a *area) spot(at geo.LatLon) spot {
	east, north := a.centre.To(at)
	return spot{east, north}
}

func (a *area) place(s spot) geo.LatLon { return a.centre.Offset(s.east, s.north) }

// covered is the share that has been seen.
func (a *area) covered() float64 { return 1 - float64(len(a.unseen))/float64(a.cells) }

// see strikes out the ground that a picture shows within reach. With depth, that leaves what lies behind something.
func (a *area) see(c *project.Camera, reach geo.Meters) {
	const bumps geo.Meters = 1.5
	eye := a.spot(c.LatLon)
	a.unseen = slices.DeleteFunc(a.unseen, func(s spot) bool {
		east, north := s.east-eye.east, s.north-eye.north
		// An error of the height moves the ground along the line of sight, the more so the further away.
		return east*east+north*north <= reach*reach && c.Shows(state.Point{LatLon: a.place(s)}, bumps+geo.Hypot(east, north)/5)
	})
}

// gain counts the unseen cells in a ring round a spot.
func (a *area) gain(from spot, nearest, furthest geo.Meters) (n int) {
	for _, s := range a.unseen {
		east, north := s.east-from.east, s.north-from.north
		if square := east*east + north*north; square >= nearest*nearest && square <= furthest*furthest {
			n++
		}
	}
	return n
}

// lies reports whether any unseen cell of that ring is within an angle of a heading.
func (a *area) lies(from spot, nearest, furthest geo.Meters, heading, within geo.Degrees) bool {
	return slices.ContainsFunc(a.unseen, func(s spot) bool {
		away, bearing := s.from(from)
		return away >= nearest && away <= furthest && geo.Abs((bearing-heading).Wrap180()) <= within
	})
}
