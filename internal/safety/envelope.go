package safety

import (
	"fmt"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// target is somewhere that an action sends the vehicle. The envelope's rules check targets, not tools.
type target struct {
	// waypoint is its number in a mission, or 0.
	waypoint int
	// at is nil for the present place, or for one that cannot be worked out yet.
	at     *geo.LatLon
	height geo.AboveHome
}

func (t target) String() string {
	if t.waypoint > 0 {
		return fmt.Sprintf("waypoint %d", t.waypoint)
	}
	return "the target"
}

// eachTarget gives the first refusal that check has for a target of the action.
func eachTarget(in Input, check func(target) *refusal) *refusal {
	switch a := in.Action.(type) {
	case action.Takeoff:
		return check(target{height: a.Height})
	case action.GotoOffset:
		return check(target{height: a.Height})
	case action.Goto:
		return check(target{at: &a.To.LatLon, height: a.To.Height})
	case action.FlyMission:
		for i := range a.Waypoints {
			w := &a.Waypoints[i]
			if r := check(target{waypoint: i + 1, at: &w.LatLon, height: w.Height}); r != nil {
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

// A circle is convex, so a leg between two points inside it stays inside.
var radius = Rule{ID: "geofence.radius", Refuses: "a target further from the first launch point than the radius, and a launch from out there",
	check: func(in Input) *refusal {
		centre, limit := in.State.Anchor, in.Limits.Radius
		if centre == nil {
			return nil // position.unknown refuses
		}
		if p, ok := in.State.Pose(); ok && in.launches() && !(centre.Distance(p.At) <= limit) {
			return refuse("carry the vehicle back inside, or to a new field",
				"the vehicle stands %.1f m from the geofence's centre, outside its %g m radius", centre.Distance(p.At), limit)
		}
		return eachTarget(in, func(t target) *refusal {
			if t.at == nil || centre.Distance(*t.at) <= limit {
				return nil
			}
			remedy := fmt.Sprintf("choose a point within %g m of %s", limit, centre)
			if centre.Distance(t.at.Swapped()) <= limit {
				remedy = "latitude and longitude look swapped; " + remedy
			}
			return refuse(remedy, "%s is %.1f m from the geofence's centre, outside its %g m radius", t, centre.Distance(*t.at), limit)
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
		case action.Goto:
			if a.Speed != 0 {
				return check("the speed", a.Speed)
			}
		case action.FlyMission:
			for i, w := range a.Waypoints {
				if w.Speed != nil && check("", *w.Speed) != nil {
					return check(fmt.Sprintf("the speed to waypoint %d", i+1), *w.Speed)
				}
			}
		}
		return nil
	}}

var missionSize = Rule{ID: "mission.size", Refuses: fmt.Sprintf("a mission with no waypoints, or more than %d", MaxWaypoints),
	check: func(in Input) *refusal {
		m, ok := in.Action.(action.FlyMission)
		if !ok || len(m.Waypoints) > 0 && len(m.Waypoints) <= MaxWaypoints {
			return nil
		}
		return refuse(fmt.Sprintf("give 1 to %d waypoints", MaxWaypoints), "the mission has %d waypoints", len(m.Waypoints))
	}}

const (
	// groundClearance is the share of the least height from which a vehicle may move sideways.
	groundClearance = 0.5
	// straightUp is how far to the side a climb from lower down may end.
	straightUp geo.Meters = 1.5
)

var tooLow = Rule{ID: "state.too_low", Refuses: "sideways motion from just above the ground",
	check: func(in Input) *refusal {
		p, ok := in.State.Pose()
		if !ok || !in.State.Flying() || p.Height >= min(in.Limits.MinAltitude, 1)*groundClearance {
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
