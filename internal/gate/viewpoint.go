package gate

import (
	"context"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/payload"
	"mavgate/internal/gate/internal/trail"
	"mavgate/internal/mavlink"
	"mavgate/internal/state"
)

// NoViewpoint is the rule id for a picture that cannot be paired with a pose.
const NoViewpoint = "camera.no_pose"

// Moment is when a picture was taken. A camera that knows the autopilot's time since it booted gives that too.
type Moment struct {
	Host   time.Time
	Uptime time.Duration
}

// exposure is the reports that are gathered round one picture.
type exposure struct {
	View
	trail  trail.Trail
	frames <-chan mavlink.Frame
	gimbal *payload.Sighting
}

// Expose calls capture between two rounds of reports, and gives the pose at the moment of its picture, which must not be from
// before the call. It sends nothing but requests for the gimbal's angle, and those only with gimbal set.
func (v View) Expose(ctx context.Context, gimbal bool, capture func() (Moment, error)) (none state.Viewpoint, err error) {
	const backlog = 1024
	s := v.Settled(ctx, func(s *state.Snapshot) bool { _, ok := s.Pose(); return ok })
	if _, located := s.Pose(); !located {
		return none, fault.New(NoViewpoint, "get_health shows when it has one", "the vehicle has no trusted position")
	}
	x := &exposure{View: v}
	if gimbal {
		if x.gimbal, err = v.gate.payloadBay(v.craft).Sight(ctx); err != nil {
			return none, fault.New(NoViewpoint, fault.From(err).Remedy, "the camera is set up as on a gimbal, and %v", err)
		}
		x.trail.GimbalFrom = x.gimbal.Datum
	}
	frames, stop := v.craft.ListenTo(s.Identity.Component, backlog, trail.Heard...)
	defer stop()
	x.frames = frames

	before, err := x.gather(ctx, 0)
	if err != nil {
		return none, err
	}
	moment, err := capture()
	if err != nil {
		return none, err
	}
	if moment.Uptime == 0 {
		if moment.Uptime, err = x.uptimeAt(ctx, moment.Host, &before); err != nil {
			return none, err
		}
	}
	after, err := x.gather(ctx, moment.Uptime)
	if err != nil {
		return none, err
	}
	if _, located := after.Pose(); !located || after.Boots != before.Boots {
		return none, fault.New(NoViewpoint, "look again", "the vehicle lost its position while the picture was taken")
	}
	viewpoint := x.trail.At(moment.Uptime, after.Position.Value.HomeAMSL())
	viewpoint.Clock = after.Clock - max(after.Uptime-moment.Uptime, 0)
	return viewpoint, nil
}

// gather waits for a report of each kind from a moment on.
func (x *exposure) gather(ctx context.Context, from time.Duration) (state.Snapshot, error) {
	aimed := x.gimbal == nil
	return x.await(ctx, func(s *state.Snapshot) bool {
		for range len(x.frames) {
			x.trail.Note(<-x.frames)
		}
		if !aimed {
			if angle, at, ok := x.gimbal.Poll(s); ok {
				aimed = true
				x.trail.NoteGimbal(at, angle)
			}
		}
		return aimed && x.trail.Reaches(from)
	})
}

// uptimeAt reads the autopilot's time off two reports, one on each side of a moment of the host's.
func (x *exposure) uptimeAt(ctx context.Context, host time.Time, before *state.Snapshot) (time.Duration, error) {
	stamped := func(s *state.Snapshot) time.Time {
		if s.Attitude.At.After(s.Position.At) {
			return s.Attitude.At
		}
		return s.Position.At
	}
	after, err := x.await(ctx, func(s *state.Snapshot) bool { return stamped(s).After(host) && s.Uptime != before.Uptime })
	if err != nil {
		return 0, err
	}
	share := float64(host.Sub(stamped(before))) / float64(max(stamped(&after).Sub(stamped(before)), 1))
	return before.Uptime + time.Duration(max(share, 0)*float64(after.Uptime-before.Uptime)), nil
}

func (x *exposure) await(ctx context.Context, met func(*state.Snapshot) bool) (state.Snapshot, error) {
	for began := time.Now(); ; {
		s := x.Snapshot()
		if met(&s) {
			return s, nil
		}
		if s.Now.Sub(began) > state.StaleAfter {
			return s, fault.New(NoViewpoint, "call get_connection_status, and look again",
				"the vehicle's position, attitude and gimbal angle did not all come within %s", state.StaleAfter)
		}
		if err := x.awaitChange(ctx, x.Changed()); err != nil {
			return s, err
		}
	}
}
