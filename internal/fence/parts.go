package fence

import (
	"slices"

	"mavgate/internal/geo"
)

const (
	// finestPart is how near to the margin a cut is made, in metres.
	finestPart = 0.1
	// maxHalvings bounds the work on a long leg that runs along the margin.
	maxHalvings = 14
)

// KeepOut is f without its keep-in zones.
func (f *Fence) KeepOut() *Fence {
	return &Fence{shapes: slices.DeleteFunc(slices.Clone(f.all()), func(s *shape) bool { return s.KeepIn })}
}

// Part is a stretch of a leg.
type Part struct{ From, To geo.LatLon }

// ClearParts lists, in order, the stretches of the leg from a to b that keep
// margin from every limit. A leg that is clear is returned as it is. A cut is
// within 0.1 m of the margin, or 1/16,384 of the leg if that is more.
func (f *Fence) ClearParts(a, b geo.LatLon, margin geo.Meters) []Part {
	var parts []Part
	var halve func(a, b place, depth int)
	halve = func(a, b place, depth int) {
		if _, bad := f.check(a, b, margin, leeway{}); !bad {
			if n := len(parts); n > 0 && parts[n-1].To == a.LatLon {
				parts[n-1].To = b.LatLon
			} else {
				parts = append(parts, Part{a.LatLon, b.LatLon})
			}
			return
		}
		length, middle := geo.Meters(arc(a.pos, b.pos)), placeToward(a.pos.add(b.pos))
		if c, _ := f.Clearance(middle.LatLon); depth < maxHalvings && length > finestPart && c+length/2 > margin {
			halve(a, middle, depth+1)
			halve(middle, b, depth+1)
		}
	}
	halve(placeAt(a), placeAt(b), 0)
	return parts
}
