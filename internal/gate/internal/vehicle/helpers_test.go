package vehicle_test

import (
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

// ArduCopter's modes.
const stabilize, guided, loiter, rtl, land, brake = 0, 4, 5, 6, 9, 17

var (
	autopilot = mavlink.Address{System: 1, Component: 1}
	field     = geo.LatLon{Lat: 47, Lon: 8}
)

func open(t *testing.T, e transport.Endpoint, o transport.Options) *transport.Link {
	t.Helper()
	link, err := transport.Open(e, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { link.Close() })
	return link
}

func start(t *testing.T, c vehicle.Config) *vehicle.Vehicle {
	c.Endpoint, c.Self, c.Logger = "radio", mavlink.Address{System: 255, Component: 190}, slog.New(slog.NewTextHandler(failOnWrite{t}, &slog.HandlerOptions{Level: slog.LevelError}))
	v := vehicle.Start(c)
	t.Cleanup(func() { v.Close() })
	return v
}

// failOnWrite shows a panic, which the vehicle survives and only logs.
type failOnWrite struct{ t *testing.T }

func (f failOnWrite) Write(line []byte) (int, error) {
	f.t.Errorf("%s", line)
	return len(line), nil
}

// bench is a vehicle whose autopilot is played by the test.
type bench struct {
	*vehicle.Vehicle
	t    *testing.T
	air  *transport.Link
	boot time.Time
}

func newBench(t *testing.T, c vehicle.Config) *bench {
	ground, air := transport.Pipe("radio")
	b := &bench{t: t, air: open(t, air, transport.Options{}), boot: time.Now().Add(-time.Minute)}
	c.Link = open(t, ground, transport.Options{})
	b.Vehicle = start(t, c)
	return b
}

func onBench(t *testing.T, name string, f func(*testing.T, *bench)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { f(t, newBench(t, vehicle.Config{})) }) })
}

// hear delivers the autopilot's messages, and gives the state a tenth of a second later.
func (b *bench) hear(messages ...mav.Message) *state.Snapshot {
	return b.hearFrom(autopilot, messages...)
}

func (b *bench) hearFrom(from mavlink.Address, messages ...mav.Message) *state.Snapshot {
	for _, m := range messages {
		if err := b.air.Send(from, m); err != nil {
			b.t.Fatal(err)
		}
	}
	return b.after(100 * time.Millisecond)
}

func (b *bench) after(d time.Duration) *state.Snapshot {
	time.Sleep(d)
	synctest.Wait()
	return new(b.Snapshot())
}

// position is at rest, some way north of the field.
func (b *bench) position(north geo.Meters) *mav.GlobalPositionInt {
	at := field.Offset(0, north)
	return &mav.GlobalPositionInt{TimeBootMs: uint32(time.Since(b.boot).Milliseconds()), Lat: at.Lat.E7(), Lon: at.Lon.E7(), Alt: 500_000}
}

func copter(mode uint32, baseMode, status uint8) *mav.Heartbeat {
	return &mav.Heartbeat{Autopilot: mav.MAV_AUTOPILOT_ARDUPILOTMEGA, Type: mav.MAV_TYPE_QUADROTOR, CustomMode: mode, BaseMode: baseMode, SystemStatus: status}
}

func parked(mode uint32) *mav.Heartbeat   { return copter(mode, 1, mav.MAV_STATE_STANDBY) }
func idling(mode uint32) *mav.Heartbeat   { return copter(mode, 129, mav.MAV_STATE_STANDBY) }
func flying(mode uint32) *mav.Heartbeat   { return copter(mode, 129, mav.MAV_STATE_ACTIVE) }
func failsafe(mode uint32) *mav.Heartbeat { return copter(mode, 129, mav.MAV_STATE_CRITICAL) }

func wantAlerts(t *testing.T, s *state.Snapshot, want ...string) {
	t.Helper()
	var kinds []string
	for _, a := range s.Alerts {
		kinds = append(kinds, a.Kind)
	}
	if !slices.Equal(kinds, want) {
		t.Errorf("alerts %+v; want %q", s.Alerts, want)
	}
}
