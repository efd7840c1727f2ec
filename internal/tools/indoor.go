package tools

import (
	"cmp"
	"context"
	"reflect"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var _ = toolset("indoor", getLocalPosition, setOrigin, gotoLocal, openPositionFeed, feedPosition)

type localPoint struct {
	East  float64 `json:"east_m"`
	North float64 `json:"north_m"`
	Up    float64 `json:"up_m"`
}

type localPosition struct {
	localPoint
	EastSpeed  float64 `json:"east_m_s"`
	NorthSpeed float64 `json:"north_m_s"`
	UpSpeed    float64 `json:"up_m_s"`
	Next       string  `json:"next,omitempty"`
}

var getLocalPosition = query(spec{Name: "get_local_position", Keywords: "indoor without gps optical flow ned frame",
	Description: "Position and velocity in the autopilot's local frame, in metres from its origin: where it was switched on, or a motion capture system's zero. Needs no GPS."},
	func(ctx context.Context, c *invocation, _ none) (localPosition, error) {
		l, err := c.view.Local(ctx)
		p, v := l.Position, l.Velocity
		r := localPosition{localPoint: localPoint{geo.Round(p.East, 2), geo.Round(p.North, 2), geo.Round(p.Up, 2)},
			EastSpeed: geo.Round(v.East, 2), NorthSpeed: geo.Round(v.North, 2), UpSpeed: geo.Round(v.Up, 2)}
		if s := c.view.Snapshot(); !s.Home.Known() {
			r.Next = "to fly without GPS, call set_origin first"
		}
		return r, err
	})

type setOriginArgs struct {
	action.SetOrigin
	Token string `json:"confirmation_token,omitempty"`
}

type originSet struct {
	Origin action.SetOrigin `json:"origin"`
	Next   string           `json:"next"`
}

var setOrigin = command(spec{Name: "set_origin", Tier: action.Configure, Idempotent: true, Keywords: "indoor without gps global ekf optical flow",
	Description: "Give a disarmed vehicle with no GPS the place of its local frame's origin, once after each boot. Takeoff, move, goto_offset and the fence then work as outdoors. " +
		"Use the site's real coordinates, which the compass depends on; with a fence in local metres, those in its zones' names. The first call returns a confirmation_token: repeat the call with it."},
	func(a setOriginArgs) action.Action { return a.SetOrigin },
	func(o gate.Outcome, _ *invocation) originSet {
		return originSet{Origin: o.Action.(action.SetOrigin), Next: "call get_health to see when it is ready"}
	})

type gotoLocalArgs struct {
	localPoint
	Heading *geo.Degrees `json:"yaw_deg,omitempty" jsonschema:"heading; default unchanged"`
}

var gotoLocal = command(spec{Name: "goto_local", Tier: action.Fly, Idempotent: true, Keywords: "indoor without gps room ned frame",
	Description: "Fly straight to a point in the frame of get_local_position, whose origin does not move with the launch point, and hover." + thenWait},
	func(a gotoLocalArgs) action.Action {
		return action.GotoLocal{To: action.Vector(a.localPoint), Heading: a.Heading}
	}, reportGoto)

type openFeedArgs struct {
	Format  action.FeedFormat `json:"format,omitempty" enum:"vision,mocap,odometry" jsonschema:"default vision; mocap is for ArduCopter only; odometry needs velocities"`
	Seconds float64           `json:"duration_s" jsonschema:"at most 3600; make it outlast the flight"`
}

type feedOpened struct {
	Seconds float64 `json:"seconds_left"`
}

var openPositionFeed = command(spec{Name: "open_position_feed", Tier: action.Critical, Keywords: "indoor without gps mocap motion capture vision vio odometry external navigation",
	Description: "Let this caller give the autopilot its position, from motion capture or visual odometry, with feed_position. " +
		"False positions can take the vehicle anywhere, so it needs the operator's approval. The operator's stop closes it."},
	func(a openFeedArgs) action.Action {
		return action.OpenFeed{Format: cmp.Or(a.Format, action.FeedVision), Seconds: a.Seconds}
	},
	func(o gate.Outcome, _ *invocation) feedOpened { return feedOpened{o.Action.(action.OpenFeed).Seconds} })

type feedArgs struct {
	localPoint
	Roll       geo.Degrees `json:"roll_deg"`
	Pitch      geo.Degrees `json:"pitch_deg"`
	Yaw        geo.Degrees `json:"yaw_deg"`
	EastSpeed  *float64    `json:"east_m_s,omitempty"`
	NorthSpeed *float64    `json:"north_m_s,omitempty"`
	UpSpeed    *float64    `json:"up_m_s,omitempty"`
}

func (a feedArgs) sample() (action.Sample, error) {
	const farthest, fastest = 10000, 100
	s := action.Sample{Position: action.Vector(a.localPoint), Attitude: state.Attitude{Roll: a.Roll, Pitch: a.Pitch, Yaw: a.Yaw}}
	if a.EastSpeed != nil && a.NorthSpeed != nil && a.UpSpeed != nil {
		s.Velocity = &action.Vector{East: *a.EastSpeed, North: *a.NorthSpeed, Up: *a.UpSpeed}
	} else if cmp.Or(a.EastSpeed, a.NorthSpeed, a.UpSpeed) != nil {
		return s, fault.New(fault.BadArguments, "give east_m_s, north_m_s and up_m_s, or none of them", "the velocity is incomplete")
	}
	if s.Position.Length() > farthest || s.Velocity != nil && s.Velocity.Length() > fastest || geo.Abs(a.Roll) > 180 || geo.Abs(a.Pitch) > 90 || geo.Abs(a.Yaw) > 360 {
		return s, fault.New(fault.BadArguments, "give metres within 10 km of the origin, at most 100 m/s, and angles in degrees", "the sample is out of range")
	}
	return s, nil
}

// A sample is part of the action that opened its feed, and is no command: it neither queues nor uses up the caller's commands.
var feedPosition = &tool{args: reflect.TypeFor[feedArgs](), result: reflect.TypeFor[feedOpened](),
	spec: spec{Name: "feed_position", Unattended: true, Tier: action.Fly, Keywords: "indoor without gps mocap motion capture vision vio odometry estimate",
		Description: "Send one measured pose in the local frame, on a feed that open_position_feed opened. It is for a tracker's program, which must call it 10 to 50 times a second: " +
			"nothing is repeated, and a value must never be made up. get_local_position shows whether the autopilot follows."},
	run: func(_ context.Context, c *invocation) (any, error) {
		args, err := decode[feedArgs](c.Arguments)
		var sample action.Sample
		if err == nil {
			sample, err = args.sample()
		}
		if err != nil {
			c.catalog.gate.Refused(c.request(), err)
			return nil, err
		}
		left, err := c.catalog.gate.Feed(c.request(), sample)
		return feedOpened{geo.Round(left.Seconds(), 0)}, err
	}}
