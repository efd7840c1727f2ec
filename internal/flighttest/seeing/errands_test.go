package seeing

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/fence"
	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/perception/vision"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/sim/scene"
	"mavgate/internal/transport"
)

var car = scene.Object{Label: scene.Car, East: 5, North: 18, Heading: 70}

func TestAnyOrderEndsASearchAtOnce(t *testing.T) {
	for name, end := range map[string]func(*flighttest.Flight){
		"hold":   func(f *flighttest.Flight) { f.Fly("hold", "") },
		"land":   func(f *flighttest.Flight) { f.Fly("land", "") },
		"return": func(f *flighttest.Flight) { f.Fly("return_to_launch", "") },
		"goto": func(f *flighttest.Flight) {
			f.Fly("goto_offset", `{"east_m": 5, "north_m": 0, "relative_altitude_m": 8}`)
		},
		"the operator": func(f *flighttest.Flight) {
			if _, err := f.Gate.Stop(f.T.Context(), "", action.Hold{}); err != nil {
				f.T.Fatal(err)
			}
			f.Want(f.Wait("interrupted"), "of", "search_for_object")
			f.Wait("done")
		},
		"the pilot": func(f *flighttest.Flight) {
			if err := f.Sim.PilotMode("LOITER"); err != nil {
				f.T.Fatal(err)
			}
			f.Want(f.Wait("interrupted"), "of", "search_for_object")
		},
	} {
		t.Run(name, func(t *testing.T) {
			aloft(t, sim.ArduPilot, with(), func(_ *testing.T, f *flighttest.Flight) {
				f.Call("search_for_object", `{"label": "car", "east_m": 0, "north_m": 100, "radius_m": 10}`)
				f.Want(f.Call("wait", `{"seconds": 4}`), "order_status", "running")
				end(f)
				f.Quietly(func() { f.Pass(10) })
			})
		})
	}
}

func TestAHoldDropsASearchThatWaitsForTheClimb(t *testing.T) {
	flighttest.On(t, sim.PX4, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		f.Fit(f.Rig(with(), simulated.Options{}))
		f.Refused("state.not_flying", "hover_over_object", `{"object": "car"}`)
		f.Call("takeoff", `{"altitude_m": 20, "confirm": true, "arm": true}`)
		dropped := make(chan flighttest.Result)
		go func() { dropped <- f.Send("search_for_object", `{"label": "car"}`) }()
		f.Pass(5)
		f.Fly("hold", "")
		f.Want(<-dropped, "rule", "command.superseded")
		f.Quietly(func() { f.Pass(5) })
	})
}

func TestASearchKeepsToTheFenceInItsCallersNameOnALossyLink(t *testing.T) {
	far := scene.Object{Label: scene.Bench, East: -8, North: 48}
	setup := flighttest.Setup{Sim: sim.Config{Faults: transport.Faults{Loss: 0.1, Seed: 3}}}
	rig := func(f *flighttest.Flight) perception.Rig {
		return f.Rig(with(far), simulated.Options{Misses: 0.2, Noise: 1, Seed: 1})
	}
	rigged(t, sim.PX4, setup, rig, func(t *testing.T, f *flighttest.Flight) {
		zones, _ := fence.New([]fence.Zone{{Name: "mast", Centre: f.Start.At.Offset(-3, 20), Radius: 8}})
		if err := f.Gate.ApproveEnvelope("", gate.Envelope{Zones: zones, Duration: time.Hour}); err != nil {
			t.Fatal(err)
		}
		mast := closest(f, scene.Object{East: -3, North: 20})
		f.Refused("geofence.radius", "search_for_object", `{"label": "bench", "east_m": 900, "north_m": 0}`)
		f.Refused("altitude.max", "search_for_object", `{"label": "bench", "relative_altitude_m": 90}`)
		f.Fly("search_for_object", `{"label": "bench", "east_m": 0, "north_m": 55, "radius_m": 15}`)
		f.Fly("hover_over_object", `{"object": "the bench"}`)
		if wantFrom(f, far, 0, 1); mast() < 8 {
			t.Errorf("the vehicle came within %.1f m of the mast", mast())
		}
		legs := 0
		for r, err := range audit.Entries(filepath.Join(f.StateDir, "audit")) {
			if err != nil {
				t.Fatal(err)
			}
			if r.Kind == "intent" && r.Action == "goto_location" {
				if legs++; r.Caller == gate.Self || !strings.HasSuffix(r.Tool, "_object") {
					t.Errorf("a leg was recorded as %s's %q", r.Caller, r.Tool)
				}
			}
		}
		if legs < 3 {
			t.Errorf("%d legs were recorded", legs)
		}
	})
}

