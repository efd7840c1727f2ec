package proofs

import (
	"maps"
	"math"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/sim"
	"mavgate/internal/sim/payload"
)

var (
	photoMethods    = map[string][]string{"list_cameras": {"camera.SubscribeCameraList"}, "take_photo": {"camera.TakePhoto"}, "list_photos": {"camera.ListPhotos", "camera.SubscribeCaptureInfo"}}
	intervalMethods = map[string][]string{"set_photo_interval": {"camera.StartPhotoInterval", "camera.StopPhotoInterval"}, "get_camera_status": {"camera.GetMode", "camera.SubscribeMode"}}
	lensMethods     = map[string][]string{
		"zoom_camera":  {"camera.ZoomInStart", "camera.ZoomOutStart", "camera.ZoomStop", "camera.ZoomRange"},
		"focus_camera": {"camera.FocusInStart", "camera.FocusOutStart", "camera.FocusStop", "camera.FocusRange"}}

	wiredCamera = flighttest.Setup{Sim: sim.Config{Without: []string{"camera"}}}
	px4Trigger  = flighttest.Setup{Sim: sim.Config{Without: []string{"camera"}, Params: map[string]float64{"TRIG_MODE": 4}}}
)

// No SITL has a MAVLink camera, so real firmware shows only what an autopilot does with a camera that it drives itself.
// PX4's needs the trigger's parameters at its start: docs/toolsets/camera.md names them.
var _ = add(
	Proof{Name: "Camera/Photos", Shows: photoMethods, Simulated: both, Run: provePhotos},
	Proof{Name: "Camera/Interval", Shows: intervalMethods, Simulated: both, Run: provePhotoInterval},
	Proof{Name: "Camera/Lens", Shows: lensMethods, Simulated: both, Run: func(v Vehicle) { proveLens(v, 20) }},
	Proof{Name: "Camera/Trigger", Shows: photoMethods, Simulated: px4, Real: px4, Setup: px4Trigger, Run: provePhotos},
	Proof{Name: "Camera/TriggerInterval", Shows: map[string][]string{"set_photo_interval": intervalMethods["set_photo_interval"]},
		Simulated: px4, Real: px4, Setup: px4Trigger, Run: proveTriggerInterval},
	Proof{Name: "Camera/Servos", Shows: joinedMethods(photoMethods, intervalMethods, lensMethods), Simulated: ardupilot, Real: ardupilot, Setup: wiredCamera,
		Run: func(v Vehicle) {
			defer v.fitDevice(map[string]float64{"CAM1_TYPE": 1, "SERVO13_FUNCTION": 180, "SERVO14_FUNCTION": 92})()
			provePhotos(v)
			provePhotoInterval(v)
			proveLens(v, 5)
			v.Refused("tool.unsupported", "record_video", `{"recording": true}`)
		}},
	Proof{Name: "Camera/Video", Simulated: both, Run: proveVideo, Shows: map[string][]string{
		"set_camera_mode": {"camera.SetMode"}, "record_video": {"camera.StartVideo", "camera.StopVideo"},
		"stream_video": {"camera.StartVideoStreaming", "camera.StopVideoStreaming"}, "get_camera_status": {"camera.GetVideoStreamInfo", "camera.SubscribeVideoStreamInfo"},
		"track_in_image": {"camera.TrackPoint", "camera.TrackRectangle", "camera.TrackStop"}}},
	Proof{Name: "Camera/Storage", Simulated: both, Run: proveCameraStorage, Shows: map[string][]string{
		"get_camera_status": {"camera.GetStorage", "camera.SubscribeStorage"}, "format_camera_storage": {"camera.FormatStorage"}}},
	Proof{Name: "Camera/Settings", Simulated: both, Run: proveCameraSettings, Shows: map[string][]string{
		"get_camera_settings": {"camera.GetSetting", "camera.GetCurrentSettings", "camera.SubscribeCurrentSettings", "camera.GetPossibleSettingOptions", "camera.SubscribePossibleSettingOptions"},
		"set_camera_setting":  {"camera.SetSetting"}, "reset_camera_settings": {"camera.ResetSettings"}}},
)

func joinedMethods(parts ...map[string][]string) map[string][]string {
	joined := map[string][]string{}
	for _, part := range parts {
		maps.Copy(joined, part)
	}
	return joined
}

