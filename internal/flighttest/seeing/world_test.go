package seeing

import (
	"fmt"
	"image"
	"runtime"
	"slices"
	"testing"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/perception/project"
	"mavgate/internal/perception/vision"
	"mavgate/internal/perception/world"
	"mavgate/internal/sim/scene"
	"mavgate/internal/state"
)

// looking is a look from 10 m above the pad.
func looking(second float64, heading geo.Degrees, sightings ...world.Sighting) world.Look {
	camera := project.Aim(project.Lens{FX: 320, FY: 320, CX: 320, CY: 240, Size: image.Pt(640, 480)}, project.Mount{Attitude: state.Attitude{Pitch: -30}},
		state.Viewpoint{Point: state.Point{LatLon: pad, Height: 10}, Attitude: state.Attitude{Yaw: heading}})
	return world.Look{Clock: time.Duration(second * float64(time.Second)), Camera: camera, Sightings: sightings}
}

func sighting(label string, east, north geo.Meters) world.Sighting {
	return world.Sighting{Label: label, Confidence: 0.9, Fix: project.Fix{Point: state.Point{LatLon: pad.Offset(east, north)}, Error: 0.5}}
}

func TestIdsStayWithTheirObjects(t *testing.T) {
	w := &world.World{}
	for i, c := range []struct {
		look world.Look
		want []string
	}{
		{looking(0, 0, sighting("car", 0, 15), sighting("car", 3, 15), sighting("person", 0, 15.2)), []string{"car-1", "car-2", "person-1"}},
		{looking(1, 0, sighting("car", 2.8, 15), sighting("red car", 0.3, 15), sighting("car", 0.3, 15)), []string{"car-2", "car-1", "car-1"}},
		{looking(2, 0, sighting("person", 3, 15)), []string{"person-1"}},
		// The first person's place is out of view now, so this one may be another.
		{looking(9, 65, sighting("person", 7, 14)), []string{"person-2"}},
	} {
		before := slices.Clone(w.Objects)
		next := w.With(c.look)
		if got := next.Scenes[i].Seen; !slices.Equal(got, c.want) || !slices.Equal(w.Objects, before) {
			t.Fatalf("look %d saw %v, or changed the world before it; want %v", i, got, c.want)
		}
		w = next
	}
	if got := w.Named("The Red-Car", pad, 0); len(got) != 1 || got[0].ID != "car-1" || len(w.Named("cars", pad, 0)) != 2 || len(w.People()) != 2 {
		t.Errorf("got %+v", w.Objects)
	}
}

func TestOnlyALookAtItsPlaceMakesAnObjectGone(t *testing.T) {
	w := (&world.World{}).With(looking(0, 0, sighting("bench", 0, 15), sighting("person", 2, 15)))
	want := func(now time.Duration, bench world.Status, people int) {
		t.Helper()
		if got := w.Get("bench-1").Status(now); got != bench || len(w.People()) != people {
			t.Fatalf("the bench is %s, and %d people are known; want %s and %d", got, len(w.People()), bench, people)
		}
	}
	hidden, forCars := looking(1, 0), looking(1, 0)
	hidden.Camera.Depth, forCars.Sought = slices.Repeat([]float32{5}, 640*480), []string{"car"}
	for range 9 {
		w = w.With(looking(1, 180)).With(hidden).With(forCars)
	}
	want(world.StaleAfter, world.Certain, 1)
	want(world.StaleAfter+1, world.Stale, 1)
	for _, bench := range []world.Status{world.Certain, world.Uncertain, world.Gone, world.Gone} {
		w = w.With(looking(2, 0))
		want(0, bench, 1)
	}
	w = w.With(looking(3, 0))
	want(0, world.Gone, 0)
}

func TestAPoorGlimpseBearsOutNoPlaceAndStillCountsForPeople(t *testing.T) {
	glimpse := func(label string) world.Sighting {
		s := sighting(label, 5, 25)
		s.Confidence, s.Error = 0.3, 20
		return s
	}
	w := (&world.World{}).With(looking(0, 0, sighting("car", 0, 15), sighting("person", 4, 15))).With(looking(1, 0))
	w = w.With(looking(60, 0, glimpse("car"), glimpse("person")))
	if o := w.Get("car-1"); o.Status(time.Minute) != world.Stale || !o.Missed() || len(w.Objects) != 2 || w.People()[0].Last != time.Minute {
		t.Fatalf("got %+v", w.Objects)
	}
	for range 4 {
		w = w.With(looking(61, 0))
	}
	if w = w.With(looking(62, 0, glimpse("person"))); len(w.People()) != 1 || w.People()[0].ID != "person-2" {
		t.Errorf("after a glimpse near one who has gone, the people are %+v", w.People())
	}
}

func TestTheWorldIsBoundedAndForgetsPeopleLast(t *testing.T) {
	w := (&world.World{}).With(looking(0, 0, sighting("person", 0, -15)))
	for i := range 2 * world.MaxObjects {
		w = w.With(looking(float64(i), 0, sighting(fmt.Sprint("thing", i), geo.Meters(i), -50)))
	}
	if len(w.Objects) != world.MaxObjects || len(w.Scenes) != world.MaxScenes || len(w.People()) != 1 {
		t.Errorf("%d objects, %d scenes and %d people are kept", len(w.Objects), len(w.Scenes), len(w.People()))
	}
}

// BenchmarkAnHourOfFrames renders, places and merges 5 frames a second, each with a false detection under a new label.
// It reports the live heap after ten minutes and after sixty.
func BenchmarkAnHourOfFrames(b *testing.B) {
	const hertz = 5
	solid := scattered(1).Build()
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc) / 1024
	}
	for b.Loop() {
		w := &world.World{}
		for frame := range 3600 * hertz {
			heading := geo.Degrees(7 * frame).Wrap360()
			look, view := looking(float64(frame)/hertz, heading), solid.Render(scene.Eye{Up: 10, Yaw: heading.Radians(), Pitch: geo.Degrees(-30).Radians()})
			look.Camera.Depth = view.Depth
			ghost := scene.Mask{Object: scene.Object{Label: fmt.Sprint("ghost", frame)}, Bounds: image.Rect(300, 400, 310, 410)}
			for _, m := range append(view.Masks, ghost) {
				box := vision.Box{Label: m.Object.Label, X: float64(m.Bounds.Min.X), Y: float64(m.Bounds.Min.Y), Width: float64(m.Bounds.Dx()), Height: float64(m.Bounds.Dy())}
				if fix, err := look.Camera.Place(box); err == nil {
					look.Sightings = append(look.Sightings, world.Sighting{Label: box.Label, Confidence: 0.9, Fix: fix})
				}
			}
			if w = w.With(look); (frame+1)%(3000*hertz) == 600*hertz {
				b.ReportMetric(heap(), fmt.Sprintf("KiB-at-%dmin", (frame+1)/hertz/60))
			}
		}
		runtime.KeepAlive(w)
	}
}

// BenchmarkPlace is the work on a frame's five boxes after the detector.
func BenchmarkPlace(b *testing.B) {
	var shots []shot
	for _, o := range scene.Default().Objects {
		s, _ := shoot([]scene.Object{o}, 8, state.Attitude{}, -20)
		shots = append(shots, s)
	}
	w := &world.World{}
	for b.Loop() {
		look := world.Look{Camera: shots[0].camera}
		for _, s := range shots {
			fix, _ := s.camera.Place(s.box)
			look.Sightings = append(look.Sightings, world.Sighting{Label: s.box.Label, Confidence: 0.9, Fix: fix})
		}
		w = w.With(look)
	}
}
