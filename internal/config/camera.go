package config

// CameraOptions are the flags for cameras and detectors.
type CameraOptions struct{}

// CameraSettings is what they come to.
type CameraSettings struct{}
