package project

import (
	"math"

	"mavgate/internal/geo"
)

// Footprint is the rectangle that an object stands on.
type Footprint struct {
	Length, Width geo.Meters
	// Axis is the bearing of its length, if Oriented. Only depth shows that.
	Axis     geo.Degrees
	Oriented bool
}

// Gap is the distance over the ground from a place to the object's near side. One that may be turned any way is taken to fill its circle.
func (f *Fix) Gap(from geo.LatLon) geo.Meters { return f.gap(f.Bearing(from), f.Distance(from)) }

func (f *Fix) gap(bearing geo.Degrees, away geo.Meters) geo.Meters {
	if !f.Oriented {
		return max(away-f.Radius, 0)
	}
	sin, cos := math.Sincos((bearing - f.Axis).Radians())
	return geo.Hypot(max(away*geo.Meters(math.Abs(cos))-f.Length/2, 0), max(away*geo.Meters(math.Abs(sin))-f.Width/2, 0))
}

// Clear is how far from the centre, on a bearing, the near side is a gap away.
func (f *Fix) Clear(bearing geo.Degrees, gap geo.Meters) geo.Meters {
	const halvings = 20
	near, far := gap, gap+max(f.Radius, f.Length+f.Width)
	for range halvings {
		if middle := (near + far) / 2; f.gap(bearing, middle) < gap {
			near = middle
		} else {
			far = middle
		}
	}
	return far
}
