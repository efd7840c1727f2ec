package payload

import (
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// MaxPhotos fill the card.
const MaxPhotos = 10000

// Photo is where the vehicle truly was when a photo was taken. Lengths count from the configured home.
type Photo struct {
	Time                time.Duration // since power-on
	At                  geo.LatLon
	AMSL                geo.AMSL
	East, North, Height geo.Meters
	Heading             geo.Degrees

	aboveHome float64
}

// Film takes photos: one at a time, by the clock or by distance.
type Film struct {
	Photos []Photo
	// Interval and Spacing are 0 while photos are not being taken by the clock, or by distance.
	Interval time.Duration
	Spacing  float64

	left int // photos of the interval; less than 0 is no end
	wait time.Duration
	last airframe.Vec
}

var cameraItems = []uint16{mav.MAV_CMD_IMAGE_START_CAPTURE, mav.MAV_CMD_IMAGE_STOP_CAPTURE, mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST,
	mav.MAV_CMD_DO_DIGICAM_CONTROL, mav.MAV_CMD_VIDEO_START_CAPTURE, mav.MAV_CMD_VIDEO_STOP_CAPTURE, mav.MAV_CMD_SET_CAMERA_MODE}

// expose takes a photo, unless the card is full.
func (f *Film) expose(b *onboard.Board) bool {
	if len(f.Photos) == MaxPhotos {
		return false
	}
	p := b.Craft.Pos
	at, amsl := b.Field.Global(p)
	f.last = p
	f.Photos = append(f.Photos, Photo{Time: b.Now, At: at, AMSL: geo.AMSL(amsl), East: geo.Meters(p.E), North: geo.Meters(p.N), Height: geo.Meters(p.U),
		Heading: geo.FromRadians(b.Craft.Yaw).Wrap360(), aboveHome: b.Height()})
	return true
}

// repeat begins an interval. A count of 0 has no end.
func (f *Film) repeat(seconds, count float64) bool {
	f.Interval, f.wait, f.left = onboard.Seconds(seconds), 0, -1
	if count > 0 {
		f.left = onboard.Whole(count)
	}
	return f.Interval > 0
}

// space carries out DO_SET_CAM_TRIGG_DIST, and reports whether it asks for a photo at once.
func (f *Film) space(b *onboard.Board, c onboard.Command) bool {
	f.Spacing, f.last = airframe.Clamp(c.P1, 0, 1e6), b.Craft.Pos
	return c.P3 == 1
}

// due reports whether the clock or the distance asks for a photo in this step.
func (f *Film) due(b *onboard.Board) bool {
	if f.Interval == 0 {
		return f.Spacing > 0 && b.Craft.Pos.Range(f.last) >= f.Spacing
	}
	if f.wait -= airframe.Step; f.wait > 0 {
		return false
	}
	f.wait = f.Interval
	if f.left--; f.left == 0 {
		f.Interval = 0
	}
	return true
}

func (f *Film) status(b *onboard.Board) *mav.CameraCaptureStatus {
	const intervalSet = 2
	return &mav.CameraCaptureStatus{TimeBootMs: millis(b), ImageStatus: onboard.Flag[uint8](f.Interval > 0, intervalSet),
		ImageInterval: float32(f.Interval.Seconds()), AvailableCapacity: unknown, ImageCount: int32(len(f.Photos))}
}

func (f *Film) captured(index int) *mav.CameraImageCaptured {
	p := f.Photos[index]
	return &mav.CameraImageCaptured{TimeBootMs: uint32(p.Time.Milliseconds()), Lat: p.At.Lat.E7(), Lon: p.At.Lon.E7(), Alt: int32(p.AMSL * 1000),
		RelativeAlt: int32(p.aboveHome * 1000), Q: quaternion(0, p.Heading.Radians()), ImageIndex: int32(index), CaptureResult: 1}
}

// Lens is a zoom or a focus.
type Lens struct {
	Percent float64
	// Direction is -1, 0 or 1 while it is driven.
	Direction float64
}

// drive carries out SET_CAMERA_ZOOM or SET_CAMERA_FOCUS, which number their kinds alike.
func (l *Lens) drive(c onboard.Command) bool {
	switch {
	case c.P1 == mav.ZOOM_TYPE_CONTINUOUS && c.P2 >= -1 && c.P2 <= 1:
		l.Direction = c.P2
	case c.P1 == mav.ZOOM_TYPE_RANGE && c.P2 >= 0 && c.P2 <= 100:
		l.Percent = c.P2
	default:
		return false
	}
	return true
}

func (l *Lens) step(percentPerSecond float64) {
	l.Percent = airframe.Clamp(l.Percent+l.Direction*percentPerSecond*dt, 0, 100)
}
