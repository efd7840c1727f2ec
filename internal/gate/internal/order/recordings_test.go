package order_test

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/geo"
	"mavgate/internal/sharedtest"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

type tracking = func(*state.Snapshot) order.Tracker

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func point(lat, lon int32, h geo.AboveHome) state.Point {
	return state.Point{LatLon: geo.LatLon{Lat: geo.FromE7(lat), Lon: geo.FromE7(lon)}, Height: h}
}

func takeoff(amsl geo.AMSL) tracking {
	return func(s *state.Snapshot) order.Tracker {
		p := s.Position.Value
		return order.Takeoff(s, state.Point{LatLon: p.At, Height: amsl.AboveHome(p.HomeAMSL())}, amsl)
	}
}

func goTo(lat, lon int32, amsl geo.AMSL, heading geo.Degrees) tracking {
	return func(s *state.Snapshot) order.Tracker {
		return order.Goto(s, action.Goto{To: point(lat, lon, amsl.AboveHome(s.Position.Value.HomeAMSL())), Heading: &heading}, amsl)
	}
}

func mission(seqs []int, points ...state.Point) tracking {
	var waypoints []action.Waypoint
	for i, p := range points {
		waypoints = append(waypoints, action.Waypoint{Point: p, Speed: new(geo.Speed(5)), Item: i + 1})
	}
	return func(s *state.Snapshot) order.Tracker {
		s.Mission = state.Mission{Status: state.Running, Events: []string{"started"},
			Route: &state.Route{Waypoints: waypoints, Ending: state.EndHold}, Stage: &state.Stage{Course: waypoints, Seqs: seqs}}
		return nil
	}
}

