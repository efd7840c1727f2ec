package px4

import (
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// sensorStreams are those of a vehicle with a range finder and a wind estimate. The firmware sends some of them unasked; here none comes so.
func (v *vehicle) sensorStreams() []onboard.Stream {
	return append(v.SensorStreams(), []onboard.Stream{
		{ID: mav.MsgRcChannels, Build: func() mav.Message {
			if v.Sticks == onboard.NoSticks {
				return nil
			}
			return v.RCChannels()
		}},
		{ID: mav.MsgActuatorOutputStatus, Build: func() mav.Message {
			pulse := float32(v.MotorPulse())
			return &mav.ActuatorOutputStatus{TimeUsec: v.Micros(), Active: 4, Actuator: [32]float32{pulse, pulse, pulse, pulse}} // a count, and not a mask
		}},
		{ID: mav.MsgAltitude, Build: func() mav.Message {
			amsl, local := float32(v.Field.AMSL+v.Pos().U), float32(v.Pos().U-v.LocalOrigin.U)
			return &mav.Altitude{TimeUsec: v.Micros(), AltitudeMonotonic: amsl, AltitudeAmsl: amsl, AltitudeLocal: local,
				AltitudeRelative: float32(v.Height()), AltitudeTerrain: local - float32(v.Craft.Pos.U), BottomClearance: float32(v.Craft.Pos.U)}
		}},
		{ID: mav.MsgOdometry, Build: func() mav.Message {
			p, ok := v.LocalPosition().(*mav.LocalPositionNed)
			if !ok {
				return nil
			}
			return &mav.Odometry{TimeUsec: v.Micros(), FrameId: mav.MAV_FRAME_LOCAL_NED, ChildFrameId: mav.MAV_FRAME_LOCAL_NED,
				X: p.X, Y: p.Y, Z: p.Z, Vx: p.Vx, Vy: p.Vy, Vz: p.Vz, Q: v.Orientation(), Yawspeed: float32(v.Craft.YawRate)}
		}},
		{ID: mav.MsgWindCov, Build: func() mav.Message {
			air := v.Craft.Air()
			return &mav.WindCov{TimeUsec: v.Micros(), WindX: float32(air.N), WindY: float32(air.E)}
		}},
		{ID: mav.MsgHilStateQuaternion, Build: func() mav.Message {
			speed := v.Craft.Vel.Scale(100)
			m := &mav.HilStateQuaternion{TimeUsec: v.Micros(), AttitudeQuaternion: v.Orientation(), Vx: int16(speed.N), Vy: int16(speed.E), Vz: int16(-speed.U)}
			m.Lat, m.Lon, m.Alt = v.Wire(v.Craft.Pos)
			return m
		}},
		{ID: mav.MsgComponentMetadata, Build: func() mav.Message { return nil }}, // the device that sends events fills it in
	}...)
}
