package sim_test

import (
	"testing"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
)

// BenchmarkMission flies laps of a 300 m square in gusts for 40 simulated minutes, with position, attitude
// and status streaming. An operation is one whole flight.
func BenchmarkMission(b *testing.B) {
	const flight = 40 * time.Minute
	for fw, capacity := range []string{sim.ArduPilot: "BATT_CAPACITY", sim.PX4: "BAT1_CAPACITY"} {
		b.Run(sim.Firmware(fw).String(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				g := newGround(b, sim.Config{
					Firmware: sim.Firmware(fw), Wind: sim.Wind{Speed: 3, Gust: 2}, Params: map[string]float64{capacity: 10000},
				})
				g.stream(mav.MsgGlobalPositionInt, mav.MsgAttitude, mav.MsgSysStatus, mav.MsgMissionCurrent)
				g.startMission(g.takeoffItem(20), g.waypoint(0, 300, 20), g.waypoint(300, 300, 30), g.waypoint(300, 0, 20),
					g.waypoint(0, 0, 20), doItem(mav.MAV_CMD_DO_JUMP, float32(g.firstItem()+1), -1))
				g.listen = func(mavlink.Address, mav.Message) {}
				for g.Time() < flight {
					g.Step()
				}
				if got := g.Truth(); !got.InAir || got.MaxFromHome < 400 {
					b.Fatalf("the mission was not flown: %+v", got)
				}
			}
			b.ReportMetric(flight.Seconds()*float64(b.N)/b.Elapsed().Seconds(), "sim-s/s")
		})
	}
}
