package payload

import (
	"context"
	"fmt"
	"math"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// servoCamera is the CAM1_TYPE whose zoom and focus are servo outputs.
	servoCamera  = 1
	servoOutputs = 16
	// lensWithin allows for a lens that moves in steps.
	lensWithin = 3
	lensAtRest = 0.2
	lensTakes  = 5 * time.Second
)

// lens is the zoom or the focus. Their commands number the kinds of move alike.
type lens struct {
	feature state.CameraFeature
	command uint16
	flag    uint32
	// servo is ArduCopter's SERVOn_FUNCTION for it.
	servo float64
}

var (
	zoom  = lens{state.CameraZoom, mav.MAV_CMD_SET_CAMERA_ZOOM, mav.CAMERA_CAP_FLAGS_HAS_BASIC_ZOOM, 180}
	focus = lens{state.CameraFocus, mav.MAV_CMD_SET_CAMERA_FOCUS, mav.CAMERA_CAP_FLAGS_HAS_BASIC_FOCUS, 92}
)

// servoOf is the output that moves a lens, or 0. ArduCopter accepts a zoom with or without one.
func (b *Bay) servoOf(l lens) int {
	for n := 1; n <= servoOutputs && b.parameter("CAM1_TYPE") == servoCamera; n++ {
		if b.parameter(fmt.Sprintf("SERVO%d_FUNCTION", n)) == l.servo {
			return n
		}
	}
	return 0
}

func (b *Bay) lensReport(c camera, l lens) uint32 {
	if c.kind == arduCopterDriver && b.servoOf(l) > 0 {
		return mav.MsgServoOutputRaw
	}
	return mav.MsgCameraSettings
}

// level is a lens's position in percent as reported since a mark, or NaN.
func (b *Bay) level(c camera, l lens, mark uint64) float64 {
	if b.lensReport(c, l) == mav.MsgServoOutputRaw {
		if m, ok := first[mav.ServoOutputRaw](b, mark, c.component); ok && m.Port == 0 {
			return b.servoPercent(b.servoOf(l), m)
		}
		return math.NaN()
	}
	switch m, ok := first[mav.CameraSettings](b, mark, c.component); {
	case !ok || !c.has(l.feature):
		return math.NaN()
	case l == zoom:
		return float64(m.Zoomlevel)
	default:
		return float64(m.Focuslevel)
	}
}

func (b *Bay) servoPercent(n int, m mav.ServoOutputRaw) float64 {
	pulses := [servoOutputs + 1]uint16{0, m.Servo1Raw, m.Servo2Raw, m.Servo3Raw, m.Servo4Raw, m.Servo5Raw, m.Servo6Raw, m.Servo7Raw, m.Servo8Raw,
		m.Servo9Raw, m.Servo10Raw, m.Servo11Raw, m.Servo12Raw, m.Servo13Raw, m.Servo14Raw, m.Servo15Raw, m.Servo16Raw}
	prefix := fmt.Sprintf("SERVO%d_", n)
	low, high := b.parameter(prefix+"MIN"), b.parameter(prefix+"MAX")
	if b.parameter(prefix+"REVERSED") > 0 {
		low, high = high, low
	}
	if pulses[n] == 0 {
		return math.NaN() // the safety switch holds the outputs off
	}
	return (float64(pulses[n]) - low) / (high - low) * 100
}

// ZoomCamera plans a move of the zoom.
func (b *Bay) ZoomCamera(ctx context.Context, a *action.ZoomCamera) (Work, error) {
	c, err := b.camera(ctx, a.Camera, zoom.feature)
	return b.moveLens(c, zoom, a.LensMove), err
}

// FocusCamera plans a move of the focus.
func (b *Bay) FocusCamera(ctx context.Context, a *action.FocusCamera) (Work, error) {
	c, err := b.camera(ctx, a.Camera, focus.feature)
	if !a.Auto || err != nil {
		return b.moveLens(c, focus, a.LensMove), err
	}
	if b.lensReport(c, focus) == mav.MsgServoOutputRaw {
		return nil, unsupported("give percent or direction", "a servo moves this camera's focus, so it cannot focus by itself")
	}
	return b.halting(driveSlot{string(focus.feature), c.ID}, b.work(c, c.order(focus.command, "the autofocus", mav.FOCUS_TYPE_AUTO))), nil
}

// halting ends a slot's drive before other work.
func (b *Bay) halting(slot driveSlot, work Work) Work {
	return func(ctx context.Context, line Line) (state.PayloadEffect, error) {
		if err := b.halt(ctx, slot); err != nil {
			return state.PayloadEffect{}, err
		}
		return work(ctx, line)
	}
}

func (b *Bay) moveLens(c camera, l lens, move action.LensMove) Work {
	slot, what := driveSlot{string(l.feature), c.ID}, "the "+string(l.feature)
	watched := func(o order, good func(level float64) bool) order {
		o.ask = func() { b.request(c.component, b.lensReport(c, l)) }
		o.shows = func(mark uint64) evidence {
			level := b.level(c, l, mark)
			return judged(geo.Finite(level), good(level))
		}
		return o
	}
	read := func(ctx context.Context) float64 {
		return b.level(c, l, b.refresh(ctx, c.component, b.lensReport(c, l)))
	}
	stop := c.order(l.command, "the stop of "+what, mav.ZOOM_TYPE_CONTINUOUS, 0)
	switch {
	case move.Percent != nil:
		o := watched(c.order(l.command, what, mav.ZOOM_TYPE_RANGE, float32(*move.Percent)), func(level float64) bool { return math.Abs(level-*move.Percent) <= lensWithin })
		o.takes = lensTakes
		return b.halting(slot, b.work(c, o))
	case move.Direction == 0:
		return b.halting(slot, func(ctx context.Context, line Line) (state.PayloadEffect, error) {
			if err := b.deliver(ctx, line, stop, 0); err != nil {
				return state.PayloadEffect{}, err
			}
			confirmed, err := b.still(ctx, stop, lensAtRest, func() (float64, float64) { return read(ctx), 0 })
			return state.PayloadEffect{Confirmed: confirmed, Camera: c.ID}, err
		})
	}
	return b.halting(slot, func(ctx context.Context, line Line) (state.PayloadEffect, error) {
		from, direction := read(ctx), float64(move.Direction)
		start := c.order(l.command, what, mav.ZOOM_TYPE_CONTINUOUS, float32(direction))
		if geo.Finite(from) {
			start = watched(start, func(level float64) bool { return (level-from)*direction > 0 })
		}
		confirmed, err := b.run(ctx, line, &drive{slot: slot, start: start, stop: stop, lasts: seconds(move.Seconds)})
		return state.PayloadEffect{Confirmed: confirmed, Camera: c.ID}, err
	})
}
