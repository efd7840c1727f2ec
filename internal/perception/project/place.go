package project

import (
	"errors"
	"math"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/perception/vision"
	"mavgate/internal/state"
)

// What an error estimate allows for.
const (
	// wander is how far the autopilot's idea of its place moves while it hovers. An offset that lasts does not count: it flies by the same one.
	wander = 0.45
	// misaim is the error of the attitude, the gimbal and the mounting together, in radians.
	misaim = math.Pi / 180
	// uneven is how far the ground may lie from the launch point's level, with the error of the vehicle's height.
	uneven = 0.4
)

// Why a box has no place.
var (
	ErrOutside  = errors.New("the box is outside the picture")
	ErrNoGround = errors.New("it has no depth, and its ray meets the ground too far away or not at all")
)

// Fix is where an object is.
type Fix struct {
	// Point is its centre.
	state.Point
	Top geo.AboveHome
	Footprint
	// Radius holds its footprint.
	Radius geo.Meters
	// Error is a distance over the ground that the centre is seldom further out by.
	Error geo.Meters
	// Measured is set when depth placed it, and not the ground.
	Measured bool
	// Cut is set when the picture's edge runs through it.
	Cut bool
}

// frame is a box inside the picture.
type frame struct{ left, top, right, bottom float64 }

// estimate is an object from the camera.
type estimate struct {
	centre      ned
	top, radius float64 // top is down from the camera
	doubt       float64
	footprint   Footprint
}

// Place finds the centre of what is in a box: by the depth if there is enough of it, and else by the ground.
func (c *Camera) Place(b vision.Box) (Fix, error) {
	width, height := float64(c.size.X), float64(c.size.Y)
	f := frame{max(b.X, 0), max(b.Y, 0), min(b.X+b.Width, width), min(b.Y+b.Height, height)}
	if !(f.left < f.right && f.top < f.bottom) {
		return Fix{}, ErrOutside
	}
	size := usualSize(b.Label)
	e, measured := c.byDepth(f, size)
	if !measured {
		var ok bool
		if e, ok = c.byGround(f, size); !ok {
			return Fix{}, ErrNoGround
		}
	}
	distance := math.Sqrt(e.centre.n*e.centre.n + e.centre.e*e.centre.e + e.centre.d*e.centre.d)
	fix := Fix{Point: c.reach(e.centre), Top: c.Height.Raised(geo.Meters(-e.top)), Radius: geo.Meters(e.radius), Footprint: e.footprint, Measured: measured,
		Cut: f.left < 1 || f.top < 1 || f.right > width-1 || f.bottom > height-1}
	if fix.Cut {
		// The centre may be anywhere in the part that is not seen.
		e.doubt += 1 + max(e.radius, size.length/2)
		if !measured {
			e.doubt += distance / 5
		}
	}
	fix.Error = geo.Meters(math.Hypot(math.Hypot(wander, c.blur), math.Hypot(e.doubt, distance*(misaim+c.swing))))
	return fix, nil
}

// byGround takes the ground to be level with the launch point, and the object to stand on it.
func (c *Camera) byGround(f frame, size dimensions) (e estimate, ok bool) {
	const furthest = 15 // times the camera's height
	height, middle := float64(c.Height), (f.left+f.right)/2
	foot, centre := c.ray(middle, f.bottom), c.ray(middle, (f.top+f.bottom)/2)
	if !(height > 0 && foot.d > 0) || math.Hypot(foot.n, foot.e) > furthest*foot.d {
		return e, false
	}
	// A box is as wide as its object at the object's distance, which the foot gives nearly enough.
	wide := (f.right - f.left) / c.fx * height / foot.d
	known, steep := size.height > 0, centre.d > 2*math.Hypot(centre.n, centre.e)
	if !known {
		size = dimensions{wide, wide, min(wide, (f.bottom-f.top)/c.fy*height/foot.d, height)}
	}
	breadth := (size.length + size.width) / 2
	var k float64
	if squat := size.height < breadth && height > 2.5*size.height; steep || known && squat && centre.d > 0 {
		// The middle of the box shows the middle of the object.
		k = max(height-size.height/2, height/2) / centre.d
		e = estimate{centre: ned{centre.n * k, centre.e * k, 0}, doubt: breadth / 5}
	} else {
		// The bottom of the box shows the near edge of its foot.
		k = height/foot.d + breadth/2/max(math.Hypot(foot.n, foot.e), 0.5)
		e = estimate{centre: ned{foot.n * k, foot.e * k, 0}, doubt: breadth / 3}
	}
	slope := math.Hypot(e.centre.n, e.centre.e) / height
	e.centre.d, e.top, e.radius = height-size.height/2, height-size.height, math.Hypot(size.length, size.width)/2
	e.footprint = Footprint{Length: geo.Meters(size.length), Width: geo.Meters(size.width)}
	e.doubt = math.Hypot(e.doubt, slope*math.Hypot(uneven, height*slope*(misaim+c.swing)))
	if known {
		// A box of quite the wrong width is of something that does not stand there, such as a light on a gantry.
		e.doubt += k * max(math.Abs(math.Log(wide/min(max(wide, size.width), size.length+size.height)))-math.Ln2, 0)
	}
	return e, true
}

// dimensions are in metres. They are 0 for a class of no usual size.
type dimensions struct{ length, width, height float64 }

// Knows reports whether a label is of a class with a usual size.
func Knows(label string) bool { return usualSize(label).height > 0 }

func usualSize(label string) dimensions {
	switch label[strings.LastIndexByte(label, ' ')+1:] {
	case "person":
		return dimensions{0.55, 0.35, 1.7}
	case "car":
		return dimensions{4.5, 1.8, 1.5}
	case "bench":
		return dimensions{1.7, 0.6, 0.85}
	case "hydrant":
		return dimensions{0.4, 0.35, 0.8}
	case "bicycle", "motorcycle":
		return dimensions{1.9, 0.6, 1.1}
	case "cow", "horse":
		return dimensions{2.3, 0.7, 1.6}
	}
	if strings.HasSuffix(label, "traffic light") {
		return dimensions{0.4, 0.35, 3}
	}
	return dimensions{}
}
