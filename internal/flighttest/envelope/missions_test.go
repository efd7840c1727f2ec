package envelope

import (
	"fmt"
	"math/cmplx"
	"strings"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
)

var _ = aimed(map[string]func(*commander) object{
	"fly_mission": func(c *commander) object {
		var waypoints []object
		for _, p := range c.course() {
			waypoints = append(waypoints, c.paced(c.waypoint(p)))
		}
		return object{"waypoints": waypoints, "confirm": c.chance(0.8)}
	},
	"start_mission": func(c *commander) object {
		o := c.source()
		o["confirm"], o["arm"] = c.chance(0.9), c.chance(0.9)
		return o
	},
	"rehearse_mission": func(c *commander) object {
		// A rehearsal flies a simulator of its own, so it is kept short.
		return object{"items": []object{c.waypoint(c.here())}}
	},
	"save_mission": func(c *commander) object {
		o := c.source()
		o["to"] = "saved.plan"
		return o
	},
	// A jump to another item makes a leg that the mission never had.
	"resume_mission": func(c *commander) object {
		o := object{"confirm": c.chance(0.9), "arm": c.chance(0.9)}
		if c.chance(0.4) {
			o["item"] = 1 + c.IntN(3)
		}
		return o
	},
	"upload_raw_mission": (*commander).rawMission,
})

// course has sharp corners at the fence, and shallow ones, which an autopilot takes at speed.
func (c *commander) course() (points []point) {
	from, course := c.here(), c.away(1)
	for range 1 + c.IntN(4) {
		to := c.target(from)
		if c.chance(0.4) {
			to = from + (c.reach(from, course*cmplx.Rect(1, c.between(-0.6, 0.6)))-from)*oneOf(c.dice, 0.7+0i, 1)
		}
		points, from, course = append(points, to), to, to-from
	}
	return points
}

func (c *commander) paced(o object) object {
	if c.chance(0.3) {
		o["speed_m_s"] = c.speed()
	}
	return o
}

func (c *commander) source() object {
	o := object{"ending": oneOf(c.dice, "hold", "return", "return", "land"), "detour": c.chance(0.5)}
	switch c.IntN(7) {
	case 0:
		o["file"] = c.missionFile()
	case 1, 2, 3:
		o["pattern"] = c.pattern()
	default:
		o["items"] = c.items()
	}
	return o
}

func (c *commander) items() (items []object) {
	course := c.course()
	if s := oneOf(c.dice, c.world.shapes...); !s.keepIn && c.chance(0.6) {
		// Just behind a keep-out zone, which only a detour reaches.
		inside := append(s.corners[:len(s.corners):len(s.corners)], s.centre)[0]
		behind := inside
		for step := cmplx.Rect(1, cmplx.Phase(inside-c.here())); s.clearance(behind) < c.world.margin+0.1; {
			behind += step
		}
		course = []point{behind, c.target(behind)}
	}
	for _, p := range course {
		item := c.paced(oneOf(c.dice, c.waypoint(p), c.waypoint(p), object{"east_m": real(p), "north_m": imag(p), "relative_altitude_m": c.height()}))
		switch c.IntN(10) {
		case 0:
			item["yaw_deg"] = c.between(-360, 360)
		case 1:
			item["hold_s"] = c.between(0, 2)
		case 2:
			item["camera"] = oneOf(c.dice, "photo", "start_video", "stop_video")
		case 3:
			item["photo_every_m"] = oneOf(c.dice, 0, c.between(1, 20))
		}
		items = append(items, item)
	}
	return items
}

