package pattern

import (
	"context"
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/mission/place"
	"mavgate/internal/state"
)

var launch = geo.LatLon{Lat: -35.3632621, Lon: 149.1652374}

func hovering() Frame {
	field := []geo.LatLon{launch, launch.Offset(0, 60), launch.Offset(20, 60), launch.Offset(20, 0)}
	return Frame{Here: state.Point{LatLon: launch, Height: 10.03}, Flying: true, Launch: launch, Margin: 2,
		Places: place.New(place.Config{Places: []place.Place{
			{Name: "Mast", At: launch.Offset(50, 0)}, {Name: "Field", At: launch.Offset(10, 30), Outline: field, Area: true},
		}})}
}

func parse(t testing.TB, text string) (s Spec) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		t.Fatal(err)
	}
	return s
}

func build(t testing.TB, text string, f Frame) ([]state.Waypoint, string) {
	t.Helper()
	list, notes, err := Build(t.Context(), parse(t, text), f)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return list, strings.Join(notes, "; ")
}

func local(at geo.LatLon) xy {
	east, north := launch.To(at)
	return xy{float64(east), float64(north)}
}

func TestShapesHaveTheirCorners(t *testing.T) {
	for text, want := range map[string][]xy{
		`{"shape":"square","length_m":20}`:                                                                                    {{0, 20}, {20, 20}, {20, 0}, {0, 0}},
		`{"shape":"square","length_m":20,"counterclockwise":true,"laps":2}`:                                                   {{0, 20}, {-20, 20}, {-20, 0}, {0, 0}, {0, 20}, {-20, 20}, {-20, 0}, {0, 0}},
		`{"shape":"square","length_m":20,"relative_altitude_m":30}`:                                                           {{0, 0}, {0, 20}, {20, 20}, {20, 0}, {0, 0}},
		`{"shape":"square","length_m":20,"center":{"east_m":-30,"north_m":-30}}`:                                              {{-20, -20}, {-20, -40}, {-40, -40}, {-40, -20}, {-20, -20}},
		`{"shape":"rectangle","length_m":30,"width_m":10,"heading_deg":90}`:                                                   {{30, 0}, {30, -10}, {0, -10}, {0, 0}},
		`{"shape":"triangle","length_m":10}`:                                                                                  {{0, 10}, {8.66, 5}, {0, 0}},
		`{"shape":"polygon","sides":6,"radius_m":10}`:                                                                         {{0, 10}, {8.66, 15}, {17.32, 10}, {17.32, 0}, {8.66, -5}, {0, 0}},
		`{"shape":"expanding_square","length_m":20,"spacing_m":10}`:                                                           {{0, 10}, {10, 10}, {10, -10}, {-10, -10}, {-10, 10}},
		`{"shape":"corridor","points":[{"north_m":9},{"place":"mast"}]}`:                                                      {{0, 9}, {50, 0}},
		`{"shape":"corridor","points":[{"place":"field"}]}`:                                                                   {{0, 60}, {20, 60}, {20, 0}, {0, 0}},
		`{"shape":"survey","points":[{"place":"field"}],"spacing_m":10}`:                                                      {{5, 0}, {5, 60}, {15, 60}, {15, 0}},
		`{"shape":"survey","length_m":40,"width_m":20,"spacing_m":12,"center":{"east_m":-50,"north_m":30}}`:                   {{-45, 10}, {-45, 50}, {-55, 50}, {-55, 10}},
		`{"shape":"corridor","width_m":20,"spacing_m":10,"points":[{"north_m":0},{"north_m":50},{"east_m":50,"north_m":50}]}`: {{-5, 0}, {-5, 55}, {50, 55}, {50, 45}, {5, 45}, {5, 0}},
	} {
		list, _ := build(t, text, hovering())
		if len(list) != len(want) {
			t.Errorf("%s: %d waypoints, want %d", text, len(list), len(want))
			continue
		}
		for i, w := range list {
			if got := local(w.LatLon); got.minus(want[i]).length() > 0.01 {
				t.Errorf("%s: waypoint %d is at %.2f, want %v", text, i+1, got, want[i])
			}
		}
	}
}

func TestTheInnerLaneOfASharpBendHasNoLoop(t *testing.T) {
	list, _ := build(t, `{"shape":"corridor","width_m":20,"spacing_m":10,"points":[{"north_m":0},{"north_m":100},{"east_m":50}]}`, hovering())
	if len(list) != 7 || local(list[5].LatLon).minus(xy{5, 78.82}).length() > 0.01 {
		t.Errorf("%d waypoints, with the inner corner at %.2f", len(list), local(list[5].LatLon))
	}
}

