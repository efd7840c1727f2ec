package planner

import (
	"context"
	"strings"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/harness"
	"mavgate/internal/llm/llmtest"
	"mavgate/internal/safety"
)

func TestTheExampleFlies(t *testing.T) {
	both(t, flighttest.Setup{}, func(r *rig) {
		r.ends(Execute(r.t.Context(), r.run, Example(), Options{}), harness.Finished)
		r.wantCalled("takeoff start_mission set_yaw return_to_launch")
		r.wantHome()
		r.noted("the rehearsal kept 17")
	})
}

func TestEveryKindOfStepIsConfirmedBeforeTheNext(t *testing.T) {
	both(t, flighttest.Setup{}, func(r *rig) {
		o := r.execute(`arm {"confirm": true}`, `wait {"seconds": 12}`, `takeoff {"altitude_m": 4, "confirm": true}`, "wait", "get_telemetry",
			`set_speed {"speed_m_s": 4}`, `goto_offset {"east_m": 10, "north_m": 0, "relative_altitude_m": 5, "yaw_deg": 90}`,
			`call_tool {"name": "move_velocity", "arguments": {"north_m_s": 2, "duration_s": 3}}`, `move {"forward_m": 4, "request_id": "a"}`,
			`move {"forward_m": 4, "request_id": "a"}`, "hold", `wait {"seconds": 45}`, `play_tune {"tune": "A"}`, `set_mode {"mode": "LAND"}`, "land", "disarm")
		r.ends(o, harness.Finished)
		r.WantAt(r.Start, 18, 6, 0, 1.5)
		r.noted("step 4: wait has nothing left to do", "step 15: land has nothing left to do")
		r.Pass(3)
		r.ends(r.execute("return_to_launch"), harness.Failed, "state.on_ground") // which is no flight home
		if o.Refusals != 0 || o.Took < time.Minute {
			r.t.Errorf("%d refusals in %s; want none, and both waits", o.Refusals, o.Took)
		}
	})
}

func TestABadStepKeepsTheWholePlanOnTheGround(t *testing.T) {
	const east, far = `set_yaw {"heading_deg": 90}`, `move {"forward_m": 120}`
	once(t, flighttest.Setup{Limits: func(l *safety.Limits) { l.Endurance = 10 * time.Minute }}, func(r *rig) {
		for want, steps := range map[string][]string{
			"step 4, move: the target is 240.0 m from": {launch, east, far, far, "land"},
			"step 3, start_mission: waypoint":          {launch, far, `start_mission {"pattern": {"shape": "square", "length_m": 90}}`},
			"step 5, move: the target is 240.0 m from": {launch, far, "land", launch, far},
			"(state.on_ground)":                        {launch, far, "land", "return_to_launch"},
			"(state.in_air)":                           {launch, "disarm"},
			"(launch.confirm)":                         {`takeoff {"altitude_m": 5, "arm": true}`},
			"(state.not_armed)":                        {launch, "land", `takeoff {"altitude_m": 5, "confirm": true}`},
			"(speed.range)":                            {launch, `set_speed {"speed_m_s": 40}`},
			"(battery.reserve)":                        {launch, `wait {"seconds": 250}`, `wait {"seconds": 250}`, "land"},
			"(mission.none)":                           {launch, "resume_mission"},
			"(plan.tier)":                              {launch, `call_tool {"name": "set_parameter", "arguments": {"name": "A", "value": 1}}`},
			"(vehicle.unknown)":                        {launch, `land {"vehicle": "other"}`},
			"seconds is -1":                            {launch, `wait {"seconds": -1}`},
			"step 3, goto_offset: the target is 300":   {launch, `stream_velocity {"up_m_s": 1, "duration_s": 2}`, `goto_offset {"east_m": 300, "north_m": 0, "relative_altitude_m": 5}`},
		} {
			r.Quietly(func() { r.ends(r.execute(steps...), harness.Failed, "none of it was flown", want) })
		}
	})
}

func TestHeightsAreClampedAndReported(t *testing.T) {
	both(t, flighttest.Setup{Limits: func(l *safety.Limits) { l.MaxAltitude, l.Waive = 12, []string{safety.WaiveReturnHeight} }}, func(r *rig) {
		high := []string{`takeoff {"altitude_m": 120, "arm": true, "confirm": true}`, `move {"up_m": -40}`, `move {"up_m": 40}`,
			`start_mission {"items": [{"north_m": 8, "relative_altitude_m": 99}]}`}
		r.Quietly(func() {
			r.ends(Execute(r.t.Context(), r.run, planOf(high...), Options{ExactHeights: true}), harness.Failed, "altitude.max")
		})
		r.ends(r.execute(high...), harness.Finished)
		r.noted("step 1: clamped altitude_m from 120 to 12", "step 2: clamped up_m from -40 to -11", "step 3: clamped up_m from 40 to 11",
			"step 4: clamped relative_altitude_m from 99 to 12", "ending IN THE AIR")
		r.WantAt(r.Start, 0, 8, 12, 1.5)
	})
}

// The end of a stream is not foreseen, so this breach shows only in flight.
var breachInFlight = []string{launch, `stream_velocity {"north_m_s": 3, "duration_s": 4}`, `set_yaw {"heading_deg": 0}`, `move {"forward_m": 195}`, "land"}

