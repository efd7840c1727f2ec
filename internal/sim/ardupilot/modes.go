package ardupilot

import (
	"fmt"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// The mode numbers that the logic refers to.
const (
	modeStabilize = 0
	modeAltHold   = 2
	modeAuto      = 3
	modeGuided    = 4
	modeLoiter    = 5
	modeRTL       = 6
	modeLand      = 9
	modeBrake     = 17
)

// throttle is what the throttle stick means in a mode.
type throttle int

const (
	ignored throttle = iota
	thrust
	climbRate
)

type mode struct {
	number        int
	name          string
	stick         throttle
	needsPosition bool
	armable       bool
}

var modes = []mode{
	{number: modeStabilize, name: "STABILIZE", stick: thrust, armable: true},
	{number: 1, name: "ACRO", stick: thrust, armable: true},
	{number: modeAltHold, name: "ALT_HOLD", stick: climbRate, armable: true},
	{number: modeAuto, name: "AUTO", needsPosition: true},
	{number: modeGuided, name: "GUIDED", needsPosition: true, armable: true},
	{number: modeLoiter, name: "LOITER", stick: climbRate, needsPosition: true, armable: true},
	{number: modeRTL, name: "RTL", needsPosition: true},
	{number: modeLand, name: "LAND"},
	{number: 11, name: "DRIFT", stick: thrust, needsPosition: true, armable: true},
	{number: 16, name: "POSHOLD", stick: climbRate, needsPosition: true, armable: true},
	{number: modeBrake, name: "BRAKE", needsPosition: true},
}

func findMode(number int) *mode {
	for i := range modes {
		if modes[i].number == number {
			return &modes[i]
		}
	}
	return nil
}

func (c *copter) in(number int) bool { return c.mode.number == number }

// setMode changes mode, or says why not. Asking for the present mode restarts nothing, and a disarmed
// vehicle takes any mode, because arming checks it.
func (c *copter) setMode(number int) bool {
	next := findMode(number)
	switch next {
	case nil:
		c.say(mav.MAV_SEVERITY_WARNING, "No such mode %d", number)
		return false
	case c.mode:
		return true
	}
	if reason := c.modeRefusal(next); reason != "" {
		c.say(mav.MAV_SEVERITY_WARNING, "Mode change to %s failed: %s", next.name, reason)
		return false
	}
	if c.mission.state == mav.MISSION_STATE_ACTIVE {
		c.mission.state = mav.MISSION_STATE_NOT_STARTED
	}
	c.mode, c.announce.mode, c.climb = next, true, takeoff{}
	c.EnterMode(next.name)
	c.Ctl.Turn(0, 0)
	switch number {
	case modeGuided:
		c.guided = guided{limits: c.guidedLimits()}
	case modeAuto:
		c.enterAuto()
	case modeRTL:
		c.startRTL()
	case modeLand:
		c.startLanding(c.Ctl.StoppingPoint(c.guidedLimits()))
	}
	return true
}

func (c *copter) modeRefusal(next *mode) string {
	switch {
	case !c.Armed:
		return ""
	case next.needsPosition && !c.HasPosition:
		return "requires position"
	case next.number == modeAuto && len(c.items()) < 2:
		return "init failed"
	case next.number == modeAuto && c.Landed && !c.startsWithTakeoff():
		c.say(mav.MAV_SEVERITY_CRITICAL, "Auto: Missing Takeoff Cmd")
		return "init failed"
	}
	return ""
}

func (c *copter) modeCommand(flags, number int) onboard.Result {
	if flags < 0 || flags&mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED == 0 {
		return mav.MAV_RESULT_DENIED
	}
	return acceptedIf(c.setMode(number))
}

// PilotMode moves the mode switch.
func (c *copter) PilotMode(name string) error {
	var names []string
	for _, m := range modes {
		names = append(names, m.name)
		if m.name != name {
			continue
		}
		c.PickUpTransmitter()
		if !c.setMode(m.number) {
			return fmt.Errorf("ArduCopter refused %s: %s", name, c.modeRefusal(&m))
		}
		return nil
	}
	return fmt.Errorf("ArduCopter has no mode %q here; use one of %s", name, strings.Join(names, ", "))
}

func (c *copter) flyMode() {
	switch {
	case c.in(modeAuto):
		c.flyMission()
	case !c.Armed:
	case c.in(modeGuided):
		c.flyGuided()
	case c.in(modeRTL):
		c.flyRTL()
	case c.in(modeLand):
		c.flyLanding()
	case c.Landed:
	case c.in(modeBrake):
		c.Ctl.Move(airframe.Vec{}, airframe.Limits{Accel: 3.3, Jerk: 3, Vertical: 2.5})
	default:
		c.flySticks()
	}
}

// flySticks flies a pilot's mode. With no transmitter the throttle reads low.
func (c *copter) flySticks() {
	low := c.Sticks != onboard.Centred
	if low && c.mode.stick == thrust {
		return
	}
	l := airframe.Limits{Down: c.centi(pilotSpeedDn), Accel: 2.5, Jerk: 5, Vertical: 2.5}
	if l.Down == 0 {
		l.Down = c.centi(pilotSpeedUp)
	}
	if c.Joystick.Active {
		const loiterSpeed = 12.5
		l.Speed, l.Up = loiterSpeed, c.centi(pilotSpeedUp)
		c.FlyJoystick(c.mode.needsPosition && c.HasPosition, l.Bounded())
		return
	}
	c.Ctl.Turn(0, 0)
	l = l.Bounded()
	var climb float64
	if low {
		climb = -l.Down
	}
	if c.mode.needsPosition && c.HasPosition {
		c.Ctl.Move(airframe.Vec{U: climb}, l)
	} else {
		c.Ctl.Coast(climb, l)
	}
}

// guidedLimits are those of a goto. The shares that are not parameters, here and below, are fitted to
// recorded flights.
func (c *copter) guidedLimits() airframe.Limits {
	return airframe.Limits{
		Speed: c.centi(wpSpeed), Up: c.centi(wpSpeedUp), Down: c.centi(wpSpeedDown),
		Accel: c.centi(wpAccel), Approach: 0.8 * c.centi(wpAccel), Jerk: 3.5, Vertical: c.centi(wpAccelZ),
	}.Bounded()
}

// waypointLimits are those of a mission leg, which starts and ends more gently.
func (c *copter) waypointLimits() airframe.Limits {
	l := c.guidedLimits()
	l.Approach, l.Jerk = 0.6*l.Accel, 0.6*c.Param(wpJerk)
	return l.Bounded()
}

// stop brakes and holds, as a pause does.
func (c *copter) stop(l airframe.Limits) {
	l.Jerk *= 3
	c.Ctl.Move(airframe.Vec{}, l)
}

func (c *copter) yawRate() float64 { return geo.Degrees(c.centi(yawSlew)).Radians() }

// faceAlong points the nose along a leg that is long enough to have a direction.
func (c *copter) faceAlong(leg airframe.Leg) {
	const shortest = 2
	if leg.From.Range(leg.To) >= shortest {
		c.Ctl.Face(leg.To.Sub(leg.From).Bearing(), c.yawRate())
	}
}
