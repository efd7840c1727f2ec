package planner

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"mavgate/internal/fence"
	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/tools"
)

var plans = flag.Int("plans", 6, "how many random plans are checked and then flown")

func randomStep(dice *rand.Rand) string {
	within := func(m int) int { return dice.IntN(2*m+1) - m }
	switch dice.IntN(9) {
	case 0:
		return fmt.Sprintf(`goto_offset {"east_m": %d, "north_m": %d, "relative_altitude_m": %d}`, within(40), within(40), 3+dice.IntN(8))
	case 1:
		return fmt.Sprintf(`set_yaw {"heading_deg": %d}`, dice.IntN(360))
	case 2:
		return fmt.Sprintf(`start_mission {"pattern": {"shape": %q, "length_m": %d}}`, []string{"square", "triangle"}[dice.IntN(2)], 8+dice.IntN(15))
	case 3:
		return fmt.Sprintf(`start_mission {"items": [{"east_m": %d, "north_m": %d}, {"east_m": %d, "north_m": %d}]}`, within(30), within(30), within(30), within(30))
	case 4:
		return fmt.Sprintf(`move_velocity {"east_m_s": %d, "north_m_s": 2, "duration_s": 4}`, within(3))
	case 5:
		return `start_mission {"pattern": {"shape": "circle", "radius_m": 6}}`
	}
	return fmt.Sprintf(`move {"forward_m": %d, "right_m": %d, "up_m": %d}`, within(25), within(25), within(3))
}

// The check is only worth having if the gate then says the same of the real flight.
func TestTheCheckForeseesWhatTheFlightDoes(t *testing.T) {
	home := sim.Home{At: geo.LatLon{Lat: 47, Lon: 8}, AMSL: 500}
	setup := flighttest.Setup{Sim: sim.Config{Home: &home}, Limits: func(l *safety.Limits) {
		l.Radius, l.Zones = 60, (*fence.Fence)(nil).With(fence.Zone{Name: "mast", Centre: home.At.Offset(25, -20), Radius: 6})
	}}
	for seed := range *plans {
		dice, steps := rand.New(rand.NewPCG(uint64(seed), 6)), []string{launch}
		for range 5 {
			steps = append(steps, randomStep(dice))
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			flighttest.On(t, []sim.Firmware{sim.ArduPilot, sim.PX4}[seed%2], setup, func(t *testing.T, f *flighttest.Flight) { compare(t, f, planOf(steps...)) })
		})
	}
}

// compare flies a plan whatever its check says. Like the executor, it checks the rest again at a step that could not be foreseen.
func compare(t *testing.T, f *flighttest.Flight, plan Plan) {
	var check tools.PlanCheck
	first := 0
	for i, step := range plan.Steps {
		if i == 0 || check.Steps[i-first].Checked == tools.Partly {
			first, check = i, tools.PlanCheck{}
			if err := json.Unmarshal([]byte(f.Call("check_plan", `{"steps": %s}`, compact(plan.Steps[i:])).Text), &check); err != nil {
				t.Fatal(err)
			}
		}
		if !check.Passes && first+check.Problems[0].Step == i+1 {
			f.Refused(check.Problems[0].Rule, step.Tool, "%s", step.Arguments)
			t.Logf("both refused by %s", check.Problems[0].Rule)
			return
		}
		f.Fly(step.Tool, "%s", step.Arguments)
	}
	if !check.Passes {
		t.Fatalf("it flew, and the check had said %+v", check.Problems)
	}
	off := f.Where().At.Distance(*check.Estimate.End)
	if t.Logf("ended %.1f m from the forecast", off); off > 3 {
		t.Error("that is too far")
	}
}
