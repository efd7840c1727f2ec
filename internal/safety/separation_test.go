package safety

import (
	"slices"
	"testing"

	"mavgate/internal/action"
	"mavgate/internal/airspace"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const apart geo.Meters = 5

func hoverer(east, north geo.Meters, h geo.AboveHome) airspace.Reservation {
	in := input(nil, at(east, north), height(h))
	in.State.ID = "other"
	return Room(in.State, in.Limits, nil)
}

// among must be the last change.
func among(others ...airspace.Reservation) change {
	return func(in *Input) {
		own, c := Room(in.State, in.Limits, nil), CorridorOf(in.Action, in.State, in.Limits)
		own.Separation, own.Wanted, own.Goal = apart, c.Legs(), c.Goal
		in.State.Airspace = state.Airspace{Own: &own, Others: others}
	}
}

func asTraffic(in *Input) {
	a := &in.State.Airspace
	a.Others, a.Traffic = nil, a.Others
}

func anothers(in *Input) { in.Holder = "ann" }

var _ = cases(
	verdict{"passing just clear", allowed, input(goTo(0, 60), among(hoverer(9.01, 30, 10)))},
	verdict{"passing just too close", "airspace.conflict", input(goTo(0, 60), among(hoverer(8.99, 30, 10)))},
	verdict{"passing just below", allowed, input(goTo(0, 60), among(hoverer(0, 30, 18.01)))},
	verdict{"passing not far enough below", "airspace.conflict", input(goTo(0, 60), among(hoverer(0, 30, 17.99)))},
	verdict{"a turn whose overshoot meets it", "airspace.conflict", input(goTo(0, 60), moving(10, 0, 0), among(hoverer(35, 0, 10)))},
	verdict{"the same turn from a hover", allowed, input(goTo(0, 60), among(hoverer(35, 0, 10)))},
	verdict{"a take-off under it", "airspace.conflict", input(takeoff, parked, among(hoverer(0, 0, 17)))},
	verdict{"away from one that is too close", allowed, input(goTo(-20, 0), among(hoverer(6, 0, 10)))},
	verdict{"creeping past one that is too close", "airspace.conflict", input(goTo(0, 1), among(hoverer(6, 0, 10)))},
	verdict{"a landing on it", allowed, input(action.Land{}, among(hoverer(0, 0, 3)))},
	verdict{"into traffic", "airspace.traffic", input(goTo(0, 60), among(hoverer(0, 30, 10)), asTraffic)},
	verdict{"another's vehicle", "lease.held", input(hop, anothers)},
	verdict{"holding another's vehicle", allowed, input(action.Hold{}, anothers)},
	verdict{"holding another's return", "lease.held", input(action.Hold{}, anothers, mode(state.Return))},
	verdict{"sending another's landing home", "lease.held", input(action.Return{}, anothers, mode(state.Land))},
	verdict{"landing another's return", allowed, input(action.Land{}, anothers, mode(state.Return))},
	verdict{"the operator's hold of it", allowed, input(action.Hold{}, anothers, mode(state.Return), by(state.Operator))},
	verdict{"one of two with one id", "vehicle.duplicate", input(hop, func(in *Input) { in.Twinned = true })},
	verdict{"landing both of them", allowed, input(action.Land{}, func(in *Input) { in.Twinned = true })},
)

func TestTheLongestMissionFitsAReservationThatCoversIt(t *testing.T) {
	m := action.FlyMission{Ending: state.EndLand}
	for i := range state.MaxItems {
		m.Waypoints = append(m.Waypoints, action.Waypoint{Point: point(geo.Meters(i/2)*0.03, geo.Meters((i+1)/2%2)*100, 10), Speed: new(geo.Speed(5))})
	}
	in := input(m)
	legs := CorridorOf(m, in.State, in.Limits).Legs()
	if len(legs) > airspace.MaxLegs {
		t.Fatalf("got %d legs", len(legs))
	}
	for i := 0; i < len(m.Waypoints); i += 97 {
		at := aloft(in.State.Position.Value, m.Waypoints[i].Point)
		if !slices.ContainsFunc(legs, func(l airspace.Leg) bool { return l.Gap(airspace.Between(at, at)) == 0 }) {
			t.Fatalf("waypoint %d lies outside", i+1)
		}
	}
}

func TestEveryWayDownKeepsToTheLimits(t *testing.T) {
	in := input(action.Return{}, at(0, 90), all(zones(box(true, -25, -100, 100, 100), box(false, -15, 30, 15, 50))), among())
	ways := slices.Concat(slices.Collect(WaysHome(in.State, in.Limits)), slices.Collect(WaysDown(in.State, in.Limits, true)))
	for _, way := range ways {
		from := in.State.Position.Value.At
		for _, leg := range way.Legs {
			if _, bad := in.Limits.Zones.CheckLeg(from, leg.To.LatLon, in.Limits.Margin/2); bad || leg.To.Height > in.Limits.MaxAltitude {
				t.Fatalf("the way %+v breaks the limits", way)
			}
			from = leg.To.LatLon
		}
	}
	if len(ways) < 30 {
		t.Errorf("there are only %d ways", len(ways))
	}
}
