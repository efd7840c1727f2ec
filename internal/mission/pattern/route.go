package pattern

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	// samePlace is how near two points are that need no leg between them.
	samePlace geo.Meters = 0.05
	// sameHeight is how far off the pattern's height a vehicle may set out, without a climb on the spot first.
	sameHeight geo.Meters = 0.5
	// spare keeps a cut clear of the margin after rounding to the wire's 1e-7°.
	spare geo.Meters = 0.05
	// maxDetours bounds the searches of Detour, which has no context.
	maxDetours = 500
	zonesNamed = 3
)

// cut takes out of the strokes what lies in a keep-out zone or its margin.
func (d *drawing) cut(ctx context.Context) error {
	zones, margin := d.frame.Fence.KeepOut(), d.frame.Margin+spare
	var kept []stroke
	var lost geo.Meters
	var names []string
	lines := d.lines
	for number, s := range d.strokes {
		first := len(kept)
		for i := range max(len(s)-1, 1) {
			if ctx.Err() != nil {
				return cancelled()
			}
			a, b := s[i], s[min(i+1, len(s)-1)]
			if breach, bad := zones.CheckLeg(a, b, margin); bad {
				if name := fmt.Sprintf("%q", breach.Zone.Name); len(names) < zonesNamed && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
			lost += a.Distance(b)
			for _, part := range zones.ClearParts(a, b, margin) {
				lost -= part.From.Distance(part.To)
				if n := len(kept) - 1; n >= first && kept[n][len(kept[n])-1] == part.From {
					kept[n] = append(kept[n], part.To)
				} else {
					kept = append(kept, stroke{part.From, part.To})
				}
			}
		}
		if number < lines {
			d.lines = len(kept)
		}
		if err := room(float64(len(kept))); err != nil {
			return err
		}
	}
	if d.strokes = kept; len(kept) == 0 {
		return fault.New(Blocked, "move it; get_capabilities lists the zones", "all of the pattern lies in the keep-out zone %s or its margin", strings.Join(names, ", "))
	}
	if names != nil {
		d.note("%.0f m of the pattern is "+NotFlown+", since it lies in or within %g m of a keep-out zone (%s)", lost, d.frame.Margin, strings.Join(names, ", "))
	}
	return nil
}

// join makes waypoints of the strokes and the ways between them. Photos are taken only along the strokes.
func (d *drawing) join(ctx context.Context) ([]state.Waypoint, error) {
	var list []state.Waypoint
	here, added := d.frame.Here.LatLon, 0
	add := func(at geo.LatLon) {
		list, here = append(list, state.Waypoint{Point: state.Point{LatLon: at, Height: d.height}}), at
	}
	travel := func(to geo.LatLon) error {
		via, ok := d.frame.way(here, to)
		switch {
		case ctx.Err() != nil:
			return cancelled()
		case !ok && d.frame.clear(to) && len(list) > 0 && d.frame.clear(here):
			return fault.New(Blocked, "move or shrink the pattern; get_capabilities lists the zones", "no way round the geofence's zones leads from %s to %s", here, to)
		}
		for _, at := range append(via, to) {
			add(at)
		}
		added += len(via)
		return room(float64(len(list)))
	}
	for _, s := range d.strokes {
		if err := travel(s[0]); err != nil {
			return nil, err
		}
		first := len(list) - 1
		for _, at := range s[1:] {
			if at != here {
				add(at)
			}
		}
		if d.photoEvery > 0 && first == len(list)-1 {
			list[first].Camera = state.Photo
		} else if d.photoEvery > 0 {
			list[first].PhotoEvery, list[len(list)-1].PhotoEvery = new(d.photoEvery), new(geo.Meters(0))
		}
	}
	if d.facing {
		face(list, d.origin)
	}
	if d.comeBack && d.frame.clear(d.origin) {
		if err := travel(d.origin); err != nil {
			return nil, err
		}
	}
	if added > 0 {
		d.note("waypoints added to go round the geofence's zones: %d", added)
	}
	list = d.withoutIdleStart(list)
	list[0].Speed = d.Speed
	return list, room(float64(len(list)))
}

// withoutIdleStart drops a first waypoint that the vehicle is at, or that a take-off brings it to.
func (d *drawing) withoutIdleStart(list []state.Waypoint) []state.Waypoint {
	f, w := d.frame, list[0]
	level := !f.Flying || geo.Abs(w.Height.Over(f.Here.Height)) <= sameHeight
	if len(list) > 1 && level && w.Distance(f.Here.LatLon) <= samePlace && w.PhotoEvery == nil && w.Camera == "" {
		return list[1:]
	}
	return list
}

// face aims each leg at the centre from its middle, which halves the worst error.
func face(list []state.Waypoint, centre geo.LatLon) {
	for i := range list {
		at := list[i].LatLon
		if i > 0 {
			east, north := at.To(list[i-1].LatLon)
			at = at.Offset(east/2, north/2)
		}
		list[i].Heading = new(at.Bearing(centre))
	}
}

func cancelled() error {
	return fault.New(fault.Cancelled, "try a smaller pattern", "the call ended before the pattern was worked out")
}

func (f Frame) clear(at geo.LatLon) bool {
	clearance, _ := f.Fence.Clearance(at)
	return clearance >= f.Margin
}

// way gives the points to fly through between two places, and reports whether that is legal.
func (f Frame) way(from, to geo.LatLon) (via []geo.LatLon, ok bool) {
	if !f.clear(to) {
		return nil, false
	}
	route, ok := f.Fence.Route(from, to, f.Margin)
	if !ok {
		return nil, false
	}
	return route[:len(route)-1], true
}

// Detour adds waypoints wherever a straight leg would break the fence and there is a way round. It stops at the
// first leg that it cannot mend, which the gate then refuses. It does not change the list that it is given.
func Detour(from state.Point, waypoints []state.Waypoint, f Frame) (route []state.Waypoint, added int) {
	route = make([]state.Waypoint, 0, len(waypoints))
	detours := 0
	for i, w := range waypoints {
		via, ok := f.way(from.LatLon, w.LatLon)
		if !ok || detours == maxDetours || len(waypoints)+added+len(via) > state.MaxItems {
			return append(route, waypoints[i:]...), added
		}
		if len(via) > 0 {
			if i == 0 {
				from.Height = w.Height // the vehicle may be on the ground, or outside the band of heights
			}
			route, added, detours = append(route, sloped(from, via, w)...), added+len(via), detours+1
		}
		route, from = append(route, w), w.Point
	}
	return route, added
}

// sloped gives the points of a detour the climb, speed and heading of the leg that it replaces.
func sloped(from state.Point, via []geo.LatLon, to state.Waypoint) []state.Waypoint {
	flown := make([]geo.Meters, len(via))
	var total geo.Meters
	at := from.LatLon
	for i, next := range via {
		total += at.Distance(next)
		flown[i], at = total, next
	}
	total += at.Distance(to.LatLon)
	list := make([]state.Waypoint, len(via))
	for i := range list {
		height := from.Height.Raised(to.Height.Over(from.Height) * flown[i] / total)
		list[i] = state.Waypoint{Point: state.Point{LatLon: via[i], Height: height}, Speed: to.Speed, Heading: to.Heading}
	}
	return list
}
