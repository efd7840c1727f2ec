package autopilot

import (
	"math"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// The groups of POSITION_TARGET_TYPEMASK. A set bit means "ignore".
const (
	noPosition     = 0b111
	noVelocity     = 0b111 << 3
	noAcceleration = 0b111 << 6
	noYaw          = mav.POSITION_TARGET_TYPEMASK_YAW_IGNORE
	noYawRate      = mav.POSITION_TARGET_TYPEMASK_YAW_RATE_IGNORE
)

// Framer words a stream's setpoints, in the forms that both firmwares read alike.
type Framer struct {
	action.Stream
	To mavlink.Address
	// Home is the height that the stream's heights count from.
	Home geo.AMSL
}

// Frame is the message for a setpoint, for a vehicle in this state.
func (f Framer) Frame(sp action.Setpoint, p state.Position) mav.Message {
	// The climb, in m/s, that brings it back to its height within about a second.
	const mostMending = 0.6
	mending := min(max(float64(sp.Level.Over(p.Height)), -mostMending), mostMending)
	switch k := f.Sticks; {
	case k != nil:
		return f.sticks(*k)
	case f.Tilt != nil:
		return f.attitude(sp, float64(p.Up)-mending)
	}
	m := f.local(noPosition | noAcceleration)
	if f.Heading != nil || f.Follows() {
		m.TypeMask, m.Yaw = m.TypeMask&^noYaw|noYawRate, float32(sp.Heading.Wrap180().Radians())
	} else {
		m.YawRate = float32(f.YawRate.Radians())
	}
	switch {
	case f.Pursuit != nil:
		return f.position(m, sp)
	case f.Acceleration != nil:
		// PX4 flies a bare acceleration with no feedback, so that wind and drag undo it. The velocity that it leads to goes with it.
		m.TypeMask &^= noAcceleration
		m.Afx, m.Afy, m.Afz = northEastDown(sp.Acc)
	case f.Velocity.Body:
		m.CoordinateFrame, sp.Vel = mav.MAV_FRAME_BODY_NED, f.Velocity.Vector
	}
	if f.Handling.Wanders {
		sp.Vel.Up += mending
	}
	m.Vx, m.Vy, m.Vz = northEastDown(sp.Vel)
	return m
}

// Still is the message that stops the vehicle without leaving the stream's mode.
func (f Framer) Still() mav.Message {
	if f.Sticks != nil {
		return f.sticks(action.Sticks{})
	}
	return f.local(noPosition | noAcceleration)
}

// Release gives ArduCopter's sticks back to the transmitter.
func (f Framer) Release() mav.Message {
	const none = math.MaxInt16
	return &mav.ManualControl{Target: f.To.System, X: none, Y: none, Z: none, R: none}
}

func (f Framer) local(ignore uint16) *mav.SetPositionTargetLocalNed {
	return &mav.SetPositionTargetLocalNed{TargetSystem: f.To.System, TargetComponent: f.To.Component,
		CoordinateFrame: mav.MAV_FRAME_LOCAL_NED, TypeMask: ignore | noYaw}
}

func northEastDown(v action.Vector) (x, y, z float32) {
	return float32(v.North), float32(v.East), float32(-v.Up)
}

func (f Framer) position(m *mav.SetPositionTargetLocalNed, sp action.Setpoint) mav.Message {
	m.TypeMask = m.TypeMask&^noPosition | noVelocity
	if f.Pursuit.FeedsVelocity {
		m.TypeMask &^= noVelocity
		m.Vx, m.Vy, m.Vz = northEastDown(sp.Vel)
	}
	if f.Pursuit.FeedsAcceleration {
		m.TypeMask &^= noAcceleration
		m.Afx, m.Afy, m.Afz = northEastDown(sp.Acc)
	}
	if origin := f.Handling.Origin; f.Pursuit.Offset != nil {
		m.X, m.Y, m.Z = northEastDown(action.Between(state.Point{LatLon: origin.At, Height: origin.AMSL.AboveHome(f.Home)}, sp.At))
		return m
	}
	return &mav.SetPositionTargetGlobalInt{TargetSystem: m.TargetSystem, TargetComponent: m.TargetComponent,
		CoordinateFrame: mav.MAV_FRAME_GLOBAL_INT, TypeMask: m.TypeMask,
		LatInt: sp.At.Lat.E7(), LonInt: sp.At.Lon.E7(), Alt: float32(sp.At.Height.AMSL(f.Home)),
		Vx: m.Vx, Vy: m.Vy, Vz: m.Vz, Afx: m.Afx, Afy: m.Afy, Afz: m.Afz, Yaw: m.Yaw, YawRate: m.YawRate}
}

func (f Framer) attitude(sp action.Setpoint, up float64) mav.Message {
	const (
		noRates = mav.ATTITUDE_TARGET_TYPEMASK_BODY_ROLL_RATE_IGNORE | mav.ATTITUDE_TARGET_TYPEMASK_BODY_PITCH_RATE_IGNORE |
			mav.ATTITUDE_TARGET_TYPEMASK_BODY_YAW_RATE_IGNORE
		noClimb = 0.5 // where thrust stands for a climb rate
		// damping is the share of the hover thrust that 1 m/s of climb takes off, up to mostDamping.
		damping, mostDamping = 0.12, 0.25
	)
	t := f.Tilt
	m := &mav.SetAttitudeTarget{TargetSystem: f.To.System, TargetComponent: f.To.Component, TypeMask: noRates,
		Q: Quaternion(state.Attitude{Roll: sp.Roll, Pitch: sp.Pitch, Yaw: sp.Heading}), Thrust: noClimb}
	if t.Rates {
		m.TypeMask, m.Q = mav.ATTITUDE_TARGET_TYPEMASK_ATTITUDE_IGNORE, [4]float32{1}
		m.BodyRollRate, m.BodyPitchRate, m.BodyYawRate = float32(t.Roll.Radians()), float32(t.Pitch.Radians()), float32(f.YawRate.Radians())
	}
	if t.Thrust != nil {
		m.Thrust = float32(*t.Thrust)
	} else if hover := f.Handling.Hover; hover > 0 {
		trim := min(max(-damping*up, -mostDamping), mostDamping)
		m.Thrust = float32(min(hover*(1+trim)/math.Cos(geo.Hypot(sp.Roll, sp.Pitch).Radians()), 1))
	}
	return m
}

// The throttle runs from 0 to 1000, and keeps the height at 500.
func (f Framer) sticks(k action.Sticks) mav.Message {
	const full = 1000
	return &mav.ManualControl{Target: f.To.System, X: int16(k.Forward * full), Y: int16(k.Right * full), Z: int16((1 + k.Up) * full / 2), R: int16(k.Turn * full)}
}

// Quaternion is an attitude as w, x, y, z.
func Quaternion(a state.Attitude) [4]float32 {
	sr, cr := math.Sincos(a.Roll.Radians() / 2)
	sp, cp := math.Sincos(a.Pitch.Radians() / 2)
	sy, cy := math.Sincos(a.Yaw.Radians() / 2)
	return [4]float32{float32(cr*cp*cy + sr*sp*sy), float32(sr*cp*cy - cr*sp*sy), float32(cr*sp*cy + sr*cp*sy), float32(cr*cp*sy - sr*sp*cy)}
}
