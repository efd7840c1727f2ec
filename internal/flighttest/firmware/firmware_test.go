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

func TestScripts(t *testing.T) {
	endpoint, err := transport.Parse(os.Getenv("MAVGATE_FIRMWARE_URL"))
	if err != nil {
		t.Fatalf("run `make test-firmware URL=...` with the URL of a SITL: %v", err)
	}
	limits := flighttest.Limits()
	limits.MinBattery, limits.ReturnBattery, limits.LandBattery = 0, 0, 0 // ArduCopter's SITL counts its charge down to nothing in seven minutes, and flies on
	p := flighttest.Connect(t, gate.Config{Limits: limits, Vehicles: []gate.VehicleConfig{{ID: "sitl", Endpoint: endpoint}}})
	for _, script := range flighttest.Scripts {
		passed := t.Run(script.Name, func(t *testing.T) {
			defer func() {
				if t.Skipped() {
					t.Error("a script was skipped")
				}
			}()
			p.T = t
			p.AwaitReady()
			p.Call("list_vehicles", "")
			script.Fly(p)
		})
		if !passed {
			t.Fatal("the vehicle is in no known state, so the remaining scripts cannot be flown")
		}
	}
}
