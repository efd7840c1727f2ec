package ardupilot

import (
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

func acceptedIf(ok bool) onboard.Result {
	if ok {
		return mav.MAV_RESULT_ACCEPTED
	}
	return mav.MAV_RESULT_FAILED
}

// command runs a command, again if it is a retry, and acknowledges it.
func (c *copter) command(cmd onboard.Command) {
	switch result, refused := c.Refused[cmd.ID]; {
	case refused:
		c.Send(cmd.Ack(result))
	case cmd.ID == mav.MAV_CMD_REQUEST_MESSAGE:
		c.requestMessage(cmd, onboard.Whole(cmd.P1))
	case cmd.ID == mav.MAV_CMD_REQUEST_AUTOPILOT_CAPABILITIES:
		c.requestMessage(cmd, mav.MsgAutopilotVersion)
	case cmd.ID == mav.MAV_CMD_GET_HOME_POSITION:
		c.requestMessage(cmd, mav.MsgHomePosition)
	default:
		c.Send(cmd.Ack(c.run(cmd)))
	}
}

func (c *copter) run(cmd onboard.Command) onboard.Result {
	switch cmd.ID {
	case mav.MAV_CMD_COMPONENT_ARM_DISARM:
		return c.armCommand(cmd)
	case mav.MAV_CMD_DO_SET_MODE:
		return c.modeCommand(onboard.Whole(cmd.P1), onboard.Whole(cmd.P2))
	case mav.MAV_CMD_NAV_TAKEOFF:
		return c.takeoffCommand(cmd)
	case mav.MAV_CMD_DO_REPOSITION:
		return c.reposition(cmd)
	case mav.MAV_CMD_NAV_LAND:
		return acceptedIf(c.setMode(modeLand))
	case mav.MAV_CMD_NAV_RETURN_TO_LAUNCH:
		return acceptedIf(c.setMode(modeRTL))
	case mav.MAV_CMD_NAV_LOITER_UNLIM:
		return acceptedIf(c.setMode(modeLoiter))
	case mav.MAV_CMD_CONDITION_YAW:
		return c.yawCommand(cmd)
	case mav.MAV_CMD_DO_CHANGE_SPEED:
		return c.speedCommand(cmd)
	case mav.MAV_CMD_DO_PAUSE_CONTINUE:
		return c.pauseCommand(cmd)
	case mav.MAV_CMD_MISSION_START:
		return c.startMissionCommand(cmd)
	case mav.MAV_CMD_DO_SET_MISSION_CURRENT:
		return c.setCurrentCommand(cmd)
	case mav.MAV_CMD_DO_FENCE_ENABLE:
		return c.fenceCommand(cmd)
	case mav.MAV_CMD_DO_SET_HOME:
		return c.homeCommand(cmd)
	case mav.MAV_CMD_SET_MESSAGE_INTERVAL:
		return c.intervalCommand(cmd)
	case mav.MAV_CMD_GET_MESSAGE_INTERVAL:
		c.Send(c.IntervalReport(onboard.Whole(cmd.P1)))
		return mav.MAV_RESULT_ACCEPTED
	case mav.MAV_CMD_RUN_PREARM_CHECKS:
		if c.Armed {
			return mav.MAV_RESULT_TEMPORARILY_REJECTED
		}
		c.reportPrearm()
		return mav.MAV_RESULT_ACCEPTED
	case mav.MAV_CMD_DO_FLIGHTTERMINATION:
		if cmd.P1 > 0.5 {
			c.disarm()
		}
		return acceptedIf(cmd.P1 > 0.5)
	case mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN:
		if !c.Armed && cmd.P1 != 1 {
			return mav.MAV_RESULT_UNSUPPORTED
		}
		c.RebootWanted = !c.Armed
		return acceptedIf(c.RebootWanted)
	default:
		return mav.MAV_RESULT_UNSUPPORTED
	}
}

func (c *copter) takeoffCommand(cmd onboard.Command) onboard.Result {
	if cmd.Int && cmd.Frame != mav.MAV_FRAME_GLOBAL_RELATIVE_ALT {
		return mav.MAV_RESULT_DENIED
	}
	if !c.Armed || !c.Landed || !c.in(modeGuided) || !geo.Finite(cmd.Z) || cmd.Z <= max(c.Height(), 0) {
		return mav.MAV_RESULT_FAILED
	}
	c.guided = guided{limits: c.guidedLimits()}
	c.startTakeoff(c.Home.U + cmd.Z)
	return mav.MAV_RESULT_ACCEPTED
}

// reposition ignores the speed and the yaw, and checks the fence at the destination only.
func (c *copter) reposition(cmd onboard.Command) onboard.Result {
	if !cmd.Int {
		return mav.MAV_RESULT_UNSUPPORTED
	}
	if flags := onboard.Whole(cmd.P2); !c.in(modeGuided) && (flags < 0 || flags&mav.MAV_DO_REPOSITION_FLAGS_CHANGE_MODE == 0) {
		return mav.MAV_RESULT_DENIED
	}
	target, ok := c.locateCommand(cmd)
	if !ok || cmd.Z == 0 && onboard.DatumOf(cmd.Frame) == onboard.AboveHome {
		return mav.MAV_RESULT_DENIED
	}
	if !c.HasHome || c.breachAt(target) != mav.FENCE_BREACH_NONE || !c.setMode(modeGuided) {
		return mav.MAV_RESULT_FAILED
	}
	c.guideTo(target)
	return mav.MAV_RESULT_ACCEPTED
}

func (c *copter) locateCommand(cmd onboard.Command) (airframe.Vec, bool) {
	if onboard.DatumOf(cmd.Frame) == onboard.NotGlobal {
		c.say(mav.MAV_SEVERITY_INFO, "Unknown mavlink coordinate frame %d", cmd.Frame)
		return airframe.Vec{}, false
	}
	return c.Locate(cmd.At, cmd.Z, cmd.Frame), cmd.At.Valid() && cmd.At != geo.LatLon{} && math.Abs(cmd.Z) < maxAltitude
}

func (c *copter) homeCommand(cmd onboard.Command) onboard.Result {
	home, ok := c.Pos(), c.HasPosition
	if cmd.P1 != 1 && cmd.At != (geo.LatLon{}) {
		home, ok = c.locateCommand(cmd)
	}
	if !ok || !c.HasHome {
		return mav.MAV_RESULT_FAILED
	}
	c.Home, c.homeLocked, c.announce.home = home, true, true
	return mav.MAV_RESULT_ACCEPTED
}

// yawCommand is accepted in any mode, and turns only in those that steer the heading.
func (c *copter) yawCommand(cmd onboard.Command) onboard.Result {
	if !(cmd.P1 >= 0 && cmd.P1 <= 360) || cmd.P4 != 0 && cmd.P4 != 1 {
		return mav.MAV_RESULT_FAILED
	}
	if c.mode.stick == ignored && !c.in(modeBrake) {
		c.turn(cmd.P1, cmd.P2, cmd.P3, cmd.P4 == 1)
	}
	return mav.MAV_RESULT_ACCEPTED
}

// turn carries out CONDITION_YAW, whose angle and rate are in degrees.
func (c *copter) turn(angle, rate, direction float64, relative bool) {
	limit := c.yawRate()
	if rate > 0 {
		limit = min(limit, geo.Degrees(rate).Radians())
	}
	by := geo.Degrees(angle).Radians()
	if !relative {
		by = airframe.WrapPi(by - c.Craft.Yaw)
		if by*direction < 0 {
			by -= math.Copysign(2*math.Pi, by)
		}
	} else if direction < 0 {
		by = -by
	}
	c.Ctl.Turn(by, limit)
}

func (c *copter) speedCommand(cmd onboard.Command) onboard.Result {
	switch {
	case !(cmd.P2 > 0):
		return mav.MAV_RESULT_DENIED
	case c.in(modeGuided):
		return acceptedIf(changeSpeed(&c.guided.limits, cmd.P1, cmd.P2))
	case c.in(modeAuto):
		changeSpeed(&c.mission.legLimits, cmd.P1, cmd.P2)
		return acceptedIf(changeSpeed(&c.mission.limits, cmd.P1, cmd.P2))
	default:
		return mav.MAV_RESULT_FAILED
	}
}

func changeSpeed(l *airframe.Limits, kind, speed float64) bool {
	switch kind {
	case mav.SPEED_TYPE_AIRSPEED, mav.SPEED_TYPE_GROUNDSPEED:
		l.Speed = speed
	case mav.SPEED_TYPE_CLIMB_SPEED:
		l.Up = speed
	case mav.SPEED_TYPE_DESCENT_SPEED:
		l.Down = speed
	default:
		return false
	}
	*l = l.Bounded()
	return true
}

func (c *copter) pauseCommand(cmd onboard.Command) onboard.Result {
	pause := cmd.P1 == 0
	switch {
	case !pause && cmd.P1 != 1:
		return mav.MAV_RESULT_DENIED
	case c.in(modeGuided):
		c.guided.paused = pause
	case c.in(modeAuto):
		c.mission.paused = pause
	case pause:
		c.say(mav.MAV_SEVERITY_INFO, "Failed to pause")
		return mav.MAV_RESULT_FAILED
	default:
		c.say(mav.MAV_SEVERITY_INFO, "Failed to resume")
		return mav.MAV_RESULT_FAILED
	}
	return mav.MAV_RESULT_ACCEPTED
}
