package seeing

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/perception"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/perception/vision"
	"mavgate/internal/sim"
	"mavgate/internal/sim/scene"
)

func TestAPersonOnTheWayStopsAnyMotion(t *testing.T) {
	walker := scene.Object{Label: scene.Person, East: 1, North: 60}
	for i, tool := range []string{"goto_location", "fly_mission"} {
		rig := func(f *flighttest.Flight) perception.Rig {
			rig := f.Rig(with(), simulated.Options{})
			rig.Watch = time.Second
			return rig
		}
		rigged(t, firmwares[i], flighttest.Setup{}, rig, func(t *testing.T, f *flighttest.Flight) {
			args := map[string]string{"goto_location": "{%s}", "fly_mission": `{"waypoints": [{%s}]}`}[tool]
			f.Call(tool, args, flighttest.Point(f.Start, 0, 120, 8))
			f.Pass(3)
			f.Place(with(walker))
			near := closest(f, walker)
			f.Says(f.Wait("interrupted"), "person-1")
			if f.Wait("done"); near() < flighttest.PersonDistance || !slices.Contains(f.Alerts, "people.ahead") {
				t.Errorf("%s came within %.1f m of the person, with alerts %v", tool, near(), f.Alerts)
			}
			f.Refused("people.distance", tool, args, flighttest.Point(f.Start, 0, 120, 8))

			f.Place(with())
			f.Call("point_gimbal", `{"pitch_deg": -30}`)
			f.Pass(7)
			f.Want(f.Call("list_objects", ""), "objects.0.status", "gone")
			f.Call(tool, args, flighttest.Point(f.Start, 0, 120, 8))
		})
	}
}

func TestAnApproachGoesRoundAPersonWhoTurnsUp(t *testing.T) {
	goal, walker := scene.Object{Label: scene.Car, North: 45}, scene.Object{Label: scene.Person, East: 1, North: 28}
	aloft(t, sim.PX4, with(goal), func(t *testing.T, f *flighttest.Flight) {
		f.Call("hover_over_object", `{"object": "car"}`)
		for f.Sim.Truth().North < 3 {
			f.Pass(0.5)
		}
		f.Place(with(goal, walker))
		near := closest(f, walker)
		f.Want(f.Wait("done"), "of", "hover_over_object")
		if wantFrom(f, goal, 0, 0.8); near() < flighttest.PersonDistance {
			t.Errorf("the vehicle came within %.1f m of the person", near())
		}
	})
}

func TestAVehicleThatIsTooNearCanGetAway(t *testing.T) {
	below := scene.Object{Label: scene.Person, North: 3}
	aloft(t, sim.PX4, with(below, car), func(t *testing.T, f *flighttest.Flight) {
		f.Call("point_gimbal", `{"pitch_deg": -50}`)
		f.Want(f.Call("detect_objects", `{"labels": ["car"]}`), "objects.1", nil)
		f.Refused("people.distance", "move", `{"forward_m": 1}`)
		f.Refused("people.distance", "move", `{"up_m": -4}`)
		f.Refused("people.distance", "hover_over_object", `{"object": "person"}`)
		f.Refused("people.distance", "approach_object", `{"object": "person", "distance_m": 2}`)
		f.Fly("set_yaw", `{"heading_deg": 10}`)
		f.Fly("move", `{"up_m": 1}`)
		f.Fly("move", `{"forward_m": -1}`)
		f.Fly("hold", "")
		near := closest(f, below)
		if f.Fly("approach_object", `{"object": "car"}`); near() < 3 {
			t.Errorf("the vehicle came within %.1f m of the person", near())
		}
		f.Fly("return_to_launch", "")
	})
}

func TestAPersonWhoseSightingIsStaleStillCounts(t *testing.T) {
	aloft(t, sim.ArduPilot, scene.Default(), func(_ *testing.T, f *flighttest.Flight) {
		f.Want(f.Call("get_capabilities", ""), "guardrails.person_distance_m", 5.0)
		f.Call("detect_objects", "")
		f.Pass(40)
		f.Refused("people.distance", "hover_over_object", `{"object": "person", "height_m": 2}`)
		f.Refused("people.distance", "approach_object", `{"object": "person", "distance_m": 2}`)
		f.Says(f.Try("check_plan", `{"steps": [{"tool": "goto_offset", "arguments": {"east_m": -10, "north_m": 13, "relative_altitude_m": 4}}]}`), "people.distance")
		f.Fly("hover_over_object", `{"object": "car", "relative_altitude_m": 5}`)
		f.WantAt(f.Start, 9.8, 15, 5, 0.5)
	})
}

// aerial has the classes of a model that was trained on pictures from the air, and like a YOLO model, goes by its own names.
type aerial struct{ vision.Detector }

func (aerial) ReadsMasks()      {}
func (aerial) Labels() []string { return []string{"pedestrian", "people", "car"} }

func (d aerial) Detect(ctx context.Context, f vision.Frame, labels []string) ([]vision.Box, error) {
	boxes, err := d.Detector.Detect(ctx, f, nil)
	for i := range boxes {
		boxes[i].Label = strings.Replace(boxes[i].Label, scene.Person, "pedestrian", 1)
	}
	return slices.DeleteFunc(boxes, func(b vision.Box) bool { return len(labels) > 0 && !slices.Contains(labels, b.Label) }), err
}

func TestAPedestrianIsAPerson(t *testing.T) {
	rigged(t, sim.ArduPilot, flighttest.Setup{}, func(f *flighttest.Flight) perception.Rig {
		rig := f.Rig(scene.Default(), simulated.Options{})
		rig.Detector = aerial{rig.Detector}
		return rig
	}, func(_ *testing.T, f *flighttest.Flight) {
		f.Call("detect_objects", `{"labels": ["car"]}`)
		f.Refused("people.distance", "goto_offset", `{"east_m": -10, "north_m": 13, "relative_altitude_m": 8}`)
		f.Want(f.Call("detect_objects", `{"labels": ["person"]}`), "objects.0.id", "person-1")
	})
}
