package project

import (
	"cmp"
	"image"
	"math"
	"slices"

	"mavgate/internal/geo"
)

// A box holds its object, and also the ground, what stands behind and what stands in front. Depth shows only near surfaces.
// So the points of a box are sorted into things, and the object's centre is that of a footprint fitted to its own points.

// point is a pixel's surface from the camera: along the level line of sight to the box, to the right of it, and down.
type point struct {
	along, across, down float64
	x, y                int
}

// cloud is the measured points of a box.
type cloud struct {
	points []point
	// ground is how far down the ground lies, rough how far it scatters, and holes the share of the box that has no depth.
	ground, rough, holes float64
	sin, cos             float64
}

func (c *Camera) sample(f frame) (s cloud, ok bool) {
	const across, rim = 48, 3 // samples along a side, and beyond it
	middle := c.ray((f.left+f.right)/2, (f.top+f.bottom)/2)
	s.sin, s.cos = math.Sincos(math.Atan2(middle.e, middle.n))
	box := image.Rect(int(f.left), int(f.top), int(math.Ceil(f.right)), int(math.Ceil(f.bottom)))
	stepX, stepY := box.Dx()/across+1, box.Dy()/across+1
	// round holds the rim of the box's lower part, which is mostly ground.
	var round []float64
	boxed := 0
	for y := box.Min.Y; y < min(box.Max.Y+rim*stepY, c.size.Y); y += stepY {
		for x := max(box.Min.X-rim*stepX, 0); x < min(box.Max.X+rim*stepX, c.size.X); x += stepX {
			inside := image.Pt(x, y).In(box)
			if inside {
				boxed++
			}
			depth, measured := c.depthAt(x, y)
			switch r := c.ray(float64(x)+0.5, float64(y)+0.5); {
			case !measured:
			case inside:
				s.points = append(s.points, point{(r.n*s.cos + r.e*s.sin) * depth, (r.e*s.cos - r.n*s.sin) * depth, r.d * depth, x, y})
			case 2*(y-box.Min.Y) >= box.Dy():
				round = append(round, r.d*depth)
			}
		}
	}
	if len(s.points) == 0 || 5*len(s.points) < boxed {
		return s, false
	}
	if s.ground, s.holes = float64(c.Height), 1-float64(len(s.points))/float64(boxed); len(round) > 0 {
		s.ground, s.rough = level(round)
	}
	return s, true
}

// level is the middle of the lowest layer of some depths, and how far that layer reaches below its middle.
func level(downs []float64) (down, rough float64) {
	const layer = 0.5
	slices.Sort(downs)
	lowest := downs[len(downs)*19/20]
	first, _ := slices.BinarySearch(downs, lowest-layer)
	down = downs[(first+len(downs))/2]
	return down, max(lowest-down, 0)
}

func (c *Camera) byDepth(f frame, size dimensions) (e estimate, ok bool) {
	const fewest = 4
	if c.Depth == nil {
		return e, false
	}
	s, ok := c.sample(f)
	if !ok {
		return e, false
	}
	// Stones, grass and the sensor's noise are not the object.
	clearance := 0.12 + 2.5*s.rough
	raised := slices.DeleteFunc(slices.Clone(s.points), func(p point) bool { return p.down > s.ground-clearance })
	switch {
	case len(raised) >= fewest:
		raised = boxedThing(raised, f)
	case size.height > 0 || s.holes > 0.5:
		return e, false // the depth shows the ground round it, and not the object
	default:
		raised = s.points // it lies flat
	}
	top := slices.MinFunc(raised, func(a, b point) int { return cmp.Compare(a.down, b.down) }).down
	p := footprint(raised, size, top)
	shape := Footprint{geo.Meters(p.length), geo.Meters(p.width), geo.FromRadians(math.Atan2(s.sin, s.cos) + p.turn), true}
	if shape.Length < shape.Width {
		shape.Length, shape.Width, shape.Axis = shape.Width, shape.Length, shape.Axis+90
	}
	radius := math.Hypot(p.length, p.width) / 2
	// Sky in the box is no loss, so holes count only in part.
	return estimate{centre: ned{p.along*s.cos - p.across*s.sin, p.along*s.sin + p.across*s.cos, (top + s.ground) / 2},
		top: top, radius: radius, doubt: p.doubt + s.holes*radius/2, footprint: shape}, true
}

