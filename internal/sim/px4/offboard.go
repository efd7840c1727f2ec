package px4

import (
	"math"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// offboard is the latest setpoint. An axis that is not commanded holds NaN.
type offboard struct {
	heard    bool
	heardAt  time.Duration
	pos, vel airframe.Vec
	acc      airframe.Vec
	attitude *onboard.AttitudeTarget
}

func (v *vehicle) offboardAlive() bool {
	return v.offboard.heard && v.Since(v.offboard.heardAt) <= onboard.Seconds(v.Param(offboardTimeout))
}

// setpoint keeps a usable setpoint in any mode, and drops the rest, so that a stream of them times out.
func (v *vehicle) setpoint(s onboard.Setpoint) {
	var pos airframe.Vec
	switch {
	case s.Global && (s.Frame == mav.MAV_FRAME_GLOBAL_INT || s.Frame == mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT):
		pos = v.Locate(s.At, s.Altitude, s.Frame)
	case s.Global && s.Frame == mav.MAV_FRAME_GLOBAL_TERRAIN_ALT_INT:
		pos = v.Field.Local(s.At, v.Field.AMSL+s.Altitude)
	case !s.Global && s.Frame == mav.MAV_FRAME_LOCAL_NED:
		pos = v.LocalOrigin.Add(s.Offset)
	case !s.Global && s.Frame == mav.MAV_FRAME_BODY_NED:
		s.Mask, s.Vel, s.Acc = s.Mask|onboard.IgnorePosition, s.Vel.Rotate(v.Craft.Yaw), s.Acc.Rotate(v.Craft.Yaw)
	default:
		v.warn("SET_POSITION_TARGET: coordinate frame %d unsupported", s.Frame)
		return
	}
	pos, vel, acc := masked(pos, s.Mask), masked(s.Vel, s.Mask>>3), masked(s.Acc, s.Mask>>6)
	if !acc.Finite() && !pos.Flat().Finite() && !vel.Flat().Finite() && !geo.Finite(pos.U) && !geo.Finite(vel.U) {
		return
	}
	v.offboard = offboard{heard: true, heardAt: v.Now, pos: pos, vel: vel, acc: acc}
	switch {
	case v.mode != offboardMode:
	case s.HasYaw():
		v.Ctl.Face(s.Yaw, 2*v.yawRate())
	case s.HasYawRate():
		v.Ctl.Spin(s.YawRate)
	default:
		v.Ctl.Turn(0, 0)
	}
}

// masked puts NaN in the axes whose bit is set among the mask's lowest three.
func masked(v airframe.Vec, mask uint16) airframe.Vec {
	for bit, axis := range []*float64{&v.N, &v.E, &v.U} {
		if mask&(1<<bit) != 0 {
			*axis = math.NaN()
		}
	}
	return v
}

// flyOffboard follows the last setpoint at the vehicle's top speed, not its cruise speed.
func (v *vehicle) flyOffboard() {
	o, l := &v.offboard, v.limits()
	l.Speed, l.Jerk = airframe.Clamp(v.Param(maxSpeed), 0.1, 20), 8
	var climb float64
	if geo.Finite(o.pos.U) {
		climb = v.Ctl.ClimbRate(o.pos.U, l)
	} else if geo.Finite(o.vel.U) {
		climb = o.vel.U
	}
	switch {
	case v.Landed && (climb < 0.1 || !v.liftOff()):
	case o.attitude != nil:
		o.attitude.Tilt = o.attitude.Tilt.Rotated(o.attitude.Rates)
		v.Ctl.Thrust(o.attitude.Tilt, o.attitude.Thrust, l)
	case o.pos.Finite() && o.vel.Finite():
		v.Ctl.Track(o.pos, o.vel, l)
	case o.pos.Flat().Finite():
		v.Ctl.Over(o.pos, airframe.Clamp(climb, -l.Down, l.Up), l)
	case o.vel.Flat().Finite():
		v.Ctl.Move(o.vel.WithUp(climb), l)
	case o.acc.Finite(): // flown as a lean, with no feedback
		const gravity = 9.81
		body := o.acc.Rotate(-v.Craft.Yaw)
		tilt := airframe.Tilt{Roll: math.Atan(body.E / gravity), Pitch: -math.Atan(body.N / gravity)}
		v.Ctl.Thrust(tilt, airframe.HoverThrottle*(1+body.U/gravity)/math.Cos(tilt.Roll)/math.Cos(tilt.Pitch), l)
	default:
		v.Ctl.Move(airframe.Vec{U: climb}, l)
	}
}

// attitudeTarget always reads thrust as such.
func (v *vehicle) attitudeTarget(t onboard.AttitudeTarget) {
	if !v.addressed(t.To.System, t.To.Component) || !t.HasAngles && !t.HasRates || !t.Valid {
		return
	}
	held, none := v.offboard.attitude, masked(airframe.Vec{}, onboard.IgnorePosition)
	if v.offboard = (offboard{heard: true, heardAt: v.Now, pos: none, vel: none, acc: none}); v.mode == offboardMode {
		v.offboard.attitude = v.TakeAttitude(held, t)
	}
}

// manualControl counts as a transmitter, which is then missed like any other. One that is there already is kept, unless only MAVLink's count.
func (v *vehicle) manualControl(m mav.ManualControl) {
	const radioOnly, mavlinkOnly, disabled = 0, 1, 4
	source := v.stored("COM_RC_IN_MODE")
	if v.ForSystem(m.Target) && source != radioOnly && source != disabled && (source == mavlinkOnly || v.Joystick.Active || v.Sticks == onboard.NoSticks) {
		v.MoveSticks(m)
	}
}

func (v *vehicle) stored(name string) float64 {
	p, _ := v.Params.Find(name)
	return v.Param(p)
}
