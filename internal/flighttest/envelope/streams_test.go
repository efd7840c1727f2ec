package envelope

import "math/cmplx"

// These aim each stream at an edge, for a share of the time that would reach it.
var _ = aimed(map[string]func(*commander) object{
	"stream_position": func(c *commander) object {
		o := c.waypoint(c.target(c.here()))
		if to := c.target(c.here()); c.chance(0.5) {
			o = object{"east_m": real(to), "north_m": imag(to), "relative_altitude_m": c.height()}
		}
		o["speed_m_s"], o["feed_forward"] = c.speed(), oneOf(c.dice, "none", "none", "velocity", "acceleration")
		return o
	},
	"stream_velocity": func(c *commander) object {
		by, speed := c.target(c.here())-c.here(), c.speed()*oneOf(c.dice, 0.999, c.between(0.1, 1))/(1+c.rebuffs)
		v := cmplx.Rect(speed, cmplx.Phase(by))
		o := object{"east_m_s": real(v), "north_m_s": imag(v)}
		if c.chance(0.3) {
			o = object{"forward_m_s": speed, "yaw_rate_deg_s": oneOf(c.dice, 0, c.between(-45, 45))}
		}
		o["up_m_s"], o["duration_s"] = oneOf(c.dice, 0, 0, c.between(-1.5, 3)), min(max(cmplx.Abs(by)/speed-c.between(2, 9), 0.5), 20)
		return o
	},
	"stream_acceleration": func(c *commander) object {
		a := c.away(oneOf(c.dice, c.between(0, 1), c.between(0, 3)) / (1 + c.rebuffs))
		return object{"east_m_s2": real(a), "north_m_s2": imag(a), "up_m_s2": oneOf(c.dice, 0, 0, c.between(-1, 1)), "duration_s": c.between(0.5, 6)}
	},
	"follow_target": func(c *commander) object {
		o, v := c.waypoint(c.target(c.here())), c.away(oneOf(c.dice, 0, c.between(0, c.world.speed)))
		o["relative_altitude_m"], o["distance_m"], o["duration_s"] = max(c.height(), 4), c.between(2, 6), c.between(2, 20)
		o["east_m_s"], o["north_m_s"], o["speed_m_s"] = real(v), imag(v), c.speed()
		return o
	},
	// Sticks and attitudes need the operator, however gentle they are.
	"manual_control": func(c *commander) object {
		return object{"forward": oneOf(c.dice, 0, 0.01, 1), "up": oneOf(c.dice, 0, 0, 1), "control": oneOf(c.dice, "position", "altitude"), "duration_s": c.between(0.2, 3)}
	},
	"stream_attitude": func(c *commander) object {
		return object{"pitch_deg": oneOf(c.dice, 0, -1, -25), "duration_s": c.between(0.2, 2)}
	},
	"stream_attitude_rate": func(c *commander) object {
		return object{"pitch_rate_deg_s": oneOf(c.dice, 0, -1, -30), "duration_s": c.between(0.2, 1)}
	},
})

var streams = []string{"stream_position", "stream_velocity", "stream_velocity", "stream_acceleration", "follow_target"}

// stream asks until one is allowed, and then interferes with it.
func (c *commander) stream() {
	if !c.persist(5, streams...) {
		return
	}
	c.nearEdge(6)
	if c.chance(0.2) {
		c.cut()
	}
	if c.chance(0.5) {
		c.try(oneOf(c.dice, changes, changes, streams, meddlings)...)
		c.pause(0, 4)
	}
}
