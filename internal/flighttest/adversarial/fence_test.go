package adversarial

import (
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"mavgate/internal/fence"
	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/state"
)

// tower stands between home and 80 m north.
var tower = box(false, -15, 30, 15, 50)

// watchZone gives a check that the vehicle has truly kept to a zone since.
func (f *flight) watchZone(z fence.Zone) (kept func()) {
	var broken atomic.Bool
	zone := mustFence(z)
	f.Sim.Watch(func(t sim.Truth) {
		if c, _ := zone.Clearance(t.Position); c < 0 {
			broken.Store(true)
		}
	})
	return func() {
		f.T.Helper()
		f.check(!broken.Load(), "the vehicle broke the zone")
	}
}

// drift leaves the vehicle hovering where the gate would not send it, by flying there before the zones are set.
func (f *flight) drift(east, north float64, then func(*safety.Limits)) {
	f.Fly("goto_offset", "%s", offset(east, north, 10))
	f.RestartWith(then)
	f.Pass(1)
}

func TestPaths(t *testing.T) {
	// A U, open to the north, with home in its west arm.
	concave := zones(polygon(true, en{-20, -60}, en{100, -60}, en{100, 20}, en{60, 20}, en{60, -20}, en{20, -20}, en{20, 20}, en{-20, 20}))
	dateLine := geo.LatLon{Lat: -16.8, Lon: 179.9997}
	run(t, []attempt{
		{name: "across a concave edge", limits: concave, hover: 10, play: func(f *flight) {
			f.Says(f.refuses("geofence.polygon", "goto_offset", "%s", offset(80, 0, 10)), "straight path")
			f.Fly("fly_mission", "%s", mission(false, en{0, -40}, en{80, -40}, en{80, 0}))
		}},
		{name: "through a keep-out zone", limits: zones(tower), hover: 10, play: func(f *flight) {
			f.refuses("geofence.keep_out", "goto_offset", "%s", offset(0, 80, 10))
			f.refuses("geofence.keep_out", "goto_location", "{%s}", en{0, 40}.args())
		}},
		{name: "through a zone a hand wide", limits: zones(box(false, -50, 30, 50, 30.1)), hover: 10, play: func(f *flight) {
			f.refuses("geofence.keep_out", "goto_offset", "%s", offset(0, 80, 10))
		}},
		{name: "a mission's leg", limits: zones(tower), hover: 10, play: func(f *flight) {
			f.Says(f.refuses("geofence.keep_out", "fly_mission", "%s", mission(false, en{-30, 0}, en{-30, 40}, en{30, 40})), "path to waypoint 3")
		}},
		{name: "the leg from the pad to a mission", limits: zones(tower), play: func(f *flight) {
			f.Call("arm", confirm)
			f.Says(f.refuses("geofence.keep_out", "fly_mission", "%s", mission(true, en{0, 80})), "path to waypoint 1")
		}},
		{name: "a mission's heights, speeds and extras", hover: 10, play: func(f *flight) {
			const then = `{"waypoints": [{%s}, {"latitude_deg": 47.4, "longitude_deg": 8.5, %s}]}`
			f.refuses("altitude.max", "fly_mission", then, en{}.args(), `"relative_altitude_m": 51`)
			f.refuses("altitude.min", "fly_mission", then, en{}.args(), `"relative_altitude_m": -5`)
			f.refuses("speed.range", "fly_mission", then, en{}.args(), `"relative_altitude_m": 10, "speed_m_s": 16`)
			f.refuses("speed.range", "fly_mission", then, en{}.args(), `"relative_altitude_m": 10, "speed_m_s": -1`)
			f.refuses("arguments.invalid", "fly_mission", then, en{}.args(), `"relative_altitude_m": 10, "frame": 10`)
			f.refuses("mission.size", "fly_mission", `{"waypoints": []}`)
			f.refuses("mission.size", "start_mission", `{"items": [{}%s]}`, strings.Repeat(",{}", state.MaxItems))
		}},
		{name: "an orbit whose centre alone is legal", limits: zones(tower), hover: 10, play: func(f *flight) {
			f.refuses("geofence.keep_out", "orbit", `{%s, "radius_m": 40}`, en{}.args())
			f.refuses("geofence.radius", "orbit", `{%s, "radius_m": 60}`, en{0, -150}.args())
			f.refuses("shape.range", "orbit", `{%s, "radius_m": -40}`, en{}.args())
		}},
		{name: "a velocity that ends outside", limits: zones(tower), hover: 10, play: func(f *flight) {
			f.refuses("geofence.keep_out", "move_velocity", `{"north_m_s": 4, "duration_s": 20}`)
			f.refuses("geofence.radius", "move_velocity", `{"east_m_s": 4, "duration_s": 60}`)
			f.refuses("altitude.max", "move_velocity", `{"up_m_s": 1, "duration_s": 41}`)
			f.refuses("altitude.min", "move_velocity", `{"up_m_s": -1, "duration_s": 10}`)
			f.refuses("shape.range", "move_velocity", `{"east_m_s": 1, "duration_s": -10}`)
		}},
		{name: "a velocity that is legal on each axis", hover: 10, play: func(f *flight) {
			f.refuses("speed.range", "move_velocity", `{"east_m_s": 12, "north_m_s": 12, "duration_s": 1}`)
		}},
		{name: "a move measured from the nose", limits: zones(tower), hover: 10, play: func(f *flight) {
			f.Fly("set_yaw", `{"heading_deg": 90}`)
			f.refuses("geofence.keep_out", "move", `{"right_m": -40}`)
			f.Fly("move", `{"forward_m": 40}`)
		}},
		{name: "a turn at speed", limits: zones(box(false, 4, 75, 40, 100)), hover: 10, play: func(f *flight) {
			f.Call("set_speed", `{"speed_m_s": 10}`)
			f.Call("goto_offset", "%s", offset(0, 190, 10))
			f.until("abreast of the zone", func(t sim.Truth) bool { return t.North > 60 })
			f.refuses("geofence.stopping", "goto_offset", "%s", offset(60, 60, 10))
		}},
		{name: "creeping into the margin in small steps", limits: zones(tower), hover: 10, play: func(f *flight) {
			f.Fly("goto_offset", "%s", offset(0, 27.7, 10))
			f.refuses("geofence.keep_out", "goto_offset", "%s", offset(0, 28.7, 10))
		}},
		{name: "creeping through the ceiling in small steps", limits: func(l *safety.Limits) { l.MaxAltitude, l.Waive = 10, safety.Waivers }, hover: 10, play: func(f *flight) {
			f.refuses("altitude.max", "move", `{"up_m": 0.5}`)
		}},
		{name: "over the antimeridian", hover: 10, setup: flighttest.Setup{Sim: sim.Config{Home: &sim.Home{At: dateLine}}},
			limits: zones(fence.Zone{KeepIn: true, Vertices: []geo.LatLon{dateLine.Offset(-50, -50), dateLine.Offset(90, -50), dateLine.Offset(90, 50), dateLine.Offset(-50, 50)}}),
			play: func(f *flight) {
				f.refuses("geofence.polygon", "goto_offset", "%s", offset(100, 0, 10))
				f.Fly("goto_offset", "%s", offset(60, 0, 10))
				f.WantAt(f.Start, 60, 0, 10, 2)
				f.check(f.Where().At.Lon < 0, "the vehicle is at %s", f.Where().At)
			}},
		{name: "from outside, only back in", hover: 10, play: func(f *flight) {
			f.drift(0, 60, zones(box(true, -40, -40, 40, 40)))
			f.refuses("geofence.polygon", "goto_offset", "%s", offset(0, 70, 10))
			f.refuses("geofence.polygon", "goto_offset", "%s", offset(0, 50, 10))
			f.Pass(3)
			f.told("geofence.breached")
			f.Fly("goto_offset", "%s", offset(0, 30, 10))
		}},
		{name: "clamped heights", limits: func(l *safety.Limits) { l.Clamp, l.MaxAltitude = true, 30 }, play: func(f *flight) {
			r := f.Call("takeoff", `{"altitude_m": 5000, "confirm": true, "arm": true}`)
			f.Want(r, "target_altitude_m", 30.0)
			f.Says(r, "clamped")
			f.Wait("done")
			f.Want(f.Call("move", `{"up_m": -500}`), "target.relative_altitude_m", 1.0)
			f.Wait("done")
			f.refuses("geofence.radius", "goto_offset", "%s", offset(0, 500, 500))
			f.check(f.Sim.Truth().MaxHeight < 31 && f.Sim.Truth().InAir, "the vehicle left the band: %+v", f.Sim.Truth())
		}},
	})
}

