//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestAFlightFromTheCommandLine(t *testing.T) {
	u := newUser(t)
	daemon, url := u.serve("--sim", "px4", "--speed", "20", "--home", "-35.3,149.1,584", "--max-altitude", "30")
	u.takeOff()
	u.contains(daemon.stderr.String(), "sim://px4", "to 30 m up", "allowed")
	if lat := u.call("get_telemetry").at("position.latitude_deg").(float64); lat < -35.301 || lat > -35.299 {
		t.Errorf("latitude %v, want that of --home", lat)
	}

	point := `"latitude_deg":-35.2999,"longitude_deg":149.1`
	u.expect(u.refused("fly_mission", `waypoints=[{`+point+`,"relative_altitude_m":31}]`), "rule", "altitude.max")
	u.expect(u.call("fly_mission", `waypoints=[{`+point+`,"relative_altitude_m":8}]`), "waypoint_count", 1.0)
	u.expect(u.call("wait"), "status", "done")
	u.contains(u.refused("move", "forward_m=NaN").at("error").(string), "forward_m")
	u.contains(u.start("call", "move", "forwrd_m=1").exits(1).stdout.String(), "forward_m")
	u.contains(u.start("call", "take_off").exits(1).stdout.String(), "takeoff")

	u.contains(u.start("status").exits(0).stdout.String(), url, "drone")
	u.start("release").exits(0, "Released")
	u.start("release", "nobody").exits(1, "nobody")

	// The built-in simulator may be stopped in flight.
	u.start("shutdown").exits(0, "Stopped")
	if daemon.exits(0).stdout.String() != "" {
		t.Errorf("serve wrote to standard output: %s", daemon)
	}
	u.contains(u.start("audit", "verify").exits(0).stdout.String(), "is intact")
}

func TestTheAuditLogIsShownAndTamperingIsFound(t *testing.T) {
	u := newUser(t)
	u.serve("--sim", "--state-dir", "s")
	u.refused("takeoff", "altitude_m=512", "confirm=true", "request_id=\x1b[2J")
	shown := u.start("audit", "show").exits(0).stdout.String()
	u.contains(shown, "takeoff", "512")
	if strings.Contains(shown, "\x1b") {
		t.Errorf("a control character reached the terminal: %q", shown)
	}
	u.start("shutdown").exits(0)

	u.contains(fmt.Sprint(u.json(0, "audit", "show", "--json", "--state-dir", "s").at("records")), "tool:takeoff")
	u.expect(u.json(0, "audit", "verify", "--json", "--state-dir", "s"), "intact", true)
	files, _ := filepath.Glob(u.path("s/audit/*.jsonl"))
	data, err := os.ReadFile(files[0])
	u.must(err)
	u.must(os.WriteFile(files[0], []byte(strings.Replace(string(data), `"altitude_m":512`, `"altitude_m":12`, 1)), 0o600))
	u.expect(u.json(1, "audit", "verify", "--json", "--state-dir", "s"), "intact", false)
	u.start("audit", "show", "--state-dir", "s").exits(1, "changed")
	u.start("audit", "verify", "--state-dir", "elsewhere").exits(1, "elsewhere")
}

func TestSettingsComeFromFlagsThenVariablesThenTheFile(t *testing.T) {
	u := newUser(t)
	u.write("limits.toml", []byte("version = 1\nmax_altitude = 11\ngeofence_radius = 22\nmax_speed = 3\n"))
	u.env = append(u.env, "MAVLINK_MCP_BACKEND=sim", "MAVLINK_MCP_READONLY=true",
		"MAVLINK_MCP_MAX_ALTITUDE_M=33", "MAVLINK_MCP_GEOFENCE_RADIUS_M=44")
	u.serve("--config", "limits.toml", "--geofence-radius", "55")
	got := u.call("get_capabilities")
	u.expect(got, "guardrails.readonly", true)
	u.expect(got, "guardrails.max_altitude_m", 33.0)
	u.expect(got, "guardrails.geofence_radius_m", 55.0)
	if d := u.daemon(); d.Settings["max-speed"] != "3" || d.Settings["url"] != "sim://ardupilot" {
		t.Errorf("got settings %v", d.Settings)
	}
}

func TestAPortInUseStopsTheStart(t *testing.T) {
	u := newUser(t)
	tcp, _ := u.occupy("tcp")
	udp, _ := u.occupy("udp")
	u.start("serve", "--sim", "--http", tcp).exits(1, tcp, "--http")
	u.start("serve", "--http", "127.0.0.1:0", "--url", "udpin://"+udp).exits(1, udp, "in use")
	u.start("sim", "--url", "tcpin://"+tcp).exits(1, tcp, "in use")
	u.start("status").exits(1, "no daemon")
}

