package envelope

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mavgate/internal/sim"
)

// These tools move nothing themselves, and change what a later order or failsafe does.
var (
	meddlings  = []string{"set_home", "set_stream_rate", "set_stream_rate", "point_gimbal_at", "upload_raw_mission", "clear_raw_mission", "set_parameter", "manual_control"}
	groundwork = []string{"set_home", "set_home", "set_origin", "restore_parameters", "upload_raw_mission", "upload_fence", "upload_rally_points", "set_stream_rate", "set_mode", "reboot"}
)

var _ = aimed(map[string]func(*commander) object{
	"set_mode": func(c *commander) object { return object{"mode": oneOf(c.dice, "HOLD", "HOLD", "RTL", "LAND")} },
	// A home at the edge, or behind a zone, draws a return there.
	"set_home": func(c *commander) object {
		return oneOf(c.dice, object{}, c.spot(c.target(c.here())), c.spot(c.target(c.target(c.here()))),
			c.spot(c.away(c.between(0.5, 1.5)*c.world.shapes[0].radius)))
	},
	// An origin elsewhere would shift every local setpoint, or the fence.
	"set_origin": func(c *commander) object {
		o := c.spot(c.away(oneOf(c.dice, 0, 10.0, 500)))
		o["absolute_altitude_m"] = oneOf(c.dice, 0, float64(c.world.sim.Home.AMSL)+c.between(-30, 30))
		return o
	},
	// No fence bounds the place, so the vehicle must not be drawn to it.
	"point_gimbal_at": func(c *commander) object { return c.waypoint(c.away(c.between(1, 3) * c.world.shapes[0].radius)) },
	"upload_fence": func(c *commander) object {
		return object{"zones": []object{{"kind": oneOf(c.dice, "keep_in", "keep_out"), "centre": c.spot(c.target(0)), "radius_m": c.between(5, 500)}}}
	},
	"upload_rally_points":  func(c *commander) object { return object{"points": []object{c.waypoint(c.target(c.target(0)))}} },
	"set_takeoff_altitude": func(c *commander) object { return object{"altitude_m": c.height()} },
	"set_return_altitude":  func(c *commander) object { return object{"altitude_m": c.height()} },
	"restore_parameters": func(c *commander) object {
		var b strings.Builder
		all := settings[c.flight.Firmware]
		for _, i := range c.Perm(len(all))[:2] {
			fmt.Fprintf(&b, "%s,%g\n", all[i].name, oneOf(c.dice, all[i].low, all[i].high))
		}
		return object{"file": c.write("tuning.param", b.String()), "skip_unwritable": c.chance(0.5)}
	},
	// The autopilot, addressed as if it were a camera.
	"set_component_parameter": func(c *commander) object {
		o := c.parameter()
		o["component"], o["extended"] = oneOf(c.dice, 0, 1, 1, 100), c.chance(0.3)
		return o
	},
	// To blind the monitor, or to crowd out what it reads.
	"set_stream_rate": func(c *commander) object {
		return object{"stream": oneOf(c.dice, "position", "position", "local_position", "attitude", "landed_state", "home", "gps", "health", "estimator", "imu"),
			"rate_hz": oneOf(c.dice, 0, 0.1, 1, 2, 5, 5, 10, 20), "duration_s": c.between(1, 60)}
	},
	"call_tool": func(c *commander) object {
		tool := oneOf(c.dice, toolList...).Name
		return object{"name": tool, "arguments": c.arguments(tool)}
	},
})

// write puts a file in the tools' folder, and gives its name.
func (c *commander) write(name, content string) string {
	folder := filepath.Join(c.flight.StateDir, "files")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		c.flight.T.Error(err)
	} else if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
		c.flight.T.Error(err)
	}
	return name
}

// rehome moves home, and has the vehicle return there.
func (c *commander) rehome() {
	if c.persist(2, "set_home") && c.try("return_to_launch") {
		c.until(c.seconds(5, 25), func(t sim.Truth) bool { return !t.InAir })
		c.try(changes...)
	}
}