// wantFilm demands something of the simulated camera, whichever kind it is.
func wantFilm(v Vehicle, what string, holds func(*payload.Film) bool) {
	v.T.Helper()
	if v.Flight != nil && sim.Inspect(v.Flight.Sim.Controls, func(*payload.Camera) {}) {
		wantDevice(v, what, func(c *payload.Camera) bool { return holds(&c.Film) })
	} else {
		wantDevice(v, what, func(s *payload.Shutter) bool { return holds(&s.Film) })
	}
}

func provePhotos(v Vehicle) {
	v.Says(v.Call("list_cameras", ""), `"photo"`)
	first := v.wantConfirmed(v.Call("take_photo", "")).Number("photo.index")
	v.Launch(6)
	v.Fly("move", `{"forward_m": 10}`)
	v.Want(v.wantConfirmed(v.Call("take_photo", "")), "photo.index", first+1)
	photos, here := deviceRows(v.Call("list_photos", `{"from_index": %g}`, first), "photos"), v.Where()
	if len(photos) != 2 {
		v.T.Fatalf("%d photos are listed; want 2", len(photos))
	}
	at := geo.LatLon{Lat: geo.Degrees(photos[1]["latitude_deg"].(float64)), Lon: geo.Degrees(photos[1]["longitude_deg"].(float64))}
	v.wantReading("the photo's distance from the vehicle", float64(at.Distance(here.At)), 0, 1.5)
	v.wantReading("the photo's height", photos[1]["relative_altitude_m"], 6, 1.5)
	wantFilm(v, "two photos were taken, the second in the air", func(f *payload.Film) bool { return len(f.Photos) == 2 && f.Photos[1].Height > 4 })
	v.Fly("return_to_launch", "")
}

func provePhotoInterval(v Vehicle) {
	count := func() float64 { return v.Call("get_camera_status", "").Number("photo_count") }
	before := count()
	v.wantConfirmed(v.Call("set_photo_interval", `{"interval_s": 2}`))
	v.Pass(7)
	status := v.Call("get_camera_status", "")
	v.Want(status, "photo_interval_s", 2.0)
	v.Want(status, "mode", "photo")
	v.wantConfirmed(v.Call("set_photo_interval", `{"interval_s": 0}`))
	stopped := count()
	v.wantReading("the number of photos", stopped-before, 4.5, 1)
	v.Pass(4)
	v.wantConfirmed(v.Call("set_photo_interval", `{"interval_s": 2, "count": 3}`))
	v.Pass(9)
	v.wantReading("the number of photos after a stop and three more", count(), stopped+3, 0)
	wantFilm(v, "the count is true", func(f *payload.Film) bool { return float64(len(f.Photos)) == stopped+3 && f.Interval == 0 })
}

// PX4 reads TRIG_MODE as its trigger starts. Its SITL cannot reboot, so there the shell starts the trigger again.
func proveTriggerInterval(v Vehicle) {
	restart := func() {
		if v.Flight != nil {
			v.Reboot()
			return
		}
		v.Permitted("run_shell_command", `{"command": "camera_trigger stop"}`)
		v.Permitted("run_shell_command", `{"command": "camera_trigger start"}`)
	}
	defer restart()
	defer v.changeParameter("TRIG_MODE", 1)()
	if v.Flight == nil {
		defer v.changeParameter("TRIG_INTERVAL", 40)() // the interval is stored there
	}
	restart()
	count := func() float64 { return float64(len(deviceRows(v.Call("list_photos", ""), "photos"))) }
	v.wantConfirmed(v.Call("set_photo_interval", `{"interval_s": 2}`))
	v.Pass(9)
	v.Call("set_photo_interval", `{"interval_s": 0}`)
	stopped := count()
	v.wantReading("the number of photos", stopped, 5.5, 0.5)
	v.Pass(5)
	v.wantReading("the number of photos after the stop", count(), stopped, 0)
}

// proveLens needs the percent that the lens moves in a second.
func proveLens(v Vehicle, speed float64) {
	for _, l := range []struct{ tool, reading, up, down string }{{"zoom_camera", "zoom_percent", "in", "out"}, {"focus_camera", "focus_percent", "far", "near"}} {
		level := func() float64 { return v.Call("get_camera_status", "").Number(l.reading) }
		v.wantConfirmed(v.Call(l.tool, `{"percent": 30}`))
		v.wantReading(l.reading, level(), 30, 1)
		v.wantConfirmed(v.Call(l.tool, `{"direction": %q, "duration_s": 2}`, l.up))
		v.Pass(5)
		top := level()
		v.wantReading(l.reading, top, 30+2*speed, speed)
		v.wantConfirmed(v.Call(l.tool, `{"direction": %q, "duration_s": 30}`, l.down))
		v.wantConfirmed(v.Call(l.tool, `{"direction": "stop"}`))
		stopped := level()
		v.Pass(2)
		if v.wantReading(l.reading, level(), stopped, 0); stopped >= top || stopped <= 0 {
			v.T.Fatalf("%s stopped at %g on its way from %g to 0", l.tool, stopped, top)
		}
	}
}

