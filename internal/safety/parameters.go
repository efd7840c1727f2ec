package safety

import (
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Of a thousand parameters, most can bring an aircraft down if set badly, and each release adds more.
// So a write is critical unless it is listed here as harmless, by name and by value.
// What a pilot flies by (stick rates, the video overlay) and what scripts read is never listed.

// span is the values that are harmless, ends included.
type span struct{ low, high float64 }

func (s span) holds(v float64) bool { return v >= s.low && v <= s.high }

// ordinary are the settings that users tune, within ranges that weaken nothing. A waypoint's radius
// is how much of a corner is cut, so it may not grow beyond the firmware's default.
var ordinary = map[string]span{
	"WPNAV_RADIUS": {10, 200}, "WP_RADIUS_M": {0.1, 2}, "NAV_ACC_RAD": {0.1, 2},
	"WP_YAW_BEHAVIOR": {0, 3}, "MPC_YAW_MODE": {0, 5}, "MPC_YAWRAUTO_MAX": {10, 120},
}

// pace is a speed that the autopilot flies at by itself, in a return too. The operator's speed limit also bounds it.
type pace struct {
	span
	// perMetre is how many of its units make 1 m/s.
	perMetre float64
}

var paces = map[string]pace{
	"WPNAV_SPEED": {span{100, 10000}, 100}, "WPNAV_SPEED_UP": {span{50, 500}, 100}, "WPNAV_SPEED_DN": {span{50, 300}, 100}, "LAND_SPEED": {span{30, 100}, 100},
	"WP_SPD": {span{1, 100}, 1}, "WP_SPD_UP": {span{0.5, 5}, 1}, "WP_SPD_DN": {span{0.5, 3}, 1}, "LAND_SPD_MS": {span{0.3, 1}, 1},
	"MPC_XY_CRUISE": {span{1, 100}, 1}, "MPC_Z_V_AUTO_UP": {span{0.5, 5}, 1}, "MPC_Z_V_AUTO_DN": {span{0.5, 3}, 1},
	"MPC_LAND_SPEED": {span{0.6, 1}, 1}, "MPC_TKO_SPEED": {span{1, 3}, 1},
}

// takeoffHeights are in metres. The operator's ceiling also bounds them.
var takeoffHeights = map[string]span{"MIS_TAKEOFF_ALT": {1, 15}}

// The values that make a failsafe bring the vehicle home.
var (
	linkFailsafes    = map[string]float64{"FS_GCS_ENABLE": 1, "NAV_DLL_ACT": 2}
	batteryFailsafes = map[string]float64{"BATT_FS_LOW_ACT": 2, "COM_LOW_BAT_ACT": 3}
)

// ReturningValue is the value at which a link or battery failsafe brings the vehicle home.
func ReturningValue(failsafe string) float64 {
	return max(linkFailsafes[failsafe], batteryFailsafes[failsafe])
}

// cosmetic are the families that have no say in flight.
var cosmetic = []string{"NTF_LED_BRIGHT", "NTF_DISPLAY_", "CAM_TRIGG_DIST", "CAM1_INTRVAL_MIN", "TRIG_INTERVAL", "TRIG_DISTANCE"}

func harmless(p action.SetParameter, in Input) bool {
	name, v, set := p.Parameter, p.Value, in.State.Settings
	if s, ok := paces[name]; ok {
		return s.holds(v) && geo.Speed(v/s.perMetre) <= in.Limits.MaxSpeed
	}
	if s, ok := takeoffHeights[name]; ok {
		return s.holds(v) && geo.AboveHome(v) <= in.Limits.MaxAltitude
	}
	if s, ok := ordinary[name]; ok {
		return s.holds(v)
	}
	if on, ok := linkFailsafes[name]; ok {
		return v == on && mayTurnOn(set.LinkFailsafe, in)
	}
	if on, ok := batteryFailsafes[name]; ok {
		return v == on && mayTurnOn(set.BatteryFailsafe, in)
	}
	return geo.Finite(v) && slices.ContainsFunc(cosmetic, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// A failsafe that is on does what the operator chose, which may be to land because a return would cross a zone.
// And in the air, even turning one on can start it.
// Its return is the autopilot's own, which knows neither the zones nor the limits.
func mayTurnOn(failsafe state.Setting[bool], in Input) bool {
	s := in.State
	fits := in.Limits.Zones == nil && s.Settings.Cruise.Known() && s.Settings.ReturnHeight.Known() && !ownReturnUnfit(s, in.Limits)
	return fits && failsafe.Known() && !failsafe.Value && s.Disarmed()
}

var (
	_ = admit[action.RestoreParameters]()
	_ = raise(func(in Input, a action.RestoreParameters) action.Tier {
		if slices.ContainsFunc(a.Writes, func(p action.SetParameter) bool { return !harmless(p, in) }) {
			return action.Critical
		}
		return action.Configure
	})

	// Another component may be a motor's controller or the source of the position. And ArduCopter takes for its own
	// a standard write to one that it has lost, so only a camera's extended parameters are known to be harmless.
	_ = admit[action.SetComponentParameter]()
	_ = raise(func(_ Input, a action.SetComponentParameter) action.Tier {
		const firstCamera, lastCamera = 100, 105
		if a.Extended && a.Component >= firstCamera && a.Component <= lastCamera {
			return action.Configure
		}
		return action.Critical
	})
)
