package tools

import (
	"context"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var _ = toolset("actions", setMode, handToPilot, setHome, vtolTransition)

type setModeArgs struct {
	Mode state.Word `json:"mode" enum:"HOLD,RTL,LAND"`
}

func (a setModeArgs) action(s *state.Snapshot) action.Action {
	switch {
	case a.Mode == state.Return:
		return action.Return{}
	case a.Mode == state.Land:
		return action.Land{}
	case s.Disarmed():
		return action.Park{}
	}
	return action.Hold{}
}

type modeSelected struct {
	Mode state.Word `json:"flight_mode"`
	Next string     `json:"next,omitempty"`
}

var setMode = prepared(spec{Name: "set_mode", Tier: action.Fly, Idempotent: true, Keywords: "flight change select guided loiter brake",
	Description: "Select a flight mode that is safe with no pilot: the same as hold, return_to_launch and land, and HOLD works on the ground too. " +
		"takeoff, fly_mission and the stream tools select their own modes; for a pilot's mode, see hand_to_pilot."},
	func(_ context.Context, c *invocation, a setModeArgs) (action.Action, error) {
		return a.action(new(c.view.Snapshot())), nil
	},
	func(o gate.Outcome, _ *invocation) modeSelected {
		r := modeSelected{Mode: state.Hold, Next: "not finished: call wait"}
		switch o.Action.(type) {
		case action.Return:
			r.Mode = state.Return
		case action.Land:
			r.Mode = state.Land
		case action.Park:
			r.Next = ""
		}
		return r
	})

type handOverArgs struct {
	Mode state.Word `json:"mode" enum:"POSCTL,ALTCTL,STABILIZED,ACRO" jsonschema:"on ArduCopter LOITER, ALT_HOLD, STABILIZE and ACRO"`
}

var handToPilot = command(spec{Name: "hand_to_pilot", Tier: action.Critical, Idempotent: true, Keywords: "set flight mode manual loiter stabilize althold transmitter",
	Description: "Select a mode that a pilot flies by hand. The pilot must be holding the transmitter with the throttle centred. Needs the operator's approval. " +
		"An armed vehicle then takes no more commands until it disarms or the operator releases it."},
	func(a handOverArgs) action.Action { return action.HandOver(a) },
	func(o gate.Outcome, _ *invocation) modeSelected {
		return modeSelected{Mode: o.Action.(action.HandOver).Mode}
	})

type setHomeArgs struct {
	Lat   *geo.Degrees `json:"latitude_deg,omitempty" jsonschema:"default where the vehicle is"`
	Lon   *geo.Degrees `json:"longitude_deg,omitempty"`
	Token string       `json:"confirmation_token,omitempty"`
}

func (a setHomeArgs) check() error {
	if (a.Lat == nil) != (a.Lon == nil) || a.Lat != nil && !(geo.LatLon{Lat: *a.Lat, Lon: *a.Lon}).Valid() {
		return fault.New(fault.BadArguments, "give both, in decimal degrees, or neither", "latitude_deg and longitude_deg are not a place on the globe")
	}
	return nil
}

type homeMoved struct {
	Home geo.LatLon `json:"home"`
	AMSL geo.AMSL   `json:"absolute_altitude_m"`
}

var setHome = command(spec{Name: "set_home", Tier: action.Configure, Idempotent: true, Keywords: "launch point return destination rtl",
	Description: "Move home, where return_to_launch lands and goto_offset measures from, to a point inside the fence. The fence and all heights stay as they are. " +
		"ArduCopter keeps it until a reboot; PX4 may move it at the next arming. Anywhere but where the vehicle stands or took off needs the operator's approval; else the first call returns a confirmation_token to repeat it with."},
	func(a setHomeArgs) action.Action {
		if a.Lat == nil {
			return action.SetHome{}
		}
		return action.SetHome{At: &geo.LatLon{Lat: *a.Lat, Lon: *a.Lon}}
	},
	func(_ gate.Outcome, c *invocation) homeMoved {
		home := c.view.Snapshot().Home.Value
		return homeMoved{Home: home.At, AMSL: geo.Round(home.AMSL, 2)}
	})

type transitionArgs struct {
	To string `json:"to" enum:"fixed_wing,multicopter"`
}

type transitioned struct {
	Complete bool   `json:"transition_complete"`
	Next     string `json:"next,omitempty"`
}

var vtolTransition = command(spec{Name: "vtol_transition", Tier: action.Critical, Idempotent: true, Keywords: "quadplane tailsitter tiltrotor hover wing",
	Description: "Change a VTOL between hovering and fixed-wing flight. It is the only command that mavgate gives a VTOL: it does not fly one, and keeps no limit on it. Needs the operator's approval.",
	Offered: func(_ gate.View, s *state.Snapshot) string {
		if gate.IsVTOL(s) {
			return ""
		}
		return "this vehicle is a " + s.Identity.Airframe + ", and only a VTOL has transitions"
	}},
	func(a transitionArgs) action.Action { return action.Transition{FixedWing: a.To == "fixed_wing"} },
	func(o gate.Outcome, _ *invocation) transitioned {
		if o.Value == true {
			return transitioned{Complete: true}
		}
		return transitioned{Next: "the transition has begun and is NOT finished; the autopilot may still abandon it"}
	})
