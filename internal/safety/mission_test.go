package safety

import (
	"fmt"
	"math"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

func drains(percentPerSecond float64) change {
	return func(in *Input) { in.State.Drain = percentPerSecond }
}
func lasts(endurance time.Duration) change {
	return func(in *Input) { in.Limits.Endurance = endurance }
}

// plotted is a mission as the gate judges it.
func plotted(m action.FlyMission, changes ...change) Input {
	in := input(m, changes...)
	in.Action = Plotted(action.Resolve(m, in.State, in.Limits.Bounds()), in.State, in.Limits)
	return in
}

func item(w action.Waypoint) action.FlyMission {
	w.Point = point(10, 0, 10)
	return action.FlyMission{Waypoints: []action.Waypoint{w}}
}

func paused(in *Input) {
	items := []action.Waypoint{{Point: point(0, 100, 10), Item: 1}, {Point: point(100, 100, 10), Item: 2}}
	items[0].Speed, items[1].Speed = new(geo.Speed(5)), new(geo.Speed(5))
	in.State.Mission = state.Mission{ID: "m", Status: state.Paused, Origin: state.Place{At: home, AMSL: homeAMSL},
		Route: &state.Route{Waypoints: items, Ending: state.EndHold}, Standing: state.Standing{Behind: 1, Seen: point(40, 101, 10)}}
}

var _ = cases(
	verdict{"the longest hold", allowed, plotted(item(action.Waypoint{Hold: longestHold}), lasts(2*time.Hour))},
	verdict{"a longer hold", "mission.item", plotted(item(action.Waypoint{Hold: above(longestHold)}), lasts(2*time.Hour))},
	verdict{"a negative hold", "mission.item", plotted(item(action.Waypoint{Hold: -1}))},
	verdict{"a hold of NaN", "mission.item", plotted(item(action.Waypoint{Hold: nan}))},
	verdict{"a heading of NaN", "mission.item", plotted(item(action.Waypoint{Heading: new(geo.Degrees(nan))}))},
	verdict{"the closest photos", allowed, plotted(item(action.Waypoint{PhotoEvery: new(closestPhotos)}))},
	verdict{"closer photos", "mission.item", plotted(item(action.Waypoint{PhotoEvery: new(below(closestPhotos))}))},
	verdict{"no such camera action", "mission.item", plotted(item(action.Waypoint{Camera: "zoom"}))},
	verdict{"no such ending", "mission.item", plotted(action.FlyMission{Waypoints: item(action.Waypoint{}).Waypoints, Ending: "crash"})},

	verdict{"a mission within the reserve", allowed, plotted(item(action.Waypoint{Hold: 420}), lasts(10*time.Minute))},
	verdict{"one that would be but for the way down", "battery.reserve", plotted(item(action.Waypoint{Hold: 460}), lasts(10*time.Minute))},
	verdict{"one beyond the measured drain", "battery.reserve", plotted(item(action.Waypoint{Hold: 420}), lasts(10*time.Minute), drains(0.2))},
	verdict{"another flight's drain, with the endurance set", allowed, plotted(item(action.Waypoint{Hold: 400}), lasts(10*time.Minute), drains(0.2), idling)},
	verdict{"another flight's drain, with none set", "battery.reserve", plotted(item(action.Waypoint{Hold: 400}), drains(0.2), idling)},
	verdict{"an hour with no endurance set", "battery.reserve", plotted(item(action.Waypoint{Hold: 3600}))},

	verdict{"a resumption", allowed, plotted(action.FlyMission{Of: "m"}, paused)},
	verdict{"a resumption of another mission", "mission.size", plotted(action.FlyMission{Of: "other"}, paused)},
	verdict{"a resumption beyond the end", "mission.size", plotted(action.FlyMission{Of: "m", From: 3}, paused)},
	verdict{"a resumption under a lower ceiling", "altitude.max", plotted(action.FlyMission{Of: "m"}, paused, func(in *Input) { in.Limits.MaxAltitude = 9 })},
	verdict{"a resumption after an abort", "mission.size", plotted(action.FlyMission{Of: "m"}, paused, func(in *Input) { in.State.Mission.Closed = true })},
)

func TestAResumptionRejoinsItsLegRoundTheZones(t *testing.T) {
	wall := box(false, -30, 40, 60, 50)
	for name, c := range map[string]struct {
		where  change
		fewest int
		rejoin bool
	}{"on the leg": {at(60, 102), 1, false}, "off it": {at(60, 80), 2, true}, "behind a wall": {all(at(0, 0), zones(wall)), 3, true}} {
		in := plotted(action.FlyMission{Of: "m"}, paused, c.where)
		course := in.Action.(action.FlyMission).Waypoints
		if f := Check(in); f != nil || len(course) < c.fewest || course[len(course)-1].Item != 2 || !c.rejoin && len(course) > 1 ||
			c.rejoin && course[len(course)-2].Distance(point(40, 100, 10).LatLon) > 0.1 {
			t.Errorf("%s: %+v, %v", name, course, f)
		}
	}
}

func TestTheWayHomeClimbsAndGoesRound(t *testing.T) {
	m := action.FlyMission{Waypoints: []action.Waypoint{{Point: point(80, 0, 5)}, {Point: point(80, 100, 5)}, {Point: point(0, 100, 5)}}, Ending: state.EndReturn}
	in := plotted(m, zones(box(false, -30, 40, 30, 50)))
	tail := in.Action.(action.FlyMission).Waypoints[3:]
	if f := Check(in); f != nil || len(tail) < 3 || tail[0].Point != point(0, 100, 15) || tail[len(tail)-1].Point != (state.Point{LatLon: home, Height: 15}) {
		t.Errorf("%+v, %v", tail, f)
	}
}

// The whole verdict on a mission, from the caller's waypoints, with a 100-vertex fence and a keep-out zone.
func BenchmarkMissionCheck(b *testing.B) {
	ring := fence.Zone{KeepIn: true}
	for i := range 100 {
		ring.Vertices = append(ring.Vertices, home.Along(geo.Degrees(i)*3.6, geo.Meters(185+i%2*10), 0))
	}
	limits := all(zones(ring, box(false, 160, -5, 170, 5)), lasts(1000*time.Hour))
	for _, n := range []int{100, 1000, 10000} {
		m := action.FlyMission{Ending: state.EndReturn}
		for i := range n {
			sin, cos := math.Sincos(float64(i) / 5)
			m.Waypoints = append(m.Waypoints, action.Waypoint{Point: point(geo.Meters(150*sin), geo.Meters(150*cos), 20)})
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				in := plotted(m, limits)
				if f := Check(in); f != nil {
					b.Fatal(f)
				}
				WithStops(in.Action.(action.FlyMission).Waypoints, in.State, in.Limits)
			}
		})
	}
}
