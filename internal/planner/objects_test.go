package planner

import (
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/harness"
	"mavgate/internal/llm/llmtest"
	"mavgate/internal/perception"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/sim"
	"mavgate/internal/sim/scene"
	"mavgate/internal/tools"
)

const launchToSee = `takeoff {"altitude_m": 8, "arm": true, "confirm": true}`

// sighted is a flight with a camera, and a car behind it.
func sighted(t *testing.T, firmware sim.Firmware, test func(*rig)) {
	flighttest.On(t, firmware, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		eyes, yard := &perception.Eyes{}, &scene.Scene{Objects: []scene.Object{{Label: scene.Car, East: 12, North: -10}}}
		if err := eyes.Fit(f.Gate, "", f.Rig(yard, simulated.Options{})); err != nil {
			t.Fatal(err)
		}
		test(newRig(t, f, tools.Options{Eyes: eyes}))
	})
}

func TestAStepNamesWhatAnEarlierOneFinds(t *testing.T) {
	for _, firmware := range []sim.Firmware{sim.ArduPilot, sim.PX4} {
		sighted(t, firmware, func(r *rig) {
			const search = `search_for_object {"label": "car"}`
			r.Quietly(func() {
				r.ends(r.execute(launchToSee, search, `goto_offset {"east_m": 0, "north_m": 300, "relative_altitude_m": 8}`), harness.Failed, "step 3", "geofence.radius")
				r.ends(r.execute(launchToSee, `hover_over_object {"object": "person"}`), harness.Failed, "people.distance")
				r.ends(r.execute(search), harness.Failed, "state.not_flying")
			})
			r.ends(r.fly(Options{}, answer(launchToSee, search, `hover_over_object {"object": "car"}`)), harness.Finished)
			r.WantAt(r.Start, 12, -10, 8, 1.5)
			r.noted("checked only in part", "step 2, 3")
			for _, e := range r.events {
				if e.Kind == harness.Called && e.Tool == "hover_over_object" {
					holds(t, string(e.Arguments), `"car-1"`)
				}
			}

			r.Quietly(func() {
				r.ends(r.fly(Options{}, llmtest.Say(`{"reasoning": "Below.", "steps": []}`)), harness.Finished)
			})
			holds(t, r.seen[0].Last().Text, `"in_air":true`, `"objects":[{"id":"car-1","label":"car"`, `"last_order":{"tool":"hover_over_object"`)
		})
	}
}

func TestWhatIsNotFoundIsReplanned(t *testing.T) {
	sighted(t, sim.PX4, func(r *rig) {
		o := r.fly(Options{}, answer(launchToSee, `search_for_object {"label": "bench", "radius_m": 5}`, `approach_object {"object": "bench"}`), answer("return_to_launch"))
		r.ends(o, harness.Failed)
		holds(t, o.Why, "object.not_found", "gave the task up")
		r.wantCalled("takeoff search_for_object hold return_to_launch")
		holds(t, r.seen[1].Last().Text, `"rule":"object.not_found"`, `"remaining_steps":[{"tool":"approach_object"`)
		r.wantHome()
	})
}
