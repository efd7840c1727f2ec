package rehearse

import (
	"cmp"
	"math"
	"slices"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

const (
	zonesReported = 5
	// overhead is how far to the side a vehicle is still taking off or landing.
	overhead geo.Meters = 2
	// precision is how much nearer to a zone the track may come than is reported.
	precision geo.Meters = 0.05
)

// Approach is the nearest that a flight came to one limit.
type Approach struct {
	// Limit is radius, ceiling, floor or speed, or else keep_in or keep_out with the name in Zone.
	Limit string `json:"limit"`
	Zone  string `json:"zone,omitempty"`
	// Spare is negative beyond the limit. Its Unit is m, or m/s for the speed.
	Spare   float64 `json:"spare"`
	Unit    string  `json:"unit"`
	Seconds float64 `json:"at_s"`
}

func (in Input) approaches(track []Sample, landed bool) []Approach {
	l := in.Limits
	list := []Approach{
		least("radius", "m", track, func(s Sample) float64 { return float64(l.Radius - in.Anchor.Distance(s.LatLon)) }),
		least("ceiling", "m", track, func(s Sample) float64 { return float64(l.MaxAltitude.Over(s.Height)) }),
	}
	if aloft := enRoute(track, !in.Flying, landed); len(aloft) > 0 {
		list = append(list, least("floor", "m", aloft, func(s Sample) float64 { return float64(s.Height.Over(l.MinAltitude)) }))
	}
	list = append(list, least("speed", "m/s", track, func(s Sample) float64 { return float64(l.MaxSpeed - s.Speed) }))

	var zones []Approach
	for _, z := range l.Zones.Zones() {
		zones = append(zones, nearestTo(z, track))
	}
	slices.SortStableFunc(zones, func(a, b Approach) int { return cmp.Compare(a.Spare, b.Spare) })
	return append(list, zones[:min(len(zones), zonesReported)]...)
}

func least(limit, unit string, track []Sample, spare func(Sample) float64) Approach {
	worst, at := math.Inf(1), track[0]
	for _, s := range track {
		if v := spare(s); v < worst {
			worst, at = v, s
		}
	}
	return Approach{Limit: limit, Unit: unit, Spare: tenths(worst), Seconds: math.Round(at.Time.Seconds())}
}

// enRoute is the track without its take-off and landing.
func enRoute(track []Sample, tookOff, landed bool) []Sample {
	first, last := track[0].LatLon, track[len(track)-1].LatLon
	for tookOff && len(track) > 0 && track[0].Distance(first) <= overhead {
		track = track[1:]
	}
	for landed && len(track) > 0 && track[len(track)-1].Distance(last) <= overhead {
		track = track[:len(track)-1]
	}
	return track
}

// nearestTo skips the samples that cannot be nearer than the best so far, since the vehicle has not flown far enough.
func nearestTo(z fence.Zone, track []Sample) Approach {
	alone := (*fence.Fence)(nil).With(z)
	worst, at := geo.Meters(math.Inf(1)), track[0]
	for len(track) > 0 {
		s := track[0]
		clearance, _ := alone.Clearance(s.LatLon)
		if clearance < worst {
			worst, at = clearance, s
		}
		next, _ := slices.BinarySearchFunc(track, s.Flown+clearance-worst+precision, func(s Sample, flown geo.Meters) int { return cmp.Compare(s.Flown, flown) })
		track = track[max(next, 1):]
	}
	a := Approach{Limit: "keep_out", Zone: z.Name, Unit: "m", Spare: tenths(float64(worst)), Seconds: math.Round(at.Time.Seconds())}
	if z.KeepIn {
		a.Limit = "keep_in"
	}
	return a
}
