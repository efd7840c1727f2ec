package safety

import (
	"math"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const homeAMSL geo.AMSL = 400

var (
	home = geo.LatLon{Lat: 47.4, Lon: 8.5}
	now  = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	nan  = math.NaN()
	// The oldest report that counts, and the newest that does not.
	aged, stale = now.Add(-state.StaleAfter), now.Add(-state.StaleAfter - 1)
)

// change is one way in which a case differs from a healthy vehicle that hovers 10 m above home under the default limits.
type change = func(*Input)

func input(a action.Action, changes ...change) Input {
	in := Input{Action: a, Limits: DefaultLimits(), Confirmed: true, State: &state.Snapshot{
		Now: now, Anchor: new(home),
		Link:      state.Link{Found: now.Add(-time.Hour), LastHeard: now, Problem: "no heartbeat", Remedy: "check the link"},
		Identity:  state.Identity{Firmware: "px4", Supported: true},
		Settings:  state.Settings{ReturnHeight: setting[geo.AboveHome](15), Cruise: setting[geo.Speed](5), LinkFailsafe: setting(false), BatteryFailsafe: setting(false)},
		Heartbeat: state.Read(state.Heartbeat{Armed: true, Mode: state.Mode{Word: state.Hold}}, now),
		Position:  state.Read(state.Position{Place: state.Place{At: home, AMSL: homeAMSL + 10}, Located: true, Height: 10, HeightKnown: true}, now),
		Attitude:  state.Read(state.Attitude{}, now),
		Landed:    state.Read(state.Airborne, now),
		Battery:   state.Read(state.Battery{Percent: new(100.0)}, now),
		Estimator: state.Read(true, now),
		Home:      state.Read(state.Place{At: home, AMSL: homeAMSL}, now),
	}}
	in.Limits.ReadOnly = false
	all(changes...)(&in)
	return in
}

func all(changes ...change) change {
	return func(in *Input) {
		for _, c := range changes {
			c(in)
		}
	}
}

func setting[T any](v T) state.Setting[T] { return state.Setting[T]{Value: v, Parameter: "NAME"} }

func above[T ~float64](v T) T { return T(math.Nextafter(float64(v), math.Inf(1))) }
func below[T ~float64](v T) T { return T(math.Nextafter(float64(v), math.Inf(-1))) }

func idling(in *Input)      { in.State.Landed.Value = state.OnGround; height(0)(in) }
func parked(in *Input)      { idling(in); in.State.Heartbeat.Value.Armed = false }
func unconfirmed(in *Input) { in.Confirmed = false }
func stopped(in *Input)     { in.State.Stopped = true }
func silent(in *Input)      { in.State.Link.LastHeard = stale }
func lost(in *Input)        { in.State.Estimator.Value = false }
func noHome(in *Input)      { in.State.Home = state.Reading[state.Place]{} }
func noAnchor(in *Input)    { in.State.Anchor = nil }
func oldBeat(in *Input)     { in.State.Heartbeat.At = stale }
func oldLanded(in *Input)   { in.State.Landed.At = stale }
func oldPosition(in *Input) { in.State.Position.At = stale }
func oldAttitude(in *Input) { in.State.Attitude.At = stale }
func oldBattery(in *Input)  { in.State.Battery.At = stale }
func crowded(in *Input)     { in.State.Link.Others = []int{2} }
func liftingOff(in *Input)  { in.State.Order = state.Order{TakingOff: true, Status: state.Running} }

func height(h geo.AboveHome) change {
	return func(in *Input) { in.State.Position.Value.Height, in.State.Position.Value.AMSL = h, h.AMSL(homeAMSL) }
}

func at(east, north geo.Meters) change {
	return func(in *Input) { in.State.Position.Value.At = home.Offset(east, north) }
}

func moving(east, north, up geo.Speed) change {
	return func(in *Input) {
		p := &in.State.Position.Value
		p.East, p.North, p.Up = east, north, up
	}
}

// asked gives a vehicle that has been under way for a time an order to fly far north at a speed.
func asked(speed geo.Speed, underway time.Duration) change {
	return func(in *Input) {
		in.State.Order, in.State.Underway = state.Order{Status: state.Running, Aim: new(home.Offset(0, 190)), Pace: speed}, underway
	}
}

func charge(percent float64) change {
	return func(in *Input) { in.State.Battery.Value.Percent = &percent }
}

func mode(w state.Word) change { return func(in *Input) { in.State.Heartbeat.Value.Mode.Word = w } }
func by(o state.Owner) change  { return func(in *Input) { in.By = o } }
func waive(what string) change { return func(in *Input) { in.Limits.Waive = []string{what} } }

func owner(o state.Owner) change {
	return func(in *Input) { in.State.Owner = state.Ownership{By: o, Acted: o == state.Failsafe} }
}

func runs(firmware string) change {
	return func(in *Input) { in.State.Identity.Firmware = firmware }
}

func returnsAt(h geo.AboveHome) change {
	return func(in *Input) { in.State.Settings.ReturnHeight = setting(h) }
}

func zones(list ...fence.Zone) change {
	f, err := fence.New(list)
	if err != nil {
		panic(err)
	}
	return func(in *Input) { in.Limits.Zones = f }
}

func box(keepIn bool, west, south, east, north geo.Meters) fence.Zone {
	return fence.Zone{KeepIn: keepIn, Vertices: []geo.LatLon{home.Offset(west, south), home.Offset(east, south), home.Offset(east, north), home.Offset(west, north)}}
}

var (
	field = zones(box(true, -100, -100, 100, 100))
	tower = zones(box(false, -15, 30, 15, 50))
)

func point(east, north geo.Meters, h geo.AboveHome) state.Point {
	return state.Point{LatLon: home.Offset(east, north), Height: h}
}

func goToPoint(p state.Point) action.Goto {
	return action.Goto{To: p, Heading: new(geo.Degrees(0)), Speed: 5}
}

func goTo(east, north geo.Meters) action.Goto { return goToPoint(point(east, north, 10)) }

func mission(points ...state.Point) action.FlyMission {
	var m action.FlyMission
	for _, p := range points {
		m.Waypoints = append(m.Waypoints, action.Waypoint{Point: p})
	}
	return m
}
