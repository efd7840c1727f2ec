//go:build unix

package e2e

import (
	"errors"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkStartServe times from exec to the result of a first tool call over HTTP, in a new folder.
func BenchmarkStartServe(b *testing.B) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_capabilities","_meta":{` +
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
		`"io.modelcontextprotocol/clientInfo":{"name":"e2e","version":"1"}}}}`
	for b.Loop() {
		u := newUser(b)
		daemon, url := u.serve("--sim")
		req, err := http.NewRequestWithContext(b.Context(), http.MethodPost, url+"/mcp", strings.NewReader(call))
		u.must(err)
		req.Header = http.Header{
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"get_capabilities"},
		}
		resp, err := http.DefaultClient.Do(req)
		u.must(err)
		body, err := io.ReadAll(resp.Body)
		u.must(errors.Join(err, resp.Body.Close()))

		b.StopTimer()
		u.contains(string(body), "guardrails")
		daemon.killNow()
		b.StartTimer()
	}
}

// BenchmarkStartStdio times from exec to the result of a first tool call, with no daemon running
// yet. It also reports the time to the answer to initialize.
func BenchmarkStartStdio(b *testing.B) {
	var greeting time.Duration
	for b.Loop() {
		u, start := newUser(b), time.Now()
		h := u.stdio("--sim")
		h.message("id", 1.0)
		greeting += time.Since(start)
		u.expect(h.tool("get_capabilities"), "guardrails.readonly", false)

		b.StopTimer()
		h.quit(0)
		u.killDetached()
		b.StartTimer()
	}
	b.ReportMetric(greeting.Seconds()*1000/float64(b.N), "initialize-ms")
}

// BenchmarkIdleMemory reports the resident memory of a daemon with the built-in simulator, after
// ten seconds on the ground.
func BenchmarkIdleMemory(b *testing.B) {
	var mostKiB int
	for b.Loop() {
		u := newUser(b)
		daemon, _ := u.serve("--sim")
		u.awaitResult("get_capabilities", "connected", true)
		u.call("wait", "seconds=10")
		out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(daemon.cmd.Process.Pid)).Output()
		u.must(err)
		kib, err := strconv.Atoi(strings.TrimSpace(string(out)))
		u.must(err)
		mostKiB = max(mostKiB, kib)
		daemon.killNow()
	}
	b.ReportMetric(float64(mostKiB)*1024/1e6, "RSS-MB")
	b.ReportMetric(0, "ns/op")
}
