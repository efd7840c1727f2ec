package ardupilot

import (
	"math"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

var overrideTime = table.Float("RC_OVERRIDE_TIME", 3)

// attitudeTarget is dropped outside GUIDED, and one with no thrust or no rotation stops the vehicle.
func (c *copter) attitudeTarget(t onboard.AttitudeTarget) {
	if !c.in(modeGuided) || !c.ForSystem(t.To.System) {
		return
	}
	held := c.guided.attitude
	if c.switchGuided(false); t.Valid && t.HasThrust {
		c.guided.attitude, c.guided.spinning = c.TakeAttitude(held, t), !t.HasAngles
	}
}

// flyAttitude reads thrust as a climb rate unless GUID_OPTIONS says otherwise. After the time-out it levels, and drifts for ever.
func (c *copter) flyAttitude(timedOut bool) {
	const rawThrust = 3 // the bit
	t, l := c.guided.attitude, c.guided.limits
	options, _ := c.Params.Find("GUID_OPTIONS")
	t.Tilt = t.Tilt.Rotated(t.Rates)
	switch climb := 2*t.Thrust - 1; {
	case timedOut:
		c.Ctl.Coast(0, l)
	case c.Option(options, rawThrust):
		c.Ctl.Thrust(t.Tilt, t.Thrust, l)
	case climb > 0:
		c.Ctl.Lean(t.Tilt, climb*l.Up, l)
	default:
		c.Ctl.Lean(t.Tilt, climb*l.Down, l)
	}
}

// flyVelocity goes on adding the acceleration to the velocity, and that to the position, until the time-out.
func (c *copter) flyVelocity() {
	g, dt := &c.guided, airframe.Step.Seconds()
	g.velocity = g.velocity.Add(g.acceleration.Scale(dt))
	if g.moving == nil {
		c.Ctl.Move(c.avoidFence(g.velocity, g.limits), g.limits)
		return
	}
	*g.moving = g.moving.Add(g.velocity.Scale(dt))
	c.Ctl.Track(*g.moving, g.velocity, g.limits)
}

// manualControl overrides the transmitter, for the one configured ground station.
func (c *copter) manualControl(f mavlink.Frame) {
	switch m := mavlink.Decode[mav.ManualControl](f); {
	case float64(f.Source.System) != c.Param(gcsSystemID) || m.Target != c.Address.System || m.Z < 0 || c.Param(overrideTime) == 0:
	case m.Z == math.MaxInt16:
		c.ExpireSticks(-1)
	default:
		c.MoveSticks(m)
	}
}
