package scene

import "math"

type vec [3]float64

func (v vec) plus(w vec) vec       { return vec{v[0] + w[0], v[1] + w[1], v[2] + w[2]} }
func (v vec) minus(w vec) vec      { return vec{v[0] - w[0], v[1] - w[1], v[2] - w[2]} }
func (v vec) times(w vec) vec      { return vec{v[0] * w[0], v[1] * w[1], v[2] * w[2]} }
func (v vec) over(w vec) vec       { return vec{v[0] / w[0], v[1] / w[1], v[2] / w[2]} }
func (v vec) scaled(k float64) vec { return vec{v[0] * k, v[1] * k, v[2] * k} }
func (v vec) dot(w vec) float64    { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

// shape fills the cube from -1 to 1. Each axis is either round, or ends in two flat faces.
type shape [3]bool

var (
	box  = shape{}
	ball = shape{true, true, true}
	post = shape{true, true, false}
	axle = shape{true, false, true}
)

// part is a shape stretched to half-sizes round a centre.
type part struct {
	shape        shape
	centre, half vec
	color        rgb
}

// curved is the face of a hit on a round side.
const curved = -1

// hit finds where the ray from o along d enters the shape from outside, in lengths of d, and through the face of which axis.
func (s shape) hit(o, d *vec) (t float64, face int, ok bool) {
	in, out, face := 0.0, math.MaxFloat64, curved
	var a, b, c float64
	for i, round := range s {
		if round {
			a, b, c = a+d[i]*d[i], b+o[i]*d[i], c+o[i]*o[i]
			continue
		}
		step := 1 / d[i]
		near, far := -o[i]*step-math.Abs(step), -o[i]*step+math.Abs(step)
		if d[i] == 0 && math.Abs(o[i]) > 1 {
			return 0, 0, false
		}
		if near > in {
			in, face = near, i
		}
		if far < out {
			out = far
		}
	}
	if a == 0 {
		return in, face, in > 0 && in <= out && c <= 1
	}
	square := b*b - a*(c-1)
	if square < 0 {
		return 0, 0, false
	}
	root := math.Sqrt(square)
	if near := (-b - root) / a; near > in {
		in, face = near, curved
	}
	return in, face, in > 0 && in <= out && in <= (-b+root)/a
}

// normal points out of a face at a point on it.
func (s shape) normal(at vec, face int) (n vec) {
	for i, round := range s {
		if i == face || face == curved && round {
			n[i] = at[i]
		}
	}
	return n
}
