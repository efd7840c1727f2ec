// Package geo holds units as types, and the geometry of a flying field.
package geo

import "math"

type (
	// Meters is a length.
	Meters float64
	// Degrees is an angle. A heading runs clockwise from true north.
	Degrees float64
	// Speed is in metres a second.
	Speed float64
	// AMSL is a height in metres above mean sea level.
	AMSL float64
	// AboveHome is a height in metres above the launch point, not above the ground below.
	AboveHome float64
)

// AMSL needs home's height, so no conversion can forget it.
func (h AboveHome) AMSL(home AMSL) AMSL { return home + AMSL(h) }

// Raised is h moved up by d.
func (h AboveHome) Raised(d Meters) AboveHome { return h + AboveHome(d) }

// Over is how far h lies above other; negative is below.
func (h AboveHome) Over(other AboveHome) Meters { return Meters(h - other) }

// AboveHome is the height of a over a launch point at home.
func (a AMSL) AboveHome(home AMSL) AboveHome { return AboveHome(a - home) }

// Over is how far a lies above other; negative is below.
func (a AMSL) Over(other AMSL) Meters { return Meters(a - other) }

// Home is the launch point's height, given that a and h describe the same place.
func (a AMSL) Home(h AboveHome) AMSL { return a - AMSL(h) }

// E7 is the wire form of a coordinate. A float32 would move a point by up to 0.85 m.
func (d Degrees) E7() int32 { return int32(math.Round(float64(d) * 1e7)) }

// FromE7 reads the wire form of a coordinate.
func FromE7(v int32) Degrees { return Degrees(float64(v) / 1e7) }

// Radians converts d.
func (d Degrees) Radians() float64 { return float64(d) * math.Pi / 180 }

// FromRadians converts r.
func FromRadians(r float64) Degrees { return Degrees(r * 180 / math.Pi) }

// Wrap360 brings d into [0, 360).
func (d Degrees) Wrap360() Degrees {
	return Degrees(math.Mod(math.Mod(float64(d), 360)+360, 360))
}

// Wrap180 brings d into [-180, 180).
func (d Degrees) Wrap180() Degrees {
	if d >= -180 && d < 180 {
		return d
	}
	return (d + 180).Wrap360() - 180
}

// Abs is the magnitude of a value in any unit.
func Abs[T ~float64](v T) T { return T(math.Abs(float64(v))) }

// Hypot is the length of the vector (a, b).
func Hypot[T ~float64](a, b T) T { return T(math.Hypot(float64(a), float64(b))) }

// Finite reports whether v is neither NaN nor infinite.
func Finite[T ~float64](v T) bool { return !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0) }