func TestNotFoundTellsWhatWasCovered(t *testing.T) {
	setup := flighttest.Setup{Limits: func(l *safety.Limits) { l.Radius = 12 }}
	rig := func(f *flighttest.Flight) perception.Rig { return f.Rig(with(), simulated.Options{}) }
	rigged(t, sim.ArduPilot, setup, rig, func(_ *testing.T, f *flighttest.Flight) {
		f.Call("search_for_object", `{"label": "car", "radius_m": 15}`)
		f.Says(f.Wait("failed"), "not found", "covered 100%", "707 m²")
		// The reach is 24 m, and the fence keeps the vehicle within 10 m: a disc of at most 34 m in one of 100.
		f.Call("search_for_object", `{"label": "car", "radius_m": 100}`)
		f.Says(f.Wait("failed"), "not found", "covered 5%", "geofence")
	})
}

func TestAnObjectThatIsGoneIsNotFlownAt(t *testing.T) {
	aloft(t, sim.PX4, with(car), func(t *testing.T, f *flighttest.Flight) {
		f.Refused("object.unknown", "hover_over_object", `{"object": "bench"}`)
		f.Refused("object.too_close", "approach_object", `{"object": "car", "distance_m": 1, "relative_altitude_m": 1}`)
		f.Fly("set_yaw", `{"heading_deg": 180}`)
		f.Pass(31)
		f.Want(f.Call("list_objects", `{"label": "car"}`), "objects.0.status", "stale")
		f.Place(with())
		near := closest(f, car)
		f.Call("hover_over_object", `{"object": "car"}`)
		if f.Says(f.Wait("failed"), "no longer there"); near() < 10 {
			t.Errorf("the vehicle came within %.1f m of where the car was", near())
		}

		moved := car
		moved.East += 3
		f.Place(with(moved))
		f.Pass(2)
		f.Want(f.Fly("hover_over_object", `{"object": "red car"}`), "object", "car-1")
		wantFrom(f, moved, 0, 0.8)
	})
}

func TestAnUncertainObjectGetsASecondLookFromAnotherPlace(t *testing.T) {
	for _, c := range []struct {
		confidence float64
		status     string
	}{{0.45, "done"}, {0.3, "failed"}} {
		rig := func(f *flighttest.Flight) perception.Rig {
			rig := f.Rig(with(car), simulated.Options{})
			rig.Detector = &meddling{Detector: rig.Detector, change: func(boxes []vision.Box) ([]vision.Box, error) {
				for i := range boxes {
					boxes[i].Confidence = c.confidence
				}
				return boxes, nil
			}}
			return rig
		}
		rigged(t, sim.ArduPilot, flighttest.Setup{}, rig, func(t *testing.T, f *flighttest.Flight) {
			for range 3 {
				f.Want(f.Call("detect_objects", ""), "objects.0.status", "uncertain")
			}
			near := closest(f, car)
			f.Call("hover_over_object", `{"object": "car"}`)
			f.Says(f.Call("wait", `{"seconds": 3}`), "second look")
			if r := f.Wait(c.status); c.status == "done" {
				wantFrom(f, car, 0, 0.5)
			} else if f.Says(r, "still uncertain"); near() < 10 || f.Sim.Truth().FromHome < 5 {
				t.Errorf("the vehicle came within %.1f m of the car, and is %.1f m from the pad", near(), f.Sim.Truth().FromHome)
			}
		})
	}
}

func TestAFixedCameraWithNoDepthWillDo(t *testing.T) {
	behind := scene.Object{Label: scene.Car, East: -9, North: -14}
	setup := flighttest.Setup{Sim: sim.Config{Without: []string{"gimbal"}, Wind: sim.Wind{Speed: 5, From: 270, Gust: 1}}}
	rig := func(f *flighttest.Flight) perception.Rig {
		return f.Rig(with(behind), simulated.Options{Fixed: true, NoDepth: true})
	}
	rigged(t, sim.PX4, setup, rig, func(_ *testing.T, f *flighttest.Flight) {
		f.Says(f.Fly("search_for_object", `{"label": "car"}`), "level ground")
		f.Says(f.Call("detect_objects", ""), `"depth_valid":false`, "meets the ground")
		f.Says(f.Fly("hover_over_object", `{"object": "car"}`), "from above", "may have moved")
		wantFrom(f, behind, 0, 1.2)
	})
}

