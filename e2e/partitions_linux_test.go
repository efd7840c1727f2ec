//go:build partitions

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/audit"
	"mavgate/internal/sharedtest"
)

// site is three NATS servers, a hub and three nodes, each in a network namespace, on one bridge in another.
type site struct {
	fleet
	machines map[string]*machine
	running  map[string]*process
	nats     string
}

var (
	servers = []string{"s1", "s2", "s3"}
	nodes   = []string{"alpha", "bravo", "charlie"}
)

func newSite(t *testing.T) *site {
	if os.Geteuid() != 0 {
		sharedtest.Missing(t, "network namespaces need root")
	}
	for _, program := range []string{"ip", "nft", "ss"} {
		sharedtest.Program(t, program)
	}
	u := newUser(t)
	s := &site{machines: map[string]*machine{}, running: map[string]*process{}, nats: u.path("nats-server")}
	s.fleet = fleet{u, func(where string, args ...string) *process { return s.machines[where].mavgate(args...) }}
	u.run("go", "build", "-o", s.nats, "github.com/nats-io/nats-server/v2")
	bridge := u.newMachine("", "")
	bridge.ip("link add lan up type bridge")
	for i, name := range slices.Concat(servers, nodes, []string{"hub"}) {
		m := u.newMachine(fmt.Sprint("10.9.0.", i+1), "")
		bridge.ip("link add " + name + " up master lan type veth peer name wire netns " + m.name)
		m.ip("address add " + m.wire + "/24 dev wire")
		m.ip("link set wire up")
		s.machines[name] = m
	}
	t.Cleanup(func() {
		for name, p := range s.running {
			if t.Failed() {
				t.Logf("%s: %s", name, p)
			}
		}
	})
	return s
}

func (s *site) urls(scheme string, port int) string {
	var list []string
	for _, name := range servers {
		list = append(list, fmt.Sprintf("%s://%s:%d", scheme, s.machines[name].wire, port))
	}
	return strings.Join(list, ",")
}

func (s *site) startServer(name string) {
	m := s.machines[name]
	config := s.write(name+".conf", fmt.Appendf(nil, `server_name: %s
listen: %q
jetstream { store_dir: %q, sync_interval: always }
cluster { name: site, listen: %q, routes: ["%s"], ping_interval: "1s", authorization { user: route, password: secret } }
include "servers/mavgate.conf"
`, name, m.wire+":4222", s.path(name), m.wire+":6222", strings.ReplaceAll(strings.ReplaceAll(s.urls("nats", 6222), "//", "//route:secret@"), ",", `","`)))
	s.running[name] = m.launch(exec.Command("ip", m.within(s.nats, "-c", config)...))
}

func (s *site) startHub() {
	s.running["hub"] = s.at("hub", "hub", "--http", "127.0.0.1:0", "--nats", s.urls("tls", 4222))
	s.running["hub"].await("/mcp")
}

// startNode gives the node a simulator in a process of its own, which flies on when the node is killed.
func (s *site) startNode(name string) {
	firmware := map[bool]string{true: "px4", false: "ardupilot"}[name == "bravo"]
	if s.running["sim "+name] == nil {
		s.running["sim "+name] = s.machines[name].mavgate("sim", "--firmware", firmware, "--url", "tcpin://127.0.0.1:5760", "--speed", "3", "--home", pads[name])
	}
	silence := map[bool]string{true: "15s", false: "10m"}[name == "charlie"]
	s.running[name] = s.node(name, s.urls("tls", 4222), "--url", "tcpout://127.0.0.1:5760", "--allow-control", "--endurance", "25m", "--silence", silence)
}

// cut drops a machine's packets without a word, in the given directions, until heal.
func (s *site) cut(name string, hooks ...string) {
	rules := []byte("table inet cut {\n")
	for _, hook := range hooks {
		rules = fmt.Appendf(rules, "chain %s { type filter hook %[1]s priority 0; %.1[1]sifname wire drop; }\n", hook)
	}
	s.user.run("ip", s.machines[name].within("nft", "-f", s.write("cut.nft", append(rules, "}\n"...)))...)
}

func (s *site) heal(name string) {
	s.user.run("ip", s.machines[name].within("nft", "flush", "ruleset")...)
}

func (s *site) sockets(name string, flags ...string) string {
	return s.user.run("ip", s.machines[name].within(append([]string{"ss", "-Hn"}, flags...)...)...)
}

// serverOf names the server that a machine is connected to.
func (s *site) serverOf(name string) (server string) {
	s.eventually(name+" to connect", func() bool {
		open := s.sockets(name, "-t", "state", "established")
		i := slices.IndexFunc(servers, func(server string) bool { return strings.Contains(open, s.machines[server].wire+":4222") })
		server = servers[max(i, 0)]
		return i >= 0
	})
	return server
}

// mission flies north from the pad and back, so that neighbours never meet. It may be repeated, for its id makes it happen once.
func (s *site) mission(vehicle, id string) {
	s.Helper()
	lon := strings.Split(pads[vehicle], ",")[1]
	point := func(lat string) string {
		return fmt.Sprintf(`{"latitude_deg":%s,"longitude_deg":%s,"relative_altitude_m":15,"speed_m_s":3}`, lat, lon)
	}
	s.until("hub", "mission_started", true, "fly_mission", "vehicle="+vehicle, "request_id="+id, "waypoints=["+point("47.4001")+","+point("47.4011")+","+point("47.4005")+"]")
}

