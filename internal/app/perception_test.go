package app

import (
	"math"
	"slices"
	"testing"
	"time"

	"mavgate/internal/perception/simulated"
	"mavgate/internal/sim/scene"
)

func TestThePlainSimulatorSeesItsSceneInLockstep(t *testing.T) {
	for _, firmware := range []string{"ardupilot", "px4"} {
		k, call := assembled(t, firmware)
		fly := func(tool, args string) (r map[string]any) {
			for r = call(tool, args); r["status"] == nil || r["status"] == "running"; {
				r = call("wait", `{}`)
			}
			return r
		}
		call("wait", `{"seconds": 3}`)
		fly("takeoff", `{"altitude_m": 8, "arm": true, "confirm": true}`)
		if looks := k.Eyes().Of("").World().Scenes; len(looks) > 0 {
			t.Errorf("%s: %d pictures were taken unasked", firmware, len(looks))
		}
		r := call("detect_objects", `{}`)
		for _, want := range scene.Default().Objects {
			if !slices.ContainsFunc(r["objects"].([]any), func(v any) bool {
				o := v.(map[string]any)
				// On PX4 the launch point and the vehicle's place each have an error of their own.
				return o["label"] == want.Label && o["depth_valid"] == true && math.Hypot(o["east_m"].(float64)-float64(want.East), o["north_m"].(float64)-float64(want.North)) < 1.2
			}) || r["detector"] != simulated.DetectorName {
				t.Errorf("%s: the %s is not in %v", firmware, want.Label, r)
			}
		}

		r = fly("hover_over_object", `{"object": "car"}`)
		if at := k.Sims[0].Truth(); r["status"] != "done" || math.Hypot(float64(at.East)-9.8, float64(at.North)-15) > 1 || at.Time > 2*time.Minute {
			t.Errorf("%s: got %v, with the vehicle at %+v", firmware, r, at)
		}
		fly("land", `{}`)
		if at := k.Sims[0].Truth(); !at.Crashed || at.Struck != scene.Car || at.Height > 1.5 {
			t.Errorf("%s: a landing on the car ended as %+v", firmware, at)
		}
	}
}
