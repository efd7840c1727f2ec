package exchange_test

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

func TestMissionSurvivesABadRadio(t *testing.T) {
	for _, firmware := range []sim.Firmware{sim.ArduPilot, sim.PX4} {
		t.Run(firmware.String(), func(t *testing.T) {
			rapid.Check(t, func(t *rapid.T) {
				seed := rapid.Uint64().Draw(t, "seed")
				rapid.SyncTest(t, func(t *rapid.T) { storeOverABadRadio(t, firmware, seed) })
			})
		})
	}
}

func storeOverABadRadio(t *rapid.T, firmware sim.Firmware, seed uint64) {
	ground, air := transport.Pipe("radio")
	craft, err := sim.Start(sim.Config{Firmware: firmware, Boot: sim.BootWarm, Seed: seed}, air)
	if err != nil {
		t.Fatal(err)
	}
	defer craft.Close()
	link, err := transport.Open(ground, transport.Options{Faults: transport.Faults{Loss: 0.2, Duplicate: 0.1, Reorder: 0.1, Delay: 300 * ms, Seed: seed}})
	if err != nil {
		t.Fatal(err)
	}
	v := vehicle.Start(vehicle.Config{Link: link, Self: us, Logger: slog.New(slog.DiscardHandler)})
	defer v.Close()
	if !exchange.Await(t.Context(), v, time.Minute, func(s *state.Snapshot) bool { return s.Home.Known() && s.Link.LossPercent > 0 }) {
		t.Fatal("the simulator was not heard")
	}

	// ArduCopter puts home in place of the first item.
	plan, home := autopilot.Plan{First: 1}, v.Snapshot().Home.Value.At
	for i := range int32(40) {
		plan.Items = append(plan.Items, mav.MissionItemInt{Command: mav.MAV_CMD_NAV_WAYPOINT, Frame: mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT,
			Autocontinue: 1, X: home.Lat.E7() + 100*i, Y: home.Lon.E7() - 50*i, Z: float32(10 + i)})
	}
	if _, err := plan.Store(t.Context(), v); err != nil {
		t.Fatal(err)
	}
	samePlace := func(a, b mav.MissionItemInt) bool { return a.X == b.X && a.Y == b.Y && a.Z == b.Z }
	if stored := craft.Mission(); len(stored) != 40 || !slices.EqualFunc(stored[1:], plan.Items[1:], samePlace) {
		t.Fatalf("the simulator holds %+v", stored)
	}
}
