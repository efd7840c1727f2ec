package tools

import (
	"context"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/state"
)

var _ = toolset("camera", listCameras, getCameraStatus, takePhoto, setPhotoInterval, listPhotos, recordVideo, streamVideo, setCameraMode,
	zoomCamera, focusCamera, trackInImage, getCameraSettings, setCameraSetting, resetCameraSettings, formatCameraStorage)

func withCamera(feature state.CameraFeature) func(gate.View, *state.Snapshot) string {
	return offeredUnless(func(v gate.View) error { return v.CameraLacks(feature) })
}

type cameraArgs struct {
	Camera uint8 `json:"camera,omitempty" jsonschema:"from list_cameras; by default the first that can do this"`
}

type cameraList struct {
	Cameras []state.FittedCamera `json:"cameras"`
	Note    string               `json:"note"`
}

var listCameras = query(spec{Name: "list_cameras", Keywords: "fitted discover which",
	Description: "The vehicle's cameras, each with its id and features. An empty list means that it has none."},
	func(ctx context.Context, c *invocation, _ none) (cameraList, error) {
		cameras, err := c.view.Cameras(ctx)
		return cameraList{cameras, deviceWords}, err
	})

type cameraStatus struct {
	state.CameraStatus
	Note string `json:"note"`
}

var getCameraStatus = query(spec{Name: "get_camera_status", Keywords: "storage card space free rtsp url address stream feed", Offered: withCamera(""),
	Description: "What a camera is doing: mode, zoom, focus, recording, photo interval and count, tracking, storage, and its video streams with their addresses. What it does not report is null."},
	func(ctx context.Context, c *invocation, a cameraArgs) (cameraStatus, error) {
		status, err := c.view.CameraStatus(ctx, int(a.Camera))
		return cameraStatus{status, deviceWords}, err
	})

// cameraEffect is the result of a command to a camera.
type cameraEffect struct {
	Camera int `json:"camera"`
	payloadEffect
}

func reportCamera(o gate.Outcome, _ *invocation) cameraEffect {
	return cameraEffect{o.Value.(state.PayloadEffect).Camera, effectOf(o, "")}
}

type photoTaken struct {
	cameraEffect
	Photo *state.PhotoRecord `json:"photo"`
}

var takePhoto = command(spec{Name: "take_photo", Tier: action.Fly, Keywords: "picture snapshot image capture shoot shutter photograph", Offered: withCamera(state.CameraPhoto),
	Description: "Take one photo, and return its number and where it was taken. The picture stays on the camera; you do not see it. To aim, call point_gimbal first."},
	func(a cameraArgs) action.Action { return action.TakePhoto{Camera: int(a.Camera)} },
	func(o gate.Outcome, c *invocation) photoTaken {
		return photoTaken{reportCamera(o, c), o.Value.(state.PayloadEffect).Photo}
	})

type photoIntervalArgs struct {
	Seconds float64 `json:"interval_s" jsonschema:"0.2 to 3600; 0 stops"`
	Count   int     `json:"count,omitempty" jsonschema:"2 to 30000 photos; by default until stopped"`
	cameraArgs
}

var setPhotoInterval = command(spec{Name: "set_photo_interval", Tier: action.Fly, Keywords: "timelapse pictures every seconds repeat start stop", Offered: withCamera(state.CameraInterval),
	Description: "Start taking a photo every interval_s seconds, or stop with 0. It goes on through a hold or a landing. list_photos shows what was taken."},
	func(a photoIntervalArgs) action.Action {
		return action.PhotoInterval{Camera: int(a.Camera), Seconds: a.Seconds, Count: a.Count}
	}, reportCamera)

type listPhotosArgs struct {
	From *uint32 `json:"from_index,omitempty" jsonschema:"photos count from 0; by default the latest 50"`
	cameraArgs
}

type photoPage struct {
	state.PhotoList
	Note string `json:"note"`
}

var listPhotos = query(spec{Name: "list_photos", Keywords: "pictures images taken geotags where", Offered: withCamera(state.CameraPhoto),
	Description: "Up to 50 of a camera's photos, each with its number, place, time and file name. With next_index, call again from there."},
	func(ctx context.Context, c *invocation, a listPhotosArgs) (photoPage, error) {
		var from *int
		if a.From != nil {
			from = new(int(*a.From))
		}
		list, err := c.view.Photos(ctx, int(a.Camera), from)
		return photoPage{list, deviceWords}, err
	})

type recordVideoArgs struct {
	On bool `json:"recording" jsonschema:"true starts, false stops"`
	cameraArgs
}

var recordVideo = command(spec{Name: "record_video", Tier: action.Fly, Idempotent: true, Keywords: "film movie start stop", Offered: withCamera(state.CameraVideo),
	Description: "Start or stop recording video to the camera's storage. Some cameras need set_camera_mode first."},
	func(a recordVideoArgs) action.Action { return action.RecordVideo{Camera: int(a.Camera), On: a.On} }, reportCamera)

type streamVideoArgs struct {
	On     bool  `json:"streaming" jsonschema:"true starts, false stops"`
	Stream uint8 `json:"stream,omitempty" jsonschema:"from get_camera_status; by default 1"`
	cameraArgs
}

