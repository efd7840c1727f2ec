package seeing

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/perception/vision"
	"mavgate/internal/perception/world"
	"mavgate/internal/sim"
	"mavgate/internal/sim/scene"
	"mavgate/internal/state"
)

// groundTrained is a rig whose detector loses its one object from more than 45° above.
type groundTrained struct {
	slow, noDepth bool
	// lucky has it know the object all the same, in one such picture of four.
	lucky bool
}

func (g groundTrained) on(o scene.Object) func(*flighttest.Flight) perception.Rig {
	return func(f *flighttest.Flight) perception.Rig {
		rig, steep := f.Rig(with(o), simulated.Options{NoDepth: g.noDepth}), 0
		rig.Quick, rig.Detector = !g.slow, &meddling{rig.Detector, func(boxes []vision.Box) ([]vision.Box, error) {
			if t := f.Sim.Truth(); t.Height > from(t, o) {
				if steep++; !g.lucky || steep%4 != 0 {
					return nil, nil
				}
			}
			return boxes, nil
		}}
		return rig
	}
}

func TestAHoverNeedsNoSightingFromAbove(t *testing.T) {
	far := scene.Object{Label: scene.Car, East: 5, North: 40, Heading: 70}
	for i, g := range []groundTrained{{}, {noDepth: true}, {slow: true, noDepth: true}, {slow: true}} {
		t.Run(fmt.Sprintf("%+v", g), func(t *testing.T) {
			rigged(t, firmwares[i%2], flighttest.Setup{}, g.on(far), func(t *testing.T, f *flighttest.Flight) {
				f.Says(f.Fly("hover_over_object", `{"object": "car"}`), "not seen from above", "may have moved")
				wantFrom(f, far, 0, 1.2)
				o := objectsOf(f, f.Call("list_objects", ""))[0]
				if away := geo.Hypot(*o.SeenFrom.East-far.East, *o.SeenFrom.North-far.North); o.Status != world.Certain || o.Age > 15 || away > 20 {
					t.Errorf("the car is %s, and was seen %g s ago from %.0f m; want a sighting just before the last leg", o.Status, o.Age, away)
				}
			})
		})
	}
}

func TestAVisitFromAboveBacksOffToLook(t *testing.T) {
	rigged(t, sim.ArduPilot, flighttest.Setup{}, groundTrained{noDepth: true}.on(car), func(_ *testing.T, f *flighttest.Flight) {
		f.Says(f.Fly("approach_object", `{"object": "car", "distance_m": 1}`), "not seen from above")
		f.Fly("hover_over_object", `{"object": "car", "relative_altitude_m": 20}`)
		f.Pass(31)
		f.Says(f.Fly("hover_over_object", `{"object": "car", "height_m": 5}`), "not seen from above")
		wantFrom(f, car, 0, 0.8)
		// The car is still certain, but a sighting from an earlier order does not do.
		f.Place(with())
		f.Call("hover_over_object", `{"object": "car"}`)
		f.Says(f.Wait("failed"), "was not flown at")
	})
}

func TestALuckySightingFromAboveDoesNotLoseTheObject(t *testing.T) {
	rigged(t, sim.ArduPilot, flighttest.Setup{}, groundTrained{noDepth: true, lucky: true}.on(car), func(_ *testing.T, f *flighttest.Flight) {
		f.Fly("hover_over_object", `{"object": "car"}`)
		for range 8 {
			f.Call("detect_objects", "")
			f.Want(f.Call("list_objects", ""), "objects.0.status", "certain")
		}
	})
}

func TestDepthShowsFromAboveThatAnObjectHasLeft(t *testing.T) {
	rigged(t, sim.PX4, flighttest.Setup{}, groundTrained{}.on(car), func(_ *testing.T, f *flighttest.Flight) {
		f.Call("hover_over_object", `{"object": "car"}`)
		for from(f.Sim.Truth(), car) > 6 {
			f.Pass(0.2)
		}
		f.Place(with())
		f.Says(f.Wait("failed"), "no longer there")
	})
}

func TestAHoverOverWhatIsSeenFromAboveHasNoCaveat(t *testing.T) {
	aloft(t, sim.ArduPilot, with(car), func(t *testing.T, f *flighttest.Flight) {
		if r := f.Fly("hover_over_object", `{"object": "car"}`); strings.Contains(r.Text, "may have moved") {
			t.Errorf("got %s", r.Text)
		}
		// From so near, the picture's edge cuts it.
		f.Says(f.Fly("hover_over_object", `{"object": "car", "height_m": 1.5}`), "only glimpsed")
	})
}

func TestAPersonWhoIsNotRecognisedFromAboveStillCounts(t *testing.T) {
	w := (&world.World{}).With(looking(0, 0, sighting("person", 0, 20)))
	above := looking(1, 0)
	above.Camera.LatLon = pad.Offset(0, 13)
	if !above.Camera.Shows(w.Objects[0].Point, 0) {
		t.Fatal("the person is not in view")
	}
	for range 9 {
		w = w.With(above)
	}
	if len(w.People()) != 1 || w.Objects[0].Status(time.Second) != world.Certain {
		t.Errorf("got %+v", w.Objects)
	}
}

func TestOnlyEmptyGroundIsBare(t *testing.T) {
	for _, o := range scene.Default().Objects {
		o.East, o.North = 0, 0
		_, _, tall := o.Size()
		for _, height := range []float64{float64(tall) + 3, 15} {
			there, _ := shoot([]scene.Object{o}, height, state.Attitude{}, -90)
			var e tally
			fix := there.tally(t, &e)
			fix.LatLon = fix.Offset(fix.Error/2, fix.Error/2)
			ground := with().Build().Render(scene.Eye{Up: height}.Leaning(0, 0, geo.Degrees(-90).Radians())).Depth
			black := slices.Clone(ground)
			for i, d := range there.camera.Depth {
				if d != ground[i] {
					black[i] = 0
				}
			}
			for name, depth := range map[string][]float32{"it": there.camera.Depth, "holes in its place": black, "no depth": nil, "the ground": ground} {
				camera := *there.camera
				if camera.Depth = depth; camera.Bare(&fix) != (name == "the ground") {
					t.Errorf("the %s from %.1f m: bare is %v with %s", o.Label, height, camera.Bare(&fix), name)
				}
			}
		}
	}
}
