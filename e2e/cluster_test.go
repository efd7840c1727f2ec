//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mavgate/internal/audit"
	"mavgate/internal/statedir"
)

// pads are 60 m apart, from west to east.
var pads = map[string]string{"alpha": "47.4,8.5,500", "bravo": "47.4,8.5008,500", "charlie": "47.4,8.5016,500"}

// fleet runs commands on the hub's folder, or on a node's.
type fleet struct {
	*user
	// run starts mavgate on the machine of the hub, or of the node of this name.
	run func(where string, args ...string) *process
}

func (f fleet) at(where string, args ...string) *process {
	return f.run(where, append([]string{"--state-dir", f.path(where)}, args...)...)
}

func (f fleet) node(name, join string, args ...string) *process {
	f.Helper()
	p := f.at(name, append([]string{"serve", "--join", join, "--credential", name + ".credential"}, args...)...)
	p.await("opens no port")
	return p
}

// try gives a call's result, good or bad.
func (f fleet) try(where string, args ...string) object {
	f.Helper()
	p := f.at(where, append([]string{"call"}, args...)...)
	p.end()
	return f.decode(p.stdout.String())
}

// until repeats a call until path is want. On a loaded machine, a call may expire or find a node silent.
func (f fleet) until(where, path string, want any, args ...string) (o object) {
	f.Helper()
	defer func() {
		if f.Failed() {
			f.Logf("the last result was %v", o)
		}
	}()
	f.eventually(fmt.Sprintf("%s at %s to give %s = %v", args, where, path, want), func() bool {
		o = f.try(where, args...)
		return o.at(path) == want
	})
	return o
}

func (f fleet) takeOff(vehicle string, height int) {
	f.Helper()
	f.until("hub", "takeoff_started", true, "takeoff", "vehicle="+vehicle, fmt.Sprint("altitude_m=", height), "arm=true", "confirm=true", "request_id=up-"+vehicle)
	f.until("hub", "status", "done", "wait", "vehicle="+vehicle)
}

func (f fleet) records(node string) (all []audit.Entry) {
	for e, err := range audit.Entries(f.path("hub/nodes/" + node + "/audit")) {
		if err == nil {
			all = append(all, e)
		}
	}
	return all
}

// intents counts the commands of a tool that passed a node's gate, by the hub's copy of its log.
func (f fleet) intents(node, tool string) int {
	return len(slices.DeleteFunc(f.records(node), func(e audit.Entry) bool { return e.Kind != "intent" || e.Tool != tool }))
}

// awaitCopy waits until the hub has a node's log byte for byte, and verifies it.
func (f fleet) awaitCopy(node string) {
	f.Helper()
	read := func(dir string) (all []byte) {
		files, _ := filepath.Glob(f.path(dir + "/audit/*.jsonl"))
		for _, file := range files {
			data, _ := os.ReadFile(file)
			all = append(all, data[:bytes.LastIndexByte(data, '\n')+1]...)
		}
		return all
	}
	f.eventually("the hub's copy of the log of "+node, func() bool { return bytes.Equal(read(node), read("hub/nodes/"+node)) })
	f.contains(f.start("audit", "verify", "--state-dir", f.path("hub/nodes/"+node)).exits(0).stdout.String(), "is intact")
}

