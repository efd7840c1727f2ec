package geo_test

import (
	"flag"
	"math"
	"os"
	"testing"

	"pgregory.net/rapid"

	"mavgate/internal/geo"
)

func TestMain(m *testing.M) {
	// A fixed seed, unless the command line gives another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var nan = geo.Degrees(math.NaN())

func at(lat, lon geo.Degrees) geo.LatLon { return geo.LatLon{Lat: lat, Lon: lon} }

func near[T ~float64](got, want, within T) bool { return geo.Abs(got-want) <= within }

// The short ones are hundredths of the published lengths of a degree on WGS 84.
func TestDistanceAndBearing(t *testing.T) {
	for _, c := range []struct {
		name     string
		from, to geo.LatLon
		distance geo.Meters
		bearing  geo.Degrees
	}{
		{"north at the equator", at(0, 0), at(0.01, 0), 1105.74, 0},
		{"east at the equator", at(0, 0), at(0, 0.01), 1113.19, 90},
		{"north-east at the equator", at(0, 0), at(0.01, 0.01), 1569.03, 45.192},
		{"south at 45 N", at(45.005, 8), at(44.995, 8), 1111.32, 180},
		{"west at 45 S", at(-45, 8), at(-45, 7.99), 788.47, 270},
		{"east at 75 N", at(75, -100), at(75, -99.99), 289.02, 90},
		{"east over the antimeridian", at(60, 179.995), at(60, -179.995), 558.00, 90},
		{"west over the antimeridian", at(60, -179.995), at(60, 179.995), 558.00, 270},
		{"to the north pole", at(89.99, 20), at(90, 20), 1116.94, 0},
		{"from the south pole", at(-90, 20), at(-89.99, 20), 1116.94, 0},
	} {
		if d, b := c.from.Distance(c.to), c.from.Bearing(c.to); !near(d, c.distance, 0.02) || !near(b, c.bearing, 0.001) {
			t.Errorf("%s: got %.3f m at %.4f; want %g m at %g", c.name, d, b, c.distance, c.bearing)
		}
	}
}

func TestLongDistancesAreWithinAPercentOfTheEllipsoid(t *testing.T) {
	for _, c := range []struct {
		name     string
		from, to geo.LatLon
		want     geo.Meters
	}{
		{"Flinders Peak to Buninyong", at(-37.95103342, 144.42486789), at(-37.65282114, 143.92649554), 54972.271},
		{"equator to pole", at(0, 0), at(90, 0), 10001965.729},
		{"over the pole", at(89, 0), at(89, 180), 223388},
		{"antipodes", at(30, 40), at(-30, -140), 20003931.459},
	} {
		if got := c.from.Distance(c.to); !near(got, c.want, c.want/100) {
			t.Errorf("%s: got %.0f m; want %.0f m", c.name, got, c.want)
		}
	}
}

func TestOnePlaceUnderTwoNames(t *testing.T) {
	for _, pair := range [][2]geo.LatLon{{at(90, 0), at(90, 123)}, {at(-90, 10), at(-90, -170)}, {at(10, 180), at(10, -180)}} {
		if d := pair[0].Distance(pair[1]); !near(d, 0, 1e-6) {
			t.Errorf("%v: %g m apart", pair, d)
		}
	}
}

// A rule of the form !(distance <= limit) relies on this.
func TestNaNIsNeverNear(t *testing.T) {
	here := at(47, 8)
	for _, p := range []geo.LatLon{at(nan, 8), at(47, nan), at(47, geo.Degrees(math.Inf(1))), here.Offset(geo.Meters(nan), 0)} {
		if p.Valid() || geo.Finite(here.Distance(p)) || geo.Finite(here.Bearing(p)) || geo.Finite(here.DistanceToLeg(here, p)) {
			t.Errorf("%v: valid %t, at %g m", p, p.Valid(), here.Distance(p))
		}
	}
}

func TestValid(t *testing.T) {
	for p, want := range map[geo.LatLon]bool{
		at(90, 180): true, at(-90, -180): true, at(90.0000001, 0): false, at(0, -180.0000001): false,
		at(-35, 149).Swapped(): false, at(89.9999, 0).Offset(0, 100): false,
	} {
		if p.Valid() != want {
			t.Errorf("%v: want %t", p, want)
		}
	}
}

func TestAlong(t *testing.T) {
	p := at(-35.363261, 149.16523)
	for heading, want := range map[geo.Degrees][2]geo.Meters{0: {3, 10}, 90: {10, -3}, 180: {-3, -10}, -90: {-10, 3}} {
		if east, north := p.To(p.Along(heading, 10, 3)); !near(east, want[0], 1e-4) || !near(north, want[1], 1e-4) {
			t.Errorf("10 m forward and 3 m right of heading %g: got %g east, %g north; want %v", heading, east, north, want)
		}
	}
}

func TestDistanceToLeg(t *testing.T) {
	p := at(10, 179.9999)
	for _, c := range []struct{ ax, ay, bx, by, want geo.Meters }{
		{-50, 7, 50, 7, 7}, {3, 4, 30, 40, 5}, {30, 40, 3, 4, 5}, {6, 8, 6, 8, 10}, {-20, -20, 20, 20, 0},
	} {
		if got := p.DistanceToLeg(p.Offset(c.ax, c.ay), p.Offset(c.bx, c.by)); !near(got, c.want, 1e-4) {
			t.Errorf("%+v: got %g", c, got)
		}
	}
}

func TestWrap(t *testing.T) {
	for d, want := range map[geo.Degrees][2]geo.Degrees{
		0: {0, 0}, 180: {180, -180}, -180: {180, -180}, 360: {0, 0}, -90: {270, -90}, 270: {270, -90}, 725: {5, 5}, -725: {355, -5}, -1e-20: {0, -1e-20},
	} {
		if got := [2]geo.Degrees{d.Wrap360(), d.Wrap180()}; got != want {
			t.Errorf("%g: got %v; want %v", d, got, want)
		}
	}
}

func TestHeights(t *testing.T) {
	got := [...]float64{float64(geo.AboveHome(20).AMSL(488)), float64(geo.AMSL(508).AboveHome(488)), float64(geo.AMSL(508).Home(20)),
		float64(geo.AMSL(480).Over(488)), float64(geo.AboveHome(20).Raised(-5).Over(10))}
	if want := [...]float64{508, 20, 488, -8, 5}; got != want {
		t.Errorf("got %v; want %v", got, want)
	}
}

func TestWireCoordinatesLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if v := rapid.Int32Range(-180e7, 180e7).Draw(t, "e7"); geo.FromE7(v).E7() != v {
			t.Fatalf("came back as %d", geo.FromE7(v).E7())
		}
	})
}

func TestOffsetInvertsTo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := at(geo.Degrees(rapid.Float64Range(-89, 89).Draw(t, "lat")), geo.Degrees(rapid.Float64Range(-180, 180).Draw(t, "lon")))
		way := rapid.Float64Range(-5000, 5000)
		east, north := geo.Meters(way.Draw(t, "east")), geo.Meters(way.Draw(t, "north"))
		q := p.Offset(east, north)
		if e, n := p.To(q); !q.Valid() || !near(e, east, 0.001) || !near(n, north, 0.001) {
			t.Fatalf("%v is %g east, %g north", q, e, n)
		}
		if d := q.Distance(p); !near(d, geo.Hypot(east, north), 0.001) {
			t.Fatalf("the way back is %g m", d)
		}
	})
}
