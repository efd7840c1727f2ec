package safety

import (
	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/state"
)

const askForRelease = "send nothing more and tell your human; control returns on disarming, or when the operator runs `mavgate release`"

var readOnly = Rule{ID: "control.read_only", Refuses: "every command, in read-only mode",
	check: func(in Input) *refusal {
		if !in.Limits.ReadOnly {
			return nil
		}
		return refuse("only the operator can change that, by starting mavgate with --allow-control",
			"%s was refused: mavgate is in read-only mode", in.Action.Name())
	}}

var scope = Rule{ID: "caller.scope", Refuses: "every command from a token with the read scope",
	check: func(in Input) *refusal {
		if !in.ReadScope {
			return nil
		}
		return refuse("only the operator can give you a token with the control scope", "%s needs the control scope, and your token only reads", in.Action.Name())
	}}

var replay = Rule{ID: "link.read_only", Refuses: "every command to a recording",
	check: func(in Input) *refusal {
		if !in.State.Link.Replay {
			return nil
		}
		return refuse("connect to a vehicle, or use --sim", "%s is a recording, which is read-only", in.State.Link.Endpoint)
	}}

var confirm = Rule{ID: "launch.confirm", Refuses: "a launch with no confirmation",
	check: func(in Input) *refusal {
		if !in.launches() || in.Confirmed {
			return nil
		}
		// A mission for a vehicle that is not even armed hears of that first.
		if m, ok := in.Action.(action.FlyMission); ok && !m.Arm {
			if armed, _ := in.State.Armed(); !armed || !in.State.OnGround() {
				return nil
			}
		}
		return refuse("ask your human whether it is safe to launch; only if they agree, repeat the call with confirm=true",
			"%s can start the motors or leave the ground, and needs confirm=true", in.Action.Name())
	}}

// A recovery still goes to a vehicle that has fallen silent: it may hear us although we do not hear it.
var linkDown = Rule{ID: fault.LinkDown, Transient: true, Refuses: "a command with no vehicle in contact; hold, land and return are still tried once one has been heard",
	check: func(in Input) *refusal {
		s := in.State
		if s.Connected() || in.recovers() && s.Identity.Known() {
			return nil
		}
		return refuse(s.Link.Remedy, "%s; nothing was sent", s.Link.Problem)
	}}

var unsupported = Rule{ID: "vehicle.unsupported", Refuses: "every command to an airframe or firmware that has no driver, except a VTOL's transition",
	check: func(in Input) *refusal {
		id := in.State.Identity
		if _, transition := in.Action.(action.Transition); !id.Known() || id.Supported || transition {
			return nil
		}
		return refuse("read its telemetry here, and command it from its own ground station",
			"this vehicle is a %s running %s; mavgate commands only ArduCopter and PX4 multicopters", id.Airframe, id.Firmware)
	}}

var ambiguous = Rule{ID: "vehicle.ambiguous", Refuses: "all but hold, land and return, while several autopilots share the link and none was chosen",
	check: func(in Input) *refusal {
		s := in.State
		if len(s.Link.Others) == 0 || in.recovers() {
			return nil
		}
		return refuse("the operator must choose one with --target-system",
			"several autopilots are on %s (system %d, and %v)", s.Link.Endpoint, s.Identity.System, s.Link.Others)
	}}

var pilotOwns = Rule{ID: "owner.pilot", Refuses: "every command, hold included, after someone else changed the mode",
	check: func(in Input) *refusal {
		if in.State.Owner.By != state.Pilot {
			return nil
		}
		return refuse(askForRelease, "the pilot or another station has the aircraft: %s", in.State.Owner.Why)
	}}

// Any command would cancel a failsafe's return or landing. A failsafe that only hovers must not keep the aircraft up, though.
var failsafeOwns = Rule{ID: "owner.failsafe", Refuses: "every command during an autopilot failsafe, except land and return while it is not already coming down",
	check: func(in Input) *refusal {
		s := in.State
		if s.Owner.By != state.Failsafe {
			return nil
		}
		remedy := askForRelease
		if mode := s.Heartbeat.Value.Mode; !mode.Descends() || !s.Owner.Acted && s.Order.Status == state.Running {
			switch in.Action.(type) {
			case action.Land, action.Return, action.Detour, action.Disarm:
				return nil
			case action.Hold:
				// PX4's failsafe begins in Hold, and a hold of ours would cancel it. One that lets a mission run on is only a flag.
				if !s.Owner.Acted && (in.By != state.Agents || in.Follows || mode.Word == state.InMission) {
					return nil
				}
			}
			remedy = "call land or return_to_launch, and tell your human"
		}
		return refuse(remedy, "an autopilot failsafe has the aircraft: %s", s.Owner.Why)
	}}

// An agent's hold would cancel a low-battery return. The operator may still bring the aircraft down sooner.
var monitorOwns = Rule{ID: "owner.monitor", Refuses: "every command, hold included, while the monitor is bringing the aircraft home; the operator may still land it",
	check: func(in Input) *refusal {
		_, lands := in.Action.(action.Land)
		if in.State.Owner.By != state.Monitor || in.By == state.Monitor || in.By == state.Operator && lands || in.Follows && in.recovers() {
			return nil
		}
		return refuse("call wait, and tell your human; control returns on disarming, or when the operator runs `mavgate release`",
			"the safety monitor has the aircraft: %s", in.State.Owner.Why)
	}}

var operatorOwns = Rule{ID: "owner.operator", Refuses: "every command from an agent, hold included, from the operator's stop until release",
	check: func(in Input) *refusal {
		if !in.State.Stopped || in.By != state.Agents {
			return nil
		}
		return refuse("send nothing more and tell your human; only the operator's `mavgate release` ends this", "the operator has stopped the aircraft")
	}}
