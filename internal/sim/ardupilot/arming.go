package ardupilot

import (
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const (
	forceArmMagic      = 2989
	prearmReportPeriod = 30 * time.Second
)

// prearmFailures lists the checks that fail. Forcing, like ARMING_CHECK 0, leaves only the mandatory ones.
func (c *copter) prearmFailures(force bool) []string {
	if c.Now < c.Startup.Ready {
		return []string{"System not initialised"}
	}
	var failures []string
	check := func(failed bool, text string) {
		if failed {
			failures = append(failures, text)
		}
	}
	all := !force && c.Param(armingCheck) != 0
	needsPosition := c.mode.needsPosition || c.fenceEnabled()
	check(!c.HasHome && (all || needsPosition), "AHRS: waiting for home")
	check(c.HasHome && needsPosition && !c.HasPosition, "Need Position Estimate")
	if all {
		check(c.PrearmFault != "", c.PrearmFault)
		check(c.Param(fsRadio) != 0 && c.Sticks == onboard.NoSticks, "RC not found")
		check(needsPosition && c.HasPosition && !c.HasFix() && !c.Indoor, "GPS 1: Bad fix")
		check(c.volts() < c.Param(battLowVolt), "Battery 1 low voltage failsafe")
		check(c.failsafe.battery > batteryFine, "Battery failsafe")
		check(c.failsafe.gcs, "GCS failsafe on")
		check(c.in(modeAuto) && len(c.items()) < 2, "Mode requires mission")
		check(c.HasPosition && c.breachAt(c.Pos()) != mav.FENCE_BREACH_NONE, "Vehicle outside fence")
	}
	return failures
}

func (c *copter) reportPrearm() {
	for _, text := range c.prearmFailures(false) {
		c.say(mav.MAV_SEVERITY_CRITICAL, "PreArm: %s", text)
	}
}

func (c *copter) armCommand(cmd onboard.Command) onboard.Result {
	force := cmd.P2 == onboard.ForceMagic
	switch {
	case cmd.P1 == 1:
		return acceptedIf(c.Armed || c.arm(force || cmd.P2 == forceArmMagic))
	case cmd.P1 != 0:
		return mav.MAV_RESULT_UNSUPPORTED
	case !c.Landed && !force:
		return mav.MAV_RESULT_FAILED
	}
	c.disarm()
	return mav.MAV_RESULT_ACCEPTED
}

func (c *copter) arm(force bool) bool {
	const allowArming = 0 // the bit of AUTO_OPTIONS
	failures := c.prearmFailures(force)
	armable := c.mode.armable || c.in(modeAuto) && c.Option(autoOptions, allowArming)
	if len(failures) == 0 && !armable {
		failures = []string{c.mode.name + " mode not armable"}
	}
	for _, text := range failures {
		c.say(mav.MAV_SEVERITY_CRITICAL, "Arm: %s", text)
	}
	if len(failures) > 0 {
		return false
	}
	c.Armed, c.ArmedAt = true, c.Now
	if c.HasHome && !c.homeLocked {
		c.Home, c.announce.home = c.Pos(), true
	}
	c.say(mav.MAV_SEVERITY_INFO, "Arming motors")
	return true
}

// disarm stops the motors. The vehicle then counts as landed, even while it falls.
func (c *copter) disarm() {
	if !c.Armed {
		return
	}
	c.Armed, c.Landed, c.climb = false, true, takeoff{}
	c.guided = guided{limits: c.guidedLimits()}
	c.resetMission()
	c.say(mav.MAV_SEVERITY_INFO, "Disarming motors")
}

// PilotDisarm is the transmitter's disarm switch, which works in the air too.
func (c *copter) PilotDisarm() { c.disarm() }

// checkArmed disarms a wreck or a vehicle that idles on the ground, and repeats why it cannot be armed.
func (c *copter) checkArmed() {
	delay := onboard.Seconds(c.Param(disarmDelay))
	switch {
	case !c.Armed:
		// Only this check restarts the countdown, so disarming and arming again at once does not.
		c.idleSince = c.Now
		if c.Now >= c.reportAt {
			c.reportAt = c.Now + prearmReportPeriod
			c.reportPrearm()
		}
	case c.Craft.Crashed:
		c.say(mav.MAV_SEVERITY_EMERGENCY, "Crash: Disarming")
		c.disarm()
	case !c.Landed || c.climb.active && c.Craft.CanLift():
		c.idleSince = c.Now
	case delay > 0 && c.Since(c.idleSince) >= delay:
		c.idleSince = c.Now
		c.disarm()
	}
}
