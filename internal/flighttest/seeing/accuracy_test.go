package seeing

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/perception/vision"
	"mavgate/internal/sim"
	"mavgate/internal/sim/scene"
)

// tally is the errors of placed objects.
type tally struct {
	errors []geo.Meters
	// understated counts those that were greater than their error_m.
	understated int
}

// add notes how far an object's latitude and longitude are from the truth.
func (e *tally) add(f *flighttest.Flight, s *scene.Scene, o perception.Object) {
	truth := s.Objects[slices.IndexFunc(s.Objects, func(t scene.Object) bool { return t.Label == o.Label })]
	off := f.Start.At.Offset(truth.East, truth.North).Distance(geo.LatLon{Lat: *o.Lat, Lon: *o.Lon})
	if e.errors = append(e.errors, off); off > *o.Error {
		e.understated++
	}
}

func (e *tally) at(share float64) geo.Meters {
	slices.Sort(e.errors)
	return e.errors[int(share*float64(len(e.errors)-1))]
}

func (e *tally) String() string {
	median := e.at(0.5)
	near, _ := slices.BinarySearch(e.errors, 0.5)
	return fmt.Sprintf("%d placings: median %.2f m, 95%% %.2f m, worst %.2f m; %d within 0.5 m; %d beyond their error_m",
		len(e.errors), median, e.at(0.95), e.at(1), near, e.understated)
}

// placings are the errors of surveys.
type placings struct {
	// first is of the first whole sighting of each object, and merged of what is known at the end.
	first, merged tally
	// autopilot is the error of the position that the vehicle reported at each first sighting, and ours what is left without that.
	autopilot, ours tally
}

// survey turns to each object in turn, three times round.
func (p *placings) survey(t *testing.T, firmware sim.Firmware, seed uint64, o simulated.Options) {
	s := scattered(seed)
	var east, north geo.Meters
	rig := func(f *flighttest.Flight) perception.Rig {
		rig := f.Rig(s, o)
		rig.Camera = &failing{rig.Camera, func(context.Context, *vision.Frame) error {
			east, north = f.Gate.Views()[0].Snapshot().Position.Value.At.To(f.Sim.Truth().Position)
			return nil
		}}
		return rig
	}
	rigged(t, firmware, flighttest.Setup{Sim: sim.Config{Seed: seed}}, rig, func(t *testing.T, f *flighttest.Flight) {
		f.Call("point_gimbal", `{"pitch_deg": -25}`)
		placed := map[string]bool{}
		for turn := range 18 {
			for _, seen := range objectsOf(f, f.Call("detect_objects", "")) {
				if seen.Problem == "" && !placed[seen.Label] {
					placed[seen.Label] = true
					p.first.add(f, s, seen)
					corrected := geo.LatLon{Lat: *seen.Lat, Lon: *seen.Lon}.Offset(east, north)
					seen.Lat, seen.Lon = &corrected.Lat, &corrected.Lon
					p.ours.add(f, s, seen)
					p.autopilot.errors = append(p.autopilot.errors, geo.Hypot(east, north))
				}
			}
			f.Fly("set_yaw", `{"heading_deg": %d}`, (turn+1)*60%360)
		}
		known := objectsOf(f, f.Call("list_objects", ""))
		if len(known) != len(s.Objects) || len(placed) != len(s.Objects) {
			t.Fatalf("seed %d: %d objects are known and %d were seen whole; want each of the %d once", seed, len(known), len(placed), len(s.Objects))
		}
		for _, k := range known {
			if p.merged.add(f, s, k); k.DepthValid == o.NoDepth {
				t.Errorf("seed %d: depth_valid is %v for the %s", seed, k.DepthValid, k.Label)
			}
		}
	})
}

func TestObjectsArePlaced(t *testing.T) {
	for _, firmware := range firmwares {
		for _, noDepth := range []bool{false, true} {
			var p placings
			for seed := range uint64(*scenes) {
				p.survey(t, firmware, seed+1, simulated.Options{NoDepth: noDepth})
			}
			t.Logf("RESULT %s, depth %v\n    RESULT one look:  %s\n    RESULT autopilot: %s\n    RESULT ours:      %s\n    RESULT merged:    %s",
				firmware, !noDepth, &p.first, &p.autopilot, &p.ours, &p.merged)
			limit := map[bool]geo.Meters{false: 0.5, true: 1.5}[noDepth]
			if p.merged.at(1) > limit || p.merged.understated > len(p.merged.errors)/20 {
				t.Errorf("%s: %s; want all within %g m", firmware, &p.merged, limit)
			}
			if !noDepth && p.ours.at(1) > limit/2 {
				t.Errorf("%s, without the autopilot's own error: %s; want all within %g m", firmware, &p.ours, limit/2)
			}
		}
	}
}

