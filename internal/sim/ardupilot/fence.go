package ardupilot

import (
	"math"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// The bits of FENCE_TYPE.
const (
	fenceCeiling = iota
	fenceCircle
	fenceShapes
	fenceFloor
)

type fence struct {
	shapes  onboard.Fence
	enabled int     // the bits of FENCE_TYPE as they were when the fence was enabled
	param   float64 // FENCE_ENABLE when last seen; DO_FENCE_ENABLE overrides it until it changes
	breach  uint8   // FENCE_BREACH
	status  mav.FenceStatus
}

// loadLists takes up the stored fence and rally points. It cannot meet an invalid fence, because the upload refuses one.
func (c *copter) loadLists() {
	c.fence.shapes, _ = onboard.ParseFence(c.Field, c.Lists[mav.MAV_MISSION_TYPE_FENCE])
	c.Params.Store(rallyTotal, float64(len(c.Lists[mav.MAV_MISSION_TYPE_RALLY])))
}

func (c *copter) fenceEnabled() bool {
	if param := c.Param(fenceEnable); param != c.fence.param {
		c.fence.param, c.fence.enabled = param, 0
		if param != 0 {
			c.fence.enabled = int(c.Param(fenceType))
		}
	}
	return c.fence.enabled != 0
}

func (c *copter) fenceHas(bit int) bool {
	return c.fenceEnabled() && c.fence.enabled&(1<<bit) != 0 && c.Option(fenceType, bit)
}

// fenceCommand switches the kinds of fence in the second parameter, or all.
func (c *copter) fenceCommand(cmd onboard.Command) onboard.Result {
	c.fenceEnabled() // takes up a change of the parameter first
	kinds := int(c.Param(fenceType))
	if chosen := onboard.Whole(cmd.P2); chosen > 0 {
		kinds &= chosen
	}
	switch {
	case cmd.P1 == 0:
		c.fence.enabled &^= kinds
	case cmd.P1 == 1 && kinds != 0:
		c.fence.enabled |= kinds
	default:
		return mav.MAV_RESULT_FAILED
	}
	return mav.MAV_RESULT_ACCEPTED
}

// clearance is the horizontal distance from p to the nearest enabled boundary; it is negative in a breach.
func (c *copter) clearance(p airframe.Vec) float64 {
	least := math.Inf(1)
	if c.fenceHas(fenceCircle) {
		least = c.Param(fenceRadius) - p.Range(c.Home)
	}
	if c.fenceHas(fenceShapes) {
		least = min(least, c.fence.shapes.Clearance(p))
	}
	return least
}

func (c *copter) breachAt(p airframe.Vec) uint8 {
	switch height := p.U - c.Home.U; {
	case c.fenceHas(fenceCeiling) && height > c.Param(fenceAltMax):
		return mav.FENCE_BREACH_MAXALT
	case c.fenceHas(fenceFloor) && !c.Landed && height < c.Param(fenceAltMin):
		return mav.FENCE_BREACH_MINALT
	case c.clearance(p) < 0:
		return mav.FENCE_BREACH_BOUNDARY
	default:
		return mav.FENCE_BREACH_NONE
	}
}

// avoidFence slows a commanded velocity so that it stops a margin short of the fence. Gotos get no such help.
func (c *copter) avoidFence(v airframe.Vec, l airframe.Limits) airframe.Vec {
	const probe = 0.25 // metres ahead, to learn how fast the boundary nears
	if !c.fenceEnabled() || !c.Option(avoidEnable, 0) {
		return v
	}
	margin, flat := c.Param(fenceMargin), v.Flat().Limit(l.Speed)
	room := c.clearance(c.Ctl.Pos)
	if nearing := (room - c.clearance(c.Ctl.Pos.Add(flat.Unit().Scale(probe)))) / probe; nearing > 0 {
		flat = flat.Limit(airframe.ArrivalSpeed((room-margin)/nearing, l.Approach))
	}
	if c.fenceHas(fenceCeiling) {
		v.U = min(v.U, max(c.Ctl.ClimbRate(c.Home.U+c.Param(fenceAltMax)-margin, l), 0))
	}
	return flat.WithUp(v.U)
}

func (c *copter) checkFence() {
	f := &c.fence
	var breach uint8
	if c.Armed && c.HasPosition {
		breach = c.breachAt(c.Pos())
	}
	if breach == f.breach {
		return
	}
	f.breach, f.status.BreachType, f.status.BreachStatus = breach, breach, min(breach, 1)
	if breach == mav.FENCE_BREACH_NONE {
		c.say(mav.MAV_SEVERITY_NOTICE, "Fence breach cleared")
		return
	}
	f.status.BreachCount++
	f.status.BreachTime = c.Millis()
	c.Send(c.fenceStatus())
	c.say(mav.MAV_SEVERITY_NOTICE, "%s fence breached", c.breachName())

	const reportOnly, land, brake = 0, 2, 4
	switch action := c.Param(fenceAction); {
	case action == reportOnly:
	case c.Landed:
		c.disarm()
	case action == brake && c.setMode(modeBrake):
	case action == land || !c.setMode(modeRTL):
		c.setMode(modeLand)
	}
}

func (c *copter) breachName() string {
	switch {
	case c.fence.breach == mav.FENCE_BREACH_MAXALT:
		return "Max Alt"
	case c.fence.breach == mav.FENCE_BREACH_MINALT:
		return "Min Alt"
	case c.fenceHas(fenceShapes) && c.fence.shapes.Clearance(c.Pos()) < 0:
		return "Polygon" // for an uploaded circle too
	default:
		return "Circle"
	}
}

func (c *copter) fenceStatus() mav.Message {
	if !c.fenceEnabled() {
		return nil
	}
	status := c.fence.status
	return &status
}
