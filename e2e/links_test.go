//go:build unix

package e2e

import (
	"fmt"
	"os"
	"testing"

	"mavgate/internal/sharedtest"
)

func TestWithNoVehicleTheDaemonAnswersAndSaysWhy(t *testing.T) {
	for name, link := range map[string]func(*user) (url, named string){
		"silence":          func(u *user) (string, string) { a := u.free("udp"); return "udpin://" + a, a },
		"dead serial port": func(u *user) (string, string) { return "serial://" + u.path("ttyNone") + ":57600", "ttyNone" },
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			url, named := link(u)
			u.serve("--url", url, "--allow-control")
			u.expect(u.call("get_capabilities"), "connected", false)
			u.contains(fmt.Sprint(u.refused("arm", "confirm=true")), named, "remedy")
			u.expect(u.call("get_connection_status"), "connected", false)
			u.contains(u.start("status").exits(0).stdout.String(), named)
		})
	}
}

func TestTheSimulatorAloneFliesOverALink(t *testing.T) {
	for _, c := range []struct{ firmware, network, air, ground string }{
		{"ardupilot", "tcp", "tcpin://", "tcp:"},
		{"px4", "udp", "udpout://", "udpin://"},
	} {
		t.Run(c.firmware+" over "+c.network, func(t *testing.T) {
			u := newUser(t)
			address, key := u.free(c.network), u.write("key", []byte("a passphrase\n"))
			simulator := u.start("sim", "--firmware", c.firmware, "--url", c.air+address, "--speed", "10", "--boot", "warm",
				"--home=-33.9,-70.7,520", "--system-id", "7", "--signing-key-file", key)
			simulator.await("Simulating " + c.firmware)
			daemon, _ := u.serve("--url", c.ground+address, "--allow-control", "--target-system", "7", "--signing-key-file", key)
			u.takeOff()
			if height := u.call("get_telemetry").at("position.absolute_altitude_m").(float64); height < 524 || height > 526 {
				t.Errorf("%v m above sea level, want 5 m above --home", height)
			}

			u.start("shutdown").exits(1, "armed", "--force")
			simulator.killNow()
			u.contains(fmt.Sprint(u.refused("move", "up_m=1")), "remedy")
			u.start("shutdown").exits(1, "armed")
			u.start("shutdown", "--force").exits(0)
			daemon.exits(0, "failsafes")
		})
	}
}

func TestARealLinkIsReadOnlyWhateverTheBackendVariableSays(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "MAVLINK_MCP_BACKEND=sim")
	address := u.free("udp")
	daemon, _ := u.serve("--url", "udpin://"+address)
	u.start("sim", "--url", "udpout://"+address, "--boot", "warm", "--speed", "5")
	u.expect(u.awaitResult("get_capabilities", "connected", true), "guardrails.readonly", true)
	u.contains(fmt.Sprint(u.refused("arm", "confirm=true")), "--allow-control")
	u.contains(daemon.stderr.String(), "read-only")
}

func TestARecordingIsServedAndSummarised(t *testing.T) {
	path := sharedtest.Path(t, "recordings/px4-a-guided.tlog")
	u := newUser(t)
	u.serve("--url", "tlog://"+path, "--allow-control")
	u.eventually("a recorded position", func() bool {
		p := u.start("call", "get_telemetry")
		return p.end() == 0 && u.decode(p.stdout.String()).at("position.latitude_deg") != nil
	})
	u.contains(fmt.Sprint(u.refused("land")), "remedy")

	whole := u.json(0, "log", "summary", path, "--json")
	data, err := os.ReadFile(path)
	u.must(err)
	cut := u.json(0, "log", "summary", "--json", u.write("cut.tlog", data[:len(data)-3]))
	u.expect(cut, "frames", whole.at("frames").(float64)-1)
	u.contains(u.start("log", "summary", "cut.tlog").exits(0).stdout.String(), "HEARTBEAT")
}

func TestAFileThatIsNoRecordingIsRefused(t *testing.T) {
	u := newUser(t)
	u.start("log", "summary", u.write("notes.tlog", []byte("buy propellers\n"))).exits(1, "notes.tlog")
	u.start("log", "summary", "missing.tlog").exits(1, "missing.tlog")
	u.start("serve", "--http", "127.0.0.1:0", "--url", "tlog://missing.tlog").exits(1, "missing.tlog")
}
