// Package airspace says what room each aircraft holds, and whether two of them keep their distance.
// Heights are above sea level, since every aircraft has a home of its own.
package airspace

import (
	"math"
	"slices"

	"mavgate/internal/geo"
)

// Point is a place in the air.
type Point struct {
	geo.LatLon
	AMSL geo.AMSL `json:"amsl_m"`
}

// Distance is the straight way to q.
func (p Point) Distance(q Point) geo.Meters {
	return geo.Hypot(p.LatLon.Distance(q.LatLon), p.AMSL.Over(q.AMSL))
}

// Leg is a wall of air: the line from From to To, at every height from Low to High. A sloping flight takes the whole wall,
// since an autopilot need not climb and cruise in step. With From equal to To it is a column.
type Leg struct {
	From geo.LatLon `json:"from"`
	To   geo.LatLon `json:"to"`
	Low  geo.AMSL   `json:"low_amsl_m"`
	High geo.AMSL   `json:"high_amsl_m"`
	// Wide and Tall are how far the aircraft may stray from the wall: sideways, and up or down.
	Wide geo.Meters `json:"wide_m"`
	Tall geo.Meters `json:"tall_m"`
}

// Between is the wall from a to b, with no allowance.
func Between(a, b Point) Leg {
	return Leg{From: a.LatLon, To: b.LatLon, Low: min(a.AMSL, b.AMSL), High: max(a.AMSL, b.AMSL)}
}

// Gap is the least distance between two aircraft that keep to l and m. It is NaN if either holds one.
func (l Leg) Gap(m Leg) geo.Meters {
	across, up := l.apart(m)
	return geo.Hypot(max(across-l.Wide-m.Wide, 0), max(up-l.Tall-m.Tall, 0))
}

// Distance is Gap with no allowance for straying.
func (l Leg) Distance(m Leg) geo.Meters { return geo.Hypot(l.apart(m)) }

func (l Leg) apart(m Leg) (across, up geo.Meters) {
	b, c, d := offset(l.From, l.To), offset(l.From, m.From), offset(l.From, m.To)
	return geo.Meters(between(vec{}, b, c, d)), max(l.Low.Over(m.High), m.Low.Over(l.High), 0)
}

// Ahead is what is left of l for an aircraft that has come as far as at.
func (l Leg) Ahead(at geo.LatLon) Leg {
	b := offset(l.From, l.To)
	share := offset(l.From, at).share(vec{}, b)
	l.From = l.From.Offset(geo.Meters(b.x*share), geo.Meters(b.y*share))
	return l
}

// Cover is one leg that holds all of legs, of which there must be some.
func Cover(legs []Leg) Leg {
	c := legs[0]
	c.To = legs[len(legs)-1].To
	for _, l := range legs {
		c.Low, c.High, c.Tall = min(c.Low, l.Low), max(c.High, l.High), max(c.Tall, l.Tall)
		c.Wide = max(c.Wide, l.Wide+max(l.From.DistanceToLeg(c.From, c.To), l.To.DistanceToLeg(c.From, c.To)))
	}
	return c
}

// Condensed covers legs with at most n.
func Condensed(legs []Leg, n int) []Leg {
	if len(legs) <= n {
		return legs
	}
	var few []Leg
	for group := range slices.Chunk(legs, (len(legs)+n-1)/n) {
		few = append(few, Cover(group))
	}
	return few
}

// Fan covers the triangle between base and a tip, at the heights of base, with legs that end at the tip.
func Fan(base Leg, tip geo.LatLon) []Leg {
	const spacing, most = 3, 8
	if base.To.Distance(tip) > base.From.Distance(tip) {
		base.From, base.To = base.To, base.From
	}
	width := base.To.DistanceToLeg(base.From, tip) // from its longer side
	east, north := base.From.To(base.To)
	legs := make([]Leg, min(int(width/spacing)+1, most))
	for i := range legs {
		point := func(i int) geo.LatLon {
			share := geo.Meters(i) / geo.Meters(len(legs))
			return base.From.Offset(east*share, north*share)
		}
		legs[i] = base
		legs[i].From, legs[i].To = point(i), tip
		legs[i].Wide += point(i+1).DistanceToLeg(point(i), tip)
	}
	return legs
}

// vec is metres east and north.
type vec struct{ x, y float64 }

func offset(from, to geo.LatLon) vec {
	if from == to {
		return vec{}
	}
	east, north := from.To(to)
	return vec{float64(east), float64(north)}
}

func (p vec) minus(q vec) vec { return vec{p.x - q.x, p.y - q.y} }

// side is positive when p lies left of the line from a to b.
func (p vec) side(a, b vec) float64 { return (b.x-a.x)*(p.y-a.y) - (b.y-a.y)*(p.x-a.x) }

// share is how far along the segment from a to b its nearest point to p lies, from 0 to 1.
func (p vec) share(a, b vec) float64 {
	d, q := b.minus(a), p.minus(a)
	if length2 := d.x*d.x + d.y*d.y; length2 > 0 {
		return min(max((q.x*d.x+q.y*d.y)/length2, 0), 1)
	}
	return 0
}

func (p vec) toSegment(a, b vec) float64 {
	t := p.share(a, b)
	return math.Hypot(a.x+t*(b.x-a.x)-p.x, a.y+t*(b.y-a.y)-p.y)
}

// between is the distance of the segment from a to b to that from c to d.
func between(a, b, c, d vec) float64 {
	if c.side(a, b)*d.side(a, b) < 0 && a.side(c, d)*b.side(c, d) < 0 {
		return 0
	}
	return min(a.toSegment(c, d), b.toSegment(c, d), c.toSegment(a, b), d.toSegment(a, b))
}
