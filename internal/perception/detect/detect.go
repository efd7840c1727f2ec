// Package detect finds objects in pictures, with a YOLO model on ONNX Runtime or with a vision-language model.
package detect

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mavgate/internal/llm"
	"mavgate/internal/perception/vision"
)

const (
	// DefaultConfidence is the least that a box is reported with.
	DefaultConfidence = 0.3
	maxBoxes          = 100
)

// Config chooses a detector: an ONNX file, or else a language model.
type Config struct {
	// File is an ONNX model.
	File string
	// Labels names its classes in order; nil takes the model's own names, or COCO's.
	Labels []string
	// Runtime is ONNX Runtime's shared library; "" leaves the search to the system.
	Runtime string
	// Threads is how many cores inference may use; 0 is half of them, and at most four.
	Threads int

	Model llm.Config

	// Confidence is the least that a box is reported with; 0 is [DefaultConfidence].
	Confidence float64
}

// Configured reports whether a detector is named.
func (c Config) Configured() bool { return c.File != "" || c.Model.Model != "" }

// Quick reports whether a look takes a fraction of a second, and costs nothing.
func (c Config) Quick() bool { return c.File != "" }

// Open loads the detector, which is safe for concurrent use. Its boxes come most confident first, and may cross the picture's edge.
func Open(c Config) (vision.Detector, error) {
	c.Confidence = cmp.Or(c.Confidence, DefaultConfidence)
	switch {
	case c.File != "":
		return openYOLO(c)
	case c.Model.Model != "":
		model, err := llm.Open(c.Model)
		if err != nil {
			return nil, err
		}
		return &describer{model, c.Model.Model, c.Confidence}, nil
	}
	return nil, errors.New("there is no detector; name one with --detector")
}

// plain spells a label as labels are compared: "Traffic_Light" is "traffic light".
func plain(label string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(label, "_", " "))), " ")
}

func byConfidence(boxes []vision.Box) {
	slices.SortStableFunc(boxes, func(a, b vision.Box) int { return cmp.Compare(b.Confidence, a.Confidence) })
}

// overlaps reports whether b has some area within a picture of this size. NaN has none.
func overlaps(b vision.Box, width, height float64) bool {
	return b.Width > 0 && b.Height > 0 && b.X < width && b.Y < height && b.X+b.Width > 0 && b.Y+b.Height > 0
}

// maxOverlap is the intersection over union above which two boxes of one label are one object.
const maxOverlap = 0.45

// suppress keeps the most confident box of each object.
func suppress(boxes []vision.Box) []vision.Box {
	byConfidence(boxes)
	kept := []vision.Box{}
	for _, b := range boxes {
		if len(kept) < maxBoxes && !slices.ContainsFunc(kept, func(k vision.Box) bool { return k.Label == b.Label && overlap(k, b) > maxOverlap }) {
			kept = append(kept, b)
		}
	}
	return kept
}

func overlap(a, b vision.Box) float64 {
	both := max(0, min(a.X+a.Width, b.X+b.Width)-max(a.X, b.X)) * max(0, min(a.Y+a.Height, b.Y+b.Height)-max(a.Y, b.Y))
	return both / (a.Width*a.Height + b.Width*b.Height - both)
}
