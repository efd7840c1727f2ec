package safety

import (
	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

// maxFan bounds the work of checking one turn. With the usual margin it covers one that is 500 m wide.
const maxFan = 256

// checkTurn checks a turn, whose curve lies in the triangle of where the vehicle is, where it would stop, and its target.
// Legs from along the braking path sweep the triangle, closely enough that their margins touch.
func checkTurn(f *fence.Fence, from, stop, to geo.LatLon, margin geo.Meters) (fence.Breach, bool) {
	if from == stop {
		return fence.Breach{}, false
	}
	t := fan{fence: f, from: from, to: to, margin: margin, legs: min(int(stop.DistanceToLeg(from, to)/max(2*margin, 1))+1, maxFan)}
	if t.east, t.north = from.To(stop); t.clear(0, t.legs) {
		return fence.Breach{}, false
	}
	if breach, bad := f.CheckEscape(from, stop, margin); bad {
		return breach, true
	}
	return t.sweep(1, t.legs)
}

// fan is legs to one place, from evenly along a line that begins at from.
type fan struct {
	fence               *fence.Fence
	from, to            geo.LatLon
	east, north, margin geo.Meters
	legs                int
}

func (t *fan) start(leg float64) geo.LatLon {
	share := geo.Meters(leg / float64(t.legs))
	return t.from.Offset(t.east*share, t.north*share)
}

// clear reports whether no zone is near the triangle between two legs, all of which is close to its middle line.
func (t *fan) clear(first, last int) bool {
	half := geo.Hypot(t.east, t.north) * geo.Meters(last-first) / geo.Meters(2*t.legs)
	_, near := t.fence.CheckLeg(t.start(float64(first+last)/2), t.to, t.margin+half)
	return !near
}

// sweep gives the first breach of the legs from first to last. It passes over each half that is clear.
func (t *fan) sweep(first, last int) (fence.Breach, bool) {
	if first == last {
		return t.fence.CheckEscape(t.start(float64(first)), t.to, t.margin)
	}
	middle := (first + last) / 2
	for _, half := range [][2]int{{first, middle}, {middle + 1, last}} {
		if half[0] == half[1] || !t.clear(half[0], half[1]) {
			if breach, bad := t.sweep(half[0], half[1]); bad {
				return breach, true
			}
		}
	}
	return fence.Breach{}, false
}
