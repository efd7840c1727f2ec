package scene

import (
	"cmp"
	"image"
	"math"
	"slices"
)

// The camera: a pinhole with square pixels and its axis through the middle of the picture.
const (
	Width  = 640
	Height = 480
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
func (e Eye) Leaning(roll, pitch, tilt float64) Eye { return e.Panning(roll, pitch, 0, tilt) }

// Panning is Leaning for a camera that is first turned to the right on the airframe.
func (e Eye) Panning(roll, pitch, pan, tilt float64) Eye {
	sr, cr := math.Sincos(roll)
	sp, cp := math.Sincos(pitch)
	sn, cn := math.Sincos(pan)
	st, ct := math.Sincos(tilt)
	leant := func(forward, aside, rise float64) (_, _, _ float64) {
		aside, rise = aside*cr+rise*sr, rise*cr-aside*sr
		return forward*cp - rise*sp, aside, forward*sp + rise*cp
	}
	forward, aside, rise := leant(ct*cn, ct*sn, st)
	_, _, rightRises := leant(-sn, cn, 0)
	_, _, topRises := leant(-st*cn, -st*sn, ct)
	e.Yaw, e.Pitch, e.Roll = e.Yaw+math.Atan2(aside, forward), math.Atan2(rise, math.Hypot(forward, aside)), math.Atan2(-rightRises, topRises)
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

// patch is where a part may show, and how near it comes.
type patch struct {
	part    int
	area    image.Rectangle
	nearest float32
}

// cast draws a body into the depth, and counts the pixels that it covers. Its near parts come first, so that what they hide costs little.
func (v *View) cast(index int) (covered int) {
	b := &v.solid.bodies[index]
	var whole image.Rectangle
	patches := make([]patch, len(b.parts))
	for i, p := range b.parts {
		patches[i].part = i
		patches[i].area, patches[i].nearest = v.bounds(b.corners(p))
		whole = whole.Union(patches[i].area)
	}
	slices.SortStableFunc(patches, func(a, b patch) int { return cmp.Compare(a.nearest, b.nearest) })
	touched := make([]bool, whole.Dx()*whole.Dy())
	v.surfaces = slices.Grow(v.surfaces, len(touched))
	for _, p := range patches {
		for y := p.area.Min.Y; y < p.area.Max.Y; y++ {
			covered += v.castRow(index, p, y, touched[(y-whole.Min.Y)*whole.Dx()+p.area.Min.X-whole.Min.X:])
		}
	}
	return covered
}

// castRow counts the pixels that it is the first to touch.
func (v *View) castRow(index int, p patch, y int, touched []bool) (first int) {
	b := &v.solid.bodies[index]
	part, start := &b.parts[p.part], y*Width+p.area.Min.X
	from, step := b.inward(v.at.minus(b.at)).minus(part.centre).over(part.half), b.inward(v.right).over(part.half).scaled(1.0/focal)
	left := b.inward(v.ray(p.area.Min.X, y)).over(part.half)
	var along vec
	for i, depth := range v.Depth[start : start+p.area.Dx()] {
		if touched[i] && depth <= p.nearest {
			continue
		}
		k := float64(i)
		along[0], along[1], along[2] = left[0]+k*step[0], left[1]+k*step[1], left[2]+k*step[2]
		t, face, ok := part.shape.hit(&from, &along)
		if !ok {
			continue
		}
		if !touched[i] {
			touched[i] = true
			first++
		}
		if depth == 0 || float32(t) < depth {
			v.Depth[start+i] = float32(t)
			v.surfaces = append(v.surfaces, surface{pixel: int32(start + i), depth: float32(t), body: int16(index), part: int8(p.part), face: int8(face)})
		}
	}
	return first
}

func (b *body) corners(p part) (corners [8]vec) {
	for i := range corners {
		side := vec{float64(i&1*2 - 1), float64(i&2 - 1), float64(i&4/2 - 1)}
		corners[i] = b.at.plus(b.outward(p.centre.plus(p.half.times(side))))
	}
	return corners
}

// bounds holds every pixel that may show something between the corners, and gives the least depth of that.
func (v *View) bounds(corners [8]vec) (_ image.Rectangle, nearest float32) {
	whole := image.Rect(0, 0, Width, Height)
	left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	var beyond [4]int
	behind, nearest := 0, float32(math.MaxFloat32)
	for _, c := range corners {
		c = c.minus(v.at)
		x, y, z := c.dot(v.right)*focal, -c.dot(v.up)*focal, c.dot(v.ahead)
		for side, out := range [4]bool{x < -z*Width/2, x > z*Width/2, y < -z*Height/2, y > z*Height/2} {
			if out {
				beyond[side]++
			}
		}
		if nearest = min(nearest, float32(z)); z < 0.01 {
			behind++
		}
		left, top, right, bottom = min(left, x/z), min(top, y/z), max(right, x/z), max(bottom, y/z)
	}
	switch {
	case behind == len(corners) || slices.Contains(beyond[:], len(corners)):
		return image.Rectangle{}, nearest
	case behind > 0:
		return whole, nearest
	}
	return image.Rect(int(left+Width/2), int(top+Height/2), int(right+Width/2)+1, int(bottom+Height/2)+1).Intersect(whole), nearest
}

// gather makes a mask of each body's surfaces, which lie together.
func (v *View) gather(covered []int) {
	for rest := v.surfaces; len(rest) > 0; {
		body, n, left, right, first, last := rest[0].body, 0, int32(Width), int32(0), rest[0].pixel, int32(0)
		for ; n < len(rest) && rest[n].body == body; n++ {
			pixel := rest[n].pixel
			left, right, first, last = min(left, pixel%Width), max(right, pixel%Width), min(first, pixel), max(last, pixel)
			if rest[n].depth > DepthRange {
				v.Depth[pixel] = -1
			}
		}
		v.Masks = append(v.Masks, Mask{Object: v.solid.objects[body], Visible: n, Covered: covered[body],
			Bounds: image.Rect(int(left), int(first/Width), int(right)+1, int(last/Width)+1)})
		rest = rest[n:]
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
