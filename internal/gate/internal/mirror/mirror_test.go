package mirror

import (
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

type params = map[string]float64

// bench is a port to a simulator.
type bench struct {
	*vehicle.Vehicle
	t    *testing.T
	sim  *sim.Sim
	home geo.LatLon
	// tamper, if set, may change a message on its way out, or drop it by returning nil.
	tamper func(mav.Message) mav.Message
}

func (b *bench) Send(m mav.Message) error {
	if b.tamper != nil {
		if m = b.tamper(m); m == nil {
			return nil
		}
	}
	return b.Vehicle.Send(m)
}

func onBench(t *testing.T, name string, c sim.Config, test func(*testing.T, *bench)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			ground, air := transport.Pipe("radio")
			c.Boot = sim.BootWarm
			craft, err := sim.Start(c, air)
			if err != nil {
				t.Fatal(err)
			}
			defer craft.Close()
			link, err := transport.Open(ground, transport.Options{})
			if err != nil {
				t.Fatal(err)
			}
			v := vehicle.Start(vehicle.Config{Link: link, Self: mavlink.Address{System: 255, Component: 190}, Logger: slog.New(slog.DiscardHandler)})
			defer v.Close()
			time.Sleep(20 * time.Second)
			if !exchange.Await(t.Context(), v, time.Minute, func(s *state.Snapshot) bool { return s.Home.Known() }) {
				t.Fatal("the simulator was not heard")
			}
			test(t, &bench{Vehicle: v, t: t, sim: craft, home: v.Snapshot().Home.Value.At})
		})
	})
}

// ring is a regular polygon around home.
func (b *bench) ring(vertices int, radius geo.Degrees) (ring []geo.LatLon) {
	for i := range vertices {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(vertices))
		ring = append(ring, geo.LatLon{Lat: b.home.Lat + radius*geo.Degrees(cos), Lon: b.home.Lon + radius*geo.Degrees(sin)})
	}
	return ring
}

func zones(list ...fence.Zone) (f *fence.Fence) {
	for _, z := range list {
		f = f.With(z)
	}
	return f
}

func (b *bench) field() *fence.Fence {
	return zones(fence.Zone{KeepIn: true, Centre: b.home, Radius: 200}, fence.Zone{KeepIn: true, Vertices: b.ring(5, 0.002)},
		fence.Zone{Centre: b.ring(3, 0.0005)[0], Radius: 12.5}, fence.Zone{Centre: b.ring(3, 0.0005)[1], Radius: 5})
}

func (b *bench) mirror(f *fence.Fence) (string, error) {
	return Fence(b.t.Context(), b, b.Snapshot().Identity.Firmware, f, 40)
}

func (b *bench) wantParams(want params) {
	b.t.Helper()
	for name, value := range want {
		if got, _ := b.sim.Param(name); got != value {
			b.t.Errorf("%s is %g; want %g", name, got, value)
		}
	}
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("got %q; want it to say %q", text, part)
		}
	}
}

func fails(t *testing.T, err error, rule string, parts ...string) {
	t.Helper()
	if !fault.Is(err, rule) {
		t.Fatalf("got %#v; want the rule %s", err, rule)
	}
	says(t, err.Error(), parts...)
}

func TestSettings(t *testing.T) {
	for name, c := range map[string]struct {
		firmware    sim.Firmware
		owner, want params
		says        []string
	}{
		"ArduCopter as it comes": {sim.ArduPilot, nil,
			params{"FENCE_ENABLE": 1, "FENCE_TYPE": 5, "FENCE_ALT_MAX": 45, "FENCE_ACTION": 1},
			[]string{"(before: no zones)", "FENCE_TYPE from 7 to 5", "a ceiling 45 m", "returns to launch"}},
		"ArduCopter with unused and lax settings": {sim.ArduPilot,
			params{"FENCE_ALT_MAX": 20, "FENCE_TYPE": 15, "FENCE_ACTION": 0, "FENCE_OPTIONS": 3, "FENCE_MARGIN": 9.5},
			params{"FENCE_ALT_MAX": 53, "FENCE_TYPE": 5, "FENCE_ACTION": 1, "FENCE_OPTIONS": 1}, nil},
		"ArduCopter with a stricter fence": {sim.ArduPilot,
			params{"FENCE_ENABLE": 1, "FENCE_TYPE": 11, "FENCE_ALT_MAX": 20, "FENCE_ACTION": 4},
			params{"FENCE_TYPE": 15, "FENCE_ALT_MAX": 20, "FENCE_ACTION": 4},
			[]string{"own ceiling 20 m", "own 150 m circle", "own floor at -10 m", "brakes"}},
		"ArduCopter with a fence that enables itself": {sim.ArduPilot,
			params{"FENCE_AUTOENABLE": 3}, params{"FENCE_TYPE": 7, "FENCE_ALT_MAX": 45}, nil},
		"PX4 as it comes": {sim.PX4, nil, params{"GF_MAX_VER_DIST": 45, "GF_ACTION": 2, "GF_MAX_HOR_DIST": 0}, []string{"holds its position"}},
		"PX4 that warns":  {sim.PX4, params{"GF_ACTION": 1, "GF_MAX_VER_DIST": 120}, params{"GF_ACTION": 2, "GF_MAX_VER_DIST": 45}, nil},
		"PX4 that terminates": {sim.PX4, params{"GF_ACTION": 4}, params{"GF_ACTION": 2},
			[]string{"Changed: GF_ACTION from 4 to 2; the zones", "stop its motors"}},
		"PX4 with a stricter fence": {sim.PX4,
			params{"GF_ACTION": 3, "GF_MAX_VER_DIST": 25, "GF_MAX_HOR_DIST": 90}, params{"GF_ACTION": 3, "GF_MAX_VER_DIST": 25},
			[]string{"own ceiling 25 m", "own 90 m circle", "returns to launch", "Warning: a return climbs to 30 m"}},
	} {
		onBench(t, name, sim.Config{Firmware: c.firmware, Params: c.owner}, func(t *testing.T, b *bench) {
			summary, err := b.mirror(b.field())
			if err != nil {
				t.Fatal(err)
			}
			says(t, summary, append(c.says, "read back: 1 keep-in polygon, 1 keep-in circle, 2 keep-out circles;")...)
			b.wantParams(c.want)
			if summary, err = b.mirror(b.field()); err != nil {
				t.Fatal(err)
			}
			says(t, summary, "Changed: nothing")
		})
	}
}

