package order_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var field = geo.LatLon{Lat: 47, Lon: 8}

// moment is a vehicle's state, measured from a home at 500 m.
type moment struct {
	north         geo.Meters
	height        geo.AboveHome
	speed, up     geo.Speed
	mode          state.Word
	landed        state.Landed
	disarmed      bool
	lost, hovers  bool
	boots, seq    int
	missionIsOver bool
}

func (m moment) at(elapsed time.Duration) *state.Snapshot {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(elapsed)
	return &state.Snapshot{Now: now, Clock: elapsed, Boots: m.boots, Settings: state.Settings{ReturnHovers: state.Setting[bool]{Value: m.hovers}},
		Heartbeat: state.Read(state.Heartbeat{Armed: !m.disarmed, Mode: state.Mode{Word: m.mode, Name: string(m.mode)}}, now),
		Position: state.Read(state.Position{Place: state.Place{At: field.Offset(0, m.north), AMSL: m.height.AMSL(500)},
			Located: !m.lost, Height: m.height, HeightKnown: true, North: m.speed, Up: m.up}, now),
		Attitude: state.Read(state.Attitude{}, now), Landed: state.Read(m.landed, now), Home: state.Read(state.Place{At: field, AMSL: 500}, now),
		Progress: state.Read(state.Progress{Seq: m.seq, Complete: m.missionIsOver}, now)}
}

func northward(d geo.Meters, heading geo.Degrees) tracking {
	to := field.Offset(0, d)
	return goTo(to.Lat.E7(), to.Lon.E7(), 510, heading)
}

