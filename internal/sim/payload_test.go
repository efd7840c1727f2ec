package sim_test

import (
	"math"
	"testing"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/sim/payload"
)

func TestTheCameraShootsByDistanceAndSaysWhere(t *testing.T) {
	for _, firmware := range []sim.Firmware{sim.ArduPilot, sim.PX4} {
		core, err := sim.NewCore(sim.Config{Firmware: firmware, Boot: sim.BootWarm}, func(mavlink.Address, mav.Message) {})
		if err != nil {
			t.Fatal(err)
		}
		core.Receive(mavlink.NewFrame(mavlink.Address{System: 255, Component: 190},
			&mav.CommandLong{TargetSystem: 1, TargetComponent: 1, Command: mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST, Param1: 10, Param3: 1}))
		for range time.Second / sim.Step {
			core.Carry(0.5, 0)
			core.Step()
		}
		var photos []payload.Photo
		sim.Inspect(&core.Controls, func(c *payload.Camera) { photos = c.Photos })
		if len(photos) != 3 || math.Abs(float64(photos[2].East)-20) > 1 {
			t.Errorf("%s took %+v over 25 m; want one every 10 m from the start", firmware, photos)
		}
	}
}
