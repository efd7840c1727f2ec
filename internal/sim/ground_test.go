package sim_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
)

const (
	accepted    = mav.MAV_RESULT_ACCEPTED
	rejected    = mav.MAV_RESULT_TEMPORARILY_REJECTED
	denied      = mav.MAV_RESULT_DENIED
	unsupported = mav.MAV_RESULT_UNSUPPORTED
	failed      = mav.MAV_RESULT_FAILED
	unanswered  = -1
)

var (
	station = mavlink.Address{System: 255, Component: 190}
	nan     = float32(math.NaN())
)

// ground is a minimal ground station, wired straight to a core.
type ground struct {
	*sim.Core
	t      testing.TB
	px4    bool
	start  sim.Truth
	heard  []mav.Message
	listen func(mavlink.Address, mav.Message)
	silent bool // it sends no heartbeats
}

// newGround starts a vehicle that is ready to arm, unless the Config asks for the recorded boot.
func newGround(t testing.TB, c sim.Config) *ground {
	t.Helper()
	if c.Boot == sim.BootQuick {
		c.Boot = sim.BootWarm
	}
	g := &ground{t: t, px4: c.Firmware == sim.PX4}
	g.listen = func(_ mavlink.Address, m mav.Message) { g.heard = append(g.heard, m) }
	c.Without = append(c.Without, sim.PayloadDevices...)
	var err error
	if g.Core, err = sim.NewCore(c, func(from mavlink.Address, m mav.Message) { g.listen(from, m) }); err != nil {
		t.Fatal(err)
	}
	g.start = g.Truth()
	return g
}

func ardu(t *testing.T) *ground { return newGround(t, sim.Config{}) }
func px4(t *testing.T) *ground  { return newGround(t, sim.Config{Firmware: sim.PX4}) }

func onBoth(t *testing.T, c sim.Config, test func(*testing.T, *ground)) {
	t.Helper()
	for _, c.Firmware = range []sim.Firmware{sim.ArduPilot, sim.PX4} {
		t.Run(c.Firmware.String(), func(t *testing.T) { test(t, newGround(t, c)) })
	}
}

// pick is the first value on ArduCopter and the second on PX4.
func pick[T any](g *ground, onArduCopter, onPX4 T) T {
	if g.px4 {
		return onPX4
	}
	return onArduCopter
}

func (g *ground) send(m mav.Message) { g.Receive(mavlink.NewFrame(station, m)) }

func (g *ground) wait(seconds float64) {
	for range int(seconds * float64(time.Second/sim.Step)) {
		if !g.silent && g.Time()%time.Second == 0 {
			g.send(&mav.Heartbeat{Type: mav.MAV_TYPE_GCS, Autopilot: mav.MAV_AUTOPILOT_INVALID})
		}
		g.Step()
	}
}

func (g *ground) until(what string, seconds float64, done func(sim.Truth) bool) {
	g.t.Helper()
	for waited := 0.0; !done(g.Truth()); waited += 0.1 {
		if waited > seconds {
			g.t.Fatalf("no %s within %g s: %+v", what, seconds, g.Truth())
		}
		g.wait(0.1)
	}
}

func (g *ground) untilMode(mode string, seconds float64) {
	g.t.Helper()
	g.until(mode, seconds, func(s sim.Truth) bool { return s.Mode == mode })
}

func (g *ground) untilDisarmed(seconds float64) {
	g.t.Helper()
	g.until("disarm", seconds, func(s sim.Truth) bool { return !s.Armed })
}

// all is every message of one type that was heard.
func all[M mav.Message](g *ground) []M {
	var found []M
	for _, m := range g.heard {
		if m, ok := m.(M); ok {
			found = append(found, m)
		}
	}
	return found
}

func last[M mav.Message](g *ground) M {
	g.t.Helper()
	found := all[M](g)
	if len(found) == 0 {
		g.t.Fatalf("heard no %T", found)
	}
	return found[len(found)-1]
}

func (g *ground) texts() string {
	var b strings.Builder
	for _, m := range all[*mav.Statustext](g) {
		b.WriteString(mavlink.Text(m.Text[:]))
	}
	return b.String()
}

func (g *ground) wantText(text string) {
	g.t.Helper()
	if g.wait(1.2); !strings.Contains(g.texts(), text) {
		g.t.Errorf("texts %q lack %q", g.texts(), text)
	}
}

