package safety

import (
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/geo"
)

// Of a thousand parameters, most can bring an aircraft down if set badly, and each release adds more.
// So a write is critical unless it is listed here as harmless, by name and by value.

// span is the values that are harmless, ends included.
type span struct{ low, high float64 }

// ordinary are the settings that users tune, within ranges that weaken nothing.
var ordinary = map[string]span{
	"WPNAV_SPEED_UP": {50, 500}, "WPNAV_SPEED_DN": {50, 300}, "WPNAV_RADIUS": {10, 300}, "LAND_SPEED": {30, 100},
	"WP_SPD_UP": {0.5, 5}, "WP_SPD_DN": {0.5, 3}, "WP_RADIUS_M": {0.1, 3}, "LAND_SPD_MS": {0.3, 1},
	"WP_YAW_BEHAVIOR": {0, 3}, "PILOT_SPEED_UP": {50, 500}, "PILOT_SPEED_DN": {0, 500}, "LOIT_SPEED": {100, 1500},
	"MPC_Z_V_AUTO_UP": {0.5, 5}, "MPC_Z_V_AUTO_DN": {0.5, 3}, "MPC_LAND_SPEED": {0.6, 1}, "MPC_TKO_SPEED": {1, 3},
	"MPC_YAWRAUTO_MAX": {10, 120}, "MPC_YAW_MODE": {0, 5}, "NAV_ACC_RAD": {0.1, 3}, "MIS_TAKEOFF_ALT": {1, 15},
}

// cruiseUnits gives the metres a second in one unit of each cruise speed, which the autopilot also returns at.
var cruiseUnits = map[string]float64{"WPNAV_SPEED": 0.01, "WP_SPD": 1, "MPC_XY_CRUISE": 1}

// strengthening are the values that make a failsafe bring the vehicle home.
var strengthening = map[string][]float64{
	"FS_GCS_ENABLE": {1}, "BATT_FS_LOW_ACT": {2}, "NAV_DLL_ACT": {2}, "COM_LOW_BAT_ACT": {3},
}

// cosmetic are the families that have no say in flight.
var cosmetic = []string{"OSD_", "OSD1_", "OSD2_", "NTF_LED_", "NTF_DISPLAY_", "SCR_USER", "CAM_TRIGG_DIST", "CAM1_INTRVAL_MIN", "TRIG_INTERVAL", "TRIG_DISTANCE"}

func harmless(p action.SetParameter, in Input) bool {
	name, v := p.Parameter, p.Value
	if unit, ok := cruiseUnits[name]; ok {
		return v*unit >= 1 && geo.Speed(v*unit) <= in.Limits.MaxSpeed
	}
	if s, ok := ordinary[name]; ok {
		return v >= s.low && v <= s.high
	}
	// In the air, even turning a failsafe on can start it.
	return slices.Contains(strengthening[name], v) && in.State.Disarmed() ||
		slices.ContainsFunc(cosmetic, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
