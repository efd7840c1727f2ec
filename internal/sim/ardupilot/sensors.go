package ardupilot

import (
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// sensorStreams are those of a copter with a range finder, and with the drag coefficients that a wind estimate needs.
func (c *copter) sensorStreams() []onboard.Stream {
	return append(c.SensorStreams(), []onboard.Stream{
		{ID: mav.MsgAttitudeQuaternion, Build: c.Quaternion},
		{ID: mav.MsgRawImu, Build: func() mav.Message {
			m := c.ScaledIMU()
			return &mav.RawImu{TimeUsec: c.Micros(), Zacc: m.Zacc, Zgyro: m.Zgyro, Xmag: m.Xmag, Ymag: m.Ymag, Zmag: m.Zmag, Temperature: m.Temperature}
		}},
		{ID: mav.MsgWind, Build: func() mav.Message {
			air := c.Craft.Air()
			return &mav.Wind{Direction: float32(geo.FromRadians(air.Scale(-1).Bearing())), Speed: float32(air.Len())}
		}},
		{ID: mav.MsgSimState, Build: func() mav.Message {
			q, v := c.Orientation(), c.Craft.Vel
			lat, lon, alt := c.Wire(c.Craft.Pos)
			return &mav.SimState{Q1: q[0], Q2: q[1], Q3: q[2], Q4: q[3], LatInt: lat, LonInt: lon, Alt: float32(alt) / 1000,
				Vn: float32(v.N), Ve: float32(v.E), Vd: float32(-v.U)}
		}},
	}...)
}
