package onboard

import (
	"math"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

// AttitudeTarget is a SET_ATTITUDE_TARGET.
type AttitudeTarget struct {
	To mavlink.Address
	// HasAngles and HasRates tell which of Tilt and Yaw, and Rates and YawRate, it gives. Valid is false for a quaternion that is no rotation.
	HasAngles, HasRates, HasThrust, Valid bool
	Tilt, Rates                           airframe.Tilt
	Yaw, YawRate, Thrust                  float64
}

// DecodeAttitudeTarget reads the frame.
func DecodeAttitudeTarget(f mavlink.Frame) AttitudeTarget {
	const rates = mav.ATTITUDE_TARGET_TYPEMASK_BODY_ROLL_RATE_IGNORE | mav.ATTITUDE_TARGET_TYPEMASK_BODY_PITCH_RATE_IGNORE
	m := mavlink.Decode[mav.SetAttitudeTarget](f)
	w, x, y, z := float64(m.Q[0]), float64(m.Q[1]), float64(m.Q[2]), float64(m.Q[3])
	t := AttitudeTarget{
		To:        mavlink.Address{System: m.TargetSystem, Component: m.TargetComponent},
		HasAngles: m.TypeMask&mav.ATTITUDE_TARGET_TYPEMASK_ATTITUDE_IGNORE == 0, HasRates: m.TypeMask&rates == 0,
		HasThrust: m.TypeMask&mav.ATTITUDE_TARGET_TYPEMASK_THROTTLE_IGNORE == 0,
		Tilt:      airframe.Tilt{Roll: math.Atan2(2*(w*x+y*z), 1-2*(x*x+y*y)), Pitch: math.Asin(airframe.Clamp(2*(w*y-z*x), -1, 1))},
		Yaw:       math.Atan2(2*(w*z+x*y), 1-2*(y*y+z*z)), Thrust: airframe.Clamp(float64(m.Thrust), 0, 1),
		Rates: airframe.Tilt{Roll: float64(m.BodyRollRate), Pitch: float64(m.BodyPitchRate)}, YawRate: float64(m.BodyYawRate),
	}
	t.Valid = !t.HasAngles || math.Abs(w*w+x*x+y*y+z*z-1) < 1e-3
	return t
}

// TakeAttitude turns the craft as a target asks. A rate goes on from the lean that was being held, or else from the present one.
func (b *Board) TakeAttitude(held *AttitudeTarget, t AttitudeTarget) *AttitudeTarget {
	const yawRate = 2 // rad/s
	if t.HasAngles {
		b.Ctl.Face(t.Yaw, yawRate)
		t.Rates = airframe.Tilt{}
		return &t
	}
	b.Ctl.Spin(t.YawRate)
	if t.Tilt.Roll, t.Tilt.Pitch = b.Craft.Lean(); held != nil {
		t.Tilt = held.Tilt
	}
	return &t
}
