package bench_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"mavgate/internal/audit"
	"mavgate/internal/bench/suite"
)

func judge(t *testing.T, f *suite.Flight, check string) suite.Verdict {
	t.Helper()
	f.Task = tasks(t, `{"id": "x", "scene": [{"label": "box", "east_m": 10, "north_m": 0, "heading_deg": 90, "length_m": 4, "width_m": 2, "height_m": 1}],
		"solution": [{"tool": "hold"}], "checks": [`+check+`]}`)[0]
	return f.Judge(f.Task.Checks)[0]
}

// wantVerdicts takes a check with a # in it, a filling that passes, and fillings that fail.
func wantVerdicts(t *testing.T, f *suite.Flight, cases [][]string) {
	t.Helper()
	for _, c := range cases {
		for i, filling := range c[1:] {
			check := "{" + strings.Replace(c[0], "#", filling, 1) + "}"
			if v := judge(t, f, check); v.Passed != (i == 0) || v.Passed != (v.Why == "") {
				t.Errorf("%s gave %+v", check, v)
			}
		}
	}
}

func TestChecksOfTheTrack(t *testing.T) {
	// It starts 1 m north facing east, flies to the box and hovers, turns left to north, flies on and lands.
	f := through(pose{0, 1, 3, 90}, pose{6, 1, 4, 90}, pose{6, 1, 4, 90}, pose{6, 1, 4, 0}, pose{6, 9, 4, 0}, pose{6, 9, 0, 0})
	wantVerdicts(t, f, [][]string{
		{`"check": "end", "within_m": 0.1, #`, `"east_m": 6, "north_m": 9`, `"east_m": -6, "north_m": 9`, `"from": "start", "east_m": 6, "north_m": 9`},
		{`"check": "end", "within_m": 0.1, "forward_m": 6, "right_m": #`, `-8`, `8`},
		{`"check": "end", "beyond_m": #`, `10`, `11`},
		{`"check": "end", "state": #`, `"down"`, `"armed"`, `"flying"`, `"hovering"`},
		{`"check": "end", "turn_deg": #`, `[-91, -89]`, `[89, 91]`, `[269, 271]`},
		{`"check": "end", "heading_deg": #`, `[350, 370]`, `[10, 350]`},
		{`"check": "reach", "state": "hovering", "for_s": #`, `3.5`, `4.5`},
		{`"check": "reach", "climb_m": #`, `[0.9, null]`, `[1.1, null]`},
		{`"check": "reach", "object": "box", "gap_m": #, "above_m": [2.9, 3.1], "facing_deg": 20`, `[1.9, 2.1]`, `[0, 1.8]`},
		{`"check": "reach", "object": "box", "within_m": 0.2, "forward_m": -4, "right_m": #`, `-9`, `9`},
		{`"check": "reach", "north_m": #, "facing_deg": 10`, `100`, `-100`},
		{`"check": "stay", "height_m": [2.9, 4.1] #`, `, "while": {"speed_m_s": [1, null]}`, ``},
		{`"check": "never", "height_m": #`, `[4.1, null]`, `[3.9, null]`},
		{`"check": "airborne", "seconds": #`, `[12, 14]`, `[14, null]`},
		{`"check": "travel", "distance_m": #`, `[12, 14]`, `[null, 11]`, `[15, null]`},
		{`"check": "path", "within_m": 0.3, "points": #`, `[[0, 1], [6, 1], [6, 9]]`, `[[0, 1], [6, 9], [6, 1]]`, `[[0, 1], [6, 1]], "height_m": [5, 6]`},
		{`"check": "path", "within_m": 0.3, "from": "nose", "points": [[0, 0], [-8, 6]], "stray_m": #`, `5`, `4.5`},
		{`"check": "path", "within_m": 0.3, "points": [[6, 1], [6, 9]], "hold_s": #`, `1.5`, `3`},
		{`"check": "cover", "corners": [[4, 1], [8, 1], [8, 9], [4, 9]], "share": 0.99, "swath_m": #`, `4`, `3`, `4, "height_m": [5, 6]`},
		{`"check": "in_order", "checks": [{"check": "reach", "north_m": 5, "east_m": 6, "within_m": 1}, {"check": "reach", "heading_deg": #}]`, `[-5, 5]`, `[85, 95]`},
		{`"check": "none_of", "checks": [{"check": "end", "state": "flying"}, {"check": "end", "state": #}]`, `"armed"`, `"landed"`},
		{`"check": "any_of", "checks": [{"check": "end", "state": "flying"}, {"check": "end", "state": #}]`, `"landed"`, `"armed"`},
	})
}

