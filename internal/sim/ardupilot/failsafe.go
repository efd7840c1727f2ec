package ardupilot

import (
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

type batteryLevel uint8

const (
	batteryFine batteryLevel = iota
	batteryLow
	batteryCritical
)

// The bits of FS_OPTIONS: in which modes a failsafe leaves the vehicle alone.
const (
	radioSparesAuto = iota
	gcsSparesAuto
	radioSparesGuided
	sparesLanding
	gcsSparesPilot
)

// failsafes act once, when they begin. Nothing stops a later command from undoing the action.
type failsafes struct {
	gcs, radio, ekf bool
	battery         batteryLevel // it never recovers before a reboot

	gcsHeard    bool
	gcsHeardAt  time.Duration
	hadPosition bool

	noRadio, noPosition, lowVolts, criticalVolts onboard.Condition
}

func (f *failsafes) any() bool { return f.gcs || f.radio || f.ekf || f.battery > batteryFine }

// heardHeartbeat counts any heartbeat from the one configured system, and none from another.
func (c *copter) heardHeartbeat(from mavlink.Address) {
	if float64(from.System) == c.Param(gcsSystemID) {
		c.failsafe.gcsHeard, c.failsafe.gcsHeardAt = true, c.Now
	}
}

func (c *copter) checkFailsafes() {
	c.checkGCS()
	c.checkRadio()
	c.checkEKF()
	c.checkBattery()
}

func (c *copter) checkGCS() {
	f := &c.failsafe
	lost := c.Param(fsGCS) != 0 && f.gcsHeard && c.Since(f.gcsHeardAt) > onboard.Seconds(c.Param(fsGCSTimeout))
	if lost == f.gcs {
		return
	}
	if f.gcs = lost; !lost {
		c.say(mav.MAV_SEVERITY_WARNING, "GCS Failsafe Cleared")
		return
	}
	const land = 5
	c.say(mav.MAV_SEVERITY_WARNING, "GCS Failsafe")
	spared := c.in(modeAuto) && c.Option(fsOptions, gcsSparesAuto) || c.mode.stick != ignored && c.Option(fsOptions, gcsSparesPilot)
	if !spared || c.Landed {
		c.retreat(c.Param(fsGCS) == land)
	}
}

func (c *copter) checkRadio() {
	f := &c.failsafe
	silent := c.Param(fsRadio) != 0 && c.Sticks == onboard.NoSticks && (c.Armed || f.radio)
	lost := f.noRadio.Held(silent, c.Now, time.Second)
	if lost == f.radio {
		return
	}
	if f.radio = lost; !lost {
		c.say(mav.MAV_SEVERITY_WARNING, "Radio Failsafe Cleared")
		return
	}
	const land = 3
	c.say(mav.MAV_SEVERITY_WARNING, "Radio Failsafe")
	spared := c.in(modeAuto) && c.Option(fsOptions, radioSparesAuto) || c.in(modeGuided) && c.Option(fsOptions, radioSparesGuided)
	if !spared || c.Landed {
		c.retreat(c.Param(fsRadio) == land)
	}
}

func (c *copter) checkEKF() {
	f := &c.failsafe
	f.hadPosition = f.hadPosition || c.HasPosition
	lost := f.noPosition.Held(f.hadPosition && !c.HasPosition && (c.Armed || f.ekf), c.Now, time.Second)
	if lost == f.ekf {
		return
	}
	if f.ekf = lost; !lost {
		c.say(mav.MAV_SEVERITY_CRITICAL, "EKF Failsafe Cleared")
		return
	}
	const reportOnly, altHold, landAlways = 0, 2, 3
	c.say(mav.MAV_SEVERITY_CRITICAL, "EKF variance")
	switch action := c.Param(fsEKFAction); {
	case action == reportOnly || !c.mode.needsPosition && action != landAlways:
		return
	case action == altHold && !f.radio:
		c.setMode(modeAltHold)
	default:
		c.landAfterPause()
	}
	c.say(mav.MAV_SEVERITY_CRITICAL, "EKF Failsafe: changed to %s Mode", c.mode.name)
}

func (c *copter) volts() float64 { return c.Craft.Battery.Voltage(c.Param(battFullVolt)) }

func (c *copter) checkBattery() {
	f, pack := &c.failsafe, &c.Craft.Battery
	volts, left, wait := c.volts(), pack.Charge*pack.Capacity, onboard.Seconds(c.Param(battLowTimer))
	level, name, action := batteryFine, "", 0.0
	if f.lowVolts.Held(volts < c.Param(battLowVolt), c.Now, wait) || left < c.Param(battLowMah) {
		level, name, action = batteryLow, "low", c.Param(battLowAct)
	}
	if f.criticalVolts.Held(volts < c.Param(battCritVolt), c.Now, wait) || left < c.Param(battCritMah) {
		level, name, action = batteryCritical, "critical", c.Param(battCritAct)
	}
	if level <= f.battery || !c.Armed {
		return
	}
	const none, land, terminate = 0, 1, 5
	f.battery = level
	c.say(mav.MAV_SEVERITY_WARNING, "Battery 1 is %s %.2fV used %.0f mAh", name, volts, pack.Used())
	c.say(mav.MAV_SEVERITY_WARNING, "Battery Failsafe")
	if action == terminate {
		c.disarm()
	} else if action != none {
		c.retreat(action == land)
	}
}

// retreat is a failsafe's action: return, or land if that is asked for or nothing else can be done.
func (c *copter) retreat(land bool) {
	switch {
	case c.Landed:
		c.disarm()
	case c.descending() && (c.Option(fsOptions, sparesLanding) || c.failsafe.battery > batteryFine):
	case land || !c.setMode(modeRTL):
		c.landAfterPause()
	}
}

// landAfterPause hovers first, to give a pilot time to take over.
func (c *copter) landAfterPause() {
	if !c.in(modeLand) && c.setMode(modeLand) {
		c.landing.from = c.Now + 4*time.Second
	}
}