func TestAShapeBeginsAlongTheNoseAtThePresentHeight(t *testing.T) {
	f := hovering()
	f.Heading = 135
	for _, text := range []string{`{"shape":"square","length_m":20,"speed_m_s":3}`, `{"shape":"circle","radius_m":30,"speed_m_s":3}`, `{"shape":"figure_eight","radius_m":30,"speed_m_s":3}`} {
		list, _ := build(t, text, f)
		if first := list[0]; geo.Abs(launch.Bearing(first.LatLon)-135) > 8 || first.Height != 10 || *first.Speed != 3 || list[len(list)-1].LatLon != launch {
			t.Errorf("%s begins with %+v and ends at %v", text, first, list[len(list)-1])
		}
	}
}

func TestAnOrbitFacesItsCentreAndTurnsTheRightWay(t *testing.T) {
	mast := launch.Offset(50, 0)
	for direction, want := range map[string]geo.Degrees{"false": 720, "true": -720} {
		list, _ := build(t, `{"shape":"orbit","radius_m":20,"laps":2,"center":{"place":"mast"},"counterclockwise":`+direction+`}`, hovering())
		var turned geo.Degrees
		for i, w := range list {
			if geo.Abs(w.Distance(mast)-20) > 0.01 || geo.Abs((*w.Heading-w.Bearing(mast)).Wrap180()) > 5.01 {
				t.Errorf("waypoint %d is %.2f m off, facing %.0f", i+1, w.Distance(mast), *w.Heading)
			}
			turned += (mast.Bearing(w.LatLon) - mast.Bearing(list[max(i-1, 0)].LatLon)).Wrap180()
		}
		if geo.Abs(turned-want) > 0.1 || geo.Abs(list[0].Distance(launch)-30) > 0.01 {
			t.Errorf("it turns %.1f°, want %g, from %v", turned, want, local(list[0].LatLon))
		}
	}
	if list, _ := build(t, `{"shape":"orbit","radius_m":20}`, hovering()); list[len(list)-1].LatLon != launch || geo.Abs(list[0].Distance(launch)-20) > 0.01 {
		t.Errorf("an orbit with no centre: %v", list)
	}
}

func TestAFigureOfEightHasALobeToEachSide(t *testing.T) {
	list, _ := build(t, `{"shape":"figure_eight","radius_m":15}`, hovering())
	for i, w := range list {
		centre := xy{15, 0}
		if i >= len(list)/2 {
			centre.x = -15
		}
		if math.Abs(local(w.LatLon).minus(centre).length()-15) > 0.01 {
			t.Errorf("waypoint %d is at %.1f", i+1, local(w.LatLon))
		}
	}
}

func TestPhotosAreTakenAlongTheLinesOnly(t *testing.T) {
	// From 20 m, 90° sees 40 by 30 m.
	list, notes := build(t, `{"shape":"survey","length_m":100,"width_m":80,"relative_altitude_m":20,"fov_deg":90,"side_overlap_percent":50,"front_overlap_percent":60}`, hovering())
	if len(list) != 8 || !strings.Contains(notes, "40.0 by 30.0 m") {
		t.Fatalf("%d waypoints; %s", len(list), notes)
	}
	for i, w := range list {
		if want := geo.Meters(12 * (1 - i%2)); w.PhotoEvery == nil || geo.Abs(*w.PhotoEvery-want) > 0.011 {
			t.Errorf("waypoint %d: %+v, want a photo every %g m", i+1, w, want)
		}
	}
}

