package fence_test

import (
	"testing"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

func TestClearPartsEndAtTheMargin(t *testing.T) {
	from := geo.LatLon{Lat: 47, Lon: 8}
	east := func(m geo.Meters) geo.LatLon { return from.Offset(m, 0) }
	f, err := fence.New([]fence.Zone{
		{Centre: east(30), Radius: 10}, {KeepIn: true, Centre: from, Radius: 92},
		{Vertices: []geo.LatLon{from.Offset(60, -9), from.Offset(61, -9), from.Offset(61, 9), from.Offset(60, 9)}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for end, f := range map[geo.Meters]*fence.Fence{90: f, 100: f.KeepOut()} {
		parts, want := f.ClearParts(from, east(100), 2), [][2]geo.Meters{{0, 18}, {42, 58}, {63, end}}
		if len(parts) != len(want) {
			t.Fatalf("got %v", parts)
		}
		for i, p := range parts {
			if _, bad := f.CheckLeg(p.From, p.To, 2); bad || p.From.Distance(east(want[i][0])) > 0.11 || p.To.Distance(east(want[i][1])) > 0.11 {
				t.Errorf("part %d is %.2f to %.2f m, want %v", i, from.Distance(p.From), from.Distance(p.To), want[i])
			}
		}
	}
	if parts := f.ClearParts(from, geo.LatLon{Lat: 91}, 2); len(parts) != 0 {
		t.Errorf("a leg off the globe has %v", parts)
	}
}
