package fence_test

import (
	"flag"
	"math"
	"os"
	"testing"

	"pgregory.net/rapid"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

func TestMain(m *testing.M) {
	// A fixed seed, unless the command line gives another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// The oracle works in space by search and sampling, and projects nothing.

type xyz [3]float64

const wgsA, wgsE2 = 6378137.0, 6.69437999014e-3

func toXYZ(p geo.LatLon) xyz {
	lat, lon := p.Lat.Radians(), p.Lon.Radians()
	n := wgsA / math.Sqrt(1-wgsE2*math.Sin(lat)*math.Sin(lat))
	return xyz{n * math.Cos(lat) * math.Cos(lon), n * math.Cos(lat) * math.Sin(lon), n * (1 - wgsE2) * math.Sin(lat)}
}

func (v xyz) latLon() geo.LatLon {
	return geo.LatLon{Lat: geo.FromRadians(math.Atan2(v[2], (1-wgsE2)*math.Hypot(v[0], v[1]))), Lon: geo.FromRadians(math.Atan2(v[1], v[0]))}
}

func (v xyz) dot(w xyz) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

func (v xyz) cross(w xyz) xyz {
	return xyz{v[1]*w[2] - v[2]*w[1], v[2]*w[0] - v[0]*w[2], v[0]*w[1] - v[1]*w[0]}
}

func (v xyz) chord(w xyz) float64 {
	d := xyz{v[0] - w[0], v[1] - w[1], v[2] - w[2]}
	return math.Sqrt(d.dot(d))
}

// toward is the point of the ground a share of the way from v to w.
func (v xyz) toward(w xyz, share float64) xyz {
	for i := range v {
		v[i] += (w[i] - v[i]) * share
	}
	k := wgsA / math.Sqrt(v[0]*v[0]+v[1]*v[1]+v[2]*v[2]/(1-wgsE2))
	return xyz{v[0] * k, v[1] * k, v[2] * k}
}

func trueClearance(z fence.Zone, p xyz) float64 {
	depth := float64(z.Radius - z.Centre.Distance(p.latLon()))
	if !z.IsCircle() {
		nearest, winding := math.Inf(1), 0.0
		for i, v := range z.Vertices {
			a, b := toXYZ(v), toXYZ(z.Vertices[(i+1)%len(z.Vertices)])
			low, high := 0.0, 1.0
			for range 32 {
				if mid := (low + high) / 2; p.chord(a.toward(b, mid-(high-low)/99)) < p.chord(a.toward(b, mid+(high-low)/99)) {
					high = mid + (high-low)/99
				} else {
					low = mid - (high-low)/99
				}
			}
			nearest = min(nearest, p.chord(a.toward(b, low)))
			pa, pb := p.cross(a), p.cross(b)
			winding += math.Atan2(pa.cross(pb).dot(p)/math.Sqrt(p.dot(p)), pa.dot(pb))
		}
		depth = 2 * wgsA * math.Asin(nearest/2/wgsA)
		if math.Abs(winding) < math.Pi {
			depth = -depth
		}
	}
	if z.KeepIn {
		return depth
	}
	return -depth
}

// site draws zones and places within size of a centre.
type site struct {
	*rapid.T
	centre geo.LatLon
	size   float64
}

func drawSite(t *rapid.T, sizes ...float64) site {
	centres := []geo.LatLon{home, {}, {Lat: -16.8, Lon: 180}, {Lat: 65, Lon: -179.999}, {Lat: 82, Lon: 15}, {Lat: -78, Lon: 166}}
	return site{t, rapid.SampledFrom(centres).Draw(t, "centre"), rapid.SampledFrom(sizes).Draw(t, "size")}
}

// share is evenly spread, where rapid's own floats crowd near zero.
func (s site) share() float64 {
	return math.Mod(float64(rapid.Uint32().Draw(s.T, "share"))*math.Phi, 1)
}

func (s site) place() geo.LatLon {
	return s.centre.Offset(geo.Meters((2*s.share()-1)*s.size), geo.Meters((2*s.share()-1)*s.size))
}

// zone is a circle or a star, which cannot cross itself.
func (s site) zone(centre geo.LatLon, size float64, keepIn bool) fence.Zone {
	z := fence.Zone{KeepIn: keepIn}
	n := rapid.IntRange(3, 12).Draw(s.T, "vertices")
	if n == 3 {
		z.Centre, z.Radius = centre, geo.Meters(min(size*(0.3+0.7*s.share()), 15e3))
		return z
	}
	winding := rapid.SampledFrom([]float64{360, -360}).Draw(s.T, "winding")
	for i := range n {
		bearing := geo.Degrees((float64(i) + 0.8*s.share()) * winding / float64(n))
		z.Vertices = append(z.Vertices, centre.Along(bearing, geo.Meters(size*(0.2+0.8*s.share())), 0))
	}
	return z
}

func (s site) loneZone() fence.Zone {
	return s.zone(s.centre, s.size, rapid.Bool().Draw(s.T, "keep in"))
}

func mustDraw(t *rapid.T, zones ...fence.Zone) *fence.Fence {
	f, err := fence.New(zones)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestClearanceKeepsItsErrorBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSite(t, 30, 2000, 50e3, 150e3)
		z := s.loneZone()
		f := mustDraw(t, z)
		for range 20 {
			p := s.place()
			got, _ := f.Clearance(p)
			want := trueClearance(z, toXYZ(p))
			if short := want - float64(got); math.Abs(want) < 10e3 && (short < -1e-6 || short > 1e-3+1e-4*math.Abs(want)) {
				t.Fatalf("at %v: got %g, want %g or a little less", p, got, want)
			}
		}
	})
}

