package tools

import (
	"cmp"
	"context"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var _ = toolset("offboard", streamPosition, streamVelocity, streamAcceleration, streamAttitude, streamAttitudeRate, manualControl, followTarget, getStreamStatus)

const (
	thenHolds = " mavgate checks every setpoint against the limits, stops early if it must, and then holds." + thenWait + " hold ends it."
	// longestWay is the time limit of a stream that ends on arrival.
	longestWay = 300
)

type streamStarted struct {
	Started bool         `json:"stream_started"`
	Seconds *float64     `json:"duration_s" jsonschema:"null if it ends on arrival"`
	Target  *state.Point `json:"target,omitempty"`
	Next    string       `json:"next"`
}

func reportStream(o gate.Outcome, _ *invocation) streamStarted {
	a := o.Action.(action.Stream)
	r := streamStarted{Started: true, Seconds: when(!a.Arrives(), a.Seconds), Next: "not finished: call wait"}
	if p := a.Pursuit; p != nil {
		r.Target = &state.Point{LatLon: geo.LatLon{Lat: geo.Round(p.To.Lat, 7), Lon: geo.Round(p.To.Lon, 7)}, Height: geo.Round(p.To.Height, 2)}
	}
	return r
}

func oneOrOther(one, other string) error {
	return fault.New(fault.BadArguments, "give either "+one+", or "+other, "the arguments do not go together")
}

type streamPositionArgs struct {
	East    *float64      `json:"east_m,omitempty" jsonschema:"from the launch point"`
	North   *float64      `json:"north_m,omitempty"`
	Lat     *geo.Degrees  `json:"latitude_deg,omitempty" jsonschema:"in place of east_m and north_m"`
	Lon     *geo.Degrees  `json:"longitude_deg,omitempty"`
	Height  geo.AboveHome `json:"relative_altitude_m"`
	Heading *geo.Degrees  `json:"yaw_deg,omitempty" jsonschema:"default unchanged"`
	Speed   geo.Speed     `json:"speed_m_s,omitempty" jsonschema:"default the cruise speed"`
	Feed    string        `json:"feed_forward,omitempty" enum:"none,velocity,acceleration" jsonschema:"terms sent with the position; they track more tightly, and need more room from the fence"`
}

func (a streamPositionArgs) check() error {
	if (a.East == nil) != (a.North == nil) || (a.Lat == nil) != (a.Lon == nil) || (a.East == nil) == (a.Lat == nil) {
		return oneOrOther("east_m and north_m", "latitude_deg and longitude_deg")
	}
	return nil
}

var streamPosition = command(spec{Name: "stream_position", Tier: action.Fly, Idempotent: true, Keywords: "offboard guided setpoint ned global trajectory",
	Description: "Fly straight to a point on streamed offboard position setpoints. goto_offset does the same with no stream, and is safer on a poor link." + thenHolds},
	func(a streamPositionArgs) action.Action {
		p := &action.Pursuit{To: state.Point{Height: a.Height}, Speed: a.Speed, FeedsVelocity: a.Feed == "velocity" || a.Feed == "acceleration", FeedsAcceleration: a.Feed == "acceleration"}
		if a.East != nil {
			p.Offset = &action.Vector{East: *a.East, North: *a.North}
		} else if a.Lat != nil {
			p.To.LatLon = geo.LatLon{Lat: *a.Lat, Lon: *a.Lon}
		}
		return action.Stream{Pursuit: p, Seconds: longestWay, Heading: a.Heading}
	}, reportStream)

type streamVelocityArgs struct {
	East    float64      `json:"east_m_s,omitempty"`
	North   float64      `json:"north_m_s,omitempty"`
	Forward float64      `json:"forward_m_s,omitempty" jsonschema:"along the nose, in place of east and north"`
	Right   float64      `json:"right_m_s,omitempty"`
	Up      float64      `json:"up_m_s,omitempty" jsonschema:"-1.5 to 3"`
	Heading *geo.Degrees `json:"yaw_deg,omitempty" jsonschema:"default unchanged"`
	YawRate geo.Degrees  `json:"yaw_rate_deg_s,omitempty" jsonschema:"clockwise, up to 45; with forward_m_s it flies an arc"`
	Seconds float64      `json:"duration_s" jsonschema:"at most 60"`
}

func (a streamVelocityArgs) body() bool { return a.Forward != 0 || a.Right != 0 }

func (a streamVelocityArgs) check() error {
	switch {
	case a.body() && (a.East != 0 || a.North != 0 || a.Heading != nil):
		return oneOrOther("east_m_s, north_m_s and yaw_deg", "forward_m_s and right_m_s")
	case a.Heading != nil && a.YawRate != 0:
		return oneOrOther("yaw_deg", "yaw_rate_deg_s")
	}
	return nil
}

var streamVelocity = command(spec{Name: "stream_velocity", Tier: action.Fly, Keywords: "offboard guided setpoint ned body speed spin arc",
	Description: "Fly at a velocity for duration_s on streamed offboard setpoints, by the compass or from the nose. A new call replaces it without a stop. " +
		"For a straight line, move_velocity is safer." + thenHolds},
	func(a streamVelocityArgs) action.Action {
		v := action.Vector{East: a.East + a.Right, North: a.North + a.Forward, Up: a.Up}
		return action.Stream{Velocity: &action.Steady{Vector: v, Body: a.body()}, Seconds: a.Seconds, Heading: a.Heading, YawRate: a.YawRate}
	}, reportStream)

type streamAccelerationArgs struct {
	East    float64 `json:"east_m_s2,omitempty"`
	North   float64 `json:"north_m_s2,omitempty"`
	Up      float64 `json:"up_m_s2,omitempty"`
	Seconds float64 `json:"duration_s" jsonschema:"at most 60"`
}

var streamAcceleration = command(spec{Name: "stream_acceleration", Tier: action.Fly, Keywords: "offboard guided setpoint ned accelerate",
	Description: "Accelerate from the present velocity for duration_s on streamed offboard setpoints: up to 3 m/s² across and 1 m/s² up or down." + thenHolds},
	func(a streamAccelerationArgs) action.Action {
		return action.Stream{Acceleration: &action.Vector{East: a.East, North: a.North, Up: a.Up}, Seconds: a.Seconds}
	}, reportStream)

type streamAttitudeArgs struct {
	Roll    geo.Degrees  `json:"roll_deg,omitempty" jsonschema:"positive leans right"`
	Pitch   geo.Degrees  `json:"pitch_deg,omitempty" jsonschema:"negative lowers the nose and flies forward"`
	Heading *geo.Degrees `json:"yaw_deg,omitempty" jsonschema:"default unchanged"`
	Thrust  *float64     `json:"thrust,omitempty" jsonschema:"raw, 0.1 to 0.9; leave it out to keep the height"`
	Seconds float64      `json:"duration_s" jsonschema:"at most 10"`
}

var streamAttitude = command(spec{Name: "stream_attitude", Tier: action.Critical, Keywords: "offboard guided setpoint tilt lean angle throttle",
	Description: "Lean by up to 30 degrees for duration_s on streamed offboard attitude setpoints, with no position control. Needs the operator's approval." + thenHolds},
	func(a streamAttitudeArgs) action.Action {
		return action.Stream{Tilt: &action.Tilt{Roll: a.Roll, Pitch: a.Pitch, Thrust: a.Thrust}, Seconds: a.Seconds, Heading: a.Heading}
	}, reportStream)

type streamRateArgs struct {
	Roll    geo.Degrees `json:"roll_rate_deg_s,omitempty"`
	Pitch   geo.Degrees `json:"pitch_rate_deg_s,omitempty"`
	Yaw     geo.Degrees `json:"yaw_rate_deg_s,omitempty" jsonschema:"clockwise, up to 45"`
	Thrust  *float64    `json:"thrust,omitempty" jsonschema:"raw, 0.1 to 0.9; leave it out to keep the height"`
	Seconds float64     `json:"duration_s" jsonschema:"at most 10"`
}

var streamAttitudeRate = command(spec{Name: "stream_attitude_rate", Tier: action.Critical, Keywords: "offboard guided setpoint body angular velocity",
	Description: "Rotate at body rates for duration_s on streamed offboard setpoints, to a lean of at most 30 degrees, with no position control. Needs the operator's approval." + thenHolds},
	func(a streamRateArgs) action.Action {
		return action.Stream{Tilt: &action.Tilt{Roll: a.Roll, Pitch: a.Pitch, Rates: true, Thrust: a.Thrust}, Seconds: a.Seconds, YawRate: a.Yaw}
	}, reportStream)

type manualControlArgs struct {
	Forward float64 `json:"forward,omitempty"`
	Right   float64 `json:"right,omitempty"`
	Up      float64 `json:"up,omitempty" jsonschema:"0 keeps the height"`
	Turn    float64 `json:"turn,omitempty" jsonschema:"positive is clockwise"`
	Control string  `json:"control,omitempty" enum:"position,altitude" jsonschema:"default position; altitude drifts with the wind"`
	Seconds float64 `json:"duration_s" jsonschema:"at most 30"`
}

var manualControl = command(spec{Name: "manual_control", Tier: action.Critical, Keywords: "joystick gamepad stick rc override posctl altctl loiter",
	Description: "Hold the pilot's sticks, each from -1 to 1, for duration_s in position or altitude control. It overrides a real transmitter, so it needs the operator's approval; " +
		"stream_velocity moves the same way without one." + thenHolds},
	func(a manualControlArgs) action.Action {
		return action.Stream{Sticks: &action.Sticks{Forward: a.Forward, Right: a.Right, Up: a.Up, Turn: a.Turn, Drifts: a.Control == "altitude"}, Seconds: a.Seconds}
	}, reportStream)

type followArgs struct {
	geo.LatLon
	East     float64        `json:"east_m_s,omitempty" jsonschema:"the target's velocity, by which it is taken to move on"`
	North    float64        `json:"north_m_s,omitempty"`
	Height   *geo.AboveHome `json:"relative_altitude_m,omitempty" jsonschema:"at least 4; default unchanged"`
	Distance *geo.Meters    `json:"distance_m,omitempty" jsonschema:"default 8"`
	Angle    *geo.Degrees   `json:"angle_deg,omitempty" jsonschema:"the station, clockwise from the target's course (north if it stands): 180 is behind; default the side that the vehicle is on"`
	Speed    geo.Speed      `json:"speed_m_s,omitempty" jsonschema:"the vehicle's fastest; default the cruise speed"`
	Seconds  *float64       `json:"duration_s,omitempty" jsonschema:"default 20, at most 60"`
}

var followTarget = command(spec{Name: "follow_target", Tier: action.Fly, Keywords: "follow me track chase escort person car moving",
	Description: "Follow-me: keep station on a target at a GPS point, facing it, for duration_s. Call it again with each new position of the target, which renews the time." + thenHolds},
	func(a followArgs) action.Action {
		q := &action.Quarry{LatLon: a.LatLon, Velocity: action.Vector{East: a.East, North: a.North}, Distance: *cmp.Or(a.Distance, new(geo.Meters(8))), Angle: a.Angle}
		p := &action.Pursuit{Quarry: q, Speed: a.Speed, Level: a.Height == nil, To: state.Point{Height: *cmp.Or(a.Height, new(geo.AboveHome))}}
		return action.Stream{Pursuit: p, Seconds: *cmp.Or(a.Seconds, new(20.0))}
	}, reportStream)

type streamStatus struct {
	Active bool           `json:"active"`
	Of     *string        `json:"of" jsonschema:"the tool that began the latest stream"`
	Stream *action.Stream `json:"stream" jsonschema:"its setpoints; for follow_target, the target's last location and the station"`
}

var getStreamStatus = query(spec{Name: "get_stream_status", Keywords: "offboard follow me active config last location",
	Description: "Whether a stream of setpoints (offboard, manual control, follow-me) is steering now, and what the latest one asked for. wait tells how it ended."},
	func(_ context.Context, c *invocation, _ none) (streamStatus, error) {
		a, active, ok := c.view.Stream()
		return streamStatus{Active: active, Of: when(ok, a.Name()), Stream: when(ok, a)}, nil
	})
