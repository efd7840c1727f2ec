package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/perception/camera"
	"mavgate/internal/perception/detect"
)

const (
	maxCameraLatency        = 5 * time.Second
	narrowestFOV, widestFOV = 1, 160
)

// CameraOptions are the flags for cameras and detectors.
type CameraOptions struct {
	Camera           []string `toml:"camera" group:"Cameras" sep:"none" placeholder:"[NAME=]SOURCE" help:"A vehicle's camera: rtsp://, an MJPEG or snapshot URL, /dev/video0, a picture or a folder of them. Repeat each camera flag for more vehicles."`
	CameraFOV        []string `toml:"camera_fov" group:"Cameras" name:"camera-fov" sep:"none" placeholder:"[NAME=]DEG" help:"Its horizontal field of view."`
	CameraIntrinsics []string `toml:"camera_intrinsics" group:"Cameras" sep:"none" placeholder:"[NAME=]FX,FY,CX,CY,W,H" help:"Or its calibration in pixels, and the size that it was made at."`
	CameraMount      []string `toml:"camera_mount" group:"Cameras" sep:"none" placeholder:"[NAME=]MOUNT" help:"Where it points: forward, down, gimbal, or PITCH[,YAW[,ROLL]] in degrees from the nose, with -90 down."`
	CameraLatency    []string `toml:"camera_latency" group:"Cameras" sep:"none" placeholder:"[NAME=]TIME" help:"Its delay from the sensor to this machine, such as 200ms. Default: 0."`

	Detector           *string  `toml:"detector" group:"Cameras" placeholder:"FILE.onnx|PROVIDER/NAME" help:"A YOLO model, or a vision-language model."`
	DetectorLabels     *string  `toml:"detector_labels" group:"Cameras" placeholder:"FILE" help:"The YOLO model's classes, one to a line. Default: its own, or COCO's."`
	DetectorConfidence *float64 `toml:"detector_confidence" group:"Cameras" placeholder:"0..1" help:"The least confidence that is reported. Default: 0.3."`
	DetectorThreads    *int     `toml:"detector_threads" group:"Cameras" placeholder:"N" help:"Cores for the YOLO model. Default: half, and at most 4."`
	DetectorBaseURL    *string  `toml:"detector_base_url" group:"Cameras" name:"detector-base-url" placeholder:"URL" help:"The vision-language model's address. Default: --base-url, if --model has the same provider."`
	ONNXRuntime        *string  `toml:"onnx_runtime" group:"Cameras" name:"onnx-runtime" placeholder:"PATH" help:"ONNX Runtime's library, or its folder. Default: the system's."`
}

// CameraSettings is what they come to.
type CameraSettings struct {
	Detector detect.Config

	// Each is by vehicle, and "" stands for all that have none of their own.
	sources   map[string]camera.Source
	lenses    map[string]camera.Lens
	mounts    map[string]camera.Mount
	latencies map[string]time.Duration
}

// Rig gives a vehicle's camera, and whether it has one.
func (c CameraSettings) Rig(vehicle string) (camera.Config, bool) {
	source, ok := ownOrShared(c.sources, vehicle)
	lens, _ := ownOrShared(c.lenses, vehicle)
	mount, _ := ownOrShared(c.mounts, vehicle)
	latency, _ := ownOrShared(c.latencies, vehicle)
	return camera.Config{Source: source, Lens: lens, Mount: mount, Latency: latency}, ok
}

func ownOrShared[T any](values map[string]T, vehicle string) (T, bool) {
	v, ok := values[vehicle]
	if !ok {
		v, ok = values[""]
	}
	return v, ok
}

var _ = declare(area{apply: applyCameras, complete: completeCameras, profile: profileCameras, paths: func(o *Options) (paths []*string) {
	for i, entry := range o.Camera {
		if name, source := cutVehicle(entry); name == "" && !strings.Contains(source, ":") {
			paths = append(paths, &o.Camera[i])
		}
	}
	return paths
}})

func applyCameras(src source, s *Settings) error {
	for _, entry := range src.Camera {
		// Only a path that stands alone is made to count from the settings file's folder.
		name, text := cutVehicle(entry)
		if source, _ := camera.Parse(text); name != "" && source.IsFiles() && !filepath.IsAbs(text) && src.name("camera") != flagName("camera") {
			return fmt.Errorf("%s: give the whole path of %s's pictures", src.name("camera"), name)
		}
	}
	c := &s.Camera
	var byFOV, byIntrinsics map[string]camera.Lens
	err := errors.Join(
		setByVehicle(&c.sources, src.Camera, parseCamera, src.name("camera")),
		setByVehicle(&byFOV, src.CameraFOV, parseFOV, src.name("camera-fov")),
		setByVehicle(&byIntrinsics, src.CameraIntrinsics, parseIntrinsics, src.name("camera-intrinsics")),
		setByVehicle(&c.mounts, src.CameraMount, parseMount, src.name("camera-mount")),
		setByVehicle(&c.latencies, src.CameraLatency, parseLatency, src.name("camera-latency")),
	)
	if c.lenses == nil {
		c.lenses = map[string]camera.Lens{}
	}
	maps.Copy(c.lenses, byFOV)
	maps.Copy(c.lenses, byIntrinsics)
	for vehicle := range byFOV {
		if _, both := byIntrinsics[vehicle]; both {
			return fmt.Errorf("%s and %s describe the same lens; give one of them", src.name("camera-fov"), src.name("camera-intrinsics"))
		}
	}
	return err
}