// ask sends a command and returns the last result for it.
func (g *ground) ask(m mav.Message) int {
	before := len(all[*mav.CommandAck](g))
	g.send(m)
	g.Step()
	if acks := all[*mav.CommandAck](g)[before:]; len(acks) > 0 {
		return int(acks[len(acks)-1].Result)
	}
	return unanswered
}

func (g *ground) want(result int, m mav.Message) {
	g.t.Helper()
	if got := g.ask(m); got != result {
		g.t.Fatalf("%+v got result %d, want %d; texts: %s", m, got, result, g.texts())
	}
}

func long(command uint16, params ...float32) *mav.CommandLong {
	var p [7]float32
	copy(p[:], params)
	return &mav.CommandLong{
		TargetSystem: 1, TargetComponent: 1, Command: command,
		Param1: p[0], Param2: p[1], Param3: p[2], Param4: p[3], Param5: p[4], Param6: p[5], Param7: p[6],
	}
}

func armCommand() *mav.CommandLong { return long(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1) }

func setMode(numbers ...float32) *mav.CommandLong {
	return long(mav.MAV_CMD_DO_SET_MODE, append([]float32{1}, numbers...)...)
}

func (g *ground) stream(ids ...float32) {
	for _, id := range ids {
		g.want(accepted, long(mav.MAV_CMD_SET_MESSAGE_INTERVAL, id, 200e3))
	}
}

func (g *ground) arm() {
	g.t.Helper()
	g.want(accepted, pick(g, setMode(4), setMode(4, 3)))
	g.want(accepted, armCommand())
}

func (g *ground) takeoffCommand(height float32) *mav.CommandLong {
	return pick(g, long(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, height),
		long(mav.MAV_CMD_NAV_TAKEOFF, nan, nan, nan, nan, nan, nan, float32(g.start.AMSL)+height))
}

// hover arms, takes off and settles.
func (g *ground) hover(height float32) *ground {
	g.t.Helper()
	g.arm()
	g.want(accepted, g.takeoffCommand(height))
	g.wait(12 + float64(height)/1.5)
	g.wantAt(float64(g.Truth().East), float64(g.Truth().North), float64(height))
	return g
}

func (g *ground) place(east, north geo.Meters) (lat, lon int32) {
	at := g.start.Position.Offset(east, north)
	return at.Lat.E7(), at.Lon.E7()
}

// goTo is a reposition above sea level, which both firmwares take as meant.
func (g *ground) goTo(east, north geo.Meters, height float32) *mav.CommandInt {
	m := &mav.CommandInt{
		TargetSystem: 1, TargetComponent: 1, Command: mav.MAV_CMD_DO_REPOSITION, Param1: -1, Param2: 1, Param4: nan,
		Z: float32(g.start.AMSL) + height,
	}
	m.X, m.Y = g.place(east, north)
	return m
}

func velocity(north float32) *mav.SetPositionTargetLocalNed {
	return &mav.SetPositionTargetLocalNed{TargetSystem: 1, CoordinateFrame: mav.MAV_FRAME_LOCAL_NED, TypeMask: 3527, Vx: north}
}

func (g *ground) streamFor(seconds float64, m mav.Message) {
	for range int(seconds * 10) {
		g.send(m)
		g.wait(0.1)
	}
}

func near[T ~float64](t testing.TB, what string, got T, want, within float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= within) {
		t.Errorf("%s is %.2f, want %g ± %g", what, got, want, within)
	}
}

func (g *ground) wantAt(east, north, height float64) {
	g.t.Helper()
	s, within := g.Truth(), pick(g, 0.3, 1.5)
	near(g.t, "east", s.East, east, within)
	near(g.t, "north", s.North, north, within)
	near(g.t, "height", s.Height, height, within)
}

func (g *ground) wantMode(mode string) {
	g.t.Helper()
	if got := g.Truth(); got.Mode != mode {
		g.t.Errorf("the mode is %s, want %s; modes: %v", got.Mode, mode, got.Modes)
	}
}

func paramSet(name string, value float32, kind uint8) *mav.ParamSet {
	m := &mav.ParamSet{TargetSystem: 1, TargetComponent: 1, ParamValue: value, ParamType: kind}
	mavlink.SetText(m.ParamId[:], name)
	return m
}

func (g *ground) setParam(name string, value float64) {
	g.t.Helper()
	if err := g.SetParam(name, value); err != nil {
		g.t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