func (s *site) inMidMission(vehicles ...string) {
	s.Helper()
	for _, vehicle := range vehicles {
		s.expect(s.try(vehicle, "get_mission_status"), "status", "running")
	}
}

func (s *site) finish(where, vehicle string) {
	s.Helper()
	s.until(where, "status", "done", "get_mission_status", "vehicle="+vehicle, "wait_s=50")
}

func TestAFleetOutlastsPartitionsAndKills(t *testing.T) {
	s := newSite(t)
	for _, name := range nodes {
		s.at("hub", "node", "add", name).exits(0)
	}
	s.at("hub", "node", "servers", "servers").exits(0)
	for _, name := range servers {
		s.startServer(name)
	}
	s.startHub()
	for _, name := range nodes {
		s.startNode(name)
	}
	for _, name := range nodes {
		s.takeOff(name, 15)
		if open := s.sockets(name, "-tulp"); strings.Contains(open, fmt.Sprint("pid=", s.running[name].cmd.Process.Pid, ",")) || !strings.Contains(open, ":5760") {
			t.Errorf("on the machine of %s, want only the simulator listening:\n%s", name, open)
		}
	}

	t.Log("a server is killed, and a node is cut off, in mid-mission")
	for _, name := range nodes {
		s.mission(name, "first")
	}
	killed := s.serverOf("hub")
	s.cut("charlie", "input", "output")
	held := s.at("hub", "call", "land", "vehicle=charlie")
	s.running[killed].killNow()
	s.inMidMission(nodes...)
	if o := s.decode(held.exits(1).stdout.String()); o.at("outcome_unknown") != true && !strings.Contains(o.at("error").(string), "nothing was sent") {
		t.Errorf("the landing that was lost: %v", o)
	}
	s.finish("hub", "alpha")
	s.finish("hub", "bravo")
	s.contains(s.until("hub", "rule", "airspace.conflict", "goto_offset", "vehicle=bravo", "east_m=60", "north_m=25", "relative_altitude_m=40").at("error").(string), "charlie", "out of contact")
	s.mission("alpha", "second")
	s.mission("bravo", "second")

	t.Log("the hub is killed, and a node too")
	s.running["hub"].killNow()
	s.running["bravo"].killNow()
	s.inMidMission("alpha")
	s.startServer(killed)
	s.startNode("bravo")
	s.finish("alpha", "alpha")
	s.finish("bravo", "bravo")
	// The nodes agree on airspace without the hub.
	s.until("alpha", "goto_started", true, "goto_offset", "east_m=0", "north_m=20", "relative_altitude_m=15", "request_id=alone")

	t.Log("the node that is cut off has brought its aircraft home, and takes no airspace")
	s.eventually("charlie to land", func() bool {
		return s.decode(s.at("charlie", "status", "--json").exits(0).stdout.String()).first("vehicles").at("telemetry.armed") == false
	})
	s.until("charlie", "rule", "airspace.unreachable", "takeoff", "altitude_m=5", "arm=true", "confirm=true")
	s.heal("charlie")
	s.startHub()
	s.until("hub", "armed", false, "get_telemetry", "vehicle=charlie")

	t.Log("a command is held back on its way to a node")
	s.until("hub", "in_air", true, "get_telemetry", "vehicle=alpha")
	s.cut("alpha", "input")
	s.expect(s.try("hub", "land", "vehicle=alpha"), "outcome_unknown", true)
	s.heal("alpha")

	t.Log("a server is cut off from the others in mid-mission")
	s.mission("alpha", "third")
	lonely := s.serverOf("alpha")
	s.cut(lonely, "input", "output")
	s.mission("bravo", "third")
	s.finish("hub", "alpha")
	s.heal(lonely)

	t.Log("two servers are killed, so there is no new airspace, and all come home")
	s.finish("hub", "bravo")
	s.running["s1"].killNow()
	s.running["s2"].killNow()
	s.until("hub", "rule", "airspace.unreachable", "move", "vehicle=alpha", "up_m=3")
	s.until("hub", "failed", 0.0, "return_all", `vehicles=["alpha","bravo"]`)
	s.until("hub", "armed", false, "get_telemetry", "vehicle=alpha")
	s.until("hub", "armed", false, "get_telemetry", "vehicle=bravo")
	s.startServer("s1")
	s.startServer("s2")

	for name, missions := range map[string]int{"alpha": 3, "bravo": 3, "charlie": 1} {
		s.awaitCopy(name)
		for tool, want := range map[string]int{"takeoff": 1, "fly_mission": missions, "land": 0, "move": 0} {
			if got := s.intents(name, tool); got != want {
				t.Errorf("%s was sent %s %d times, want %d", name, tool, got, want)
			}
		}
		t.Logf("%s: %d records at the hub", name, len(s.records(name)))
	}
	if !slices.ContainsFunc(s.records("charlie"), func(e audit.Entry) bool { return e.Kind == "intent" && e.Caller == "monitor" }) {
		t.Error("it was not its monitor that brought charlie home")
	}
	if log := s.at("hub", "audit", "show").exits(0).stdout.buf.Bytes(); !bytes.Contains(log, []byte("node.no_answer")) {
		t.Errorf("the hub has not recorded the lost commands:\n%s", log)
	}
}
