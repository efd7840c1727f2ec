package missionfile

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

func TestCommandsFoldIntoWaypoints(t *testing.T) {
	for _, c := range []struct{ name, rows, want, note string }{
		{"take-off is where the vehicle is", "22 e=90 h=10; 16 e=50 h=20; 20", "0,0,10; 50,0,20; return", ""},
		{"take-off with no height", "22; 16 e=50 h=20", "50,0,20; hold", "no height"},
		{"sea level", "16 e=50 h=530 f=0; 16 e=60 h=520 f=5", "50,0,30; 60,0,20; hold", ""},
		{"0, 0 is the point before", "16 e=50 h=20; 16 h=30; 19 p1=5", "50,0,20; 50,0,30; 50,0,30 hold=5; hold", ""},
		{"speed is for the next leg", "16 e=1 h=9; 178 p1=1 p2=7; 178 p2=-1; 16 e=2 h=9; 16 e=3 h=9", "1,0,9; 2,0,9 speed=7; 3,0,9; hold", ""},
		{"a climb rate is no speed", "178 p1=2 p2=1; 16 e=2 h=9", "2,0,9; hold", "rates of climb"},
		{"speed for the way home", "16 e=2 h=9; 178 p2=5; 20", "2,0,9; return", "after the last waypoint"},
		{"yaw", "16 e=1 h=9 p4=90; 115 p1=30 p3=-1 p4=1; 16 e=2 h=9; 16 e=3 h=9 p4=360; 16 e=4 h=9", "1,0,9 yaw=90; 2,0,9 yaw=60; 3,0,9 yaw=0; 4,0,9; hold", ""},
		{"a panorama", "16 e=1 h=9; 115 p1=90; 93 p1=2; 203 p5=1; 115 p1=180; 203 p5=1; 115 p1=270; 20",
			"1,0,9; 1,0,9 yaw=90 hold=2 photo; 1,0,9 yaw=180 photo; 1,0,9 yaw=270; return", ""},
		{"a delay after a photo stays after it", "16 e=1 h=9 p1=1; 112 p1=2; 2000 p3=1; 93 p1=4", "1,0,9 hold=3 photo; 1,0,9 hold=4; hold", "hovers"},
		{"camera before the start", "2500; 206 p1=20; 16 e=1 h=9; 16 e=2 h=9; 2001; 20; 2501", "1,0,9 start_video every=20; 2,0,9 stop_video every=0; return", "first waypoint"},
		{"photos by time", "178 p2=5; 16 e=1 h=9; 2000 p2=2; 16 e=9 h=9", "1,0,9 speed=5 every=10; 9,0,9; hold", "by distance"},
		{"region of interest", "201 n=100; 16 e=100 h=9; 201; 16 e=9 h=9", "100,0,9 yaw=315; 9,0,9; hold", "gimbal is not pointed"},
		{"part of a circle, anticlockwise", "18 e=100 h=9 p1=0.125 p3=-50", "50,0,9 yaw=90; 54,-19,9 yaw=68; 65,-35,9 yaw=45; hold", "circle"},
		{"landing elsewhere", "16 e=1 h=9; 21 e=40", "1,0,9; 40,0,9; land", ""},
		{"landing here", "16 e=1 h=9; 21", "1,0,9; land", ""},
		{"endless loiter", "17 e=1 h=9; 20", "1,0,9; hold", "never reached"},
		{"a failsafe's approach", "16 e=1 h=9; 20; 189; 16 e=70 h=9; 21 e=80", "1,0,9; return", "item 3 (DO_LAND_START, line 5) and 2 more: never reached"},
		{"a counted jump", "16 e=1 h=9; 16 e=2 h=9; 177 p1=1 p2=2; 16 e=3 h=9", "1,0,9; 2,0,9; 1,0,9; 2,0,9; 1,0,9; 2,0,9; 3,0,9; hold", "written out"},
		{"an inner count is spent once", "16 e=1 h=9; 16 e=2 h=9; 177 p1=2 p2=1; 177 p1=1 p2=1", "1,0,9; 2,0,9; 2,0,9; 1,0,9; 2,0,9; hold", ""},
		{"an uncounted jump forward", "177 p1=3 p2=-1; 183; 16 e=2 h=9", "2,0,9; hold", "item 2 (DO_SET_SERVO, line 4): never reached"},
		{"a jump to a tag", "600 p1=7; 16 e=1 h=9; 601 p1=7 p2=1", "1,0,9; 1,0,9; hold", ""},
		{"harmless", "530 p2=2; 205; 16 e=1 h=9", "1,0,9; hold", "item 2 (DO_MOUNT_CONTROL, line 4): left out"},
		{"rally points", "16 e=1 h=9; 5100 e=5", "1,0,9; hold", "rally points (1) are not applied"},
		{"a fence", "16 e=1 h=9; 5003 p1=90 e=5", "1,0,9; hold", "fence (1 zone) is not applied"},
	} {
		t.Run(c.name, func(t *testing.T) {
			route, notes := mustRoute(t, mustParse(t, "m.txt", script(c.rows)), field0)
			if got := sketch(route); got != c.want || c.note != "" && !says(notes, c.note) {
				t.Errorf("got  %s %q\nwant %s %q", got, notes, c.want, c.note)
			}
		})
	}
}

