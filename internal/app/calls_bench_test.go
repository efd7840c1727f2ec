package app

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/config"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/statedir"
	"mavgate/internal/transport"
)

// served runs a daemon with a simulator until the benchmark ends.
func served(b *testing.B) (daemon statedir.Daemon) {
	b.Helper()
	s, ready, ended := simSettings(b, "ardupilot"), make(chan struct{}), make(chan error, 1)
	s.HTTP.Address = freeLoopbackPort
	go func() {
		ended <- Run(b.Context(), Options{Settings: s, Dir: statedir.Dir(b.TempDir()), Log: io.Discard,
			Ready: func(d statedir.Daemon, _ config.Settings) { daemon = d; close(ready) }})
	}()
	select {
	case <-ready:
	case err := <-ended:
		b.Fatal(err)
	}
	b.Cleanup(func() { <-ended })
	return daemon
}

// wire is an MCP client with no SDK, so that it adds little of its own: one session on one kept connection.
type wire struct {
	b      *testing.B
	url    string
	header http.Header
	client http.Client
}

func dialWire(b *testing.B, url, secret string) *wire {
	w := &wire{b: b, url: url, client: http.Client{Transport: &http.Transport{}},
		header: http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}}
	if secret != "" {
		w.header.Set("Authorization", "Bearer "+secret)
	}
	w.post(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`)
	w.header.Set("Mcp-Protocol-Version", "2025-11-25")
	w.post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return w
}

func (w *wire) post(body string) []byte { return w.send(http.MethodPost, body) }

func (w *wire) send(method, body string) []byte {
	req, _ := http.NewRequestWithContext(w.b.Context(), method, w.url, strings.NewReader(body))
	req.Header = w.header
	resp, err := w.client.Do(req)
	if err != nil {
		w.b.Error(err)
		return nil
	}
	defer resp.Body.Close()
	if id := resp.Header.Get("Mcp-Session-Id"); id != "" {
		w.header = w.header.Clone()
		w.header.Set("Mcp-Session-Id", id)
	}
	answer, _ := io.ReadAll(resp.Body)
	return answer
}

// call demands words in the answer.
func (w *wire) call(tool, args, want string) {
	answer := w.post(fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, args))
	if !bytes.Contains(answer, []byte(want)) {
		w.b.Errorf("%s gave %s", tool, answer)
	}
}

func emptyServer(b *testing.B) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "empty", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "empty"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ok"}}}, nil, nil
	})
	s := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	b.Cleanup(s.Close)
	return s.URL
}

// inTurn times each part once in every round, so that all meet the same machine, and reports the medians.
// The rounds are spaced to keep within a caller's rate, and each begins with a call that is not timed, which wakes the processor.
func inTurn(b *testing.B, spacing time.Duration, wake func(), parts map[string]func()) map[string]float64 {
	times := map[string][]time.Duration{}
	for tick := time.Tick(spacing); b.Loop(); <-tick {
		for name, part := range parts {
			wake()
			began := time.Now()
			part()
			times[name] = append(times[name], time.Since(began))
		}
	}
	medians := map[string]float64{}
	for name, all := range times {
		slices.Sort(all)
		medians[name] = all[len(all)/2].Seconds() * 1e6
		b.ReportMetric(medians[name], name+"-µs")
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

// BenchmarkCalls sets our calls beside an empty tool on the same MCP library, over HTTP.
func BenchmarkCalls(b *testing.B) {
	daemon := served(b)
	ours, peer := dialWire(b, daemon.MCP, ""), dialWire(b, emptyServer(b), "")
	ours.call("wait", `{"seconds":2}`, "done")
	empty := func() { peer.call("empty", "{}", `"ok"`) }

	b.Run("telemetry", func(b *testing.B) {
		m := inTurn(b, 6*time.Millisecond, empty, map[string]func(){
			"empty": empty, "telemetry": func() { ours.call("get_telemetry", "{}", "latitude_deg") }})
		b.ReportMetric(m["telemetry"]/m["empty"], "ratio")
	})

	ours.call("takeoff", `{"altitude_m":5,"arm":true,"confirm":true}`, "takeoff_started")
	ours.call("wait", "{}", "done")
	file, err := os.Create(filepath.Join(b.TempDir(), "synced"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	const leg = `{"east_m":0,"north_m":190,"relative_altitude_m":5}`
	ours.call("set_speed", `{"speed_m_s":1}`, "speed_m_s")
	ours.call("goto_offset", leg, "goto_started")
	// A change of speed is one MAVLink command. ArduCopter's goto is three, and waits for the echo of its target.
	for _, c := range [][3]string{{"set_speed", `{"speed_m_s":1}`, "speed_m_s"}, {"goto_offset", leg, "goto_started"}} {
		b.Run(c[0], func(b *testing.B) {
			m := inTurn(b, 250*time.Millisecond, empty, map[string]func(){
				"empty": empty, "link": roundTrip(b),
				"sync":    func() { _, _ = file.Write(make([]byte, 500)); _ = file.Sync() },
				"command": func() { ours.call(c[0], c[1], c[2]) }})
			b.ReportMetric(1.5*m["empty"]+m["sync"]+m["link"], "budget-µs")
		})
	}
}

// roundTrip sends a command to a simulator with no gate between, and awaits its acknowledgement.
func roundTrip(b *testing.B) func() {
	ground, air := transport.Pipe("bare")
	vehicle, err := sim.Start(sim.Config{Boot: sim.BootWarm}, air)
	if err != nil {
		b.Fatal(err)
	}
	link, err := transport.Open(ground, transport.Options{})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = link.Close(), vehicle.Close() })
	return func() {
		_ = link.Send(mavlink.Address{System: 255, Component: 1}, &mav.CommandLong{TargetSystem: 1, TargetComponent: 1, Command: mav.MAV_CMD_DO_CHANGE_SPEED})
		for f := range link.Frames() {
			if f.MsgID == mav.MsgCommandAck {
				return
			}
		}
	}
}
