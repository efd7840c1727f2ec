package action

import (
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Vector is a displacement, a velocity or an acceleration, in metres and seconds.
type Vector struct {
	East  float64 `json:"east"`
	North float64 `json:"north"`
	Up    float64 `json:"up"`
}

// Between is the way from one point to another.
func Between(from, to state.Point) Vector {
	east, north := from.To(to.LatLon)
	return Vector{float64(east), float64(north), float64(to.Height.Over(from.Height))}
}

// VelocityOf is how a vehicle moves.
func VelocityOf(p state.Position) Vector {
	return Vector{float64(p.East), float64(p.North), float64(p.Up)}
}

// From is where v leads from a point.
func (v Vector) From(p state.Point) state.Point {
	return state.Point{LatLon: p.Offset(geo.Meters(v.East), geo.Meters(v.North)), Height: p.Height.Raised(geo.Meters(v.Up))}
}

// Plus is v + k·w.
func (v Vector) Plus(k float64, w Vector) Vector {
	return Vector{v.East + k*w.East, v.North + k*w.North, v.Up + k*w.Up}
}

// Times is k·v.
func (v Vector) Times(k float64) Vector { return Vector{}.Plus(k, v) }

// Dot is the scalar product.
func (v Vector) Dot(w Vector) float64 { return v.East*w.East + v.North*w.North + v.Up*w.Up }

// Length is the size of v.
func (v Vector) Length() float64 { return math.Sqrt(v.Dot(v)) }

// Flat is the horizontal part of v.
func (v Vector) Flat() Vector { return Vector{East: v.East, North: v.North} }

// AtMost shortens v to a length.
func (v Vector) AtMost(length float64) Vector {
	if own := v.Length(); own > length {
		return v.Times(length / own)
	}
	return v
}

// Bearing is the heading of v; north if it has none.
func (v Vector) Bearing() geo.Degrees { return geo.FromRadians(math.Atan2(v.East, v.North)) }

// Turned is v turned clockwise. It takes "right, forward" to "east, north".
func (v Vector) Turned(by geo.Degrees) Vector {
	sin, cos := math.Sincos(by.Radians())
	return Vector{v.North*sin + v.East*cos, v.North*cos - v.East*sin, v.Up}
}
