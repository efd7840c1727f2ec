package px4

import (
	"math"
	"slices"
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// healthFailures lists what forbids arming in any mode.
func (v *vehicle) healthFailures() []string {
	var failures []string
	check := func(failed bool, text string) {
		if failed {
			failures = append(failures, text)
		}
	}
	check(v.Now < v.Startup.Ready, "ekf2 missing data")
	check(v.PrearmFault != "", v.PrearmFault)
	check(v.Param(linkLossAct) != 0 && !v.gcsPresent(), "No connection to the GCS")
	check(v.chargeState() >= mav.MAV_BATTERY_CHARGE_STATE_CRITICAL, "Low battery")
	check(v.fenceActs() && v.HasHome && !v.insideFence(v.Pos()), "Vehicle outside geofence")
	return failures
}

func (v *vehicle) armable() bool {
	return len(v.healthFailures()) == 0 && v.canRun(v.mode) && (v.HasHome || !v.mode.needsPosition) &&
		(v.Armed || !v.mode.blocksArming)
}

// reportHealth answers RUN_PREARM_CHECKS.
func (v *vehicle) reportHealth() {
	for _, text := range v.healthFailures() {
		v.warn("Preflight Fail: %s", text)
	}
}

// armCommand reports whether the command is acknowledged at all. Force does not skip the checks.
func (v *vehicle) armCommand(cmd onboard.Command) (result onboard.Result, answered bool) {
	switch action := math.Round(cmd.P1); {
	case action == 1:
		return v.arm("external command"), true
	case action != 0:
		v.warn("Unsupported ARM_DISARM param: %.3f", cmd.P1)
		return 0, false
	case v.Armed && !v.Landed && cmd.P2 != onboard.ForceMagic:
		v.warn("Disarming denied: not landed")
		return mav.MAV_RESULT_TEMPORARILY_REJECTED, true
	}
	v.disarm("external command")
	return mav.MAV_RESULT_ACCEPTED, true
}

func (v *vehicle) arm(by string) onboard.Result {
	if v.Armed {
		return mav.MAV_RESULT_ACCEPTED
	}
	if !v.armable() {
		v.warn("Arming denied: Resolve system health failures first")
		return mav.MAV_RESULT_TEMPORARILY_REJECTED
	}
	v.Armed, v.ArmedAt, v.hasFlown = true, v.Now, false
	v.inform("Armed by %s", by)
	v.moveHome()
	v.startMode()
	return mav.MAV_RESULT_ACCEPTED
}

// disarm goes back to the last mode that can be armed in, which may be Mission.
func (v *vehicle) disarm(by string) {
	if !v.Armed {
		return
	}
	v.Armed, v.Landed, v.failsafe.action = false, true, noAction
	v.nav.takeoffAsked, v.mission.rewind = false, v.mission.finished
	v.inform("Disarmed by %s", by)
	v.intend(v.afterDisarm)
}

// PilotDisarm is the transmitter's kill switch.
func (v *vehicle) PilotDisarm() { v.disarm("kill-switch") }

func (v *vehicle) checkArmed() {
	if !v.Armed {
		v.watchHealth()
		return
	}
	afterLanding, beforeTakeoff := onboard.Seconds(v.Param(disarmLanded)), onboard.Seconds(v.Param(disarmPreflight))
	switch {
	case v.Craft.Crashed:
		v.disarm("failure detector")
	case !v.Landed:
	case v.hasFlown && afterLanding > 0 && v.Since(v.LandedAt) >= afterLanding:
		v.disarm("landing")
	case !v.hasFlown && beforeTakeoff > 0 && v.Since(v.spooledAt()) >= beforeTakeoff:
		v.disarm("auto preflight disarming")
	}
}

// watchHealth tells of a failure once, when it begins. A refusal to arm does not repeat it.
func (v *vehicle) watchHealth() {
	if v.Now < v.Startup.Ready {
		return
	}
	failures := v.healthFailures()
	for _, text := range failures {
		if !slices.Contains(v.failures, text) {
			v.warn("Preflight Fail: %s", text)
		}
	}
	v.failures = failures
}

func (v *vehicle) spooledAt() time.Duration { return v.ArmedAt + onboard.Seconds(v.Param(spoolTime)) }

// liftOff leaves the ground once the motors have spooled up, and reports whether the vehicle is flying.
func (v *vehicle) liftOff() bool {
	const thrustRamp = 800 * time.Millisecond
	if !v.Landed {
		return true
	}
	if v.Now < max(v.spooledAt(), v.nav.since)+thrustRamp || !v.Lift() {
		return false
	}
	v.hasFlown, v.nav.liftedAt = true, v.Now
	v.inform("Takeoff detected")
	v.moveHome()
	v.home.correctUntil = v.Now + homeCorrectionTime
	return true
}

func (v *vehicle) touchdown() {
	v.inform("Landing detected")
	v.nav.lift = false
	if v.mode == rtlMode {
		v.sendStray(v.Address.System, mav.CommandLong{Param2: 2, Param3: 80, Param7: float32(v.Field.AMSL + v.Home.U)}, strayRepeats)
	}
}
