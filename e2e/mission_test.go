package e2e

import (
	"fmt"
	"testing"
)

func TestAMissionOutlivesAKilledDaemon(t *testing.T) {
	u := newUser(t)
	address := u.free("tcp")
	u.start("sim", "--firmware", "ardupilot", "--url", "tcpin://"+address, "--speed", "20", "--boot", "warm").await("Simulating")
	flags := []string{"--url", "tcp:" + address, "--allow-control", "--state-dir", "s"}
	daemon, _ := u.serve(flags...)
	u.takeOff()
	id := u.call("start_mission", `pattern={"shape":"square","length_m":90,"speed_m_s":3}`, "ending=return").at("mission_id")
	daemon.killNow()

	u.serve(flags...)
	u.expect(u.awaitResult("get_mission_status", "status", "done"), "mission_id", id)
	u.contains(fmt.Sprint(u.call("get_mission_status")), "started again", "all 4 waypoints flown", "at home")
	u.expect(u.call("get_telemetry"), "armed", false)
	u.start("audit", "verify").exits(0)
}
