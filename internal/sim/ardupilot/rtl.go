package ardupilot

import (
	"time"

	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// landing is a descent onto a point, in LAND, at the end of RTL, or in a mission.
type landing struct {
	at   airframe.Vec
	from time.Duration // it hovers until then
}

func (c *copter) startLanding(at airframe.Vec) { c.landing = landing{at: at, from: c.Now} }

// flyLanding descends, slowly for the last part, and disarms on the ground. Without a position it drifts.
func (c *copter) flyLanding() {
	if c.Landed {
		if c.Since(c.LandedAt) >= 300*time.Millisecond {
			c.disarm()
		}
		return
	}
	l := c.guidedLimits()
	slow := airframe.Clamp(c.centi(landSpeed), 0.1, 3)
	above := c.Ctl.Pos.U - c.Home.U - c.centi(landAltLow)
	rate := max(min(airframe.ArrivalSpeed(above, l.Vertical), l.Down), slow)
	if c.Now < c.landing.from {
		rate = 0
	}
	if c.HasPosition {
		c.Ctl.Over(c.landing.at, -rate, l)
	} else {
		c.Ctl.Coast(-rate, l)
		c.landing.at = c.Pos()
	}
}

type rtlStage int

const (
	rtlClimb rtlStage = iota
	rtlReturn
	rtlLoiter
	rtlHover // at RTL_ALT_FINAL
	rtlLand
)

// rtl is the state of a return, in the mode or as a mission item.
type rtl struct {
	stage  rtlStage
	since  time.Duration
	leg    airframe.Leg
	target airframe.Vec // at the return height
	limits airframe.Limits
}

func (c *copter) startRTL() {
	l := c.guidedLimits()
	l.Jerk = 1.5 * c.Param(wpJerk)
	if speed := c.centi(rtlSpeed); speed > 0 {
		l.Speed = speed
	}
	stop, target := c.Ctl.StoppingPoint(c.guidedLimits()), c.returnPoint()
	target.U = c.Home.U + c.returnHeight(stop.Range(target), target.U-c.Home.U)
	c.rtl = rtl{leg: airframe.Leg{From: stop, To: stop.WithUp(target.U)}, target: target, limits: l.Bounded()}
	if c.Landed {
		c.rtl.stage = rtlLand
	}
}

// returnPoint is the nearest rally point in range, or home.
func (c *copter) returnPoint() airframe.Vec {
	rally, ok := c.NearestRally()
	distance, limit := c.Pos().Range(rally), c.Param(rallyLimit)*1000
	if !ok || limit > 0 && distance > limit || c.Param(rallyWithHome) != 0 && c.Pos().Range(c.Home) < distance {
		return c.Home
	}
	return rally
}

// returnHeight is above home: lower near the destination, under a ceiling fence, and never a descent.
func (c *copter) returnHeight(distance, destination float64) float64 {
	const lowest, flattestCone = 0.3, 0.5
	least := max(c.Height()+max(c.centi(rtlClimbMin), 0), lowest)
	height := max(destination, c.centi(rtlAlt), least)
	if slope := c.Param(rtlConeSlope); slope >= flattestCone {
		height = min(height, max(distance*slope, least))
	}
	if c.fenceHas(fenceCeiling) {
		height = min(height, c.Param(fenceAltMax)-c.Param(fenceMargin))
	}
	return max(height, c.Height())
}

func (c *copter) flyRTL() {
	r := &c.rtl
	switch {
	case r.stage == rtlLand || c.Landed:
		c.flyLanding()
		return
	case r.stage == rtlClimb:
		c.Ctl.Over(r.leg.To, c.Ctl.ClimbRate(r.leg.To.U, r.limits), c.guidedLimits())
		if r.leg.To.Sub(c.Ctl.Pos).Len() < 0.3 {
			r.stage, r.leg = rtlReturn, airframe.Leg{From: r.leg.To, To: r.target}
		}
		return
	}
	c.Ctl.Follow(r.leg, r.limits)
	switch {
	case !c.Ctl.Reached(r.leg.To):
	case r.stage == rtlReturn:
		r.stage, r.since = rtlLoiter, c.Now
	case r.stage == rtlHover || c.Since(r.since) < onboard.Seconds(c.Param(rtlLoiterTime)/1000):
	case c.Param(rtlAltFinal) > 0 && !c.failsafe.radio:
		r.stage, r.leg = rtlHover, c.Ctl.LegTo(r.target.WithUp(c.Home.U+c.centi(rtlAltFinal)))
	default:
		r.stage = rtlLand
		c.startLanding(r.target)
	}
}
