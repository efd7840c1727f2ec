package tools

import (
	"mavgate/internal/action"
	"mavgate/internal/gate"
)

var _ = toolset("actions", setActuator, setServo, setRelay)

type outputSet struct {
	Output string `json:"output"`
	Pulse  *int   `json:"pwm_us" jsonschema:"as the vehicle reports it"`
	Note   string `json:"note,omitempty"`
}

func reportOutput(o gate.Outcome, _ *invocation) outputSet {
	output, _ := o.Value.(gate.Output)
	r := outputSet{Output: output.Name, Pulse: unlessZero(output.Pulse)}
	if r.Pulse == nil {
		r.Note = "the autopilot accepted the value, and does not report this output"
	}
	return r
}

type setActuatorArgs struct {
	Index int     `json:"index" jsonschema:"on PX4 the actuator set, 1 to 6; on ArduCopter the output's number"`
	Value float64 `json:"value" jsonschema:"-1 is one end of its range, and 1 the other"`
}

var setActuator = command(spec{Name: "set_actuator", Tier: action.Fly, Idempotent: true, Keywords: "servo pwm aux output payload peripheral",
	Description: "Move a spare output, such as a payload's servo, within its range. PX4 must be armed. " +
		"An output that the vehicle's parameters do not give to a payload may be a motor, and needs the operator's approval, as any does in the air."},
	func(a setActuatorArgs) action.Action { return action.SetActuator{Index: a.Index, Value: a.Value} }, reportOutput)

type setServoArgs struct {
	Channel int `json:"channel" jsonschema:"the output's number, from 1"`
	Pulse   int `json:"pwm_us" jsonschema:"microseconds, within the output's range, usually 1100 to 1900"`
}

var setServo = command(spec{Name: "set_servo", Tier: action.Fly, Idempotent: true, Keywords: "pwm pulse aux output channel",
	Offered: onlyOnFirmware("ardupilot", "PX4 takes no pulse widths; call set_actuator"),
	Description: "Set the pulse width on a spare output of an ArduCopter. " +
		"An output that the vehicle's parameters do not give to a payload may be a motor, and needs the operator's approval, as any does in the air."},
	func(a setServoArgs) action.Action { return action.SetServo{Channel: a.Channel, Pulse: a.Pulse} }, reportOutput)

type relayState struct {
	Relay int  `json:"relay" jsonschema:"from 1, as in RELAY1_FUNCTION"`
	On    bool `json:"on"`
}

var setRelay = command(spec{Name: "set_relay", Tier: action.Fly, Idempotent: true, Keywords: "switch gpio pin light power",
	Offered:     onlyOnFirmware("ardupilot", "PX4 has no relays; call set_actuator"),
	Description: "Switch a relay of an ArduCopter on or off, and read it back. Its owner must have set it up as a plain relay. In the air it needs the operator's approval."},
	func(a relayState) action.Action { return action.SetRelay(a) },
	func(o gate.Outcome, _ *invocation) relayState { return relayState(o.Action.(action.SetRelay)) })