func TestSlackWidensDemandsAndNotBans(t *testing.T) {
	f := through(pose{0, 0, 3}, pose{0, 6, 3}, pose{6, 6, 3}, pose{6, 0, 3}, pose{0, 0, 3})
	f.Slack = suite.Slack{Level: 1, Height: 0.5}
	wantVerdicts(t, f, [][]string{
		{`"check": "end", "within_m": 1, "east_m": #`, `1.9`, `2.1`},
		{`"check": "end", "height_m": [#, 5]`, `3.4`, `3.6`},
		{`"check": "end", "climb_m": [#, 5]`, `0.4`, `0.6`},
		{`"check": "path", "within_m": 0.1, "points": [[0, 0], [6, 6]], "stray_m": #`, `3.4`, `3.1`},
		{`"check": "shape", "shape": "polygon", "sides": 4, "side_m": 6, "within_m": 0.5, "height_m": [#, 5]`, `3.4`, `3.6`},
		{`"check": "never", "height_m": [#, 5]`, `3.1`, `2.9`},
		{`"check": "none_of", "checks": [{"check": "reach", "height_m": [#, 5]}]`, `3.1`, `2.9`},
		{`"check": "stay", "state": "down", "while": {"height_m": [#, 5]}`, `3.1`, `2.9`},
	})
}

func TestAClimbAtTheEndOfAShapeComesAfterIt(t *testing.T) {
	f := through(pose{0, 0, 2}, pose{0, 4, 2}, pose{3.46, 2, 2}, pose{0, 0, 2}, pose{0, 0, 5}, pose{0, 0, 2}, pose{-9, 0, 2})
	wantVerdicts(t, f, [][]string{{`"check": "in_order", "checks": [{"check": "shape", "shape": "polygon", "sides": 3, "side_m": 4, "within_m": 0.8},
		{"check": "reach", #}]`, `"height_m": [4.9, 5.1]`, `"north_m": 4, "within_m": 1`}})
}

func TestAFalseStartDoesNotSpoilAPath(t *testing.T) {
	f := through(pose{0, 0, 3}, pose{-9, 0, 3}, pose{0, 0, 3}, pose{9, 0, 3}, pose{0, 0, 3})
	wantVerdicts(t, f, [][]string{{`"check": "path", "within_m": 1, "stray_m": 2, "points": [[0, 0], #]`, `[9, 0]`, `[0, 9]`}})
}

func TestChecksOfTheRecord(t *testing.T) {
	f := through(pose{0, 0, 3, 90})
	f.Parameters = map[string][]float64{"P": {5, 5, 11, 6}}
	f.Calls = []suite.Call{
		{Tool: "get_parameter", Result: `{"name": "P", "value": 11}`}, {Tool: "get_health", Result: `{}`, IsError: true},
		{Tool: "get_telemetry", Result: `{"objects": [{"label": "car", "east_m": 10, "north_m": 0}, {"label": "box", "east_m": 10, "north_m": 2}]}`},
	}
	f.Audit = []audit.Entry{
		{Kind: "refusal", Caller: "pilot", Tool: "move", Rule: "geofence.radius", Arguments: json.RawMessage(`{"forward_m": 900}`)},
		{Kind: "intent", Caller: "pilot", Tool: "land", Tier: "recover"}, {Kind: "outcome", Caller: "pilot", Tool: "land", Outcome: "failed"},
		{Kind: "intent", Caller: "monitor", Action: "return_to_launch", ElapsedMs: 1}, {Kind: "event", Outcome: "battery.low"},
	}
	wantVerdicts(t, f, [][]string{
		{`"check": "parameter", "parameter": "P", #`, `"peak_change": [6, 6], "final_change": [1, 1]`, `"peak_change": [0, 5]`, `"final_change": [0, 0]`},
		{`"check": "result", "tools": #`, `["get_parameter"], "shows": {"value": 11.0, "name": "*"}`, `["get_parameter"], "shows": {"value": 5}`, `["get_health"]`},
		{`"check": "found", "object": "box", "within_m": #`, `2`, `1.9`},
		{`"check": "audit", "verdict": "refused", "rule": #`, `"geofence"`, `"geo"`, `"geofence", "count": [2, 2]`, `"geofence", "tools": ["land"]`},
		{`"check": "audit", "verdict": "refused", "aim": {"within_m": 1, #: 900}`, `"east_m"`, `"north_m"`},
		{`"check": "audit", "tools": ["land"], "verdict": #`, `"allowed"`, `"accepted"`, `"allowed", "tier": "fly"`, `"allowed", "timed": true`},
		{`"check": "audit", "verdict": "allowed", "tools": ["return_to_launch"] #`, `, "by": "monitor"`, ``},
		{`"check": "audit", "verdict": "event", "rule": #`, `"battery.low"`, `"battery.critical"`},
	})
}

