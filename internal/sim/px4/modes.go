package px4

import (
	"fmt"
	"strings"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

const mainAuto = 4

type mode struct {
	name          string
	title         string // as texts call it
	main, sub     int
	flags         uint8 // HEARTBEAT's base_mode
	needsSticks   bool
	needsPosition bool
	blocksArming  bool
}

const (
	manualFlags = mav.MAV_MODE_FLAG_STABILIZE_ENABLED | mav.MAV_MODE_FLAG_MANUAL_INPUT_ENABLED
	autoFlags   = mav.MAV_MODE_FLAG_STABILIZE_ENABLED | mav.MAV_MODE_FLAG_GUIDED_ENABLED | mav.MAV_MODE_FLAG_AUTO_ENABLED
)

var (
	manual       = &mode{name: "MANUAL", title: "Manual", main: 1, flags: manualFlags, needsSticks: true}
	altitude     = &mode{name: "ALTCTL", title: "Altitude", main: 2, flags: manualFlags, needsSticks: true}
	position     = &mode{name: "POSCTL", title: "Position", main: 3, flags: manualFlags, needsSticks: true, needsPosition: true}
	acro         = &mode{name: "ACRO", title: "Acro", main: 5, flags: mav.MAV_MODE_FLAG_MANUAL_INPUT_ENABLED, needsSticks: true}
	offboardMode = &mode{name: "OFFBOARD", title: "Offboard", main: 6, flags: mav.MAV_MODE_FLAG_STABILIZE_ENABLED, needsPosition: true}
	stabilized   = &mode{name: "STABILIZED", title: "Stabilized", main: 7, flags: manualFlags, needsSticks: true}
	takeoff      = &mode{name: "TAKEOFF", title: "Takeoff", main: mainAuto, sub: 2, flags: autoFlags, needsPosition: true}
	hold         = &mode{name: "HOLD", title: "Hold", main: mainAuto, sub: 3, flags: autoFlags, needsPosition: true}
	missionMode  = &mode{name: "MISSION", title: "Mission", main: mainAuto, sub: 4, flags: autoFlags, needsPosition: true}
	rtlMode      = &mode{name: "RTL", title: "Return", main: mainAuto, sub: 5, flags: autoFlags, needsPosition: true, blocksArming: true}
	land         = &mode{name: "LAND", title: "Land", main: mainAuto, sub: 6, flags: autoFlags, blocksArming: true}

	// termination cannot be asked for as a mode, and cannot be left.
	termination = &mode{name: "TERMINATION", main: 10, blocksArming: true}

	modes = []*mode{manual, altitude, position, acro, offboardMode, stabilized, takeoff, hold, missionMode, rtlMode, land}
)

func (v *vehicle) canRun(m *mode) bool {
	return (!m.needsSticks || v.Sticks != onboard.NoSticks) && (!m.needsPosition || v.HasPosition) &&
		(m != offboardMode || v.offboardAlive()) && (m != missionMode || v.mission.valid)
}

// choose is the user's wish for a mode. A disarmed vehicle takes any. It ends a failsafe, even when it
// repeats the mode from before.
func (v *vehicle) choose(m *mode) bool {
	if v.mode == termination || v.Armed && !v.canRun(m) {
		return false
	}
	v.failsafe.action = noAction
	v.intend(m)
	return true
}

// intend is a change that the firmware makes on the user's behalf.
func (v *vehicle) intend(m *mode) {
	v.intent = m
	if !m.blocksArming && m != takeoff {
		v.afterDisarm = m
	}
	v.settleMode()
}

// settleMode enters the mode that intent and failsafe call for. Staying in a mode restarts nothing.
func (v *vehicle) settleMode() {
	next := v.failsafeMode()
	if next == nil {
		next = v.intent
	}
	if next == v.mode || v.mode == termination {
		return
	}
	if v.Armed && (v.mode == missionMode || next == rtlMode || next == land) {
		v.parkPayload(v.mode == missionMode)
	}
	v.mode = next
	v.EnterMode(next.name)
	v.startMode()
}

// startMode runs on entering a mode, and again on arming in it.
func (v *vehicle) startMode() {
	v.stopHere()
	switch v.mode {
	case takeoff:
		v.startTakeoff()
	case missionMode:
		v.startMission()
	case rtlMode:
		v.startRTL()
	}
}

func (v *vehicle) flyMode() {
	switch {
	case v.mode == termination:
	case v.mode.needsSticks:
		v.flySticks()
	case v.mode == offboardMode:
		v.flyOffboard()
	case v.mode == land:
		v.descend()
	case v.mode == takeoff:
		v.flyTakeoff()
	case v.mode == missionMode:
		v.flyMission()
	case v.mode == rtlMode:
		v.flyRTL()
	default:
		v.flyLeg()
	}
}

func (v *vehicle) flySticks() {
	l := v.limits()
	var climb float64
	if v.Sticks == onboard.ThrottleLow {
		climb = -l.Down
	}
	switch {
	case v.Landed || climb < 0 && v.mode != position && v.mode != altitude:
	case v.Joystick.Active:
		l.Speed = v.stored("MPC_VEL_MANUAL")
		v.FlyJoystick(v.mode == position, l.Bounded())
	case v.mode == position:
		v.Ctl.Move(airframe.Vec{U: climb}, l)
	default:
		v.Ctl.Coast(climb, l)
	}
}

// modeCommand accepts an unknown main mode and changes nothing.
func (v *vehicle) modeCommand(from mavlink.Address, flags, main, sub int) onboard.Result {
	if flags < 0 || flags&mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED == 0 {
		return mav.MAV_RESULT_ACCEPTED
	}
	if main == mainAuto && sub <= 0 {
		sub = missionMode.sub
	}
	for _, m := range modes {
		if m.main == main && (main != mainAuto || m.sub == sub) {
			return v.chooseFor(from, m)
		}
	}
	if main == mainAuto {
		v.warn("Unsupported auto mode")
		return mav.MAV_RESULT_TEMPORARILY_REJECTED
	}
	return mav.MAV_RESULT_ACCEPTED
}

// chooseFor tells the reason for a refusal only to a sender with a ground station's component id.
func (v *vehicle) chooseFor(from mavlink.Address, m *mode) onboard.Result {
	if v.choose(m) {
		return mav.MAV_RESULT_ACCEPTED
	}
	if from.Component == mav.MAV_COMP_ID_MISSIONPLANNER {
		v.warn("Switching to %s is currently not available", m.title)
	}
	return mav.MAV_RESULT_TEMPORARILY_REJECTED
}

// PilotMode moves the mode switch.
func (v *vehicle) PilotMode(name string) error {
	var names []string
	for _, m := range modes {
		names = append(names, m.name)
		if m.name != name {
			continue
		}
		v.PickUpTransmitter()
		if !v.choose(m) {
			return fmt.Errorf("PX4 refused %s: the mode is not available now", name)
		}
		return nil
	}
	return fmt.Errorf("PX4 has no mode %q here; use one of %s", name, strings.Join(names, ", "))
}
