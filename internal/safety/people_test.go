package safety

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// person adds one whose berth is 6 m.
func person(east, north geo.Meters) change {
	return func(in *Input) {
		p := &in.State.People
		p.Distance, p.Seen = 5, append(p.Seen, state.Person{ID: fmt.Sprint("person-", len(p.Seen)+1), At: home.Offset(east, north), Error: 1})
	}
}

func later(in *Input) { in.State.Clock = state.PersonLasts }

var _ = cases(
	verdict{"an errand", allowed, input(action.Errand{As: "search_for_object"})},
	verdict{"an errand on the ground", "state.not_flying", input(action.Errand{As: "search_for_object"}, idling)},
	verdict{"a target just clear of a person", allowed, input(goTo(0, 13.99), person(0, 20))},
	verdict{"a target near a person", NearPeople, input(goTo(0, 14.01), person(0, 20))},
	verdict{"a leg past a person", NearPeople, input(goTo(0, 40), person(5.99, 20))},
	verdict{"a leg wide of a person", allowed, input(goTo(0, 40), person(6.01, 20))},
	verdict{"a leg high over a person", NearPeople, input(goToPoint(point(0, 40, 50)), height(50), person(0, 20))},
	verdict{"a mission's later leg", NearPeople, input(mission(point(0, 30, 10), point(40, 30, 10)), person(20, 30))},
	verdict{"a turn that swings over a person", NearPeople, input(goTo(40, 0), moving(0, 8, 0), person(20, 15))},
	verdict{"that turn from a hover", allowed, input(goTo(40, 0), person(20, 15))},
	verdict{"a stream at a person", NearPeople, streamed(flying(0, 2, 0, 5), person(0, 20))},
	verdict{"a stream away from a person", allowed, streamed(flying(0, -2, 0, 5), person(0, 2))},
	verdict{"a person seen a while ago", NearPeople, input(goTo(0, 20), person(0, 20), later)},
	verdict{"a person seen too long ago", allowed, input(goTo(0, 20), person(0, 20), later, func(in *Input) { in.State.Clock++ })},
	verdict{"no distance set", allowed, input(goTo(0, 20), person(0, 20), func(in *Input) { in.State.People.Distance = 0 })},
	verdict{"a glimpse with a great error", allowed, input(goTo(0, 9.9), person(0, 20), func(in *Input) { in.State.People.Seen[0].Error = 80 })},
	verdict{"a step away from too near", allowed, input(goTo(0, -1), person(0, 2))},
	verdict{"a step nearer from too near", NearPeople, input(goTo(0, 0.1), person(0, 2))},
	verdict{"a way out over the person", NearPeople, input(goTo(0, 30), person(0, 2))},
	verdict{"a way out of a ring", allowed, input(goTo(0, -30), person(0, 3), person(3.5, -2), person(-3.5, -2))},
	verdict{"a climb from too near", allowed, input(goToPoint(point(0, 0, 20)), person(0, 2))},
	verdict{"a descent from too near", NearPeople, input(goToPoint(point(0, 0, 5)), person(0, 2))},
	verdict{"a descent with a tiny step away", NearPeople, input(goToPoint(point(0, -0.03, 1)), person(0, 0.5))},
	verdict{"a descent that ends clear", allowed, input(goToPoint(point(0, -8, 3)), person(0, 2))},
	verdict{"a mission that goes straight down", NearPeople, input(mission(point(0, 0, 10), point(0, 0, 2)), person(0, 2))},
	verdict{"a mission that goes down in small steps", NearPeople, input(mission(point(0, -1, 9.5), point(0, -2, 9)), person(0, 2))},
	verdict{"a sway high over a person", allowed, input(goToPoint(point(0, -1, 9.5)), person(0, 2))},
	verdict{"a small step down just over a person", NearPeople, input(goToPoint(point(0, 0, 4.8)), height(5), person(0, 2))},
	verdict{"the height that was held, just over a person", allowed, input(goToPoint(point(0, -1, 4.8)), height(5), person(0, 2),
		func(in *Input) { in.State.Order.Goal = &state.Point{LatLon: home, Height: 4.8} })},
	verdict{"a slow stream down onto a person", NearPeople, streamed(flying(0, 0, -0.1, 2), height(5), person(0, 2))},
	verdict{"a low stream away from a person", allowed, streamed(flying(0, -2, 0, 5), height(5), person(0, 2))},
	verdict{"a hold near a person", allowed, input(action.Hold{}, person(0, 0))},
	verdict{"a landing near a person", allowed, input(action.Land{}, person(0, 0))},
	verdict{"a return over a person", allowed, input(action.Return{}, at(0, 40), person(0, 20))},
	verdict{"a leg of a return over a person", allowed, input(action.Detour{Goto: goTo(0, 40)}, person(0, 20))},
)

func TestTheMonitorHoldsForAPersonAhead(t *testing.T) {
	bound := func(in *Input) {
		in.State.Order = state.Order{Name: "goto_location", Status: state.Running, Aim: new(home.Offset(0, 100))}
	}
	corner := func(in *Input) {
		course := mission(point(0, 5, 10), point(50, 5, 10)).Waypoints
		in.State.Order = state.Order{Name: "fly_mission", Status: state.Running, Aim: &course[0].LatLon}
		in.State.Mission = state.Mission{Status: state.Running, Route: &state.Route{Waypoints: course}, Stage: &state.Stage{Course: course}}
	}
	const holds = "people.ahead hold"
	for _, c := range []struct {
		name, want string
		change     change
	}{
		{"within the way to stop", holds, all(bound, moving(0, 5, 0), person(0, 22))},
		{"far ahead", "", all(bound, moving(0, 5, 0), person(0, 25))},
		{"beside the way", "", all(bound, moving(0, 5, 0), person(5.8, 10))},
		{"behind", "", all(bound, moving(0, 5, 0), person(0, -2))},
		{"round a mission's corner", holds, all(corner, moving(0, 5, 0), person(14, 5))},
		{"under a hover", "", person(0, 1)},
		{"under a return", "", all(bound, moving(0, 5, 0), person(0, 10), func(in *Input) { in.State.Order.Returning = true })},
		{"under a landing", "", all(bound, moving(0, 5, 0), person(0, 10), mode(state.Land))},
	} {
		in := input(nil, c.change)
		if got := words(Assess(in.State, in.Limits, Vigil{})); got != c.want {
			t.Errorf("a person %s: got %q; want %q", c.name, got, c.want)
		}
	}
}

func TestAWayRoundPeoplePassesTheRuleAndThereIsAlwaysAWayOut(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 0))
	within := func(m float64) geo.Meters { return geo.Meters((2*r.Float64() - 1) * m) }
	for trial := range 200 {
		in := input(nil, person(within(3), 20+within(8)), person(within(20), 20+within(8)))
		from := home
		for _, to := range WayRound(from, home.Offset(0, 40), in.State, in.Limits) {
			in.State.Position.Value.At, in.Action, from = from, goToPoint(state.Point{LatLon: to, Height: 10}), to
			if f := Check(in); f != nil {
				t.Fatalf("trial %d: %v", trial, f)
			}
		}

		group := all(person(within(5), within(5)), person(within(5), within(5)), person(within(5), within(5)))
		if !slices.ContainsFunc(r.Perm(72), func(i int) bool {
			return Check(input(goToPoint(state.Point{LatLon: home.Along(geo.Degrees(5*i), 30, 0), Height: 10}), group)) == nil
		}) {
			t.Fatalf("trial %d: there is no way out of %+v", trial, input(nil, group).State.People)
		}
	}
}