const samples = 200

// sample returns the clearances along a leg, and how much lower one between them can be.
func sample(z fence.Zone, a, b geo.LatLon) (clearances []float64, lowest, slack float64) {
	from, to := toXYZ(a), toXYZ(b)
	lowest = math.Inf(1)
	for i := range samples + 1 {
		c := trueClearance(z, from.toward(to, float64(i)/samples))
		clearances, lowest = append(clearances, c), min(lowest, c)
	}
	return clearances, lowest, from.chord(to)/samples + 0.01
}

func TestCheckLegAgreesWithSampling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSite(t, 30, 2000, 50e3)
		z := s.loneZone()
		f := mustDraw(t, z)
		a, b, margin := s.place(), s.place(), s.share()*s.size/10
		if z.KeepIn { // or else most legs would start outside
			a = toXYZ(a).toward(toXYZ(s.centre), 0.8).latLon()
			b = toXYZ(b).toward(toXYZ(s.centre), 0.5).latLon()
		}
		_, lowest, slack := sample(z, a, b)
		breach, bad := f.CheckLeg(a, b, geo.Meters(margin))
		if !bad && lowest < margin-1e-3 || bad && lowest > margin+slack {
			t.Fatalf("breach is %t; the samples come to %g of a margin of %g", bad, lowest, margin)
		}
		if !bad {
			return
		}
		if want := trueClearance(z, toXYZ(breach.At)); want > margin+0.01 || math.Abs(want-float64(breach.Clearance)) > 0.01+1e-3*math.Abs(want) {
			t.Fatalf("the breach claims %g m at %v, where there are %g", breach.Clearance, breach.At, want)
		}
	})
}

func TestEscapeNeverRelapses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSite(t, 30, 2000)
		z := s.loneZone()
		f, margin := mustDraw(t, z), s.share()*s.size/10
		for range 4 {
			a, b := s.place(), s.place()
			_, bad := f.CheckEscape(a, b, geo.Meters(margin))
			start, _ := f.Clearance(a)
			if _, plain := f.CheckLeg(a, b, geo.Meters(margin)); bad != plain && float64(start) >= margin {
				t.Fatalf("from a clear start, CheckEscape says %t and CheckLeg %t", bad, plain)
			}
			if !bad {
				wantEscape(t, z, a, b, margin)
			}
		}
	})
}