func fenced(t testing.TB, zones ...fence.Zone) Frame {
	t.Helper()
	f := hovering()
	var err error
	if f.Fence, err = fence.New(zones); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestBadPatternsAreRefusedWithTheCause(t *testing.T) {
	f := fenced(t, fence.Zone{Name: "pond", Centre: launch.Offset(0, 100), Radius: 30})
	for text, want := range map[string]string{
		`{"shape":"star"}`:                                                           "no shape",
		`{"shape":"square"}`:                                                         "needs length_m",
		`{"shape":"square","length_m":5,"radius_m":5}`:                               "does not use radius_m",
		`{"shape":"spiral","radius_m":9,"spacing_m":2,"laps":2}`:                     "does not use laps",
		`{"shape":"square","length_m":-5}`:                                           "length_m is -5",
		`{"shape":"circle","radius_m":9,"laps":0}`:                                   "laps is 0",
		`{"shape":"circle","radius_m":90,"laps":1000}`:                               "may have 10000",
		`{"shape":"spiral","radius_m":9000,"spacing_m":1}`:                           "may have 10000",
		`{"shape":"survey","length_m":20000,"spacing_m":1}`:                          "may have 10000",
		`{"shape":"triangle","length_m":5,"radius_m":5}`:                             "one size",
		`{"shape":"survey","length_m":50}`:                                           "exactly one of",
		`{"shape":"survey","spacing_m":5}`:                                           "no area",
		`{"shape":"survey","length_m":50,"side_overlap_percent":70}`:                 "without fov_deg",
		`{"shape":"survey","length_m":50,"fov_deg":60,"side_overlap_percent":0.7}`:   "fraction",
		`{"shape":"survey","length_m":50,"fov_deg":5}`:                               "lines would be",
		`{"shape":"survey","length_m":5,"spacing_m":5,"points":[{"place":"field"}]}`: "two ways",
		`{"shape":"survey","spacing_m":5,"points":[{"east_m":0},{"east_m":9,"north_m":9},{"east_m":9},{"north_m":9}]}`: "crosses",
		`{"shape":"corridor","points":[{"east_m":1},{"east_m":1}]}`:                                                    "no length",
		`{"shape":"corridor","points":[{"east_m":1},{}]}`:                                                              "point 2: no place",
		`{"shape":"corridor","points":[{"east_m":1},{"east_m":9}],"spacing_m":3}`:                                      "one pass",
		`{"shape":"corridor","points":[{"east_m":1},{"latitude_deg":35,"longitude_deg":149}]}`:                         "km from point 1",
		`{"shape":"orbit","radius_m":9,"center":{"place":"most"}}`:                                                     "center: the operator has no place",
		`{"shape":"orbit","radius_m":9,"center":{"north_m":100}}`:                                                      `all of the pattern lies in the keep-out zone "pond"`,
	} {
		if _, _, err := Build(t.Context(), parse(t, text), f); err == nil || !strings.Contains(err.Error(), want) || fault.From(err).Rule == fault.Internal {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	square := parse(t, `{"shape":"square","length_m":5}`)
	if _, _, err := Build(t.Context(), square, Frame{}); !fault.Is(err, fault.BadArguments) {
		t.Errorf("no height on the ground: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Build(ctx, square, f); !fault.Is(err, fault.Cancelled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestAKeepInZoneIsLeftToTheGate(t *testing.T) {
	list, notes := build(t, `{"shape":"square","length_m":80}`, fenced(t, fence.Zone{KeepIn: true, Centre: launch, Radius: 50}))
	if len(list) != 4 || notes != "" {
		t.Errorf("%d waypoints; %s", len(list), notes)
	}
}

func TestDetourKeepsWhatTheLegAskedFor(t *testing.T) {
	f := fenced(t, fence.Zone{Centre: launch.Offset(0, 60), Radius: 15})
	at := func(north geo.Meters, height geo.AboveHome) state.Waypoint {
		return state.Waypoint{Point: state.Point{LatLon: launch.Offset(0, north), Height: height}}
	}
	given := []state.Waypoint{at(20, 10), at(100, 30), at(60, 30), at(0, 30)}
	given[1].Speed, given[1].Camera = new(geo.Speed(3)), state.Photo
	route, added := Detour(f.Here, given, f)
	if added == 0 || !reflect.DeepEqual(route[1+added:], given[1:]) {
		t.Fatalf("added %d: %+v", added, route)
	}
	for i, w := range route[1 : 1+added] {
		_, bad := f.Fence.CheckLeg(route[i].LatLon, w.LatLon, f.Margin)
		if bad || *w.Speed != 3 || w.Camera != "" || w.Height <= route[i].Height || w.Height >= 30 {
			t.Errorf("added point %d is %+v", i+1, w)
		}
	}
}

func TestTheSchemaIsSmallAndNamesEveryShape(t *testing.T) {
	s, err := jsonschema.For[Spec](nil)
	if err != nil {
		t.Fatal(err)
	}
	names := strings.Split(reflect.TypeFor[Spec]().Field(0).Tag.Get("enum"), ",")
	for _, name := range names {
		s.Properties["shape"].Enum = append(s.Properties["shape"].Enum, name)
		if _, ok := shapes[name]; !ok || !strings.Contains(Help, name) {
			t.Errorf("%s cannot be drawn, or has no help", name)
		}
	}
	data, _ := json.Marshal(s)
	// A tool's listing has single types, and leaves the last word out.
	listed := strings.NewReplacer(`["null",`, "", `"number"]`, `"number"`, `"integer"]`, `"integer"`, `"object"]`, `"object"`, `"array"]`, `"array"`,
		`,"additionalProperties":false`, "").Replace(string(data))
	if t.Log(len(listed)); len(listed) > 1100 || len(names) != len(shapes) {
		t.Errorf("%d shapes in %d bytes: %s", len(names), len(listed), listed)
	}
}
