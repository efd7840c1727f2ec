package planner

import (
	"strings"
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/sim"
	"mavgate/internal/tools"
	"mavgate/internal/transport"
)

// BenchmarkCheckPlan is what stands between the example's plan and its take-off, with the rehearsal and without.
func BenchmarkCheckPlan(b *testing.B) {
	ground, air := transport.Pipe("sim://px4")
	vehicle, err := sim.Start(sim.Config{Firmware: sim.PX4, Boot: sim.BootWarm}, air)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = vehicle.Close() })
	p := flighttest.Connect(b, gate.Config{Limits: flighttest.Limits(), Vehicles: []gate.VehicleConfig{{ID: "drone", Endpoint: ground}}})
	p.AwaitReady()
	for name, skip := range map[string]bool{"rehearsed": false, "rules": true} {
		arguments := compact(map[string]any{"steps": Example().Steps, "skip_rehearsal": skip})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				// A new catalog has a new allowance of reads.
				r := tools.New(p.Gate, tools.Options{}).Call(b.Context(), tools.Call{Caller: "bench", Name: "check_plan", Arguments: arguments})
				if !strings.HasPrefix(string(r.JSON), `{"passes":true`) {
					b.Fatalf("%s", r.JSON)
				}
			}
		})
	}
}
