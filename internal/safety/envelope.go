package safety

import (
	"cmp"
	"fmt"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// target is somewhere that an action sends the vehicle. The envelope's rules check targets, not tools.
type target struct {
	// waypoint is its place in a mission's course from 1, or 0, and item is what that point is.
	waypoint int
	item     *action.Waypoint
	// added is set for a point that the gate put into a mission.
	added bool
	// at is nil for the present place, or for one that cannot be worked out yet.
	at     *geo.LatLon
	height geo.AboveHome
}

func (t target) String() string {
	switch {
	case t.item == nil:
		return "the target"
	case t.added:
		return "a point on the way back to the route, or home,"
	}
	return fmt.Sprintf("waypoint %d", cmp.Or(t.item.Item, t.waypoint))
}

// eachTarget gives the first refusal that check has for a target of the action.
func eachTarget(in Input, check func(target) *refusal) *refusal {
	switch a := in.Action.(type) {
	case action.Takeoff:
		return check(target{height: a.Height})
	case action.GotoOffset:
		return check(target{height: a.Height})
	case action.Orbit:
		return check(target{height: a.Height})
	case action.Goto:
		return check(target{at: &a.To.LatLon, height: a.To.Height})
	case action.FlyMission:
		numbered := a.Of != "" || len(a.Waypoints) > 0 && a.Waypoints[0].Item != 0
		for i := range a.Waypoints {
			w := &a.Waypoints[i]
			if r := check(target{waypoint: i + 1, item: w, added: numbered && w.Item == 0, at: &w.LatLon, height: w.Height}); r != nil {
				return r
			}
		}
	}
	return nil
}

// Comparisons below are negated, so that NaN is refused.

var coordinates = Rule{ID: "coordinates.range", Refuses: "a latitude, longitude or heading that does not exist",
	check: func(in Input) *refusal {
		if g, ok := in.Action.(action.Goto); ok && g.Heading != nil && !geo.Finite(*g.Heading) {
			return refuse("give a heading from 0 to 360 degrees", "the heading is not a number")
		}
		return eachTarget(in, func(t target) *refusal {
			if t.at == nil || t.at.Valid() {
				return nil
			}
			remedy := "give latitude in -90..90 and longitude in -180..180, in decimal degrees"
			if t.at.Swapped().Valid() {
				remedy = "latitude and longitude look swapped; " + remedy
			}
			return refuse(remedy, "%s has latitude %g and longitude %g, which is not on the globe", t, t.at.Lat, t.at.Lon)
		})
	}}

var ceiling = Rule{ID: "altitude.max", Refuses: "a target above the ceiling",
	check: func(in Input) *refusal {
		return eachTarget(in, func(t target) *refusal {
			if t.height <= in.Limits.MaxAltitude {
				return nil
			}
			return refuse(fmt.Sprintf("ask for %g m or less, counted from the launch point and not from sea level", in.Limits.MaxAltitude),
				"%s is at %.6g m, above the altitude ceiling of %g m", t, t.height, in.Limits.MaxAltitude)
		})
	}}

var floor = Rule{ID: "altitude.min", Refuses: "a target below the least height",
	check: func(in Input) *refusal {
		return eachTarget(in, func(t target) *refusal {
			if t.height >= in.Limits.MinAltitude {
				return nil
			}
			return refuse(fmt.Sprintf("ask for %g m or more (up is positive); to come down, call land", in.Limits.MinAltitude),
				"%s is at %.6g m, below the least altitude of %g m above the launch point", t, t.height, in.Limits.MinAltitude)
		})
	}}

var speed = Rule{ID: "speed.range", Refuses: "a speed above the limit, or too slow to fly",
	check: func(in Input) *refusal {
		check := func(of string, v geo.Speed) *refusal {
			if v >= MinSpeed && v <= in.Limits.MaxSpeed {
				return nil
			}
			return refuse(fmt.Sprintf("ask for %g to %g m/s", MinSpeed, in.Limits.MaxSpeed),
				"%s is %g m/s, outside the allowed %g to %g m/s", of, v, MinSpeed, in.Limits.MaxSpeed)
		}
		switch a := in.Action.(type) {
		case action.SetSpeed:
			return check("the speed", a.Speed)
		case action.Velocity:
			if v := geo.Hypot(geo.Hypot(a.East, a.North), a.Up); v != 0 {
				return check("the speed", v)
			}
		case action.Goto:
			if a.Speed != 0 {
				return check("the speed", a.Speed)
			}
		case action.FlyMission:
			for i, w := range a.Waypoints {
				if w.Speed != nil && check("", *w.Speed) != nil {
					return check(fmt.Sprintf("the speed to waypoint %d", cmp.Or(w.Item, i+1)), *w.Speed)
				}
			}
		}
		return nil
	}}

// Bounds on the shapes that are worked out from a caller's numbers.
const (
	longestVelocity            = 60.0
	smallestOrbit   geo.Meters = 3
)

var shape = Rule{ID: "shape.range", Refuses: fmt.Sprintf("a velocity for no time or more than %g s, and an orbit of less than %g m or round no place", longestVelocity, smallestOrbit),
	check: func(in Input) *refusal {
		switch a := in.Action.(type) {
		case action.Velocity:
			if !(a.Seconds > 0 && a.Seconds <= longestVelocity) {
				return refuse(fmt.Sprintf("give more than 0 and at most %g s", longestVelocity), "duration_s is %g", a.Seconds)
			}
		case action.Orbit:
			if !(a.Radius >= smallestOrbit) || !a.Valid() {
				return refuse(fmt.Sprintf("give a radius of %g m or more, round a latitude and longitude in degrees", smallestOrbit),
					"the orbit has a radius of %g m round %s", a.Radius, a.LatLon)
			}
		}
		return nil
	}}

const (
	// groundClearance is the share of the least height from which a vehicle may move sideways.
	groundClearance = 0.75
	// sinkSeconds is how long a descent goes on after it is countermanded.
	sinkSeconds = 1
	// straightUp is how far to the side a climb from lower down may end.
	straightUp geo.Meters = 1.5
)

var tooLow = Rule{ID: "state.too_low", Refuses: "sideways motion from just above the ground",
	check: func(in Input) *refusal {
		p, ok := in.State.Pose()
		if !ok || !in.State.Flying() || p.Height.Raised(geo.Meters(min(p.Up, 0))*sinkSeconds) >= min(in.Limits.MinAltitude, 1)*groundClearance {
			return nil
		}
		if to, ok := firstPoint(in.Action); !ok || p.At.Distance(to.LatLon) <= straightUp {
			return nil
		}
		return refuse("climb first with move(up_m), or land",
			"the vehicle is only %.1f m up, and moving sideways could drag it along the ground", p.Height)
	}}

func firstPoint(a action.Action) (state.Point, bool) {
	switch a := a.(type) {
	case action.Goto:
		return a.To, true
	case action.FlyMission:
		if len(a.Waypoints) > 0 {
			return a.Waypoints[0].Point, true
		}
	}
	return state.Point{}, false
}
