package scene

import (
	"image"
	"math"
	"slices"
)

// The camera: a pinhole with square pixels and its axis through the middle of the picture.
const (
	Width, Height = 640, 480
	// FieldOfView is from side to side, in degrees.
	FieldOfView = 90
	// DepthRange is how far depth is measured, in metres.
	DepthRange = 80

	focal = Width / 2
)

// Eye is where the camera is, from the first pad, and how it is turned in radians: to a heading, then nose up, then right side down.
type Eye struct {
	East, North, Up  float64
	Yaw, Pitch, Roll float64
}

// Leaning is the eye of a camera that is tilted on an airframe with this eye's heading, which rolls and pitches.
func (e Eye) Leaning(roll, pitch, tilt float64) Eye {
	sr, cr := math.Sincos(roll)
	sp, cp := math.Sincos(pitch)
	st, ct := math.Sincos(tilt)
	forward, aside, rise := ct*cp-st*cr*sp, st*sr, ct*sp+st*cr*cp
	e.Yaw, e.Pitch, e.Roll = e.Yaw+math.Atan2(aside, forward), math.Asin(rise), math.Atan2(sr*cp, ct*cr*cp-st*sp)
	return e
}

// Mask is the part of the picture in which one object shows.
type Mask struct {
	Object Object
	Bounds image.Rectangle
	// Visible counts its pixels, and Covered those that it would have with nothing in front of it.
	Visible, Covered int
}

// View is what the camera sees.
type View struct {
	// Depth is metres along the optical axis, row by row, with 0 for the sky and for what is out of range.
	Depth []float32
	Masks []Mask

	solid                *Solid
	at, ahead, right, up vec
	// surfaces are the pixels at which an object is in front.
	surfaces []surface
}

type surface struct {
	pixel int32
	depth float32
	body  int16
	part  int8
	face  int8
}

// Render finds the depth and the masks. The colours wait for Picture, since they cost the most.
func (s *Solid) Render(e Eye) *View {
	sy, cy := math.Sincos(e.Yaw)
	sp, cp := math.Sincos(e.Pitch)
	sr, cr := math.Sincos(e.Roll)
	level, raised := vec{cy, -sy, 0}, vec{-sy * sp, -cy * sp, cp}
	v := &View{Depth: make([]float32, Width*Height), solid: s, at: vec{e.East, e.North, e.Up}, ahead: vec{sy * cp, cy * cp, sp},
		right: level.scaled(cr).minus(raised.scaled(sr)), up: raised.scaled(cr).plus(level.scaled(sr))}
	covered := make([]int, len(s.bodies))
	for i := range s.bodies {
		covered[i] = v.cast(i)
	}
	v.surfaces = slices.DeleteFunc(v.surfaces, func(f surface) bool { return f.depth != v.Depth[f.pixel] })
	v.gather(covered)
	v.ground()
	return v
}

// ray goes through the middle of a pixel, and one metre along the optical axis.
func (v *View) ray(x, y int) vec {
	return v.ahead.plus(v.right.scaled((float64(x) + 0.5 - Width/2) / focal)).minus(v.up.scaled((float64(y) + 0.5 - Height/2) / focal))
}

// cast draws a body into the depth, and counts the pixels that it covers.
func (v *View) cast(index int) (covered int) {
	b := &v.solid.bodies[index]
	var whole image.Rectangle
	areas := make([]image.Rectangle, len(b.parts))
	for i, p := range b.parts {
		areas[i] = v.bounds(b.corners(p))
		whole = whole.Union(areas[i])
	}
	touched := make([]bool, whole.Dx()*whole.Dy())
	for i, p := range b.parts {
		from, step := b.inward(v.at.minus(b.at)).minus(p.centre).over(p.half), b.inward(v.right).over(p.half).scaled(1.0/focal)
		for area, y := areas[i], areas[i].Min.Y; y < area.Max.Y; y++ {
			along := b.inward(v.ray(area.Min.X, y)).over(p.half)
			for x := area.Min.X; x < area.Max.X; x++ {
				if t, face, ok := p.shape.hit(&from, &along); ok {
					touched[(y-whole.Min.Y)*whole.Dx()+x-whole.Min.X] = true
					v.put(surface{pixel: int32(y*Width + x), depth: float32(t), body: int16(index), part: int8(i), face: int8(face)})
				}
				along[0], along[1], along[2] = along[0]+step[0], along[1]+step[1], along[2]+step[2]
			}
		}
	}
	for _, t := range touched {
		if t {
			covered++
		}
	}
	return covered
}

func (v *View) put(f surface) {
	if d := &v.Depth[f.pixel]; *d == 0 || f.depth < *d {
		*d, v.surfaces = f.depth, append(v.surfaces, f)
	}
}

func (b *body) corners(p part) (corners [8]vec) {
	for i := range corners {
		side := vec{float64(i&1*2 - 1), float64(i&2 - 1), float64(i&4/2 - 1)}
		corners[i] = b.at.plus(b.outward(p.centre.plus(p.half.times(side))))
	}
	return corners
}

// bounds holds every pixel that may show something between the corners.
func (v *View) bounds(corners [8]vec) image.Rectangle {
	whole := image.Rect(0, 0, Width, Height)
	left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	var beyond [4]int
	behind := 0
	for _, c := range corners {
		c = c.minus(v.at)
		x, y, z := c.dot(v.right)*focal, -c.dot(v.up)*focal, c.dot(v.ahead)
		for side, out := range [4]bool{x < -z*Width/2, x > z*Width/2, y < -z*Height/2, y > z*Height/2} {
			if out {
				beyond[side]++
			}
		}
		if z < 0.01 {
			behind++
		}
		left, top, right, bottom = min(left, x/z), min(top, y/z), max(right, x/z), max(bottom, y/z)
	}
	switch {
	case behind == len(corners) || slices.Contains(beyond[:], len(corners)):
		return image.Rectangle{}
	case behind > 0:
		return whole
	}
	return image.Rect(int(left+Width/2), int(top+Height/2), int(right+Width/2)+1, int(bottom+Height/2)+1).Intersect(whole)
}

// gather makes a mask of each body's surfaces, which lie together.
func (v *View) gather(covered []int) {
	last := int16(-1)
	for _, f := range v.surfaces {
		if f.body != last {
			last, v.Masks = f.body, append(v.Masks, Mask{Object: v.solid.objects[f.body], Covered: covered[f.body]})
		}
		m, x, y := &v.Masks[len(v.Masks)-1], int(f.pixel)%Width, int(f.pixel)/Width
		m.Visible++
		m.Bounds = m.Bounds.Union(image.Rect(x, y, x+1, y+1))
		if f.depth > DepthRange {
			v.Depth[f.pixel] = -1
		}
	}
}

// ground fills in the depth round the objects, and leaves a hole at those that gather marked as out of range.
func (v *View) ground() {
	height, step := float32(v.at[2]), float32(-v.right[2]/focal)
	for y := range Height {
		row, first := v.Depth[y*Width:(y+1)*Width], float32(-v.ray(0, y)[2])
		for x, d := range row {
			if drop := first + step*float32(x); d == 0 && drop*DepthRange > height {
				row[x] = height / drop
			} else if d < 0 {
				row[x] = 0
			}
		}
	}
}