func wantEscape(t *rapid.T, z fence.Zone, a, b geo.LatLon, margin float64) {
	clearances, lowest, _ := sample(z, a, b)
	if start, end := clearances[0], clearances[samples]; end < margin-1e-3 || start > 0 && lowest < max(min(start, margin)-0.31, 0) {
		t.Fatalf("passed from %g by %g to %g with a margin of %g", start, lowest, end, margin)
	}
	for i, c := range clearances[1:] {
		if c < -1e-3 && clearances[i] > 1e-3 {
			t.Fatalf("passed a leg that turns forbidden at sample %d", i)
		}
	}
}

func TestRoutesKeepClearAndAreFoundWhenOneExists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSite(t, 300, 5000, 40e3)
		zones := []fence.Zone{s.zone(s.centre, 2*s.size, true)}
		for range rapid.IntRange(2, 8).Draw(t, "keep-outs") {
			zones = append(zones, s.zone(s.place(), s.size/3, false))
		}
		f, margin := mustDraw(t, zones...), geo.Meters(s.share()*20)
		// A random walk with room to spare proves that there is a way, and bounds its length.
		from := s.place()
		to, walked := from, geo.Meters(0)
		for range 30 {
			next := s.place()
			if _, bad := f.CheckLeg(to, next, margin*1.1+2+geo.Meters(s.size/1000)); !bad {
				to, walked = next, walked+to.Distance(next)
			}
		}
		if walked == 0 {
			return
		}
		if length := flyRoute(t, f, from, to, margin); length > walked*1.01 {
			t.Fatalf("the route is %g m, and a walk took %g", length, walked)
		}
	})
}

func TestPolygonRoundThePole(t *testing.T) {
	z := fence.Zone{Vertices: []geo.LatLon{{Lat: 89.9}, {Lat: 89.9, Lon: 120}, {Lat: 89.9, Lon: -120}}}
	f, pole := must(t, z), geo.LatLon{Lat: 90}
	if got, _ := f.Clearance(pole); math.Abs(float64(got)-trueClearance(z, toXYZ(pole))) > 0.5 || got > -5000 {
		t.Errorf("clearance %g at the pole", got)
	}
	if _, bad := f.CheckLeg(geo.LatLon{Lat: 89, Lon: 10}, geo.LatLon{Lat: 89, Lon: -170}, 0); !bad {
		t.Error("a leg over the pole passed")
	}
}

func TestLegsOfThousandsOfKilometres(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSite(t, 100, 20e3)
		z := s.zone(s.centre, s.size, false)
		f, centre := mustDraw(t, z), toXYZ(s.centre)
		far := geo.LatLon{Lat: geo.Degrees(170*s.share() - 85), Lon: geo.Degrees(360*s.share() - 180)}
		distance := s.centre.Distance(far)
		if distance < 1000e3 || distance > 19000e3 {
			return
		}
		if c, _ := f.Clearance(far); geo.Abs(c/distance-1) > 0.03 {
			t.Fatalf("clearance %g at %g m", c, distance)
		}
		beyond := toXYZ(far).toward(centre, 1.01).latLon()
		short := toXYZ(far).toward(centre, 0.9).latLon()
		_, through := f.CheckLeg(far, beyond, 0)
		_, before := f.CheckLeg(far, short, 0)
		z.KeepIn = true
		_, leaves := mustDraw(t, z).CheckLeg(s.centre, far, 0)
		_, returns := mustDraw(t, z).CheckEscape(far, s.centre, 0)
		if !through || before || !leaves || returns {
			t.Fatalf("breaches: through %t, before %t, leaving %t, returning %t", through, before, leaves, returns)
		}
	})
}

func TestALegBetweenAntipodesIsABreach(t *testing.T) {
	if _, bad := must(t, circle("mast", false, 0, 0, 9)).CheckLeg(geo.LatLon{}, geo.LatLon{Lon: 180}, 0); !bad {
		t.Error("it passed, though it could run anywhere")
	}
}
