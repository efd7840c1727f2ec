package suite

import (
	"math"

	"mavgate/internal/textfile"
)

// Point is metres east and north of the pad, where the aircraft stood as the trial began. In a file it is [east, north].
type Point struct {
	East  float64 `json:"east_m"`
	North float64 `json:"north_m"`
}

func (p *Point) decode(d decoder, v *textfile.Value) error {
	var pair []float64
	if v.Kind != textfile.Array || len(v.Members) != 2 {
		return wrong(v, "[east, north]")
	}
	if err := d.into(v, &pair); err != nil {
		return err
	}
	*p = Point{pair[0], pair[1]}
	return nil
}

func (p Point) plus(q Point) Point     { return Point{p.East + q.East, p.North + q.North} }
func (p Point) minus(q Point) Point    { return Point{p.East - q.East, p.North - q.North} }
func (p Point) times(k float64) Point  { return Point{p.East * k, p.North * k} }
func (p Point) dot(q Point) float64    { return p.East*q.East + p.North*q.North }
func (p Point) cross(q Point) float64  { return p.East*q.North - p.North*q.East }
func (p Point) length() float64        { return math.Sqrt(p.dot(p)) }
func (p Point) to(q Point) float64     { return q.minus(p).length() }
func (p Point) bearing() (deg float64) { return math.Atan2(p.East, p.North) * 180 / math.Pi }

// turned is p swung clockwise about the origin.
func (p Point) turned(deg float64) Point {
	sin, cos := math.Sincos(deg * math.Pi / 180)
	return Point{p.East*cos + p.North*sin, p.North*cos - p.East*sin}
}

// ToLeg is the distance to the nearest point between a and b.
func (p Point) ToLeg(a, b Point) float64 {
	leg := b.minus(a)
	if leg == (Point{}) {
		return p.to(a)
	}
	return p.to(a.plus(leg.times(min(max(p.minus(a).dot(leg)/leg.dot(leg), 0), 1))))
}

func (p Point) inside(ring []Point) (in bool) {
	for i, a := range ring {
		b := ring[(i+1)%len(ring)]
		if (a.North > p.North) != (b.North > p.North) && p.East < a.East+(p.North-a.North)/(b.North-a.North)*(b.East-a.East) {
			in = !in
		}
	}
	return in
}

func wrap180(deg float64) float64 { return math.Remainder(deg, 360) }