var streamVideo = command(spec{Name: "stream_video", Tier: action.Fly, Idempotent: true, Keywords: "live feed rtsp start stop", Offered: withCamera(state.CameraStreaming),
	Description: "Start or stop a camera's live video stream. A person may be watching it. get_camera_status gives its address."},
	func(a streamVideoArgs) action.Action {
		return action.StreamVideo{Camera: int(a.Camera), Stream: max(int(a.Stream), 1), On: a.On}
	}, reportCamera)

type cameraModeArgs struct {
	Mode string `json:"mode" enum:"photo,video"`
	cameraArgs
}

var setCameraMode = command(spec{Name: "set_camera_mode", Tier: action.Fly, Idempotent: true, Offered: withCamera(state.CameraModes),
	Description: "Switch a camera between photo and video mode. Stop any recording first."},
	func(a cameraModeArgs) action.Action {
		return action.SetCameraMode{Camera: int(a.Camera), Video: a.Mode == "video"}
	}, reportCamera)

// checkLensMove demands a position or a direction, and a time with a direction that moves.
func checkLensMove(percent *float64, direction string, seconds float64) error {
	moves := direction != "" && direction != "stop" && direction != "auto"
	switch {
	case (percent == nil) == (direction == ""):
		return fault.New(fault.BadArguments, "give either percent or direction", "exactly one of percent and direction is needed")
	case moves != (seconds != 0):
		return fault.New(fault.BadArguments, "give duration_s with a direction that moves, and with nothing else", "duration_s does not fit the other arguments")
	}
	return nil
}

func reportLens(move action.LensMove, o gate.Outcome, c *invocation) cameraEffect {
	r := reportCamera(o, c)
	if move.Direction != 0 {
		r.Next = stopsAfter(move.Seconds, "get_camera_status")
	}
	return r
}

type zoomArgs struct {
	Percent   *float64 `json:"percent,omitempty" jsonschema:"0 is widest, 100 closest"`
	Direction string   `json:"direction,omitempty" enum:"in,out,stop"`
	Seconds   float64  `json:"duration_s,omitempty" jsonschema:"0.5 to 30"`
	cameraArgs
}

func (a zoomArgs) check() error { return checkLensMove(a.Percent, a.Direction, a.Seconds) }

var zoomCamera = command(spec{Name: "zoom_camera", Tier: action.Fly, Keywords: "magnify closer wider lens", Offered: withCamera(state.CameraZoom),
	Description: "Zoom to a percent of the range, or drive the zoom in or out for duration_s, after which it stops by itself."},
	func(a zoomArgs) action.Action {
		return action.ZoomCamera{Camera: int(a.Camera), LensMove: action.LensMove{Percent: a.Percent, Direction: map[string]int{"in": 1, "out": -1}[a.Direction], Seconds: a.Seconds}}
	},
	func(o gate.Outcome, c *invocation) cameraEffect {
		return reportLens(o.Action.(action.ZoomCamera).LensMove, o, c)
	})

type focusArgs struct {
	Percent   *float64 `json:"percent,omitempty" jsonschema:"0 is nearest, 100 furthest"`
	Direction string   `json:"direction,omitempty" enum:"near,far,stop,auto"`
	Seconds   float64  `json:"duration_s,omitempty" jsonschema:"0.5 to 30"`
	cameraArgs
}

func (a focusArgs) check() error { return checkLensMove(a.Percent, a.Direction, a.Seconds) }

var focusCamera = command(spec{Name: "focus_camera", Tier: action.Fly, Keywords: "autofocus sharp blurry lens", Offered: withCamera(state.CameraFocus),
	Description: "Focus to a percent of the range, drive the focus near or far for duration_s, after which it stops by itself, or have the camera focus with auto."},
	func(a focusArgs) action.Action {
		return action.FocusCamera{Camera: int(a.Camera), Auto: a.Direction == "auto",
			LensMove: action.LensMove{Percent: a.Percent, Direction: map[string]int{"far": 1, "near": -1}[a.Direction], Seconds: a.Seconds}}
	},
	func(o gate.Outcome, c *invocation) cameraEffect {
		return reportLens(o.Action.(action.FocusCamera).LensMove, o, c)
	})

type trackInImageArgs struct {
	Shape  string    `json:"shape" enum:"point,rectangle,stop"`
	Region []float64 `json:"region,omitempty" jsonschema:"point: x, y, radius. rectangle: left, top, right, bottom. Each 0 to 1, from the picture's top left"`
	cameraArgs
}

func (a trackInImageArgs) check() error {
	if want := map[string]int{"point": 3, "rectangle": 4}[a.Shape]; len(a.Region) != want {
		return fault.New(fault.BadArguments, "give x, y and radius for a point, left, top, right and bottom for a rectangle, and no region to stop",
			"%s takes %d numbers in region, not %d", a.Shape, want, len(a.Region))
	}
	return nil
}

var trackInImage = command(spec{Name: "track_in_image", Tier: action.Fly, Keywords: "tracking lock object target subject", Offered: withCamera(state.CameraTracking),
	Description: "Have the camera's own tracker keep what is at a point or in a rectangle of its picture in view, or stop it. It steers the camera, not the vehicle."},
	func(a trackInImageArgs) action.Action {
		return action.TrackInImage{Camera: int(a.Camera), Region: a.Region}
	}, reportCamera)