// follow replays a recording and runs a tracker from a moment in it, until it ends or limit is reached.
// Times are seconds from the first heartbeat. The modes are those that the order leads to from then on.
func follow(t *testing.T, path string, from, limit float64, track tracking, modes ...uint32) (s state.Snapshot, ended float64, asked []action.Action) {
	e, err := transport.Parse("tlog://" + path)
	if err != nil {
		t.Fatal(err)
	}
	link, err := transport.Open(e, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	start := time.Now()
	v := vehicle.Start(vehicle.Config{Link: link, Logger: slog.New(slog.DiscardHandler)})
	defer v.Close()
	time.Sleep(seconds(from))
	v.Expect(append([]uint32{v.Snapshot().Heartbeat.Value.Mode.Number}, modes...)...) // they follow from the present one
	s = v.Snapshot()
	if tracker := track(&s); tracker != nil {
		v.Begin(state.Order{Name: "order"}, tracker)
	} else {
		v.BeginMission(state.Order{Name: "order"}, s.Mission, s)
	}
	for s = v.Snapshot(); s.Order.Status == state.Running && time.Since(start) < seconds(limit); s = v.Snapshot() {
		time.Sleep(50 * time.Millisecond)
		for len(v.Notices()) > 0 {
			if n := <-v.Notices(); n.Then != nil {
				asked = append(asked, n.Then)
			}
		}
	}
	return s, time.Since(start).Seconds(), asked
}

const (
	px4Hold, px4Mission   = 0x03040000, 0x04040000
	done, failed, cutOff  = state.Done, state.Failed, state.Interrupted
	copterField, homeEast = 584.09, 1491652300
)

// Each window opens when the recorded track shows the thing done, and closes before the recording's next command.
func TestOrdersOnRealFlights(t *testing.T) {
	for _, c := range []struct {
		name, file string
		from       float64
		track      tracking
		modes      []uint32
		status     state.Status
		window     [2]float64
		says       string
	}{
		{"take-off", "arducopter-a-guided", 44.1, takeoff(copterField + 10), nil, done, [2]float64{52.5, 54.6}, "hovering at 10.0 m"},
		{"take-off to 20 m", "arducopter-a-loiter-low", 44.1, takeoff(copterField + 20), nil, done, [2]float64{56.5, 58.6}, "hovering at 20.0 m"},
		{"an overshoot is not yet an arrival", "arducopter-a-guided", 54.7, goTo(-353627220, homeEast, copterField+10, 0), nil, state.Running, [2]float64{66.8, 66.8}, "0.8 m to go"},
		{"goto", "arducopter-f-link", 54.9, goTo(-353629017, homeEast, copterField+10, 0), nil, done, [2]float64{63, 70}, "arrived"},
		{"turn", "arducopter-a-guided", 97.3, goTo(-353632610, 1491661112, copterField+10, 45), nil, done, [2]float64{101.8, 103.9}, "arrived"},
		{"brake from 10 m/s", "arducopter-a-guided", 156.4, order.Hold, nil, done, [2]float64{160.5, 164.5}, "hovering at 10.0 m"},
		{"return", "arducopter-a-guided", 181.8, order.Return, nil, done, [2]float64{240, 243}, "at home"},
		{"land", "arducopter-b-edges", 105, order.Land, nil, done, [2]float64{128, 130}, "landed and disarmed"},
		{"a landing 30 m away is no return", "arducopter-b-edges", 105, order.Return, nil, failed, [2]float64{128, 130}, "30 m from home"},
		{"a failsafe takes over", "arducopter-f-battery", 82, goTo(0, 1, 600, 0), nil, cutOff, [2]float64{83, 83.5}, "GUIDED to RTL"},
		{"LOITER is no hold", "arducopter-a-loiter-low", 58.6, order.Hold, []uint32{5}, cutOff, [2]float64{58.6, 59}, "in LOITER"},
		{"a forced disarm is no landing", "arducopter-e-refusals", 70.3, order.Land, nil, failed, [2]float64{70.5, 72}, "motors stopped in the air"},
		{"nor a return", "arducopter-e-refusals", 70.3, order.Return, nil, failed, [2]float64{70.5, 72}, "motors stopped in the air"},
		{"nor a stop", "arducopter-e-refusals", 70.3, order.Hold, nil, failed, [2]float64{70.5, 72}, ""},

		{"take-off", "px4-a-guided", 7.5, takeoff(498), []uint32{px4Hold}, done, [2]float64{18.4, 20.5}, "hovering"},
		{"take-off that lifts late", "px4-e-refusals", 47.7, takeoff(503), []uint32{px4Hold}, done, [2]float64{70.2, 72.4}, "hovering"},
		{"take-off while disarmed", "px4-e-refusals", 7.5, takeoff(498), nil, failed, [2]float64{7.5, 8}, "never left the ground"},
		{"goto", "px4-f-link", 21.5, goTo(473981013, 85455940, 498, 352), nil, done, [2]float64{33, 42}, "arrived"},
		{"stop", "px4-a-guided", 125.1, order.Hold, nil, done, [2]float64{127, 129.6}, "hovering"},
		{"return", "px4-a-guided", 148.3, order.Return, []uint32{px4Hold}, done, [2]float64{200.5, 203}, "at home"},
		{"return to a rally point", "px4-c-fence", 63.8, order.Return, nil, failed, [2]float64{139, 142}, "rally point"},
		{"land", "px4-b-mission", 191.2, order.Land, nil, done, [2]float64{213.2, 216}, "landed and disarmed"},
		{"a forced disarm is no landing", "px4-e-refusals", 81.3, order.Land, nil, failed, [2]float64{81.5, 84}, "motors stopped in the air"},
	} {
		t.Run(c.file+"/"+c.name, func(t *testing.T) {
			path := sharedtest.Path(t, "recordings/"+c.file+".tlog")
			synctest.Test(t, func(t *testing.T) {
				s, at, _ := follow(t, path, c.from, c.window[1], c.track, c.modes...)
				if o := s.Order; o.Status != c.status || !strings.Contains(o.Detail, c.says) || at < c.window[0] {
					t.Errorf("%s at %.2f s: %s; want %s in %v: %s", o.Status, at, o.Detail, c.status, c.window, c.says)
				}
			})
		})
	}
}

func TestMissionsOnRealFlights(t *testing.T) {
	const north, east = -353629915, 1491655605
	first, last, only := point(north, homeEast, 10), point(north, east, 10), point(473981912, 85455940, 10)
	copter := mission([]int{2, 4, 5}, point(-353627220, homeEast, 10), point(-353627220, 1491658909, 15), point(-353632610, 1491658909, 10))
	px4 := mission([]int{1, 3, 4}, point(473981912, 85455940, 10), point(473981912, 85462575, 15), point(473977420, 85462575, 10))
	for _, c := range []struct {
		name, file  string
		from, until float64
		track       tracking
		modes       []uint32
		events      []string
		// parks is the end of a mission that the tracker has found over, and asks to be flown to.
		parks []state.Point
	}{
		{"on the last leg", "arducopter-b-edges", 65.8, 90, mission([]int{2, 3}, first, last), nil, []string{"started", "reached waypoint 1"}, nil},
		{"ending in AUTO", "arducopter-b-edges", 65.8, 94, mission([]int{2, 3}, first, last), nil, []string{"started", "reached waypoint 1", "reached waypoint 2"}, []state.Point{last}},
		{"a waypoint off the track", "arducopter-b-edges", 65.8, 90, mission([]int{2, 3}, point(north+4500, homeEast, 10), last), nil,
			[]string{"started", "skipped waypoint 1, coming no nearer than 50 m"}, nil},
		{"an old COMPLETE, and a reached that names the wrong item", "arducopter-b-mission", 46.3, 78, copter, nil, []string{"started", "reached waypoint 1"}, nil},
		{"a short pause, and the last leg", "px4-b-mission", 21.2, 85, px4, []uint32{px4Hold, px4Mission},
			[]string{"started", "reached waypoint 1", "reached waypoint 2"}, nil},
		{"ending in Hold, short of the waypoint", "px4-b-mission", 159, 186, mission([]int{1}, only), []uint32{px4Hold},
			[]string{"started", "reached waypoint 1"}, []state.Point{only}},
	} {
		t.Run(c.file+"/"+c.name, func(t *testing.T) {
			path := sharedtest.Path(t, "recordings/"+c.file+".tlog")
			synctest.Test(t, func(t *testing.T) {
				s, _, asked := follow(t, path, c.from, c.until, c.track, c.modes...)
				if s.Mission.Status != state.Running || !slices.Equal(s.Mission.Events, c.events) {
					t.Errorf("%s, with events %q; want it running, with %q", s.Mission.Status, s.Mission.Events, c.events)
				}
				if !slices.EqualFunc(asked, c.parks, func(a action.Action, p state.Point) bool { return a == action.Goto{To: p, Speed: 5} }) {
					t.Errorf("it asked for %+v", asked)
				}
			})
		})
	}
}
