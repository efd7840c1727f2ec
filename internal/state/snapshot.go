// Package state is what is known of a vehicle at one moment.
package state

import (
	"time"

	"mavgate/internal/geo"
)

// StaleAfter is how long, in host time, a report counts as true. A vehicle silent for as long is disconnected.
const StaleAfter = 4 * time.Second

// Reading is a reported value and the host time at which it came. The zero Reading was never reported.
type Reading[T any] struct {
	Value T
	At    time.Time
}

// Read makes a Reading.
func Read[T any](v T, at time.Time) Reading[T] { return Reading[T]{Value: v, At: at} }

// Known reports whether the value was ever reported.
func (r Reading[T]) Known() bool { return !r.At.IsZero() }

// Fresh gives the value if it is recent enough to act on.
func (r Reading[T]) Fresh(now time.Time) (T, bool) {
	if !r.Known() || now.Sub(r.At) > StaleAfter {
		var none T
		return none, false
	}
	return r.Value, true
}

// Since reports whether the value came at or after t.
func (r Reading[T]) Since(t time.Time) bool { return r.Known() && !r.At.Before(t) }

// Snapshot is immutable: its slices and pointers are replaced, never written to.
type Snapshot struct {
	// ID is the vehicle's name.
	ID string
	// Now is the host time at which the snapshot was taken; readings age against it.
	Now time.Time
	// Clock is the vehicle's own time. It never goes back, even over a reboot, and runs fast in a fast simulator.
	Clock time.Duration
	// Underway is how long the vehicle has been moving over the ground, by its own clock.
	Underway time.Duration
	// Uptime is the autopilot's time since it booted.
	Uptime time.Duration
	// Boots counts the reboots seen.
	Boots int

	Link     Link
	Identity Identity
	Settings Settings

	Heartbeat Reading[Heartbeat]
	Position  Reading[Position]
	Attitude  Reading[Attitude]
	Landed    Reading[Landed]
	Battery   Reading[Battery]
	// Drain is the charge that flight was last measured to take, in percent a second, or 0.
	Drain  float64
	GPS    Reading[GPS]
	Health Reading[Health]
	// Estimator is whether the autopilot trusts its own position on the globe.
	Estimator Reading[bool]
	// Home is the autopilot's launch point. It moves at every arming, and does not go stale.
	Home Reading[Place]
	// Target is the place that the autopilot says it is flying to.
	Target   Reading[Place]
	Progress Reading[Progress]
	// Stored stands for the mission that the autopilot says it holds, and changes when it does.
	Stored Listing
	// Reached is the last mission item that the autopilot announced, in its own numbering.
	Reached Reading[int]
	// Texts are the vehicle's latest messages, oldest first.
	Texts []Text
	// MidText is set while the latest text lacks its last chunk.
	MidText bool

	People   People
	Airspace Airspace

	// Anchor is the centre of the geofence, or nil before there is a position.
	Anchor *geo.LatLon
	Arming Arming
	Owner  Ownership
	// Stopped is the operator's lock on agents. Unlike an Owner, it outlasts disarming.
	Stopped bool
	// Speed is the speed that a caller chose for later motion, or 0.
	Speed geo.Speed
	// Pending names a command that has been taken on and has not finished being sent.
	Pending string
	Order   Order
	Mission Mission
	// Alerts are the latest things that every caller must be told, oldest first.
	Alerts []Alert
}

// Connected reports whether the autopilot was heard in the last few seconds.
func (s *Snapshot) Connected() bool {
	return s.Identity.Known() && s.Now.Sub(s.Link.LastHeard) <= StaleAfter
}

// Armed reports whether the motors are armed, and whether that is known.
func (s *Snapshot) Armed() (armed, known bool) {
	hb, ok := s.Heartbeat.Fresh(s.Now)
	return hb.Armed, ok
}

// Disarmed reports whether the vehicle is known to be disarmed.
func (s *Snapshot) Disarmed() bool {
	armed, known := s.Armed()
	return known && !armed
}

// InAir reports whether the vehicle is off the ground, and whether that is known.
func (s *Snapshot) InAir() (inAir, known bool) {
	landed, ok := s.Landed.Fresh(s.Now)
	return ok && landed != OnGround, ok
}

// OnGround reports whether the vehicle is known to be on the ground.
func (s *Snapshot) OnGround() bool {
	inAir, known := s.InAir()
	return known && !inAir
}

// Flying reports whether the vehicle is known to be armed and in the air.
func (s *Snapshot) Flying() bool {
	armed, _ := s.Armed()
	inAir, _ := s.InAir()
	return armed && inAir
}

// Mode is the flight mode. ArduCopter takes off, and mavgate leads a return round a zone, in the mode that hovers, so those words come from the order.
func (s *Snapshot) Mode() (Mode, bool) {
	hb, ok := s.Heartbeat.Fresh(s.Now)
	switch {
	case hb.Armed && s.Streaming() && !hb.Mode.Descends():
		hb.Mode.Word = Offboard
	case hb.Armed && hb.Mode.Word == InMission && s.Order.Landing && s.Order.Status == Running:
		hb.Mode.Word = Land
	case !hb.Armed || hb.Mode.Word != Hold:
	case s.Climbing():
		hb.Mode.Word = Takeoff
	case s.Returning():
		hb.Mode.Word = Return
	}
	return hb.Mode, ok
}

// Climbing reports whether a take-off of ours is still under way.
func (s *Snapshot) Climbing() bool { return s.Order.TakingOff && s.Order.Status == Running }

// Streaming reports whether a stream of setpoints of ours is under way.
func (s *Snapshot) Streaming() bool { return s.Order.Streams && s.Order.Status == Running }

// Returning reports whether a return of ours is under way.
func (s *Snapshot) Returning() bool { return s.Order.Returning && s.Order.Status == Running }

// Commander is the highest owner that has the aircraft.
func (s *Snapshot) Commander() Owner {
	if s.Owner.By == Agents && s.Stopped {
		return Operator
	}
	return s.Owner.By
}

// Fix is the position if it is good enough to show. ArduCopter goes on sending its last one after losing it.
func (s *Snapshot) Fix() (Position, bool) {
	p, ok := s.Position.Fresh(s.Now)
	if !ok || !p.Located {
		return Position{}, false
	}
	if gps, _ := s.GPS.Fresh(s.Now); s.estimatorLost() && gps.Fix < Fix3D {
		return Position{}, false
	}
	return p, true
}

// Pose is the position if it is good enough to fly by.
func (s *Snapshot) Pose() (Position, bool) {
	p, ok := s.Fix()
	if !ok || s.estimatorLost() || !p.HeightKnown {
		return Position{}, false
	}
	return p, true
}

// PositionLost reports that the vehicle has no position, as opposed to our not hearing of it. Either the autopilot says so,
// or, as PX4 does, it has stopped sending one for longer than loss explains while its attitude still comes.
func (s *Snapshot) PositionLost() bool {
	const unexplained = 3 * StaleAfter
	trusted, reported := s.Estimator.Fresh(s.Now)
	if p, sent := s.Position.Fresh(s.Now); reported && !trusted || sent && !p.Located {
		return true
	}
	return !reported && s.Now.Sub(s.Attitude.At) < time.Second && s.Now.Sub(s.Position.At) > unexplained && s.Now.Sub(s.Link.Found) > unexplained
}

// The last word counts even when it is old: silence does not mend an estimator.
func (s *Snapshot) estimatorLost() bool { return s.Estimator.Known() && !s.Estimator.Value }
