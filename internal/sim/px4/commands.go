package px4

import (
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// maxLateAcks bounds the answers to DO_SET_MODE that wait for the next step.
const maxLateAcks = 8

// command runs a command, again if it is a retry, and acknowledges it.
func (v *vehicle) command(cmd onboard.Command) {
	result, refused := v.Refused[cmd.ID]
	if cmd.ID == mav.MAV_CMD_DO_SET_MODE {
		// The link accepts it before the commander has seen it. The real answer comes second.
		v.Send(cmd.Ack(mav.MAV_RESULT_ACCEPTED))
		if !refused {
			result = v.modeCommand(cmd.From, onboard.Whole(cmd.P1), onboard.Whole(cmd.P2), onboard.Whole(cmd.P3))
		}
		if len(v.lateAcks) < maxLateAcks {
			v.lateAcks = append(v.lateAcks, cmd.Ack(result))
		}
		return
	}
	v.sendLateAcks()
	answered := true
	if !refused {
		result, answered = v.run(cmd)
	}
	if answered {
		v.Send(cmd.Ack(result))
	}
}

func (v *vehicle) sendLateAcks() {
	for _, ack := range v.lateAcks {
		v.Send(ack)
	}
	v.lateAcks = nil
}

func (v *vehicle) run(cmd onboard.Command) (result onboard.Result, answered bool) {
	switch cmd.ID {
	case mav.MAV_CMD_COMPONENT_ARM_DISARM:
		return v.armCommand(cmd)
	case mav.MAV_CMD_DO_GRIPPER, mav.MAV_CMD_DO_TRIGGER_CONTROL, mav.MAV_CMD_DO_DIGICAM_CONTROL,
		mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE, mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW:
		return 0, false // left to modules that are not running
	case mav.MAV_CMD_NAV_TAKEOFF:
		result = v.takeoffCommand(cmd)
	case mav.MAV_CMD_DO_REPOSITION:
		result = v.reposition(cmd)
	case mav.MAV_CMD_NAV_LAND:
		result = v.announceMode(cmd, land, "Landing at current position")
	case mav.MAV_CMD_NAV_RETURN_TO_LAUNCH:
		result = v.announceMode(cmd, rtlMode, "Returning to launch")
	case mav.MAV_CMD_DO_CHANGE_SPEED:
		v.nav.speed, v.nav.legSpeed = cmd.P2, 0 // whichever kind of speed param1 names
	case mav.MAV_CMD_MISSION_START:
		result = v.startMissionCommand(cmd)
	case mav.MAV_CMD_DO_SET_HOME:
		result = v.homeCommand(cmd)
	case mav.MAV_CMD_SET_MESSAGE_INTERVAL:
		result = v.intervalCommand(cmd)
	case mav.MAV_CMD_GET_MESSAGE_INTERVAL:
		v.Send(v.IntervalReport(onboard.Whole(cmd.P1)))
	case mav.MAV_CMD_REQUEST_MESSAGE:
		result = v.requestMessage(onboard.Whole(cmd.P1))
	case mav.MAV_CMD_REQUEST_AUTOPILOT_CAPABILITIES:
		result = v.requestMessage(mav.MsgAutopilotVersion)
	case mav.MAV_CMD_GET_HOME_POSITION:
		result = v.requestMessage(mav.MsgHomePosition)
	case mav.MAV_CMD_RUN_PREARM_CHECKS:
		v.reportHealth()
	case mav.MAV_CMD_DO_FLIGHTTERMINATION:
		if cmd.P1 > 0.5 {
			v.intend(termination)
		}
	case mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN:
		if v.RebootWanted = !v.Armed && cmd.P1 == 1; !v.RebootWanted && cmd.P1 != 0 {
			result = mav.MAV_RESULT_DENIED
		}
	default:
		result = mav.MAV_RESULT_UNSUPPORTED
	}
	return result, true
}

func (v *vehicle) announceMode(cmd onboard.Command, m *mode, text string) onboard.Result {
	result := v.chooseFor(cmd.From, m)
	if result == mav.MAV_RESULT_ACCEPTED {
		v.inform("%s", text)
	}
	return result
}

// takeoffCommand only selects the mode: it does not arm, and the next arming launches the vehicle.
func (v *vehicle) takeoffCommand(cmd onboard.Command) onboard.Result {
	again := v.mode == takeoff
	v.nav.takeoffAsked, v.nav.takeoffAt, v.nav.takeoffAMSL = true, cmd.At, cmd.Z
	result := v.chooseFor(cmd.From, takeoff)
	if result != mav.MAV_RESULT_ACCEPTED {
		v.nav.takeoffAsked = false
	} else if again {
		v.startMode()
	}
	return result
}

// reposition is answered by one module and flown by another, so the answer says little: without the
// change-mode flag it is UNSUPPORTED, yet flown in Hold, and outside the fence it is ACCEPTED, yet not flown.
func (v *vehicle) reposition(cmd onboard.Command) onboard.Result {
	result := onboard.Result(mav.MAV_RESULT_UNSUPPORTED)
	if cmd.P2 == mav.MAV_DO_REPOSITION_FLAGS_CHANGE_MODE {
		result = v.chooseFor(cmd.From, hold)
	}
	if !v.Armed || v.mode != hold {
		return result
	}
	// The frame is dropped: the altitude is above sea level.
	hasPlace, hasHeight, hasYaw := cmd.At.Valid(), geo.Finite(cmd.Z), geo.Finite(cmd.P4)
	target := v.Pos()
	if hasPlace {
		target = v.Field.Local(cmd.At, 0).WithUp(target.U)
	}
	if hasHeight {
		target.U = cmd.Z - v.Field.AMSL
	}
	if v.fenceActs() && !v.insideFence(target) {
		v.warn("Reposition is outside geofence")
		return result
	}
	v.nav.legSpeed = cmd.P1
	switch {
	case hasPlace:
		v.goTo(target, cmd.P4)
	case hasHeight || hasYaw:
		v.goTo(v.nav.leg.To.WithUp(target.U), cmd.P4)
	default:
		v.goTo(v.Ctl.StoppingPoint(v.brakingLimits()).WithUp(target.U), math.NaN())
	}
	return result
}