// Bare reports whether the depth shows flat ground all over the place of an object that it once measured. That needs no detector.
func (c *Camera) Bare(o *Fix) bool {
	const lowest = 0.5 // what is lower is lost in the errors of the vehicle's height
	x, y, ahead := c.pixel(o.Point)
	half, tall := float64(o.Error+o.Width/2), 2*float64(o.Top.Over(o.Height))
	f := frame{x - c.fx*half/ahead, y - c.fy*half/ahead, x + c.fx*half/ahead, y + c.fy*half/ahead}
	if !(o.Measured && tall >= lowest && ahead > 0 && f.left >= 0 && f.top >= 0 && f.right <= float64(c.size.X) && f.bottom <= float64(c.size.Y)) {
		return false
	}
	s, ok := c.sample(f)
	// Something black or shiny may be a hole.
	if !ok || s.holes*4*half*half >= float64(o.Length*o.Width)/2 {
		return false
	}
	top, bottom := math.Inf(1), math.Inf(-1)
	for _, p := range s.points {
		top, bottom = min(top, p.down), max(bottom, p.down)
	}
	return bottom-top < tall/4 && top > float64(c.Height.Over(o.Height)) // a roof is flat too
}

// boxedThing splits points at the gaps in their distance. The box was drawn round the nearest thing that spans it, or else round the largest.
func boxedThing(points []point, f frame) (thing []point) {
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.along, b.along) })
	for len(points) > 0 {
		n := 1
		for n < len(points) && points[n].along-points[n-1].along < 0.7+0.02*points[n].along {
			n++
		}
		next := points[:n]
		if spans(next, f) {
			thing = next
			break
		}
		if points = points[n:]; len(next) > len(thing) {
			thing = next
		}
	}
	// A sensor blurs an edge into points that hang in the air.
	strays := len(thing) / 200
	return thing[strays : len(thing)-strays]
}

func spans(points []point, f frame) bool {
	const most = 0.6
	left, top, right, bottom := math.MaxInt, math.MaxInt, 0, 0
	for _, p := range points {
		left, top, right, bottom = min(left, p.x), min(top, p.y), max(right, p.x+1), max(bottom, p.y+1)
	}
	return float64(right-left) >= most*(f.right-f.left) && float64(bottom-top) >= most*(f.bottom-f.top)
}

// outline is a footprint's centre and sides, the turn of its length from the line of sight, and how far the centre may be out.
type outline struct{ along, across, length, width, turn, doubt float64 }

// extent is the middle and the length of points along a direction.
func extent(points []point, sin, cos float64) (middle, length float64) {
	low, high := math.Inf(1), math.Inf(-1)
	for i := range points {
		at := points[i].along*cos + points[i].across*sin
		low, high = min(low, at), max(high, at)
	}
	return (low + high) / 2, high - low
}

// footprint turns a rectangle of the class's size until it fits the points. What it is longer by is hidden on the far side.
func footprint(points []point, size dimensions, top float64) (best outline) {
	const turns = 36
	near, deep := extent(points, 0, 1)
	// From above, little is hidden.
	hides := min(math.Abs(near)/max(top, 0.01), 1)
	if size.height == 0 {
		across, wide := extent(points, 1, 0)
		hidden := 0.0
		if top < math.Abs(near)/10 { // its top is not seen, so it is taken to be as deep as it is wide
			hidden = max(wide-deep, 0)
		}
		return outline{near + hidden/2, across, deep + hidden, wide, 0, hidden/2 + wide/10}
	}
	least := math.Inf(1)
	for i := range turns {
		o := outline{turn: math.Pi * float64(i) / turns}
		sin, cos := math.Sincos(o.turn)
		misfit, area := 0.0, 1.0
		for _, axis := range [2]struct {
			sin, cos, usual float64
			side            *float64
		}{{sin, cos, size.length, &o.length}, {cos, -sin, size.width, &o.width}} {
			middle, length := extent(points, axis.sin, axis.cos)
			short := max(axis.usual-length, 0)
			// Only an axis that points away from the camera has a far end.
			hidden := short * hides * min(2*math.Abs(axis.cos), 1)
			middle += math.Copysign(hidden/2, axis.cos)
			o.along, o.across, *axis.side = o.along+middle*axis.cos, o.across+middle*axis.sin, length+hidden
			o.doubt += short/2 - hidden/4
			misfit, area = misfit+2*max(length-axis.usual, 0)+(short-hidden)/2, area*length
		}
		if misfit += area / (size.length + size.width); misfit < least {
			best, least = o, misfit
		}
	}
	return best
}
