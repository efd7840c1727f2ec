package flighttest

import (
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Script is a flight that any vehicle must pass, simulated or real. It starts and ends disarmed on the ground.
type Script struct {
	Name string
	Fly  func(*Pilot)
}

// Scripts are flown on both personalities and, by `make test-firmware`, on real firmware.
var Scripts = []Script{
	{"FirstFlight", firstFlight},
	{"SmallMoves", smallMoves},
	{"GotoDuringTakeoff", gotoDuringTakeoff},
	{"HoldAndSpeed", holdAndSpeed},
	{"MissionFromTheGround", missionFromTheGround},
	{"MissionsInARow", missionsInARow},
	{"SlowCommander", slowCommander},
	{"ChangesOfMind", changesOfMind},
	{"VelocityAndOrbit", velocityAndOrbit},
	{"RoundAKeepOut", roundAKeepOut},
	{"OperatorSteps", operatorSteps},
	{"Parameters", parameters},
}

// near allows for a real estimator, whose error is in the start as well as in the end.
const near geo.Meters = 1.5

func comeHome(p *Pilot, start Whereabouts) {
	p.T.Helper()
	p.Fly("return_to_launch", "")
	if w := p.Where(); w.Armed || w.At.Distance(start.At) > 2*near {
		p.T.Fatalf("the vehicle ended %.1f m from its start, armed %t", w.At.Distance(start.At), w.Armed)
	}
}

func wantMode(p *Pilot, mode string) {
	p.T.Helper()
	p.Want(p.Call("get_flight_mode", ""), "flight_mode", mode)
}

func firstFlight(p *Pilot) {
	start := p.Where()
	p.Refused("launch.confirm", "arm", `{"confirm": false}`)
	p.Want(p.Call("arm", `{"confirm": true}`), "armed", true)
	p.Refused("state.not_flying", "goto_location", "{%s}", Point(start, 0, 20, 10))
	p.Refused("altitude.max", "takeoff", `{"altitude_m": 51, "confirm": true}`)
	p.Want(p.Call("takeoff", `{"altitude_m": 10, "confirm": true}`), "takeoff_started", true)
	wantMode(p, "TAKEOFF")
	p.Wait("done")
	p.WantAt(start, 0, 0, 10, near)
	wantMode(p, "HOLD")
	p.Refused("state.in_air", "disarm", "")
	p.Refused("geofence.radius", "goto_location", "{%s}", Point(start, 0, 210, 10))

	p.Fly("goto_location", `{%s, "yaw_deg": 90}`, Point(start, 0, 50, 15))
	p.WantAt(start, 0, 50, 15, near)
	p.WantHeading(90)

	r := p.Call("fly_mission", `{"waypoints": [{%s}, {%s, "speed_m_s": 3}, {%s}]}`,
		Point(start, 40, 50, 15), Point(start, 40, 20, 20), Point(start, 20, 20, 12))
	p.Want(r, "waypoint_count", 3.0)
	wantMode(p, "MISSION")
	p.Want(p.Wait("done"), "of", "fly_mission")
	p.WantAt(start, 20, 20, 12, near)
	wantMode(p, "HOLD")
	r = p.Call("get_mission_status", "")
	p.Want(r, "status", "done")
	p.Says(r, "reached waypoint 1", "reached waypoint 2", "reached waypoint 3")

	p.Want(p.Call("return_to_launch", ""), "rtl_started", true)
	wantMode(p, "RTL")
	comeHome(p, start)
	p.Want(p.Call("get_telemetry", ""), "in_air", false)
	p.Refused("state.on_ground", "return_to_launch", "")
}

func targetOf(r Result) state.Point { return pointAt(r, "target") }

func pointAt(r Result, key string) state.Point {
	at := geo.LatLon{Lat: geo.Degrees(r.Number(key + ".latitude_deg")), Lon: geo.Degrees(r.Number(key + ".longitude_deg"))}
	return state.Point{LatLon: at, Height: geo.AboveHome(r.Number(key + ".relative_altitude_m"))}
}

func smallMoves(p *Pilot) {
	p.Launch(5)
	p.Fly("set_yaw", `{"heading_deg": -90}`)
	p.WantHeading(270)
	last := targetOf(p.Call("move", ""))
	p.Wait("done")
	for _, m := range []struct {
		args            string
		east, north, up geo.Meters
	}{
		{`{"forward_m": 1}`, -1, 0, 0}, {`{"right_m": 1}`, 0, 1, 0}, {`{"up_m": 1}`, 0, 0, 1}, {`{"forward_m": -1}`, 1, 0, 0}, {`{"up_m": -1}`, 0, 0, -1},
	} {
		next := targetOf(p.Call("move", "%s", m.args))
		if e, n := last.To(next.LatLon); geo.Hypot(e-m.east, n-m.north) > 0.05 || geo.Abs(next.Height.Over(last.Height)-m.up) > 0.05 {
			p.T.Fatalf("%s aimed from %v at %v", m.args, last, next)
		}
		// The move must have happened when wait says done, and not some time later.
		at := pointAt(p.Wait("done"), "position")
		if e, n := last.To(at.LatLon); geo.Abs(e*m.east+n*m.north+at.Height.Over(last.Height)*m.up-1) > 0.6 {
			p.T.Fatalf("%s was done at %v, from %v", m.args, at, last)
		}
		last = next
	}
	p.WantHeading(270)
	p.Fly("land", "")
	p.Want(p.Call("get_telemetry", ""), "armed", false)
}

func gotoDuringTakeoff(p *Pilot) {
	start := p.Where()
	p.Call("takeoff", `{"altitude_m": 8, "confirm": true, "arm": true}`)
	p.Want(p.Call("goto_offset", `{"east_m": -20, "north_m": 0, "relative_altitude_m": 8}`), "goto_started", true)
	if up := p.Where().AMSL.Over(start.AMSL); up < 8-near {
		p.T.Fatalf("the goto set off %.1f m up; want the climb finished", up)
	}
	p.Wait("done")
	p.WantAt(start, -20, 0, 8, near)
	comeHome(p, start)
}

func wantSpeed(p *Pilot, want geo.Speed) {
	p.T.Helper()
	if got := p.Where().Speed; got > max(want+0.7, 1) || got < want*0.7-0.1 { // PX4 takes long to reach the last third, and reads up to 0.8 m/s at rest
		p.T.Fatalf("the speed is %.1f m/s; want %g", got, want)
	}
}

// wantStill demands that a vehicle that was told to hold stays where it stopped.
func wantStill(p *Pilot) {
	p.T.Helper()
	p.Fly("hold", "")
	stopped := p.Where()
	p.Pass(30)
	p.WantAt(stopped, 0, 0, 0, 2) // a real estimator wanders at both ends
	wantSpeed(p, 0)
	wantMode(p, "HOLD")
}

func holdAndSpeed(p *Pilot) {
	start := p.Where()
	p.Launch(20)
	p.Call("set_speed", `{"speed_m_s": 2}`)
	p.Call("goto_offset", `{"east_m": 0, "north_m": 180, "relative_altitude_m": 20}`)
	p.Pass(8)
	wantSpeed(p, 2)
	p.Call("set_speed", `{"speed_m_s": 5}`)
	p.Pass(6)
	wantSpeed(p, 5)
	wantStill(p)
	if w := p.Where(); w.At.Distance(start.At) > 150 || geo.Abs(w.AMSL.Over(start.AMSL)-20) > near {
		p.T.Fatalf("held %.0f m out and %.1f m up; want it short of the target, at 20 m", w.At.Distance(start.At), w.AMSL.Over(start.AMSL))
	}
	comeHome(p, start)
}

func missionFromTheGround(p *Pilot) {
	start := p.Where()
	const mission = `{"waypoints": [{%s, "speed_m_s": 6}, {%s, "speed_m_s": 2}]}`
	a, b := Point(start, 0, 40, 10), Point(start, 40, 40, 10)
	p.Refused("state.not_armed", "fly_mission", mission, a, b)
	p.Call("arm", `{"confirm": true}`)
	p.Call("fly_mission", mission, a, b)
	for p.Call("get_mission_status", "").Number("current_item") < 2 {
		p.Pass(1)
	}
	p.Pass(9)
	wantSpeed(p, 2)
	p.Wait("done")
	p.WantAt(start, 40, 40, 10, near)
	comeHome(p, start)
}

func missionsInARow(p *Pilot) {
	start := p.Where()
	p.Launch(10)
	// It ends where it starts, so a stale "finished" from the run before would look true.
	const loop = `{"waypoints": [{%s, "speed_m_s": 4}, {%s}, {%s}]}`
	fly := func() {
		p.Call("fly_mission", loop, Point(start, 25, 0, 10), Point(start, 25, 60, 10), Point(start, 0, 0, 10))
	}
	for range 2 {
		fly()
		p.Pass(5)
		p.Want(p.Call("get_mission_status", ""), "status", "running")
		p.Wait("done")
		p.Says(p.Call("get_mission_status", ""), "reached waypoint 1", "reached waypoint 2")
	}

	fly()
	for p.Call("get_mission_status", "").Number("current_item") < 2 {
		p.Pass(1)
	}
	wantStill(p)
	p.Want(p.Call("get_mission_status", ""), "status", "paused")
	// A new mission starts at its own first waypoint, not at the old one's place.
	p.Call("fly_mission", loop, Point(start, -25, 0, 10), Point(start, -25, -25, 10), Point(start, 0, -25, 10))
	p.Pass(3)
	p.Fly("fly_mission", `{"waypoints": [{%s}, {%s}]}`, Point(start, 0, 30, 14), Point(start, -20, 30, 14))
	p.Says(p.Call("get_mission_status", ""), "reached waypoint 1")
	// One that is over as it starts.
	p.Fly("fly_mission", `{"waypoints": [{%s}]}`, Point(start, -20, 30, 14))
	p.WantAt(start, -20, 30, 14, 2) // a mission ends within 1.5 m by the estimate, which has an error of its own
	comeHome(p, start)
}

// A model's turn is longer than the autopilot's patience, or ends just as that runs out.
func slowCommander(p *Pilot) {
	for _, thinking := range []float64{15, 9} {
		start := p.Where()
		p.Call("arm", `{"confirm": true}`)
		p.Pass(thinking)
		p.Says(p.Call("takeoff", `{"altitude_m": 3, "confirm": true}`), "re-armed")
		p.Wait("done")
		p.WantAt(start, 0, 0, 3, near)
		p.Fly("land", "")
		p.Refused("state.not_armed", "takeoff", `{"altitude_m": 3, "confirm": true}`)
	}
	p.Call("arm", `{"confirm": true}`)
	p.Want(p.Call("disarm", ""), "disarmed", true)
	p.Refused("state.not_armed", "takeoff", `{"altitude_m": 3, "confirm": true}`)
}

func changesOfMind(p *Pilot) {
	start := p.Where()
	p.Call("takeoff", `{"altitude_m": 40, "confirm": true, "arm": true}`)
	p.Pass(8)
	wantStill(p)
	if up := p.Where().AMSL.Over(start.AMSL); up > 35 {
		p.T.Fatalf("held at %.1f m; want the climb cut short", up)
	}
	p.Fly("goto_offset", `{"east_m": 30, "north_m": -30, "relative_altitude_m": 20}`)
	p.Call("return_to_launch", "")
	p.Pass(4)
	wantStill(p)
	p.Call("land", "")
	p.Pass(3)
	wantMode(p, "LAND")
	p.Fly("goto_offset", `{"east_m": 5, "north_m": 5, "relative_altitude_m": 6, "yaw_deg": 200}`)
	p.WantAt(start, 5, 5, 6, near)
	p.WantHeading(200)
	comeHome(p, start)
}

func parameters(p *Pilot) {
	r := p.Call("get_health", "")
	p.Want(r, "ready", true)
	p.Says(r, "link loss is not covered")
	// A whole number and a fraction, since the firmwares encode the first differently.
	whole, cruise, speed := "MPC_YAW_MODE", "MPC_XY_CRUISE", 4.5
	if p.Call("get_capabilities", "").Get("vehicle.firmware") == "ardupilot" {
		whole, cruise, speed = "WP_YAW_BEHAVIOR", "WPNAV_SPEED", 450
	}
	for name, value := range map[string]float64{whole: 1, cruise: speed} {
		was := p.Call("get_parameter", `{"name": %q}`, name).Number("value")
		p.Want(p.SetParameter(name, value), "value", value)
		p.Want(p.SetParameter(name, was), "previous", value)
	}
	p.Refused("parameter.unknown", "get_parameter", `{"name": "NO_SUCH_NAME"}`)
}

func velocityAndOrbit(p *Pilot) {
	start := p.Where()
	p.Launch(8)
	p.Fly("move_velocity", `{"east_m_s": 3, "north_m_s": -1, "duration_s": 5}`)
	p.WantAt(start, 15, -5, 8, 2)
	p.Fly("orbit", `{%s, "radius_m": 10}`, Point(start, 0, -5, 8))
	p.WantAt(start, 10, -5, 8, 2.5)
	comeHome(p, start)
}
