package onboard

import (
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

// The groups of POSITION_TARGET_TYPEMASK. A set bit means "ignore".
const (
	IgnorePosition     = 0b111
	IgnoreVelocity     = 0b111 << 3
	IgnoreAcceleration = 0b111 << 6
)

// Setpoint is a SET_POSITION_TARGET_LOCAL_NED or _GLOBAL_INT, with up positive.
type Setpoint struct {
	To           mavlink.Address
	Global       bool
	Frame        uint8
	Mask         uint16
	Offset       airframe.Vec // of a local setpoint
	At           geo.LatLon   // of a global one
	Altitude     float64
	Vel, Acc     airframe.Vec
	Yaw, YawRate float64
}

// DecodeSetpoint reads a frame that holds either kind of setpoint.
func DecodeSetpoint(f mavlink.Frame) Setpoint {
	if f.MsgID == mav.MsgSetPositionTargetLocalNed {
		m := mavlink.Decode[mav.SetPositionTargetLocalNed](f)
		return Setpoint{
			To: mavlink.Address{System: m.TargetSystem, Component: m.TargetComponent}, Frame: m.CoordinateFrame, Mask: m.TypeMask,
			Offset: fromNED(m.X, m.Y, m.Z), Vel: fromNED(m.Vx, m.Vy, m.Vz), Acc: fromNED(m.Afx, m.Afy, m.Afz), Yaw: float64(m.Yaw), YawRate: float64(m.YawRate),
		}
	}
	m := mavlink.Decode[mav.SetPositionTargetGlobalInt](f)
	return Setpoint{
		To: mavlink.Address{System: m.TargetSystem, Component: m.TargetComponent}, Frame: m.CoordinateFrame, Mask: m.TypeMask,
		Global: true, At: Place(m.LatInt, m.LonInt), Altitude: float64(m.Alt),
		Vel: fromNED(m.Vx, m.Vy, m.Vz), Acc: fromNED(m.Afx, m.Afy, m.Afz), Yaw: float64(m.Yaw), YawRate: float64(m.YawRate),
	}
}

func fromNED(north, east, down float32) airframe.Vec {
	return airframe.Vec{N: float64(north), E: float64(east), U: -float64(down)}
}

// Uses reports whether none of the given mask bits is set.
func (s Setpoint) Uses(bits uint16) bool { return s.Mask&bits == 0 }

// HasYaw reports whether the setpoint gives a heading.
func (s Setpoint) HasYaw() bool {
	return s.Uses(mav.POSITION_TARGET_TYPEMASK_YAW_IGNORE) && geo.Finite(s.Yaw)
}

// HasYawRate reports whether the setpoint gives a rate of turn.
func (s Setpoint) HasYawRate() bool {
	return s.Uses(mav.POSITION_TARGET_TYPEMASK_YAW_RATE_IGNORE) && geo.Finite(s.YawRate)
}
