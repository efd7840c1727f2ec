package ardupilot

import (
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

func isNav(command uint16) bool { return command <= mav.MAV_CMD_NAV_LAST }

// locateItem takes a position of 0, 0 and an altitude of 0 to mean those of a point that is given.
func (c *copter) locateItem(item mav.MissionItemInt, here airframe.Vec) airframe.Vec {
	p := c.LocateItem(item)
	if item.X == 0 && item.Y == 0 {
		p = here.WithUp(p.U)
	}
	if item.Z == 0 {
		p.U = here.U
	}
	return p
}

func (c *copter) beginItem(index int, item mav.MissionItemInt) {
	m := &c.mission
	from := c.Ctl.Pos
	if m.leg.Exit > 0 && index != m.index && from.Range(m.leg.To) < 2*c.centi(wpRadius) {
		from = m.leg.To
	}
	m.index, m.item, m.arrived, m.since, c.climb = index, item, false, c.Now, takeoff{}
	m.leg = airframe.Leg{From: from, To: c.locateItem(item, from)}
	switch item.Command {
	case mav.MAV_CMD_NAV_TAKEOFF:
		c.startTakeoff(max(m.leg.To.U, from.U))
		c.climb.active = !c.Landed
		return
	case mav.MAV_CMD_NAV_RETURN_TO_LAUNCH:
		c.startRTL()
		return
	case mav.MAV_CMD_NAV_DELAY:
		m.leg.To = c.Ctl.StoppingPoint(m.legLimits)
		return
	case mav.MAV_CMD_NAV_LAND:
		m.leg.To.U = from.U
	case mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_CMD_NAV_SPLINE_WAYPOINT:
		if next, ok := c.nextWaypoint(index); ok && item.Param1 == 0 {
			m.leg = m.leg.Through(c.locateItem(next, m.leg.To), m.legLimits)
		}
	}
	c.faceAlong(m.leg)
}

// nextWaypoint is the navigation item after an index, if it is a waypoint with no jump before it.
func (c *copter) nextWaypoint(index int) (mav.MissionItemInt, bool) {
	for _, item := range c.items()[index+1:] {
		if isNav(item.Command) || item.Command == mav.MAV_CMD_DO_JUMP {
			return item, item.Command == mav.MAV_CMD_NAV_WAYPOINT || item.Command == mav.MAV_CMD_NAV_SPLINE_WAYPOINT
		}
	}
	return mav.MissionItemInt{}, false
}

// flyItem flies the present navigation item, and reports whether it is done.
func (c *copter) flyItem() bool {
	m := &c.mission
	switch m.item.Command {
	case mav.MAV_CMD_NAV_TAKEOFF:
		return c.flyTakeoffItem()
	case mav.MAV_CMD_NAV_RETURN_TO_LAUNCH:
		c.flyRTL()
		return !c.Armed || c.rtl.stage == rtlHover && c.Ctl.Reached(c.rtl.leg.To)
	case mav.MAV_CMD_NAV_LAND:
		if m.arrived || c.Landed {
			c.flyLanding()
		} else if c.flyLeg() {
			c.startLanding(m.leg.To)
		}
		return !c.Armed
	case mav.MAV_CMD_NAV_DELAY:
		if !c.Landed {
			c.Ctl.Follow(m.leg, m.legLimits)
		}
		return c.Since(m.since) >= onboard.Seconds(float64(m.item.Param1))
	default:
		return !c.Landed && c.flyLeg() && m.item.Command != mav.MAV_CMD_NAV_LOITER_UNLIM &&
			c.Since(m.since) >= onboard.Seconds(float64(m.item.Param1))
	}
}

// flyTakeoffItem waits on the ground for the throttle stick, or for what stands in for it.
func (c *copter) flyTakeoffItem() bool {
	const withoutThrottle = 1 // the bit of AUTO_OPTIONS
	if !c.climb.active {
		if !c.mission.released && c.Sticks != onboard.Centred && !c.Option(autoOptions, withoutThrottle) {
			return false
		}
		c.startTakeoff(c.locateItem(c.mission.item, c.Ctl.Pos).U)
	}
	if !c.flyTakeoff(c.mission.legLimits) {
		return false
	}
	c.climb = takeoff{}
	return true
}

// flyLeg reports whether the end of the leg has been reached.
func (c *copter) flyLeg() bool {
	m := &c.mission
	c.Ctl.Follow(m.leg, m.legLimits)
	if !m.arrived {
		near := m.leg.To.Sub(c.Pos()).Len() <= max(c.centi(wpRadius), 0.05)
		if near && (m.leg.Exit > 0 || c.Ctl.Reached(m.leg.To)) || m.leg.Passed(c.Ctl.Pos) {
			m.arrived, m.since = true, c.Now
		}
	}
	return m.arrived
}
