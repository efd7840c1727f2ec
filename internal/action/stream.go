package action

import (
	"fmt"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Stream steers with setpoints, which mavgate sends for a bounded time before it holds. Exactly one of its five kinds is set.
type Stream struct {
	Pursuit      *Pursuit `json:"position,omitempty"`
	Velocity     *Steady  `json:"velocity,omitempty"`
	Acceleration *Vector  `json:"acceleration_m_s2,omitempty"`
	Tilt         *Tilt    `json:"attitude,omitempty"`
	Sticks       *Sticks  `json:"sticks,omitempty"`

	// Seconds is how long it lasts. A pursuit of a fixed point ends on arrival, so for that it is the limit.
	Seconds float64 `json:"duration_s"`
	// Heading is nil to keep the present one, or to turn at YawRate, in degrees a second.
	Heading *geo.Degrees `json:"yaw_deg,omitempty"`
	YawRate geo.Degrees  `json:"yaw_rate_deg_s,omitempty"`

	// Handling is read from the autopilot, and Resolved is set, by the gate.
	Handling Handling `json:"-"`
	Resolved bool     `json:"-"`
}

// Pursuit moves a position setpoint to a goal.
type Pursuit struct {
	To state.Point `json:"to"`
	// Offset, if set, gives the place in metres from the launch point, and has it sent in the local frame.
	Offset *Vector `json:"offset_m,omitempty"`
	// Level keeps the present height, whatever To says.
	Level bool `json:"-"`
	// Speed is 0 for the cruise speed.
	Speed geo.Speed `json:"speed_m_s"`
	// FeedsVelocity and FeedsAcceleration add those terms to each setpoint.
	FeedsVelocity     bool `json:"feeds_velocity,omitempty"`
	FeedsAcceleration bool `json:"feeds_acceleration,omitempty"`
	// Quarry, if set, is what the goal keeps station on.
	Quarry *Quarry `json:"target,omitempty"`
}

// Quarry is something that is followed.
type Quarry struct {
	geo.LatLon
	Velocity Vector     `json:"velocity_m_s"`
	Distance geo.Meters `json:"distance_m"`
	// Angle is the station, clockwise from the way that it moves; nil stays on the side where the vehicle is.
	Angle *geo.Degrees `json:"angle_deg,omitempty"`
}

// Steady is a velocity.
type Steady struct {
	Vector
	// Body makes North the way of the nose, and East its right.
	Body bool `json:"body,omitempty"`
}

// Tilt is an attitude or, with Rates, degrees a second.
type Tilt struct {
	Roll  geo.Degrees `json:"roll"`
	Pitch geo.Degrees `json:"pitch"`
	Rates bool        `json:"rates,omitempty"`
	// Thrust, from 0 to 1, is nil to keep the height.
	Thrust *float64 `json:"thrust,omitempty"`
}

// Sticks are a transmitter's, each from -1 to 1.
type Sticks struct {
	Forward float64 `json:"forward"`
	Right   float64 `json:"right"`
	Up      float64 `json:"up"`
	Turn    float64 `json:"turn"`
	// Drifts selects the mode that holds only the height, and not the position.
	Drifts bool `json:"altitude_only,omitempty"`
}

// Loss is what an autopilot does once a stream has stopped.
type Loss int

// The answers to a lost stream. The zero Loss is one that cannot be relied on to keep the vehicle up and in place.
const (
	LossUnsafe Loss = iota
	LossStays
	LossReturns
)

// Handling is how this autopilot takes a stream.
type Handling struct {
	// RunOn is the seconds for which it goes on obeying the last frame.
	RunOn  float64
	OnLoss Loss
	// Mend is the setting that makes it stay.
	Mend string
	// Origin is that of the local frame, if the stream uses it.
	Origin state.Place
	// Wanders is set if it keeps no height while it flies a velocity.
	Wanders bool
	// Hover is the thrust that keeps the height, or 0 where the autopilot does that by itself.
	Hover float64
}

// Name implements Action.
func (a Stream) Name() string {
	switch {
	case a.Sticks != nil:
		return "manual_control"
	case a.Tilt != nil && a.Tilt.Rates:
		return "stream_attitude_rate"
	case a.Tilt != nil:
		return "stream_attitude"
	case a.Acceleration != nil:
		return "stream_acceleration"
	case a.Velocity != nil:
		return "stream_velocity"
	case a.Follows():
		return "follow_target"
	}
	return "stream_position"
}

// Follows reports whether the stream keeps station on a target.
func (a Stream) Follows() bool { return a.Pursuit != nil && a.Pursuit.Quarry != nil }

// Arrives reports whether the stream ends at a point, and not after a time.
func (a Stream) Arrives() bool { return a.Pursuit != nil && a.Pursuit.Quarry == nil }

// Nothing bounds where an attitude or a stick takes the vehicle once the link has gone.
func (a Stream) tier() Tier { return forced(a.Tilt != nil || a.Sticks != nil, Fly) }
func (Stream) steers()      {}

// Summary implements Summarised.
func (a Stream) Summary() string {
	switch t, k := a.Tilt, a.Sticks; {
	case k != nil:
		return fmt.Sprintf("OVERRIDE THE PILOT'S STICKS for %g s: forward %g, right %g, up %g, turn %g", a.Seconds, k.Forward, k.Right, k.Up, k.Turn)
	case t != nil:
		unit, thrust := "°", "keeping the height"
		if t.Rates {
			unit = "°/s"
		}
		if t.Thrust != nil {
			thrust = fmt.Sprintf("at a RAW THRUST of %g", *t.Thrust)
		}
		return fmt.Sprintf("fly WITHOUT POSITION CONTROL for %g s: roll %g%s, pitch %g%s, %s", a.Seconds, t.Roll, unit, t.Pitch, unit, thrust)
	}
	return a.Name()
}

func (a Stream) resolve(s *state.Snapshot, b Bounds) Action {
	here, heading, ok := station(s, b)
	if !ok || !s.Home.Known() {
		return a
	}
	switch a.Resolved = true; {
	case a.Heading != nil:
		a.Heading = new(a.Heading.Wrap360())
	case a.YawRate == 0 && !a.Follows() && (a.Velocity == nil || !a.Velocity.Body):
		a.Heading = &heading // or ArduCopter would turn its nose along the way
	}
	if a.Pursuit == nil {
		return a
	}
	p := *a.Pursuit
	a.Pursuit = &p
	if p.Speed == 0 {
		p.Speed = cruise(s, b)
	}
	if p.Level {
		p.To.Height = here.Height
	}
	if p.Offset != nil {
		p.To.LatLon = p.Offset.From(state.Point{LatLon: s.Home.Value.At}).LatLon
	}
	if q := p.Quarry; q != nil {
		side := q.Bearing(here.LatLon)
		if q.Angle != nil {
			side = q.Velocity.Bearing() + *q.Angle
		}
		p.To.LatLon = q.Along(side, q.Distance, 0)
	}
	return a
}
