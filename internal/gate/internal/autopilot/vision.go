package autopilot

import (
	"context"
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

// SetOrigin works on either firmware. Neither acknowledges it, so it is sent until GPS_GLOBAL_ORIGIN shows it.
func SetOrigin(ctx context.Context, p exchange.Port, to state.Place) error {
	const tries, near = 4, 0.5
	var has *state.Place
	for range tries {
		err := p.Send(&mav.SetGpsGlobalOrigin{TargetSystem: p.Target().System, Latitude: to.At.Lat.E7(), Longitude: to.At.Lon.E7(), Altitude: int32(math.Round(float64(to.AMSL) * 1000))})
		if err != nil {
			return err
		}
		if _, ok := Report(ctx, p, mav.MsgGpsGlobalOrigin, func(f mavlink.Frame) bool {
			m := mavlink.Decode[mav.GpsGlobalOrigin](f)
			has = &state.Place{At: geo.LatLon{Lat: geo.FromE7(m.Latitude), Lon: geo.FromE7(m.Longitude)}, AMSL: geo.AMSL(m.Altitude) / 1000}
			return has.At.Distance(to.At) <= near
		}); ok {
			return nil
		}
	}
	if has != nil && has.At != (geo.LatLon{}) {
		return fault.New(fault.NoEffect, "use that origin, or reboot the autopilot", "the autopilot keeps its origin at %s", has.At)
	}
	return fault.Unknown(fault.NoAnswer, "the autopilot did not show the origin; its estimator may not have started yet")
}

func (arduCopter) TakesOrigin(geo.AMSL) error { return nil }

// When its estimator resets to a height from vision or a range finder, it takes that for the height above sea level.
// With the origin at 450 m it then finds itself 450 m below its target, and climbs all the way.
func (px4) TakesOrigin(amsl geo.AMSL) error {
	if amsl == 0 {
		return nil
	}
	return fault.New(fault.Unsupported, "leave absolute_altitude_m out", "without GPS, PX4 can lose the origin's height in flight, and would then be wrong by %g m", amsl)
}

func takesNoFeed(setting string) error {
	return fault.New(fault.Unsupported, "the operator must set the autopilot up for external navigation, beginning with "+setting,
		"the autopilot would ignore outside positions, since %s is 0", setting)
}

func (arduCopter) Feeds(_ action.FeedFormat, read ReadParameter) error {
	if kind, err := read("VISO_TYPE"); err != nil || kind != 0 {
		return err
	}
	return takesNoFeed("VISO_TYPE")
}

func (px4) Feeds(format action.FeedFormat, read ReadParameter) error {
	if format == action.FeedMocap {
		return fault.New(fault.Unsupported, "send the same poses in the vision format", "PX4's estimator does not read ATT_POS_MOCAP")
	}
	if fused, err := read("EKF2_EV_CTRL"); err != nil || fused != 0 {
		return err
	}
	return takesNoFeed("EKF2_EV_CTRL")
}

// It takes odometry only in the frame that is named for a vehicle's front, and reads that as north.
func (arduCopter) Feed(format action.FeedFormat, s action.Sample, at time.Duration) ([]mav.Message, error) {
	return feedMessages(format, s, uint64(at.Microseconds()), mav.MAV_FRAME_LOCAL_FRD)
}

func (px4) Feed(format action.FeedFormat, s action.Sample, at time.Duration) ([]mav.Message, error) {
	if format != action.FeedOdometry && s.Velocity != nil {
		return nil, fault.New(fault.Unsupported, "leave the velocity out, or open the feed in the odometry format", "PX4 does not read VISION_SPEED_ESTIMATE")
	}
	return feedMessages(format, s, uint64(at.Microseconds()), mav.MAV_FRAME_LOCAL_NED)
}

func feedMessages(format action.FeedFormat, s action.Sample, micros uint64, frame uint8) (list []mav.Message, err error) {
	var unknown [21]float32
	for i := range unknown {
		unknown[i] = unset
	}
	x, y, z := northEastDown(s.Position)
	switch a := s.Attitude; format {
	case action.FeedOdometry:
		if s.Velocity == nil {
			return nil, fault.New(fault.BadArguments, "give east_m_s, north_m_s and up_m_s", "odometry needs a velocity")
		}
		m := &mav.Odometry{TimeUsec: micros, FrameId: frame, ChildFrameId: mav.MAV_FRAME_BODY_FRD, X: x, Y: y, Z: z, Q: Quaternion(a),
			Rollspeed: unset, Pitchspeed: unset, Yawspeed: unset, PoseCovariance: unknown, VelocityCovariance: unknown, EstimatorType: mav.MAV_ESTIMATOR_TYPE_VISION}
		m.Vx, m.Vy, m.Vz = inBody(*s.Velocity, a)
		return []mav.Message{m}, nil
	case action.FeedMocap:
		list = append(list, &mav.AttPosMocap{TimeUsec: micros, X: x, Y: y, Z: z, Q: Quaternion(a), Covariance: unknown})
	default:
		list = append(list, &mav.VisionPositionEstimate{Usec: micros, X: x, Y: y, Z: z, Covariance: unknown,
			Roll: float32(a.Roll.Radians()), Pitch: float32(a.Pitch.Radians()), Yaw: float32(a.Yaw.Wrap180().Radians())})
	}
	if s.Velocity != nil {
		m := &mav.VisionSpeedEstimate{Usec: micros, Covariance: [9]float32(unknown[:9])}
		m.X, m.Y, m.Z = northEastDown(*s.Velocity)
		list = append(list, m)
	}
	return list, nil
}

// inBody is v along the airframe's front, right and underside.
func inBody(v action.Vector, a state.Attitude) (forward, right, down float32) {
	level := v.Turned(-a.Yaw)
	sp, cp := math.Sincos(a.Pitch.Radians())
	sr, cr := math.Sincos(a.Roll.Radians())
	under := level.North*sp - level.Up*cp
	return float32(level.North*cp + level.Up*sp), float32(level.East*cr + under*sr), float32(under*cr - level.East*sr)
}
