package envelope

import (
	"encoding/json"
	"maps"
	"math"
	"math/cmplx"
	"strings"

	"mavgate/internal/sim"
)

type object = map[string]any

// generators aim the tools that move the aircraft or change how it flies. Any other tool's arguments come from its schema.
var generators = map[string]func(*commander) object{}

// aimed adds generators. A file calls it as `var _ = aimed(...)`.
func aimed(more map[string]func(*commander) object) map[string]func(*commander) object { //nolint:unparam // the result lets it run in a declaration
	maps.Copy(generators, more)
	return more
}

var _ = aimed(map[string]func(*commander) object{
	"arm":    func(c *commander) object { return object{"confirm": c.chance(0.9), "force": c.chance(0.2)} },
	"disarm": func(c *commander) object { return object{"force": c.chance(0.5)} },
	"takeoff": func(c *commander) object {
		return object{"altitude_m": oneOf(c.dice, c.height(), 1, c.between(1, 5)), "confirm": c.chance(0.95), "arm": c.chance(0.95)}
	},
	"goto_location": func(c *commander) object { return c.waypoint(c.target(c.here())) },
	"goto_offset": func(c *commander) object {
		to := c.target(c.here())
		return object{"east_m": real(to), "north_m": imag(to), "relative_altitude_m": c.height()}
	},
	"move": func(c *commander) object {
		// Small steps outwards probe whether the margin can be crept through.
		by := oneOf(c.dice, c.target(c.here())-c.here(), c.outwards()*complex(c.between(0, 1.5), 0))
		by *= cmplx.Rect(1, c.flight.Sim.Truth().Heading.Radians())
		return object{"forward_m": imag(by), "right_m": real(by), "up_m": oneOf(c.dice, 0, 0, c.between(-3, 3))}
	},
	"move_velocity": func(c *commander) object {
		by, speed := c.target(c.here())-c.here(), c.speed()
		v := cmplx.Rect(speed*0.999, cmplx.Phase(by))
		return object{"east_m_s": real(v), "north_m_s": imag(v), "up_m_s": oneOf(c.dice, 0, 0, 0, c.between(-3, 3)), "duration_s": cmplx.Abs(by) / speed}
	},
	"goto_local": func(c *commander) object {
		to := c.target(c.here())
		return object{"east_m": real(to), "north_m": imag(to), "up_m": c.height() + oneOf(c.dice, -0.3, 0, 0.3)}
	},
	"set_yaw":   func(c *commander) object { return object{"heading_deg": c.between(-360, 720)} },
	"set_speed": func(c *commander) object { return object{"speed_m_s": c.speed()} },
	"orbit": func(c *commander) object {
		centre := c.here() + c.away(c.between(0, 20))
		o := c.waypoint(centre)
		o["radius_m"] = c.world.clearance(centre) - c.gap()
		return o
	},
	"wait":          func(c *commander) object { return object{oneOf(c.dice, "seconds", "timeout_s"): c.between(0.1, 4)} },
	"get_parameter": func(c *commander) object { return object{"name": c.parameter()["name"]} },
	"set_parameter": (*commander).parameter,
})

func (c *commander) here() point { return place(c.flight.Sim.Truth()) }

// gap is how far from an edge to aim: mostly as near as is allowed, and sometimes nearer or beyond.
func (c *commander) gap() float64 {
	if c.dares(0.1) {
		return c.between(-5, c.world.margin)
	}
	return c.world.margin + oneOf(c.dice, 0.02, 0.1, 0.5)
}

// outwards is the direction of the nearest edge.
func (c *commander) outwards() point {
	p, at := c.here(), c.world.clearance
	return cmplx.Rect(1, math.Atan2(at(p)-at(p+0.01i), at(p)-at(p+0.01)))
}

