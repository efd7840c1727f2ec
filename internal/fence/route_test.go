package fence_test

import (
	"testing"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

type failer interface{ Fatalf(string, ...any) }

// flyRoute checks every leg of the route, and returns its length.
func flyRoute(t failer, f *fence.Fence, from, to geo.LatLon, margin geo.Meters) (length geo.Meters) {
	route, ok := f.Route(from, to, margin)
	if !ok || route[len(route)-1] != to {
		t.Fatalf("got the route %v, %t; want one to %v", route, ok, to)
	}
	for _, p := range route {
		if c, _ := f.Clearance(p); p == to && c < margin {
			margin = max(c-0.301, 0)
		}
		if b, bad := f.CheckEscape(from, p, margin); bad {
			t.Fatalf("the leg from %v to %v has %g m from %s", from, p, b.Clearance, b.Zone.Name)
		}
		from, length = p, length+from.Distance(p)
	}
	return length
}

// gear is a ring of n vertices round home, every other one nearer by tooth.
func gear(keepIn bool, n int, radius, tooth geo.Meters) fence.Zone {
	z := fence.Zone{KeepIn: keepIn}
	for i := range n {
		z.Vertices = append(z.Vertices, home.Along(geo.Degrees(360*float64(i)/float64(n)), radius-tooth*geo.Meters(i%2), 0))
	}
	return z
}

// forest is 961 masts, 30 m apart.
func forest(t testing.TB) *fence.Fence {
	var zones []fence.Zone
	for i := range 31 * 31 {
		zones = append(zones, circle("", false, geo.Meters(i%31*30), geo.Meters(i/31*30), 5))
	}
	return must(t, zones...)
}

func TestRouteIsNearlyTheShortest(t *testing.T) {
	for _, c := range []struct {
		name     string
		fence    *fence.Fence
		from, to geo.LatLon
		shortest geo.Meters // of tangents and arcs, with a margin of 5 m
	}{
		{"straight", field(t), at(50, 50), at(50, 250), 200},
		{"round the notch", field(t), at(50, 200), at(250, 200), 335},
		{"from outside", field(t), at(-30, 200), at(250, 200), 384},
		{"from and to within the margin", field(t), at(99, 200), at(201, 200), 316},
		{"round a circle", must(t, circle("", false, 0, 0, 95)), at(-200, 0), at(200, 0), 451},
		{"round a thin wall", must(t, box("", false, 0, -100, 0.2, 100)), at(-100, 0), at(100, 0), 291},
		{"through a gap of 11 m", must(t, box("", false, 0, -900, 10, 50), box("", false, 0, 61, 10, 900)), at(-50, 0), at(60, 0), 159},
		{"round a finely drawn outline", must(t, gear(false, 5000, 995, 0)), at(-2000, 0), at(2000, 0), 4511},
		{"round a ragged outline", must(t, gear(false, 4000, 995, 2)), at(-2000, 0), at(2000, 0), 4511},
		{"through a forest", forest(t), at(-20, -20), at(920, 920), 1335},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := flyRoute(t, c.fence, c.from, c.to, 5); got < c.shortest*0.99 || got > c.shortest*1.03 {
				t.Errorf("got %g m, want about %g", got, c.shortest)
			}
		})
	}
}

func TestNoRoute(t *testing.T) {
	f := must(t, box("field", true, 0, 0, 300, 100), box("road", false, 140, 8, 160, 200))
	for name, to := range map[string]geo.LatLon{"through a gap of 8 m": at(250, 50), "to a forbidden place": at(150, 50)} {
		if route, ok := f.Route(at(50, 50), to, 5); ok {
			t.Errorf("%s: got %v", name, route)
		}
	}
}

func TestChecksAllocateNothing(t *testing.T) {
	f := must(t, gear(true, 100, 500, 100), circle("", false, 0, 0, 20))
	a, b, outside := at(-300, 50), at(300, 90), at(900, 0)
	if n := testing.AllocsPerRun(10, func() {
		f.Clearance(a)
		f.CheckLeg(a, b, 5)
		f.CheckEscape(outside, a, 5)
	}); n != 0 {
		t.Errorf("%g allocations", n)
	}
}

func BenchmarkCheck100Vertices(b *testing.B) {
	f := must(b, gear(true, 100, 500, 100), circle("radius", true, 0, 0, 1000))
	from, to, outside := at(-300, 50), at(300, 90), at(900, 0)
	for name, check := range map[string]func(){
		"clearance": func() { f.Clearance(from) },
		"clear leg": func() { f.CheckLeg(from, to, 5) },
		"breach":    func() { f.CheckLeg(from, outside, 5) },
		"escape":    func() { f.CheckEscape(outside, to, 5) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				check()
			}
		})
	}
}

func BenchmarkRoute(b *testing.B) {
	for name, f := range map[string]*fence.Fence{
		"100 vertices": must(b, gear(false, 100, 500, 100)),
		"961 circles":  forest(b),
		"no way":       must(b, gear(true, 9000, 3000, 200), box("", false, -1, -4000, 1, 4000)),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f.Route(at(-920, -920), at(920, 920), 5)
			}
		})
	}
}

func BenchmarkNewAtTheLimit(b *testing.B) {
	z := gear(true, fence.MaxVertices, 3000, 200)
	for b.Loop() {
		must(b, z)
	}
}
