package fencefile

import (
	"strings"
	"testing"

	"mavgate/internal/geo"
)

const localRoom = `{"version": 1, "origin": {"latitude_deg": 47.3977, "longitude_deg": 8.5456}, "zones": [
	{"name": "hall", "keep": "in", "corners_m": [[-4, -3], [6, -3], [6, 5], [-4, 5]]},
	{"keep": "out", "centre_m": [3, 2], "radius_m": 0.5}]}`

func TestALocalFenceIsInMetresEastAndNorth(t *testing.T) {
	room, err := parseLocal([]byte(localRoom))
	if err != nil {
		t.Fatal(err)
	}
	origin := geo.LatLon{Lat: 47.3977, Lon: 8.5456}
	for _, c := range []struct {
		east, north, clearance geo.Meters
		zone                   string
	}{{5.5, -1, 0.5, "hall"}, {-1, 6, -1, "hall"}, {3, 2.25, -0.25, "zone 2"}} {
		got, zone := room.Clearance(origin.Offset(c.east, c.north))
		if geo.Abs(got-c.clearance) > 0.01 || zone.Name != c.zone+" (origin 47.3977000, 8.5456000)" {
			t.Errorf("%g, %g is %.2f m clear of %q; want %g m of %s", c.east, c.north, got, zone.Name, c.clearance, c.zone)
		}
	}
}

func TestABadLocalFenceIsRefusedWithItsReason(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`"version": 1`, `"version": 2`, "version is 2"},
		{`47.3977`, `147`, "origin"},
		{`"keep": "out"`, `"keep": "away"`, `zone 2: "keep"`},
		{`"radius_m"`, `"radius"`, "unknown field"},
		{`[6, 5]`, `[6, 5, 2]`, "[east, north]"},
		{`[6, 5]`, `[6e9, 5]`, "within 10000 m"},
		{`"centre_m": [3, 2]`, `"corners_m": [[0, 0], [1, 0], [1, 1]]`, "either"},
		{`[6, -3], [6, 5]`, `[6, 5], [6, -3]`, "cross"},
		{`, "radius_m": 0.5`, ``, "radius"},
		{`0.5}]}`, `0.5}]} {}`, "more after"},
	} {
		if _, err := parseLocal([]byte(strings.Replace(localRoom, c.from, c.to, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s the error is %v; want one with %q", c.to, err, c.want)
		}
	}
}