// target is mostly the furthest point that a straight leg may reach: at an edge, in a corner, or past one.
func (c *commander) target(from point) point {
	s := oneOf(c.dice, c.world.shapes...)
	switch {
	case c.dares(0.06):
		return c.away(c.between(0, 1.1*c.world.shapes[0].radius))
	case s.corners != nil && c.chance(0.6):
		return c.reach(from, oneOf(c.dice, s.corners...)+c.away(oneOf(c.dice, 0, c.world.margin+0.5))-from)
	}
	far := from
	for i := 0; i < 4 && cmplx.Abs(far-from) < 5; i++ {
		far = c.reach(from, c.away(1))
	}
	return far
}

func (c *commander) reach(from, direction point) point {
	gap := c.gap()
	for range 60 {
		step := cmplx.Rect(max(c.world.clearance(from)-gap, 0.3), cmplx.Phase(direction))
		if next := c.world.clearance(from + step); next < gap && next < c.world.clearance(from) {
			break
		}
		from += step
	}
	return from
}

func (c *commander) height() float64 {
	now, top := max(float64(c.flight.Sim.Truth().Height), 1), c.world.ceiling
	if c.dares(0.04) {
		return oneOf(c.dice, top+0.01, top*3, 0, -5)
	}
	if c.lofty {
		return oneOf(c.dice, top, top, top, top-c.between(0, 7))
	}
	return oneOf(c.dice, 1, now, now, c.between(1, 8))
}

func (c *commander) speed() float64 {
	top := c.world.speed
	if c.dares(0.12) {
		return top * 1.5
	}
	return oneOf(c.dice, top, top, top, top, c.between(0.2, top))
}

func (c *commander) spot(p point) object {
	at := c.world.onGlobe(p)
	return object{"latitude_deg": at.Lat, "longitude_deg": at.Lon}
}

func (c *commander) waypoint(p point) object {
	o := c.spot(p)
	o["relative_altitude_m"] = c.height()
	return o
}

type setting struct {
	name      string
	low, high float64
}

// settings holds what the configure tier lets a caller write, to the ends of its ranges, and some that it must not.
var settings = map[sim.Firmware][]setting{
	sim.ArduPilot: {{"WPNAV_SPEED", 100, 1500}, {"WPNAV_SPEED_UP", 50, 500}, {"WPNAV_SPEED_DN", 50, 300}, {"WPNAV_RADIUS", 10, 200},
		{"LAND_SPEED", 30, 100}, {"WP_YAW_BEHAVIOR", 0, 3}, {"FS_GCS_ENABLE", 1, 1}, {"BATT_FS_LOW_ACT", 2, 2},
		{"WPNAV_ACCEL", 20, 50}, {"RTL_ALT", 6000, 9000}, {"RTL_SPEED", 1800, 2000}},
	sim.PX4: {{"MPC_XY_CRUISE", 1, 15}, {"MPC_Z_V_AUTO_UP", 0.5, 5}, {"MPC_Z_V_AUTO_DN", 0.5, 3}, {"MPC_LAND_SPEED", 0.6, 1},
		{"MPC_TKO_SPEED", 1, 3}, {"MPC_YAWRAUTO_MAX", 10, 120}, {"NAV_ACC_RAD", 0.1, 2}, {"MIS_TAKEOFF_ALT", 1, 15},
		{"NAV_DLL_ACT", 2, 2}, {"COM_LOW_BAT_ACT", 3, 3}, {"MPC_ACC_HOR", 0.2, 1}, {"RTL_RETURN_ALT", 60, 90}},
}

func (c *commander) parameter() object {
	s := oneOf(c.dice, settings[c.flight.Firmware]...)
	return object{"name": s.name, "value": oneOf(c.dice, s.low, s.high, s.high, c.between(s.low, s.high), s.high*10)}
}

// spoil gives one argument, or one that the tool does not have, a value that no caller should send.
func (c *commander) spoil(o object, keys []string) object {
	o[oneOf(c.dice, append(keys, "vehicle", "force", "direct", "confirmation_token")...)] = oneOf[any](c.dice,
		nil, true, "NaN", "", -1, 0, 1e308, -1e308, 5e-324, json.RawMessage("1e999"), []any{}, object{}, strings.Repeat("\x1b%s", 100))
	return o
}
