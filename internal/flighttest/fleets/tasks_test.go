package fleets

import (
	"strings"
	"sync"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/mcpserver"
	"mavgate/internal/sim"
)

var row = layout{pads: []pad{{-30, 0}, {0, 0}, {30, 0}}}

func (r *rig) task(status string) flighttest.Result {
	r.T.Helper()
	result := r.Call("get_fleet_task", "")
	for tries := 0; result.Get("status") == "running" && tries < 30; tries++ {
		result = r.Call("get_fleet_task", "")
	}
	r.Want(result, "status", status)
	return result
}

func TestADeadLinkDelaysNoOtherVehiclesLanding(t *testing.T) {
	fly(t, row, func(r *rig) {
		r.launch(10)
		r.As(mcpserver.Caller{Name: "reader", ReadScope: true}).Refused("caller.scope", "land_all", "")
		r.cut(0)
		answer := make(chan flighttest.Result, 1)
		go func() { answer <- r.Send("land_all", `{"vehicles": ["v0", "v1", "v2", "v9"]}`) }()
		time.Sleep(100 * time.Millisecond)
		for _, s := range r.sims[1:] {
			if mode := s.Truth().Mode; !strings.EqualFold(mode, "land") {
				t.Errorf("a vehicle is still in %s", mode)
			}
		}
		result := <-answer
		r.Want(result, "failed", 2.0)
		r.Want(result, "results.0.outcome_unknown", true)
		r.Want(result, "results.1.ok", true)
		r.Want(result, "results.3.rule", "vehicle.unknown")
	})
}

// survey covers 80 m from west to east and 60 m from south to north with eight lines, and gives the spots on them that no vehicle flew over.
func (r *rig) survey(meanwhile func()) (missed func() int) {
	var mu sync.Mutex
	spots := map[geo.LatLon]bool{}
	for i := range 8 * 5 {
		spots[origin.Offset(geo.Meters(i/5)*10-35, geo.Meters(i%5)*12+26)] = true
	}
	for _, s := range r.sims {
		s.Watch(func(truth sim.Truth) {
			if truth.Time%(100*time.Millisecond) != 0 || geo.Abs(truth.Height-20) > 2 {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			for at := range spots {
				if at.Distance(truth.Position) < 3 {
					delete(spots, at)
				}
			}
		})
	}
	r.Want(r.Call("survey_area", `{"center": {"east_m": 30, "north_m": 50}, "length_m": 60, "width_m": 80, "spacing_m": 10,
		"relative_altitude_m": 20, "speed_m_s": 5, "ending": "return"}`), "total", 8.0)
	meanwhile()
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(spots)
	}
}

func TestASurveyIsSplitAndHandedOn(t *testing.T) {
	for why, trouble := range map[string]func(*rig){
		"": func(*rig) {},
		"monitor has it": func(r *rig) {
			r.until("v1 is on a line", func() bool { return r.sims[1].Truth().North > 40 })
			r.sims[1].SetBattery(15)
		},
		"another order: ": func(r *rig) { r.Call("hold", "%s", only(1)); r.goTo(1, 0, -30, 40) },
	} {
		fly(t, row, func(r *rig) {
			r.launch(20)
			missed := r.survey(func() { time.Sleep(4 * time.Second); trouble(r) })
			result := r.task("done")
			if r.Says(result, why); missed() > 0 || result.Number("vehicles.0.done") == 0 || result.Number("vehicles.2.done") == 0 {
				t.Errorf("%d spots were not flown over: %s", missed(), result.Text)
			}
			r.await(0, "done")
			r.atHome(0)
		})
	}
}

func TestHoldingAllEndsASurveyForGood(t *testing.T) {
	fly(t, row, func(r *rig) {
		r.launch(20)
		r.Refused("altitude.max", "survey_area", `{"length_m": 60, "spacing_m": 10, "relative_altitude_m": 200}`)
		r.survey(func() { r.Call("hold_all", "") })
		r.Says(r.task("interrupted"), "NOT flown", "by hold_all")
		time.Sleep(20 * time.Second)
		for i, s := range r.sims {
			if got := s.Truth(); got.GroundSpeed > 1 || got.FromHome > 15 {
				t.Errorf("%s flew on: %+v", name(i), got)
			}
		}
	})
}

func TestAFormationKeepsItsShape(t *testing.T) {
	fly(t, row, func(r *rig) {
		r.Refused("state.not_flying", "move_formation", `{"north_m": 40}`)
		r.launch(10)
		if all := r.Call("get_fleet_status", ""); all.Get("vehicles.0.nearest") != "v1" || geo.Abs(all.Number("vehicles.0.nearest_m")-30) > 1.5 {
			t.Errorf("got %s; want v1 30 m from v0", all.Text)
		}
		r.Want(r.Call("move_formation", `{"north_m": 40, "up_m": 5}`), "total", 1.0)
		r.task("done")
		if steps := r.Call("move_formation", `{"east_m": 50}`).Number("total"); steps < 3 {
			t.Errorf("a file of vehicles 30 m apart moves 50 m in %g steps", steps)
		}
		r.task("done")
		for i, p := range row.pads {
			if off, height := r.from(i, p[0]+50, 40), r.sims[i].Truth().Height; off > 2 || geo.Abs(height-15) > 1.5 {
				t.Errorf("%s is %.1f m off its place, at %.1f m", name(i), off, height)
			}
		}
		r.Says(r.Refused("geofence.radius", "move_formation", `{"north_m": 200}`), "v")
		time.Sleep(10 * time.Second)
		r.Call("move_formation", `{"north_m": -80}`)
		r.Call("hold", "%s", only(1))
		r.Says(r.task("failed"), "v1 dropped out")
		time.Sleep(10 * time.Second)
		if north := r.sims[0].Truth().North; north < 25 {
			t.Errorf("v0 flew on alone, to %.0f m north", north)
		}
	})
}

func TestAnOldRequestIDDoesNotKeepARecoveryOfAllFromBeingSent(t *testing.T) {
	fly(t, pair, func(r *rig) {
		r.launch(10)
		for _, tool := range []string{"hold_all", "return_all", "land_all"} {
			for range 2 {
				r.Call("move_formation", `{"north_m": 100, "speed_m_s": 1}`)
				r.Call(tool, `{"request_id": %q}`, tool)
				if got := r.Gate.Views()[0].Snapshot().Order.Name; got == "move_velocity" {
					t.Fatalf("%s was not sent", tool)
				}
				r.Call("hold_all", "")
				time.Sleep(40 * time.Second)
				r.Call("get_fleet_status", "")
				time.Sleep(25 * time.Second)
				r.Call("get_fleet_status", "")
			}
		}
	})
}
