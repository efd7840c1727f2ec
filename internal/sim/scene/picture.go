package scene

import (
	"image"
	"math"
)

// sun points to the sun, which stands high in the south-west.
var sun = vec{-0.38, -0.42, 0.82}

var (
	grass   = rgb{104, 142, 76}
	asphalt = rgb{92, 94, 98}
	haze    = rgb{206, 222, 234}
	zenith  = rgb{84, 140, 220}
)

// Picture colours the view.
func (v *View) Picture() *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, Width, Height))
	// final marks the pixels that no shadow changes any more.
	final := make([]bool, Width*Height)
	last, color := surface{face: curved}, rgb{}
	for _, f := range v.surfaces {
		if f.face == curved || f.face != last.face || f.part != last.part || f.body != last.body {
			last, color = f, v.lit(f)
		}
		final[f.pixel] = true
		paint(picture.Pix, int(f.pixel), color)
	}
	v.paintLand(picture.Pix, final)
	for i := range v.solid.bodies {
		for _, p := range v.solid.bodies[i].parts {
			v.shadow(&v.solid.bodies[i], p, picture.Pix, final)
		}
	}
	return picture
}

// lit is the colour of a surface in the sun.
func (v *View) lit(f surface) rgb {
	const ambient = 0.55
	b := &v.solid.bodies[f.body]
	p := &b.parts[f.part]
	at := v.at.plus(v.ray(int(f.pixel)%Width, int(f.pixel)/Width).scaled(float64(f.depth)))
	n := b.outward(p.shape.normal(b.inward(at.minus(b.at)).minus(p.centre).over(p.half), int(f.face)).over(p.half))
	return blend(rgb{}, p.color, ambient+(1-ambient)*n.dot(sun)/math.Sqrt(n.dot(n)))
}

func paint(pix []uint8, pixel int, c rgb) {
	p := pix[4*pixel : 4*pixel+4]
	p[0], p[1], p[2], p[3] = c.r, c.g, c.b, 255
}

func blend(from, to rgb, share float64) rgb {
	const whole = 256
	k := min(max(int(share*whole), 0), whole)
	mix := func(a, b uint8) uint8 { return uint8((int(a)*(whole-k) + int(b)*k) >> 8) }
	return rgb{mix(from.r, to.r), mix(from.g, to.g), mix(from.b, to.b)}
}

func (v *View) paintLand(pix []uint8, final []bool) {
	const hazeAt = 250 // metres at which half of the ground's colour is lost
	step := v.right.scaled(1.0 / focal)
	for y := range Height {
		first := v.ray(0, y)
		for x := range Width {
			if final[y*Width+x] {
				continue
			}
			along := float64(x)
			rise := first[2] + step[2]*along
			if rise >= 0 {
				paint(pix, y*Width+x, blend(haze, zenith, 1.6*rise))
				continue
			}
			t := -v.at[2] / rise
			land := groundAt(v.at[0]+t*(first[0]+step[0]*along), v.at[1]+t*(first[1]+step[1]*along))
			paint(pix, y*Width+x, blend(land, haze, t/(t+hazeAt)))
		}
	}
}

// groundAt is mown grass, with an H on the first pad.
func groundAt(east, north float64) rgb {
	if e, n := math.Abs(east), math.Abs(north); e < 1 && n < 1 {
		if e < 0.5 && n < 0.6 && (e > 0.32 || n < 0.09) {
			return lamp
		}
		return asphalt
	}
	const far, tuft, stripe = 1 << 20, 4, 16 // far keeps the cells' numbers positive
	i, j := uint32(int64(east*tuft+far)), uint32(int64(north*tuft+far))
	hash := i*0x9e3779b1 ^ j*0x85ebca6b
	light := uint8((hash^hash>>15)*0x2c1b3c6d>>29) + uint8(i/stripe%2*7)
	return rgb{grass.r + light, grass.g + light, grass.b + light}
}

// shadow darkens the ground from which a part hides the sun.
func (v *View) shadow(b *body, p part, pix []uint8, final []bool) {
	corners := b.corners(p)
	for i, c := range corners {
		corners[i] = c.minus(sun.scaled(c[2] / sun[2]))
	}
	area, _ := v.bounds(corners)
	toSun, eye, step := b.inward(sun).over(p.half), b.inward(v.at.minus(b.at)).minus(p.centre).over(p.half), b.inward(v.right).over(p.half).scaled(1.0/focal)
	var ground vec
	for y := area.Min.Y; y < area.Max.Y; y++ {
		left := b.inward(v.ray(0, y)).over(p.half)
		for x := area.Min.X; x < area.Max.X; x++ {
			pixel, k := y*Width+x, float64(x)
			rise := (left[2] + k*step[2]) * p.half[2]
			if final[pixel] || rise >= 0 {
				continue
			}
			for i := range ground {
				ground[i] = eye[i] - (left[i]+k*step[i])*v.at[2]/rise
			}
			if _, _, final[pixel] = p.shape.hit(&ground, &toSun); final[pixel] {
				paint(pix, pixel, blend(rgb{}, rgb{pix[4*pixel], pix[4*pixel+1], pix[4*pixel+2]}, 0.62))
			}
		}
	}
}
