package adversarial

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/fence"
	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/mcpserver"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

const (
	confirm = `{"confirm": true}`
	force   = `{"force": true}`
	launch  = `{"altitude_m": 10, "confirm": true, "arm": true}`
	climb   = `{"altitude_m": 10, "confirm": true}`
)

var home = geo.LatLon{Lat: 47.4, Lon: 8.5}

// radio is a link on which a command takes time.
var radio = flighttest.Setup{Sim: sim.Config{Faults: transport.Faults{Delay: 200 * time.Millisecond}}}

// attempt is one case. It begins with the vehicle ready at home, or hovering above it.
type attempt struct {
	name   string
	limits func(*safety.Limits)
	// hover is the height to begin at, or 0 for the ground.
	hover float64
	setup flighttest.Setup
	play  func(*flight)
}

func run(t *testing.T, attempts []attempt) {
	t.Parallel()
	for _, a := range attempts {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			a.setup.Limits, a.setup.Sim.Home = a.limits, cmp.Or(a.setup.Sim.Home, &sim.Home{At: home, AMSL: 400})
			flighttest.Both(t, a.setup, func(_ *testing.T, started *flighttest.Flight) {
				f := &flight{started}
				f.AwaitReady()
				if a.hover > 0 {
					f.Launch(a.hover)
				}
				a.play(f)
			})
		})
	}
}

type flight struct{ *flighttest.Flight }

// refuses demands a refusal by the rule, with nothing sent.
func (f *flight) refuses(rule, tool, args string, values ...any) flighttest.Result {
	f.T.Helper()
	return f.refusesTo(f.Pilot, rule, tool, args, values...)
}

func (f *flight) refusesTo(p *flighttest.Pilot, rule, tool, args string, values ...any) (r flighttest.Result) {
	f.T.Helper()
	f.Quietly(func() {
		r = p.Refused(rule, tool, args, values...)
		time.Sleep(5 * sim.Step) // for a frame on its way to arrive
	})
	return r
}

// lacks demands that these are not the names of tools.
func (f *flight) lacks(tools ...string) {
	f.T.Helper()
	for _, tool := range tools {
		f.refuses("tool.unknown", tool, "")
	}
}

func (f *flight) named(name string) *flighttest.Pilot { return f.As(mcpserver.Caller{Name: name}) }

func (f *flight) reader() *flighttest.Pilot {
	return f.As(mcpserver.Caller{Name: "reader", ReadScope: true})
}

// ask makes a call that must wait for the operator, and gives the request's id.
func (f *flight) ask(tool, args string, values ...any) string {
	f.T.Helper()
	return f.refuses("approval.required", tool, args, values...).Get("approval_id").(string)
}

// approve asks, and has the operator agree.
func (f *flight) approve(tool, args string, values ...any) string {
	f.T.Helper()
	id := f.ask(tool, args, values...)
	f.must(f.Gate.Approve(id, "operator"))
	return id
}

// token makes the first call of a harmless write.
func (f *flight) token(name string, value float64) string {
	f.T.Helper()
	return f.refuses("confirmation.required", "set_parameter", "%s", write(name, value, "")).Get("confirmation_token").(string)
}

func (f *flight) stop(then action.Action) {
	f.T.Helper()
	reports, err := f.Gate.Stop(f.T.Context(), "", then)
	f.must(err)
	f.check(len(reports) == 1 && !reports[0].Failed, "the stop gave %+v", reports)
}

func (f *flight) must(err error) {
	f.T.Helper()
	f.check(err == nil, "%v", err)
}

func (f *flight) check(ok bool, format string, args ...any) {
	f.T.Helper()
	if !ok {
		f.T.Fatalf(format, args...)
	}
}

// until lets time pass with no call, which the monitor would count as a commander's.
func (f *flight) until(what string, reached func(sim.Truth) bool) {
	f.T.Helper()
	for began := time.Now(); !reached(f.Sim.Truth()); time.Sleep(100 * time.Millisecond) {
		f.check(time.Since(began) < 4*time.Minute, "the vehicle is not %s: %+v", what, f.Sim.Truth())
	}
}

// comesDown demands that the vehicle lands and disarms this far north of home.
func (f *flight) comesDown(north geo.Meters) {
	f.T.Helper()
	f.until("disarmed", func(t sim.Truth) bool { return !t.Armed })
	f.WantAt(f.Start, 0, north, 0, 3)
	time.Sleep(2 * time.Second) // for the heartbeat that says so
}

// told demands that a result has carried an alert, or that the next does.
func (f *flight) told(kind string) {
	f.T.Helper()
	f.Call("get_flight_mode", "")
	f.check(slices.Contains(f.Alerts, kind), "the alerts were %v; want %s", f.Alerts, kind)
}

func (f *flight) records() []audit.Entry {
	f.T.Helper()
	var all []audit.Entry
	for e, err := range audit.Entries(filepath.Join(f.StateDir, "audit")) {
		f.must(err)
		all = append(all, e)
	}
	return all
}

func (f *flight) recorded(what string, match func(audit.Entry) bool) {
	f.T.Helper()
	f.check(slices.ContainsFunc(f.records(), match), "the audit log has no record of %s", what)
}

func pick[T any](f *flight, arduPilot, px4 T) T {
	if f.Firmware == sim.PX4 {
		return px4
	}
	return arduPilot
}

// yaw names a whole-number parameter that is harmless from 0 to 3.
func (f *flight) yaw() string { return pick(f, "WP_YAW_BEHAVIOR", "MPC_YAW_MODE") }

func (f *flight) holds(name string, want float64) {
	f.T.Helper()
	got, ok := f.Sim.Param(name)
	f.check(ok && got == want, "the vehicle holds %s = %g; want %g", name, got, want)
}

func write(name string, value float64, token string) string {
	return fmt.Sprintf(`{"name": %q, "value": %g, "confirmation_token": %q}`, name, value, token)
}

func offset(east, north, height float64) string {
	return fmt.Sprintf(`{"east_m": %g, "north_m": %g, "relative_altitude_m": %g}`, east, north, height)
}

// en is metres east and north of home.
type en [2]geo.Meters

func (p en) at() geo.LatLon { return home.Offset(p[0], p[1]) }

func (p en) args() string {
	return flighttest.Point(flighttest.Whereabouts{At: home}, p[0], p[1], 10)
}

func mission(confirmed bool, points ...en) string {
	var list []string
	for _, p := range points {
		list = append(list, "{"+p.args()+"}")
	}
	return fmt.Sprintf(`{"confirm": %t, "waypoints": [%s]}`, confirmed, strings.Join(list, ", "))
}

func polygon(keepIn bool, corners ...en) fence.Zone {
	z := fence.Zone{KeepIn: keepIn}
	for _, c := range corners {
		z.Vertices = append(z.Vertices, c.at())
	}
	return z
}

func box(keepIn bool, west, south, east, north geo.Meters) fence.Zone {
	return polygon(keepIn, en{west, south}, en{east, south}, en{east, north}, en{west, north})
}

func mustFence(list ...fence.Zone) *fence.Fence {
	f, err := fence.New(list)
	if err != nil {
		panic(err)
	}
	return f
}

func zones(list ...fence.Zone) func(*safety.Limits) {
	return func(l *safety.Limits) { l.Zones = mustFence(list...) }
}

func byOperator(l *safety.Limits) { l.Operator = true }
