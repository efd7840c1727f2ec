package fleets

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const takeoff = `{"vehicle": "v0", "altitude_m": 10, "arm": true, "confirm": true}`

func TestOneAgentCommandsAVehicleAtATime(t *testing.T) {
	fly(t, pair, func(r *rig) {
		ann, bob := r.agent("ann"), r.agent("bob")
		bob.Refused("altitude.max", "takeoff", `{"vehicle": "v0", "altitude_m": 900, "arm": true, "confirm": true}`) // which takes no lease
		ann.Call("takeoff", takeoff)
		r.await(0, "done")
		r.Want(bob.Call("get_fleet_status", ""), "vehicles.0.lease", "ann")
		r.Says(bob.Refused("lease.held", "goto_location", "%s", at(0, 0, 30, 10)), "ann")
		bob.Refused("lease.held", "release_vehicle", "%s", only(0))
		bob.Refused("lease.held", "abort_mission", "%s", only(0))

		ann.Call("goto_location", "%s", at(0, 0, 90, 10))
		time.Sleep(5 * time.Second)
		bob.Call("hold", "%s", only(0))
		if ann.Call("return_to_launch", "%s", only(0)); !slices.Contains(ann.Alerts, "lease.overridden") {
			t.Errorf("the holder was told only of %v", ann.Alerts)
		}
		bob.Refused("lease.held", "hold", "%s", only(0))

		ann.Call("release_vehicle", "%s", only(0))
		bob.Call("goto_location", "%s", at(0, 0, 30, 10))
		ann.Refused("lease.held", "move", `{"vehicle": "v0", "up_m": 1}`)
		ann.Call("land", "%s", only(0))
		r.await(0, "done")
		ann.Call("takeoff", takeoff)
	})
}

func TestTheMonitorTakesOverWhenALeaseLapsesWhoeverElseCalls(t *testing.T) {
	fly(t, pair, func(r *rig) {
		ann := r.agent("ann")
		ann.Call("takeoff", takeoff)
		ann.Call("fly_mission", `{"vehicle": "v0", "waypoints": [{%s, "speed_m_s": 1}]}`, place(0, 80, 10))
		r.await(0, "done") // longer than the lease, which does not lapse under an order
		time.Sleep(leaseTerm - 5*time.Second)
		ann.Call("get_fleet_status", "")
		time.Sleep(leaseTerm - 5*time.Second)
		r.Want(r.Call("get_flight_mode", "%s", only(0)), "flight_mode", "HOLD")
		time.Sleep(10 * time.Second)
		r.alerted("lease.lapsed")
		ann.Refused("owner.monitor", "hold", "%s", only(0))
		r.until("it is down", func() bool { return !r.sims[0].Truth().Armed })
		r.atHome(0)
	})
}

func TestATokenReachesOnlyItsVehicles(t *testing.T) {
	fly(t, pair, func(r *rig) {
		r.launch(5)
		r.cut(0)
		time.Sleep(5 * time.Second)
		r.mend(0)
		ann := r.agent("ann", "v1")
		for _, tool := range []string{"hold", "get_telemetry"} {
			r.Says(ann.Refused("caller.vehicle", tool, "%s", only(0)), "one of: v1")
		}
		ann.Refused("caller.vehicle", "call_tool", `{"name": "land", "arguments": %s}`, only(0))
		ann.Refused("caller.vehicle", "land_all", `{"vehicles": ["v0"]}`)
		for _, tool := range []string{"get_fleet_status", "land_all"} {
			if text := ann.Call(tool, "").Text; strings.Contains(text, "v0") || !strings.Contains(text, "v1") {
				t.Errorf("%s gave %s", tool, text)
			}
		}
		if r.await(1, "done"); !r.sims[0].Truth().InAir || slices.Contains(ann.Alerts, "link.lost") {
			t.Errorf("v0 was reached; the alerts are %v", ann.Alerts)
		}
	})
}