func TestATakeOffInTheAirClimbsAndNeverDescends(t *testing.T) {
	f, g := mustParse(t, "m.txt", script("22 h=20; 16 e=50 h=20")), field0
	for height, want := range map[geo.AboveHome]string{5: "10,0,20; 50,0,20; hold", 30: "50,0,20; hold"} {
		g.Here = state.Point{LatLon: origin.Offset(10, 0), Height: height}
		if route, _ := mustRoute(t, f, g); sketch(route) != want {
			t.Errorf("from %g m: got %s, want %s", height, sketch(route), want)
		}
	}
}

func TestWhatCannotBeFlownIsRefusedByItem(t *testing.T) {
	for rows, want := range map[string]string{
		"16 e=1 h=9; 183 p1=9 p2=2000":                "item 2 (DO_SET_SERVO, line 4) is not a command",
		"16 e=1 h=9; 54321":                           "item 2 (command 54321, line 4) is not a command",
		"16 e=1 h=9; 177 p1=1 p2=-1":                  "item 2 (DO_JUMP, line 4) repeats for ever",
		"177 p1=2 p2=-1; 177 p1=1 p2=-1":              "repeats for ever",
		"16 e=1 h=9; 177 p1=1 p2=10000":               "past its limit",
		"16 e=1 h=9; 177 p1=2 p2=1e18":                "past its limit",
		"18 e=1 h=9 p1=1e300 p3=9":                    "past its limit",
		"18 e=1 h=9 p1=1e300 p3=9; 20":                "past its limit",
		"16 e=1 h=9; 601 p1=4 p2=1":                   "not in the mission",
		"16 e=1 h=9; 21; 22 h=9; 16 e=5 h=9":          "item 2 (NAV_LAND, line 4) ends the mission, and yet item 3",
		"16 e=1 h=9; 20; 21 e=5":                      "ends the mission",
		"16 e=1 h=9; 20; 177 p1=1 p2=3":               "ends the mission",
		"16 e=1 h=9; 21; 183 p1=9 p2=2000":            "item 3 (DO_SET_SERVO, line 5) comes after item 2",
		"16 p5=10 p6=10 h=-5 f=1":                     "frame 1",
		"16 e=1 h=9; 21 p5=10 p6=10 f=1":              "frame 1",
		"16 e=1 h=nan":                                "has no height",
		"16 e=1 h=9; 93 p1=-1 p2=14":                  "time of day",
		"16 e=1 h=9; 115 p1=10 p4=1":                  "heading that is not known",
		"16 e=1 h=9; 2000 p2=2":                       "by time",
		"16 e=1 h=9; 2000 p2=2 p3=5":                  "burst",
		"18 e=1 h=9 p1=2":                             "leaves its circle",
		"530; 20":                                     "no waypoint",
		"21 e=50":                                     "no height to fly there at",
		"16 e=1 h=9; 16 e=5 h=9 f=10; 16 e=7 h=9 f=3": "item 2 (NAV_WAYPOINT, line 4) counts its height from the terrain, and there is no elevation source",
	} {
		_, _, err := mustParse(t, "m.txt", script(rows)).Route(field0)
		if f, ok := errors.AsType[*fault.Fault](err); !ok || !strings.Contains(f.Cause, want) || f.Remedy == "" {
			t.Errorf("%s: got %v, want %q", rows, err, want)
		}
	}
}

func TestTheLongestMissionIsFlown(t *testing.T) {
	route, _ := mustRoute(t, mustParse(t, "m.txt", script("16 e=1 h=9; 177 p1=1 p2=9999")), field0)
	if len(route.Waypoints) != state.MaxItems {
		t.Errorf("got %d waypoints", len(route.Waypoints))
	}
}

