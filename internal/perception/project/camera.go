// Package project turns a box in a picture into a place on the earth, through a pinhole.
// It shares no geometry with the simulator's renderer, so that one mistake cannot hide on both sides.
package project

import (
	"image"
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Lens is a pinhole, in pixels from the top left corner of a picture of a size.
type Lens struct {
	FX, FY, CX, CY float64
	Size           image.Point
}

// Mount is how a camera is fixed to the airframe, or to the gimbal. A negative pitch looks down.
type Mount struct {
	state.Attitude
	Gimbal bool
	// Up is its height over the point whose position the autopilot reports.
	Up geo.Meters
}

// ned is north, east and down, or in a frame that turns, forward, right and down.
type ned struct{ n, e, d float64 }

// rotation has a row for each axis of the outer frame.
type rotation [3]ned

func turn(a state.Attitude) rotation {
	sr, cr := math.Sincos(a.Roll.Radians())
	sp, cp := math.Sincos(a.Pitch.Radians())
	sy, cy := math.Sincos(a.Yaw.Radians())
	return rotation{
		{cp * cy, sr*sp*cy - cr*sy, cr*sp*cy + sr*sy},
		{cp * sy, sr*sp*sy + cr*cy, cr*sp*sy - sr*cy},
		{-sp, sr * cp, cr * cp},
	}
}

func (r *rotation) outward(v ned) ned {
	return ned{r[0].n*v.n + r[0].e*v.e + r[0].d*v.d, r[1].n*v.n + r[1].e*v.e + r[1].d*v.d, r[2].n*v.n + r[2].e*v.e + r[2].d*v.d}
}

func (r *rotation) inward(v ned) ned {
	return ned{r[0].n*v.n + r[1].n*v.e + r[2].n*v.d, r[0].e*v.n + r[1].e*v.e + r[2].e*v.d, r[0].d*v.n + r[1].d*v.e + r[2].d*v.d}
}

// Camera is a lens at the moment of a picture.
type Camera struct {
	state.Point
	// Depth is that of the picture, row by row, or nil.
	Depth []float32

	size           image.Point
	fx, fy, cx, cy float64
	axes           rotation
	blur, swing    float64
}

// Aim puts a lens where a vehicle had it.
func Aim(l Lens, m Mount, v state.Viewpoint) *Camera {
	c := &Camera{Point: v.Point, size: l.Size, fx: l.FX, fy: l.FY, cx: l.CX, cy: l.CY, blur: float64(v.Blur), swing: v.Swing.Radians()}
	c.Height = c.Height.Raised(m.Up)
	airframe, level := turn(v.Attitude), turn(state.Attitude{Yaw: v.Attitude.Yaw})
	switch g := v.Gimbal; {
	case g == nil:
		c.axes = airframe
	case v.GimbalFrom == state.FromAirframe:
		c.axes = airframe.then(*g)
	default:
		c.axes = level.then(*g)
	}
	c.axes = c.axes.then(m.Attitude)
	return c
}

// then turns further, about the axes as they now stand.
func (r *rotation) then(a state.Attitude) rotation {
	further := turn(a)
	return rotation{further.inward(r[0]), further.inward(r[1]), further.inward(r[2])}
}

func (c *Camera) reach(by ned) state.Point {
	return state.Point{LatLon: c.Offset(geo.Meters(by.e), geo.Meters(by.n)), Height: c.Height.Raised(geo.Meters(-by.d))}
}

// ray goes through a point of the picture, and one metre along the optical axis.
func (c *Camera) ray(x, y float64) ned {
	return c.axes.outward(ned{1, (x - c.cx) / c.fx, (y - c.cy) / c.fy})
}

// Facing is the heading and the pitch of the optical axis. Straight down, the heading is that of the picture's top.
func (c *Camera) Facing() (heading, pitch geo.Degrees) {
	right := c.axes.outward(ned{e: 1})
	return geo.FromRadians(math.Atan2(-right.n, right.e)).Wrap360(), geo.FromRadians(math.Asin(min(max(-c.axes[2].n, -1), 1)))
}

// Field is the field of view from side to side, and from top to bottom.
func (c *Camera) Field() (across, down geo.Degrees) {
	return geo.FromRadians(2 * math.Atan(float64(c.size.X)/2/c.fx)), geo.FromRadians(2 * math.Atan(float64(c.size.Y)/2/c.fy))
}

// Range is the straight distance to a point.
func (c *Camera) Range(p state.Point) geo.Meters {
	return geo.Hypot(c.Distance(p.LatLon), c.Height.Over(p.Height))
}

// Slant is the angle below the horizon at which one point lies from another.
func Slant(from, to state.Point) geo.Degrees {
	return geo.FromRadians(math.Atan2(float64(from.Height.Over(to.Height)), float64(from.Distance(to.LatLon))))
}

// pixel is where a point falls in the picture, and how far it is along the optical axis.
func (c *Camera) pixel(p state.Point) (x, y, ahead float64) {
	east, north := c.To(p.LatLon)
	v := c.axes.inward(ned{float64(north), float64(east), float64(c.Height.Over(p.Height))})
	return c.cx + c.fx*v.e/v.n, c.cy + c.fy*v.d/v.n, v.n
}

// Shows reports whether a point is well inside the picture, with nothing in the depth that is more than within metres in front of it.
func (c *Camera) Shows(p state.Point, within geo.Meters) bool {
	const border = 0.03
	x, y, ahead := c.pixel(p)
	inside := func(at float64, size int) bool { return at >= border*float64(size) && at <= (1-border)*float64(size) }
	if !(ahead > 0) || !inside(x, c.size.X) || !inside(y, c.size.Y) {
		return false
	}
	depth, measured := c.depthAt(int(x), int(y))
	return !measured || depth >= ahead-float64(within)
}

func (c *Camera) depthAt(x, y int) (float64, bool) {
	const furthest = 1000
	if c.Depth == nil {
		return 0, false
	}
	d := c.Depth[y*c.size.X+x]
	return float64(d), d > 0 && d < furthest // NaN is a hole too
}
