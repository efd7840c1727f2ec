package pattern

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/mission/place"
	"mavgate/internal/state"
)

// star is a random simple polygon, mostly concave.
func star(r *rand.Rand, centre geo.LatLon, size float64) []geo.LatLon {
	corners := make([]geo.LatLon, 4+r.IntN(10))
	for i := range corners {
		p := toward(2 * math.Pi * (float64(i) + 0.8*r.Float64()) / float64(len(corners))).times(size * (0.1 + 0.9*r.Float64()))
		corners[i] = centre.Offset(geo.Meters(p.x), geo.Meters(p.y))
	}
	return corners
}

func refs(points []geo.LatLon) (list []place.Ref) {
	for _, p := range points {
		list = append(list, place.Ref{Lat: &p.Lat, Lon: &p.Lon})
	}
	return list
}

func anywhere(r *rand.Rand, reach float64) geo.LatLon {
	return launch.Offset(geo.Meters(reach*(2*r.Float64()-1)), geo.Meters(reach*(2*r.Float64()-1)))
}

func obstacles(t *testing.T, r *rand.Rand) Frame {
	for {
		f := fenced(t, fence.Zone{Centre: anywhere(r, 60), Radius: geo.Meters(3 + 15*r.Float64())}, fence.Zone{Vertices: star(r, anywhere(r, 60), 30)},
			fence.Zone{KeepIn: true, Centre: launch, Radius: 400})
		if f.clear(launch) {
			return f
		}
	}
}

// fromPhotos is how near p comes to a leg on which the camera runs.
func fromPhotos(list []state.Waypoint, p geo.LatLon) geo.Meters {
	nearest, running := geo.Meters(math.Inf(1)), false
	for i, w := range list {
		if running {
			nearest = min(nearest, p.DistanceToLeg(list[i-1].LatLon, w.LatLon))
		}
		if w.Camera == state.Photo {
			nearest = min(nearest, p.Distance(w.LatLon))
		}
		if w.PhotoEvery != nil {
			running = *w.PhotoEvery > 0
		}
	}
	return nearest
}

func TestASurveyCoversItsAreaFromInside(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 1))
		corners, f := star(r, launch, 100), obstacles(t, r)
		spacing := geo.Meters(5 + 25*r.Float64())
		s := Spec{Shape: "survey", Points: refs(corners), FieldOfView: new(geo.Degrees(90)), SideOverlap: new(0.0), Height: new(geo.AboveHome(spacing / 2))}
		if seed%2 == 0 {
			s.Heading = new(geo.Degrees(360 * r.Float64()))
		}
		if seed%3 > 0 {
			f.Fence = nil
		}
		list, _, err := Build(t.Context(), s, f)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		area := (*fence.Fence)(nil).With(fence.Zone{KeepIn: true, Vertices: corners})
		for i, w := range list {
			if depth, _ := area.Clearance(w.LatLon); w.PhotoEvery != nil && depth < -0.02 {
				t.Fatalf("seed %d: waypoint %d is %.2f m outside", seed, i+1, -depth)
			}
		}
		for range 300 {
			p := anywhere(r, 100)
			depth, _ := area.Clearance(p)
			if free, _ := f.Fence.Clearance(p); depth < 0 || free < f.Margin+spacing {
				continue
			}
			want := spacing
			if depth > spacing/2 {
				want = spacing/2 + 0.02
			}
			if got := fromPhotos(list, p); got > want {
				t.Fatalf("seed %d: %.1f is %.1f m from a line, with a spacing of %.1f", seed, local(p), got, spacing)
			}
		}
	}
}

func TestSearchesCoverTheirGround(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, shape := range []string{`"spiral","radius_m":47`, `"expanding_square","length_m":94`} {
		list, _ := build(t, `{"shape":`+shape+`,"fov_deg":90,"side_overlap_percent":50}`, hovering())
		for range 1000 {
			// Beyond a spiral's chords and a square's corners, the gap is a little wider than half of the 10 m.
			if p := anywhere(r, 47); p.Distance(launch) <= 47 && fromPhotos(list, p) > 6 {
				t.Fatalf("%s: %.1f is %.1f m from the track", shape, local(p), fromPhotos(list, p))
			}
		}
	}
}

func TestEveryLegKeepsTheMargin(t *testing.T) {
	const path = `"points":[{"east_m":-70,"north_m":-50},{"east_m":10,"north_m":-5},{"east_m":60,"north_m":-60},{"north_m":70}]`
	texts := []string{`"square","length_m":50`, `"rectangle","length_m":70,"width_m":30`, `"triangle","length_m":60`, `"polygon","sides":7,"radius_m":40`,
		`"circle","radius_m":35,"laps":2`, `"orbit","radius_m":45`, `"figure_eight","radius_m":25`, `"spiral","radius_m":60,"spacing_m":20`,
		`"expanding_square","length_m":120,"spacing_m":20`, `"corridor","width_m":20,"spacing_m":8,` + path, `"survey","fov_deg":120,` + path}
	cut := 0
	for seed := range uint64(220) {
		f := obstacles(t, rand.New(rand.NewPCG(seed, 3)))
		text := fmt.Sprintf(`{"shape":%s}`, texts[int(seed)%len(texts)])
		list, _, err := Build(t.Context(), parse(t, text), f)
		if fault.Is(err, Blocked) {
			continue // two zones can enclose some ground
		} else if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if plain, _ := build(t, text, hovering()); len(plain) != len(list) {
			cut++
		}
		from := launch
		for i, w := range list {
			wire := geo.LatLon{Lat: geo.FromE7(w.Lat.E7()), Lon: geo.FromE7(w.Lon.E7())}
			if breach, bad := f.Fence.CheckLeg(from, w.LatLon, f.Margin); bad || !f.clear(wire) {
				t.Fatalf("seed %d, %s: the leg to waypoint %d has %+v", seed, text, i+1, breach)
			}
			from = w.LatLon
		}
	}
	if cut < 110 {
		t.Errorf("only %d patterns met a zone", cut)
	}
}

func BenchmarkSurveyOf10000Waypoints(b *testing.B) {
	for b.Loop() {
		build(b, `{"shape":"survey","length_m":5000,"spacing_m":1}`, hovering())
	}
}
