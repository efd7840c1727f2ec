package missionfile

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/sharedtest"
	"mavgate/internal/state"
)

type expectation struct {
	Items         *int
	First         []float64 `json:"first_position"`
	Last          []float64 `json:"last_position"`
	Rebuilt       []string  `json:"complex_without_items"`
	FencePolygons int       `json:"fence_polygons"`
	FenceCircles  int       `json:"fence_circles"`
	Rally         int       `json:"rally_points"`
	Vertices      int
	Circles       int
	FirstVertex   []geo.Degrees `json:"first_vertex"`
	ReturnPoint   []geo.Degrees `json:"return_point"`
}

func sampleText(t *testing.T, name string) string {
	data, err := os.ReadFile(sharedtest.Path(t, "samples/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func sample(t *testing.T, name string) File { return mustParse(t, name, sampleText(t, name)) }

func eachSample(t *testing.T, test func(t *testing.T, name string, want expectation)) {
	var all map[string]json.RawMessage
	err := json.Unmarshal([]byte(sampleText(t, "expected.json")), &all)
	for _, folder := range []string{"missions", "fences"} {
		files, dirErr := os.ReadDir(sharedtest.Path(t, "samples/"+folder))
		if err := errors.Join(err, dirErr); err != nil || len(files) == 0 {
			t.Fatalf("no files in %s: %v", folder, err)
		}
		for _, f := range files {
			var want expectation
			if err := json.Unmarshal(all[folder+"/"+f.Name()], &want); err != nil {
				t.Fatalf("%s: %v", f.Name(), err)
			}
			t.Run(f.Name(), func(t *testing.T) { test(t, folder+"/"+f.Name(), want) })
		}
	}
}

func (want expectation) check(t *testing.T, f File) {
	t.Helper()
	polygons := len(slices.DeleteFunc(slices.Clone(f.Zones), fence.Zone.IsCircle))
	if polygons != want.FencePolygons+min(want.Vertices, 1) || len(f.Zones)-polygons != want.FenceCircles+want.Circles || len(f.Rally) != want.Rally {
		t.Fatalf("got %d polygons in %d zones, and %d rally points; want %+v", polygons, len(f.Zones), len(f.Rally), want)
	}
	if want.Vertices > 0 {
		if v := f.Zones[0].Vertices; len(f.Items) > 0 || len(v) != want.Vertices || v[0] != (geo.LatLon{Lat: want.FirstVertex[0], Lon: want.FirstVertex[1]}) {
			t.Errorf("got %d items and the outline %v; want %+v", len(f.Items), v, want)
		}
		if p := want.ReturnPoint; (p == nil) != (f.ReturnPoint == nil) || p != nil && *f.ReturnPoint != (geo.LatLon{Lat: p[0], Lon: p[1]}) {
			t.Errorf("the return point is %v, want %v", f.ReturnPoint, p)
		}
		return
	}
	if want.Items == nil {
		if !slices.Equal(f.Complex, []Complex{{Kind: want.Rebuilt[0], Rebuilt: true}}) {
			t.Errorf("got %+v, want %v rebuilt", f.Complex, want.Rebuilt)
		}
		return
	}
	places := slices.DeleteFunc(slices.Clone(f.Items), func(it Item) bool { return !set(it.Params[4]) || !set(it.Params[5]) })
	first, last := places[0].Params[4:], places[len(places)-1].Params[4:]
	if len(f.Items) != *want.Items || !slices.Equal(first, want.First) || !slices.Equal(last, want.Last) {
		t.Errorf("got %d items from %v to %v; want %d from %v to %v", len(f.Items), first, last, *want.Items, want.First, want.Last)
	}
}

func asUTF16(text string) string {
	var data []byte
	for _, u := range utf16.Encode([]rune("\ufeff" + text)) {
		data = append(data, byte(u), byte(u>>8))
	}
	return string(data)
}

func TestSamplesAndTheirVariants(t *testing.T) {
	eachSample(t, func(t *testing.T, name string, want expectation) {
		text := strings.TrimPrefix(strings.ReplaceAll(sampleText(t, name), "\r", ""), "\ufeff")
		variants := map[string]string{
			"as it is": sampleText(t, name), "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "mark": "\ufeff" + text, "UTF-16": asUTF16(text),
			"blank rows": strings.ReplaceAll(text, "\n", "\n\n"), "spaces": strings.ReplaceAll(text, "\t", "  "),
		}
		if filepath.Ext(name) != ".kml" {
			variants["comments"] = "# Tuesday\n" + strings.ReplaceAll(text, "\n", "\n# checked\n")
		}
		if strings.HasPrefix(text, "QGC") {
			variants["title"] = "North field, second flight\n" + text
			variants["semicolons"] = strings.NewReplacer("\t", ";", "    ", ";", "   ", ";", ".", ",").Replace(text)
		}
		for variant, text := range variants {
			t.Run(variant, func(t *testing.T) { want.check(t, mustParse(t, strings.ToUpper(name), text)) })
		}
	})
}

func TestSamplesSurviveEveryFormat(t *testing.T) {
	eachSample(t, func(t *testing.T, name string, _ expectation) {
		for _, extension := range Extensions {
			if f := sample(t, name); extension != "csv" || len(f.Items) > 0 {
				roundTrip(t, extension, f)
			}
		}
	})
}

func TestSampleMissionsFly(t *testing.T) {
	for name, want := range map[string]struct {
		waypoints int
		ending    state.Ending
		refusal   string
	}{
		"px4-simple.plan": {4, state.EndReturn, ""}, "survey.plan": {8, state.EndHold, ""}, "corridor-scan.plan": {11, state.EndReturn, ""},
		"structure-scan.plan": {12, state.EndHold, ""}, "fence-and-circles.plan": {13, state.EndReturn, ""}, "rally.plan": {4, state.EndReturn, ""},
		"old-coordinate-form.plan": {4, state.EndHold, ""}, "mp-800-waypoints.txt": {825, state.EndReturn, ""},
		"mp-crlf-jump.txt":         {refusal: "item 7 (DO_JUMP, line 9) repeats for ever"},
		"obc-comments-terrain.txt": {refusal: "item 7 (NAV_LAND, line 17) ends the mission"},
	} {
		f := sample(t, "missions/"+name)
		route, _, err := f.Route(Ground{Here: state.Point{LatLon: f.Home.At}, Launch: *f.Home})
		if len(route.Waypoints) != want.waypoints || route.Ending != want.ending ||
			want.refusal != "" && (!fault.Is(err, RuleUnflyable) || !strings.Contains(err.Error(), want.refusal)) {
			t.Errorf("%s: got %d waypoints, %q, %v; want %+v", name, len(route.Waypoints), route.Ending, err, want)
		}
	}
}

func TestARebuiltSurveyFliesWhereQGroundControlsOwnDoes(t *testing.T) {
	stored, _ := mustRoute(t, sample(t, "missions/survey.plan"), field0)
	rebuilt, _ := mustRoute(t, sample(t, "missions/survey-without-items.plan"), field0)
	if !slices.EqualFunc(stored.Waypoints, rebuilt.Waypoints, func(a, b state.Waypoint) bool { return a.Point == b.Point }) ||
		*rebuilt.Waypoints[0].PhotoEvery != 25 || *rebuilt.Waypoints[7].PhotoEvery != 0 {
		t.Errorf("got %s, want %s", sketch(rebuilt), sketch(stored))
	}
}

func TestAStructureScanKeepsItsDistanceAndFacesTheStructure(t *testing.T) {
	var plan struct {
		Mission struct {
			Items []struct{ Polygon [][2]geo.Degrees }
		}
	}
	if err := json.Unmarshal([]byte(sampleText(t, "missions/structure-scan.plan")), &plan); err != nil {
		t.Fatal(err)
	}
	var outline []geo.LatLon
	for _, p := range plan.Mission.Items[1].Polygon {
		outline = append(outline, geo.LatLon{Lat: p[0], Lon: p[1]})
	}
	route, _ := mustRoute(t, sample(t, "missions/structure-scan.plan"), field0)
	for layer, height := range []geo.AboveHome{87.5, 62.5} {
		ring := route.Waypoints[1+5*layer:][:5]
		for i, w := range ring[1:] {
			middle := outline[i].Along(outline[i].Bearing(outline[(i+1)%4]), outline[i].Distance(outline[(i+1)%4])/2, 0)
			abeam := middle.Along(*w.Heading, -50, 0)
			if w.Height != height || abeam.DistanceToLeg(ring[i].LatLon, w.LatLon) > 0.1 {
				t.Errorf("layer %d, side %d: at %g m, and %.1f m from where it sees the wall from 50 m", layer, i, w.Height, abeam.DistanceToLeg(ring[i].LatLon, w.LatLon))
			}
		}
	}
}
