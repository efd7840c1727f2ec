package vehicle_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

func TestUnitsAndUnknownValues(t *testing.T) {
	type snapshot = *state.Snapshot
	battery, gps := func(s snapshot) any { return s.Battery.Value }, func(s snapshot) any { return s.GPS.Value }
	usable := func(s snapshot) any { _, fix := s.Fix(); _, pose := s.Pose(); return []bool{fix, pose} }
	for _, c := range []struct {
		name    string
		message mav.Message
		read    func(snapshot) any
		want    string
	}{
		{"battery", &mav.SysStatus{VoltageBattery: 12600, CurrentBattery: 1550, BatteryRemaining: 0}, battery, `{"Volts":12.6,"Amps":15.5,"Percent":0}`},
		{"65535 mV and -1", &mav.SysStatus{VoltageBattery: 65535, CurrentBattery: -1, BatteryRemaining: -1}, battery, `{"Volts":null,"Amps":null,"Percent":null}`},
		{"volts alone", &mav.SysStatus{VoltageBattery: 12600, CurrentBattery: -1, BatteryRemaining: -1}, battery, `{"Volts":12.6,"Amps":null,"Percent":null}`},
		{"PX4's -1 A", &mav.SysStatus{VoltageBattery: 12600, CurrentBattery: -100, BatteryRemaining: 5}, battery, `{"Volts":12.6,"Amps":null,"Percent":5}`},
		{"no monitor", &mav.SysStatus{BatteryRemaining: 100}, battery, `{"Volts":null,"Amps":null,"Percent":null}`},
		{"GPS", &mav.GpsRawInt{FixType: 3, SatellitesVisible: 9, Eph: 121}, gps, `{"Fix":3,"Satellites":9,"HDOP":1.21}`},
		{"unknown GPS", &mav.GpsRawInt{SatellitesVisible: 255, Eph: 65535}, gps, `{"Fix":0,"Satellites":null,"HDOP":null}`},
		{"position", &mav.GlobalPositionInt{Lat: -353632610, Lon: 1491652300, Alt: 594500, RelativeAlt: 10500, Vx: 300, Vy: -400, Vz: 150},
			func(s snapshot) any {
				p := s.Position.Value
				return []any{p.At.Lat, p.At.Lon, p.AMSL, p.Height, p.North, p.East, p.Up}
			}, `[-35.363261,149.16523,594.5,10.5,3,-4,-1.5]`},
		{"on the equator", &mav.GlobalPositionInt{Lon: 1, Alt: 1}, usable, `[true,true]`},
		{"0, 0", &mav.GlobalPositionInt{Alt: 1}, usable, `[false,false]`},
		{"off the globe", &mav.GlobalPositionInt{Lat: math.MaxInt32, Lon: 1, Alt: 1}, usable, `[false,false]`},
		{"PX4's height with no home", &mav.GlobalPositionInt{Lat: 1, Lon: 1, Alt: 488000, RelativeAlt: 488000}, usable, `[true,false]`},
		{"home at 0, 0", &mav.HomePosition{Altitude: 1}, func(s snapshot) any { return s.Home.Known() }, `false`},
		{"heading", &mav.Attitude{Yaw: -math.Pi / 2}, func(s snapshot) any { return math.Round(float64(s.Attitude.Value.Yaw)) }, `270`},
		{"NaN attitude", &mav.Attitude{Roll: float32(math.NaN())}, func(s snapshot) any { return s.Attitude.Known() }, `false`},
		{"a target above home is not above the sea", &mav.PositionTargetGlobalInt{LatInt: 1, LonInt: 1, Alt: 10, CoordinateFrame: 6},
			func(s snapshot) any { return s.Target.Known() }, `false`},
		{"an undefined landed state", &mav.ExtendedSysState{}, func(s snapshot) any { return s.OnGround() }, `true`},
		{"only an enabled sensor is faulty", &mav.SysStatus{OnboardControlSensorsEnabled: 0x25, OnboardControlSensorsHealth: 0x10000021},
			func(s snapshot) any { return s.Health.Value }, `{"Armable":true,"Faulty":["compass"]}`},
	} {
		onBench(t, c.name, func(t *testing.T, b *bench) {
			if got, err := json.Marshal(c.read(b.hear(parked(guided), c.message))); err != nil || string(got) != c.want {
				t.Errorf("got %s, %v; want %s", got, err, c.want)
			}
		})
	}
}

