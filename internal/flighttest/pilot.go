// Package flighttest flies whole flights in tests: an MCP client, the server, the gate and a vehicle, joined in memory.
package flighttest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mcpserver"
	"mavgate/internal/tools"
)

const (
	// mostWaits bounds an order at about half an hour.
	mostWaits   = 45
	longestBoot = 3 * time.Minute
)

// Pilot calls tools as an MCP client does, and fails its test on what it did not expect.
type Pilot struct {
	T        testing.TB
	Gate     *gate.Gate
	StateDir string
	// Alerts holds the kind of every alert that a result has carried.
	Alerts []string
	// Succeeded holds the tools that Try, or anything built on it, has called with success.
	Succeeded map[string]bool
	// OnSuccess, if set, sees each of those results.
	OnSuccess func(tool string, r Result)

	catalog  *tools.Catalog
	session  *mcp.ClientSession
	shutDown func()
	// truth says where the vehicle is. Without one, telemetry does.
	truth func() Whereabouts
}

// Connect opens a gate and joins a client to it, until the test ends.
func Connect(t testing.TB, c gate.Config) *Pilot {
	t.Helper()
	return connect(t, c, tools.Options{Logger: c.Logger})
}

func connect(t testing.TB, c gate.Config, o tools.Options) *Pilot {
	t.Helper()
	if c.StateDir == "" {
		c.StateDir = t.TempDir()
	}
	g, err := gate.Open(c)
	if err != nil {
		t.Fatal(err)
	}
	p := &Pilot{T: t, Gate: g, StateDir: c.StateDir, catalog: tools.New(g, o), Succeeded: map[string]bool{}}
	p.shutDown = sync.OnceFunc(func() {
		if err := g.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(p.shutDown)
	p.join(p.catalog)
	return p
}

func (p *Pilot) join(backend mcpserver.Backend) {
	p.T.Helper()
	near, far := mcp.NewInMemoryTransports()
	server, err := mcpserver.New(mcpserver.Listing(backend, []string{tools.Core})).Connect(p.T.Context(), far, nil)
	if err != nil {
		p.T.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "flighttest", Version: "1"}, nil).Connect(p.T.Context(), near, nil)
	if err != nil {
		p.T.Fatal(err)
	}
	p.session = session
	shutDown := p.shutDown
	p.T.Cleanup(func() {
		shutDown() // first, since a session waits for its calls
		_, _ = session.Close(), server.Close()
	})
}

// As joins another client to the same gate, as the holder of a token would.
func (p *Pilot) As(caller mcpserver.Caller) *Pilot {
	p.T.Helper()
	other := *p
	other.Alerts, other.Succeeded = nil, map[string]bool{}
	other.join(identified{p.catalog, caller})
	return &other
}

// identified names the caller, which over HTTP the daemon does from the token.
type identified struct {
	mcpserver.Backend
	caller mcpserver.Caller
}

func (i identified) Call(ctx context.Context, call tools.Call) tools.Result {
	call.Caller, call.ReadScope, call.Vehicles = i.caller.Name, i.caller.ReadScope, i.caller.Vehicles
	return i.Backend.Call(ctx, call)
}

// Result is a tool's result.
type Result struct {
	IsError bool
	Text    string
	Picture []byte
	object  map[string]any
}

// Get follows a dotted path of keys and places in lists. It gives nil for null, and for what is absent.
func (r Result) Get(path string) any {
	var v any = r.object
	for key := range strings.SplitSeq(path, ".") {
		list, _ := v.([]any)
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			v = list[i]
			continue
		}
		object, _ := v.(map[string]any)
		v = object[key]
	}
	return v
}

// Number is the number at a path. Anything else there is a mistake in the test, and panics.
func (r Result) Number(path string) float64 {
	n, ok := r.Get(path).(float64)
	if !ok {
		panic(fmt.Sprintf("no number at %s in %s", path, r.Text))
	}
	return n
}

