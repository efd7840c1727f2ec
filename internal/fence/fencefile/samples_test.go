package fencefile

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/sharedtest"
)

type expectation struct {
	Vertices      int
	Circles       int
	FirstVertex   []geo.Degrees `json:"first_vertex"`
	ReturnPoint   []geo.Degrees `json:"return_point"`
	FencePolygons int           `json:"fence_polygons"`
	FenceCircles  int           `json:"fence_circles"`
}

// samples returns the expected values of each file in a folder of the samples.
func samples(t *testing.T, folder string) map[string]expectation {
	data, err := os.ReadFile(sharedtest.Path(t, "samples/expected.json"))
	var all map[string]json.RawMessage
	if err := errors.Join(err, json.Unmarshal(data, &all)); err != nil {
		t.Fatal(err)
	}
	files, err := os.ReadDir(sharedtest.Path(t, "samples/"+folder))
	if err != nil || len(files) == 0 {
		t.Fatalf("no files in %s: %v", folder, err)
	}
	found := map[string]expectation{}
	for _, f := range files {
		var e expectation
		if err := json.Unmarshal(all[folder+"/"+f.Name()], &e); err != nil {
			t.Fatalf("%s: %v", f.Name(), err)
		}
		found[sharedtest.Path(t, "samples/"+folder+"/"+f.Name())] = e
	}
	return found
}

func TestSampleFences(t *testing.T) {
	for path, want := range samples(t, "fences") {
		f, err := Read(path)
		if err != nil {
			t.Fatal(err)
		}
		z := f.Zones[0]
		if len(f.Zones) != 1+want.Circles || !z.KeepIn || len(z.Vertices) != want.Vertices ||
			z.Vertices[0] != (geo.LatLon{Lat: want.FirstVertex[0], Lon: want.FirstVertex[1]}) {
			t.Errorf("%s: got %+v, want %+v", path, f.Zones, want)
		}
		if p := want.ReturnPoint; (p == nil) != (f.ReturnPoint == nil) || p != nil && *f.ReturnPoint != (geo.LatLon{Lat: p[0], Lon: p[1]}) {
			t.Errorf("%s: the return point is %v, want %v", path, f.ReturnPoint, p)
		}
		if strings.Contains(path, "limits-in-properties") && len(f.Notes) != 4 {
			t.Errorf("%s: got the notes %q, want two heights and two dates", path, f.Notes)
		}
		if _, err := fence.New(f.Zones); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestFencesInSampleMissions(t *testing.T) {
	for path, want := range samples(t, "missions") {
		f, err := Read(path)
		if want.FencePolygons+want.FenceCircles == 0 {
			if !errors.Is(err, ErrNoFence) {
				t.Errorf("%s: got %v, want no fence", path, err)
			}
			continue
		}
		var keepInPolygons, keepOutCircles int
		for _, z := range f.Zones {
			switch {
			case z.KeepIn && !z.IsCircle():
				keepInPolygons++
			case !z.KeepIn && z.IsCircle():
				keepOutCircles++
			}
		}
		_, invalid := fence.New(f.Zones)
		if err != nil || invalid != nil || keepInPolygons != want.FencePolygons || keepOutCircles != want.FenceCircles {
			t.Errorf("%s: got %+v, %v, %v; want %+v", path, f.Zones, err, invalid, want)
		}
	}
}
