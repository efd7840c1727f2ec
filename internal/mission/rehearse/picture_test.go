package rehearse

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/mission/pattern"
	"mavgate/internal/state"
)

// look decodes a picture. With -artifacts, the test keeps it.
func look(t *testing.T, name string, in Input, r Result) image.Image {
	t.Helper()
	file := Picture(in, r)
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil || len(file) > 40000 {
		t.Fatalf("%s: %d bytes, %v", name, len(file), err)
	}
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), name+".png"), file, 0o600); err != nil {
		t.Fatal(err)
	}
	return picture
}

// painted is the middle of the map's pixels that have a colour, and their count.
func painted(picture image.Image, ink color.RGBA) (middle pixel, count float64) {
	for y := mapArea.Min.Y; y < mapArea.Max.Y; y++ {
		for x := range side {
			if color.RGBAModel.Convert(picture.At(x, y)) == ink {
				middle, count = middle.moved(float64(x), float64(y)), count+1
			}
		}
	}
	return pixel{middle.x / count, middle.y / count}, count
}

func farm(t *testing.T) Input {
	in := parked("px4")
	corners := []geo.LatLon{point(-110, -30, 0).LatLon, point(150, -50, 0).LatLon, point(130, 170, 0).LatLon, point(-90, 150, 0).LatLon}
	in.Limits.Zones = zones(t, fence.Zone{Name: "the farm", KeepIn: true, Vertices: corners}, fence.Zone{Name: "pond", Centre: point(60, 80, 0).LatLon, Radius: 22})
	return in
}

func TestAPictureShowsThingsWhereTheyAre(t *testing.T) {
	in := farm(t)
	route, _, err := pattern.Build(t.Context(), pattern.Spec{Shape: "survey", Length: new(geo.Meters(120)), Spacing: new(geo.Meters(15)), Height: new(geo.AboveHome(30))},
		pattern.Frame{Here: point(50, 75, 0).Point, Fence: in.Limits.Fence(in.Anchor), Margin: 2})
	if err != nil {
		t.Fatal(err)
	}
	route, _ = pattern.Detour(in.Here, append(route, point(0, 0, 15)), pattern.Frame{Fence: in.Limits.Fence(in.Anchor), Margin: 2})
	in = in.with(480, state.EndLand, route...)
	picture := look(t, "survey", in, fly(t, in))
	home, _ := painted(picture, homeInk)
	pond, area := painted(picture, pink)
	scale := math.Sqrt(area/math.Pi) / 22
	between(t, "the pond's east", (pond.x-home.x)/scale, 59, 66)
	between(t, "the pond's north", (home.y-pond.y)/scale, 79, 88)
	if _, flown := painted(picture, trackInk); flown < 1000 || picture.Bounds().Dx() != side {
		t.Errorf("%g pixels of track in %v", flown, picture.Bounds())
	}

	in.Endurance, in.Flying, in.Here = 3*time.Minute, true, point(-30, 20, 12).Point
	in.Stages = nil
	in = in.with(480, state.EndLand, route...)
	in.Limits.Zones = nil // which leaves the mark as the only pink
	if _, marks := painted(look(t, "stopped", in, fly(t, in)), pink); marks == 0 {
		t.Error("nothing marks where it stopped")
	}
}

func TestARefusedPlanShowsTheLegsAtFault(t *testing.T) {
	in := farm(t)
	in.Route.Waypoints = []state.Waypoint{point(0, 80, 20), point(20, 130, 65), point(120, 120, 20)}
	_, before := painted(look(t, "legal", in, Result{}), red)
	in.Route.Waypoints = append(in.Route.Waypoints, point(0, 40, 20))
	picture := look(t, "refused", in, Result{})
	_, flown := painted(picture, trackInk)
	if _, after := painted(picture, red); after < before+800 || flown > 100 {
		t.Errorf("red pixels went from %g to %g, with %g of track", before, after, flown)
	}
}

func TestAnyPlanGivesASmallPicture(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var tangle []state.Waypoint
	for range 300 {
		tangle = append(tangle, point(geo.Meters(r.Float64()*260-130), geo.Meters(r.Float64()*200-50), geo.AboveHome(r.Float64()*50)))
	}
	nan := geo.Degrees(math.NaN())
	for name, route := range map[string][]state.Waypoint{
		"empty": nil, "upward": {point(0, 0, 10)}, "tangle": tangle, "long": mowing(state.MaxItems, 20),
		"wild": {{Point: state.Point{LatLon: geo.LatLon{Lat: nan}}}, {Point: state.Point{LatLon: geo.LatLon{Lat: -90, Lon: -172}, Height: 1e300}}, point(5, 5, -1e6)},
	} {
		in := farm(t)
		in.Route.Waypoints = route
		look(t, name, in, Result{})
	}
	look(t, "zero", Input{}, Result{})
}