func TestSeaLevelNeedsTheLaunchPointsHeight(t *testing.T) {
	g := field0
	g.Launch.AMSL = geo.AMSL(math.NaN())
	if _, _, err := mustParse(t, "m.txt", script("16 e=1 h=520 f=0")).Route(g); !fault.Is(err, RuleUnflyable) {
		t.Errorf("got %v", err)
	}
}

// hills is 40 m off the vehicle's datum, as a model on the ellipsoid may be.
func hills(p geo.LatLon) geo.AMSL {
	east, _ := origin.To(p)
	return geo.AMSL(540 + 30*math.Sin(float64(east)/150))
}

func hilly() Ground {
	g := field0
	g.Elevation = func(places []geo.LatLon) (heights []geo.AMSL, _ error) {
		for _, p := range places {
			heights = append(heights, hills(p))
		}
		return heights, nil
	}
	return g
}

func TestTerrainClearanceHoldsAlongEveryLeg(t *testing.T) {
	for _, rows := range []string{"22 h=25 f=10; 178 p2=6; 16 e=1000 h=25 f=10 p1=3; 21 e=1500 f=10", "178 p2=6; 16 e=1000 h=25 f=11 p1=3; 21 e=1500"} {
		route, _ := mustRoute(t, mustParse(t, "m.txt", script(rows)), hilly())
		w := route.Waypoints
		if n := strings.Count(sketch(route), "hold=3"); w[0].LatLon != origin || w[1].Speed == nil || len(w) > 30 || n != 1 || route.Ending != state.EndLand {
			t.Fatalf("got %s", sketch(route))
		}
		for i := range w[1:] {
			east, north := w[i].To(w[i+1].LatLon)
			for part := geo.Meters(0); part <= 1; part += 0.02 {
				at := w[i].Offset(east*part, north*part)
				if clearance := w[i].Height.Raised(w[i+1].Height.Over(w[i].Height) * part).AMSL(hills(origin)).Over(hills(at)); clearance < 24.4 || clearance > 28.1 {
					t.Fatalf("%.1f m above the ground on leg %d of %s", clearance, i+1, sketch(route))
				}
			}
		}
	}
}

func TestAFailedElevationSourceRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		missing int
		last    float64
		err     error
	}{"error": {err: errors.New("down")}, "short": {missing: 1}, "void": {last: math.NaN()}} {
		g := field0
		g.Elevation = func(p []geo.LatLon) ([]geo.AMSL, error) {
			return append(make([]geo.AMSL, len(p)-1-c.missing), geo.AMSL(c.last)), c.err
		}
		if _, _, err := mustParse(t, "m.txt", script("16 e=99 h=9 f=10")).Route(g); !fault.Is(err, RuleTerrain) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func maybe[T ~float64](t *rapid.T, low, high float64) *T {
	if rapid.Bool().Draw(t, "set") {
		return nil
	}
	return new(T(rapid.Float64Range(low, high).Draw(t, "value")))
}

func TestARouteComesBackFromEveryFormat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		route := state.Route{Ending: rapid.SampledFrom([]state.Ending{state.EndHold, state.EndReturn, state.EndLand}).Draw(t, "ending")}
		for range rapid.IntRange(1, 5).Draw(t, "count") {
			route.Waypoints = append(route.Waypoints, state.Waypoint{
				Point: state.Point{LatLon: anyPlace(t), Height: geo.AboveHome(rapid.Float64Range(1, 500).Draw(t, "height"))},
				Speed: maybe[geo.Speed](t, 0.2, 20), Heading: maybe[geo.Degrees](t, -180, 359), PhotoEvery: maybe[geo.Meters](t, 0, 99),
				Hold:   rapid.Float64Range(0, 60).Draw(t, "hold"),
				Camera: rapid.SampledFrom([]state.Camera{"", state.Photo, state.StartVideo, state.StopVideo}).Draw(t, "camera"),
			})
		}
		g := field0
		g.Here.Height = geo.AboveHome(rapid.IntRange(0, 50).Draw(t, "flying at"))
		for _, extension := range Extensions {
			got, notes := mustRoute(t, roundTrip(t, extension, FromRoute(route, &g.Launch)), g)
			if !reflect.DeepEqual(got, route) || len(notes) > 0 {
				t.Fatalf("%s: got %s %q\nwant %s", extension, sketch(got), notes, sketch(route))
			}
		}
	})
}
