//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

const hello = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"e2e","version":"1"}}`

// host is an MCP host that writes JSON-RPC by hand.
type host struct {
	*process
	stdin  io.WriteCloser
	lastID int
}

// stdio starts mavgate stdio and greets it, without waiting for the answer.
func (u *user) stdio(args ...string) *host {
	return u.bareStdio(append([]string{"--http", "127.0.0.1:0"}, args...)...)
}

func (u *user) bareStdio(args ...string) *host {
	u.Helper()
	cmd := u.command(append([]string{"stdio"}, args...)...)
	stdin, err := cmd.StdinPipe()
	u.must(err)
	h := &host{process: u.launch(cmd), stdin: stdin}
	h.request("initialize", hello)
	h.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return h
}

func (h *host) send(line string) {
	h.Helper()
	_, err := fmt.Fprintln(h.stdin, line)
	h.must(err)
}

func (h *host) request(method, params string) int {
	h.lastID++
	h.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, h.lastID, method, params))
	return h.lastID
}

// message waits for a line in which path is want. Every line must be JSON-RPC.
func (h *host) message(path string, want any) (found object) {
	h.Helper()
	h.eventually(fmt.Sprintf("a message with %s = %v", path, want), func() bool {
		for line := range strings.Lines(h.stdout.String()) {
			if !strings.HasSuffix(line, "\n") {
				break
			}
			found = h.decode(line)
			if h.expect(found, "jsonrpc", "2.0"); found.at(path) == want {
				return true
			}
		}
		return false
	})
	return found
}

func (h *host) result(id int) object {
	h.Helper()
	msg := h.message("id", float64(id))
	result, ok := msg.at("result.structuredContent").(map[string]any)
	if !ok {
		h.Fatalf("no tool result in %v", msg)
	}
	return result
}

func (h *host) tool(name string) object {
	h.Helper()
	return h.result(h.request("tools/call", fmt.Sprintf(`{"name":%q}`, name)))
}

// startLongCall returns once the daemon is at work on a call that will not end by itself soon.
func (h *host) startLongCall() int {
	h.Helper()
	h.eventually("the vehicle", func() bool { return h.tool("get_capabilities").at("connected") == true })
	id := h.request("tools/call", `{"name":"wait","arguments":{"seconds":600},"_meta":{"progressToken":"long"}}`)
	h.message("params.progressToken", "long")
	return id
}

func (h *host) quit(code int) {
	h.Helper()
	h.must(h.stdin.Close())
	h.exits(code)
}

func TestStdioProcessesShareOneDaemonThatEndsWhenIdle(t *testing.T) {
	u := newUser(t)
	taken, _ := u.occupy("tcp")
	var hosts []*host
	for range 3 {
		hosts = append(hosts, u.bareStdio("--sim", "--http", taken, "--idle-timeout", "3s"))
	}
	for _, h := range hosts {
		u.expect(h.tool("get_connection_status"), "endpoint", "sim://ardupilot")
	}
	d := u.daemon()
	for _, h := range hosts {
		h.quit(0)
	}
	u.must(d.AwaitEnd(t.Context()))
	log, err := os.ReadFile(d.Dir.LogPath())
	u.must(err)
	if strings.Count(string(log), "msg=started") != 1 || !strings.Contains(string(log), "idle") {
		t.Errorf("want one start, and an end for idleness:\n%s", log)
	}
}

func TestAFlightOutlivesItsHost(t *testing.T) {
	u := newUser(t)
	first := u.stdio("--sim", "--speed", "10", "--idle-timeout", "100ms")
	first.tool("get_capabilities")
	u.takeOff()
	d := u.daemon()
	first.killNow()

	other := u.stdio("--sim=px4")
	u.contains(fmt.Sprint(other.tool("get_telemetry")), "daemon.mismatch", "drone is armed")
	other.quit(0)
	second := u.stdio("--sim")
	u.expect(second.tool("get_telemetry"), "in_air", true)
	u.expect(second.tool("land"), "landing_started", true)
	second.quit(0)
	u.must(d.AwaitEnd(t.Context()))
}

func TestStdioNeverJoinsADaemonWithOtherLimits(t *testing.T) {
	u := newUser(t)
	first := u.stdio("--sim")
	u.expect(first.tool("get_capabilities"), "guardrails.max_altitude_m", 50.0)
	second := u.stdio("--sim", "--max-altitude", "10")
	u.contains(fmt.Sprint(second.tool("get_capabilities")),
		"daemon.mismatch", "max-altitude is 50 there and 10 here", "another client", "mavgate shutdown")

	// Once idle, it is replaced.
	first.quit(0)
	u.eventually("the replacement", func() bool { return second.tool("get_capabilities").at("guardrails.max_altitude_m") == 10.0 })
}

func TestStdioAndTheOperatorsDaemon(t *testing.T) {
	u := newUser(t)
	link := u.silentLink()
	daemon, _ := u.serve("--url", link, "--allow-control", "--state-dir", "s")
	readOnly := u.stdio("--url", link, "--state-dir", "s")
	u.contains(fmt.Sprint(readOnly.tool("get_capabilities")), "allow-control is true there and false here", "the operator started it")
	readOnly.quit(0)

	// With no settings of its own, it takes the operator's, and starts nothing in their place.
	guest := u.stdio()
	u.expect(guest.tool("get_capabilities"), "guardrails.readonly", false)
	u.start("shutdown").exits(0)
	daemon.exits(0)
	u.eventually("the news", func() bool { return guest.tool("get_capabilities").at("rule") == "daemon.unavailable" })
	u.serve("--sim", "--state-dir", "s")
	u.expect(guest.tool("get_connection_status"), "endpoint", "sim://ardupilot")
}

func TestServeReplacesAnIdleDaemonThatStdioLeft(t *testing.T) {
	u := newUser(t)
	h := u.stdio("--sim")
	h.tool("get_capabilities")
	u.start("serve", "--sim", "--http", "127.0.0.1:0").exits(1, "already running")
	h.quit(0)
	if u.serve("--sim"); u.daemon().Detached {
		t.Error("the detached daemon is still there")
	}
}

func TestStdioExplainsTroubleInToolResults(t *testing.T) {
	u := newUser(t)
	for _, flag := range []string{"--max-altitude=NaN", "--max-altitud=5"} {
		h := u.stdio("--sim", flag)
		u.contains(fmt.Sprint(h.tool("arm")), "settings.invalid", "--max-altitude", "nothing was sent")
		h.quit(2)
	}

	address, release := u.occupy("udp")
	h := u.stdio("--url", "udpin://"+address)
	u.contains(fmt.Sprint(h.tool("get_capabilities")), "cannot start", address)
	release()
	u.eventually("a start on the freed port", func() bool { return h.tool("get_capabilities").at("connected") == false })
}

func TestStdioOutlivesItsDaemonAndRepeatsNothing(t *testing.T) {
	u := newUser(t)
	h := u.stdio("--sim")
	id := h.startLongCall()
	killed := u.daemon()
	u.kill(killed)
	u.contains(fmt.Sprint(h.result(id)), "daemon.lost", "outcome of this call is unknown")
	u.expect(h.tool("get_connection_status"), "endpoint", "sim://ardupilot")
	if u.daemon().PID == killed.PID {
		t.Error("no new daemon was started")
	}
}

func TestStdioSurvivesBadLinesAndAnswersBeforeItExits(t *testing.T) {
	u := newUser(t)
	h := u.stdio("--sim")
	h.send("this is not JSON")
	id := h.request("tools/call", `{"name":"get_capabilities"}`)
	h.quit(0)
	h.message("error.code", -32700.0)
	u.expect(h.result(id), "guardrails.readonly", false)
}
