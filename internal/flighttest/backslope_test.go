package flighttest_test

import (
	"testing"
	"time"

	"mavgate/internal/flighttest"
)

// Sent back and down at speed, a vehicle is first carried past the start of its leg, where the line of that climbs.
func TestATurnBackOnASlopeStaysUnderTheCeiling(t *testing.T) {
	const back = `{"east_m": 45, "north_m": 0, "relative_altitude_m": 38}`
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		f.Launch(50)
		f.Call("set_speed", `{"speed_m_s": 12}`)
		f.Call("goto_offset", `{"east_m": 190, "north_m": 0, "relative_altitude_m": 50}`)
		for end := time.Now().Add(time.Minute); f.Sim.Truth().East < 60 && time.Now().Before(end); {
			time.Sleep(100 * time.Millisecond)
		}
		f.Fly("start_mission", `{"items": [%s]}`, back)
		if top := f.Sim.Truth().MaxHeight; top > 52 {
			t.Errorf("the vehicle rose to %.1f m; want it under the 50 m ceiling, give or take its estimate", top)
		}
	})
}
