//go:build firmware

package firmware_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/transport"
)

// daemon runs one life of mavgate on a state folder. Between two, the vehicle has no ground station.
func daemon(t *testing.T, name, stateDir string, life func(*flighttest.Pilot)) {
	passed := t.Run(name, func(t *testing.T) {
		endpoint, err := transport.Parse(os.Getenv("MAVGATE_FIRMWARE_URL"))
		if err != nil {
			t.Fatal(err)
		}
		limits := flighttest.Limits()
		limits.MinBattery, limits.ReturnBattery, limits.LandBattery = 0, 0, 0
		life(flighttest.Connect(t, gate.Config{Limits: limits, StateDir: stateDir, Vehicles: []gate.VehicleConfig{{ID: "sitl", Endpoint: endpoint}}}))
	})
	if !passed {
		t.FailNow()
	}
}

func ended(p *flighttest.Pilot, status string, words ...string) {
	p.T.Helper()
	r := p.Call("get_mission_status", `{"wait_s": 600}`)
	for r.Get("status") == "running" {
		r = p.Call("get_mission_status", `{"wait_s": 600}`)
	}
	p.Want(r, "status", status)
	p.Says(r, words...)
}

func watchUntil(p *flighttest.Pilot, reached func(flighttest.Whereabouts) bool) {
	for p.Pass(1); !reached(p.Where()); {
		p.Pass(1)
	}
}

func TestMissionsOutliveTheDaemon(t *testing.T) {
	ours := t.TempDir()
	var start flighttest.Whereabouts
	begin := func(p *flighttest.Pilot) {
		p.AwaitReady()
		start = p.Where()
		p.Call("start_mission", `{"pattern": {"shape": "square", "length_m": 50, "heading_deg": 0, "relative_altitude_m": 8, "speed_m_s": 4},
			"ending": "return", "arm": true, "confirm": true}`)
	}
	launch := func(p *flighttest.Pilot) {
		begin(p)
		watchUntil(p, func(w flighttest.Whereabouts) bool { return w.At.Distance(start.At) > 15 })
	}
	landed := func(p *flighttest.Pilot) {
		watchUntil(p, func(w flighttest.Whereabouts) bool { return !w.Armed })
		p.Pass(10)
	}

	daemon(t, "Launch", ours, launch)
	daemon(t, "AnotherWatchesTwoCorners", "", func(p *flighttest.Pilot) {
		watchUntil(p, func(w flighttest.Whereabouts) bool { east, north := start.At.To(w.At); return east > 45 && north < 30 })
	})
	daemon(t, "CarriesOn", ours, func(p *flighttest.Pilot) { ended(p, "done", "while out of contact", "at home") })

	daemon(t, "LiftOff", ours, func(p *flighttest.Pilot) {
		begin(p)
		watchUntil(p, func(w flighttest.Whereabouts) bool { return w.AMSL.Over(start.AMSL) > 5 })
	})
	daemon(t, "AnotherWatchesItLand", "", landed)
	daemon(t, "FindsItDone", ours, func(p *flighttest.Pilot) { ended(p, "done", "while out of contact", "at home") })

	daemon(t, "Launch", ours, launch)
	daemon(t, "AnotherBringsItHome", "", func(p *flighttest.Pilot) { p.Pass(1); p.Fly("return_to_launch", ""); p.Pass(60) })
	daemon(t, "FindsItUnfinished", ours, func(p *flighttest.Pilot) { ended(p, "failed", "nothing shows") })

	daemon(t, "Launch", ours, launch)
	daemon(t, "AnotherChangesIt", "", func(p *flighttest.Pilot) {
		p.Pass(1)
		p.Call("fly_mission", `{"waypoints": [{%s, "speed_m_s": 1}]}`, flighttest.Point(start, -100, 0, 8))
	})
	daemon(t, "StopsAndResumesItsOwn", ours, func(p *flighttest.Pilot) {
		ended(p, "paused", "someone else has changed it")
		p.Call("resume_mission", "")
		ended(p, "done", "at home")
	})
}

// Each waypoint takes four of the autopilot's items, so that these do not fit one upload.
func TestAMissionInParts(t *testing.T) {
	daemon(t, "Fly", "", func(p *flighttest.Pilot) {
		items := make([]string, 125)
		for i := range items {
			sin, cos := math.Sincos(float64(i) / 10)
			items[i] = fmt.Sprintf(`{"east_m": %.1f, "north_m": %.1f, "relative_altitude_m": 6, "speed_m_s": %d, "camera": "stop_video", "photo_every_m": 0}`, 20*sin, 20-20*cos, 5+i%2)
		}
		p.AwaitReady()
		p.Says(p.Call("start_mission", `{"items": [%s], "ending": "return", "arm": true, "confirm": true}`, strings.Join(items, ",")), "until mavgate has sent more")
		ended(p, "done", "all 125 waypoints flown")
	})
}