func TestAHubFliesItsNodesAndTheyFlyOnWithoutIt(t *testing.T) {
	u := newUser(t)
	f := fleet{u, func(_ string, args ...string) *process { return u.start(args...) }}
	address := u.free("tcp")
	startHub := func() (*process, string) {
		p := f.at("hub", "hub", "--http", "127.0.0.1:0", "--listen", address)
		return p, p.await(`(http://[0-9.:]+)/mcp`)
	}
	f.at("hub", "node", "add", "alpha").exits(0, "alpha.credential")
	f.at("hub", "node", "add", "van", "--vehicle", "alpha").exits(1, "node alpha already has a vehicle called alpha")
	f.at("x", "serve", "--join", address, "--credential", "alpha.credential", "--url", "bravo="+u.silentLink()).exits(2, "not for a vehicle called bravo")

	// A node starts while the hub is away, and takes no airspace.
	// At this speed, the idle timer would leave half a second to take off in, and a battery would last a minute.
	f.node("alpha", address, "--sim", "--speed", "20", "--battery", "10h", "--sim-param", "DISARM_DELAY=0", "--home", pads["alpha"])
	f.until("alpha", "rule", "airspace.unreachable", "takeoff", "altitude_m=5", "arm=true", "confirm=true")
	hub, url := startHub()
	f.takeOff("alpha", 10)

	// One joins at run time, with limits and approvals of its own.
	u.start("node", "add", "bravo").exits(0, u.path("hub"))
	f.node("bravo", address, "--sim=px4", "--speed", "20", "--battery", "10h", "--sim-param", "COM_DISARM_PRFLT=0", "--home", pads["bravo"], "--max-altitude", "35", "--approval", "operator")
	asked := f.until("hub", "rule", "approval.required", "takeoff", "vehicle=bravo", "altitude_m=10", "arm=true", "confirm=true")
	f.at("hub", "approve", asked.at("approval_id").(string)).exits(0)
	f.takeOff("bravo", 10)
	f.until("hub", "rule", "altitude.max", "call_tool", "name=move", `arguments={"vehicle":"bravo","up_m":30}`)
	f.until("hub", "rule", "vehicle.required", "land")
	f.until("hub", "rule", "vehicle.unknown", "land", "vehicle=delta")
	f.until("hub", "flying", 2.0, "get_fleet_status")
	f.eventually("a refusal that names the other", func() bool {
		o := f.try("hub", "goto_offset", "vehicle=alpha", "east_m=60", "north_m=0", "relative_altitude_m=10")
		return strings.Contains(fmt.Sprint(o.at("error")), "airspace of bravo")
	})
	u.start("node", "revoke", "bravo").exits(1, "is in the air", "--force")

	// Callers keep their names and scopes.
	dir := []string{"--state-dir", u.path("hub")}
	rival, reader := u.as(url, u.addToken("rival", "control", dir...)), u.as(url, u.addToken("reader", "read", dir...))
	const climb = `{"vehicle":"alpha","up_m":1}`
	u.eventually("the lease to hold", func() bool { return strings.HasPrefix(fmt.Sprint(rival.tool("move", climb).at("rule")), "lease.") })
	u.eventually("the scope to hold", func() bool { return reader.tool("move", climb).at("rule") == "caller.scope" })
	checkHubSchemas(u, reader)
	scout := u.as(url, u.addToken("scout", "control", append(dir, "--vehicle", "bravo")...))
	u.expect(scout.tool("land", `{"vehicle":"alpha"}`), "rule", "caller.vehicle")
	u.expect(scout.tool("list_vehicles", "{}").first("vehicles"), "id", "bravo")
	u.contains(reader.gets(200, "GET /metrics", ""), `rule="caller.vehicle"`)

	// The harness finds the hub's vehicles, and their resources can be read.
	plan := u.write("plan.json", []byte(`{"steps":[{"tool":"move","arguments":{"vehicle":"alpha","up_m":2}}]}`))
	f.at("hub", "run", plan, "--vehicle", "delta").exits(2, "alpha, bravo")
	u.contains(reader.gets(200, "POST /mcp", `{"jsonrpc":"2.0","id":2,"method":"resources/read","params":{"uri":"mavgate://vehicles/bravo/telemetry"}}`,
		"Mcp-Session-Id", reader.session()), `in_air\":true`)

	// The hub dies in mid-mission. The mission ends, and the node's own operator can still stop the aircraft.
	f.until("hub", "mission_started", true, "start_mission", "vehicle=alpha", `pattern={"shape":"square","length_m":20}`, "ending=return", "request_id=square")
	hub.killNow()
	f.at("hub", "node", "revoke", "alpha").exits(1, "the hub is not running", "--force")
	f.until("alpha", "status", "done", "get_mission_status", "wait_s=30")
	f.at("bravo", "stop", "--land").exits(0)
	f.until("bravo", "armed", false, "get_telemetry")

	startHub()
	f.until("hub", "mission_started", true, "start_mission", "vehicle=alpha", `pattern={"shape":"square","length_m":20}`, "ending=return", "request_id=square")
	f.until("hub", "rule", "owner.operator", "hold", "vehicle=bravo")
	f.eventually("the release", func() bool { return f.at("hub", "release").end() == 0 })
	f.contains(f.at("hub", "status").exits(0).stdout.String(), "vehicles  2", "node      bravo")
	f.contains(f.at("bravo", "status").exits(0).stdout.String(), "node bravo\n  fleet")

	// A stop that does not arrive says so, and locks agents out all the same.
	bravo, err := statedir.Dir(u.path("bravo")).Daemon(t.Context())
	u.must(err)
	u.must(syscall.Kill(bravo.PID, syscall.SIGSTOP))
	f.contains(f.at("hub", "stop", "--vehicle", "bravo").exits(1).stdout.String(), "FAILED", "the outcome is unknown")
	u.must(syscall.Kill(bravo.PID, syscall.SIGCONT))
	f.until("hub", "armed", false, "get_telemetry", "vehicle=bravo")
	f.until("hub", "rule", "owner.operator", "arm", "vehicle=bravo", "confirm=true")
	u.expect(f.decode(f.at("bravo", "status", "--json").exits(0).stdout.String()).first("vehicles"), "stopped", false)

	f.at("alpha", "shutdown").exits(0)
	f.until("hub", "count", 1.0, "get_fleet_status")
	f.awaitCopy("alpha")
	f.awaitCopy("bravo")
	f.eventually("a node that has left to be revoked", func() bool { return f.at("hub", "node", "revoke", "alpha").end() == 0 })
	if n := f.intents("alpha", "start_mission"); n != 1 {
		t.Errorf("the mission was started %d times", n)
	}
	if !slices.ContainsFunc(f.records("alpha"), func(e audit.Entry) bool { return e.Kind == "refusal" && e.Caller == "rival" }) {
		t.Error("the node has not recorded the caller by its name")
	}
	f.at("hub", "shutdown").exits(0)
}

func (o object) first(key string) object { return o[key].([]any)[0].(map[string]any) }

// checkHubSchemas wants a vehicle argument that admits those which join later.
func checkHubSchemas(u *user, c caller) {
	found, err := json.Marshal(c.tool("find_tools", `{"query":"get_job"}`).first("tools").at("inputSchema.properties.vehicle"))
	if err != nil || string(found) != `{"type":"string"}` {
		u.Errorf("the vehicle argument is %s, %v", found, err)
	}
}