func TestAFolderHasOneDaemonAndSurvivesAKill(t *testing.T) {
	u := newUser(t)
	first, url := u.serve("--sim", "--state-dir", "s")
	u.start("serve", "--sim", "--http", "127.0.0.1:0", "--state-dir", "s").exits(1, "already running", url)
	for name, want := range map[string]os.FileMode{"s": 0o700, "s/operator.token": 0o600} {
		if info, err := os.Stat(u.path(name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v, %v; want mode %o", name, info, err, want)
		}
	}

	first.killNow()
	u.start("status").exits(1, "no daemon")
	second, _ := u.serve("--sim", "--state-dir", "s")
	u.awaitResult("get_connection_status", "connected", true)
	u.start("audit", "verify").exits(0)

	waiting := u.stdio("--sim", "--state-dir", "s")
	id := waiting.startLongCall()
	u.must(second.cmd.Process.Signal(syscall.SIGTERM))
	second.exits(0, "stopping")
	if result := waiting.result(id); result.at("rule") == "daemon.lost" {
		t.Errorf("a graceful stop left a call without its answer: %v", result)
	}
}

func TestCommandsFindTheOneDaemonOrListThem(t *testing.T) {
	u := newUser(t)
	u.serve("--sim", "--state-dir", "a")
	u.serve("--url", u.silentLink(), "--state-dir", "b")
	u.start("status").exits(1, "2 daemons", u.path("a"), u.path("b"))
	u.start("shutdown", "--state-dir", "a").exits(0)
	if got := string(u.daemon().Dir); got != u.path("b") {
		t.Errorf("found %s, want the daemon that is left", got)
	}
}

func TestRoutes(t *testing.T) {
	u := newUser(t)
	_, url := u.serve("--sim", "--state-dir", "s")
	token, err := os.ReadFile(u.path("s/operator.token"))
	u.must(err)
	operator := "Authorization: Bearer " + strings.TrimSpace(string(token))

	for _, c := range []struct {
		request, header, body string
		status                int
		says                  string
	}{
		{"GET /healthz", "", "", 200, "ok"},
		{"GET /", "", "", 200, "mavgate"},
		{"GET /nothing", "", "", 404, ""},
		{"POST /mcp", "", initialize, 200, "mavgate"},
		{"POST /mcp", "Origin: " + url, initialize, 200, "mavgate"},
		{"POST /mcp", "", "{", 400, ""},
		{"POST /mcp", "", strings.Repeat(" ", 1<<20) + initialize, 413, ""},
		{"POST /mcp", "Origin: https://example.com", initialize, 403, "other origins"},
		{"GET /mcp", "Origin: http://localhost:1", "", 403, "other origins"},
		{"GET /healthz", "Origin: null", "", 403, "other origins"},
		{"GET /", "Host: example.com", "", 403, "Host"},
		{"POST /mcp", "Mavgate-Instance: earlier", initialize, 421, "another daemon"},
		{"GET /api/v1/status", "", "", 401, "operator.token"},
		{"POST /api/v1/shutdown", "Authorization: Bearer guess", "", 401, "operator.token"},
		{"GET /api/v1/status", operator, "", 200, "sim://ardupilot"},
		{"GET /api/v1/shutdown", operator, "", 405, ""},
		{"POST /api/v1/shutdown", operator, `{"forse":true}`, 400, "forse"},
		{"POST /api/v1/release", operator, "", 200, ""},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		req, err := http.NewRequestWithContext(t.Context(), method, url+path, strings.NewReader(c.body))
		u.must(err)
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "application/json, text/event-stream")
		if name, value, ok := strings.Cut(c.header, ": "); name == "Host" {
			req.Host = value
		} else if ok {
			req.Header.Set(name, value)
		}
		resp, err := http.DefaultClient.Do(req)
		u.must(err)
		body, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if resp.StatusCode != c.status || !strings.Contains(string(body), c.says) {
			t.Errorf("%s with %q: got %d %s; want %d with %q", c.request, c.header, resp.StatusCode, body, c.status, c.says)
		}
	}
	if ids := u.daemon().Vehicles; !slices.Equal(ids, []string{"drone"}) {
		t.Errorf("after all that, the daemon has vehicles %q", ids)
	}
}