func TestPX4sLaunchPointIsWhereItStoodWhateverItsHomeSays(t *testing.T) {
	const homeTooHigh, hold = 2460, 4<<16 | 3<<24
	for name, c := range map[string]struct {
		climbed int32
		want    geo.AboveHome
	}{"standing": {0, 5}, "already up when it is heard to be armed": {3000, 5 - 2.46}} {
		onBench(t, name, func(t *testing.T, b *bench) {
			px4 := func(hb *mav.Heartbeat) *mav.Heartbeat { hb.Autopilot = mav.MAV_AUTOPILOT_PX4; return hb }
			up := func(mm int32) *mav.GlobalPositionInt {
				p := b.position(0)
				p.Alt, p.RelativeAlt = p.Alt+mm, mm-homeTooHigh
				return p
			}
			b.hear(px4(parked(hold)), &mav.ExtendedSysState{LandedState: mav.MAV_LANDED_STATE_ON_GROUND}, b.position(0))
			b.hear(px4(idling(hold)), up(c.climbed))
			got := b.hear(&mav.ExtendedSysState{LandedState: mav.MAV_LANDED_STATE_IN_AIR}, up(5000)).Position.Value.Height
			if geo.Abs(got.Over(c.want)) > 0.05 {
				t.Errorf("5 m above the ground, the height is %g m; want %g", got, c.want)
			}
		})
	}
}

func text(id uint16, chunk uint8, words string) mav.Message {
	m := &mav.Statustext{Severity: mav.MAV_SEVERITY_CRITICAL, Id: id, ChunkSeq: chunk}
	mavlink.SetText(m.Text[:], words)
	return m
}

func TestTexts(t *testing.T) {
	full := strings.Repeat("a", 50)
	for _, c := range []struct {
		name     string
		messages []mav.Message
		want     []string
	}{
		{"chunks", []mav.Message{text(1, 0, full), text(1, 1, "b"), text(2, 0, "c")}, []string{full + "b", "c"}},
		{"reordered and repeated chunks", []mav.Message{text(1, 1, "b"), text(1, 0, full), text(1, 0, full)}, []string{full + "b"}},
		{"the last chunk is lost", []mav.Message{text(1, 0, full), text(2, 0, "c")}, []string{full, "c"}},
		{"id 0 is never a chunk", []mav.Message{text(0, 0, full), text(0, 0, "b")}, []string{full, "b"}},
		{"endless chunks", []mav.Message{text(1, 0, full), text(1, 255, "b")}, []string{full}},
		{"control characters", []mav.Message{text(0, 0, "a\x1b[2J\nb\u202ec\t"), text(0, 0, "\t")}, []string{"a [2J b c"}},
		{"a flood", slices.Repeat([]mav.Message{text(0, 0, "a")}, 100), slices.Repeat([]string{"a"}, 32)},
	} {
		onBench(t, c.name, func(t *testing.T, b *bench) {
			b.hear(parked(guided))
			var got []string
			for _, x := range b.hear(c.messages...).Texts {
				got = append(got, x.Words)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q; want %q", got, c.want)
			}
		})
	}
}

func TestAComplaintCountsOnceItIsWhole(t *testing.T) {
	onBench(t, "two chunks", func(t *testing.T, b *bench) {
		start := time.Now()
		part := b.hear(parked(guided), text(1, 0, strings.Repeat("a", 50))).Complained(start)
		if whole := b.hear(text(1, 1, "b")).Complained(start); part || !whole {
			t.Errorf("got %t after the first chunk, and %t after the last", part, whole)
		}
	})
}

func TestAlertsInFlightComeOnce(t *testing.T) {
	onBench(t, "text", func(t *testing.T, b *bench) {
		wantAlerts(t, b.hear(flying(guided), text(0, 0, "PreArm: x"), text(0, 0, "EKF variance"), text(0, 0, "EKF variance")), "vehicle.text")
	})
}

func TestReboot(t *testing.T) {
	for name, c := range map[string]struct {
		back  time.Duration
		boots int
	}{"another clock of the firmware": {time.Second, 0}, "a straggler": {5 * time.Second, 0}, "a reboot": {58 * time.Second, 1}} {
		onBench(t, name, func(t *testing.T, b *bench) {
			b.hear(parked(guided), b.position(0), &mav.HomePosition{Latitude: 1, Longitude: 1})
			before, m := b.hear(b.position(0)), b.position(0)
			m.TimeBootMs -= uint32(c.back.Milliseconds())
			if s := b.hear(m); s.Boots != c.boots || len(s.Alerts) != c.boots || s.Home.Known() != (c.boots == 0) || s.Clock != before.Clock {
				t.Errorf("%d reboots, alerts %v, home %v, clock from %s to %s", s.Boots, s.Alerts, s.Home, before.Clock, s.Clock)
			}
		})
	}
}
