package action

import (
	"fmt"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// FeedFormat is the message that carries a position measured from outside.
type FeedFormat string

// The formats.
const (
	FeedVision   FeedFormat = "vision"
	FeedMocap    FeedFormat = "mocap"
	FeedOdometry FeedFormat = "odometry"
)

type (
	// SetOrigin puts the local frame of a vehicle with no GPS on the globe.
	SetOrigin struct {
		geo.LatLon
		AMSL geo.AMSL `json:"absolute_altitude_m,omitempty" jsonschema:"default 0, which PX4 needs"`
	}
	// GotoLocal is a Goto measured in the autopilot's local frame.
	GotoLocal struct {
		To      Vector
		Heading *geo.Degrees
		// Origin is read by the gate.
		Origin *state.Place `json:"-"`
	}
	// OpenFeed lets its caller tell the autopilot where the vehicle is, for a time.
	OpenFeed struct {
		Format  FeedFormat `json:"format"`
		Seconds float64    `json:"duration_s"`
	}
)

// Sample is one measurement of an open feed, in the local frame.
type Sample struct {
	Position Vector
	Attitude state.Attitude
	Velocity *Vector
}

// Name implements Action.
func (SetOrigin) Name() string { return "set_origin" }

// Name implements Action.
func (GotoLocal) Name() string { return "goto_local" }

// Name implements Action.
func (OpenFeed) Name() string { return "open_position_feed" }

func (SetOrigin) tier() Tier { return Configure }
func (SetOrigin) grounded()  {}
func (GotoLocal) tier() Tier { return Fly }
func (GotoLocal) steers()    {}
func (OpenFeed) tier() Tier  { return Critical }

// Summary implements Summarised.
func (a SetOrigin) Summary() string {
	return fmt.Sprintf("take the local frame's origin to be at %s, %g m above sea level, which DECIDES WHERE THE FENCE LIES", a.LatLon, a.AMSL)
}

// Summary implements Summarised.
func (a OpenFeed) Summary() string {
	return fmt.Sprintf("let this caller TELL THE AUTOPILOT WHERE IT IS for %g s (false positions can take it through any fence)", a.Seconds)
}

func (a GotoLocal) resolve(s *state.Snapshot, b Bounds) Action {
	p, located := s.Pose()
	if !located || a.Origin == nil {
		return a
	}
	to := a.To.From(state.Point{LatLon: a.Origin.At, Height: a.Origin.AMSL.AboveHome(p.HomeAMSL())})
	return Resolve(Goto{To: to, Heading: a.Heading, As: a.Name()}, s, b)
}