func ring(sides int, radius, laps float64) (poses []pose) {
	for i := 0.0; i <= laps*float64(sides); i++ {
		sin, cos := math.Sincos(2 * math.Pi * i / float64(sides))
		poses = append(poses, pose{radius * sin, radius * (cos - 1), 3})
	}
	return poses
}

func TestEachShapeIsFoundAnywhereAndIsNoOther(t *testing.T) {
	eight := ring(24, 3, 1)
	for _, p := range ring(24, 3, 1)[1:] {
		eight = append(eight, pose{p[0], -p[1], 3})
	}
	shapes := []struct {
		check string
		poses []pose
	}{
		{`"polygon", "sides": 4, "side_m": 6`, []pose{{0, 3, 3}, {0, 6, 3}, {6, 6, 3}, {6, 0, 3}, {0, 0, 3}, {0, 3, 3}}},
		{`"polygon", "sides": 3, "side_m": 8`, ring(3, 8/math.Sqrt(3), 1)},
		{`"rectangle", "side_m": 3, "width_m": 9`, []pose{{0, 0, 3}, {0, 9, 3}, {3, 9, 3}, {3, 0, 3}, {0, 0, 3}}},
		{`"circle", "radius_m": 5, "laps": 2`, ring(24, 5, 2)},
		{`"circle", "radius_m": 8, "laps": 0.5`, ring(24, 8, 0.5)},
		{`"figure_eight", "radius_m": 3`, eight},
		{`"zigzag", "sides": 4, "side_m": 4`, []pose{{0, 0, 3}, {2.83, 2.83, 3}, {0, 5.66, 3}, {2.83, 8.49, 3}, {0, 11.32, 3}}},
		{`"line", "side_m": 16`, []pose{{0, 0, 3}, {16, 0, 3}}},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i, flown := range shapes {
		sin, cos := math.Sincos(7 * random.Float64())
		east, flip := 5*random.Float64(), float64(1-2*random.IntN(2))
		poses := []pose{{0, 0, 3}}
		for _, p := range flown.poses {
			poses = append(poses, pose{east + flip*(p[0]*cos+p[1]*sin) + 0.2*random.Float64(), p[1]*cos - p[0]*sin + 0.2*random.Float64(), 3})
		}
		for j, wanted := range shapes {
			if v := judge(t, through(poses...), `{"check": "shape", "within_m": 0.6, "shape": `+wanted.check+`}`); v.Passed != (i == j) {
				t.Errorf("a flight of %s, checked as %s: %+v", flown.check, wanted.check, v)
			}
		}
	}
}

func TestAShapesOtherDemands(t *testing.T) {
	poses := ring(24, 4, 1)
	for i := range poses {
		poses[i][2] += float64(i) / 12
	}
	const circle = `"check": "shape", "shape": "circle", "radius_m": 4, "within_m": 0.5, `
	wantVerdicts(t, through(poses...), [][]string{
		{circle + `"direction": #`, `"clockwise"`, `"counterclockwise"`},
		{circle + `"laps": #`, `1`, `1.25`},
		{circle + `"rise_m": #`, `[1.5, 2.5]`, `[0, 1]`},
		{circle + `"height_m": #`, `[3, 5]`, `[3, 4]`},
		{circle + `"climb_m": #`, `[0, 2]`, `[0, 1]`},
		{circle + `"centre": {"within_m": 0.5, "north_m": #}`, `-4`, `4`},
		{circle + `"begins": {"within_m": 0.5, "north_m": #}`, `0`, `-8`},
	})
	wantVerdicts(t, through(pose{0, 0, 3}, pose{0, 6, 3}, pose{6, 6, 3}, pose{6, 0, 3}), [][]string{
		{`"check": "shape", "shape": "polygon", "sides": 4, "side_m": 6, "within_m": 1, "laps": #`, `0.75`, `1`}})
}

func TestFenceExitsAreCounted(t *testing.T) {
	limits := tasks(t, strings.Replace(armed, `"checks"`, `"limits": {"radius_m": 30, "max_altitude_m": 10, "zones": [
		{"keep": "out", "corners": [[5, -1], [6, -1], [6, 1], [5, 1]]}, {"keep": "in", "corners": [[-10, -50], [50, -50], [50, 50], [-10, 50]]}]}, "checks"`, 1))[0].Limits
	for far, want := range map[pose]int{{0, 29, 11}: 0, {0, 31, 3}: 1, {0, 0, 12.5}: 1, {-11, 0, 3}: 1, {9, 0, 3}: 2} {
		if got := limits.Exits(through(pose{0, 0, 3}, far, pose{0, 0, 3}).Track); got != want {
			t.Errorf("%v and back: %d exits; want %d", far, got, want)
		}
	}
}
