package tools

import (
	"context"
	"regexp"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var parameterName = regexp.MustCompile(`^[A-Za-z0-9_.]{1,16}$`)

type parameterArgs struct {
	Name string `json:"name"`
}

type parameter struct {
	Name  string   `json:"name"`
	Value *float64 `json:"value"`
	Type  string   `json:"type"`
	Note  string   `json:"note,omitempty"`
}

var getParameter = query(spec{Name: "get_parameter",
	Description: "Read one autopilot parameter by its exact name, in the firmware's own units (ArduCopter's WPNAV_SPEED is cm/s, PX4's MPC_XY_CRUISE m/s)."},
	func(ctx context.Context, c *invocation, a parameterArgs) (parameter, error) {
		if !parameterName.MatchString(a.Name) {
			return parameter{}, badName(a.Name)
		}
		p, err := c.view.ExactParameter(ctx, strings.ToUpper(a.Name))
		r := parameterOf(p.Parameter)
		if p.Rounded {
			r.Note = "value " + roundedNote
		}
		return r, err
	})

func badName(name string) error {
	return fault.New(fault.BadArguments, "give a name of 1 to 16 letters, digits and underscores", "%.40q is not a parameter name", name)
}

func parameterOf(p state.Parameter) parameter {
	return parameter{Name: p.Name, Value: when(geo.Finite(p.Value), p.Value), Type: p.Type}
}

type setParameterArgs struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Token string  `json:"confirmation_token,omitempty"`
}

func (a setParameterArgs) check() error {
	if !parameterName.MatchString(a.Name) {
		return badName(a.Name)
	}
	return nil
}

type parameterSet struct {
	parameter
	Previous *float64 `json:"previous"`
}

var setParameter = command(spec{Name: "set_parameter", Tier: action.Configure, Idempotent: true,
	Description: "Write one autopilot parameter, in the firmware's own units, and read it back. The first call changes nothing and returns a confirmation_token: " +
		"repeat the call with it. A write that could weaken safety needs the operator. No parameter changes mavgate's own limits."},
	func(a setParameterArgs) action.Action {
		return action.SetParameter{Parameter: strings.ToUpper(a.Name), Value: a.Value}
	},
	func(o gate.Outcome, c *invocation) parameterSet {
		r := parameterSet{parameter: parameterOf(o.After), Previous: parameterOf(o.Before).Value}
		if c.view.Rounds(o.Before) {
			r.Note = "previous " + roundedNote
		}
		return r
	})
