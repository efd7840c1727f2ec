// Package camera takes pictures from files, web cameras, RTSP streams and V4L2 devices.
package camera

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"os/exec"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/perception/vision"
)

// The causes of a failed capture.
var (
	ErrDropped = errors.New("the camera gives no picture")
	ErrFrozen  = errors.New("the camera's picture is frozen")
	ErrPicture = errors.New("the picture cannot be read")
)

// Config is one vehicle's camera.
type Config struct {
	Source Source
	Lens   Lens
	Mount  Mount
	// Latency is the time from the sensor to this machine.
	Latency time.Duration
	// Transport carries a web camera's requests; nil is the network.
	Transport http.RoundTripper
}

// Mount is how a camera is turned from the nose, or on a gimbal from where that points. Pitch is negative downwards.
type Mount struct {
	Pitch, Yaw, Roll geo.Degrees
	OnGimbal         bool
}

// Lens is a pinhole: a horizontal field of view, or else intrinsics in pixels as OpenCV calibrates them at some size.
type Lens struct {
	FOV                           geo.Degrees
	FX, FY, CX, CY, Width, Height float64
}

// aspectSlack admits 1920x1088 for 1920x1080.
const aspectSlack = 0.01

// At gives the intrinsics for a picture of this size, counted from the top left corner of its first pixel.
func (l Lens) At(width, height int) (fx, fy, cx, cy float64, err error) {
	w, h := float64(width), float64(height)
	switch {
	case l.FOV > 0:
		f := w / 2 / math.Tan(l.FOV.Radians()/2)
		return f, f, w / 2, h / 2, nil
	case l.Width == 0:
		return 0, 0, 0, 0, errors.New("the camera's lens is unknown; give --camera-fov or --camera-intrinsics")
	}
	sx, sy := w/l.Width, h/l.Height
	if math.Abs(sx/sy-1) > aspectSlack {
		return 0, 0, 0, 0, fmt.Errorf("the picture is %dx%d, and the intrinsics are for %gx%g, which has another shape; calibrate the camera in this mode",
			width, height, l.Width, l.Height)
	}
	return l.FX * sx, l.FY * sy, (l.CX + 0.5) * sx, (l.CY + 0.5) * sy, nil // OpenCV counts from the middle of a pixel
}

// Open checks what can be checked at once. A live camera is connected at the first capture, since it may be powered later.
func Open(c Config) (vision.Camera, error) {
	switch c.Source.kind {
	case fromFiles:
		f := &files{path: c.Source.path}
		_, err := f.list()
		return f, err
	case fromWeb:
		return newLive(c, web{c.Source.url, c.Transport}.feed), nil
	case fromRTSP, fromDevice:
		program, err := exec.LookPath("ffmpeg")
		if err != nil {
			return nil, fmt.Errorf("the camera %s needs ffmpeg, which is not on the PATH; install it", c.Source)
		}
		return newLive(c, ffmpeg{program, c.Source}.feed), nil
	default:
		return nil, errors.New("there is no camera; name one with --camera")
	}
}
