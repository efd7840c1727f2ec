package tools

import (
	"context"
	"regexp"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
)

var parameterName = regexp.MustCompile(`^[A-Za-z0-9_.]{1,16}$`)

type parameterArgs struct {
	Name string `json:"name"`
}

type parameter struct {
	Name  string   `json:"name"`
	Value *float64 `json:"value"`
	Type  string   `json:"type"`
}

var getParameter = query(spec{Name: "get_parameter",
	Description: "Read one autopilot parameter by its exact name, in the firmware's own units (ArduCopter's WPNAV_SPEED is cm/s, PX4's MPC_XY_CRUISE m/s)."},
	func(ctx context.Context, c *invocation, a parameterArgs) (parameter, error) {
		if !parameterName.MatchString(a.Name) {
			return parameter{}, fault.New(fault.BadArguments, "give a name of 1 to 16 letters, digits and underscores", "%.40q is not a parameter name", a.Name)
		}
		p, err := c.view.Parameter(ctx, strings.ToUpper(a.Name))
		return parameter{Name: p.Name, Value: when(geo.Finite(p.Value), p.Value), Type: p.Type}, err
	})
