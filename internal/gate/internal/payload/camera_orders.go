package payload

import (
	"context"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// cameraTakes is how long a camera may need to change what it does.
const cameraTakes = 2 * time.Second

// work is the Work of one order to a camera.
func (b *Bay) work(c camera, o order) Work {
	return func(ctx context.Context, line Line) (state.PayloadEffect, error) {
		o.takes = max(o.takes, cameraTakes)
		confirmed, err := b.carry(ctx, line, o)
		return state.PayloadEffect{Confirmed: confirmed, Camera: c.ID}, err
	}
}

// RecordVideo plans the start or the end of a recording.
func (b *Bay) RecordVideo(ctx context.Context, a *action.RecordVideo) (Work, error) {
	c, err := b.camera(ctx, a.Camera, state.CameraVideo)
	o := c.order(mav.MAV_CMD_VIDEO_STOP_CAPTURE, "the end of the recording")
	if a.On {
		o = c.order(mav.MAV_CMD_VIDEO_START_CAPTURE, "the start of the recording")
	}
	if c.kind == own {
		o = seenIn(b, o, func(m mav.CameraCaptureStatus) evidence { return judged(true, m.VideoStatus != 0 == a.On) })
	}
	return b.work(c, o), err
}

// StreamVideo plans the start or the end of a stream.
func (b *Bay) StreamVideo(ctx context.Context, a *action.StreamVideo) (Work, error) {
	c, err := b.camera(ctx, a.Camera, state.CameraStreaming)
	o := c.order(mav.MAV_CMD_VIDEO_STOP_STREAMING, "the end of the stream", float32(a.Stream))
	if a.On {
		o = c.order(mav.MAV_CMD_VIDEO_START_STREAMING, "the start of the stream", float32(a.Stream))
	}
	return b.work(c, seenIn(b, o, func(m mav.VideoStreamStatus) evidence {
		return judged(int(m.StreamId) == a.Stream, m.Flags&mav.VIDEO_STREAM_STATUS_FLAGS_RUNNING != 0 == a.On)
	})), err
}

// SetCameraMode plans a change of mode.
func (b *Bay) SetCameraMode(ctx context.Context, a *action.SetCameraMode) (Work, error) {
	c, err := b.camera(ctx, a.Camera, state.CameraModes)
	mode := uint8(mav.CAMERA_MODE_IMAGE)
	if a.Video {
		mode = mav.CAMERA_MODE_VIDEO
	}
	return b.work(c, seenIn(b, c.order(mav.MAV_CMD_SET_CAMERA_MODE, "the change of mode", 0, float32(mode)),
		func(m mav.CameraSettings) evidence { return judged(true, m.ModeId == mode) })), err
}

// TrackInImage plans the start or the end of tracking.
func (b *Bay) TrackInImage(ctx context.Context, a *action.TrackInImage) (Work, error) {
	c, err := b.camera(ctx, a.Camera, state.CameraTracking)
	if err != nil {
		return nil, err
	}
	const point, rectangle = 3, 4
	o, want, needs := c.order(mav.MAV_CMD_CAMERA_STOP_TRACKING, "the end of tracking"), "nothing", uint32(0)
	switch len(a.Region) {
	case point:
		o, want, needs = c.order(mav.MAV_CMD_CAMERA_TRACK_POINT, "the tracking"), "point", mav.CAMERA_CAP_FLAGS_HAS_TRACKING_POINT
	case rectangle:
		o, want, needs = c.order(mav.MAV_CMD_CAMERA_TRACK_RECTANGLE, "the tracking"), "rectangle", mav.CAMERA_CAP_FLAGS_HAS_TRACKING_RECTANGLE
	}
	if c.info.Flags&needs != needs {
		return nil, unsupported("use the other shape", "camera %d cannot track a %s", c.ID, want)
	}
	for i, v := range a.Region[:min(len(a.Region), rectangle)] {
		o.Params[i] = float32(v)
	}
	if c.kind != own {
		return b.work(c, o), nil
	}
	o.needsAck = true
	return b.work(c, seenIn(b, o, func(m mav.CameraTrackingImageStatus) evidence {
		// Many cameras report a box round whatever they were given.
		return judged(true, tracked(m) == want || want == "point" && tracked(m) == "rectangle")
	})), nil
}

// FormatCamera plans the erasing of a card. It names the camera in the action, so that the approval is for that one.
func (b *Bay) FormatCamera(ctx context.Context, a *action.FormatCamera) (Work, error) {
	c, err := b.camera(ctx, a.Camera, state.CameraFormat)
	if err != nil {
		return nil, err
	}
	a.Camera = c.ID
	mark := b.refresh(ctx, c.component, mav.MsgStorageInformation, mav.MsgCameraCaptureStatus)
	cards := all[mav.StorageInformation](b, mark, c.component)
	i := slices.IndexFunc(cards, func(m mav.StorageInformation) bool {
		return int(m.StorageId) == a.Storage && m.Status != mav.STORAGE_STATUS_EMPTY
	})
	if i < 0 {
		return nil, unsupported("get_camera_status lists its storage", "camera %d reports no storage %d", c.ID, a.Storage)
	}
	if m, _ := first[mav.CameraCaptureStatus](b, mark, c.component); m.VideoStatus != 0 || repeating(m) {
		return nil, fault.New("camera.busy", "stop the recording or the interval first", "camera %d is writing to its storage", c.ID)
	}
	o := c.order(mav.MAV_CMD_STORAGE_FORMAT, "the formatting", float32(a.Storage), 1, 1)
	seen := seenIn(b, o, func(m mav.StorageInformation) evidence {
		// An empty card's own tables take a little room.
		empty := m.UsedCapacity == 0 || m.UsedCapacity < cards[i].UsedCapacity || m.UsedCapacity < m.TotalCapacity/100 && b.photoCount(c) == 0
		return judged(int(m.StorageId) == a.Storage && m.Status != mav.STORAGE_STATUS_NOT_SUPPORTED, m.Status == mav.STORAGE_STATUS_READY && empty)
	})
	return func(ctx context.Context, line Line) (state.PayloadEffect, error) {
		// A camera says once that it has finished, and a card can take longer than the exchange waits. The card itself is the proof.
		sendErr := b.deliver(ctx, line, o, 0)
		if sendErr != nil && !fault.Is(sendErr, fault.NoAnswer) {
			return state.PayloadEffect{}, sendErr
		}
		const formatTakes = 15 * time.Second
		seen.takes = formatTakes
		confirmed, err := b.verify(ctx, seen, b.mark())
		if !confirmed && sendErr != nil {
			err = sendErr
		}
		if err == nil {
			b.mu.Lock()
			delete(b.photos, c.component)
			b.mu.Unlock()
		}
		return state.PayloadEffect{Confirmed: confirmed, Camera: c.ID}, err
	}, nil
}

// photoCount is the camera's latest word on how many photos it holds.
func (b *Bay) photoCount(c camera) int {
	m, _ := first[mav.CameraCaptureStatus](b, 0, c.component)
	return int(m.ImageCount)
}
