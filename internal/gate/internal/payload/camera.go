package payload

import (
	"context"
	"fmt"
	"slices"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// px4ByInterval is the TRIG_MODE in which PX4 runs an interval. In any other it accepts the commands and does something else.
const px4ByInterval = 1

type cameraKind int

const (
	// own is a MAVLink camera: a component of its own.
	own cameraKind = iota
	// arduCopterDriver answers for a camera behind the autopilot, and reports less than that camera may do.
	arduCopterDriver
	// px4Trigger only fires a shutter, with older commands, and describes itself to nobody.
	px4Trigger
)

type camera struct {
	state.FittedCamera
	component uint8
	kind      cameraKind
	info      mav.CameraInformation
}

func (c camera) has(f state.CameraFeature) bool { return slices.Contains(c.Features, f) }

func (c camera) order(id uint16, what string, params ...float32) order {
	o := order{Command: exchange.Command{ID: id, What: what}, to: c.component, device: "camera"}
	copy(o.Params[:], params)
	return o
}

var featureFlags = []struct {
	feature state.CameraFeature
	flags   uint32
}{
	{state.CameraPhoto, mav.CAMERA_CAP_FLAGS_CAPTURE_IMAGE}, {state.CameraInterval, mav.CAMERA_CAP_FLAGS_CAPTURE_IMAGE},
	{state.CameraVideo, mav.CAMERA_CAP_FLAGS_CAPTURE_VIDEO},
	{state.CameraZoom, mav.CAMERA_CAP_FLAGS_HAS_BASIC_ZOOM}, {state.CameraFocus, mav.CAMERA_CAP_FLAGS_HAS_BASIC_FOCUS},
	{state.CameraTracking, mav.CAMERA_CAP_FLAGS_HAS_TRACKING_POINT | mav.CAMERA_CAP_FLAGS_HAS_TRACKING_RECTANGLE},
	{state.CameraModes, mav.CAMERA_CAP_FLAGS_HAS_MODES}, {state.CameraStreaming, mav.CAMERA_CAP_FLAGS_HAS_VIDEO_STREAM},
}

// cameras lists those with a component of their own first: they report the most.
func (b *Bay) cameras() []camera {
	s := b.Snapshot()
	var list, driven []camera
	for _, r := range b.since(0, anyone, mav.MsgCameraInformation) {
		if c := b.describe(r, r.component == s.Identity.Component); c.ByAutopilot {
			driven = append(driven, c)
		} else {
			list = append(list, c)
		}
	}
	if mode := b.parameter("TRIG_MODE"); mode > 0 {
		c := camera{component: s.Identity.Component, kind: px4Trigger,
			FittedCamera: state.FittedCamera{ID: int(s.Identity.Component), ByAutopilot: true, Features: []state.CameraFeature{state.CameraPhoto}}}
		if mode == px4ByInterval {
			c.Features = append(c.Features, state.CameraInterval)
		}
		driven = []camera{c}
	}
	return append(list, driven...)
}

func (b *Bay) describe(r report, driven bool) camera {
	m := mavlink.Decode[mav.CameraInformation](r.frame)
	c := camera{component: r.component, info: m, FittedCamera: state.FittedCamera{ID: int(r.component), ByAutopilot: driven, Features: []state.CameraFeature{},
		Vendor: text(m.VendorName[:]), Model: text(m.ModelName[:]), Width: int(m.ResolutionH), Height: int(m.ResolutionV)}}
	if m.FocalLength > 0 {
		c.FocalLength = measured(float64(m.FocalLength), 2)
	}
	if driven {
		c.kind = arduCopterDriver
		// It passes on no command for these, whatever its camera can do, and sets no flag for a lens that its servos move.
		m.Flags &^= mav.CAMERA_CAP_FLAGS_HAS_MODES | mav.CAMERA_CAP_FLAGS_HAS_VIDEO_STREAM
		for _, l := range []lens{zoom, focus} {
			if b.servoOf(l) > 0 {
				m.Flags |= l.flag
			}
		}
	}
	for _, f := range featureFlags {
		if m.Flags&f.flags != 0 {
			c.Features = append(c.Features, f.feature)
		}
	}
	if !driven {
		c.Features = append(c.Features, state.CameraSettings, state.CameraFormat)
	}
	return c
}

// Cameras lists the cameras.
func (b *Bay) Cameras(ctx context.Context) []state.FittedCamera {
	b.surveyed(ctx, never)
	list := []state.FittedCamera{}
	for _, c := range b.cameras() {
		list = append(list, c.FittedCamera)
	}
	return list
}

// camera finds a camera by its id, or with 0, the first that has a feature. No feature is any camera.
func (b *Bay) camera(ctx context.Context, id int, feature state.CameraFeature) (c camera, err error) {
	const remedy = "list_cameras shows what there is"
	choose := func() bool {
		list := b.cameras()
		named := slices.DeleteFunc(slices.Clone(list), func(c camera) bool { return id != 0 && c.ID != id })
		switch i := slices.IndexFunc(named, func(c camera) bool { return feature == "" || c.has(feature) }); {
		case i >= 0:
			c, err = named[i], nil
		case len(list) == 0:
			err = unsupported("the operator can check its power, and the autopilot's CAM1_TYPE or TRIG_MODE", "no camera was found")
		case len(named) == 0:
			err = unsupported(remedy, "there is no camera %d", id)
		default:
			err = unsupported(remedy, "%s does not have the feature %q", cameraName(named), feature)
		}
		return err == nil
	}
	// The autopilot's own driver answers before a better camera's heartbeat is heard.
	b.surveyed(ctx, func() bool { return choose() && (id != 0 || c.kind == own) })
	choose()
	return c, err
}

func cameraName(named []camera) string {
	if len(named) > 1 {
		return "any camera that was found"
	}
	return fmt.Sprintf("camera %d", named[0].ID)
}

// CameraLacks says why no camera has a feature, or gives nil.
func (b *Bay) CameraLacks(ctx context.Context, feature state.CameraFeature) error {
	_, err := b.camera(ctx, 0, feature)
	return err
}

// CameraStatus reads what a camera is doing.
func (b *Bay) CameraStatus(ctx context.Context, id int) (state.CameraStatus, error) {
	c, err := b.camera(ctx, id, "")
	r := state.CameraStatus{ID: c.ID, Storage: []state.CameraStorage{}, Streams: []state.CameraStream{}}
	if err != nil || c.kind == px4Trigger {
		return r, err
	}
	mark := b.refresh(ctx, c.component, b.statusReports(c)...)
	settings, hasSettings := first[mav.CameraSettings](b, mark, c.component)
	capture, hasCapture := first[mav.CameraCaptureStatus](b, mark, c.component)
	if !hasSettings && !hasCapture {
		return r, unanswered("camera")
	}
	if hasSettings {
		r.Mode = new(word(settings.ModeId, "photo", "video", "survey"))
	}
	r.Zoom, r.Focus = measured(b.level(c, zoom, mark), 1), measured(b.level(c, focus, mark), 1)
	if hasCapture {
		r.PhotoCount, r.Interval = new(int(capture.ImageCount)), new(0.0)
		if repeating(capture) {
			r.Interval = measured(float64(capture.ImageInterval), 3)
		}
		if c.kind == own { // ArduCopter always says that it is not recording
			r.Recording, r.Recorded = new(capture.VideoStatus != 0), measured(float64(capture.RecordingTimeMs)/1000, 1)
		}
	}
	if m, ok := first[mav.CameraTrackingImageStatus](b, mark, c.component); ok {
		r.Tracking = new(tracked(m))
	}
	for _, m := range all[mav.StorageInformation](b, mark, c.component) {
		s := state.CameraStorage{ID: int(m.StorageId), Status: word(m.Status, "missing", "unformatted", "ready", "unknown")}
		if m.Status == mav.STORAGE_STATUS_READY {
			s.Total, s.Free = measured(float64(m.TotalCapacity), 0), measured(float64(m.AvailableCapacity), 0)
		}
		r.Storage = append(r.Storage, s)
	}
	for _, m := range all[mav.VideoStreamInformation](b, mark, c.component) {
		r.Streams = append(r.Streams, state.CameraStream{ID: int(m.StreamId), Name: text(m.Name[:]), Address: text(m.Uri[:]),
			Protocol: word(m.Type, "rtsp", "rtp_udp", "mpeg_tcp", "mpeg_ts", "whep"), Width: int(m.ResolutionH), Height: int(m.ResolutionV),
			Running: m.Flags&mav.VIDEO_STREAM_STATUS_FLAGS_RUNNING != 0, Thermal: m.Flags&mav.VIDEO_STREAM_STATUS_FLAGS_THERMAL != 0,
			FrameRate: measured(float64(m.Framerate), 2)})
	}
	return r, nil
}

func (b *Bay) statusReports(c camera) []uint32 {
	ids := []uint32{mav.MsgCameraSettings, mav.MsgCameraCaptureStatus}
	if c.info.Flags&mav.CAMERA_CAP_FLAGS_HAS_VIDEO_STREAM != 0 {
		ids = append(ids, mav.MsgVideoStreamInformation)
	}
	switch {
	case c.kind == own && c.has(state.CameraTracking):
		return append(ids, mav.MsgStorageInformation, mav.MsgCameraTrackingImageStatus)
	case c.kind == own:
		return append(ids, mav.MsgStorageInformation)
	case b.servoOf(zoom) > 0 || b.servoOf(focus) > 0:
		return append(ids, mav.MsgServoOutputRaw)
	}
	return ids
}

func repeating(m mav.CameraCaptureStatus) bool {
	const intervalSet = 2
	return m.ImageStatus >= intervalSet
}

func tracked(m mav.CameraTrackingImageStatus) string {
	switch {
	case m.TrackingStatus&mav.CAMERA_TRACKING_STATUS_FLAGS_ERROR != 0:
		return "lost"
	case m.TrackingStatus&mav.CAMERA_TRACKING_STATUS_FLAGS_ACTIVE == 0:
		return "nothing"
	}
	return word(m.TrackingMode, "nothing", "point", "rectangle")
}
