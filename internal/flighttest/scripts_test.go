package flighttest_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

var seeds = flag.Uint64("seeds", 1, "how many seeds to fly each script with")

func flyScripts(t *testing.T, c sim.Config) {
	for _, script := range flighttest.Scripts {
		for seed := range *seeds {
			t.Run(fmt.Sprintf("%s/seed%d", script.Name, seed), func(t *testing.T) {
				t.Parallel()
				c := c
				c.Seed, c.Faults.Seed = seed, seed
				flighttest.Both(t, flighttest.Setup{Sim: c}, func(_ *testing.T, f *flighttest.Flight) {
					f.AwaitReady()
					script.Fly(f.Pilot)
				})
			})
		}
	}
}

func TestScripts(t *testing.T) { flyScripts(t, sim.Config{}) }

func TestScriptsWithThirtyPercentLoss(t *testing.T) {
	flyScripts(t, sim.Config{Faults: transport.Faults{Loss: 0.3}})
}

func TestScriptsOnABadRadioInWind(t *testing.T) {
	flyScripts(t, sim.Config{Wind: sim.Wind{Speed: 6, From: 250, Gust: 2},
		Faults: transport.Faults{Loss: 0.1, Duplicate: 0.1, Reorder: 0.1, Delay: 150 * time.Millisecond, Jitter: 50 * time.Millisecond}})
}
