package ardupilot

import (
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// maxSkips bounds the items taken in one step, so that a loop of jumps ends the mission.
const maxSkips = 1000

// mission is the progress through the stored items. Item 0 is home, so index 0 means "none yet".
type mission struct {
	state    uint8 // ACTIVE, COMPLETE, or anything else for stopped
	index    int
	item     mav.MissionItemInt
	starting bool // the next step starts or resumes it
	paused   bool
	released bool // MISSION_START stood in for the throttle stick
	jumps    onboard.Jumps

	// reached is the one slot for MISSION_ITEM_REACHED, or -1. Of items that end together, only the last is told.
	reached int
	// told is the last that was told, which it gives again on request, also in a later flight.
	told uint16

	limits    airframe.Limits
	legLimits airframe.Limits
	leg       airframe.Leg
	arrived   bool
	since     time.Duration // when the item began, or when its place was reached
}

const noItem = 65535

func (c *copter) lastReached() mav.Message { return &mav.MissionItemReached{Seq: c.mission.told} }

func (c *copter) items() []mav.MissionItemInt { return c.Lists[mav.MAV_MISSION_TYPE_MISSION] }

func (c *copter) startsWithTakeoff() bool {
	for _, item := range c.items()[1:] {
		if isNav(item.Command) && item.Command != mav.MAV_CMD_NAV_DELAY {
			return item.Command == mav.MAV_CMD_NAV_TAKEOFF
		}
	}
	return false
}

func (c *copter) enterAuto() {
	m := &c.mission
	m.starting, m.paused, m.limits = true, false, c.waypointLimits()
	m.legLimits, m.leg = m.limits, c.Ctl.LegTo(c.Ctl.StoppingPoint(m.limits))
	if len(c.items()) < 2 {
		m.state, m.starting = mav.MISSION_STATE_COMPLETE, false
	}
}

func (c *copter) resetMission() {
	m := &c.mission
	m.index, m.item, m.jumps, m.released = 0, mav.MissionItemInt{}, nil, false
	if m.state == mav.MISSION_STATE_ACTIVE {
		m.state = mav.MISSION_STATE_NOT_STARTED
	}
}

// startMissionCommand selects AUTO and does not arm.
func (c *copter) startMissionCommand(cmd onboard.Command) onboard.Result {
	if cmd.P1 != 0 || cmd.P2 != 0 {
		return mav.MAV_RESULT_DENIED
	}
	if !c.setMode(modeAuto) {
		return mav.MAV_RESULT_FAILED
	}
	c.mission.released = c.Armed
	c.mission.starting = c.mission.state != mav.MISSION_STATE_ACTIVE && len(c.items()) > 1
	return mav.MAV_RESULT_ACCEPTED
}

func (c *copter) setCurrentCommand(cmd onboard.Command) onboard.Result {
	if !c.setCurrent(onboard.Whole(cmd.P1)) {
		return mav.MAV_RESULT_DENIED
	}
	if cmd.P2 == 1 {
		c.mission.jumps = nil
	}
	return mav.MAV_RESULT_ACCEPTED
}

func (c *copter) setCurrent(index int) bool {
	m := &c.mission
	if index < 0 || index >= len(c.items()) {
		return false
	}
	if m.state == mav.MISSION_STATE_ACTIVE {
		c.advanceTo(max(index, 1))
	} else {
		m.state, m.index = mav.MISSION_STATE_NOT_STARTED, max(index, 1)
	}
	c.Send(c.missionCurrent())
	return true
}

// missionChanged makes a running mission take up an item that an upload has replaced.
func (c *copter) missionChanged(index int) {
	if m := &c.mission; m.state == mav.MISSION_STATE_ACTIVE && index == m.index && c.items()[index] != m.item {
		c.say(mav.MAV_SEVERITY_CRITICAL, "Auto mission changed, restarted command")
		c.advanceTo(index)
	}
}

func (c *copter) flyMission() {
	m := &c.mission
	if m.starting && c.HasHome {
		if m.state == mav.MISSION_STATE_COMPLETE || c.Param(misRestart) != 0 {
			m.index, m.jumps = 0, nil
		}
		m.starting, m.state, m.leg.Exit = false, mav.MISSION_STATE_ACTIVE, 0
		c.advanceTo(max(m.index, 1))
	}
	switch {
	case !c.Armed:
	case m.paused || m.state != mav.MISSION_STATE_ACTIVE:
		if !c.Landed {
			c.stop(m.legLimits)
		}
	default:
		index, command := m.index, m.item.Command // a landing disarms, which resets them
		if c.flyItem() {
			c.finishItem(index, command)
		}
	}
}

func (c *copter) finishItem(index int, command uint16) {
	m := &c.mission
	// A landing item disarms without ever being done, so the mission goes back to its first item and calls itself active.
	if !c.Armed && command == mav.MAV_CMD_NAV_LAND {
		m.state, m.index = mav.MISSION_STATE_ACTIVE, 1
		return
	}
	if m.reached = index; !c.Armed {
		m.state = mav.MISSION_STATE_COMPLETE
		return
	}
	if m.item.Command == mav.MAV_CMD_NAV_WAYPOINT {
		c.say(mav.MAV_SEVERITY_INFO, "Reached command #%d", index)
	}
	c.advanceTo(index + 1)
}

// advanceTo runs the instant items from an index on, and begins the first navigation item after them.
func (c *copter) advanceTo(index int) {
	m := &c.mission
	planned, cornering := m.limits, m.leg.Exit > 0
	var turn *mav.MissionItemInt
	for range maxSkips {
		if index >= len(c.items()) {
			break
		}
		item := c.items()[index]
		if item.Command == mav.MAV_CMD_DO_JUMP {
			index = max(m.jumps.Next(index, item), 1)
			continue
		}
		c.say(mav.MAV_SEVERITY_INFO, "Mission: %d %s", index, itemKinds[item.Command].name)
		switch {
		case isNav(item.Command):
			// The leg after a corner was planned before the corner, so a speed item misses it.
			if m.legLimits = m.limits; cornering {
				m.legLimits = planned
			}
			c.beginItem(index, item)
			if turn != nil {
				c.turn(float64(turn.Param1), float64(turn.Param2), float64(turn.Param3), turn.Param4 != 0)
			}
			return
		case item.Command == mav.MAV_CMD_CONDITION_YAW:
			turn = &item
		case item.Command == mav.MAV_CMD_DO_CHANGE_SPEED && item.Param2 > 0:
			changeSpeed(&m.limits, float64(item.Param1), float64(item.Param2))
		default:
			c.PassOn(item)
		}
		m.reached = index
		index++
	}
	// The mode stays AUTO at the end, hovering.
	m.state, m.leg.Exit = mav.MISSION_STATE_COMPLETE, 0
}