// Send calls a tool, with arguments formatted as by fmt.Sprintf. It may run on any goroutine.
func (p *Pilot) Send(tool, args string, values ...any) Result {
	arguments := json.RawMessage(cmp.Or(fmt.Sprintf(args, values...), "{}"))
	reply, err := p.session.CallTool(p.T.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return Result{IsError: true, Text: "protocol error: " + err.Error()}
	}
	r := Result{IsError: reply.IsError}
	if text, ok := reply.Content[0].(*mcp.TextContent); ok {
		r.Text = text.Text
	}
	if image, ok := reply.Content[len(reply.Content)-1].(*mcp.ImageContent); ok {
		r.Picture = image.Data
	}
	if err := json.Unmarshal([]byte(r.Text), &r.object); err != nil {
		return Result{IsError: true, Text: "not a JSON object: " + r.Text}
	}
	return r
}

// Try calls a tool that may succeed or fail.
func (p *Pilot) Try(tool, args string, values ...any) Result {
	p.T.Helper()
	r := p.Send(tool, args, values...)
	p.T.Logf("%s %.200s\n    %.700s", tool, fmt.Sprintf(args, values...), r.Text)
	p.Succeeded[tool] = p.Succeeded[tool] || !r.IsError
	if p.OnSuccess != nil && !r.IsError {
		p.OnSuccess(tool, r)
	}
	alerts, _ := r.Get("alerts").([]any)
	for _, a := range alerts {
		p.Alerts = append(p.Alerts, fmt.Sprint(a.(map[string]any)["kind"]))
	}
	return r
}

// Call calls a tool that must succeed.
func (p *Pilot) Call(tool, args string, values ...any) Result {
	p.T.Helper()
	r := p.Try(tool, args, values...)
	if r.IsError {
		p.T.Fatalf("%s failed: %s", tool, r.Text)
	}
	return r
}

// Refused calls a tool that must fail by the given rule, with a cause and a remedy.
func (p *Pilot) Refused(rule, tool, args string, values ...any) Result {
	p.T.Helper()
	r := p.Try(tool, args, values...)
	if !r.IsError || r.Get("rule") != rule || r.Get("error") == "" || r.Get("remedy") == "" {
		p.T.Fatalf("%s gave %s; want a failure by %s", tool, r.Text, rule)
	}
	return r
}

// Wait waits until the last order is no longer running, and demands a status.
func (p *Pilot) Wait(status string) Result {
	p.T.Helper()
	return p.waitOn(p.Call("wait", ""), status)
}

func (p *Pilot) waitOn(r Result, status string) Result {
	p.T.Helper()
	for i := 0; r.Get("status") == "running" && i < mostWaits; i++ {
		r = p.Call("wait", "")
	}
	if r.Get("status") != status {
		p.T.Fatalf("wait gave %s; want %s", r.Text, status)
	}
	return r
}

// Fly gives an order and waits until it is done.
func (p *Pilot) Fly(tool, args string, values ...any) Result {
	p.T.Helper()
	p.Call(tool, args, values...)
	r := p.Wait("done")
	if r.Get("of") != tool {
		p.T.Fatalf("wait gave %s; want the end of %s", r.Text, tool)
	}
	return r
}

// Pass lets seconds of flight go by.
func (p *Pilot) Pass(seconds float64) {
	p.T.Helper()
	p.waitOn(p.Call("wait", `{"seconds": %g}`, seconds), "done")
}

// AwaitReady waits until the vehicle is heard and could launch.
func (p *Pilot) AwaitReady() {
	p.T.Helper()
	view, err := p.Gate.View("")
	if err != nil {
		p.T.Fatal(err)
	}
	for began, asked := time.Now(), (time.Time{}); ; <-view.Changed() {
		if time.Since(asked) < time.Second {
			continue
		}
		asked = time.Now()
		health := p.Send("get_health", "")
		if health.Get("ready") == true && !strings.Contains(health.Text, "could not be read") {
			return
		}
		if time.Since(began) > longestBoot {
			p.T.Fatalf("the vehicle did not become ready: %s", health.Text)
		}
	}
}

// Launch arms and climbs.
func (p *Pilot) Launch(height float64) {
	p.T.Helper()
	p.Fly("takeoff", `{"altitude_m": %g, "confirm": true, "arm": true}`, height)
}

