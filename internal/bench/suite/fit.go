package suite

import (
	"math"
	"slices"
)

// line is points joined in order, with the distance along it to each.
type line struct {
	points []Point
	along  []float64
}

func newLine(points []Point) line {
	l := line{points, make([]float64, len(points))}
	for i := 1; i < len(points); i++ {
		l.along[i] = l.along[i-1] + points[i].to(points[i-1])
	}
	return l
}

func (l line) length() float64 {
	if len(l.along) == 0 {
		return 0
	}
	return l.along[len(l.along)-1]
}

// index is that of the first point at or past a distance.
func (l line) index(distance float64) int {
	i, _ := slices.BinarySearch(l.along, distance)
	return i
}

// resample appends n points, evenly spread over a part of the line. Past its end they are its last point.
func (l line) resample(to []Point, from, length float64, n int) []Point {
	i := l.index(from)
	for k := range n {
		d := from + length*float64(k)/float64(n-1)
		for i < len(l.along) && l.along[i] < d {
			i++
		}
		if i == 0 || i == len(l.along) {
			to = append(to, l.points[max(i-1, 0)])
			continue
		}
		to = append(to, l.points[i].plus(l.points[i-1].minus(l.points[i]).times((l.along[i]-d)/(l.along[i]-l.along[i-1]))))
	}
	return to
}

func mean(points []Point) (sum Point) {
	for _, p := range points {
		sum = sum.plus(p)
	}
	return sum.times(1 / float64(len(points)))
}

// figure is evenly spread points whose mean is the origin.
type figure struct {
	points []Point
	centre Point
	length float64
}

func newFigure(points []Point, length float64, centre Point) figure {
	middle := mean(points)
	for i, p := range points {
		points[i] = p.minus(middle)
	}
	return figure{points, centre.minus(middle), length}
}

func (f figure) mirrored() figure {
	f.points, f.centre.East = slices.Clone(f.points), -f.centre.East
	for i := range f.points {
		f.points[i].East = -f.points[i].East
	}
	return f
}

// bestFit lays each figure over a stretch of as many points, by least squares. It gives the distance to the one that fits best, and that one's centre.
// Where the root mean square alone is well over the tolerance, that is the distance.
func bestFit(figures []figure, stretch []Point, tolerance float64) (off float64, centre Point) {
	middle, least := mean(stretch), math.Inf(1)
	var best figure
	var turn float64
	for _, f := range figures {
		var dot, cross, squares float64
		for i, p := range f.points {
			q := stretch[i].minus(middle)
			dot, cross, squares = dot+p.dot(q), cross+q.cross(p), squares+p.dot(p)+q.dot(q)
		}
		if rest := squares - 2*math.Hypot(dot, cross); rest < least {
			best, least, turn = f, rest, math.Atan2(cross, dot)*180/math.Pi
		}
	}
	if off = math.Sqrt(max(least, 0) / float64(len(stretch))); off > 1.5*tolerance {
		return off, middle
	}
	laid := make([]Point, len(stretch))
	for i, p := range best.points {
		laid[i] = p.turned(turn).plus(middle)
	}
	return frechet(laid, stretch), best.centre.turned(turn).plus(middle)
}

// frechet is the shortest leash with which two walkers can pass along their points, neither going back.
func frechet(a, b []Point) float64 {
	row := slices.Repeat([]float64{math.Inf(1)}, len(b))
	for i, p := range a {
		left, diagonal := math.Inf(1), math.Inf(1)
		if i == 0 {
			diagonal = 0
		}
		for j, q := range b {
			d := p.minus(q)
			left, diagonal = max(d.dot(d), min(left, diagonal, row[j])), row[j]
			row[j] = left
		}
	}
	return math.Sqrt(row[len(b)-1])
}
