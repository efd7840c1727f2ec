package onboard

import (
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

// visionLife is how long the estimate outlasts the last position from outside.
const visionLife = 5 * time.Second

// Room is navigation without GPS: by optical flow, or by positions from outside where the firmware is set to take them.
type Room struct {
	// Sighted is set while the firmware goes by positions from outside, and not by optical flow.
	Sighted   bool
	hasOrigin bool
	seen      bool
	seenAt    time.Duration
}

// hasLocal reports whether the vehicle knows where it is in its local frame.
func (b *Board) hasLocal() bool {
	return b.Now >= b.Startup.Position && (!b.Room.Sighted || b.Room.seen && b.Since(b.Room.seenAt) < visionLife)
}

// GoIndoors starts the local frame where the vehicle stands, and has it reported without an origin.
func (b *Board) GoIndoors() {
	b.LocalOrigin = b.Craft.Pos
	b.Restate(mav.MsgLocalPositionNed, func(mav.Message) mav.Message {
		if !b.hasLocal() {
			return nil
		}
		p, v := b.Pos().Sub(b.LocalOrigin), b.Craft.Est.Vel
		return &mav.LocalPositionNed{TimeBootMs: b.Millis(), X: float32(p.N), Y: float32(p.E), Z: float32(-p.U), Vx: float32(v.N), Vy: float32(v.E), Vz: float32(-v.U)}
	})
	b.Restate(mav.MsgGpsGlobalOrigin, func(mav.Message) mav.Message {
		if !b.Room.hasOrigin {
			return nil
		}
		m := &mav.GpsGlobalOrigin{TimeUsec: b.Micros()}
		m.Latitude, m.Longitude, m.Altitude = b.Wire(b.LocalOrigin)
		return m
	})
	b.Restate(mav.MsgSysStatus, func(m mav.Message) mav.Message {
		m.(*mav.SysStatus).OnboardControlSensorsEnabled &^= mav.MAV_SYS_STATUS_SENSOR_GPS
		return m
	})
}

// Restate passes what a stream would send through a change.
func (b *Board) Restate(id int, change func(mav.Message) mav.Message) {
	stream := b.Streams.Find(id)
	build := stream.Build
	stream.Build = func() mav.Message { return change(build()) }
}

// SetOrigin takes SET_GPS_GLOBAL_ORIGIN. From then on the vehicle believes itself there, wherever it really is.
// A vehicle that has an origin keeps it, unless the firmware lets it be moved.
func (b *Board) SetOrigin(f mavlink.Frame, movable bool) {
	m := mavlink.Decode[mav.SetGpsGlobalOrigin](f)
	at := Place(m.Latitude, m.Longitude)
	if m.TargetSystem != b.Address.System || !at.Valid() || at == (geo.LatLon{}) || b.Now < b.Startup.Ready || !movable && (b.HasHome || b.Room.hasOrigin) {
		return
	}
	o := b.LocalOrigin
	b.Field = Field{Origin: at.Offset(geo.Meters(-o.E), geo.Meters(-o.N)), AMSL: float64(m.Altitude)/1000 - o.U}
	b.Room.hasOrigin = true
	b.SendOnce(b.Streams.Find(mav.MsgGpsGlobalOrigin))
}

// See takes the position in a VISION_POSITION_ESTIMATE, an ATT_POS_MOCAP or an ODOMETRY, and believes it.
func (b *Board) See(f mavlink.Frame) {
	var p airframe.Vec
	switch f.MsgID {
	case mav.MsgVisionPositionEstimate:
		m := mavlink.Decode[mav.VisionPositionEstimate](f)
		p = fromNED(m.X, m.Y, m.Z)
	case mav.MsgAttPosMocap:
		m := mavlink.Decode[mav.AttPosMocap](f)
		p = fromNED(m.X, m.Y, m.Z)
	default:
		m := mavlink.Decode[mav.Odometry](f)
		p = fromNED(m.X, m.Y, m.Z)
	}
	if b.Indoor && b.Room.Sighted && p.Finite() {
		b.Craft.Bias = b.LocalOrigin.Add(p).Sub(b.Craft.Pos)
		b.Room.seen, b.Room.seenAt = true, b.Now
	}
}
