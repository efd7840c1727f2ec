//go:build unix

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestDoctorMetricsAndLogsOfARunningDaemon(t *testing.T) {
	u := newUser(t)
	daemon := u.start("serve", "--sim", "--http", "127.0.0.1:0", "--log-format", "json", "--log-level", "debug")
	url := "http://" + daemon.await(`"address":"([^"]+)"`)
	u.awaitResult("get_health", "ready", true)
	u.refused("takeoff", "altitude_m=500", "confirm=true")
	u.refused("made_up")

	u.contains(u.start("doctor").exits(0).stdout.String(), "FS_GCS_ENABLE", "remedy", "state folder")
	u.expect(u.json(0, "doctor", "--json"), "ok", true)

	scrape := func() (int, string) {
		resp, err := http.Get(url + "/metrics")
		u.must(err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		u.must(err)
		return resp.StatusCode, string(body)
	}
	_, metrics := scrape()
	u.contains(metrics, `mavgate_tool_failures_total{rule="altitude.max",tool="takeoff"} 1`, `mavgate_tool_failures_total{rule="tool.unknown",tool="unknown"} 1`,
		`mavgate_vehicle_armed{vehicle="drone"} 0`, `mavgate_vehicle_control{owner="agent",vehicle="drone"} 1`, "go_goroutines")
	u.start("token", "add", "scraper", "--scope", "read").exits(0)
	if status, _ := scrape(); status != http.StatusUnauthorized {
		t.Errorf("once tokens are required, a scrape without one gets %d", status)
	}
	u.contains(u.start("hosts", "vscode", "--http").exits(0).stdout.String(), url+"/mcp", "Bearer TOKEN", `"servers"`)

	u.start("shutdown").exits(0)
	log := daemon.exits(0).stderr.String()
	u.contains(log, `"tool":"takeoff","rule":"altitude.max"`)
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the log has a line that is not JSON: %s", line)
		}
	}
}

func TestHostSettingsAndCompletion(t *testing.T) {
	u := newUser(t)
	entry := u.json(0, "hosts", "claude-desktop", "--", "--sim=px4")["mcpServers"].(map[string]any)["mavgate"].(map[string]any)
	if args, _ := json.Marshal(entry["args"]); string(args) != `["stdio","--sim=px4"]` || !strings.HasPrefix(entry["command"].(string), "/") {
		t.Errorf("got %v", entry)
	}
	u.contains(u.start("hosts").exits(0).stdout.String(), "[mcp_servers.mavgate]", "--sim", "mcpServers")
	u.start("hosts", "cursr").exits(2, "did you mean cursor")

	for line, want := range map[string]string{"mavgate doc": "doctor\n", "mavgate call goto_off": "goto_offset\n", "mavgate serve --max-al": "--max-altitude\n"} {
		cmd := u.command()
		cmd.Env = append(cmd.Env, "COMP_LINE="+line)
		if got := u.launch(cmd).exits(0).stdout.String(); got != want {
			t.Errorf("%q is completed to %q", line, got)
		}
	}
}
