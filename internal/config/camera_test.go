package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/perception/camera"
)

const (
	twoVehicles = "url = ['a=udpin://127.0.0.1:15000', 'b=udpin://127.0.0.1:15001']\n"
	oneCamera   = "camera = ['rtsp://me:hunter2@camera.test/main?x=1']\n"
)

func TestEachVehicleHasItsOwnCameraOrTheSharedSettings(t *testing.T) {
	s, err := given{
		file:  twoVehicles + "camera = ['a=rtsp://camera.test/a?b=c', 'b=/dev/video2']\ncamera_fov = ['80']\ncamera_mount = ['down', 'b=gimbal,-10,5']\ncamera_latency = ['a=1s']",
		flags: Options{CameraOptions: CameraOptions{CameraIntrinsics: []string{"b=500, 501, 320, 240, 640, 480"}, CameraLatency: []string{"a=200ms"}}},
	}.load(t)
	if err != nil {
		t.Fatal(err)
	}
	a, _ := s.Camera.Rig("a")
	if a.Source.String() != "rtsp://camera.test" || a.Lens.FOV != 80 || a.Mount != (camera.Mount{Pitch: -90}) || a.Latency != 200*time.Millisecond {
		t.Errorf("a has %+v", a)
	}
	b, _ := s.Camera.Rig("b")
	if b.Lens != (camera.Lens{FX: 500, FY: 501, CX: 320, CY: 240, Width: 640, Height: 480}) || b.Mount != (camera.Mount{Pitch: -10, Yaw: 5, OnGimbal: true}) || b.Latency != 0 {
		t.Errorf("b has %+v", b)
	}
}

func TestCameraFilesCountFromTheSettingsFile(t *testing.T) {
	dir := t.TempDir()
	picture, model := write(t, dir, "p.jpg", ""), write(t, dir, "m.ONNX", "")
	write(t, dir, "names.txt", "Cone\n")
	s, err := Load(Options{}, nil, write(t, dir, "c.toml",
		"version = 1\ncamera = ['p.jpg']\ncamera_fov = ['70']\ncamera_mount = ['forward']\ndetector = 'm.ONNX'\ndetector_labels = 'names.txt'\nonnx_runtime = '.'"))
	rig, _ := s.Camera.Rig(DefaultVehicle)
	if d := s.Camera.Detector; err != nil || rig.Source.String() != picture || d.File != model || d.Runtime != filepath.Dir(model) || !slices.Equal(d.Labels, []string{"cone"}) {
		t.Errorf("got %+v, %+v, %v", rig, d, err)
	}
}

func TestTheDetectorSharesOnlyItsOwnProvidersAddress(t *testing.T) {
	for detector, want := range map[string]string{"'ollama/eyes'": "http://llm.test", "'gemini/eyes'": "", "'ollama/eyes'\ndetector_base_url = 'http://eyes.test'": "http://eyes.test"} {
		if s, err := (given{file: "model = 'ollama/a'\nbase_url = 'http://llm.test'\ndetector = " + detector}).load(t); err != nil || s.Camera.Detector.Model.BaseURL != want {
			t.Errorf("%s: got %+v, %v", detector, s.Camera.Detector, err)
		}
	}
}

func TestWhatMovesAnObjectIsInTheProfile(t *testing.T) {
	const rig = oneCamera + "camera_fov = ['70']\ncamera_mount = ['0']\n"
	seen := map[string]bool{}
	for _, file := range []string{
		"", oneCamera, strings.Replace(oneCamera, "main", "sub", 1), oneCamera + "camera_fov = ['70']", oneCamera + "camera_mount = ['down']", oneCamera + "camera_latency = ['1s']",
		rig + "detector = 'ollama/a'", rig + "detector = 'ollama/b'", rig + "detector = 'ollama/b'\ndetector_confidence = 0.9",
	} {
		s, err := given{file: file}.load(t)
		profile := fmt.Sprint(s.Profile())
		if err != nil || seen[profile] || strings.Contains(profile, "hunter2") {
			t.Errorf("%s: got %s, %v", file, profile, err)
		}
		seen[profile] = true
	}
}

func TestWrongCameraSettings(t *testing.T) {
	wantRefused(t, map[string]string{
		"camera = ['ftp://me:hunter2@camera.test']":                            "starts with rtsp://",
		"camera = ['rtsp://me:hunter2/@camera.test']":                          "%2F",
		"camera = ['me:hunter2@camera.test/main']":                             "start the address",
		"camera = ['absent.jpg']":                                              "no such file",
		"camera = ['drone=.']":                                                 "whole path",
		"camera = ['/dev/video0', '/dev/video1']":                              "twice",
		"camera_fov = ['dron=70']":                                             `is "drone"`,
		"camera_fov = ['NaN']":                                                 "from 1 to 160",
		"camera_intrinsics = ['1,1,0.5,0.5,640,480']":                          "in pixels",
		"camera_mount = ['-100']":                                              "pitch from -90",
		"camera_latency = ['200']":                                             "its unit",
		"detector = 'absent.onnx'":                                             "no such file",
		"detector = 'yolo11n.pt'":                                              "no .onnx file",
		twoVehicles + oneCamera:                                                "--camera a=SOURCE",
		oneCamera + "detector = 'ollama/a'":                                    "give --camera-fov",
		"camera_fov = ['70']\ncamera_intrinsics = ['500,500,320,240,640,480']": "give one of them",
	})
}
