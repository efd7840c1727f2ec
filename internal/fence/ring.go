package fence

import (
	"iter"
	"math"
)

// ring is a polygon on a plane. Its last point joins its first.
type ring []point

// edges yields the two ends of each edge.
func (r ring) edges() iter.Seq2[point, point] {
	return func(yield func(point, point) bool) {
		for i, p := range r {
			if !yield(p, r[(i+1)%len(r)]) {
				return
			}
		}
	}
}

// area is positive when r runs anticlockwise.
func (r ring) area() float64 {
	var twice float64
	for p, q := range r.edges() {
		twice += p.cross(q)
	}
	return twice / 2
}

// track is a leg on a plane, and the frame in which it runs along the x axis
// from 0 to length.
type track struct {
	start, dir point
	length     float64
}

func newTrack(a, b point) track {
	d := b.sub(a)
	length := d.length()
	if length == 0 {
		return track{start: a, dir: point{1, 0}}
	}
	return track{a, d.scale(1 / length), length}
}

func (t track) local(p point) point {
	d := p.sub(t.start)
	return point{t.dir.dot(d), t.dir.cross(d)}
}

func (t track) global(p point) point {
	return t.start.add(t.dir.scale(p.x)).add(point{-t.dir.y, t.dir.x}.scale(p.y))
}

// intercept is where the edge from p to q crosses the x axis. A vertex on the
// axis counts as below it for both of its edges, which keeps the parity right.
func intercept(p, q point) (x float64, crosses bool) {
	if (p.y > 0) == (q.y > 0) {
		return 0, false
	}
	return p.x + (q.x-p.x)*p.y/(p.y-q.y), true
}

// pass is how a track lies to a ring.
type pass struct {
	startsInside bool
	crossings    int
	// first and second are how far along the first crossings are; the track's
	// length where there is none.
	first, second float64
	// onTrack and onRing are the nearest pair, when there is no crossing.
	onTrack, onRing point
	gap2            float64
}

// pass visits each edge once. It is the inner loop of every check.
func (r ring) pass(t track) pass {
	s := pass{first: t.length, second: t.length, gap2: math.Inf(1)}
	gap, end := r.reach(t), point{t.length, 0}
	q := t.local(r[len(r)-1])
	for _, v := range r {
		p := q
		q = t.local(v)
		if x, ok := intercept(p, q); ok {
			s.cross(x, t.length)
		}
		if p.y > gap && q.y > gap || p.y < -gap && q.y < -gap ||
			p.x < -gap && q.x < -gap || p.x > end.x+gap && q.x > end.x+gap {
			continue
		}
		// Segments that do not cross are nearest at an end of one of them.
		s.offer(q.nearestOn(point{}, end), q)
		s.offer(point{}, point{}.nearestOn(p, q))
		s.offer(end, end.nearestOn(p, q))
		gap = min(gap, math.Sqrt(s.gap2))
	}
	s.onTrack, s.onRing = t.global(s.onTrack), t.global(s.onRing)
	return s
}

// reach is a little more than the gap between a track and a ring can be. It lets pass skip most edges from the first.
func (r ring) reach(t track) float64 {
	const samples, rounding = 16, 1e-6
	least := math.Inf(1)
	for i := 0; i < len(r); i += 1 + len(r)/samples {
		p := t.local(r[i])
		if p.x > 0 {
			p.x = max(p.x-t.length, 0)
		}
		if d := p.dot(p); d < least {
			least = d
		}
	}
	return math.Sqrt(least) + rounding
}

func (s *pass) cross(x, length float64) {
	switch {
	case x < 0:
		s.startsInside = !s.startsInside
	case x < length:
		s.crossings++
		s.first, s.second = min(s.first, x), min(s.second, max(s.first, x))
	}
}

func (s *pass) offer(onTrack, onRing point) {
	if d := onTrack.sub(onRing); d.dot(d) < s.gap2 {
		s.gap2, s.onTrack, s.onRing = d.dot(d), onTrack, onRing
	}
}

// simplified drops the vertices that lie within tolerance of what remains, by
// the method of Douglas and Peucker.
func (r ring) simplified(tolerance float64) ring {
	var kept ring
	var split func(from, to int)
	split = func(from, to int) {
		farthest, distance := 0, tolerance
		if to-from == len(r) {
			distance = 0 // the whole ring keeps two points, however small it is
		}
		for i := from + 1; i < to; i++ {
			if d := r[i].distanceTo(r[from], r[to%len(r)]); d > distance {
				farthest, distance = i, d
			}
		}
		if farthest == 0 {
			kept = append(kept, r[from])
			return
		}
		split(from, farthest)
		split(farthest, to)
	}
	split(0, len(r))
	return kept
}
