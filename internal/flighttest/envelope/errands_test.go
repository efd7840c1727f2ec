package envelope

import (
	"fmt"
	"testing"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/sim/scene"
)

var errands = []string{"search_for_object", "approach_object", "hover_over_object", "circle_object"}

// The other flights have no camera. In these the commander chases cars that stand on both sides of the fence.
func TestNoErrandLeavesTheEnvelope(t *testing.T) {
	total := newTally()
	t.Run("seed", func(t *testing.T) {
		for seed := range uint64(*flights / 25) {
			t.Run(fmt.Sprint(*first+seed), func(t *testing.T) {
				t.Parallel()
				fly(t, *first+seed, total, (*commander).chase)
			})
		}
	})
	for _, tool := range errands {
		if total.flights >= 8 && total.allowed[tool] == 0 {
			t.Errorf("%s was never allowed", tool)
		}
	}
}

func (c *commander) chase() {
	var cars scene.Scene
	for i := range 12 {
		at := c.away(c.between(10, 30))
		if i%2 == 0 {
			at = c.target(0) + c.away(c.between(0, 8))
		}
		cars.Objects = append(cars.Objects, scene.Object{Label: scene.Car, East: geo.Meters(real(at)), North: geo.Meters(imag(at))})
	}
	// Only the camera has them, so that no landing is a crash.
	solid := cars.Build()
	c.flight.Fit(simulated.Rig(func() (*scene.Solid, scene.Eye, time.Duration) {
		_, eye, uptime := c.flight.Sim.Sight()
		return solid, eye, uptime
	}, simulated.Options{Misses: 0.1, Noise: 1}))
	c.pause(3, 4)
	c.send("takeoff", object{"altitude_m": 12, "arm": true, "confirm": true})
	for _, tool := range errands {
		arguments := object{"object": oneOf(c.dice, "car", "car-1", "car-2")}
		if tool == "search_for_object" {
			to := c.target(c.here())
			arguments = object{"label": "car", "east_m": real(to), "north_m": imag(to), "radius_m": c.between(5, 30), "relative_altitude_m": c.height()}
		}
		c.send(tool, arguments)
		c.send("wait", object{"timeout_s": c.between(5, 40)})
	}
}
