package app

import (
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/llm/llmtest"
	"mavgate/internal/perception"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/perception/vision"
	"mavgate/internal/sim/scene"
)

// Between two calls the simulator flies by the clock. In virtual time the host's speed cannot choose the noise that a look meets.
func TestThePlainSimulatorSeesItsSceneInLockstep(t *testing.T) {
	for _, firmware := range []string{"ardupilot", "px4"} {
		synctest.Test(t, func(t *testing.T) {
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
		})
	}
}

func TestAVisionModelSeesThroughTheWholeStack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// A box round the middle of the picture, where a camera that is 30° down from 8 m meets the ground 14 m ahead.
		server := llmtest.NewServer(t, "anthropic", llmtest.Sequence(llmtest.Say(
			`{"objects":[{"label":"red kayak","x_min":480,"y_min":480,"x_max":520,"y_max":510,"confidence":0.8}]}`)))
		settings := simSettings(t, "ardupilot")
		settings.Camera.Detector.Model = server.Config()
		_, call := assembledFrom(t, settings)
		call("wait", `{"seconds": 3}`)
		call("takeoff", `{"altitude_m": 8, "arm": true, "confirm": true}`)
		call("wait", `{}`)
		call("point_gimbal", `{"pitch_deg": -30}`)
		call("wait", `{"seconds": 1}`)
		r := call("detect_objects", `{"labels": ["Red Kayak"]}`)
		if o := r["objects"].([]any)[0].(map[string]any); o["id"] != "red-kayak-1" || math.Abs(o["north_m"].(float64)-14) > 1.5 || r["detector"] != "anthropic/model" {
			t.Errorf("got %v", r)
		}
		if asked := server.Requests(); len(asked) != 1 || asked[0].Last().Text != `["red kayak","person"]` || len(asked[0].Last().Images) != 1 {
			t.Errorf("the model had %d requests; want one, with a picture and both labels", len(asked))
		}
	})
}

// classes is a detector that is never run.
type classes struct {
	vision.Detector
	names []string
}

func (classes) Name() string       { return "cattle.onnx" }
func (c classes) Labels() []string { return c.names }

func TestADetectorThatKnowsNoPeopleIsNotTakenToWatchForThem(t *testing.T) {
	var log strings.Builder
	k := &Stack{settings: simSettings(t, "px4"), log: slog.New(slog.NewTextHandler(&log, nil))}
	careful := func(names ...string) (perception.Rig, error) {
		return k.careful(perception.Rig{Detector: classes{names: names}}, true)
	}
	if rig, err := careful("cow", "pedestrian"); err != nil || rig.PersonDistance != 5 || log.Len() > 0 {
		t.Errorf("with pedestrians: %+v, %v, %s", rig, err, &log)
	}
	if rig, err := careful("cow"); err != nil || rig.PersonDistance != 0 || !strings.Contains(log.String(), "no distance is kept") {
		t.Errorf("by default: %+v, %v, %s", rig, err, &log)
	}
	k.settings.Perception.DistanceGiven = true
	if _, err := careful("cow"); err == nil || !strings.Contains(err.Error(), "--detector-labels") {
		t.Errorf("with a distance given: %v", err)
	}
}