func TestABreachInFlightIsHeldAndReplanned(t *testing.T) {
	both(t, flighttest.Setup{}, func(r *rig) {
		r.ends(r.fly(Options{}, answer(breachInFlight...), answer("return_to_launch")), harness.Failed)
		r.wantCalled("takeoff stream_velocity hold return_to_launch")
		r.wantHome()
		if len(r.seen) != 2 || r.seen[1].System != r.seen[0].System || len(r.seen[1].Messages) != 1 {
			r.t.Fatalf("want a second conversation of one message, with the same system prompt: %+v", r.seen)
		}
		holds(r.t, r.seen[1].Last().Text, "Task: the task", `"in_air":true`, `"last_order":{"tool":"hold","status":"done"`,
			`"step":4,"failed_step":{"tool":"move"`, `"rule":"geofence.radius"`, `"remedy":"choose a point`,
			`"done_steps":[{"tool":"takeoff"`, `"remaining_steps":[{"tool":"set_yaw"`)
	})
}

func TestARunThatCannotGoOnEndsAtHome(t *testing.T) {
	const missing = `get_parameter {"name": "NO_SUCH_THING"}`
	first := answer(launch, `move {"forward_m": 8}`, missing, "land")
	for name, c := range map[string]struct {
		options Options
		later   llmtest.Reply
		calls   int
		end     harness.End
		why     string
	}{
		"two replans":   {Options{}, answer(missing), 3, harness.Failed, "no replan is left"},
		"no replans":    {Options{Replans: NoReplans}, answer("land"), 1, harness.Failed, "no replan is left"},
		"dead provider": {Options{}, llmtest.Reply{Status: 500}, 2, harness.ProviderFailed, ""},
		"a question":    {Options{}, llmtest.Say(`{"reasoning": "", "question": "Now what?", "steps": []}`), 2, harness.Failed, "Now what?"},
		"nonsense":      {Options{}, llmtest.Say("Hm."), 3, harness.Failed, "repeated"},
	} {
		t.Run(name, func(t *testing.T) {
			once(t, flighttest.Setup{}, func(r *rig) {
				r.ends(r.fly(c.options, first, c.later), c.end, c.why)
				if r.wantHome(); len(r.seen) != c.calls {
					r.t.Errorf("%d model calls; want %d", len(r.seen), c.calls)
				}
			})
		})
	}
}

func TestTheMonitorsReturnIsLeftAlone(t *testing.T) {
	both(t, flighttest.Setup{}, func(r *rig) {
		r.during(3, func() { r.Sim.SetBattery(18) })
		r.ends(r.fly(Options{}, answer(launch, `move {"forward_m": 10}`, `move {"forward_m": 60}`, "land")), harness.Failed, "step 3", "the monitor has the aircraft")
		r.wantCalled("takeoff move move")
		if r.wantHome(); len(r.seen) != 1 {
			r.t.Errorf("%d model calls; want no replan", len(r.seen))
		}
	})
}

func TestAnotherCallersOrderIsNotTakenForTheSteps(t *testing.T) {
	for _, step := range []string{`move {"forward_m": 60}`, `wait {"seconds": 45}`} {
		once(t, flighttest.Setup{}, func(r *rig) {
			r.during(2, func() { r.Call("goto_offset", `{"east_m": 9, "north_m": 0, "relative_altitude_m": 5}`) })
			r.ends(r.fly(Options{}, answer(launch, step, "land")), harness.Failed, "someone else")
			r.Wait("done")
			r.WantAt(r.Start, 9, 0, 5, 1.5)
		})
	}
}

func TestAGapInTheLinkDoesNotEndAPlan(t *testing.T) {
	once(t, flighttest.Setup{}, func(r *rig) {
		r.during(2, func() {
			r.Cut()
			time.AfterFunc(7*time.Second, r.Mend)
		})
		r.ends(r.execute(launch, `goto_offset {"east_m": 0, "north_m": 50, "relative_altitude_m": 5}`, "land"), harness.Finished)
		r.WantAt(r.Start, 0, 50, 0, 1.5)
	})
}

func TestAnInterruptedPlanHolds(t *testing.T) {
	once(t, flighttest.Setup{}, func(r *rig) {
		ctx, cancel := context.WithCancel(r.t.Context())
		defer cancel()
		r.during(2, func() { time.AfterFunc(3*time.Second, cancel) })
		r.ends(Execute(ctx, r.run, planOf(launch, `move {"forward_m": 150}`, "land"), Options{}), harness.Interrupted)
		if truth := r.Sim.Truth(); !truth.InAir || truth.GroundSpeed > 0.5 || truth.FromHome > 40 {
			r.t.Errorf("got %+v; want it hovering", truth)
		}
	})
}

func TestAPlansConfirmIsNotTheHumansConsent(t *testing.T) {
	once(t, flighttest.Setup{}, func(r *rig) {
		var asked []string
		r.run.Consent = func(_ context.Context, launch string) bool {
			asked = append(asked, launch)
			return false
		}
		r.Quietly(func() {
			r.ends(r.fly(Options{}, answer(launch, "land")), harness.Failed, "launch.declined", "may not launch again")
		})
		if len(asked) != 1 || !strings.HasPrefix(asked[0], "takeoff") {
			r.t.Errorf("the human was asked %q; want the take-off, once", asked)
		}
	})
}
