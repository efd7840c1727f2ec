package action

import (
	"math"
	"reflect"
	"testing"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var (
	home   = geo.LatLon{Lat: 47.4, Lon: 8.5}
	bounds = Bounds{Floor: 1, Ceiling: 50, MinSpeed: 0.2, MaxSpeed: 15}
)

func point(east, north geo.Meters, h geo.AboveHome) state.Point {
	return state.Point{LatLon: home.Offset(east, north), Height: h}
}

type change = func(*state.Snapshot)

// hover is 20 m north of home and 10 m up, facing east, with a cruise speed of 7 m/s.
func hover(c change) *state.Snapshot {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	s := &state.Snapshot{Now: now,
		Position: state.Read(state.Position{Place: state.Place{At: home.Offset(0, 20)}, Located: true, Height: 10, HeightKnown: true}, now),
		Attitude: state.Read(state.Attitude{Yaw: 90}, now), Home: state.Read(state.Place{At: home}, now),
		Heartbeat: state.Read(state.Heartbeat{Armed: true}, now), Landed: state.Read(state.Airborne, now),
		Settings: state.Settings{Cruise: state.Setting[geo.Speed]{Value: 7, Parameter: "NAME"}}}
	if c != nil {
		c(s)
	}
	return s
}

func TestResolveMakesAnAbsoluteGoto(t *testing.T) {
	order := func(status state.Status, goal state.Point, heading geo.Degrees) change {
		return func(s *state.Snapshot) { s.Order = state.Order{Status: status, Goal: &goal, Heading: &heading} }
	}
	height := func(h geo.AboveHome) change { return func(s *state.Snapshot) { s.Position.Value.Height = h } }
	here := point(0, 20, 10)
	for _, c := range []struct {
		name    string
		asked   Action
		change  change
		to      state.Point
		heading geo.Degrees
		speed   geo.Speed
	}{
		{"a goto keeps the heading", Goto{To: point(5, 5, 5)}, nil, point(5, 5, 5), 90, 7},
		{"a goto's own heading and speed", Goto{To: here, Heading: new(geo.Degrees(-10)), Speed: 99}, nil, here, 350, 99},
		{"a move is from the nose", Move{Forward: 10, Right: 5, Up: -2}, nil, point(10, 15, 8), 90, 7},
		{"an offset is from home", GotoOffset{East: -3, North: 4, Height: 6}, nil, point(-3, 4, 6), 90, 7},
		{"a velocity ends somewhere", Velocity{East: 3, North: -4, Up: 1, Seconds: 2}, nil, point(6, 12, 12), 90, 5},
		{"a climb has the least speed", Velocity{Up: 1, Seconds: 2}, nil, point(0, 20, 12), 90, 0.2},
		{"a turn stays", Turn{Heading: 370}, nil, here, 10, 7},
		{"a turn lets a goto go on", Turn{}, order(state.Running, point(50, 50, 20), 90), point(50, 50, 20), 0, 7},
		{"a move starts from a goal that was reached", Move{Up: 1}, order(state.Done, point(1, 20, 11), 95), point(1, 20, 12), 95, 7},
		{"and not from one that was left", Move{Up: 1}, order(state.Done, point(2, 20, 10), 101), point(0, 20, 11), 90, 7},
		{"nor from one that failed", Move{Up: 1}, order(state.Failed, point(1, 20, 10), 90), point(0, 20, 11), 90, 7},
		{"just over the ceiling is at it", Move{}, height(51.5), point(0, 20, 50), 90, 7},
		{"well over the ceiling is not", Move{}, height(51.6), point(0, 20, 51.6), 90, 7},
		{"the caller's speed", Move{}, func(s *state.Snapshot) { s.Speed = 3 }, here, 90, 3},
		{"the caller's speed, above a newer limit", Move{}, func(s *state.Snapshot) { s.Speed = 20 }, here, 90, 15},
		{"the autopilot's speed, above the limit", Move{}, func(s *state.Snapshot) { s.Settings.Cruise.Value = 20 }, here, 90, 15},
		{"the autopilot's speed, unread", Move{}, func(s *state.Snapshot) { s.Settings = state.Settings{} }, here, 90, 5},
	} {
		s := hover(c.change)
		g, ok := Resolve(c.asked, s, bounds).(Goto)
		if !ok || g.To.Distance(c.to.LatLon) > 0.01 || g.To.Height != c.to.Height || *g.Heading != c.heading || g.Speed != c.speed || g.Name() != c.asked.Name() {
			t.Fatalf("%s: got %+v; want %+v, facing %g, at %g m/s", c.name, g, c.to, c.heading, c.speed)
		}
		s.Position.Value.At = home
		if again := Resolve(g, s, bounds); !reflect.DeepEqual(again, g) {
			t.Errorf("%s: from another place, it resolves again to %+v", c.name, again)
		}
	}
}

func TestResolveLeavesWhatItCannotOrNeedNotMeasure(t *testing.T) {
	for _, c := range []struct {
		asked  Action
		change change
	}{
		{Move{Up: 1}, func(s *state.Snapshot) { s.Position.At = s.Now.Add(-state.StaleAfter - 1) }},
		{Turn{Heading: 1}, func(s *state.Snapshot) { s.Attitude.At = time.Time{} }},
		{Velocity{Up: 1, Seconds: 1}, func(s *state.Snapshot) { s.Estimator = state.Read(false, s.Now) }},
		{GotoOffset{Height: 5}, func(s *state.Snapshot) { s.Home.At = time.Time{} }},
		{Orbit{Point: point(0, 0, 10), Radius: 10}, func(s *state.Snapshot) { s.Landed.Value = state.OnGround }},
		{Takeoff{Height: 5}, nil}, {Land{}, nil}, {SetSpeed{Speed: 3}, nil},
	} {
		if got := Resolve(c.asked, hover(c.change), bounds); got != c.asked {
			t.Errorf("%s became %+v", c.asked.Name(), got)
		}
	}
}

func TestAnOrbitIsAClockwiseRingFromItsNearestPoint(t *testing.T) {
	for radius, points := range map[geo.Meters]int{3: 13, 20: 26, 1e6: 73} {
		m := Resolve(Orbit{Point: point(0, 0, 12), Radius: radius}, hover(nil), bounds).(FlyMission)
		if len(m.Waypoints) != points || m.Name() != "orbit" || m.Arm {
			t.Fatalf("a radius of %g gives %+v", radius, m)
		}
		for i, w := range m.Waypoints {
			bearing := geo.Degrees(360*i) / geo.Degrees(points-1)
			if w.Distance(home.Along(bearing, radius, 0)) > radius/1000 || w.Height != 12 || *w.Speed != 7 {
				t.Errorf("point %d of a radius of %g is %+v", i, radius, w)
			}
		}
	}
}

func TestAMissionsSpeedsCarryOn(t *testing.T) {
	asked := FlyMission{Waypoints: []Waypoint{{}, {Speed: new(geo.Speed(3))}, {}}}
	got := Resolve(asked, hover(nil), bounds).(FlyMission)
	for i, want := range []geo.Speed{7, 3, 3} {
		if *got.Waypoints[i].Speed != want {
			t.Errorf("leg %d is at %g; want %g", i+1, *got.Waypoints[i].Speed, want)
		}
	}
	if asked.Waypoints[0].Speed != nil {
		t.Error("the caller's mission, which an approval is bound to, was changed")
	}
}

func TestClamped(t *testing.T) {
	clamping := bounds
	clamping.Clamp = true
	for _, build := range []func(geo.AboveHome) Action{
		func(h geo.AboveHome) Action { return Takeoff{Height: h} },
		func(h geo.AboveHome) Action { return Goto{To: point(1, 2, h)} },
		func(h geo.AboveHome) Action { return GotoOffset{Height: h} },
		func(h geo.AboveHome) Action { return Orbit{Point: point(1, 2, h)} },
		func(h geo.AboveHome) Action {
			return FlyMission{Waypoints: []Waypoint{{Point: point(0, 0, 9)}, {Point: point(1, 2, h)}}}
		},
	} {
		for from, to := range map[float64]float64{50: 50, math.Nextafter(50, 51): 50, math.Inf(1): 50, 1: 1, math.Nextafter(1, 0): 1, -9: 1} {
			asked, want := build(geo.AboveHome(from)), build(geo.AboveHome(to))
			if got, changed := Clamped(asked, clamping); !reflect.DeepEqual(got, want) || changed != (from != to) {
				t.Errorf("%s at %v became %+v, changed: %t", asked.Name(), from, got, changed)
			}
			if got, changed := Clamped(asked, bounds); changed || !reflect.DeepEqual(got, build(geo.AboveHome(from))) {
				t.Errorf("with clamping off, %s at %v became %+v", asked.Name(), from, got)
			}
		}
		if got, changed := Clamped(build(geo.AboveHome(math.NaN())), clamping); changed {
			t.Errorf("NaN became %+v, and the rules will not see it", got)
		}
	}
}
