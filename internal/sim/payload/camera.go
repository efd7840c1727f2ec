package payload

import (
	"fmt"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

const (
	cameraID = mav.MAV_COMP_ID_CAMERA

	cardMiB, photoMiB = 60000, 5
	lensSpeed         = 20 // percent a second
	formatTakes       = 2 * time.Second
)

// Camera is a MAVLink camera: a component of its own, to which both firmwares only route.
type Camera struct {
	Film
	Mode                 uint8 // CAMERA_MODE
	Recording, Streaming bool
	Zoom, Focus          Lens
	Tracking             mav.CameraTrackingImageStatus
	Settings             []Setting

	// A test may change what the camera says of itself, and the file that it serves under that name.
	Info       mav.CameraInformation
	Definition []byte
	// Deaf makes it accept every command and act on none.
	Deaf bool

	pulse
	recorded   time.Duration
	sequence   float64 // of the latest single photo, so that a repeat takes no second one
	formatting time.Duration
	formatter  onboard.Command
}

// NewCamera fits the camera.
func NewCamera(*onboard.Hardware, bool) *Camera {
	c := &Camera{Settings: factorySettings(), Definition: definition, Info: mav.CameraInformation{
		FocalLength: 4.5, SensorSizeH: 6.17, SensorSizeV: 4.55, ResolutionH: 4000, ResolutionV: 3000, CamDefinitionVersion: 1,
		Flags: mav.CAMERA_CAP_FLAGS_CAPTURE_IMAGE | mav.CAMERA_CAP_FLAGS_CAPTURE_VIDEO | mav.CAMERA_CAP_FLAGS_HAS_MODES |
			mav.CAMERA_CAP_FLAGS_CAN_CAPTURE_IMAGE_IN_VIDEO_MODE | mav.CAMERA_CAP_FLAGS_CAN_CAPTURE_VIDEO_IN_IMAGE_MODE |
			mav.CAMERA_CAP_FLAGS_HAS_BASIC_ZOOM | mav.CAMERA_CAP_FLAGS_HAS_BASIC_FOCUS | mav.CAMERA_CAP_FLAGS_HAS_VIDEO_STREAM |
			mav.CAMERA_CAP_FLAGS_HAS_TRACKING_POINT | mav.CAMERA_CAP_FLAGS_HAS_TRACKING_RECTANGLE}}
	copy(c.Info.VendorName[:], "mavgate")
	copy(c.Info.ModelName[:], "simulated camera")
	copy(c.Info.CamDefinitionUri[:], "mftp://"+definitionPath)
	return c
}

// Receive implements onboard.Device.
func (c *Camera) Receive(b *onboard.Board, f mavlink.Frame) bool {
	cmd, ok := commandFor(b, f, cameraID)
	switch {
	case !ok && cmd.ID == mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST:
		// The autopilot measures the distance, and tells the camera when to shoot.
		if cmd, ok = driverCommand(b, f); ok {
			b.Send(cmd.Ack(c.run(b, cmd)))
		}
		return ok
	case !ok:
		return c.parameter(b, f) || c.serveFile(b, f)
	case requested(cmd) >= 0:
		answer(b, cameraID, cmd, c.report(b, cmd))
	case c.Deaf:
		b.SendAs(cameraID, cmd.Ack(accepted))
	default:
		b.SendAs(cameraID, cmd.Ack(c.run(b, cmd)))
	}
	return true
}

func (c *Camera) run(b *onboard.Board, cmd onboard.Command) onboard.Result {
	switch cmd.ID {
	case mav.MAV_CMD_IMAGE_START_CAPTURE:
		if cmd.P3 != 1 && cmd.P2 > 0 {
			return resultOf(c.repeat(cmd.P2, cmd.P3), denied)
		}
		if cmd.P4 > 0 && cmd.P4 == c.sequence {
			return accepted
		}
		c.sequence = cmd.P4
		return resultOf(c.shoot(b), failed)
	case mav.MAV_CMD_DO_DIGICAM_CONTROL:
		return resultOf(c.shoot(b), failed)
	case mav.MAV_CMD_IMAGE_STOP_CAPTURE:
		c.Interval = 0
	case mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST:
		return resultOf(!c.space(b, cmd) || c.shoot(b), failed)
	case mav.MAV_CMD_VIDEO_START_CAPTURE, mav.MAV_CMD_VIDEO_STOP_CAPTURE:
		c.Recording = cmd.ID == mav.MAV_CMD_VIDEO_START_CAPTURE
	case mav.MAV_CMD_VIDEO_START_STREAMING, mav.MAV_CMD_VIDEO_STOP_STREAMING:
		if cmd.P1 > 1 {
			return denied
		}
		c.Streaming = cmd.ID == mav.MAV_CMD_VIDEO_START_STREAMING
	case mav.MAV_CMD_SET_CAMERA_MODE:
		if c.Recording || cmd.P2 != mav.CAMERA_MODE_IMAGE && cmd.P2 != mav.CAMERA_MODE_VIDEO {
			return denied
		}
		c.Mode = uint8(cmd.P2)
	case mav.MAV_CMD_SET_CAMERA_ZOOM:
		return resultOf(c.Zoom.drive(cmd), denied)
	case mav.MAV_CMD_SET_CAMERA_FOCUS:
		if cmd.P1 == mav.FOCUS_TYPE_AUTO {
			c.Focus = Lens{Percent: 100}
			return accepted
		}
		return resultOf(c.Focus.drive(cmd), denied)
	case mav.MAV_CMD_CAMERA_TRACK_POINT, mav.MAV_CMD_CAMERA_TRACK_RECTANGLE, mav.MAV_CMD_CAMERA_STOP_TRACKING:
		c.track(cmd)
	case mav.MAV_CMD_RESET_CAMERA_SETTINGS:
		if cmd.P1 == 1 {
			c.Settings = factorySettings()
		}
	case mav.MAV_CMD_STORAGE_FORMAT:
		return c.format(cmd)
	default:
		return unsupported
	}
	return accepted
}

func (c *Camera) track(cmd onboard.Command) {
	p1, p2, p3, p4 := float32(cmd.P1), float32(cmd.P2), float32(cmd.P3), float32(cmd.P4)
	t := mav.CameraTrackingImageStatus{TrackingStatus: mav.CAMERA_TRACKING_STATUS_FLAGS_ACTIVE}
	switch cmd.ID {
	case mav.MAV_CMD_CAMERA_TRACK_POINT:
		t.TrackingMode, t.PointX, t.PointY, t.Radius = mav.CAMERA_TRACKING_MODE_POINT, p1, p2, p3
	case mav.MAV_CMD_CAMERA_TRACK_RECTANGLE:
		t.TrackingMode, t.RecTopX, t.RecTopY, t.RecBottomX, t.RecBottomY = mav.CAMERA_TRACKING_MODE_RECTANGLE, p1, p2, p3, p4
	default:
		t.TrackingStatus = mav.CAMERA_TRACKING_STATUS_FLAGS_IDLE
	}
	c.Tracking = t
}

func (c *Camera) format(cmd onboard.Command) onboard.Result {
	if cmd.P1 != 1 || cmd.P2 != 1 || c.Recording {
		return denied
	}
	if c.formatting <= 0 {
		c.formatting, c.formatter = formatTakes, cmd
	}
	return mav.MAV_RESULT_IN_PROGRESS
}

func (c *Camera) shoot(b *onboard.Board) bool {
	if !c.expose(b) {
		return false
	}
	b.SendAs(cameraID, c.photo(len(c.Photos)-1))
	return true
}

func (c *Camera) photo(index int) mav.Message {
	m := c.captured(index)
	copy(m.FileUrl[:], fmt.Sprintf("DCIM/IMG_%04d.JPG", index))
	return m
}

func (c *Camera) report(b *onboard.Board, cmd onboard.Command) mav.Message {
	const width, height, fps, bitrate, fov = 1280, 720, 30, 2_000_000, 69
	used, running := float32(len(c.Photos)*photoMiB), onboard.Flag[uint16](c.Streaming, mav.VIDEO_STREAM_STATUS_FLAGS_RUNNING)
	switch requested(cmd) {
	case mav.MsgCameraInformation:
		return new(c.Info)
	case mav.MsgCameraSettings:
		return &mav.CameraSettings{TimeBootMs: millis(b), ModeId: c.Mode, Zoomlevel: float32(c.Zoom.Percent), Focuslevel: float32(c.Focus.Percent)}
	case mav.MsgCameraCaptureStatus:
		m := c.status(b)
		m.VideoStatus, m.RecordingTimeMs, m.AvailableCapacity = onboard.Flag[uint8](c.Recording, 1), uint32(c.recorded.Milliseconds()), cardMiB-used
		return m
	case mav.MsgStorageInformation:
		return &mav.StorageInformation{TimeBootMs: millis(b), StorageId: 1, StorageCount: 1, Status: mav.STORAGE_STATUS_READY,
			Type: mav.STORAGE_TYPE_MICROSD, TotalCapacity: cardMiB, UsedCapacity: used, AvailableCapacity: cardMiB - used}
	case mav.MsgCameraImageCaptured:
		if index := onboard.Whole(cmd.P2); index >= 0 && index < len(c.Photos) {
			return c.photo(index)
		}
	case mav.MsgCameraTrackingImageStatus:
		return new(c.Tracking)
	case mav.MsgVideoStreamInformation:
		m := &mav.VideoStreamInformation{StreamId: 1, Count: 1, Type: mav.VIDEO_STREAM_TYPE_RTSP, Encoding: mav.VIDEO_STREAM_ENCODING_H264,
			Flags: running, Framerate: fps, ResolutionH: width, ResolutionV: height, Bitrate: bitrate, Hfov: fov}
		copy(m.Name[:], "main")
		copy(m.Uri[:], "rtsp://camera.invalid:8554/main") // nothing is served
		return m
	case mav.MsgVideoStreamStatus:
		return &mav.VideoStreamStatus{StreamId: 1, Flags: running, Framerate: fps, ResolutionH: width, ResolutionV: height, Bitrate: bitrate, Hfov: fov}
	}
	return nil
}

// Step implements onboard.Device.
func (c *Camera) Step(b *onboard.Board) {
	c.beat(b, cameraID, mav.MAV_TYPE_CAMERA)
	takeItems(b, func(cmd onboard.Command) {
		c.sequence = 0 // a mission that is flown again takes its photos again
		c.run(b, cmd)
	}, cameraItems...)
	if c.due(b) {
		c.shoot(b)
	}
	c.Zoom.step(lensSpeed)
	c.Focus.step(lensSpeed)
	if c.recorded += airframe.Step; !c.Recording {
		c.recorded = 0
	}
	if c.formatting > 0 {
		if c.formatting -= airframe.Step; c.formatting <= 0 {
			c.Photos = nil
			b.SendAs(cameraID, c.formatter.Ack(accepted))
		}
	}
}
