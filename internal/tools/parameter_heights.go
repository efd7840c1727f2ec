package tools

import (
	"context"
	"fmt"
	"math"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var _ = toolset("parameters", getDefaultAltitudes, setReturnAltitude, setTakeoffAltitude)

const px4TakeoffHeight = "MIS_TAKEOFF_ALT"

// perMetre is how many of a height parameter's units make a metre.
func perMetre(name string) float64 {
	if name == "RTL_ALT" {
		return 100
	}
	return 1
}

func metresOf(p state.Parameter) *float64 { return when(geo.Finite(p.Value), p.Value/perMetre(p.Name)) }

// returnHeightName finds which of the names of the return height this release has.
func (c *invocation) returnHeightName(ctx context.Context) (string, error) {
	s := c.view.Settled(ctx, func(s *state.Snapshot) bool { return s.Settings.ReturnHeight.Known() })
	switch {
	case !s.Connected():
		return "", gate.NoVehicle(&s)
	case !s.Settings.ReturnHeight.Known():
		return "", fault.New("return.unknown", "try again; check get_connection_status", "the autopilot has not told its return height")
	}
	return s.Settings.ReturnHeight.Parameter, nil
}

type defaultAltitudes struct {
	Return  *float64 `json:"return_altitude_m"`
	Takeoff *float64 `json:"takeoff_altitude_m" jsonschema:"null on ArduCopter, which has none"`
}

var getDefaultAltitudes = query(spec{Name: "get_default_altitudes", Keywords: "rtl return launch takeoff height",
	Description: "Read the height to which the autopilot climbs for a return, and PX4's height for a take-off that names none, in metres above the launch point."},
	func(ctx context.Context, c *invocation, _ none) (r defaultAltitudes, err error) {
		name, err := c.returnHeightName(ctx)
		if err != nil {
			return r, err
		}
		p, err := c.view.Parameter(ctx, name)
		if r.Return = metresOf(p); err == nil && c.view.Snapshot().Identity.Firmware == "px4" {
			p, err = c.view.Parameter(ctx, px4TakeoffHeight)
			r.Takeoff = metresOf(p)
		}
		return r, err
	})

type returnAltitudeArgs struct {
	Height geo.AboveHome `json:"altitude_m" jsonschema:"metres above the launch point"`
}

type takeoffAltitudeArgs struct {
	Height geo.AboveHome `json:"altitude_m" jsonschema:"metres above the launch point"`
	Token  string        `json:"confirmation_token,omitempty"`
}

type defaultAltitudeSet struct {
	Height    *float64 `json:"altitude_m"`
	Previous  *float64 `json:"previous_m"`
	Parameter string   `json:"parameter"`
}

// heightWrite is the write of a height, to the centimetre, that lies within the operator's limits.
func (c *invocation) heightWrite(name string, h geo.AboveHome) (action.Action, error) {
	l := c.view.Limits()
	remedy := fmt.Sprintf("ask for %g to %g m", l.MinAltitude, l.MaxAltitude)
	switch h = geo.Round(h, 2); {
	case h > l.MaxAltitude:
		return nil, fault.New("altitude.max", remedy, "%g m is above the %g m ceiling", h, l.MaxAltitude)
	case h < l.MinAltitude:
		return nil, fault.New("altitude.min", remedy, "%g m is below the %g m floor", h, l.MinAltitude)
	}
	return action.SetParameter{Parameter: name, Value: math.Round(float64(h)*100) * perMetre(name) / 100}, nil
}

func reportHeight(o gate.Outcome, _ *invocation) defaultAltitudeSet {
	return defaultAltitudeSet{Height: metresOf(o.After), Previous: metresOf(o.Before), Parameter: o.After.Name}
}

var setReturnAltitude = prepared(spec{Name: "set_return_altitude", Tier: action.Critical, Idempotent: true, Keywords: "rtl return launch height",
	Description: "Set the height to which the autopilot climbs before it flies home, in a failsafe too. It must clear every obstacle on the way, so it needs the operator's approval."},
	func(ctx context.Context, c *invocation, a returnAltitudeArgs) (action.Action, error) {
		name, err := c.returnHeightName(ctx)
		if err != nil {
			return nil, err
		}
		return c.heightWrite(name, a.Height)
	}, reportHeight)

var setTakeoffAltitude = prepared(spec{Name: "set_takeoff_altitude", Tier: action.Configure, Idempotent: true, Keywords: "default takeoff height",
	Offered: onlyOnFirmware("px4", "ArduCopter has no such setting; give takeoff its altitude_m"),
	Description: "Set PX4's height for a take-off that names none, such as a pilot's. The takeoff tool always names its own. " +
		"The first call changes nothing and returns a confirmation_token: repeat the call with it. Above 15 m it needs the operator."},
	func(_ context.Context, c *invocation, a takeoffAltitudeArgs) (action.Action, error) {
		return c.heightWrite(px4TakeoffHeight, a.Height)
	}, reportHeight)