func TestALowApproachClimbsOverWhatIsKnown(t *testing.T) {
	light, hydrant := scene.Object{Label: scene.TrafficLight, North: 10}, scene.Object{Label: scene.FireHydrant, East: 1, North: 20}
	aloft(t, sim.ArduPilot, with(light, hydrant), func(_ *testing.T, f *flighttest.Flight) {
		f.Fly("goto_offset", `{"east_m": 0, "north_m": 0, "relative_altitude_m": 2.5}`)
		f.Fly("approach_object", `{"object": "hydrant"}`)
		f.WantAt(f.Start, 0.85, 16.8, 2.5, 0.5)
	})
}

func TestAnApproachCountsFromTheNearSide(t *testing.T) {
	for _, heading := range []geo.Degrees{0, 50, 90} {
		parked := scene.Object{Label: scene.Car, North: 18, Heading: heading}
		aloft(t, sim.ArduPilot, with(parked), func(t *testing.T, f *flighttest.Flight) {
			if o := objectsOf(f, f.Call("detect_objects", ""))[0]; geo.Abs(o.Length-4.4) > 0.4 || geo.Abs(o.Width-1.8) > 0.3 || geo.Abs(o.Height-1.5) > 0.2 {
				t.Errorf("the car is %g by %g m, and %g m tall", o.Length, o.Width, o.Height)
			}
			f.Says(f.Fly("approach_object", `{"object": "car", "distance_m": 1.5, "relative_altitude_m": 4}`), "near side")
			wantGap(f, parked, 1.5, 0.4)
		})
	}
}

func TestAVisitToWhatHasLeftIsNotDone(t *testing.T) {
	for _, c := range []struct {
		tool, doing string
		quick       bool
	}{{"approach_object", "flying to", false}, {"circle_object", "circling", false}, {"circle_object", "circling", true}} {
		rigged(t, sim.ArduPilot, flighttest.Setup{}, func(f *flighttest.Flight) perception.Rig {
			rig := f.Rig(with(car), simulated.Options{})
			rig.Quick = c.quick
			return rig
		}, func(_ *testing.T, f *flighttest.Flight) {
			f.Call(c.tool, `{"object": "car"}`)
			for !strings.Contains(f.Call("wait", `{"seconds": 1}`).Text, c.doing) || f.Sim.Truth().FromHome < 3 {
				f.Want(f.Call("wait", `{"seconds": 0.1}`), "order_status", "running")
			}
			f.Place(with())
			f.Says(f.Wait("failed"), "no longer there")
		})
	}
}

func TestASlowLookHoldsUpNoOrder(t *testing.T) {
	faulty(t, func(t *testing.T, f *flighttest.Flight, _ *failing, detector *meddling) {
		var answer chan struct{}
		detector.change = func(boxes []vision.Box) ([]vision.Box, error) { <-answer; return boxes, nil }
		looking := func(label string, meanwhile func()) flighttest.Result {
			result := make(chan flighttest.Result)
			answer = make(chan struct{})
			go func() { result <- f.Send("approach_object", `{"object": %q}`, label) }()
			time.Sleep(2 * time.Second)
			meanwhile()
			close(answer)
			return <-result
		}
		f.Want(looking("car", func() { f.Call("move", `{"forward_m": -2}`) }), "rule", "command.superseded")
		f.Wait("done")
		f.Want(looking("bench", func() { f.Call("hold", "") }), "rule", "command.superseded")
		f.Wait("done")

		f.Fly("goto_offset", `{"east_m": 0, "north_m": -40, "relative_altitude_m": 8}`)
		zones, _ := fence.New([]fence.Zone{{Name: "mast", Centre: f.Start.At.Offset(0, -20), Radius: 5}})
		if err := f.Gate.ApproveEnvelope("", gate.Envelope{Zones: zones, Duration: time.Hour}); err != nil {
			t.Fatal(err)
		}
		f.Call("return_to_launch", "")
		f.Want(looking("bench", func() {
			if time.Sleep(36 * time.Second); f.Sim.Truth().FromHome > 5 {
				t.Errorf("the return round the mast stalled %.0f m from home", f.Sim.Truth().FromHome)
			}
		}), "rule", "object.unknown")
	})
}
