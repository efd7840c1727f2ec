package rehearse

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

var (
	launch    = state.Place{At: geo.LatLon{Lat: 46.5, Lon: 7.5}, AMSL: 900}
	firmwares = []string{"ardupilot", "px4"}
)

func point(east, north geo.Meters, height geo.AboveHome) state.Waypoint {
	return state.Waypoint{Point: state.Point{LatLon: launch.At.Offset(east, north), Height: height}}
}

func parked(firmware string) Input {
	return Input{Firmware: firmware, Launch: launch, Here: point(0, 0, 0).Point, Anchor: launch.At, Limits: safety.DefaultLimits(),
		BatteryPercent: new(90.0), Endurance: 25 * time.Minute}
}

// with gives in the stages of a route at 5 m/s, each of at most so many waypoints.
func (in Input) with(perStage int, ending state.Ending, waypoints ...state.Waypoint) Input {
	item := func(command uint16, p state.Point) mav.MissionItemInt {
		m := mav.MissionItemInt{Command: command, Frame: mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT, Autocontinue: 1, X: p.Lat.E7(), Y: p.Lon.E7(), Z: float32(p.Height)}
		if in.Firmware == "px4" {
			m.Frame, m.Z, m.Param4 = mav.MAV_FRAME_GLOBAL_INT, float32(p.Height.AMSL(launch.AMSL)), float32(math.NaN())
		}
		return m
	}
	in.Route = state.Route{Waypoints: waypoints, Ending: ending}
	for some := range slices.Chunk(waypoints, perStage) {
		var items []mav.MissionItemInt
		if in.Firmware != "px4" {
			items = append(items, mav.MissionItemInt{Command: mav.MAV_CMD_NAV_WAYPOINT, Autocontinue: 1})
		}
		if !in.Flying && in.Stages == nil {
			items = append(items, item(mav.MAV_CMD_NAV_TAKEOFF, state.Point{LatLon: in.Here.LatLon, Height: some[0].Height}))
		}
		items = append(items, mav.MissionItemInt{Command: mav.MAV_CMD_DO_CHANGE_SPEED, Frame: mav.MAV_FRAME_MISSION, Autocontinue: 1, Param1: 1, Param2: 5, Param3: -1})
		for _, w := range some {
			items = append(items, item(mav.MAV_CMD_NAV_WAYPOINT, w.Point))
			items[len(items)-1].Param1 = float32(w.Hold)
		}
		in.Stages = append(in.Stages, items)
	}
	if last := &in.Stages[len(in.Stages)-1]; ending == state.EndLand {
		*last = append(*last, item(mav.MAV_CMD_NAV_LAND, state.Point{LatLon: waypoints[len(waypoints)-1].LatLon}))
	}
	return in
}

