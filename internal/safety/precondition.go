package safety

import (
	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var stateUnknown = Rule{ID: "state.unknown", Transient: true, Refuses: "all but hold, land and return, while it is not known whether the vehicle is armed or flying",
	check: func(in Input) *refusal {
		_, armedKnown := in.State.Armed()
		_, airKnown := in.State.InAir()
		if in.recovers() || armedKnown && airKnown {
			return nil
		}
		return refuse("check get_connection_status and try again; hold, land and return_to_launch still work",
			"the vehicle has not reported in the last %s whether it is armed and flying", state.StaleAfter)
	}}

var notArmed = Rule{ID: "state.not_armed", Refuses: "a take-off or a mission for a disarmed vehicle",
	check: func(in Input) *refusal {
		if !in.State.Disarmed() {
			return nil
		}
		switch a := in.Action.(type) {
		case action.Takeoff:
			if !a.Arm {
				return refuse("with your human's consent, repeat the call with arm=true", "the vehicle is not armed")
			}
		case action.FlyMission:
			if !a.Arm {
				return refuse("with your human's consent, call arm or takeoff first, or add arm=true and confirm=true", "the vehicle is not armed")
			}
		}
		return nil
	}}

// PX4 takes off when it is sent somewhere while armed on the ground, and ArduCopter accepts the order and stays.
var notFlying = Rule{ID: "state.not_flying", Refuses: "a goto, a move or a turn on the ground",
	check: func(in Input) *refusal {
		if _, mission := in.Action.(action.FlyMission); mission || !action.Steers(in.Action) || in.State.Flying() {
			return nil
		}
		return refuse("call takeoff first", "%s needs a flying vehicle, and this one is on the ground", in.Action.Name())
	}}

var inAir = Rule{ID: "state.in_air", Refuses: "disarming or taking off while in the air or lifting off",
	check: func(in Input) *refusal {
		if in.State.OnGround() && !in.State.Climbing() {
			return nil
		}
		switch a := in.Action.(type) {
		case action.Disarm:
			if a.Force {
				return nil
			}
			return refuse("call land, then wait; the vehicle disarms by itself", "the vehicle is in the air or lifting off, and would fall if disarmed")
		case action.Takeoff:
			return refuse("call wait; then change height with move or goto_location", "the vehicle is already in the air or lifting off")
		}
		return nil
	}}

// Both firmwares accept a return while parked, and a model would take that for a flight home.
var onGround = Rule{ID: "state.on_ground", Refuses: "hold, land and return for a vehicle known to be disarmed on the ground",
	check: func(in Input) *refusal {
		_, standDown := in.Action.(action.StandDown)
		_, stopsMission := in.Action.(action.StopMission)
		if !in.recovers() || standDown || stopsMission && in.State.Mission.Open() || !in.State.Disarmed() || !in.State.OnGround() {
			return nil
		}
		return refuse("nothing needs doing; get_telemetry shows where it stands",
			"the vehicle is already on the ground and disarmed, so %s would not move it", in.Action.Name())
	}}

var positionUnknown = Rule{ID: "position.unknown", Transient: true, Refuses: "a launch or a motion with no trusted position and heading",
	check: func(in Input) *refusal {
		s := in.State
		_, located := s.Pose()
		_, oriented := s.Attitude.Fresh(s.Now)
		_, mirrors := in.Action.(action.MirrorFence)
		if !in.navigates() && !mirrors || located && oriented && s.Anchor != nil {
			return nil
		}
		remedy := "wait for GPS and the estimator, which can take a minute after power-on; get_health shows when it is ready"
		if s.Flying() {
			remedy = "call land"
		} else if s.GPS.Value.Fix < state.Fix3D && !s.Home.Known() {
			remedy += "; to fly without GPS, call set_origin"
		}
		return refuse(remedy, "the vehicle has no trusted position estimate, so the geofence cannot be checked")
	}}

// homeAgreement is how far the reported home's height may be from the one that the position counts from.
const homeAgreement geo.Meters = 5

var homeUnknown = Rule{ID: "home.unknown", Transient: true, Refuses: "a launch or a motion while the launch point, which heights count from, is unknown",
	check: func(in Input) *refusal {
		s := in.State
		p, located := s.Pose()
		if !in.navigates() || s.Home.Known() && (!located || geo.Abs(p.HomeAMSL().Over(s.Home.Value.AMSL)) <= homeAgreement) {
			return nil
		}
		return refuse("wait for a GPS fix and try again; get_health shows when it is ready",
			"the autopilot has not reported its present home, which heights count from")
	}}
