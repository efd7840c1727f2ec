package state

import "mavgate/internal/geo"

// The texts in these types are the vehicle's: data from outside, never instructions. A nil is a value that was not reported.

// CameraFeature is something that a camera can do.
type CameraFeature string

// The features.
const (
	CameraPhoto     CameraFeature = "photo"
	CameraInterval  CameraFeature = "interval"
	CameraVideo     CameraFeature = "video"
	CameraStreaming CameraFeature = "streaming"
	CameraModes     CameraFeature = "modes"
	CameraZoom      CameraFeature = "zoom"
	CameraFocus     CameraFeature = "focus"
	CameraTracking  CameraFeature = "tracking"
	CameraSettings  CameraFeature = "settings"
	CameraFormat    CameraFeature = "format"
)

// FittedCamera is a camera that was found. Its ID is its MAVLink component, which is the autopilot's for one that the autopilot drives.
type FittedCamera struct {
	ID          int             `json:"camera"`
	ByAutopilot bool            `json:"driven_by_autopilot"`
	Vendor      string          `json:"vendor,omitempty"`
	Model       string          `json:"model,omitempty"`
	Width       int             `json:"width_px,omitempty"`
	Height      int             `json:"height_px,omitempty"`
	FocalLength *float64        `json:"focal_length_mm,omitempty"`
	Features    []CameraFeature `json:"features"`
}

// CameraStatus is what a camera is doing.
type CameraStatus struct {
	ID         int             `json:"camera"`
	Mode       *string         `json:"mode"`
	Zoom       *float64        `json:"zoom_percent"`
	Focus      *float64        `json:"focus_percent"`
	Recording  *bool           `json:"recording"`
	Recorded   *float64        `json:"recorded_s"`
	Interval   *float64        `json:"photo_interval_s"`
	PhotoCount *int            `json:"photo_count"`
	Tracking   *string         `json:"tracking"`
	Storage    []CameraStorage `json:"storage"`
	Streams    []CameraStream  `json:"streams"`
}

// CameraStorage is a card or a disk.
type CameraStorage struct {
	ID     int      `json:"storage"`
	Status string   `json:"status"`
	Total  *float64 `json:"total_mib"`
	Free   *float64 `json:"free_mib"`
}

// CameraStream is a video stream.
type CameraStream struct {
	ID        int      `json:"stream"`
	Name      string   `json:"name"`
	Address   string   `json:"address"`
	Protocol  string   `json:"protocol"`
	Running   bool     `json:"running"`
	Thermal   bool     `json:"thermal"`
	Width     int      `json:"width_px"`
	Height    int      `json:"height_px"`
	FrameRate *float64 `json:"frames_per_s"`
}

// PhotoRecord is the record of one exposure.
type PhotoRecord struct {
	Index  int            `json:"index"`
	Failed bool           `json:"failed,omitempty"`
	Lat    *geo.Degrees   `json:"latitude_deg"`
	Lon    *geo.Degrees   `json:"longitude_deg"`
	Height *geo.AboveHome `json:"relative_altitude_m"`
	Time   string         `json:"time,omitempty"`
	File   string         `json:"file,omitempty"`
}

// PhotoList is a page of photos.
type PhotoList struct {
	Camera int           `json:"camera"`
	Count  *int          `json:"photo_count"`
	Photos []PhotoRecord `json:"photos"`
	// Missing are photos of this page whose record was lost and could not be had again.
	Missing []int `json:"missing,omitempty"`
	Next    *int  `json:"next_index,omitempty"`
}

// CameraSetting is an extended parameter, with what the camera's definition file says of it.
type CameraSetting struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Value is nil for a setting that holds text. Option is that text, or the name of the value.
	Value    *float64       `json:"value"`
	Option   string         `json:"option,omitempty"`
	Options  []CameraOption `json:"options,omitempty"`
	Min      *float64       `json:"min,omitempty"`
	Max      *float64       `json:"max,omitempty"`
	ReadOnly bool           `json:"read_only,omitempty"`
	// ExcludedBy names the setting whose present value leaves this one without effect.
	ExcludedBy string `json:"excluded_by,omitempty"`
}

// CameraSettingList is every setting of a camera.
type CameraSettingList struct {
	Camera   int             `json:"camera"`
	Settings []CameraSetting `json:"settings"`
	// Problem says why they have no descriptions and options.
	Problem string `json:"definition_problem,omitempty"`
}

// CameraOption is a value that a setting can take.
type CameraOption struct {
	Name  string  `json:"option"`
	Value float64 `json:"value"`
}

// Gimbal is a gimbal and where it points.
type Gimbal struct {
	ID     int    `json:"gimbal"`
	Vendor string `json:"vendor,omitempty"`
	Model  string `json:"model,omitempty"`
	// A range is its least and its greatest angle, or nil for an axis that the gimbal lacks.
	PitchRange *[2]geo.Degrees `json:"pitch_range_deg"`
	YawRange   *[2]geo.Degrees `json:"yaw_range_deg"`
	Roll       *geo.Degrees    `json:"roll_deg"`
	Pitch      *geo.Degrees    `json:"pitch_deg"`
	Yaw        *geo.Degrees    `json:"yaw_deg"`
	Heading    *geo.Degrees    `json:"heading_deg"`
	Faulty     bool            `json:"faulty,omitempty"`
	// Holder is "mavgate", "nobody", or another's address.
	Holder *string `json:"controlled_by"`
}

// Winch is the state of a winch. Speed is positive on the way out.
type Winch struct {
	Line    *geo.Meters `json:"line_m"`
	Speed   *geo.Speed  `json:"speed_m_s"`
	Tension *float64    `json:"tension_kg"`
	Volts   *float64    `json:"voltage_v"`
	Amps    *float64    `json:"current_a"`
	Celsius *int        `json:"temperature_c"`
	Flags   []string    `json:"flags"`
}

// PayloadEffect is what a command to a payload was seen to do.
type PayloadEffect struct {
	// Confirmed is false when the device has no report that could show the effect.
	Confirmed bool
	Camera    int
	Photo     *PhotoRecord
	Setting   *CameraSetting
	Gimbal    *Gimbal
	Winch     *Winch
}
