package action

import (
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Setpoint is what a stream asks for at one moment. The rules fly a whole stream through these before its first frame leaves.
type Setpoint struct {
	Elapsed float64
	// At is the position setpoint of a pursuit. For any other kind it is where the vehicle is taken to be.
	At       state.Point
	Vel, Acc Vector
	// Level is the height that the velocities so far lead to.
	Level   geo.AboveHome
	Heading geo.Degrees
	// Roll and Pitch are those of a Tilt.
	Roll, Pitch geo.Degrees
	// Arrived is set once a pursuit's setpoint rests on its goal.
	Arrived bool
}

// SetpointStep is the longest time, in seconds, that one step of a stream covers.
const SetpointStep = 0.25

// What a full stick is taken to mean: a little more than either firmware's default.
const (
	stickSpeed             = 13
	stickClimb             = 3
	stickLean  geo.Degrees = 35
	stickTurn  geo.Degrees = 200
)

// Start is the first setpoint, for a vehicle in this state.
func (a Stream) Start(p state.Position, attitude state.Attitude) Setpoint {
	const noise = 0.6 // m/s
	sp := Setpoint{At: state.Point{LatLon: p.At, Height: p.Height}, Level: p.Height, Heading: attitude.Yaw, Roll: attitude.Roll, Pitch: attitude.Pitch}
	if v := VelocityOf(p); v.Flat().Length() > noise {
		sp.Vel = v.Flat()
	}
	return a.demand(sp)
}

// Advance is the setpoint some seconds later.
func (a Stream) Advance(sp Setpoint, seconds float64) Setpoint {
	for left := min(seconds, a.Seconds-sp.Elapsed); left > 0; left -= SetpointStep {
		dt := min(left, SetpointStep)
		if a.Tilt == nil {
			sp.Level = sp.Level.Raised(geo.Meters(sp.Vel.Up * dt))
		}
		if a.Pursuit != nil {
			sp = a.Pursuit.chase(sp, dt)
		} else {
			sp.At, sp.Vel = sp.Vel.Plus(dt/2, sp.Acc).Times(dt).From(sp.At), sp.Vel.Plus(dt, sp.Acc)
		}
		if t := a.Tilt; t != nil && t.Rates {
			sp.Roll, sp.Pitch = sp.Roll+t.Roll*geo.Degrees(dt), sp.Pitch+t.Pitch*geo.Degrees(dt)
		}
		turn := a.YawRate
		if a.Sticks != nil {
			turn = geo.Degrees(a.Sticks.Turn) * stickTurn
		}
		sp.Elapsed, sp.Heading = sp.Elapsed+dt, sp.Heading+turn*geo.Degrees(dt)
		sp = a.demand(sp)
	}
	return sp
}

// Seen puts what telemetry shows in place of what the setpoint only assumed.
func (a Stream) Seen(sp Setpoint, p state.Position, attitude state.Attitude) Setpoint {
	if a.Pursuit != nil {
		return sp
	}
	sp.At, sp.Heading = state.Point{LatLon: p.At, Height: p.Height}, attitude.Yaw
	if a.Tilt != nil || a.Sticks != nil {
		sp.Vel, sp.Roll, sp.Pitch = VelocityOf(p), attitude.Roll, attitude.Pitch
	}
	return a.demand(sp)
}

// demand fills in what does not depend on the steps before.
func (a Stream) demand(sp Setpoint) Setpoint {
	switch k := a.Sticks; {
	case a.Follows():
		q := a.Pursuit.Quarry
		sp.Heading = sp.At.Bearing(q.Velocity.Times(sp.Elapsed).From(state.Point{LatLon: q.LatLon}).LatLon)
	case a.Velocity != nil && a.Velocity.Body:
		sp.Vel = a.Velocity.Turned(sp.Heading)
	case a.Velocity != nil:
		sp.Vel = a.Velocity.Vector
	case a.Acceleration != nil:
		sp.Acc = *a.Acceleration
	case a.Tilt != nil:
		if !a.Tilt.Rates {
			sp.Roll, sp.Pitch = a.Tilt.Roll, a.Tilt.Pitch
		}
		sp.Acc = leaning(sp.Roll, sp.Pitch).Turned(sp.Heading)
	case k != nil && k.Drifts:
		sp.Acc, sp.Vel.Up = leaning(geo.Degrees(k.Right)*stickLean, -geo.Degrees(k.Forward)*stickLean).Turned(sp.Heading), k.Up*stickClimb
	case k != nil:
		sp.Vel = Vector{k.Right * stickSpeed, k.Forward * stickSpeed, k.Up * stickClimb}.Turned(sp.Heading)
	}
	if a.Heading != nil && a.Sticks == nil {
		sp.Heading = *a.Heading
	}
	return sp
}

// leaning is the acceleration, to the right and forward, of a vehicle that keeps its height.
func leaning(roll, pitch geo.Degrees) Vector {
	const gravity = 9.81
	return Vector{East: gravity * math.Tan(roll.Radians()), North: -gravity * math.Tan(pitch.Radians())}
}

// Goal is where the pursuit leads after some seconds.
func (p *Pursuit) Goal(elapsed float64) state.Point {
	if p.Quarry == nil {
		return p.To
	}
	return p.Quarry.Velocity.Times(elapsed).From(p.To)
}

// chase slows down early enough that a stop at any moment ends short of the goal.
func (p *Pursuit) chase(sp Setpoint, dt float64) Setpoint {
	const (
		near             = 0.15     // m
		lag              = 2.0      // s
		climb, sink      = 2.0, 1.2 // m/s
		gathers, loosens = 1.5, 2.5 // m/s²
	)
	goal := p.Goal(sp.Elapsed)
	gap := Between(sp.At, goal)
	if p.Quarry == nil && gap.Length() <= near && sp.Vel.Length() <= 2*near {
		sp.At, sp.Vel, sp.Acc, sp.Arrived = goal, Vector{}, Vector{}, true
		return sp
	}
	want := gap.Times(2 / (math.Sqrt(lag*lag+gap.Length()) + lag))
	want = want.Times(1 / max(want.Up/climb, -want.Up/sink, 1))
	if p.Quarry != nil {
		want = want.Plus(1, p.Quarry.Velocity)
	}
	change, limit := want.AtMost(float64(p.Speed)).Plus(-1, sp.Vel), gathers
	if change.Dot(sp.Vel) < 0 {
		limit = loosens
	}
	change = change.AtMost(limit * dt)
	sp.Vel, sp.Acc = sp.Vel.Plus(1, change), change.Times(1/dt)
	sp.At = sp.Vel.Times(dt).From(sp.At)
	return sp
}
