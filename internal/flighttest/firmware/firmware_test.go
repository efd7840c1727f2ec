//go:build firmware

// Package firmware_test flies the scripts on a real autopilot's SITL. It arms whatever is at the URL: never aim it at an aircraft.
package firmware_test

import (
	"os"
	"slices"
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/flighttest/proofs"
	"mavgate/internal/gate"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

func connect(t *testing.T) *flighttest.Pilot {
	endpoint, err := transport.Parse(os.Getenv("MAVGATE_FIRMWARE_URL"))
	if err != nil {
		t.Fatalf("run `make test-firmware URL=...` with the URL of a SITL: %v", err)
	}
	limits := flighttest.Limits()
	limits.MinBattery, limits.ReturnBattery, limits.LandBattery = 0, 0, 0 // ArduCopter's SITL counts its charge down to nothing in seven minutes, and flies on
	return flighttest.Connect(t, gate.Config{Limits: limits, Vehicles: []gate.VehicleConfig{{ID: "sitl", Endpoint: endpoint}}})
}

func fly(t *testing.T, p *flighttest.Pilot, name string, script func()) {
	passed := t.Run(name, func(t *testing.T) {
		defer func() {
			if t.Skipped() {
				t.Error("a script was skipped")
			}
		}()
		p.T = t
		p.AwaitReady()
		p.Call("list_vehicles", "")
		script()
	})
	// The test has failed, and the remaining scripts can still tell something if the vehicle comes home.
	if p.T = t; !passed && p.Call("get_telemetry", "").Get("armed") == true {
		p.Fly("return_to_launch", "")
	}
}

func TestScripts(t *testing.T) {
	p := connect(t)
	for _, script := range flighttest.Scripts {
		fly(t, p, script.Name, func() { script.Fly(p) })
	}
}

func TestProofs(t *testing.T) {
	p := connect(t)
	p.AwaitReady()
	name, _ := p.Call("get_capabilities", "").Get("vehicle.firmware").(string)
	firmware, err := sim.ParseFirmware(name)
	if err != nil {
		t.Fatal(err)
	}
	for _, proof := range proofs.All() {
		if slices.Contains(proof.Real, firmware) {
			fly(t, p, proof.Name, func() { proof.Check(proofs.Vehicle{Pilot: p, Firmware: firmware}) })
		}
	}
}
