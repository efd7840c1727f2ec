package seeing

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/sim"
	"mavgate/internal/sim/scene"
)

var scenes = flag.Int("scenes", 1, "how many seeded scenes to fly on each personality")

var firmwares = []sim.Firmware{sim.ArduPilot, sim.PX4}

func with(objects ...scene.Object) *scene.Scene { return &scene.Scene{Objects: objects} }

// scattered has one of each class, 12 to 20 m from the pad on any bearing, and at least 8 m from each other.
func scattered(seed uint64) *scene.Scene {
	const nearest, furthest, sector, play = 12, 20, 72, 30
	r, s := rand.New(rand.NewPCG(seed, 0)), scene.Default()
	first := r.Float64() * 360
	for slot, i := range r.Perm(len(s.Objects)) {
		away, bearing := nearest+r.Float64()*(furthest-nearest), geo.Degrees(first+float64(slot)*sector+r.Float64()*play)
		sin, cos := math.Sincos(bearing.Radians())
		o := &s.Objects[i]
		o.East, o.North, o.Heading = geo.Meters(away*sin), geo.Meters(away*cos), geo.Degrees(r.Float64()*360)
	}
	return s
}

// aloft runs a test 8 m above the pad, with the nose north.
func aloft(t *testing.T, firmware sim.Firmware, s *scene.Scene, test func(*testing.T, *flighttest.Flight)) {
	rigged(t, firmware, flighttest.Setup{}, func(f *flighttest.Flight) perception.Rig { return f.Rig(s, simulated.Options{}) }, test)
}

func rigged(t *testing.T, firmware sim.Firmware, setup flighttest.Setup, rig func(*flighttest.Flight) perception.Rig, test func(*testing.T, *flighttest.Flight)) {
	flighttest.On(t, firmware, setup, func(t *testing.T, f *flighttest.Flight) {
		f.Fit(rig(f))
		f.Launch(8)
		test(t, f)
	})
}

func objectsOf(f *flighttest.Flight, r flighttest.Result) []perception.Object {
	var list struct{ Objects []perception.Object }
	if err := json.Unmarshal([]byte(r.Text), &list); err != nil {
		f.T.Fatal(err)
	}
	return list.Objects
}

// from is the vehicle's true distance from an object, over the ground.
func from(t sim.Truth, o scene.Object) geo.Meters { return geo.Hypot(t.East-o.East, t.North-o.North) }

// closest gives the least that distance has been since the call.
func closest(f *flighttest.Flight, o scene.Object) func() geo.Meters {
	var least atomic.Pointer[geo.Meters]
	least.Store(new(from(f.Sim.Truth(), o)))
	f.Sim.Watch(func(t sim.Truth) {
		if d := from(t, o); d < *least.Load() {
			least.Store(new(d))
		}
	})
	return func() geo.Meters { return *least.Load() }
}

func wantFrom(f *flighttest.Flight, o scene.Object, want, within geo.Meters) {
	f.T.Helper()
	if got := from(f.Sim.Truth(), o); geo.Abs(got-want) > within {
		f.T.Fatalf("the vehicle is %.2f m from the %s; want %g within %g", got, o.Label, want, within)
	}
}

// wantGap checks the vehicle's true distance from an object's near side.
func wantGap(f *flighttest.Flight, o scene.Object, want, within geo.Meters) {
	f.T.Helper()
	size := map[string][2]geo.Meters{scene.Car: {4.4, 1.8}, scene.Bench: {1.7, 0.6}}[o.Label]
	t := f.Sim.Truth()
	sin, cos := math.Sincos(o.Heading.Radians())
	east, north := float64(t.East-o.East), float64(t.North-o.North)
	along, across := geo.Meters(math.Abs(east*sin+north*cos)), geo.Meters(math.Abs(east*cos-north*sin))
	if got := geo.Hypot(max(along-size[0]/2, 0), max(across-size[1]/2, 0)); geo.Abs(got-want) > within {
		f.T.Fatalf("the vehicle is %.2f m from the side of the %s; want %g within %g", got, o.Label, want, within)
	}
}
