package fence_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

var home = geo.LatLon{Lat: 47.39, Lon: 8.54}

func at(east, north geo.Meters) geo.LatLon { return home.Offset(east, north) }

// polygon takes pairs of metres east and north of home.
func polygon(name string, keepIn bool, xy ...geo.Meters) fence.Zone {
	z := fence.Zone{Name: name, KeepIn: keepIn}
	for pair := range slices.Chunk(xy, 2) {
		z.Vertices = append(z.Vertices, at(pair[0], pair[1]))
	}
	return z
}

func box(name string, keepIn bool, west, south, east, north geo.Meters) fence.Zone {
	return polygon(name, keepIn, west, south, east, south, east, north, west, north)
}

func circle(name string, keepIn bool, east, north, radius geo.Meters) fence.Zone {
	return fence.Zone{Name: name, KeepIn: keepIn, Centre: at(east, north), Radius: radius}
}

func must(t testing.TB, zones ...fence.Zone) *fence.Fence {
	t.Helper()
	f, err := fence.New(zones)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// field is a U that opens to the north, with a mast in its base.
func field(t testing.TB) *fence.Fence {
	return must(t,
		polygon("field", true, 0, 0, 300, 0, 300, 300, 200, 300, 200, 100, 100, 100, 100, 300, 0, 300),
		circle("mast", false, 150, 40, 10))
}

func TestLegs(t *testing.T) {
	f := field(t)
	for _, c := range []struct {
		name        string
		a, b        geo.LatLon
		leg, escape string // the zone that is broken
	}{
		{"clear", at(50, 50), at(50, 250), "", ""},
		{"legal ends, across the notch", at(50, 200), at(250, 200), "field", "field"},
		{"past a corner, within the margin", at(50, 97), at(250, 97), "field", "field"},
		{"past a corner, outside the margin", at(50, 94), at(250, 94), "", ""},
		{"through the mast", at(50, 40), at(250, 40), "mast", "mast"},
		{"past the mast, within the margin", at(50, 54), at(250, 54), "mast", "mast"},
		{"ending within the margin", at(50, 50), at(4, 50), "field", "field"},
		{"back in", at(-30, 200), at(50, 200), "field", ""},
		{"back in, not far enough", at(-30, 200), at(3, 200), "field", "field"},
		{"in, out and in", at(-30, 200), at(250, 200), "field", "field"},
		{"back in through the mast", at(150, -5), at(150, 80), "mast", "mast"},
		{"out of the mast", at(150, 42), at(150, 70), "mast", ""},
		{"away from an edge", at(2, 200), at(50, 200), "field", ""},
		{"from the line itself", at(0, 0), at(50, 50), "field", ""},
		{"from the line, outward", at(300, 300), at(50, 250), "field", "field"},
		{"within the margin, then much nearer", at(154, 53), at(100, 45), "mast", "mast"},
		{"along the mast, hardly nearer", at(149, 53), at(200, 53), "mast", ""},
		{"within the margin, then across", at(98, 200), at(250, 200), "field", "field"},
	} {
		name := func(b fence.Breach, bad bool) string {
			if !bad {
				return ""
			}
			return b.Zone.Name
		}
		leg, escape := name(f.CheckLeg(c.a, c.b, 5)), name(f.CheckEscape(c.a, c.b, 5))
		if leg != c.leg || escape != c.escape {
			t.Errorf("%s: CheckLeg %q, CheckEscape %q; want %q, %q", c.name, leg, escape, c.leg, c.escape)
		}
	}
}

func TestEscapeMayComeALittleNearer(t *testing.T) {
	f := must(t, circle("mast", false, 0, 0, 10))
	for east, want := range map[geo.Meters]bool{-2.5: false, -3.1: true} { // 0.24 m and 0.36 m nearer
		if _, bad := f.CheckEscape(at(east, 13), at(50, 13), 5); bad != want {
			t.Errorf("from %g m east: breach is %t", east, bad)
		}
	}
}

func TestBreachSaysWhereAndHowFar(t *testing.T) {
	b, _ := field(t).CheckLeg(at(50, 200), at(250, 200), 5)
	if b.At.Distance(at(150, 200)) > 0.1 || geo.Abs(b.Clearance+50) > 0.1 {
		t.Errorf("got %v, %g m; want the middle of the notch, 50 m out", b.At, b.Clearance)
	}
}

func TestCircleHoldsAtItsLimit(t *testing.T) {
	p := at(120, 160)
	limit := home.Distance(p)
	for radius, want := range map[geo.Meters]bool{limit: false, geo.Meters(math.Nextafter(float64(limit), 0)): true} {
		f := (*fence.Fence)(nil).With(fence.Zone{KeepIn: true, Centre: home, Radius: radius})
		if _, bad := f.CheckLeg(home, p, 0); bad != want {
			t.Errorf("radius %v: breach is %t", radius, bad)
		}
	}
}

func TestWhatIsNotAPlaceIsABreach(t *testing.T) {
	nan, good := geo.Degrees(math.NaN()), at(50, 50)
	for _, f := range []*fence.Fence{field(t), must(t, box("shed", false, 0, 0, 9, 9)), must(t, circle("mast", false, 0, 0, 9))} {
		for _, p := range []geo.LatLon{{Lat: nan}, {Lon: nan}, {Lat: 91}, {Lon: geo.Degrees(math.Inf(1))}} {
			c, zone := f.Clearance(p)
			_, to := f.CheckLeg(good, p, 0)
			_, from := f.CheckEscape(p, good, 0)
			_, routed := f.Route(p, good, 0)
			if !(c < 0) || zone == nil || !to || !from || routed {
				t.Errorf("%v: clearance %g, breach to %t and from %t, routed %t", p, c, to, from, routed)
			}
		}
		if _, bad := f.CheckEscape(good, good, geo.Meters(nan)); !bad {
			t.Error("a NaN margin passed")
		}
	}
	for _, z := range []fence.Zone{{Radius: geo.Meters(nan)}, {Centre: geo.LatLon{Lat: nan}}, {Vertices: []geo.LatLon{}}, {Vertices: []geo.LatLon{home, {Lat: nan}, good}}} {
		if _, ok := field(t).With(z).Route(good, good, 0); ok {
			t.Errorf("the broken zone %v allowed a move", z)
		}
	}
}

func TestNilFenceAllowsEverything(t *testing.T) {
	var f *fence.Fence
	c, zone := f.Clearance(home)
	_, bad := f.CheckEscape(home, at(9, 9), 5)
	route, _ := f.Route(home, at(9, 9), 5)
	if !math.IsInf(float64(c), 1) || zone != nil || bad || len(route) != 1 || f.Zones() != nil || f.Swapped() != nil {
		t.Errorf("clearance %g from %v, breach %t, route %v", c, zone, bad, route)
	}
}

func TestFenceSharesNothingWithItsCaller(t *testing.T) {
	z := box("field", true, 0, 0, 100, 100)
	f := must(t, z, circle("a", false, 5, 5, 1), circle("b", false, 9, 9, 1))
	first, second := f.With(circle("first", false, 0, 0, 1)), f.With(circle("second", false, 0, 0, 1))
	z.Vertices[0].Lat, f.Zones()[0].Vertices[0].Lat = 0, 0
	if got := f.Zones(); len(got) != 3 || got[0].Vertices[0] != home || first.Zones()[3].Name != "first" || second.Zones()[3].Name != "second" {
		t.Errorf("got %v, %v and %v", got, first.Zones(), second.Zones())
	}
}

func TestSwapped(t *testing.T) {
	if c, _ := field(t).Swapped().Clearance(at(50, 50).Swapped()); c < 20 {
		t.Errorf("clearance %g in the swapped field", c)
	}
	if must(t, fence.Zone{Centre: geo.LatLon{Lat: -35, Lon: 149}, Radius: 9}).Swapped() != nil {
		t.Error("got a fence at latitude 149")
	}
}

func TestNewRefuses(t *testing.T) {
	ring := func(v ...geo.LatLon) []fence.Zone { return []fence.Zone{{Vertices: v}} }
	for want, zones := range map[string][]fence.Zone{
		`"bow": the edge from vertex 1 to 3 crosses the edge from vertex 4 to 5`: {polygon("bow", true, 0, 0, 0, 0, 90, 90, 90, 0, 0, 90)},
		"vertex 2 to 3 touches the edge from vertex 5 to 6":                      {polygon("", true, 0, 0, 90, 0, 50, 50, 90, 90, 0, 90, 50, 50)},
		"touches":                    {polygon("spike", true, 0, 0, 0, 90, 0, 50, 50, 50)},
		"2 distinct vertices":        {polygon("", true, 0, 0, 9, 9, 9, 9, 0, 0)},
		"no area":                    {polygon("", true, 0, 0, 50, 50, 100, 100)},
		"not a finite number":        ring(home, geo.LatLon{Lat: geo.Degrees(math.NaN())}, at(9, 9)),
		"look swapped":               ring(geo.LatLon{Lat: 149, Lon: -35}, geo.LatLon{Lat: 149.1, Lon: -35}, geo.LatLon{Lat: 149, Lon: -35.1}),
		"longitude within ±180":      {{Centre: geo.LatLon{Lat: 100, Lon: 100}, Radius: 9}},
		"lost sign":                  ring(home, at(90, 0), geo.LatLon{Lat: -home.Lat, Lon: home.Lon}),
		"radius is 0 m":              {circle("", true, 0, 0, 0)},
		"radius is NaN":              {circle("", true, 0, 0, geo.Meters(math.NaN()))},
		"radius is 300000 m":         {circle("", true, 0, 0, 300e3)},
		"both vertices and a radius": {{Vertices: []geo.LatLon{home, at(9, 0), at(0, 9)}, Radius: 5}},
		`"a", "b" have no ground`:    {box("a", true, 0, 0, 50, 50), box("b", true, 50, 0, 90, 50)},
		`"a", "z" have no ground`:    {circle("a", true, 0, 0, 50), {Name: "z", KeepIn: true, Centre: geo.LatLon{Lat: -47.39, Lon: -171.46}, Radius: 9e3}},
		`"a", "b", "c" have no`:      {circle("a", true, 0, 0, 53), circle("b", true, 100, 0, 53), circle("c", true, 50, 87, 53)},
		"1001 zones":                 make([]fence.Zone, fence.MaxZones+1),
		"101 keep-in zones":          slices.Repeat([]fence.Zone{{KeepIn: true}}, fence.MaxKeepIn+1),
		"10001 vertices":             ring(make([]geo.LatLon, fence.MaxVertices+1)...),
	} {
		if _, err := fence.New(zones); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestNewAcceptsKeepInZonesThatOverlap(t *testing.T) {
	square := box("", true, 0, 0, 50, 50)
	for name, zones := range map[string][]fence.Zone{
		"equal":   {square, square},
		"nested":  {circle("", true, 0, 0, 5000), square},
		"a cross": {box("", true, -90, -1, 90, 1), box("", true, 20, -90, 22, 900)},
		"a lens":  {circle("", true, 0, 0, 50), circle("", true, 70, 70, 50)},
	} {
		if _, err := fence.New(zones); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNamesArePrintableAndBounded(t *testing.T) {
	zones := must(t, circle("a\x1b[2J\n\u202eb", false, 0, 0, 1), circle("", false, 0, 0, 1), circle(strings.Repeat("é", 999), false, 0, 0, 1)).Zones()
	if zones[0].Name != "a [2J b" || zones[1].Name != "zone 2" || len([]rune(zones[2].Name)) != fence.MaxName {
		t.Errorf("got %v", zones)
	}
}