func TestOrdersThatGoWrong(t *testing.T) {
	route := mission([]int{1, 2}, state.Point{LatLon: field.Offset(0, 100), Height: 10}, state.Point{LatLon: field.Offset(0, 50), Height: 10})
	parked := func(m *moment, _ float64) { m.height, m.landed = 0, state.OnGround }
	for _, c := range []struct {
		name  string
		track tracking
		// fly changes a vehicle that hovers 10 m above home into what it is after t seconds.
		fly    func(m *moment, t float64)
		status state.Status
		// after is the second in which the order ends; asks are the actions that it asks for.
		after      int
		says, asks string
	}{
		{"a 1 m move is not over before it starts", northward(1, 0), func(*moment, float64) {}, failed, 20, "no headway", "hold"},
		{"a target within the noise is no stall", northward(0.55, 0), func(*moment, float64) {}, done, 5, "arrived, 0.", ""},
		{"passing through is not arriving", northward(10, 0), func(m *moment, t float64) { m.north, m.speed = geo.Meters(min(t*2, 30)), 2 }, failed, 25, "no headway", "hold"},
		{"a slow goto is no stall", northward(30, 0), func(m *moment, t float64) { m.north = geo.Meters(min(t/2, 30)) }, done, 59, "arrived", ""},
		{"a turn that does not come", northward(0, 90), func(*moment, float64) {}, failed, 20, "heading 0 and not 90", "goto_location goto_location"},
		{"a heading that stays 5 degrees off", northward(0, 5), func(*moment, float64) {}, done, 5, "arrived", "goto_location"},
		{"a heading just west of north", northward(0, 358), func(*moment, float64) {}, done, 0, "arrived", ""},
		{"the position is lost", northward(30, 0), func(m *moment, t float64) { m.lost = t > 2 }, failed, 12, "lost its position", ""},
		{"a reboot", northward(30, 0), func(m *moment, t float64) { m.boots = int(t / 3) }, failed, 3, "rebooted", ""},
		{"a disarming", northward(30, 0), func(m *moment, t float64) { m.disarmed = t > 3 }, failed, 3, "disarmed", ""},
		{"a take-off that stays down", takeoff(510), parked, failed, 20, "stopped at 0.0 m of 10 m", "stand_down"},
		{"a stop that does not come", order.Hold, func(m *moment, _ float64) { m.speed = 4 }, failed, 20, "still moving at 4.0", "hold hold"},
		{"a landing that hangs", order.Land, func(m *moment, _ float64) { m.mode = state.Land }, failed, 60, "stayed at 10.0 m", ""},
		{"down and armed is not landed", order.Land, func(m *moment, t float64) { parked(m, t); m.mode, m.disarmed = state.Land, t > 8 }, done, 9, "landed", ""},
		{"a fall that is over before the heartbeat tells of the disarming", order.Land, func(m *moment, t float64) {
			if m.mode, m.disarmed = state.Land, t > 2; t < 1.4 {
				m.height, m.up = geo.AboveHome(10-4.9*t*t), geo.Speed(-9.8*t)
			} else {
				parked(m, t)
			}
		}, failed, 2, "motors stopped", ""},
		{"a return that ends in the air", order.Return, func(m *moment, t float64) {
			if m.mode, m.hovers = state.Return, true; t > 15 {
				m.mode, m.height, m.landed, m.disarmed = state.Land, 0, state.OnGround, true
			}
		}, done, 16, "at home", "land"},
		{"an old mission's COMPLETE", route, func(m *moment, _ float64) { m.mode, m.seq, m.missionIsOver = state.InMission, 2, true }, failed, 30, "from waypoint 1", "hold"},
		{"a mission left for Hold", route, func(m *moment, t float64) {
			if m.seq = 1; t < 1 {
				m.mode = state.InMission
			}
		}, cutOff, 6, "before waypoint 1", ""},
		{"a mission that was flown unseen, and left for Hold", route, func(m *moment, t float64) {
			if m.seq, m.lost = 1, t > 0 && t < 8; t >= 8 {
				m.north = 40
			}
		}, cutOff, 13, "before waypoint 1", ""},
		{"a mission that never began", route, func(m *moment, _ float64) { m.seq = 1 }, failed, 5, "nothing shows that the start", ""},
		{"a mission that skips a waypoint", route, func(m *moment, t float64) {
			if m.mode, m.seq, m.north = state.InMission, 1+min(int(t), 1), geo.Meters(min(t*5, 50)); t > 10 {
				m.mode, m.missionIsOver = state.Hold, true
			}
		}, failed, 10, "skipped waypoint 1", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			last := &state.Snapshot{}
			snapshot := func(elapsed time.Duration) *state.Snapshot {
				m := moment{height: 10, mode: state.Hold, landed: state.Airborne}
				c.fly(&m, elapsed.Seconds())
				s := m.at(elapsed)
				s.Mission, last = last.Mission, s
				s.Mission.Cleared = s.Mission.Doubts
				return s
			}
			tracker, r := c.track(snapshot(0)), order.Report{Status: state.Running}
			if tracker == nil {
				tracker = order.NewMission(last)
			}
			var elapsed time.Duration
			var asked []string
			for r.Status == state.Running && elapsed < 2*time.Minute {
				elapsed += 200 * time.Millisecond
				if r = tracker.Step(snapshot(elapsed)); r.Then != nil {
					asked = append(asked, r.Then.Name())
				}
			}
			got, want := fmt.Sprint(r.Status, " ", int(elapsed.Seconds()), " ", strings.Join(asked, " ")), fmt.Sprint(c.status, " ", c.after, " ", c.asks)
			if got != want || !strings.Contains(r.Detail, c.says) {
				t.Errorf("got %s: %s; want %s: %s", got, r.Detail, want, c.says)
			}
		})
	}
}

func TestALegKeepsTheHighestSpeedAskedFor(t *testing.T) {
	hover := moment{height: 10, mode: state.Hold, landed: state.Airborne}
	tracker := order.Goto(hover.at(0), action.Goto{To: state.Point{LatLon: field.Offset(0, 100), Height: 10}, Heading: new(geo.Degrees(0)), Speed: 5}, 510)
	for i, c := range []struct{ chosen, want geo.Speed }{{0, 5}, {15, 15}, {3, 15}} {
		s := hover.at(time.Duration(i+1) * time.Second)
		s.Speed = c.chosen
		tracker.Step(s)
		if tracker.Describe(&s.Order); s.Order.Pace != c.want {
			t.Errorf("with %g m/s chosen, the pace is %g; want %g", c.chosen, s.Order.Pace, c.want)
		}
	}
}
