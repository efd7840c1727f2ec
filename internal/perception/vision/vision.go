// Package vision is what cameras and detectors have in common.
package vision

import (
	"context"
	"image"
	"time"
)

// Frame is one picture.
type Frame struct {
	Picture image.Image
	// Depth is metres along the optical axis for each pixel, row by row, with 0 for a hole. It is nil without a depth camera.
	Depth []float32
	// Captured is the host's time at which the light fell on the sensor, as well as it is known.
	Captured time.Time
}

// Camera gives pictures.
type Camera interface {
	// Capture gives a picture that is no older than a moment, or says why there is none.
	Capture(ctx context.Context) (Frame, error)
	Close() error
}

// Box is something seen in a picture, in pixels from its top left.
type Box struct {
	Label string
	// Confidence is from 0 to 1.
	Confidence          float64
	X, Y, Width, Height float64
}

// Detector finds things in pictures.
type Detector interface {
	// Name goes into every result.
	Name() string
	// Detect looks for the labels, or with none given, for all that it knows. Nothing seen is an empty list.
	Detect(ctx context.Context, f Frame, labels []string) ([]Box, error)
	Close() error
}

// Vocabulary is a Detector that knows only these labels, and so can say nothing of any other.
type Vocabulary interface {
	Labels() []string
}
