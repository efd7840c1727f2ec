package safety

import (
	"fmt"
	"math"

	"mavgate/internal/action"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Any frame of a stream may be the last to arrive. So each is judged by where the vehicle comes to rest
// if the autopilot obeys it until its own time-out, and only then brakes.

const (
	// streamBlind is the age, in seconds, of a position that a stream may not go on by.
	streamBlind = 2.0
	// usualAge is the age that a stream is planned for, so that one which is allowed is not cut short by a lost report.
	usualAge = 0.6
	// inTransit is the seconds that a frame and a report spend on the link.
	inTransit = 0.3

	// What the estimate may show beyond a limit that the setpoints keep to.
	speedSlack  geo.Speed  = 1
	heightSlack geo.Meters = 1.5
	climbNoise             = 0.5
)

// levelling is how a climb or a descent ends: ArduCopter's default vertical acceleration is 1 m/s².
var levelling = brakes{seconds: 0.7, deceleration: 1}

// overrun is one moment of a stream.
type overrun struct {
	action.Stream
	setpoint action.Setpoint
	vehicle  state.Position
	age      float64
	limits   Limits
	fence    *fence.Fence
	margin   geo.Meters
}

// obeyed is how long the setpoint's velocity may go on, and the acceleration meanwhile. A bare position ends by itself.
func (o overrun) obeyed() (seconds float64, acceleration action.Vector) {
	switch p := o.Pursuit; {
	case p == nil:
		return o.Handling.RunOn + o.age + inTransit, o.setpoint.Acc
	case p.FeedsAcceleration:
		return o.Handling.RunOn, o.setpoint.Acc
	case p.FeedsVelocity:
		return o.Handling.RunOn, action.Vector{}
	}
	return 0, action.Vector{}
}

// rests are where it ends with the acceleration and without it.
func (o overrun) rests() (ends [2]state.Point) {
	seconds, acceleration := o.obeyed()
	for i, acc := range []action.Vector{acceleration, {}} {
		v := o.setpoint.Vel.Plus(seconds, acc)
		way := o.setpoint.Vel.Plus(seconds/2, acc).Times(seconds)
		if speed := v.Flat().Length(); speed > 0 {
			way = way.Plus(float64(planned.distance(geo.Speed(speed)))/speed, v.Flat())
		}
		way.Up += float64(levelling.distance(geo.Speed(v.Up)))
		ends[i] = way.From(o.setpoint.At)
	}
	return ends
}

func overSpeed(o overrun) *refusal {
	const rounding = 1e-6
	seconds, acc := o.obeyed()
	limit := o.limits.MaxSpeed
	fastest := geo.Speed(o.setpoint.Vel.Plus(seconds, acc).Flat().Length())
	if o.Pursuit != nil {
		fastest = max(fastest, o.Pursuit.Speed)
	}
	if v := o.vehicle.GroundSpeed(); v > limit+speedSlack {
		fastest = max(fastest, v)
	}
	if fastest <= limit+rounding {
		return nil
	}
	return refuse("ask for less, or for a shorter time", "the vehicle could reach %.1f m/s, above the limit of %g m/s", fastest, limit)
}

func outOfBand(o overrun) *refusal {
	l, here := o.limits, o.vehicle.Height
	band := func(h geo.AboveHome) *refusal {
		return refuse("ask for less, or for a shorter time; goto_offset may go right to the limits",
			"the vehicle could reach a height of %.1f m, outside the allowed %g to %g m", h, l.MinAltitude, l.MaxAltitude)
	}
	if p := o.Pursuit; p != nil && !(p.To.Height >= l.MinAltitude && p.To.Height <= l.MaxAltitude) {
		return band(p.To.Height)
	}
	level := here
	if seconds, _ := o.obeyed(); seconds > 0 {
		for _, end := range o.rests() {
			// From just outside the band it may fly level, and towards the band.
			if from := o.setpoint.At.Height; !(end.Height <= max(l.MaxAltitude, from) && end.Height >= min(l.MinAltitude, from)) {
				return band(end.Height)
			}
		}
		up := float64(o.vehicle.Up)
		level = here.Raised(levelling.distance(geo.Speed(math.Copysign(max(math.Abs(up)-climbNoise, 0), up))))
	}
	lowest := max(l.MinAltitude.Raised(-heightSlack), l.MinAltitude/2)
	rises := o.setpoint.Vel.Up > 0 && o.setpoint.Vel.Flat().Length() < float64(MinSpeed)
	if level.Over(l.MaxAltitude) > heightSlack && o.setpoint.Vel.Up >= 0 || level < lowest && !rises {
		return band(level)
	}
	return nil
}

func overFence(o overrun) *refusal {
	late := planned
	late.seconds += o.age
	from := o.vehicle.At
	for _, end := range o.rests() {
		// The motion that the vehicle has now carries it on, or wide of the way that it is told.
		drift := late.stop(o.vehicle, &end.LatLon)
		breach, bad := o.fence.CheckEscape(from, end.LatLon, o.margin)
		if !bad {
			breach, bad = checkTurn(o.fence, from, drift, end.LatLon, o.limits.Margin/2)
		}
		if bad {
			return refuse("ask for less speed or a shorter time, or keep further from the fence; goto_offset and move_velocity may go nearer",
				"with the %.0f m that it may need to stop, the vehicle could get %s", from.Distance(end.LatLon), against(breach.Zone, breach.Clearance))
		}
	}
	return nil
}

// streamRule flies the whole stream ahead, as if the vehicle kept to it exactly.
func streamRule(id, refuses string, check func(overrun) *refusal) Rule {
	return Rule{ID: id, Refuses: refuses, check: func(in Input) *refusal {
		a, ok := in.Action.(action.Stream)
		p, located := in.State.Pose()
		if !ok || !located || in.State.Anchor == nil || !(a.Seconds <= longestPursuit) {
			return nil // other rules refuse
		}
		o := overrun{Stream: a, vehicle: p, age: usualAge, limits: in.Limits, fence: in.Limits.Fence(*in.State.Anchor)}
		// A vehicle that hovers just within the margin may still turn, climb, and fly inwards.
		const rounding = 0.001
		clearance, _ := o.fence.Clearance(p.At)
		o.margin = min(max(clearance-rounding, in.Limits.Margin/2), in.Limits.Margin)
		for o.setpoint = a.Start(p, in.State.Attitude.Value); ; {
			if r := check(o); r != nil {
				r.cause = fmt.Sprintf("after %.1f s, %s", o.setpoint.Elapsed, r.cause)
				return r
			}
			if o.setpoint.Arrived || o.setpoint.Elapsed >= a.Seconds {
				return nil
			}
			sp := a.Advance(o.setpoint, action.SetpointStep)
			o.setpoint, o.vehicle.At, o.vehicle.Height = sp, sp.At.LatLon, sp.At.Height
			o.vehicle.East, o.vehicle.North, o.vehicle.Up = geo.Speed(sp.Vel.East), geo.Speed(sp.Vel.North), geo.Speed(sp.Vel.Up)
		}
	}}
}

// CheckFrame judges one setpoint of a running stream by the latest state. It says why the stream must stop,
// or else gives "" and the furthest that this setpoint can take the vehicle.
func CheckFrame(a action.Stream, sp action.Setpoint, s *state.Snapshot, l Limits) (problem string, reach geo.LatLon) {
	p, located := s.Pose()
	age := s.Now.Sub(s.Position.At).Seconds()
	switch {
	case s.Commander() != state.Agents:
		return "the " + string(s.Commander()) + " has the aircraft", reach
	case !located || s.Anchor == nil || age > streamBlind || s.Now.Sub(s.Attitude.At).Seconds() > streamBlind:
		return "no trusted position and heading came for " + fmt.Sprint(streamBlind) + " s", reach
	case a.Tilt != nil && geo.Hypot(s.Attitude.Value.Roll, s.Attitude.Value.Pitch) > steepest*3/2:
		return "the vehicle leant too far", reach
	}
	o := overrun{Stream: a, setpoint: sp, vehicle: p, age: age, limits: l, fence: l.Fence(*s.Anchor), margin: l.Margin / 2}
	for _, check := range []func(overrun) *refusal{overSpeed, outOfBand, overFence} {
		if r := check(o); r != nil {
			return r.cause, reach
		}
	}
	return "", o.rests()[0].LatLon
}

func lastSetpoint(a action.Stream, s *state.Snapshot) action.Setpoint {
	return a.Advance(a.Start(s.Position.Value, s.Attitude.Value), a.Seconds)
}
