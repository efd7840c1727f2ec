package payload

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	slewTakes = 5 * time.Second
	// onTarget is how near a gimbal must come to where it was sent.
	onTarget geo.Degrees = 2

	levelled = mav.GIMBAL_MANAGER_FLAGS_ROLL_LOCK | mav.GIMBAL_MANAGER_FLAGS_PITCH_LOCK
)

func (g gimbal) order(id uint16, what string, params ...float32) order {
	o := order{Command: exchange.Command{ID: id, What: what}, to: g.manager, device: "gimbal"}
	copy(o.Params[:], params)
	if g.id <= lastBuiltIn || g.manager != mav.MAV_COMP_ID_AUTOPILOT1 {
		o.Params[6] = float32(g.id)
	}
	return o
}

func (g gimbal) slot() driveSlot { return driveSlot{"gimbal", int(g.id)} }

// claim names our address in full: PX4 takes the shorthand for "the sender" to mean itself.
func (b *Bay) claim(g gimbal, take bool) order {
	const keep, release = -1, -3
	self := b.Line(g.manager).Self()
	o := g.order(mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE, "the release of the gimbal", release, release, keep, keep)
	if take {
		o = g.order(o.ID, "the claim on the gimbal", float32(self.System), float32(self.Component), keep, keep)
	}
	return seenIn(b, o, func(m mav.GimbalManagerStatus) evidence {
		return judged(m.GimbalDeviceId == g.id, mavlink.Address{System: m.PrimaryControlSysid, Component: m.PrimaryControlCompid} == self == take)
	})
}

// ControlGimbal plans a change of holder, and names the present one in the action.
func (b *Bay) ControlGimbal(ctx context.Context, a *action.ControlGimbal) (Work, error) {
	g, err := b.gimbal(ctx, a.Gimbal)
	if err != nil {
		return nil, err
	}
	holder, ok := b.holder(g, b.look(ctx, g))
	if !ok {
		return nil, unanswered("gimbal")
	}
	a.From = b.other(g, holder)
	return b.halting(g.slot(), b.reporting(g, func(ctx context.Context, line Line) (bool, error) { return b.carry(ctx, line, b.claim(g, a.Take)) })), nil
}

// reporting adds the gimbal's state to what a command did.
func (b *Bay) reporting(g gimbal, do func(context.Context, Line) (bool, error)) Work {
	return func(ctx context.Context, line Line) (state.PayloadEffect, error) {
		confirmed, err := do(ctx, line)
		if err != nil {
			return state.PayloadEffect{}, err
		}
		return state.PayloadEffect{Confirmed: confirmed, Gimbal: new(b.gimbalState(g, b.look(ctx, g)))}, nil
	}
}

// steering is the Work of a command that moves a gimbal. It claims one that nobody holds. ArduCopter would obey us
// over another holder, so that is refused here.
func (b *Bay) steering(ctx context.Context, g gimbal, do func(context.Context, Line) (bool, error)) (Work, error) {
	holder, ok := b.holder(g, b.look(ctx, g))
	if !ok {
		return nil, unanswered("gimbal")
	}
	if other := b.other(g, holder); other != "" {
		return nil, fault.New("gimbal.controlled", "wait until they release it, or call set_gimbal_control, which the operator must approve", "%s controls the gimbal", other)
	}
	return b.halting(g.slot(), b.reporting(g, func(ctx context.Context, line Line) (bool, error) {
		if holder.System == 0 {
			if _, err := b.carry(ctx, line, b.claim(g, true)); err != nil {
				return false, err
			}
		}
		return do(ctx, line)
	})), nil
}

// aimed makes an order show in the gimbal's attitude. The target, with its yaw from the nose, may move with the vehicle.
func (b *Bay) aimed(g gimbal, o order, target func(*state.Snapshot) (pitch, yaw, slack geo.Degrees)) order {
	o.takes, o.ask = slewTakes, func() { b.askAttitude(g) }
	o.shows = func(mark uint64) evidence {
		a, ok := b.aim(g, mark)
		s := b.Snapshot()
		pitch, yaw, slack := target(&s)
		// A servo gimbal reports the servo's angle, which makes up for the vehicle's lean.
		slack += onTarget + geo.Hypot(s.Attitude.Value.Roll, s.Attitude.Value.Pitch)
		across := geo.Degrees(float64((a.yaw - yaw).Wrap180()) * math.Cos(pitch.Radians()))
		return judged(ok, geo.Hypot(a.pitch-pitch, across) <= slack)
	}
	return o
}