func TestArduCopterActsOnTheZonesThoughItsFenceWasAlreadyOn(t *testing.T) {
	onBench(t, "", sim.Config{Params: params{"FENCE_ENABLE": 1, "FENCE_TYPE": 2}}, func(t *testing.T, b *bench) {
		if _, err := b.mirror(b.field()); err != nil {
			t.Fatal(err)
		}
		goTo := func(at geo.LatLon, height float32) error {
			return exchange.Run(t.Context(), b, exchange.Command{ID: mav.MAV_CMD_DO_REPOSITION, What: "the goto",
				Params: [7]float32{1: 1, 6: height}, At: exchange.At(mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, at)})
		}
		if err := goTo(b.home, 40); err != nil {
			t.Error(err)
		}
		fails(t, goTo(b.home, 46), fault.Refused)
		fails(t, goTo(b.ring(3, 0.0005)[0], 10), fault.Refused)
	})
}

func TestOverABadRadio(t *testing.T) {
	for _, firmware := range []sim.Firmware{sim.ArduPilot, sim.PX4} {
		for seed := range uint64(10) {
			faults := transport.Faults{Loss: 0.2, Duplicate: 0.1, Reorder: 0.1, Delay: 300 * time.Millisecond, Seed: seed}
			onBench(t, firmware.String(), sim.Config{Firmware: firmware, Faults: faults}, func(t *testing.T, b *bench) {
				if _, err := b.mirror(b.field()); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				b.wantParams(params{[]string{"FENCE_ALT_MAX", "GF_MAX_VER_DIST"}[firmware]: 45})
			})
		}
	}
}

func TestFailuresSayWhatChanged(t *testing.T) {
	onBench(t, "unfit", sim.Config{}, func(t *testing.T, b *bench) {
		_, err := b.mirror(nil)
		fails(t, err, Unfit, "no zones", "nothing was changed")
		_, err = b.mirror(zones(fence.Zone{Name: "barn", Centre: b.home, Radius: 10}))
		fails(t, err, Unfit, `10 m on the wrong side of the zone "barn"`)
		_, err = Fence(t.Context(), b, "other", b.field(), 40)
		fails(t, err, Unfit, `"other"`)
		_, err = Fence(t.Context(), b, "ardupilot", b.field(), geo.AboveHome(math.NaN()))
		fails(t, err, Unfit, "NaN")
	})
	onBench(t, "too many vertices", sim.Config{}, func(t *testing.T, b *bench) {
		_, err := b.mirror(zones(fence.Zone{KeepIn: true, Vertices: b.ring(900, 0.002)}))
		fails(t, err, fault.Refused, "NO_SPACE", "900 points", "nothing was changed")
		b.wantParams(params{"FENCE_ENABLE": 0})
	})
	onBench(t, "a point moved", sim.Config{}, func(t *testing.T, b *bench) {
		b.tamper = func(m mav.Message) mav.Message {
			if item, ok := m.(*mav.MissionItemInt); ok && item.Seq == 2 {
				item.X += 100
			}
			return m
		}
		_, err := b.mirror(b.field())
		fails(t, err, Mismatch, "partly mirrored", "the zones, from no zones to 1 keep-in polygon")
		b.wantParams(params{"FENCE_ENABLE": 0})
	})
	onBench(t, "a write is ignored", sim.Config{}, func(t *testing.T, b *bench) {
		b.tamper = func(m mav.Message) mav.Message {
			if set, ok := m.(*mav.ParamSet); ok && mavlink.Text(set.ParamId[:]) == "FENCE_TYPE" {
				return nil
			}
			return m
		}
		_, err := b.mirror(b.field())
		fails(t, err, exchange.NotStored, "FENCE_TYPE = 7", "changed so far: the zones (before: no zones); FENCE_ALT_MAX from 100 to 45")
		b.wantParams(params{"FENCE_ENABLE": 0})
	})
	for id, want := range map[uint32]string{mav.MsgParamSet: "perhaps FENCE_ALT_MAX from 100 to 45", mav.MsgMissionItemInt: "perhaps the zones"} {
		onBench(t, "the link is cut", sim.Config{}, func(t *testing.T, b *bench) {
			b.tamper = func(m mav.Message) mav.Message {
				if m.MsgID() == id {
					b.sim.SetFaults(transport.Faults{Loss: 1})
				}
				return m
			}
			_, err := b.mirror(b.field())
			if fails(t, err, fault.LinkLost, want); !fault.From(err).OutcomeUnknown {
				t.Error("the outcome is given as known")
			}
		})
	}
}

func TestCirclesComeLast(t *testing.T) {
	var got []uint16
	for _, item := range encode([]fence.Zone{{KeepIn: true, Radius: 9}, {Vertices: make([]geo.LatLon, 3)}}) {
		got = append(got, item.Command)
	}
	const vertex, circle = mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION, mav.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION
	if !slices.Equal(got, []uint16{vertex, vertex, vertex, circle}) {
		t.Errorf("got %v", got)
	}
}
