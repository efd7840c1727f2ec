package safety

import (
	"iter"
	"math"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/airspace"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// A landing or a return is never refused. Where another aircraft is in the way, mavgate stops the vehicle and takes
// the first of these ways that is clear. All of them keep to the fence and the ceiling.

// Roundabout is how far to the side of its straight line a way may lead.
const Roundabout geo.Meters = 60

// Corridor is the room that the way needs, with a leg's index as its progress.
func (w WayHome) Corridor(s *state.Snapshot) (c Corridor) {
	p := s.Position.Value
	c.Goal = pointOf(p)
	for i, leg := range w.Legs {
		to := aloft(p, leg.To)
		c.add(piece{until: float64(i), straight: true}, wall(c.Goal, to, strayWide))
		c.Goal = to
	}
	if w.Land {
		foot := groundBelow(p, c.Goal.LatLon)
		c.add(piece{until: math.Inf(1)}, wall(c.Goal, foot, strayWide))
		c.Goal = foot
	}
	return c
}

// guide lays out ways for a vehicle that has stopped.
type guide struct {
	*state.Snapshot
	limits Limits
	fence  *fence.Fence
	here   state.Point
}

func newGuide(s *state.Snapshot, l Limits) guide {
	p := s.Position.Value
	return guide{Snapshot: s, limits: l, fence: l.Fence(*s.Anchor), here: state.Point{LatLon: p.At, Height: min(max(p.Height, l.MinAltitude), l.MaxAltitude)}}
}

// heights begins with the autopilot's own return height, which clears the obstacles, and goes up. Lower ones come last.
func (g guide) heights() (list []geo.AboveHome) {
	const step = 3
	own := min(g.Settings.ReturnHeight.Value, g.limits.MaxAltitude)
	first, lowest := max(g.here.Height, own), max(min(g.here.Height, own), g.limits.MinAltitude)
	for h := first; h <= min(g.limits.MaxAltitude, first+geo.AboveHome(2*Roundabout)); h += step {
		list = append(list, h)
	}
	for h := first - step; h > lowest && h > first-geo.AboveHome(Roundabout); h -= step {
		list = append(list, h)
	}
	return append(list, g.here.Height)
}

// routes gives the shortest way inside the fence, and then ways that bend to either side.
func (g guide) routes(to geo.LatLon, bends ...geo.Meters) (list [][]geo.LatLon) {
	if route, found := g.fence.Route(g.here.LatLon, to, g.limits.Margin); found {
		list = append(list, route)
	}
	for _, aside := range bends {
		via := g.here.Along(g.here.Bearing(to), g.here.Distance(to)/2, aside)
		if g.clear(g.here.LatLon, via) && g.clear(via, to) {
			list = append(list, []geo.LatLon{via, to})
		}
	}
	return list
}

func (g guide) clear(from, to geo.LatLon) bool {
	_, bad := g.fence.CheckEscape(from, to, g.limits.Margin)
	return !bad
}

func (g guide) legs(route []geo.LatLon, height geo.AboveHome) (legs []action.Goto) {
	if geo.Abs(height.Over(g.here.Height)) > straightUp {
		route = append([]geo.LatLon{g.here.LatLon}, route...)
	}
	for _, at := range route {
		legs = append(legs, action.Goto{To: state.Point{LatLon: at, Height: height}, Heading: new(g.Attitude.Value.Yaw), Speed: homeSpeed(g.Snapshot, g.limits)})
	}
	return legs
}

// spots lie in rings round a place, the nearest to the vehicle first in each, and not on another vehicle's pad.
func (g guide) spots(round geo.LatLon, radii ...geo.Meters) (list []geo.LatLon) {
	towards, clearOf := round.Bearing(g.here.LatLon), g.Airspace.Own.Separation+2*looseWide
	for _, radius := range radii {
		for _, turn := range []geo.Degrees{0, 45, -45, 90, -90, 135, -135, 180} {
			at := round.Along(towards+turn, radius, 0)
			if !slices.ContainsFunc(g.Airspace.Others, func(o airspace.Reservation) bool { return o.Home.LatLon.Distance(at) < clearOf }) {
				list = append(list, at)
			}
		}
	}
	return list
}

func (g guide) waysTo(to geo.LatLon, land bool, yield func(WayHome) bool, bends ...geo.Meters) bool {
	heights := g.heights()
	if g.here.Distance(to) <= looseWide {
		heights = []geo.AboveHome{g.here.Height}
	}
	for _, route := range g.routes(to, bends...) {
		for _, h := range heights {
			if !yield(WayHome{Legs: g.legs(route, h), Land: land, Again: !land}) {
				return false
			}
		}
	}
	return true
}

// WaysHome gives ways that land at home, each at a height of its own, and then ways to a place nearby at which to wait.
func WaysHome(s *state.Snapshot, l Limits) iter.Seq[WayHome] {
	return func(yield func(WayHome) bool) {
		g, home := newGuide(s, l), s.Home.Value.At
		const far = Roundabout
		if !g.waysTo(home, true, yield, far/4, -far/4, far/2, -far/2, far, -far) {
			return
		}
		waiting := s.Airspace.Own.Separation + 3*looseWide
		if g.here.Distance(home) <= waiting+looseWide {
			return
		}
		for _, spot := range g.spots(home, waiting) {
			if !g.waysTo(spot, false, yield) {
				return
			}
		}
	}
}

// WaysDown gives the landing in place, and with aside, landings on the nearest other spots.
func WaysDown(s *state.Snapshot, l Limits, aside bool) iter.Seq[WayHome] {
	return func(yield func(WayHome) bool) {
		if !yield(WayHome{Land: true}) || !aside {
			return
		}
		g, step := newGuide(s, l), s.Airspace.Own.Separation+2*looseWide
		for _, spot := range g.spots(g.here.LatLon, step/2, step, 2*step, 3*step) {
			if g.clear(g.here.LatLon, spot) && !yield(WayHome{Legs: g.legs([]geo.LatLon{spot}, g.here.Height), Land: true}) {
				return
			}
		}
	}
}
