package action

import "fmt"

// LensMove is a position for a zoom or a focus, or else a drive for a time. With neither, it is a stop.
type LensMove struct {
	Percent *float64 `json:"percent,omitempty"`
	// Direction is 1 or -1, as MAVLink counts it: 1 zooms in, and focuses further away.
	Direction int     `json:"direction,omitempty"`
	Seconds   float64 `json:"duration_s,omitempty"`
}

// A Camera of 0 is the first one found.
type (
	// TakePhoto takes one photo.
	TakePhoto struct {
		Camera int `json:"camera"`
	}
	// PhotoInterval takes photos by the clock. Seconds of 0 stops that, and a Count of 0 is as many as the camera allows.
	PhotoInterval struct {
		Camera  int     `json:"camera"`
		Seconds float64 `json:"interval_s"`
		Count   int     `json:"count"`
	}
	// RecordVideo starts or stops a recording.
	RecordVideo struct {
		Camera int  `json:"camera"`
		On     bool `json:"recording"`
	}
	// StreamVideo starts or stops a video stream.
	StreamVideo struct {
		Camera int  `json:"camera"`
		Stream int  `json:"stream"`
		On     bool `json:"streaming"`
	}
	// SetCameraMode chooses between photos and video.
	SetCameraMode struct {
		Camera int  `json:"camera"`
		Video  bool `json:"video"`
	}
	// ZoomCamera moves the zoom.
	ZoomCamera struct {
		Camera int `json:"camera"`
		LensMove
	}
	// FocusCamera moves the focus, or leaves it to the camera.
	FocusCamera struct {
		Camera int `json:"camera"`
		LensMove
		Auto bool `json:"auto,omitempty"`
	}
	// TrackInImage has the camera follow part of its picture: x, y and a radius, or two corners. An empty Region stops it.
	TrackInImage struct {
		Camera int       `json:"camera"`
		Region []float64 `json:"region"`
	}
	// SetCameraSetting writes an extended parameter: a number, or with no Value, a text.
	SetCameraSetting struct {
		Camera  int      `json:"camera"`
		Setting string   `json:"name"`
		Value   *float64 `json:"value,omitempty"`
		Text    string   `json:"text,omitempty"`
	}
	// ResetCamera restores the factory's settings.
	ResetCamera struct {
		Camera int `json:"camera"`
	}
	// FormatCamera erases one of a camera's cards.
	FormatCamera struct {
		Camera  int `json:"camera"`
		Storage int `json:"storage"`
	}
)

// Summary implements Summarised.
func (a SetCameraSetting) Summary() string {
	if a.Value == nil {
		return fmt.Sprintf("set the camera's %q to %q", a.Setting, a.Text)
	}
	return fmt.Sprintf("set the camera's %q to %g", a.Setting, *a.Value)
}

// Summary implements Summarised.
func (a ResetCamera) Summary() string {
	return fmt.Sprintf("restore every setting of camera %d to the factory's", a.Camera)
}

// Summary implements Summarised.
func (a FormatCamera) Summary() string {
	return fmt.Sprintf("ERASE EVERY PHOTO AND VIDEO on storage %d of camera %d", a.Storage, a.Camera)
}

// Name implements Action.
func (TakePhoto) Name() string { return "take_photo" }

// Name implements Action.
func (PhotoInterval) Name() string { return "set_photo_interval" }

// Name implements Action.
func (RecordVideo) Name() string { return "record_video" }

// Name implements Action.
func (StreamVideo) Name() string { return "stream_video" }

// Name implements Action.
func (SetCameraMode) Name() string { return "set_camera_mode" }

// Name implements Action.
func (ZoomCamera) Name() string { return "zoom_camera" }

// Name implements Action.
func (FocusCamera) Name() string { return "focus_camera" }

// Name implements Action.
func (TrackInImage) Name() string { return "track_in_image" }

// Name implements Action.
func (SetCameraSetting) Name() string { return "set_camera_setting" }

// Name implements Action.
func (ResetCamera) Name() string { return "reset_camera_settings" }

// Name implements Action.
func (FormatCamera) Name() string { return "format_camera_storage" }

func (TakePhoto) tier() Tier        { return Fly }
func (PhotoInterval) tier() Tier    { return Fly }
func (RecordVideo) tier() Tier      { return Fly }
func (StreamVideo) tier() Tier      { return Fly }
func (SetCameraMode) tier() Tier    { return Fly }
func (ZoomCamera) tier() Tier       { return Fly }
func (FocusCamera) tier() Tier      { return Fly }
func (TrackInImage) tier() Tier     { return Fly }
func (SetCameraSetting) tier() Tier { return Configure }
func (ResetCamera) tier() Tier      { return Configure }
func (FormatCamera) tier() Tier     { return Critical }