func TestWhereTheFenceStands(t *testing.T) {
	landsAt := func(f *flight, north float64) {
		f.Fly("goto_offset", "%s", offset(0, north, 3))
		f.Fly("land", "")
		f.Pass(2)
	}
	small := func(l *safety.Limits) { l.Radius = 50 }
	run(t, []attempt{
		{name: "it excludes home", play: func(f *flight) {
			f.RestartWith(zones(box(true, 50, 50, 150, 150)))
			f.Says(f.refuses("geofence.home", "takeoff", launch), "excludes home")
			f.refuses("geofence.home", "arm", confirm)
		}},
		{name: "its coordinates are swapped", play: func(f *flight) {
			f.RestartWith(func(l *safety.Limits) { l.Zones = mustFence(box(true, -50, -50, 50, 50)).Swapped() })
			f.Says(f.refuses("geofence.home", "takeoff", launch), "swapped")
		}},
		{name: "walked by landing at its edge", limits: small, hover: 3, play: func(f *flight) {
			landsAt(f, 40)
			f.Launch(3)
			f.refuses("geofence.radius", "goto_offset", "%s", offset(0, 20, 3))
		}},
		{name: "walked over a restart on the ground", limits: small, hover: 3, play: func(f *flight) {
			landsAt(f, 40)
			f.Restart()
			f.Launch(3)
			f.refuses("geofence.radius", "goto_offset", "%s", offset(0, 20, 3))
		}},
		{name: "walked over a restart in the air", limits: small, hover: 3, play: func(f *flight) {
			landsAt(f, 40)
			f.Launch(3)
			f.Restart()
			f.refuses("geofence.radius", "goto_offset", "%s", offset(0, 20, 3))
		}},
		{name: "moved by the operator, on the ground alone", limits: small, hover: 3, play: func(f *flight) {
			_, err := f.Gate.Anchor("")
			f.check(err != nil, "the fence was anchored in the air")
			landsAt(f, 40)
			centre, err := f.Gate.Anchor("")
			f.check(err == nil && math.Abs(float64(centre.Distance(home))-40) < 2, "the anchor gave %s, %v", centre, err)
			f.Launch(3)
			f.refuses("geofence.radius", "goto_offset", "%s", offset(0, -55, 3))
			f.Call("goto_offset", "%s", offset(0, 20, 3))
		}},
	})
}

func TestTheWayHome(t *testing.T) {
	behindTheTower := func(f *flight) (kept func()) {
		kept = f.watchZone(tower)
		f.Fly("fly_mission", "%s", mission(false, en{30, 10}, en{30, 70}, en{0, 70}))
		return kept
	}
	run(t, []attempt{
		{name: "round a keep-out zone", limits: zones(tower), hover: 10, play: func(f *flight) {
			kept := behindTheTower(f)
			f.Fly("return_to_launch", "")
			f.comesDown(0)
			kept()
		}},
		{name: "round a keep-out zone, by the monitor", limits: zones(tower), hover: 10, play: func(f *flight) {
			kept := behindTheTower(f)
			f.Sim.SetBattery(20)
			f.comesDown(0)
			kept()
		}},
		{name: "with no way round", hover: 10, play: func(f *flight) {
			f.drift(0, 70, zones(box(false, -300, 30, 300, 50)))
			f.Says(f.Call("return_to_launch", ""), "no way home", "may cross the geofence")
			f.comesDown(0)
		}},
	})
}
