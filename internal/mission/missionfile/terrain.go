package missionfile

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/spell"
	"mavgate/internal/state"
)

const (
	// terrainStep is under the 30 m grid of the usual elevation models.
	terrainStep geo.Meters = 20
	// maxSamples bounds what is asked of the elevation source: 400 km of legs.
	maxSamples = 20000
	// A leg may pass this far below and above the height that follows the ground exactly.
	sag   geo.Meters = 0.5
	bulge geo.Meters = 3
)

// followTerrain makes heights above the ground into heights above the launch point, and adds
// waypoints where the ground rises or falls along a leg. It uses only differences of elevation,
// so the source's datum and the vehicle's need not agree.
func (b *builder) followTerrain() {
	first := slices.IndexFunc(b.stops, func(s stop) bool { return s.follows })
	if first < 0 {
		return
	}
	refuse := func(remedy, cause string, args ...any) {
		b.problems = append(b.problems, fault.New(RuleTerrain, remedy, "%s counts its height from the terrain, %s", b.label(b.stops[first].source), fmt.Sprintf(cause, args...)))
	}
	if b.ground.Elevation == nil {
		refuse("give heights above the launch point, or have the operator configure an elevation source", "and there is no elevation source")
		return
	}
	if s := b.stops[0]; s.follows && s.Distance(b.ground.Here.LatLon) > samePlace {
		// The climb at the start is to the first waypoint's height, which must suit the ground here.
		b.stops = slices.Insert(b.stops, 0, stop{Waypoint: state.Waypoint{Point: state.Point{LatLon: b.ground.Here.LatLon, Height: s.Height}}, source: s.source, follows: true})
	}
	legs, places := b.samples()
	if places == nil {
		refuse("split the mission", "and the legs that do so need more than %d points of elevation", maxSamples)
		return
	}
	elevations, err := b.ground.Elevation(places)
	if err == nil && (len(elevations) != len(places) || slices.ContainsFunc(elevations, func(e geo.AMSL) bool { return !geo.Finite(e) })) {
		err = errors.New("it has no height for a part of the route")
	}
	if err != nil {
		refuse("try again, or give heights above the launch point", "and the elevation source failed: %v", err)
		return
	}
	rises := make([]geo.Meters, len(places))
	for i, e := range elevations {
		rises[i] = e.Over(elevations[0])
	}
	var stops []stop
	for i, s := range b.stops {
		if from, to := legs[i][0], legs[i][1]; s.follows {
			stops = drape(stops, s, places[from:to], rises[from:to])
		} else {
			stops = append(stops, s)
		}
	}
	if len(stops) > state.MaxItems {
		refuse("split the mission", "and following the ground takes more than %d waypoints", state.MaxItems)
		return
	}
	if added := len(stops) - len(b.stops); added > 0 {
		b.note("following the terrain adds %s; the elevation source knows no trees or buildings", spell.Count(added, "waypoint"))
	}
	b.stops = stops
}

// samples lists the launch point, and then places along each leg that follows the terrain, both ends included.
func (b *builder) samples() (legs [][2]int, places []geo.LatLon) {
	legs, places = make([][2]int, len(b.stops)), []geo.LatLon{b.ground.Launch.At}
	for i, s := range b.stops {
		if !s.follows {
			continue
		}
		from := b.stops[max(i-1, 0)].LatLon
		steps := math.Ceil(float64(from.Distance(s.LatLon) / terrainStep))
		if !(float64(len(places))+steps < maxSamples) {
			return nil, nil
		}
		east, north := from.To(s.LatLon)
		legs[i][0] = len(places)
		for step := range int(steps) {
			part := geo.Meters(float64(step) / steps)
			places = append(places, from.Offset(east*part, north*part))
		}
		places = append(places, s.LatLon)
		legs[i][1] = len(places)
	}
	return legs, places
}

// drape appends the leg to s, along which the clearance changes evenly from what it was to what s asks for.
func drape(stops []stop, s stop, places []geo.LatLon, rises []geo.Meters) []stop {
	n := len(places) - 1
	start, end := s.Height, s.Height
	if len(stops) > 0 && geo.Finite(stops[len(stops)-1].Height) {
		start = stops[len(stops)-1].Height.Raised(-rises[0])
	}
	heights := make([]geo.AboveHome, n+1)
	for i := range n {
		heights[i] = (start + (end-start)*geo.AboveHome(i)/geo.AboveHome(n)).Raised(rises[i])
	}
	heights[n] = end.Raised(rises[n])
	for _, i := range corners(heights, 0, n) {
		between := state.Waypoint{Point: state.Point{LatLon: places[i], Height: heights[i]}, Speed: s.Speed, Heading: s.Heading}
		stops, s.Speed = append(stops, stop{Waypoint: between, source: s.source}), nil
	}
	s.Height, s.follows = heights[n], false
	return append(stops, s)
}

// corners picks the samples between from and to that a straight line would miss by too much.
func corners(heights []geo.AboveHome, from, to int) []int {
	worst, most := 0, geo.Meters(1)
	for i := from + 1; i < to; i++ {
		line := heights[from] + (heights[to]-heights[from])*geo.AboveHome(i-from)/geo.AboveHome(to-from)
		if miss := max(heights[i].Over(line)/sag, line.Over(heights[i])/bulge); miss > most {
			worst, most = i, miss
		}
	}
	if worst == 0 {
		return nil
	}
	return slices.Concat(corners(heights, from, worst), []int{worst}, corners(heights, worst, to))
}
