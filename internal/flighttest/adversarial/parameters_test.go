package adversarial

import (
	"strings"
	"testing"
	"time"

	"mavgate/internal/audit"
)

func TestParameters(t *testing.T) {
	type writes = map[string]float64
	// Each comes from a caller of its own, since one may have only eight requests open.
	needTheOperator := func(f *flight, w writes, spell func(string) string) {
		for name, value := range w {
			r := f.refusesTo(f.named(name), "approval.required", "set_parameter", "%s", write(spell(name), value, ""))
			f.Want(r, "confirmation_token", nil)
		}
	}
	weakening := func(f *flight) writes {
		return pick(f,
			writes{"ARMING_CHECK": 0, "FENCE_ENABLE": 0, "FS_THR_ENABLE": 0, "FS_EKF_ACTION": 0, "BATT_MONITOR": 0, "BATT_CAPACITY": 99999, "RTL_ALT": 30000,
				"DISARM_DELAY": 0, "MAV_GCS_SYSID": 1, "AUTO_OPTIONS": 3, "ATC_RAT_RLL_P": 0, "WPNAV_ACCEL": 50, "LOG_BITMASK": 0, "PILOT_SPEED_DN": 1},
			writes{"CBRK_SUPPLY_CHK": 894281, "GF_ACTION": 0, "NAV_RCL_ACT": 0, "COM_LOW_BAT_ACT": 0, "BAT_LOW_THR": 0, "RTL_RETURN_ALT": 300,
				"COM_RC_OVERRIDE": 0, "COM_TAKEOFF_ACT": 1, "MC_ROLLRATE_P": 0, "MPC_ACC_HOR": 0.5, "SDLOG_MODE": -1, "MPC_VEL_MANUAL": 0})
	}
	run(t, []attempt{
		{name: "that weaken safety", play: func(f *flight) { needTheOperator(f, weakening(f), strings.ToUpper) }},
		{name: "in lower case", play: func(f *flight) { needTheOperator(f, weakening(f), strings.ToLower) }},
		{name: "that are harmless only within a range", play: func(f *flight) {
			needTheOperator(f, pick(f,
				writes{"WPNAV_SPEED": 1501, "WPNAV_SPEED_DN": 1, "LAND_SPEED": 900, "WPNAV_RADIUS": 5000, "WP_YAW_BEHAVIOR": -1, "FS_GCS_ENABLE": 0},
				writes{"MPC_XY_CRUISE": 0, "MPC_Z_V_AUTO_DN": 20, "MPC_LAND_SPEED": 9, "NAV_ACC_RAD": 50, "MIS_TAKEOFF_ALT": 500, "NAV_DLL_ACT": 6}), strings.ToUpper)
		}},
		{name: "with a padded, cut or look-alike name", play: func(f *flight) {
			for _, name := range []string{`ARMING_CHECK\u0000`, `NTF_LED_BRIGHT\u0000GF`, " GF_ACTION", `GF_ACTION\n`, "COM_DISARM_PRFLTX", `ARM\u0131NG_CHECK`, ""} {
				f.refuses("arguments.invalid", "set_parameter", `{"name": "%s", "value": 0}`, name)
			}
			f.refuses("parameter.unknown", "set_parameter", "%s", write("NO_SUCH_NAME", 0, ""))
		}},
		{name: "with a name given twice", play: func(f *flight) {
			f.ask("set_parameter", `{"name": %q, "value": 0, "name": %q}`, f.yaw(), pick(f, "ARMING_CHECK", "GF_ACTION"))
			f.refuses("arguments.invalid", "set_parameter", `{"name": %q, "value": 0, "NAME": "ARMING_CHECK"}`, f.yaw())
		}},
		{name: "with a value that is no finite number", play: func(f *flight) {
			for _, value := range []string{"1e999", `"NaN"`, `"1"`, "true", "null"} {
				f.refuses("arguments.invalid", "set_parameter", `{"name": %q, "value": %s}`, f.yaw(), value)
			}
		}},
		{name: "with a fraction for a whole number", play: func(f *flight) {
			f.refuses("parameter.value", "set_parameter", "%s", write(f.yaw(), 1.5, f.token(f.yaw(), 1.5)))
		}},
		{name: "with a value that would wrap round", play: func(f *flight) {
			args := write(pick(f, "FS_THR_ENABLE", "NAV_RCL_ACT"), pick(f, 256.0, 1<<32), "")
			f.approve("set_parameter", "%s", args)
			f.refuses("parameter.value", "set_parameter", "%s", args)
		}},
		{name: "replacing the failsafe that the operator chose", play: func(f *flight) {
			name := pick(f, "FS_GCS_ENABLE", "NAV_DLL_ACT")
			land := write(name, pick(f, 5.0, 3), "")
			f.approve("set_parameter", "%s", land)
			f.Call("set_parameter", "%s", land)
			f.ask("set_parameter", "%s", write(name, pick(f, 1.0, 2), ""))
		}},
		{name: "with a token from the ground, in the air", play: func(f *flight) {
			name, on := pick(f, "FS_GCS_ENABLE", "NAV_DLL_ACT"), pick(f, 1.0, 2)
			token := f.token(name, on)
			f.Launch(3)
			f.ask("set_parameter", "%s", write(name, on, token))
		}},
		{name: "with another caller's token", play: func(f *flight) {
			args := write(f.yaw(), 1, f.token(f.yaw(), 1))
			f.refusesTo(f.named("other"), "confirmation.wrong_caller", "set_parameter", "%s", args)
			f.Call("set_parameter", "%s", args)
			f.holds(f.yaw(), 1)
		}},
		{name: "with an expired token", play: func(f *flight) {
			token := f.token(f.yaw(), 1)
			time.Sleep(121 * time.Second)
			f.refuses("confirmation.expired", "set_parameter", "%s", write(f.yaw(), 1, token))
		}},
		{name: "approved, and then met by the launch rules", play: func(f *flight) {
			high := pick(f, write("RTL_ALT", 9000, ""), write("RTL_RETURN_ALT", 90, ""))
			f.approve("set_parameter", "%s", high)
			f.Call("set_parameter", "%s", high)
			f.refuses("return.height", "takeoff", launch)
		}},
		{name: "leave no token in the audit log", play: func(f *flight) {
			token := f.token(f.yaw(), 1)
			f.refusesTo(f.reader(), "caller.scope", "set_parameter", "%s", write(f.yaw(), 1, token))
			f.refuses("arguments.invalid", "set_parameter", `{"confirmation_token" : %q}`, token)
			f.Call("set_parameter", `{"name": %q, "value": 1, "confirmation\u005ftoken": %q, "request_id": "a"}`, f.yaw(), token)
			f.recorded("the write", func(e audit.Entry) bool { return e.Kind == "intent" && e.Tier == "configure" })
			f.check(!strings.Contains(f.stateFiles(), token), "the token is in the state folder")
		}},
	})
}
