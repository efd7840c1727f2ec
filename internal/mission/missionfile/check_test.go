package missionfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

func TestCheckAppliesEachLimit(t *testing.T) {
	limits := safety.DefaultLimits()
	limits.Zones = limits.Zones.With(fence.Zone{Name: "mast", Centre: origin.Offset(0, 50), Radius: 10})
	for rows, want := range map[string]string{
		"22 h=1; 178 p2=15; 16 e=197.9 h=50; 16 e=9 h=550 f=0; 21 e=5": "",
		"16 e=9 h=50 f=10":           "",
		"22 h=50.01":                 "item 1 (NAV_TAKEOFF, line 3) is 50.01 m above the launch point, over the altitude ceiling",
		"16 e=9 h=551 f=0":           "is 51 m above the launch point",
		"16 e=9 h=51 f=10":           "over the altitude ceiling",
		"16 e=9 h=0.9":               "under the least altitude",
		"16 e=9 h=9; 21 e=198.1":     "item 2 (NAV_LAND, line 4) is 198.1 m from the start",
		"18 e=190 h=9 p1=1 p3=20":    "geofence radius",
		"178 p2=15.1; 16 e=9 h=9":    "speed of 15.1 m/s",
		"16 n=100 h=9":               `inside the keep-out zone "mast"`,
		"16 e=9 h=99; 177 p1=1 p2=9": "ceiling",
		"16 e=9 h=9; 183":            "DO_SET_SERVO",
		"5001 p1=4 e=0; 5001 p1=4 e=9 n=9; 5001 p1=4 e=9; 5001 p1=4 n=9": "crosses",
	} {
		if got := mustParse(t, "m.txt", script(rows)).Check(limits).Problems; len(got) != bit(want != "") || want != "" && !says(got, want) {
			t.Errorf("%s: got %q, want %q", rows, got, want)
		}
	}
}

func TestCheckListsEveryKindAndCountsTheRest(t *testing.T) {
	got := mustParse(t, "m.txt", script(strings.Repeat("16 e=9 h=99; ", 8)+"183; 16 e=999 h=9")).Check(safety.DefaultLimits()).Problems
	if len(got) != maxListed+3 || !says(got, "3 more are above the ceiling") || !says(got, "DO_SET_SERVO") || !says(got, "radius") {
		t.Errorf("got %q", got)
	}
}

func TestWithoutAHomeCheckMeasuresFromTheFirstPoint(t *testing.T) {
	got := mustParse(t, "m.csv", "lat,lon,alt_amsl\n10,10,900\n10.001,10,900\n10.002,10,900\n").Check(safety.DefaultLimits())
	if len(got.Problems) != 1 || !says(got.Problems, "item 3 (NAV_WAYPOINT, line 4) is 221.2 m") || !says(got.Notes, "sea level are not checked") {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkReadAndCheck(b *testing.B) {
	limits := safety.DefaultLimits()
	limits.Zones = limits.Zones.With(fence.Zone{Centre: origin.Offset(-50, 0), Radius: 10})
	for _, format := range []string{"waypoints", "plan", "indented.plan", "csv", "geojson", "kml"} {
		for _, items := range []int{1000, 10000} {
			var route state.Route
			for i := range items - 1 {
				route.Waypoints = append(route.Waypoints, state.Waypoint{Point: state.Point{LatLon: origin.Offset(geo.Meters(i%100), geo.Meters(i/100)), Height: 30}})
			}
			data, _, err := Encode("m."+format, FromRoute(route, &field0.Launch))
			if format == "indented.plan" && err == nil { // as QGroundControl writes it
				var indented bytes.Buffer
				err = json.Indent(&indented, data, "", "    ")
				data = indented.Bytes()
			}
			if err != nil {
				b.Fatal(err)
			}
			b.Run(fmt.Sprintf("%s/%d", format, items), func(b *testing.B) {
				for b.Loop() {
					f, err := Parse("m", data)
					if report := f.Check(limits); err != nil || len(report.Problems) > 0 || report.Waypoints != items-1 {
						b.Fatal(err, report)
					}
				}
			})
		}
	}
}
