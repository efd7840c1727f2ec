package airframe

import "math"

// Vec is a position in metres, a velocity or an acceleration: north, east and up.
type Vec struct{ N, E, U float64 }

// Add is v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.N + w.N, v.E + w.E, v.U + w.U} }

// Sub is v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.N - w.N, v.E - w.E, v.U - w.U} }

// Scale is v times k.
func (v Vec) Scale(k float64) Vec { return Vec{v.N * k, v.E * k, v.U * k} }

// Dot is the scalar product.
func (v Vec) Dot(w Vec) float64 { return v.N*w.N + v.E*w.E + v.U*w.U }

// Len is the length of v.
func (v Vec) Len() float64 { return math.Sqrt(v.Dot(v)) }

// Flat is the horizontal part of v.
func (v Vec) Flat() Vec { return Vec{N: v.N, E: v.E} }

// WithUp is v with another vertical part.
func (v Vec) WithUp(u float64) Vec { return Vec{v.N, v.E, u} }

// Range is the horizontal distance from v to w.
func (v Vec) Range(w Vec) float64 { return w.Sub(v).Flat().Len() }

// Limit shortens v to at most the given length.
func (v Vec) Limit(length float64) Vec {
	if square := v.Dot(v); square > length*length {
		return v.Scale(length / math.Sqrt(square))
	}
	return v
}

// Unit is v's direction, or zero if it has none.
func (v Vec) Unit() Vec {
	if length := v.Len(); length > 1e-9 {
		return v.Scale(1 / length)
	}
	return Vec{}
}

// Bearing is v's direction in radians, clockwise from north.
func (v Vec) Bearing() float64 { return math.Atan2(v.E, v.N) }

// Rotate turns v clockwise by an angle in radians. It takes "forward, right" to "north, east".
func (v Vec) Rotate(angle float64) Vec {
	sin, cos := math.Sincos(angle)
	return Vec{v.N*cos - v.E*sin, v.N*sin + v.E*cos, v.U}
}

// Finite reports whether v holds no NaN and no infinity.
func (v Vec) Finite() bool {
	sum := v.N + v.E + v.U
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

// Clamp brings v into [low, high]. NaN becomes low.
func Clamp(v, low, high float64) float64 {
	if v > high {
		return high
	}
	if v >= low {
		return v
	}
	return low
}

// WrapPi brings an angle in radians into [-π, π].
func WrapPi(angle float64) float64 {
	if math.Abs(angle) <= math.Pi {
		return angle
	}
	return math.Remainder(angle, 2*math.Pi)
}
