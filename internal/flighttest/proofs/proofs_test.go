package proofs

import (
	"testing"

	"mavgate/internal/flighttest"
)

func TestProofs(t *testing.T) {
	for _, p := range All() {
		for _, firmware := range p.Simulated {
			t.Run(p.Name+"/"+firmware.String(), func(t *testing.T) {
				t.Parallel()
				flighttest.On(t, firmware, p.Setup, func(_ *testing.T, f *flighttest.Flight) {
					f.AwaitReady()
					p.Check(Vehicle{Pilot: f.Pilot, Firmware: firmware, Flight: f})
				})
			})
		}
	}
}
