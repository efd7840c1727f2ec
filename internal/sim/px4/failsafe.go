package px4

import (
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// action is a failsafe's, from the mildest to the gravest.
type action int

const (
	noAction action = iota
	toAltitude
	toPosition
	toHold
	toReturn
	toLand
	toTerminate
)

var actionModes = [...]*mode{
	toAltitude: altitude, toPosition: position, toHold: hold, toReturn: rtlMode, toLand: land, toTerminate: termination,
}

// What the values of the action parameters mean. Any other value is no action.
var (
	lossActions     = map[float64]action{1: toHold, 2: toReturn, 3: toLand, 5: toTerminate}
	fenceActions    = map[float64]action{2: toHold, 3: toReturn, 4: toTerminate, 5: toLand}
	offboardActions = map[float64]action{0: toPosition, 1: toAltitude, 2: toAltitude, 3: toReturn, 4: toLand, 5: toHold, 6: toTerminate}
)

// failsafe acts when a condition begins, and outlasts it. Only the user's next choice of mode ends it.
type failsafe struct {
	action    action
	holdUntil time.Duration

	linkLost, radioLost, breached bool
	hadSticks                     bool
	charge                        uint8 // the MAV_BATTERY_CHARGE_STATE last acted on
}

// failsafeMode is the mildest mode that can run and is at least as grave as the action, or nil.
func (v *vehicle) failsafeMode() *mode {
	f := &v.failsafe
	if f.action == noAction {
		return nil
	}
	if v.Now < f.holdUntil && v.canRun(hold) {
		return hold
	}
	for _, m := range actionModes[f.action:] {
		// A pilot's mode that cannot run falls back to a return, not to a hover.
		if v.canRun(m) && (m != hold || f.action == toHold) {
			return m
		}
	}
	return land
}

// raise starts or escalates the failsafe. A delayed one holds first, which looks like any other Hold.
func (v *vehicle) raise(a action, delayed bool) {
	f := &v.failsafe
	if a <= f.action || a <= toReturn && v.mode == land || v.Landed {
		return
	}
	wait := onboard.Seconds(v.Param(failsafeDelay))
	switch {
	case !delayed || a == toHold || a == toTerminate || wait == 0 || v.mode == rtlMode || v.mode == land:
		f.holdUntil = 0
		v.warn("Failsafe activated")
	case f.action == noAction:
		f.holdUntil = v.Now + wait
		v.warn("Failsafe activated: entering Hold for %.0f seconds", wait.Seconds())
	}
	f.action = a
}

func (v *vehicle) checkFailsafes() {
	v.checkLinks()
	v.checkBattery()
	v.checkFence()
	switch {
	case !v.Armed || v.canRun(v.mode) || v.mode == missionMode && v.HasPosition:
	case v.mode == offboardMode && v.HasPosition:
		v.raise(max(offboardActions[v.Param(offboardLossAct)], toAltitude), false)
	case v.mode.needsSticks && v.Sticks == onboard.NoSticks:
		v.raise(max(lossActions[v.Param(radioLossAct)], toHold), true)
	case v.Sticks != onboard.NoSticks && v.mode == position:
		v.raise(toAltitude, false)
	default:
		v.raise(toLand, false)
	}
	v.settleMode()
}

func (v *vehicle) checkLinks() {
	f := &v.failsafe
	lost := v.gcsHeard && v.Since(v.gcsHeardAt) > heartbeatLife+onboard.Seconds(v.Param(linkLossTime))
	if lost && !f.linkLost {
		v.inform("Connection to ground station lost")
		v.raise(lossActions[v.Param(linkLossAct)], true)
	} else if !lost && f.linkLost {
		v.inform("GCS connection regained")
	}
	f.linkLost = lost

	f.hadSticks = f.hadSticks || v.Sticks != onboard.NoSticks
	lost = f.hadSticks && v.Sticks == onboard.NoSticks
	if lost && !f.radioLost {
		v.warn("Manual control lost")
		v.raise(lossActions[v.Param(radioLossAct)], true)
	}
	f.radioLost = lost
}

func (v *vehicle) chargeState() uint8 {
	switch charge := v.Craft.Battery.Charge; {
	case charge < v.Param(batEmergency):
		return mav.MAV_BATTERY_CHARGE_STATE_EMERGENCY
	case charge < v.Param(batCritical):
		return mav.MAV_BATTERY_CHARGE_STATE_CRITICAL
	case charge < v.Param(batLow):
		return mav.MAV_BATTERY_CHARGE_STATE_LOW
	default:
		return mav.MAV_BATTERY_CHARGE_STATE_OK
	}
}

func (v *vehicle) checkBattery() {
	const landMode, returnThenLand = 2, 3
	state, before, setting := v.chargeState(), v.failsafe.charge, v.Param(lowBatteryAct)
	if v.failsafe.charge = state; state <= before {
		return
	}
	switch state {
	case mav.MAV_BATTERY_CHARGE_STATE_LOW:
		v.warn("Low battery")
	case mav.MAV_BATTERY_CHARGE_STATE_CRITICAL:
		v.warn("Critical battery")
	case mav.MAV_BATTERY_CHARGE_STATE_EMERGENCY:
		v.say(mav.MAV_SEVERITY_EMERGENCY, "Emergency battery level")
	}
	switch {
	case state < mav.MAV_BATTERY_CHARGE_STATE_CRITICAL:
	case setting == returnThenLand && state == mav.MAV_BATTERY_CHARGE_STATE_CRITICAL:
		v.raise(toReturn, true)
	case setting == returnThenLand || setting == landMode:
		v.raise(toLand, true)
	}
}

// fenceActs reports whether the fence does more than warn. An uploaded fence needs no enabling.
func (v *vehicle) fenceActs() bool { return v.Param(fenceAction) > 1 }

func (v *vehicle) insideFence(p airframe.Vec) bool {
	radius, height := v.Param(fenceRadius), v.Param(fenceHeight)
	return (radius <= 0 || p.Range(v.Home) <= radius) && (height <= 0 || p.U-v.Home.U <= height) && v.fence.Clearance(p) >= 0
}

// checkFence acts only once the line is crossed. Hold then flies back to where that was noticed.
func (v *vehicle) checkFence() {
	f := &v.failsafe
	outside := v.Armed && v.HasPosition && v.Param(fenceAction) > 0 && !v.insideFence(v.Pos())
	if outside && !f.breached {
		v.warn("Geofence: approaching or outside geofence")
		v.raise(fenceActions[v.Param(fenceAction)], true)
		if v.settleMode(); f.action != noAction && v.mode == hold {
			v.goTo(v.Pos(), v.Craft.Yaw)
		}
	}
	f.breached = outside || f.breached && f.action != noAction
}
