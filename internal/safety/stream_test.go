package safety

import (
	"strings"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// streamed resolves a stream for an autopilot that obeys its last frame for 3 s, and then stays.
func streamed(a action.Stream, changes ...change) Input {
	a.Handling = action.Handling{RunOn: 3, OnLoss: action.LossStays}
	in := input(a, changes...)
	in.Action = action.Resolve(in.Action, in.State, in.Limits.Bounds())
	return in
}

func flying(east, north, up, seconds float64) action.Stream {
	return action.Stream{Velocity: &action.Steady{Vector: action.Vector{East: east, North: north, Up: up}}, Seconds: seconds}
}

func pursuing(to state.Point, feeds bool) action.Stream {
	return action.Stream{Pursuit: &action.Pursuit{To: to, FeedsVelocity: feeds}, Seconds: longestPursuit}
}

func following(east geo.Meters, speed float64, h geo.AboveHome) action.Stream {
	quarry := &action.Quarry{LatLon: home.Offset(east, 0), Velocity: action.Vector{East: speed}, Distance: 8}
	return action.Stream{Pursuit: &action.Pursuit{To: state.Point{Height: h}, Quarry: quarry}, Seconds: 60}
}

func onLoss(l action.Loss) change {
	return func(in *Input) {
		a := in.Action.(action.Stream)
		a.Handling.OnLoss = l
		in.Action = a
	}
}

func streamCases() []verdict {
	arc := action.Stream{Velocity: &action.Steady{Vector: action.Vector{North: 3}, Body: true}, YawRate: 30, Seconds: 60}
	straight, crawl := arc, pursuing(point(150, 0, 10), false)
	straight.YawRate, crawl.Pursuit.Speed = 0, 0.3
	return []verdict{
		{"a velocity", allowed, streamed(flying(5, 0, 0, 20))},
		{"a velocity on the ground", "state.not_flying", streamed(flying(1, 0, 0, 1), idling)},
		{"a velocity with no position", "position.unknown", streamed(flying(1, 0, 0, 1), lost)},
		{"a velocity that ends inside, and would run on outside", "stream.geofence", streamed(flying(5, 0, 0, 35))},
		{"a velocity through a zone", "stream.geofence", streamed(flying(0, 5, 0, 20), tower)},
		{"a velocity away from a zone, against the vehicle's motion", "stream.geofence", streamed(flying(0, -1, 0, 5), tower, moving(0, 10, 0))},
		{"an arc that keeps clear", allowed, streamed(arc, tower)},
		{"the same speed straight on", "stream.geofence", streamed(straight, tower)},
		{"a turn just within the margin", allowed, streamed(flying(0, 0, 0, 5), at(198.5, 0))},
		{"a creep through the margin", "stream.geofence", streamed(flying(0.05, 0, 0, 1), at(198.5, 0))},
		{"a velocity at the limit", allowed, streamed(flying(15, 0, 0, 1))},
		{"a velocity over the limit", "stream.speed", streamed(flying(15.01, 0, 0, 1))},
		{"a velocity that is no number", "stream.speed", streamed(flying(nan, 0, 0, 1))},
		{"an acceleration that would run on over the limit", "stream.speed", streamed(action.Stream{Acceleration: &action.Vector{East: 2}, Seconds: 4})},
		{"a climb", allowed, streamed(flying(0, 0, 2, 10))},
		{"a climb that would run on through the ceiling", "stream.altitude", streamed(flying(0, 0, 2, 16))},
		{"a descent that would run on into the ground", "stream.altitude", streamed(flying(0, 0, -1, 6))},
		{"level flight just over the ceiling", allowed, streamed(flying(2, 0, 0, 5), height(50.5))},
		{"level flight along the ground", "stream.altitude", streamed(flying(2, 0, 0, 5), height(0.3))},
		{"a position at the margin and the ceiling", allowed, streamed(pursuing(point(197.9, 0, 50), false))},
		{"the same with a velocity that could run on", "stream.geofence", streamed(pursuing(point(197.9, 0, 10), true))},
		{"a position in the margin", "stream.geofence", streamed(pursuing(point(198.1, 0, 10), false))},
		{"a position over the ceiling", "stream.altitude", streamed(pursuing(point(0, 0, above[geo.AboveHome](50)), false))},
		{"a position behind a zone", "stream.geofence", streamed(pursuing(point(0, 80, 10), false), tower)},
		{"a position too far for its speed", "stream.range", streamed(crawl)},
		{"following", allowed, streamed(following(20, 2, 10))},
		{"following out of the fence", "stream.geofence", streamed(following(20, 4, 10))},
		{"following at head height", "stream.range", streamed(following(20, 0, 2))},
		{"no time", "stream.range", streamed(flying(1, 0, 0, 0))},
		{"too long", "stream.range", streamed(flying(1, 0, 0, above(longestStream)))},
		{"a steep lean", "stream.range", streamed(action.Stream{Tilt: &action.Tilt{Roll: 25, Pitch: 25}, Seconds: 1})},
		{"a rate that would overturn it", "stream.range", streamed(action.Stream{Tilt: &action.Tilt{Roll: 20, Rates: true}, Seconds: 0.5})},
		{"no thrust", "stream.range", streamed(action.Stream{Tilt: &action.Tilt{Thrust: new(0.0)}, Seconds: 1})},
		{"a stick beyond its end", "stream.range", streamed(action.Stream{Sticks: &action.Sticks{Turn: -1.1}, Seconds: 1})},
		{"a loss that ends in a return", allowed, streamed(flying(1, 0, 0, 1), onLoss(action.LossReturns))},
		{"a return across zones", "stream.link_loss", streamed(flying(1, 0, 0, 1), onLoss(action.LossReturns), tower)},
		{"a return through the ceiling", "stream.link_loss", streamed(flying(1, 0, 0, 1), onLoss(action.LossReturns), returnsAt(60))},
		{"a loss that stops the motors", "stream.link_loss", streamed(flying(1, 0, 0, 1), onLoss(action.LossUnsafe))},
	}
}

var _ = cases(streamCases()...)

func TestAFrameIsJudgedByWhereTheVehicleReallyIs(t *testing.T) {
	late := func(in *Input) { in.State.Position.At = now.Add(-2100 * time.Millisecond) }
	for want, changed := range map[string]change{
		"":             at(100, 0),
		"radius":       at(190, 0),
		"keep-out":     all(tower, at(0, 20), moving(0, 6, 0)),
		"m/s":          moving(16.5, 0, 0),
		"height of 52": all(height(49), moving(0, 0, 2.5)),
		"height of 0":  all(height(1.5), moving(0, 0, -1.5)),
		"no trusted":   late,
		"operator":     stopped,
	} {
		in := streamed(flying(2, 0, 0, 10), changed)
		a := in.Action.(action.Stream)
		problem, _ := CheckFrame(a, a.Start(in.State.Position.Value, in.State.Attitude.Value), in.State, in.Limits)
		if !strings.Contains(problem, want) || (problem == "") != (want == "") {
			t.Errorf("the frame's problem is %q; want one with %q", problem, want)
		}
	}
}

func BenchmarkStreamFrame(b *testing.B) {
	in := streamed(flying(5, 0, 0, 10), field, moving(4, 1, 0))
	a := in.Action.(action.Stream)
	sp := a.Start(in.State.Position.Value, in.State.Attitude.Value)
	for b.Loop() {
		CheckFrame(a, sp, in.State, in.Limits)
	}
}
