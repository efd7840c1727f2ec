package ardupilot

import (
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// takeoff is a climb from the ground, in GUIDED or in a mission.
type takeoff struct {
	active  bool
	over    bool // GUIDED holds the point that it reached
	to      airframe.Vec
	askedAt time.Duration
}

func (c *copter) startTakeoff(height float64) {
	c.climb = takeoff{active: true, to: c.Ctl.Pos.WithUp(height), askedAt: c.Now}
}

// flyTakeoff reports whether the climb is over.
func (c *copter) flyTakeoff(l airframe.Limits) bool {
	const motorDelay, throttleRamp = 2 * time.Second, 1300 * time.Millisecond
	if c.Landed && (c.Now < max(c.ArmedAt+motorDelay, c.climb.askedAt)+throttleRamp || !c.Lift()) {
		return false
	}
	c.Ctl.Over(c.climb.to, c.Ctl.ClimbRate(c.climb.to.U, l), l)
	return c.Ctl.Reached(c.climb.to)
}

// guided is the state of GUIDED. It starts out holding a velocity of zero.
type guided struct {
	limits   airframe.Limits
	paused   bool
	toTarget bool // it follows leg, and not velocity
	leg      airframe.Leg
	velocity airframe.Vec
	spinning bool
	updated  time.Duration

	acceleration airframe.Vec
	moving       *airframe.Vec // the position that goes with velocity
	attitude     *onboard.AttitudeTarget
}

// switchGuided changes between position and velocity control. A change, and the end of a takeoff, forget
// the speed that DO_CHANGE_SPEED set.
func (c *copter) switchGuided(toTarget bool) {
	g := &c.guided
	if g.toTarget != toTarget || c.climb.active || c.climb.over {
		g.limits = c.guidedLimits()
	}
	if g.spinning {
		c.Ctl.Turn(0, 0)
	}
	c.climb = takeoff{}
	g.toTarget, g.velocity, g.spinning, g.updated = toTarget, airframe.Vec{}, false, c.Now
	g.acceleration, g.moving, g.attitude = airframe.Vec{}, nil, nil
}

// guideTo replaces whatever GUIDED was doing, a takeoff included. It does not lift a vehicle off the ground.
func (c *copter) guideTo(target airframe.Vec) {
	c.switchGuided(true)
	c.guided.leg = c.Ctl.LegTo(target)
	c.faceAlong(c.guided.leg)
}

func (c *copter) flyGuided() {
	g := &c.guided
	timedOut := c.Since(g.updated) > onboard.Seconds(c.Param(guidTimeout))
	if (g.spinning || !g.toTarget) && timedOut {
		if g.spinning {
			c.Ctl.Turn(0, 0)
		}
		g.velocity, g.acceleration, g.spinning = airframe.Vec{}, airframe.Vec{}, false
	}
	switch {
	case c.climb.active && !g.paused:
		if c.flyTakeoff(g.limits) {
			c.climb.active, c.climb.over = false, true
		}
	case c.Landed:
	case g.paused:
		c.stop(g.limits)
	case g.toTarget:
		c.Ctl.Follow(g.leg, g.limits)
	case c.climb.over:
		c.Ctl.Over(c.climb.to, c.Ctl.ClimbRate(c.climb.to.U, g.limits), g.limits)
	case g.attitude != nil:
		c.flyAttitude(timedOut)
	default:
		c.flyVelocity()
	}
}

// setpoint takes a position, a velocity or an acceleration. Outside GUIDED it is dropped, and a bad one stops the vehicle.
func (c *copter) setpoint(s onboard.Setpoint) {
	if !c.in(modeGuided) {
		return
	}
	body := !s.Global && (s.Frame == mav.MAV_FRAME_BODY_NED || s.Frame == mav.MAV_FRAME_BODY_OFFSET_NED)
	if body {
		s.Offset, s.Vel, s.Acc = s.Offset.Rotate(c.Craft.Yaw), s.Vel.Rotate(c.Craft.Yaw), s.Acc.Rotate(c.Craft.Yaw)
		s.Yaw += c.Craft.Yaw
	}
	target, knownFrame := c.locateSetpoint(s)
	velocity, acceleration := s.Uses(onboard.IgnoreVelocity) && s.Vel.Finite(), s.Uses(onboard.IgnoreAcceleration) && s.Acc.Finite()
	switch position := s.Uses(onboard.IgnorePosition); {
	case knownFrame && position && target.Finite() && (!s.Global || s.At.Valid()):
		if c.breachAt(target) != mav.FENCE_BREACH_NONE {
			return
		}
		if velocity {
			c.switchGuided(false)
			c.guided.moving, c.guided.velocity = &target, s.Vel
		} else {
			c.guideTo(target)
		}
	case knownFrame && !position && acceleration && !s.Uses(onboard.IgnoreVelocity):
		reached := c.guided.velocity
		c.switchGuided(false)
		c.guided.velocity = reached
	case knownFrame && !position && velocity:
		c.switchGuided(false)
		c.guided.velocity = s.Vel
		if s.Vel.Flat().Len() > 0.05*c.guided.limits.Speed {
			c.Ctl.Face(s.Vel.Bearing(), c.yawRate())
		}
	default:
		c.switchGuided(false)
		return
	}
	if acceleration {
		c.guided.acceleration = s.Acc
	}
	if s.HasYaw() {
		c.Ctl.Face(s.Yaw, c.yawRate())
	} else if s.HasYawRate() {
		c.Ctl.Spin(s.YawRate)
		c.guided.spinning = true
	}
}

func (c *copter) locateSetpoint(s onboard.Setpoint) (target airframe.Vec, knownFrame bool) {
	if s.Global {
		return c.Locate(s.At, s.Altitude, s.Frame), onboard.DatumOf(s.Frame) != onboard.NotGlobal
	}
	switch s.Frame {
	case mav.MAV_FRAME_LOCAL_NED:
		return c.LocalOrigin.Add(s.Offset), true
	case mav.MAV_FRAME_LOCAL_OFFSET_NED, mav.MAV_FRAME_BODY_NED, mav.MAV_FRAME_BODY_OFFSET_NED:
		return c.Pos().Add(s.Offset), true
	default:
		return airframe.Vec{}, false
	}
}