func cutVehicle(entry string) (vehicle, value string) {
	if vehicle, value, named := strings.Cut(entry, "="); named && vehicleName.MatchString(vehicle) {
		return vehicle, value
	}
	return "", entry
}

// setByVehicle reads entries of [NAME=]VALUE over those of weaker sources. Its errors do not repeat a value, which may hold a password.
func setByVehicle[T any](dst *map[string]T, entries []string, parse func(string) (T, error), name string) error {
	given := map[string]bool{}
	for _, entry := range entries {
		vehicle, text := cutVehicle(entry)
		v, err := parse(strings.TrimSpace(text))
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", name, err)
		case given[vehicle]:
			return fmt.Errorf("%s is given twice for %s; a vehicle has one camera, so start each with its vehicle's NAME=", name, cmp.Or(vehicle, "every vehicle"))
		case *dst == nil:
			*dst = map[string]T{}
		}
		(*dst)[vehicle], given[vehicle] = v, true
	}
	return nil
}

func parseCamera(text string) (camera.Source, error) {
	source, err := camera.Parse(text)
	if err == nil && source.IsFiles() {
		_, err = camera.Open(camera.Config{Source: source})
	}
	return source, err
}

func parseFOV(text string) (camera.Lens, error) {
	if n := numbers(text); len(n) == 1 && n[0] >= narrowestFOV && n[0] <= widestFOV {
		return camera.Lens{FOV: geo.Degrees(n[0])}, nil
	}
	return camera.Lens{}, fmt.Errorf("give the angle across the picture's width, from %d to %d degrees", narrowestFOV, widestFOV)
}

func parseIntrinsics(text string) (camera.Lens, error) {
	if n := numbers(text); len(n) == 6 && slices.Min(n) > 1 && n[2] < n[4] && n[3] < n[5] {
		return camera.Lens{FX: n[0], FY: n[1], CX: n[2], CY: n[3], Width: n[4], Height: n[5]}, nil
	}
	return camera.Lens{}, errors.New("give FX,FY,CX,CY,WIDTH,HEIGHT in pixels, with the centre inside the picture")
}

func parseMount(text string) (m camera.Mount, err error) {
	text = cmp.Or(map[string]string{"forward": "0", "down": "-90", "gimbal": "gimbal,0"}[text], text)
	text, m.OnGimbal = strings.CutPrefix(text, "gimbal,")
	given := numbers(text)
	var angles [3]float64
	if copy(angles[:], given); given == nil || len(given) > 3 || geo.Abs(angles[0]) > 90 || max(geo.Abs(angles[1]), geo.Abs(angles[2])) > 360 {
		return m, errors.New("give forward, down, gimbal, or [gimbal,]PITCH[,YAW[,ROLL]] in degrees, with a pitch from -90 (down) to 90")
	}
	m.Pitch, m.Yaw, m.Roll = geo.Degrees(angles[0]), geo.Degrees(angles[1]), geo.Degrees(angles[2])
	return m, nil
}

func parseLatency(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > maxCameraLatency {
		return 0, fmt.Errorf("give a time with its unit, such as 200ms, of at most %s", maxCameraLatency)
	}
	return d, nil
}

func completeCameras(s *Settings) error {
	c, ids := s.Camera, s.VehicleIDs()
	named := slices.Concat(slices.Collect(maps.Keys(c.sources)), slices.Collect(maps.Keys(c.lenses)), slices.Collect(maps.Keys(c.mounts)), slices.Collect(maps.Keys(c.latencies)))
	if err := checkNames(slices.DeleteFunc(named, func(name string) bool { return name == "" }), ids, "a camera's vehicle"); err != nil {
		return err
	}
	if _, shared := c.sources[""]; shared && len(ids) > 1 {
		return fmt.Errorf("there are %d vehicles; say whose camera it is, as in --camera %s=SOURCE", len(ids), ids[0])
	}
	for _, id := range ids {
		// A guess would put every object in the wrong place.
		rig, has := c.Rig(id)
		if _, mounted := ownOrShared(c.mounts, id); has && c.Detector.Configured() && (!mounted || rig.Lens == camera.Lens{}) {
			return fmt.Errorf("to place what %s's camera sees, give --camera-fov (or --camera-intrinsics) and --camera-mount", id)
		}
	}
	return nil
}

func profileCameras(s Settings, p map[string]string) {
	var cameras []string
	for _, id := range s.VehicleIDs() {
		if rig, has := s.Camera.Rig(id); has {
			cameras = append(cameras, fmt.Sprintf("%s=%s, lens %v, mount %v, latency %s", id, rig.Source.Fingerprint(), rig.Lens, rig.Mount, rig.Latency))
		}
	}
	addIfSet(p, "camera", strings.Join(cameras, "; "))
}