// reaches refuses an angle beyond a gimbal's travel, which both firmwares would cut short without a word.
func reaches(axis string, span *[2]geo.Degrees, angle geo.Degrees) error {
	remedy := "ask for an angle in that range"
	if axis == "yaw" {
		remedy = "turn the vehicle with set_yaw, and point the gimbal with yaw_deg 0"
	}
	switch {
	case span == nil && geo.Abs(angle) > onTarget:
		return unsupported(remedy, "the gimbal has no %s axis", axis)
	case span != nil && (angle < span[0] || angle > span[1]):
		return fault.New("gimbal.range", remedy, "that needs a %s of %.1f°, and the gimbal reaches from %g° to %g°", axis, angle, span[0], span[1])
	}
	return nil
}

// cannotHoldHeading says why a gimbal's yaw cannot be fixed to the earth.
func (b *Bay) cannotHoldHeading(ctx context.Context, g gimbal) error {
	const remedy = "turn the vehicle with set_yaw, and call point_gimbal with pitch_deg alone"
	if g.yaw == nil {
		return unsupported(remedy, "the gimbal has no yaw axis, so the whole vehicle would have to turn")
	}
	if g.px4Servos {
		b.surveyed(ctx, func() bool { return b.parameter("MNT_DO_STAB") >= 0 && b.parameter("MNT_RC_IN_MODE") >= 0 })
		if !(b.parameter("MNT_DO_STAB") > 0) {
			return unsupported(remedy, "with MNT_DO_STAB at 0, PX4 sends a heading to the servo as an angle from the nose")
		}
	}
	return nil
}

// pansLong refuses a heading across south from the nose. PX4 subtracts two angles of ±180°, and brings the result back
// into that range only in one mode of the radio's input.
func (b *Bay) pansLong(g gimbal, heading geo.Degrees) error {
	pan := heading.Wrap180() - b.Snapshot().Attitude.Value.Yaw.Wrap180()
	if g.px4Servos && b.parameter("MNT_RC_IN_MODE") > 0 && geo.Abs(pan) > 180 {
		return fault.New("gimbal.range", "give yaw_deg, or turn the vehicle with set_yaw; or the operator can set MNT_RC_IN_MODE to 0",
			"with MNT_RC_IN_MODE at 1, PX4 would pan the long way round, by %.0f°, and stop at the end of the gimbal's travel", pan)
	}
	return nil
}

func (b *Bay) cannotFollow(ctx context.Context, g gimbal) error {
	if s := b.Snapshot(); g.manager != s.Identity.Component && g.info.CapFlags&mav.GIMBAL_MANAGER_CAP_FLAGS_CAN_POINT_LOCATION_GLOBAL == 0 {
		return unsupported("call point_gimbal with heading_deg", "the gimbal cannot follow a place")
	}
	return b.cannotHoldHeading(ctx, g)
}

// PointGimbal plans a turn to an angle.
func (b *Bay) PointGimbal(ctx context.Context, a *action.PointGimbal) (Work, error) {
	g, err := b.gimbal(ctx, a.Gimbal)
	if err != nil {
		return nil, err
	}
	flags := levelled
	target := func(s *state.Snapshot) (pitch, yaw, slack geo.Degrees) {
		if a.Locked {
			return a.Pitch, (a.Yaw - s.Attitude.Value.Yaw).Wrap180(), 0
		}
		return a.Pitch, a.Yaw, 0
	}
	if a.Locked {
		flags, err = flags|mav.GIMBAL_MANAGER_FLAGS_YAW_LOCK, cmp.Or(b.cannotHoldHeading(ctx, g), b.pansLong(g, a.Yaw))
	}
	s := b.Snapshot()
	pitch, yaw, _ := target(&s)
	if err := cmp.Or(err, reaches("pitch", g.pitch, pitch), reaches("yaw", g.yaw, yaw)); err != nil {
		return nil, err
	}
	wire := a.Yaw
	if a.Locked {
		wire = wire.Wrap180()
	}
	o := b.aimed(g, g.order(mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW, "the gimbal's turn", float32(a.Pitch), float32(wire), nan, nan, float32(flags)), target)
	return b.steering(ctx, g, b.replacing(o))
}

// replacing carries an order that ends an earlier way of pointing. The angles may look the same, so they cannot stand in for the ACK.
func (b *Bay) replacing(o order) func(context.Context, Line) (bool, error) {
	o.needsAck = true
	return func(ctx context.Context, line Line) (bool, error) { return b.carry(ctx, line, o) }
}

