package flights

import (
	"errors"
	"fmt"
	"slices"

	"mavgate/internal/fence"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
)

// Fence is what bound a flight from a moment until the next Fence.
type Fence struct {
	Seconds float64 `json:"t"`
	gate.FlightFence
}

// addFences leaves a flight with none if they were not recorded, or cannot be read.
func (f *Flight) addFences(stem string) {
	stored, err := gate.ReadFlightFences(stem)
	var fences []Fence
	for _, change := range stored.Changes {
		next := Fence{FlightFence: change.Fence}
		if slices.ContainsFunc(next.limits(), undrawable) {
			err = errors.New("it holds a zone that is not on the globe")
		}
		if next.Zones == nil {
			next.Zones = []gate.Zone{}
		}
		if s, _ := f.sampleAt(change.Time); len(fences) > 0 { // the first stands for the seconds before arming too
			next.Seconds = s.Seconds
		}
		fences = append(fences, next)
	}
	if err != nil {
		f.Problems = append(f.Problems, fmt.Sprintf("the fence is not shown, since the file beside the log cannot be read: %v", err))
		return
	}
	if f.Fences = append(f.Fences, fences...); stored.Cut {
		f.Problems = append(f.Problems, "the fence changed too often, and its last changes are not shown; the audit log has them")
	}
}

// limits is the radius, as a zone with no name, and the zones.
func (f Fence) limits() []gate.Zone {
	if f.Anchor == nil {
		return f.Zones
	}
	return append([]gate.Zone{{KeepIn: true, Centre: *f.Anchor, Radius: f.Radius}}, f.Zones...)
}

func undrawable(z gate.Zone) bool {
	if z.Vertices == nil {
		return !z.Centre.Valid() || z.Radius <= 0 || z.Radius > 100*fence.MaxReach
	}
	return len(z.Vertices) < 3 || slices.ContainsFunc(z.Vertices, func(p geo.LatLon) bool { return !p.Valid() })
}

// spell is a stretch of a flight for which something held.
type spell[T any] struct {
	held        T
	from, until float64
	// first and last are set when it held from the start, and to the end.
	first, last bool
}

// spells joins what a flight's fences have in common, in the order of appearance. T holds numbers and text alone.
func spells[T any](fences []Fence, of func(Fence) []T) []spell[T] {
	var all []spell[T]
	open := map[string]int{}
	for i, f := range fences {
		still := map[string]int{}
		for _, held := range of(f) {
			key := fmt.Sprintf("%#v", held)
			n, known := open[key]
			if _, twice := still[key]; twice {
				continue
			}
			if !known {
				n, all = len(all), append(all, spell[T]{held: held, from: f.Seconds, first: i == 0, last: true})
			}
			still[key] = n
			delete(open, key)
		}
		for _, n := range open {
			all[n].until, all[n].last = f.Seconds, false
		}
		open = still
	}
	return all
}

func (s spell[T]) when() string {
	switch {
	case s.first && s.last:
		return "throughout"
	case s.first:
		return "until " + clock(s.until)
	case s.last:
		return "from " + clock(s.from)
	}
	return clock(s.from) + " to " + clock(s.until)
}