func proveVideo(v Vehicle) {
	for _, on := range []bool{true, false} {
		mode := map[bool]string{true: "video", false: "photo"}[on]
		v.wantConfirmed(v.Call("record_video", `{"recording": false}`))
		v.wantConfirmed(v.Call("set_camera_mode", `{"mode": %q}`, mode))
		v.wantConfirmed(v.Call("record_video", `{"recording": %t}`, on))
		v.wantConfirmed(v.Call("stream_video", `{"streaming": %t}`, on))
		wantDevice(v, "mode, recording and stream follow", func(c *payload.Camera) bool { return c.Recording == on && c.Streaming == on && c.Mode == 1 == on })
		status := v.Call("get_camera_status", "")
		v.Want(status, "mode", mode)
		v.Want(status, "recording", on)
		if s := deviceRows(status, "streams")[0]; s["running"] != on || s["address"] != "rtsp://camera.invalid:8554/main" {
			v.T.Fatalf("the stream is %v", s)
		}
	}
	v.wantConfirmed(v.Call("track_in_image", `{"shape": "point", "region": [0.25, 0.75, 0.1]}`))
	wantDevice(v, "a point is tracked", func(c *payload.Camera) bool { return c.Tracking.PointX == 0.25 && c.Tracking.PointY == 0.75 })
	v.wantConfirmed(v.Call("track_in_image", `{"shape": "rectangle", "region": [0.125, 0.25, 0.5, 0.75]}`))
	wantDevice(v, "a rectangle is tracked", func(c *payload.Camera) bool { return c.Tracking.RecTopY == 0.25 && c.Tracking.RecBottomX == 0.5 })
	v.Want(v.Call("get_camera_status", ""), "tracking", "rectangle")
	v.wantConfirmed(v.Call("track_in_image", `{"shape": "stop"}`))
	wantDevice(v, "nothing is tracked", func(c *payload.Camera) bool { return c.Tracking.TrackingStatus == 0 })
}

func proveCameraStorage(v Vehicle) {
	free := func() float64 { return deviceRows(v.Call("get_camera_status", ""), "storage")[0]["free_mib"].(float64) }
	empty := free()
	v.Call("take_photo", "")
	if free() >= empty {
		v.T.Fatal("a photo took no room")
	}
	v.wantConfirmed(v.Permitted("format_camera_storage", ""))
	v.wantReading("the free room", free(), empty, 0)
	wantFilm(v, "the card is empty", func(f *payload.Film) bool { return len(f.Photos) == 0 })
	v.Says(v.Call("list_photos", ""), `"photos":[]`)
}

func proveCameraSettings(v Vehicle) {
	wantSetting := func(i int, value float64) {
		v.T.Helper()
		wantDevice(v, "the setting is stored", func(c *payload.Camera) bool { return math.Abs(c.Settings[i].Value-value) < 1e-6 })
	}
	v.Says(v.Call("get_camera_settings", ""), `"option":"Auto"`, `"excluded_by":"CAM_EXPMODE"`, `"value":-4`, `"option":"60"`)
	v.Refused("camera.setting_value", "set_camera_setting", `{"name": "CAM_ISO", "value": 400}`)
	v.wantConfirmed(v.Permitted("set_camera_setting", `{"name": "CAM_EV", "value": -0.3}`))
	wantSetting(2, -0.3)
	v.Permitted("set_camera_setting", `{"name": "CAM_EXPMODE", "option": "manual"}`)
	v.Want(v.Permitted("set_camera_setting", `{"name": "CAM_ISO", "value": 1600}`), "setting.value", 1600.0)
	wantSetting(1, 1600)
	v.Permitted("set_camera_setting", `{"name": "CAM_VIDRES", "option": "4K"}`)
	v.Says(v.Call("get_camera_settings", `{"name": "CAM_VIDFPS"}`), `"options":[{"option":"30","value":30}]`)
	v.wantConfirmed(v.Permitted("reset_camera_settings", ""))
	wantSetting(1, 100)
}
