package payload

import (
	"math"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

const (
	servoSpeed = 120 // degrees a second
	// px4RateLasts is how long PX4 keeps a rate that is not sent again. ArduCopter keeps it for ever.
	px4RateLasts = 2 * time.Second
)

// Gimbal is a servo gimbal whose manager is the autopilot.
type Gimbal struct {
	// Pitch is upwards, and Yaw to the right of the nose, in degrees.
	Pitch, Yaw float64
	// Leans is set while the autopilot levels the servos, whose angles then count from the airframe. Otherwise the gimbal levels itself.
	Leans  bool
	Holder mavlink.Address
	// Jammed keeps it from moving.
	Jammed bool
	// NoPan leaves it without a yaw axis, so that ArduCopter turns the airframe towards a region of interest.
	NoPan bool

	power
	px4, on           bool
	enable, stabilise onboard.Param
	// byRate is PX4's mode of the radio's input, in which a heading's angle from the nose is not brought within ±180°.
	byRate onboard.Param
	aim    aim
}

type aim struct {
	pitch, yaw, pitchRate, yawRate float64
	// locked makes yaw a heading.
	locked bool
	given  time.Duration
	place  *airframe.Vec
}

// NewGimbal fits the gimbal.
func NewGimbal(h *onboard.Hardware, px4 bool) *Gimbal {
	if px4 {
		return &Gimbal{px4: true, enable: h.Params.Add("MNT_MODE_IN", mav.MAV_PARAM_TYPE_INT32, 4), stabilise: h.Params.Add("MNT_DO_STAB", mav.MAV_PARAM_TYPE_INT32, 2),
			byRate: h.Params.Add("MNT_RC_IN_MODE", mav.MAV_PARAM_TYPE_INT32, 0)}
	}
	return &Gimbal{enable: h.Params.Add("MNT1_TYPE", mav.MAV_PARAM_TYPE_INT8, 1)}
}

func (g *Gimbal) running(b *onboard.Board) bool {
	if g.cycled(b) {
		g.on, g.aim, g.Holder = b.Param(g.enable) > 0 || g.px4 && b.Param(g.enable) == 0, aim{}, mavlink.Address{}
	}
	return g.on
}

func (g *Gimbal) limits() (pitchMin, pitchMax, yawMax float64) {
	pitchMin, pitchMax, yawMax = -90, 20, 180
	if g.px4 {
		pitchMax = 90
	}
	if g.NoPan {
		yawMax = 0
	}
	return pitchMin, pitchMax, yawMax
}

// Receive implements onboard.Device.
func (g *Gimbal) Receive(b *onboard.Board, f mavlink.Frame) bool {
	cmd, ok := driverCommand(b, f)
	if !g.running(b) || !ok {
		return false
	}
	if m := g.report(b, requested(cmd)); m != nil {
		answer(b, autopilot, cmd, m)
		return true
	}
	result := onboard.Result(accepted)
	switch cmd.ID {
	case mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE:
		g.configure(b, cmd)
	case mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW:
		result = g.point(b, cmd)
	case mav.MAV_CMD_DO_SET_ROI_LOCATION:
		frame := uint8(mav.MAV_FRAME_GLOBAL) // PX4 drops the frame
		if !g.px4 && cmd.Int {
			frame = cmd.Frame
		} else if !g.px4 {
			frame = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT
		}
		if result = resultOf(cmd.At.Valid() && geo.Finite(cmd.Z), failed); result == accepted {
			g.aim = aim{locked: true, place: new(b.Locate(cmd.At, cmd.Z, frame))}
		}
	case mav.MAV_CMD_DO_SET_ROI_NONE:
		g.aim = aim{}
	default:
		return false
	}
	b.Send(cmd.Ack(result))
	return true
}

func (g *Gimbal) configure(b *onboard.Board, cmd onboard.Command) {
	const itself, release = -2, -3
	switch {
	case cmd.P1 == itself && g.px4:
		g.Holder = b.Address // PX4 takes that to mean the autopilot
	case cmd.P1 == itself:
		g.Holder = cmd.From
	case cmd.P1 == release && g.Holder == cmd.From:
		g.Holder = mavlink.Address{}
	case cmd.P1 >= 0 && cmd.P2 >= 0:
		g.Holder = mavlink.Address{System: uint8(onboard.Whole(cmd.P1)), Component: uint8(onboard.Whole(cmd.P2))}
	}
}

// point obeys anyone on ArduCopter, and only the holder on PX4. Both cut an angle to the limits and say nothing.
func (g *Gimbal) point(b *onboard.Board, cmd onboard.Command) onboard.Result {
	flags := max(onboard.Whole(float64(cmd.At.Lat)), 0)
	next := aim{locked: flags&mav.GIMBAL_MANAGER_FLAGS_YAW_LOCK != 0, given: b.Now}
	switch {
	case g.px4 && cmd.From != g.Holder:
		return denied
	case !g.px4 && cmd.Z > 1:
		return failed
	case flags&mav.GIMBAL_MANAGER_FLAGS_NEUTRAL != 0:
		next.locked = false
	case geo.Finite(cmd.P1 + cmd.P2):
		next.pitch, next.yaw = cmd.P1, cmd.P2
	case geo.Finite(cmd.P3 + cmd.P4):
		next.pitch, next.yaw, next.pitchRate, next.yawRate, next.locked = g.Pitch+g.lean(b), g.Yaw, cmd.P3, cmd.P4, false
	default:
		return failed
	}
	g.aim = next
	return accepted
}

func (g *Gimbal) report(b *onboard.Board, id int) mav.Message {
	radians := func(d float64) float64 { return geo.Degrees(d).Radians() }
	switch pitchMin, pitchMax, yawMax := g.limits(); id {
	case mav.MsgGimbalManagerInformation:
		m := &mav.GimbalManagerInformation{TimeBootMs: millis(b), GimbalDeviceId: 1,
			CapFlags: mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_NEUTRAL | mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_PITCH_AXIS | mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_PITCH_LOCK |
				mav.GIMBAL_MANAGER_CAP_FLAGS_CAN_POINT_LOCATION_GLOBAL |
				onboard.Flag[uint32](!g.NoPan, mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_YAW_AXIS|mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_YAW_LOCK),
			PitchMin: float32(radians(pitchMin)), PitchMax: float32(radians(pitchMax)), YawMin: -math.Pi, YawMax: math.Pi}
		if g.px4 {
			// For servos PX4 gives the whole travel, in degrees, where each end in radians belongs.
			m.PitchMin, m.PitchMax, m.YawMin, m.YawMax = float32(2*pitchMin), float32(2*pitchMax), float32(-2*yawMax), float32(2*yawMax)
		}
		return m
	case mav.MsgGimbalManagerStatus:
		return &mav.GimbalManagerStatus{TimeBootMs: millis(b), GimbalDeviceId: 1, PrimaryControlSysid: g.Holder.System, PrimaryControlCompid: g.Holder.Component}
	case mav.MsgGimbalDeviceAttitudeStatus:
		// The yaw is the servo's on both, although PX4's flag claims a heading while it is locked.
		flags := onboard.Flag[uint16](g.aim.locked, mav.GIMBAL_DEVICE_FLAGS_YAW_LOCK) | onboard.Flag[uint16](!g.px4, mav.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME)
		return &mav.GimbalDeviceAttitudeStatus{TimeBootMs: millis(b), GimbalDeviceId: 1, Flags: flags, Q: quaternion(radians(g.Pitch), radians(g.Yaw))}
	}
	return nil
}

// Step implements onboard.Device.
func (g *Gimbal) Step(b *onboard.Board) {
	if !g.running(b) || g.Jammed {
		return
	}
	g.Leans = g.px4 && b.Param(g.stabilise) == 1 || !g.px4 && b.Param(g.enable) == 1
	pitchMin, pitchMax, yawMax := g.limits()
	a := &g.aim
	if a.place != nil {
		to := a.place.Sub(b.Pos())
		a.pitch, a.yaw = float64(geo.FromRadians(math.Atan2(to.U, to.Flat().Len()))), float64(geo.FromRadians(to.Bearing()))
		if g.NoPan && !g.px4 && !b.Landed {
			b.Ctl.Face(to.Bearing(), 1)
		}
	}
	if !g.px4 || b.Since(a.given) < px4RateLasts {
		a.pitch, a.yaw = a.pitch+a.pitchRate*dt, a.yaw+a.yawRate*dt
	}
	a.pitch = airframe.Clamp(a.pitch, pitchMin, pitchMax)
	yaw := a.yaw
	if a.locked && (!g.px4 || b.Param(g.stabilise) > 0) {
		pan := airframe.WrapPi(geo.Degrees(yaw).Radians()) - airframe.WrapPi(b.Craft.Yaw)
		if !g.px4 || b.Param(g.byRate) == 0 {
			pan = airframe.WrapPi(pan)
		}
		yaw = float64(geo.FromRadians(pan))
	}
	g.Pitch += airframe.Clamp(airframe.Clamp(a.pitch-g.lean(b), pitchMin, pitchMax)-g.Pitch, -servoSpeed*dt, servoSpeed*dt)
	g.Yaw += airframe.Clamp(airframe.Clamp(yaw, -yawMax, yawMax)-g.Yaw, -servoSpeed*dt, servoSpeed*dt)
}

// lean is what the autopilot takes off the pitch servo's angle, in degrees. PX4 does not allow for the pan.
func (g *Gimbal) lean(b *onboard.Board) float64 {
	if !g.Leans {
		return 0
	}
	roll, pitch := b.Craft.Lean()
	if !g.px4 {
		sin, cos := math.Sincos(geo.Degrees(g.Yaw).Radians())
		pitch = pitch*cos - roll*sin
	}
	return float64(geo.FromRadians(pitch))
}
