package autopilot_test

import (
	"slices"
	"testing"
	"time"

	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

func TestIsVehicle(t *testing.T) {
	for _, c := range []struct {
		name            string
		autopilot, kind uint8
		want            bool
	}{
		{"ArduCopter", 3, 2, true}, {"PX4 plane", 12, 1, true}, {"another autopilot", 0, 2, true}, {"ArduPilot with no frame set", 3, 0, true},
		{"ground station", 8, 6, false}, {"ground station that names an autopilot", 3, 6, false}, {"gimbal that names one", 3, 26, false},
		{"companion that names one", 12, 18, false}, {"camera", 8, 30, false}, {"antenna tracker", 3, 5, false},
		{"companion that copies the airframe", 8, 2, false}, {"all zeros", 0, 0, false},
	} {
		if autopilot.IsVehicle(mav.Heartbeat{Autopilot: c.autopilot, Type: c.kind}) != c.want {
			t.Errorf("%s: want %t", c.name, c.want)
		}
	}
}

func TestOnlyMulticoptersGetADriver(t *testing.T) {
	for _, c := range []struct {
		autopilot, kind    uint8
		firmware, airframe string
		supported          bool
		// four is the name of mode 4.
		four string
	}{
		{3, 2, "ardupilot", "quadcopter", true, "GUIDED"}, {3, 13, "ardupilot", "hexacopter", true, "GUIDED"}, {12, 14, "px4", "octocopter", true, "mode 4"},
		{3, 4, "ardupilot", "helicopter", false, "GUIDED"}, {3, 1, "ardupilot", "plane", false, "ACRO"}, {3, 20, "ardupilot", "VTOL plane", false, "ACRO"},
		{3, 10, "ardupilot", "rover", false, "HOLD"}, {3, 12, "ardupilot", "submarine", false, "GUIDED"}, {12, 22, "px4", "VTOL plane", false, "mode 4"},
		{3, 0, "ardupilot", "vehicle of unstated type", false, "mode 4"}, {0, 2, "autopilot type 0", "quadcopter", false, "mode 4"},
	} {
		r, id := autopilot.Choose(mav.Heartbeat{Autopilot: c.autopilot, Type: c.kind})
		_, drives := r.(autopilot.Driver)
		if id != (state.Identity{Firmware: c.firmware, Airframe: c.airframe, Supported: c.supported}) || drives != c.supported ||
			r.Mode(4).Name != c.four || (r.Encoding() == exchange.Bytewise) != (c.firmware == "px4") {
			t.Errorf("%+v: got %+v, driver %t, mode %s, encoding %d", c, id, drives, r.Mode(4).Name, r.Encoding())
		}
	}
}

func TestModes(t *testing.T) {
	for d, modes := range map[autopilot.Driver]map[uint32]string{
		copter: {0: "STABILIZE STABILIZED", 2: "ALT_HOLD ALTCTL", 3: "AUTO MISSION", 4: "GUIDED HOLD", 5: "LOITER POSCTL", 6: "RTL RTL", 9: "LAND LAND",
			16: "POSHOLD POSCTL", 17: "BRAKE HOLD", 21: "SMART_RTL RTL", 27: "AUTO_RTL RTL", 99: "mode 99 OTHER"},
		px4: {0x10000: "MANUAL MANUAL", 0x30000: "POSCTL POSCTL", 0x01030000: "ORBIT ORBIT", 0x60000: "OFFBOARD OFFBOARD",
			px4Takeoff: "AUTO.TAKEOFF TAKEOFF", px4Hold: "AUTO.LOITER HOLD", px4Mission: "AUTO.MISSION MISSION", px4Return: "AUTO.RTL RTL",
			px4Landing: "AUTO.LAND LAND", 0x09040000: "AUTO.PRECLAND LAND", 6: "mode 6 OTHER"},
	} {
		for number, want := range modes {
			if m := d.Mode(number); m.Name+" "+string(m.Word) != want || m.Number != number {
				t.Errorf("%T mode %#x: got %+v; want %s", d, number, m, want)
			}
		}
	}
	for _, number := range []uint32{0, 1, 2, 5, 7, 11, 13, 16, 22, 24} {
		if m := copter.Mode(number); m.Commandable() {
			t.Errorf("%s follows the throttle stick, yet counts as ours", m.Name)
		}
	}
}

func TestSettings(t *testing.T) {
	type summary struct {
		height                         geo.AboveHome
		cruise                         geo.Speed
		idle                           time.Duration
		station                        int
		hovers, link, battery, mission bool
	}
	for _, c := range []struct {
		name       string
		driver     autopilot.Driver
		parameters map[string]float64
		want       summary
	}{
		{"ArduCopter 4.6", copter, map[string]float64{"RTL_ALT": 1500, "RTL_ALT_FINAL": 200, "WPNAV_SPEED": 1000, "SYSID_MYGCS": 255, "DISARM_DELAY": 10, "FS_GCS_ENABLE": 5},
			summary{height: 15, cruise: 10, idle: 10 * time.Second, station: 255, hovers: true, link: true}},
		{"ArduCopter 4.7", copter, map[string]float64{"RTL_ALT_M": 15, "RTL_ALT_FINAL_M": 2, "WP_SPD": 10, "MAV_GCS_SYSID": 254, "BATT_FS_LOW_ACT": 2},
			summary{height: 15, cruise: 10, station: 254, hovers: true, battery: true}},
		{"the newer name wins", copter, map[string]float64{"RTL_ALT_M": 40, "RTL_ALT": 1500, "RTL_ALT_FINAL_M": 0}, summary{height: 40}},
		{"PX4", px4, map[string]float64{"RTL_RETURN_ALT": 30, "RTL_LAND_DELAY": 5, "MPC_XY_CRUISE": 5, "COM_DISARM_PRFLT": 2.5, "NAV_DLL_ACT": 2, "COM_TAKEOFF_ACT": 0},
			summary{height: 30, cruise: 5, idle: 2500 * time.Millisecond, link: true}},
		{"PX4 may start its mission until it says not", px4, nil, summary{mission: true}},
		{"PX4's -1 is for ever", px4, map[string]float64{"RTL_LAND_DELAY": -1, "COM_DISARM_PRFLT": -1, "COM_TAKEOFF_ACT": 1, "COM_LOW_BAT_ACT": 3},
			summary{hovers: true, battery: true, mission: true}},
	} {
		s := c.driver.Settings(c.parameters)
		got := summary{s.ReturnHeight.Value, s.Cruise.Value, s.IdleDisarm.Value, s.LinkFailsafeSystem.Value,
			s.ReturnHovers.Value, s.LinkFailsafe.Value, s.BatteryFailsafe.Value, s.TakeoffStartsMission.Value}
		if got != c.want || s.ReturnHeight.Known() != (c.want.height != 0) {
			t.Errorf("%s: got %+v; want %+v", c.name, s, c.want)
		}
		for name := range c.parameters {
			if !slices.Contains(slices.Concat(c.driver.Watched()...), name) {
				t.Errorf("%s: %s is never asked for", c.name, name)
			}
		}
	}
}

func TestVersion(t *testing.T) {
	for v, want := range map[uint32]string{0x011100ff: "1.17.0", 0x04070000: "4.7.0-dev", 0x04060340: "4.6.3-alpha", 0x04060381: "4.6.3-beta", 0x011000c2: "1.16.0-rc"} {
		if got := autopilot.Version(v); got != want {
			t.Errorf("%#x: got %s; want %s", v, got, want)
		}
	}
}