// SetParameter writes a parameter of the configure tier, with both calls.
func (p *Pilot) SetParameter(name string, value float64) Result {
	p.T.Helper()
	token := p.Refused("confirmation.required", "set_parameter", `{"name": %q, "value": %g}`, name, value).Get("confirmation_token")
	return p.Call("set_parameter", `{"name": %q, "value": %g, "confirmation_token": %q}`, name, value, token)
}

// Permitted calls a tool of the configure or the critical tier, with the second call or the approval that it needs.
func (p *Pilot) Permitted(tool, args string, values ...any) Result {
	p.T.Helper()
	args = cmp.Or(fmt.Sprintf(args, values...), "{}")
	first := p.Try(tool, "%s", args)
	if id, ok := first.Get("approval_id").(string); ok {
		p.must(p.Gate.Approve(id, "operator"))
		second := p.Try(tool, "%s", args)
		// A position that turns up between the two calls voids the approval, and the operator is asked again.
		if id, ok := second.Get("approval_id").(string); ok && strings.Contains(second.Text, "has moved since") {
			p.must(p.Gate.Approve(id, "operator"))
			return p.Call(tool, "%s", args)
		}
		if second.IsError {
			p.T.Fatalf("%s failed: %s", tool, second.Text)
		}
		return second
	}
	token, ok := first.Get("confirmation_token").(string)
	if !ok {
		p.T.Fatalf("%s gave %s; want it to ask for a confirmation or an approval", tool, first.Text)
	}
	if args != "{}" {
		args = "{," + args[1:]
	}
	return p.Call(tool, `{"confirmation_token": %q%s`, token, args[1:])
}

// Want demands a value at a path.
func (p *Pilot) Want(r Result, path string, want any) {
	p.T.Helper()
	if got := r.Get(path); got != want {
		p.T.Fatalf("%s is %v in %s; want %v", path, got, r.Text, want)
	}
}

// Says demands words in a result.
func (p *Pilot) Says(r Result, words ...string) {
	p.T.Helper()
	for _, w := range words {
		if !strings.Contains(r.Text, w) {
			p.T.Fatalf("%s does not say %q", r.Text, w)
		}
	}
}

// Whereabouts is where a vehicle is.
type Whereabouts struct {
	At      geo.LatLon
	AMSL    geo.AMSL
	Heading geo.Degrees
	Speed   geo.Speed
	Armed   bool
}

// Where is the simulator's truth where there is one, and telemetry otherwise.
func (p *Pilot) Where() Whereabouts {
	p.T.Helper()
	if p.truth != nil {
		return p.truth()
	}
	r := p.Call("get_telemetry", "")
	return Whereabouts{At: geo.LatLon{Lat: geo.Degrees(r.Number("position.latitude_deg")), Lon: geo.Degrees(r.Number("position.longitude_deg"))},
		AMSL: geo.AMSL(r.Number("position.absolute_altitude_m")), Heading: geo.Degrees(r.Number("attitude.yaw_deg")),
		Speed: geo.Speed(r.Number("velocity.ground_speed_m_s")), Armed: r.Get("armed") == true}
}

// WantAt demands that the vehicle is east, north and up from a place, within a tolerance across and in height.
func (p *Pilot) WantAt(from Whereabouts, east, north, up, within geo.Meters) {
	p.T.Helper()
	w := p.Where()
	e, n := from.At.To(w.At)
	if u := w.AMSL.Over(from.AMSL); geo.Hypot(e-east, n-north) > within || geo.Abs(u-up) > within {
		p.T.Fatalf("the vehicle is %.2f east, %.2f north, %.2f up; want %g, %g, %g within %g m", e, n, u, east, north, up, within)
	}
}

// WantHeading demands a heading within 5 degrees.
func (p *Pilot) WantHeading(want geo.Degrees) {
	p.T.Helper()
	if got := p.Where().Heading; geo.Abs((got - want).Wrap180()) > 5 {
		p.T.Fatalf("the heading is %.1f; want %g", got, want)
	}
}

// Point words a place east and north of another as a tool's arguments, without the braces.
func Point(from Whereabouts, east, north geo.Meters, height float64) string {
	at := from.At.Offset(east, north)
	return fmt.Sprintf(`"latitude_deg": %.7f, "longitude_deg": %.7f, "relative_altitude_m": %g`, at.Lat, at.Lon, height)
}
