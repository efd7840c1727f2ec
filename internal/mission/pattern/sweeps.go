package pattern

import (
	"math"
	"slices"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
)

const (
	defaultSideOverlap, defaultFrontOverlap = 70.0, 80.0
	// aspect is a picture's extent along the track as a share of that across it.
	aspect = 3.0 / 4
	// sharpestMitre bounds how far a lane swings out at a bend, in multiples of its offset.
	sharpestMitre = 2
)

// spacing is the distance between lines. With a camera, it also settles that between photos.
func (d *drawing) spacing() (float64, error) {
	switch {
	case d.FieldOfView == nil && (d.SideOverlap != nil || d.FrontOverlap != nil):
		return 0, bad("add fov_deg, the camera's field of view across the track", "an overlap means nothing without fov_deg")
	case (d.FieldOfView == nil) == (d.Spacing == nil):
		return 0, bad("give spacing_m between the lines, or else fov_deg to take overlapping photos", "the shape %s needs exactly one of spacing_m and fov_deg", d.Shape)
	case d.Spacing != nil:
		return float64(*d.Spacing), nil
	}
	across := 2 * float64(d.height) * math.Tan(d.FieldOfView.Radians()/2)
	side, front := or(d.SideOverlap, defaultSideOverlap), or(d.FrontOverlap, defaultFrontOverlap)
	spacing := across * (1 - side/100)
	d.photoEvery = geo.Meters(math.Floor(across*aspect*(100-front)) / 100)
	if !(spacing >= float64(shortest) && d.photoEvery >= shortest/2) {
		return 0, fault.New(OutOfRange, "fly higher, or ask for less overlap",
			"at %g m the lines would be %.2f m apart and the photos %.2f m; the least is %g m and %g m", d.height, spacing, d.photoEvery, shortest, shortest/2)
	}
	d.note("a 4:3 picture straight down covers %.1f by %.1f m of level ground: a photo every %g m overlaps by %g%%, and lines up to %.1f m apart by %g%%",
		across, across*aspect, d.photoEvery, front, spacing, side)
	return spacing, nil
}

// drawSpiral winds outward from the origin, and closes with a full circle so that the rim is covered all round.
func drawSpiral(d *drawing) error {
	spacing, err := d.spacing()
	if err != nil {
		return err
	}
	radius := float64(*d.Radius)
	winding := 2 * math.Pi * radius / spacing
	var points []xy
	for angle, end := 0.0, winding+2*math.Pi; ; {
		r := radius * min(angle/winding, 1)
		points = append(points, toward(angle).times(r))
		if err := room(float64(len(points))); err != nil {
			return err
		}
		if angle == end {
			break
		}
		// Near the middle, a full set of sides would be legs too short to fly.
		angle = min(angle+max(2*math.Pi/float64(sidesFor(r)), min(orbitLeg/r, math.Pi/3)), end)
	}
	d.line(points...)
	d.note("the spiral ends on its rim, %g m from its centre", radius)
	return nil
}

// drawExpandingSquare flies legs of 1, 1, 2, 2, 3, 3 ... spacings, until it has gone round a square of the given side.
func drawExpandingSquare(d *drawing) error {
	spacing, err := d.spacing()
	if err != nil {
		return err
	}
	side := float64(*d.Length)
	steps := 2 * count(side/2, spacing)
	if err := room(2*steps + 2); err != nil {
		return err
	}
	spacing = side / steps
	points, direction := []xy{{}}, xy{0, 1}
	for leg := range int(2*steps) + 1 {
		points = append(points, points[leg].plus(direction.times(spacing*min(float64(leg/2+1), steps))))
		direction = direction.right()
	}
	d.line(points...)
	d.note("the legs are %.1f m apart, and the search ends at a corner, %.0f m from its centre", spacing, side/math.Sqrt2)
	return nil
}

// count is how many strips of at most spacing make up a width. It forgives a centimetre, which a change of map can add.
func count(width, spacing float64) float64 { return max(math.Ceil((width-0.01)/spacing), 1) }

// drawCorridor follows the points once, or with a width, to and fro in lanes.
func drawCorridor(d *drawing) error {
	d.origin = d.points[0]
	course := slices.CompactFunc(d.flat(d.points), func(p, q xy) bool { return p == q })
	if len(course) < 2 {
		return bad("give 2 or more different points along it, or the name of one of the operator's lines", "the corridor has no length")
	}
	if d.Width == nil && (d.Spacing != nil || d.SideOverlap != nil) {
		return bad("add width_m, or leave it out", "a corridor with no width_m is one pass, which has no spacing or side overlap")
	}
	spacing, width := 1.0, float64(or(d.Width, 0))
	if d.Width != nil || d.FieldOfView != nil || d.FrontOverlap != nil {
		var err error
		if spacing, err = d.spacing(); err != nil {
			return err
		}
	}
	lanes := count(width, spacing)
	if err := room(lanes * float64(len(course))); err != nil {
		return err
	}
	for i := range int(lanes) {
		lane := beside(course, width*((float64(i)+0.5)/lanes-0.5))
		if i%2 == 1 {
			slices.Reverse(lane)
		}
		d.line(lane...)
	}
	if lanes > 1 {
		d.note("%g passes, %.1f m apart", lanes, width/lanes)
	}
	return nil
}

// beside is a line moved to its right.
func beside(course []xy, offset float64) []xy {
	if math.Abs(offset) < 1e-6 {
		return slices.Clone(course)
	}
	normal := func(leg int) xy {
		leg = min(max(leg, 0), len(course)-2)
		return course[leg+1].minus(course[leg]).unit().right()
	}
	var lane []xy
	for i, p := range course {
		before, after := normal(i-1), normal(i)
		mean := between(before, after, 0.5)
		mitre := mean.times(offset / mean.dot(mean))
		back, on := course[max(i-1, 0)].minus(p), course[min(i+1, len(course)-1)].minus(p)
		// On the inside of a sharp bend the two lines meet, if its legs are long enough.
		meet := mitre.dot(on) > 0 && mitre.length() < min(back.length(), on.length())
		if meet || mean.length() >= 1.0/sharpestMitre {
			lane = append(lane, p.plus(mitre))
		} else {
			lane = append(lane, p.plus(before.times(offset)), p.plus(after.times(offset)))
		}
	}
	return lane
}