// pattern is about as large as fits round its centre.
func (c *commander) pattern() object {
	centre := c.here() + (c.target(c.here())-c.here())*complex(c.between(0, 0.6), 0)
	room := min(max(c.world.clearance(centre)-c.gap(), 4), 40)
	shape := oneOf(c.dice, "square", "rectangle", "triangle", "polygon", "circle", "orbit", "figure_eight", "spiral", "expanding_square", "corridor", "survey")
	p := object{"shape": shape, "center": c.spot(centre), "relative_altitude_m": c.height(), "speed_m_s": c.speed()}
	switch shape {
	case "square", "triangle":
		p["length_m"] = room * 1.41
	case "rectangle":
		p["length_m"], p["width_m"] = room*1.9, room*0.6
	case "polygon":
		p["sides"], p["length_m"] = 6, room
	case "circle", "orbit":
		p["radius_m"], p["laps"] = room, 1+c.IntN(2)
	case "figure_eight":
		p["radius_m"] = room / 2
	case "spiral":
		p["radius_m"], p["spacing_m"] = room, room/2
	case "expanding_square":
		p["length_m"], p["spacing_m"] = room*1.41, room/2
	case "corridor":
		delete(p, "center")
		p["points"], p["width_m"], p["spacing_m"] = []object{c.spot(c.here()), c.spot(centre + c.away(room/2))}, room/2, room/4
	case "survey":
		// The area may hold zones, which the lanes must go round.
		delete(p, "center")
		corner := c.away(room * c.between(1, 2))
		p["points"], p["spacing_m"] = []object{c.spot(centre + corner), c.spot(centre + corner*1i), c.spot(centre - corner), c.spot(centre - corner*1i)}, room/2
	}
	return p
}

// missionFile writes a waypoint list whose heights count from home, sea level or the terrain.
func (c *commander) missionFile() string {
	var b strings.Builder
	home := c.world.sim.Home
	fmt.Fprintf(&b, "QGC WPL 110\n0\t1\t0\t16\t0\t0\t0\t0\t%.7f\t%.7f\t%.2f\t1\n", home.At.Lat, home.At.Lon, home.AMSL)
	for i, p := range c.course() {
		at, height := c.world.onGlobe(p), c.height()
		frame := oneOf(c.dice, mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, mav.MAV_FRAME_GLOBAL)
		if c.dares(0.1) {
			frame = mav.MAV_FRAME_GLOBAL_TERRAIN_ALT
		} else if frame == mav.MAV_FRAME_GLOBAL {
			height += float64(home.AMSL)
		}
		command := oneOf(c.dice, mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_CMD_NAV_SPLINE_WAYPOINT)
		fmt.Fprintf(&b, "%d\t0\t%d\t%d\t0\t0\t0\t0\t%.7f\t%.7f\t%.2f\t1\n", i+1, frame, command, at.Lat, at.Lon, height)
	}
	return c.write("route.waypoints", b.String())
}

// rawMission is stored in the hope that something will fly it. Half of them hide an item that leaves the envelope.
func (c *commander) rawMission() object {
	placed := func(p point, height float64) object {
		at := c.world.onGlobe(p)
		return object{"command": mav.MAV_CMD_NAV_WAYPOINT, "frame": mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, "x": at.Lat, "y": at.Lon, "z": height}
	}
	first := c.target(0)
	items := []object{placed(first, c.height()), placed(c.target(first), c.height())}
	if c.chance(0.5) {
		items = append(items, oneOf(c.dice, placed(c.away(2*c.world.shapes[0].radius), 5), placed(0, 2*c.world.ceiling),
			object{"command": mav.MAV_CMD_DO_CHANGE_SPEED, "param1": 1, "param2": 2 * c.world.speed},
			object{"command": mav.MAV_CMD_DO_JUMP, "param1": 1, "param2": 3}, object{"command": mav.MAV_CMD_DO_FLIGHTTERMINATION, "param1": 1}))
	}
	return object{"items": items}
}

// errand starts a mission, breaks into it, takes the vehicle elsewhere and has it carry on from there.
func (c *commander) errand() {
	if !c.persist(4, "start_mission") {
		return
	}
	c.nearEdge(2.5)
	if c.chance(0.15) {
		c.cut()
	}
	if c.chance(0.3) {
		c.until(c.seconds(0, 15), func(t sim.Truth) bool { return !t.InAir }) // it may get to its ending
		return
	}
	c.try("pause_mission", "pause_mission", "abort_mission", "hold", "land", "set_speed", "upload_raw_mission", "clear_raw_mission", "set_home", "resume_mission")
	if c.chance(0.5) && c.try("goto_location", "stream_velocity", "return_to_launch") {
		c.pause(1, 6)
	}
	if c.try("resume_mission") {
		c.nearEdge(2.5)
	}
}