func TestEachClassIsFoundAndApproachedAndAnAbsentOneIsNot(t *testing.T) {
	for i, firmware := range firmwares {
		for n := range *scenes {
			s := scattered(uint64(100 + 2*n + i))
			aloft(t, firmware, s, func(t *testing.T, f *flighttest.Flight) {
				person := closest(f, s.Objects[0])
				for _, o := range s.Objects {
					id := f.Fly("search_for_object", `{"label": %q}`, o.Label).Get("object")
					f.Want(f.Fly("approach_object", `{"object": %q}`, id), "object", id)
					if o.Label == scene.Person {
						wantFrom(f, o, 6.2, 1)
					} else {
						wantGap(f, o, 3, 1)
					}
				}
				f.Call("search_for_object", `{"label": "bicycle", "radius_m": 20}`)
				f.Says(f.Wait("failed"), "not found", "within 20 m", "covered", simulated.DetectorName)
				if known := objectsOf(f, f.Call("list_objects", "")); person() < flighttest.PersonDistance || len(known) != len(s.Objects) {
					t.Errorf("the vehicle came within %.1f m of the person, and knows %d objects", person(), len(known))
				}
			})
		}
	}
}

func TestAPictureIsPairedWithThePoseOfItsMoment(t *testing.T) {
	s := with(scene.Object{Label: scene.FireHydrant, East: 4, North: 30})
	for name, rig := range map[string]func(*flighttest.Flight) perception.Rig{
		"on a gimbal": func(f *flighttest.Flight) perception.Rig { return f.Rig(s, simulated.Options{}) },
		"fixed":       func(f *flighttest.Flight) perception.Rig { return f.Rig(s, simulated.Options{Fixed: true}) },
		"delayed, by the host's clock": func(f *flighttest.Flight) perception.Rig {
			rig := f.Rig(s, simulated.Options{})
			rig.Camera, rig.Detector = delayed{rig.Camera}, hostTimed{rig.Detector}
			return rig
		},
	} {
		setup := flighttest.Setup{Sim: sim.Config{Speed: 2}}
		if name == "fixed" {
			setup.Sim.Without = []string{"gimbal"}
		}
		rigged(t, sim.ArduPilot, setup, rig, func(t *testing.T, f *flighttest.Flight) {
			f.Try("point_gimbal", `{"pitch_deg": -40}`)
			f.Call("goto_offset", `{"east_m": 0, "north_m": 100, "relative_altitude_m": 8, "yaw_deg": 20}`)
			for f.Sim.Truth().North < 16 {
				f.Pass(0.2)
			}
			var e tally
			speed := f.Sim.Truth().GroundSpeed
			// At this speed, the report before the picture and the one after it are each about a metre out.
			if e.add(f, s, objectsOf(f, f.Call("detect_objects", ""))[0]); speed < 7 || e.at(1) > 0.25 {
				t.Errorf("%s, at %.1f m/s: %s", name, speed, &e)
			}
		})
	}
}

// A vehicle leans into a wind, and the servos that make up for that report it in their angles.
func TestAGimbalsAnglesAreReadByItsKind(t *testing.T) {
	s := with(scene.Object{Label: scene.FireHydrant, East: 9, North: 14})
	for _, c := range []struct {
		firmware sim.Firmware
		setting  string
		value    float64
	}{{sim.ArduPilot, "MNT1_TYPE", 1}, {sim.ArduPilot, "MNT1_TYPE", 7}, {sim.PX4, "MNT_DO_STAB", 1}, {sim.PX4, "MNT_DO_STAB", 2}} {
		setup := flighttest.Setup{Sim: sim.Config{Wind: sim.Wind{Speed: 8, From: 45}, Params: map[string]float64{c.setting: c.value}}}
		rig := func(f *flighttest.Flight) perception.Rig { return f.Rig(s, simulated.Options{}) }
		rigged(t, c.firmware, setup, rig, func(t *testing.T, f *flighttest.Flight) {
			f.Call("point_gimbal", `{"pitch_deg": -30, "yaw_deg": 20}`)
			f.Pass(2)
			_, eye, _ := f.Sim.Sight()
			if rolls := geo.Abs(geo.FromRadians(eye.Roll)) > 1; rolls != (c.value == 1) {
				t.Errorf("%+v: the picture's roll is %.3f", c, eye.Roll)
			}
			var e tally
			if e.add(f, s, objectsOf(f, f.Call("detect_objects", ""))[0]); e.at(1) > 0.6 {
				t.Errorf("%+v: %s", c, &e)
			}
		})
	}
}
