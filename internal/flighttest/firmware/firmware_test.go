//go:build firmware

// Package firmware_test flies the scripts on a real autopilot's SITL. It arms whatever is at the URL: never aim it at an aircraft.
package firmware_test

import (
	"os"
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/transport"
)

// bootTries times two seconds is how long firmware may take to be ready.
const bootTries = 90

func TestScripts(t *testing.T) {
	endpoint, err := transport.Parse(os.Getenv("MAVGATE_FIRMWARE_URL"))
	if err != nil {
		t.Fatalf("run `make test-firmware URL=...` with the URL of a SITL: %v", err)
	}
	limits := flighttest.Limits()
	limits.MinBattery = 0 // ArduCopter's SITL counts its charge down to nothing in seven minutes, and flies on
	p := flighttest.Connect(t, gate.Config{Limits: limits, Vehicles: []gate.VehicleConfig{{ID: "sitl", Endpoint: endpoint}}})
	for _, script := range flighttest.Scripts {
		passed := t.Run(script.Name, func(t *testing.T) {
			defer func() {
				if t.Skipped() {
					t.Error("a script was skipped")
				}
			}()
			p.T = t
			awaitReady(t, p)
			script.Fly(p)
		})
		if !passed {
			t.Fatal("the vehicle is in no known state, so the remaining scripts cannot be flown")
		}
	}
}

func awaitReady(t *testing.T, p *flighttest.Pilot) {
	t.Helper()
	var health flighttest.Result
	for range bootTries {
		if health = p.Send("get_health", ""); health.Get("ready") == true {
			t.Log(p.Send("list_vehicles", "").Text)
			return
		}
		if p.Send("wait", `{"seconds": 2}`).IsError {
			awaitContact(t, p)
		}
	}
	t.Fatalf("the firmware did not become ready: %s", health.Text)
}

func awaitContact(t *testing.T, p *flighttest.Pilot) {
	t.Helper()
	view, err := p.Gate.View("")
	if err != nil {
		t.Fatal(err)
	}
	for s := view.Snapshot(); !s.Connected(); s = view.Snapshot() {
		if s.Now.Sub(s.Link.Opened).Seconds() > 2*bootTries {
			t.Fatal(s.Link.Problem)
		}
		<-view.Changed()
	}
}
