package tools

import (
	"context"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var _ = toolset("gimbal", listGimbals, pointGimbal, pointGimbalAt, turnGimbal, setGimbalControl)

var withGimbal = offeredUnless(func(v gate.View) error { return v.GimbalLacks(false) })

type gimbalArgs struct {
	Gimbal uint8 `json:"gimbal,omitempty" jsonschema:"from list_gimbals; by default the first"`
}

type gimbalList struct {
	Gimbals []state.Gimbal `json:"gimbals"`
	Note    string         `json:"note"`
}

var listGimbals = query(spec{Name: "list_gimbals", Keywords: "mount status attitude angle where camera pointing looking",
	Description: "The vehicle's gimbals: how far each can turn, where it points now and who controls it. Negative pitch looks down; yaw is from the nose, heading from north."},
	func(ctx context.Context, c *invocation, _ none) (gimbalList, error) {
		gimbals, err := c.view.Gimbals(ctx)
		return gimbalList{gimbals, deviceWords}, err
	})

type gimbalEffect struct {
	Gimbal *state.Gimbal `json:"gimbal"`
	payloadEffect
}

func reportGimbal(o gate.Outcome, _ *invocation) gimbalEffect {
	next := ""
	if a, ok := o.Action.(action.TurnGimbal); ok && (a.PitchRate != 0 || a.YawRate != 0) {
		next = stopsAfter(a.Seconds, "list_gimbals")
	}
	return gimbalEffect{o.Value.(state.PayloadEffect).Gimbal, effectOf(o, next)}
}

type pointGimbalArgs struct {
	Pitch   geo.Degrees  `json:"pitch_deg" jsonschema:"0 is the horizon, -90 straight down"`
	Yaw     *geo.Degrees `json:"yaw_deg,omitempty" jsonschema:"right of the nose, -180 to 180, turning with the vehicle; by default 0"`
	Heading *geo.Degrees `json:"heading_deg,omitempty" jsonschema:"in place of yaw_deg: from north, 0 to 360, kept as the vehicle turns"`
	gimbalArgs
}

func (a pointGimbalArgs) check() error {
	if a.Yaw != nil && a.Heading != nil {
		return fault.New(fault.BadArguments, "give one of them", "yaw_deg and heading_deg were both given")
	}
	return nil
}

var pointGimbal = command(spec{Name: "point_gimbal", Tier: action.Fly, Idempotent: true, Keywords: "aim tilt pan camera look down up nadir angle mount centre", Offered: withGimbal,
	Description: "Turn the gimbal, and so the camera, to an angle. Returns once it is there. It also ends a point_gimbal_at or a turn_gimbal. The vehicle does not move."},
	func(a pointGimbalArgs) action.Action {
		p := action.PointGimbal{Gimbal: int(a.Gimbal), Pitch: a.Pitch}
		if a.Heading != nil {
			p.Yaw, p.Locked = *a.Heading, true
		} else if a.Yaw != nil {
			p.Yaw = *a.Yaw
		}
		return p
	}, reportGimbal)

var pointGimbalAt = command(spec{Name: "point_gimbal_at", Tier: action.Fly, Idempotent: true, Keywords: "roi region interest look watch camera location coordinates",
	Offered: offeredUnless(func(v gate.View) error { return v.GimbalLacks(true) }),
	Description: "Keep the first gimbal looking at a GPS point as the vehicle moves, until point_gimbal. relative_altitude_m is the point's height above the launch point: 0 for level ground. " +
		"The vehicle neither moves nor turns, so the point may be outside the geofence."},
	func(a state.Point) action.Action { return action.PointGimbalAt{Point: a} }, reportGimbal)

type turnGimbalArgs struct {
	PitchRate float64 `json:"pitch_deg_s,omitempty" jsonschema:"up is positive; at most 90"`
	YawRate   float64 `json:"yaw_deg_s,omitempty" jsonschema:"right is positive; at most 90"`
	Seconds   float64 `json:"duration_s,omitempty" jsonschema:"0.5 to 30"`
	gimbalArgs
}

var turnGimbal = command(spec{Name: "turn_gimbal", Tier: action.Fly, Keywords: "pan tilt sweep slew rate speed camera", Offered: withGimbal,
	Description: "Turn the gimbal at a steady rate for duration_s, after which it stops by itself. Returns as it starts. With no rates, it stops now. For an exact angle, call point_gimbal."},
	func(a turnGimbalArgs) action.Action {
		return action.TurnGimbal{Gimbal: int(a.Gimbal), PitchRate: a.PitchRate, YawRate: a.YawRate, Seconds: a.Seconds}
	}, reportGimbal)

type gimbalControlArgs struct {
	Control string `json:"control" enum:"take,release"`
	gimbalArgs
}

var setGimbalControl = command(spec{Name: "set_gimbal_control", Tier: action.Fly, Idempotent: true, Keywords: "claim owner hand over", Offered: withGimbal,
	Description: "Release the gimbal for others to use, or take it. The other gimbal tools take a free one by themselves. Taking it from someone else needs the operator's approval."},
	func(a gimbalControlArgs) action.Action {
		return action.ControlGimbal{Gimbal: int(a.Gimbal), Take: a.Control == "take"}
	}, reportGimbal)
