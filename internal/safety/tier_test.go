package safety

import (
	"testing"

	"mavgate/internal/action"
	"mavgate/internal/state"
)

func TestTierOfEachAction(t *testing.T) {
	for want, inputs := range map[action.Tier][]Input{
		action.Recover: {input(action.Hold{}), input(action.Land{}), input(action.Return{}), input(action.Detour{}), input(action.StandDown{}, parked)},
		action.Fly: {input(hop), input(action.Move{}), input(action.GotoOffset{}), input(action.Turn{}), input(action.Velocity{}), input(action.Orbit{}),
			input(action.SetSpeed{}), input(tour), input(action.Disarm{}, idling)},
		action.Launch:    {input(action.Arm{}, parked), input(takeoff, parked), input(tour, parked), input(tour, idling), input(tour, oldLanded), input(tour, oldBeat)},
		action.Configure: {input(action.MirrorFence{}, parked)},
		action.Critical:  {input(action.Arm{Force: true}, parked), input(action.Disarm{Force: true}, parked), input(action.Disarm{Force: true})},
	} {
		for i, in := range inputs {
			if got := in.Tier(); got != want {
				t.Errorf("%s, case %d of the %s tier, is %s", in.Action.Name(), i, want, got)
			}
		}
	}
}

func wantTier(t *testing.T, want action.Tier, name string, value float64, changes ...change) {
	t.Helper()
	if got := input(action.SetParameter{Parameter: name, Value: value}, changes...).Tier(); got != want {
		t.Errorf("%s = %v is %s; want %s", name, value, got, want)
	}
}

func TestAParameterIsHarmlessOnlyWithinItsRange(t *testing.T) {
	slow := func(in *Input) { in.Limits.MaxSpeed, in.Limits.MaxAltitude = 2, 10 }
	for _, c := range []struct {
		name      string
		low, high float64
		limits    change
	}{
		{"WPNAV_SPEED", 100, 1500, all()}, {"WP_SPD", 1, 15, all()}, {"WPNAV_SPEED_UP", 50, 500, all()}, {"WPNAV_SPEED_DN", 50, 300, all()},
		{"LAND_SPEED", 30, 100, all()}, {"WPNAV_RADIUS", 10, 200, all()}, {"WP_YAW_BEHAVIOR", 0, 3, all()},
		{"WPNAV_SPEED", 100, 200, slow}, {"WPNAV_SPEED_UP", 50, 200, slow},
		{"MPC_XY_CRUISE", 1, 15, all()}, {"MPC_Z_V_AUTO_DN", 0.5, 3, all()}, {"MPC_LAND_SPEED", 0.6, 1, all()}, {"NAV_ACC_RAD", 0.1, 2, all()},
		{"MIS_TAKEOFF_ALT", 1, 15, all()}, {"MIS_TAKEOFF_ALT", 1, 10, slow}, {"MPC_XY_CRUISE", 1, 2, slow}, {"MPC_Z_V_AUTO_UP", 0.5, 2, slow},
	} {
		for v, want := range map[float64]action.Tier{c.low: action.Configure, c.high: action.Configure,
			below(c.low): action.Critical, above(c.high): action.Critical, nan: action.Critical} {
			wantTier(t, want, c.name, v, c.limits)
		}
	}
	wantTier(t, action.Configure, "NTF_LED_BRIGHT", 1)
	wantTier(t, action.Critical, "NTF_LED_BRIGHT", nan)
}

func TestAnUnlistedParameterIsCritical(t *testing.T) {
	for _, name := range []string{
		"ARMING_CHECK", "FENCE_ENABLE", "FS_THR_ENABLE", "RTL_ALT", "WPNAV_ACCEL", "PILOT_SPEED_DN", "SCR_USER1", "OSD_TYPE", "NTF_LED_TYPES",
		"GF_ACTION", "CBRK_SUPPLY_CHK", "COM_RC_OVERRIDE", "RTL_RETURN_ALT", "MPC_XY_VEL_MAX", "MPC_XY_CRUISE2", "mpc_xy_cruise", "NEXT_RELEASE", "",
	} {
		for _, v := range []float64{0, 1, 100} {
			wantTier(t, action.Critical, name, v, parked)
		}
	}
}

func TestAFailsafeMayOnlyBeTurnedOnAndOnlyDisarmed(t *testing.T) {
	failsafes := func(s state.Setting[bool]) change {
		return func(in *Input) { in.State.Settings.LinkFailsafe, in.State.Settings.BatteryFailsafe = s, s }
	}
	for name, on := range map[string]float64{"FS_GCS_ENABLE": 1, "BATT_FS_LOW_ACT": 2, "NAV_DLL_ACT": 2, "COM_LOW_BAT_ACT": 3} {
		wantTier(t, action.Configure, name, on, parked)
		for _, v := range []float64{0, above(on), on + 1, nan} {
			wantTier(t, action.Critical, name, v, parked)
		}
		for _, c := range []change{idling, all(), all(parked, oldBeat), all(parked, failsafes(setting(true))), all(parked, failsafes(state.Setting[bool]{}))} {
			wantTier(t, action.Critical, name, on, c)
		}
	}
}
