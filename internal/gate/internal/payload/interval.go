package payload

import (
	"cmp"
	"context"
	"math"

	"mavgate/internal/action"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// PhotoInterval plans the start or the end of photos by the clock.
func (b *Bay) PhotoInterval(ctx context.Context, a *action.PhotoInterval) (Work, error) {
	c, err := b.camera(ctx, a.Camera, state.CameraInterval)
	if c.kind == px4Trigger && err == nil {
		return b.px4Interval(c, a)
	}
	o := c.order(mav.MAV_CMD_IMAGE_STOP_CAPTURE, "the end of the interval")
	if a.Seconds > 0 {
		// ArduCopter does not show an interval that has no end.
		o = c.order(mav.MAV_CMD_IMAGE_START_CAPTURE, "the interval", 0, float32(a.Seconds), float32(cmp.Or(a.Count, safety.MaxPhotoCount)))
	}
	return b.work(c, seenIn(b, o, func(m mav.CameraCaptureStatus) evidence {
		if a.Seconds == 0 {
			return judged(true, !repeating(m) && (c.kind == own || m.ImageInterval == 0))
		}
		return judged(true, repeating(m) && (m.ImageInterval == 0 || math.Abs(float64(m.ImageInterval)-a.Seconds) <= a.Seconds/10))
	})), err
}

// px4Interval stops first, because PX4 reads a new interval only when it starts.
func (b *Bay) px4Interval(c camera, a *action.PhotoInterval) (Work, error) {
	if a.Count != 0 {
		return nil, unsupported("leave count out, and stop it with interval_s 0", "PX4's camera trigger cannot count photos")
	}
	const keep = -1
	orders := []order{c.order(mav.MAV_CMD_DO_TRIGGER_CONTROL, "the end of the interval", 0, keep, keep)}
	if a.Seconds > 0 {
		start := c.order(mav.MAV_CMD_DO_TRIGGER_CONTROL, "the interval", 1, keep, 0)
		start.ask, start.takes = func() {}, shutterTakes
		start.shows = func(mark uint64) evidence {
			_, ok := b.photoSince(c, mark, 0)
			return judged(ok, true)
		}
		orders = append(orders, c.order(mav.MAV_CMD_DO_SET_CAM_TRIGG_INTERVAL, "the interval", float32(a.Seconds*1000), keep), start)
	}
	return func(ctx context.Context, line Line) (effect state.PayloadEffect, err error) {
		for i := 0; i < len(orders) && err == nil; i++ {
			effect, err = b.work(c, orders[i])(ctx, line)
		}
		return effect, err
	}, nil
}