// PointGimbalAt plans a region of interest. Only a gimbal that can turn by itself gets one: otherwise ArduCopter turns the airframe.
func (b *Bay) PointGimbalAt(ctx context.Context, a *action.PointGimbalAt) (Work, error) {
	g, err := b.gimbal(ctx, 0)
	if err == nil {
		err = b.cannotFollow(ctx, g)
	}
	if err != nil {
		return nil, err
	}
	s := b.Snapshot()
	here, ok := s.Pose()
	if !ok {
		return nil, fault.New("position.unknown", "wait until get_health shows that it is ready", "the vehicle has no trusted position to look from")
	}
	const nearest, furthest geo.Meters = 2, 100000
	if d := a.Apart(here.Point()); !(d >= nearest && d <= furthest) {
		return nil, fault.New("gimbal.range", fmt.Sprintf("give a place %g m to %g km away; check that latitude and longitude are not swapped", nearest, furthest/1000), "the place is %.0f m away", d)
	}
	target := func(s *state.Snapshot) (pitch, yaw, slack geo.Degrees) {
		p := s.Position.Value
		across, up := p.At.Distance(a.LatLon), a.Height.Over(p.Height)
		// The position and the gimbal's attitude are not of the same instant.
		doubt := 1 + float64(p.GroundSpeed())/2
		return geo.FromRadians(math.Atan2(float64(up), float64(across))), (p.At.Bearing(a.LatLon) - s.Attitude.Value.Yaw).Wrap180(),
			geo.FromRadians(math.Atan2(doubt, float64(geo.Hypot(across, up))))
	}
	pitch, yaw, _ := target(&s)
	if err := cmp.Or(reaches("pitch", g.pitch, pitch), reaches("yaw", g.yaw, yaw), b.pansLong(g, here.At.Bearing(a.LatLon))); err != nil {
		return nil, err
	}
	// Above sea level, since PX4 drops the frame.
	o := g.order(mav.MAV_CMD_DO_SET_ROI_LOCATION, "the place to look at")
	o.At, o.Params[6] = exchange.At(mav.MAV_FRAME_GLOBAL, a.LatLon), float32(a.Height.AMSL(here.HomeAMSL()))
	return b.steering(ctx, g, b.replacing(b.aimed(g, o, target)))
}

// TurnGimbal plans a turn at a rate, or with none, a stop.
func (b *Bay) TurnGimbal(ctx context.Context, a *action.TurnGimbal) (Work, error) {
	g, err := b.gimbal(ctx, a.Gimbal)
	if err != nil {
		return nil, err
	}
	if g.pitch == nil && a.PitchRate != 0 || g.yaw == nil && a.YawRate != 0 {
		return nil, unsupported("list_gimbals shows its ranges", "the gimbal lacks that axis")
	}
	flags := float32(levelled)
	if g.px4Servos {
		flags = 0 // with a lock, PX4 takes the vehicle's attitude off the servo's angle again in every cycle
	}
	rate := func(what string, pitch, yaw float64) order {
		return g.order(mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW, what, nan, nan, float32(pitch), float32(yaw), flags)
	}
	stop := rate("the gimbal's stop", 0, 0)
	return b.steering(ctx, g, func(ctx context.Context, line Line) (bool, error) {
		if a.PitchRate == 0 && a.YawRate == 0 {
			if err := b.deliver(ctx, line, stop, 0); err != nil {
				return false, err
			}
			return b.still(ctx, stop, float64(onTarget), func() (float64, float64) {
				if now, ok := b.aim(g, b.look(ctx, g)); ok {
					return float64(now.pitch), float64(now.yaw)
				}
				return math.NaN(), 0
			})
		}
		start := rate("the gimbal's turn", a.PitchRate, a.YawRate)
		if from, ok := b.aim(g, b.look(ctx, g)); ok {
			speed := math.Hypot(a.PitchRate, a.YawRate)
			start.takes, start.ask = min(seconds(a.Seconds), slewTakes), func() { b.askAttitude(g) }
			start.shows = func(mark uint64) evidence {
				now, ok := b.aim(g, mark)
				along := (float64(now.pitch-from.pitch)*a.PitchRate + float64((now.yaw-from.yaw).Wrap180())*a.YawRate) / speed
				return judged(ok, along >= min(1, speed*min(a.Seconds, 1)/2))
			}
		}
		s := b.Snapshot()
		return b.run(ctx, line, &drive{slot: g.slot(), start: start, stop: stop, lasts: seconds(a.Seconds), renew: isPX4(&s)})
	})
}
