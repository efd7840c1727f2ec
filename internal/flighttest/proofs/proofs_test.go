package proofs

import (
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/sharedtest"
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
		for _, name := range p.Recordings {
			t.Run(p.Name+"/"+name, func(t *testing.T) {
				t.Parallel()
				flighttest.Replay(t, sharedtest.Path(t, "recordings/"+name+".tlog"), func(pilot *flighttest.Pilot) {
					p.Check(Vehicle{Pilot: pilot, Firmware: recorded(name)})
				})
			})
		}
	}
}

func TestAResultOfTheWrongShapeIsCaught(t *testing.T) {
	for text, fits := range map[string]bool{`{"armed": true}`: true, `{"armed": "yes"}`: false, `{"armed": null}`: false} {
		if err := fitsSchema("arm", flighttest.Result{Text: text}); (err == nil) != fits {
			t.Errorf("%s: %v", text, err)
		}
	}
}