func fly(t testing.TB, in Input) Result {
	t.Helper()
	r, err := Fly(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func onBoth(t *testing.T, test func(*testing.T, Input)) {
	for _, firmware := range firmwares {
		t.Run(firmware, func(t *testing.T) { test(t, parked(firmware)) })
	}
}

func between[T ~float64](t *testing.T, what string, got, lo, hi T) {
	t.Helper()
	if inside := got >= lo && got <= hi; !inside { // NaN is not inside
		t.Errorf("%s is %.2f, want %g to %g", what, got, lo, hi)
	}
}

func zones(t testing.TB, list ...fence.Zone) *fence.Fence {
	t.Helper()
	f, err := fence.New(list)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestASquareGivesItsFigures(t *testing.T) {
	onBoth(t, func(t *testing.T, in Input) {
		in.Limits.Zones = zones(t, fence.Zone{Name: "far", Centre: point(-90, 50, 0).LatLon, Radius: 10}, fence.Zone{Name: "mast", Centre: point(-17, 50, 0).LatLon, Radius: 10})
		r := fly(t, in.with(9, state.EndLand, point(0, 100, 20), point(100, 100, 30), point(100, 0, 20), point(0, 0, 20)))
		if !r.Finished || r.Problem != "" || r.Notes != nil || len(r.Closest) != 6 || r.Closest[4].Zone != "mast" {
			t.Fatalf("got %s", asJSON(r))
		}
		between(t, "the distance", r.Distance, 390, 425)
		between(t, "the time", r.Seconds, 100, 150)
		between(t, "the charge used, over a hover's", *r.BatteryUsed/(r.Seconds/1500*100), 0.93, 1.1)
		between(t, "the charge left", *r.BatteryPercent+*r.BatteryUsed, 89.9, 90.1)
		between(t, "the last height", r.Track[len(r.Track)-1].Height, 0, 0.01)
		for i, want := range []float64{200 - 141.4, 20, 19, 10, 7, 80} {
			between(t, r.Closest[i].Limit, r.Closest[i].Spare, want-1.5, want+2)
		}
		between(t, "the time at the mast", r.Closest[4].Seconds, 15, 35)
	})
}

func asJSON(r Result) string {
	text, _ := json.Marshal(r)
	return string(text)
}

func TestAFlyingVehicleStartsWhereItIsAndFliesEveryStage(t *testing.T) {
	onBoth(t, func(t *testing.T, in Input) {
		in.Flying, in.Here = true, point(150, 0, 45).Point
		route := []state.Waypoint{point(150, 30, 45), point(120, 30, 45), point(120, 0, 40), point(90, 0, 40), point(90, 0, 30)}
		route[1].Hold = 30
		r := fly(t, in.with(2, state.EndHold, route...))
		first, last := r.Track[0], r.Track[len(r.Track)-1]
		if !r.Finished || first.Battery != 90 {
			t.Fatalf("got %s", asJSON(r))
		}
		between(t, "the start's error", geo.Hypot(first.Distance(in.Here.LatLon), first.Height.Over(45)), 0, 1.5)
		between(t, "the end's error", geo.Hypot(last.Distance(route[4].LatLon), last.Height.Over(30)), 0, 1.5)
		between(t, "the distance", r.Distance, 112, 130)
		between(t, "the time", r.Seconds, 60, 90)
	})
}

func TestWhatStopsAMissionIsNamed(t *testing.T) {
	far := point(0, 3000, 20)
	for _, c := range []struct {
		firmware, want string
		change         func(*Input)
	}{
		{"ardupilot", "the battery was empty", func(in *Input) { in.Endurance = 3 * time.Minute }},
		{"px4", "Critical battery", func(in *Input) { in.Endurance = 3 * time.Minute }},
		{"ardupilot", "refused to arm", func(in *Input) { in.BatteryPercent = new(5.0) }},
		{"px4", "refused to start", func(in *Input) { in.BatteryPercent = new(5.0) }},
		{"px4", "Takeoff altitude below home", func(in *Input) { in.Stages[0][0].Z = 20 }},
		{"px4", "refused its item 1", func(in *Input) { in.Stages[0][1].Command = 9999 }},
		{"ardupilot", "a mission of 800 items", func(in *Input) { in.Stages[0] = slices.Repeat(in.Stages[0], 200) }},
		{"ardupilot", "stops at 4 hours", func(in *Input) { in.Endurance, in.Stages[0][3].Command = 0, mav.MAV_CMD_NAV_LOITER_UNLIM }},
	} {
		in := parked(c.firmware).with(9, state.EndHold, far)
		c.change(&in)
		if r := fly(t, in); r.Finished || !strings.Contains(r.Problem, c.want) {
			t.Errorf("%s: got %s, want %q", c.firmware, asJSON(r), c.want)
		}
	}
}

func TestAnUnknownBatteryIsNotMadeUp(t *testing.T) {
	in := parked("px4").with(9, state.EndHold, point(0, 100, 10))
	in.BatteryPercent = new(21.0)
	if r := fly(t, in); !strings.Contains(asJSON(r), "down to 20%") {
		t.Errorf("through the reserve: %s", asJSON(r))
	}
	in.Endurance = 0
	if r := fly(t, in); !r.Finished || r.BatteryPercent != nil || r.BatteryUsed != nil {
		t.Errorf("with no endurance: %s", asJSON(r))
	}
	in.Endurance, in.BatteryPercent = time.Hour, nil
	if r := fly(t, in); r.BatteryPercent != nil || r.BatteryUsed == nil {
		t.Errorf("with no charge: %s", asJSON(r))
	}
}

func TestNoRehearsalIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, flying := range []bool{false, true} {
		in := parked("px4")
		in.Flying = flying
		if _, err := Fly(ctx, in.with(9, state.EndHold, point(0, 9, 9))); !fault.Is(err, fault.Cancelled) {
			t.Errorf("cancelled: %v", err)
		}
	}
	for _, in := range []Input{parked("px4"), parked("inav").with(9, state.EndHold, point(0, 9, 9))} {
		if _, err := Fly(t.Context(), in); !fault.Is(err, fault.Unsupported) {
			t.Errorf("%s: %v", in.Firmware, err)
		}
	}
}

// mowing is a survey of so many waypoints, with lines of a length.
func mowing(count int, length geo.Meters) (list []state.Waypoint) {
	for i := range count {
		list = append(list, point(geo.Meters(i/2)*240/geo.Meters(count)-60, length*geo.Meters((i+1)/2%2), 20))
	}
	return list
}

func TestAStageMayHave480Items(t *testing.T) {
	onBoth(t, func(t *testing.T, in Input) {
		in.Endurance = time.Hour
		if r := fly(t, in.with(480, state.EndLand, mowing(480, 8)...)); !r.Finished || r.Distance < 800 {
			t.Errorf("got %s", asJSON(r))
		}
	})
}

// BenchmarkFortyMinutes is a rehearsal and its picture.
func BenchmarkFortyMinutes(b *testing.B) {
	for _, firmware := range firmwares {
		b.Run(firmware, func(b *testing.B) {
			in := parked(firmware).with(480, state.EndLand, mowing(140, 160)...)
			in.Endurance, in.Limits.Zones = time.Hour, zones(b, fence.Zone{Centre: point(90, 50, 0).LatLon, Radius: 20})
			for b.Loop() {
				r := fly(b, in)
				if !r.Finished || r.Duration < 40*time.Minute {
					b.Fatal(asJSON(r))
				}
				b.ReportMetric(r.Duration.Minutes(), "flown-min")
				b.ReportMetric(float64(len(Picture(in, r))), "png-bytes")
			}
		})
	}
}
