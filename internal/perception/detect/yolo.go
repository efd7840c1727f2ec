package detect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/perception/vision"
	"mavgate/internal/textfile"
)

const (
	maxModelBytes = 512 << 20
	maxInputSide  = 4096
	// usualSide is for a model that takes any size.
	usualSide  = 640
	maxThreads = 4
)

// yolo runs one picture at a time through a model.
type yolo struct {
	name   string
	labels []string
	least  float32
	layout layout
	shape  []int64
	input  input
	// idle holds the session while nobody uses it or the input. Close closes it.
	idle chan *session
}

func openYOLO(c Config) (vision.Detector, error) {
	model, err := textfile.ReadFile(c.File, maxModelBytes)
	if err != nil {
		return nil, fmt.Errorf("the detector cannot be read: %w; give --detector a YOLO model in ONNX form", err)
	}
	lib, err := loadRuntime(c.Runtime)
	if err != nil {
		return nil, err
	}
	// Flight control keeps a core to itself.
	s, err := lib.open(model, cmp.Or(c.Threads, min(max(runtime.GOMAXPROCS(0)/2, 1), maxThreads)))
	if err != nil {
		return nil, fmt.Errorf("ONNX Runtime cannot load %s: %w; check that it is a whole ONNX file, and not a .pt file or a Git LFS pointer", c.File, err)
	}
	y := &yolo{labels: c.Labels, least: float32(c.Confidence), idle: make(chan *session, 1)}
	if err := y.learn(s); err != nil {
		s.close()
		return nil, fmt.Errorf("the detector %s does not fit: %w", c.File, err)
	}
	y.name = fmt.Sprintf("%s (%s)", filepath.Base(c.File), y.layout.family)
	y.idle <- s
	return y, nil
}

// learn runs a blank picture, so that a model that does not fit fails at the start, and not in flight.
func (y *yolo) learn(s *session) error {
	shape := slices.Clone(s.inputShape)
	for i, usual := range []int64{1, 3, usualSide, usualSide} {
		if i < len(shape) && shape[i] <= 0 {
			shape[i] = usual
		}
	}
	if len(shape) != 4 || shape[0] != 1 || shape[1] != 3 || max(shape[2], shape[3]) > maxInputSide || !s.takesFloats {
		return fmt.Errorf("its input has the shape %v, and must be one of float32 [1 3 HEIGHT WIDTH], at most %d on a side; "+
			"export it for one picture at a time, without half precision", s.inputShape, maxInputSide)
	}
	y.input = input{data: make([]float32, 3*shape[2]*shape[3]), width: int(shape[3]), height: int(shape[2])}
	err := s.run(y.input.tensor(), func(out tensor) (err error) {
		y.shape = out.shape
		y.layout, err = recognise(out, y.input.width, y.input.height)
		return err
	})
	if err != nil {
		return err
	}
	if y.input.megvii = y.layout.family == yoloX; y.labels == nil {
		y.labels = ownLabels(s.names)
	}
	if y.labels == nil && y.layout.classes > 0 {
		y.labels = strings.Split(coco, ",")
	}
	switch {
	case y.labels == nil:
		return errors.New("it does not name its classes; list them in a file, and give that as --detector-labels")
	case y.layout.classes > 0 && len(y.labels) != y.layout.classes:
		return fmt.Errorf("it scores %d classes, and there are %d labels; give --detector-labels a file with one for each, "+
			"and use a detection model, not one for masks or poses", y.layout.classes, len(y.labels))
	}
	return nil
}

func (in input) tensor() tensor {
	return tensor{[]int64{1, 3, int64(in.height), int64(in.width)}, in.data}
}

func (y *yolo) Name() string { return y.name }

// Labels implements [vision.Vocabulary].
func (y *yolo) Labels() []string { return slices.Clone(y.labels) }

func (y *yolo) Detect(ctx context.Context, f vision.Frame, labels []string) (boxes []vision.Box, err error) {
	if f.Picture == nil || f.Picture.Bounds().Empty() {
		return nil, errNoPicture
	}
	var s *session
	select {
	case s = <-y.idle:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s == nil {
		return nil, errors.New("the detector is closed")
	}
	defer func() { y.idle <- s }()
	at := y.input.fit(f.Picture)
	err = s.run(y.input.tensor(), func(out tensor) error {
		if !slices.Equal(out.shape, y.shape) {
			return fmt.Errorf("its output changed shape from %v to %v; export it with the exporter's defaults", y.shape, out.shape)
		}
		boxes = y.boxes(out.data, at, labels)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("the detector %s failed: %w", y.name, err)
	}
	return boxes, nil
}

// boxes takes the wanted detections back to the picture's pixels.
func (y *yolo) boxes(data []float32, at placement, labels []string) []vision.Box {
	var boxes []vision.Box
	wanted := make([]string, len(labels))
	for i, label := range labels {
		wanted[i] = plain(label)
	}
	for _, c := range y.layout.read(data, y.least) {
		if c.class < 0 || c.class >= len(y.labels) || len(wanted) > 0 && !slices.Contains(wanted, y.labels[c.class]) {
			continue
		}
		b := vision.Box{
			Label: y.labels[c.class], Confidence: min(float64(c.score), 1),
			X: (float64(c.x-c.width/2) - float64(at.area.Min.X)) / at.scale, Width: float64(c.width) / at.scale,
			Y: (float64(c.y-c.height/2) - float64(at.area.Min.Y)) / at.scale, Height: float64(c.height) / at.scale,
		}
		if geo.Finite(b.Width*b.Height) && overlaps(b, float64(at.area.Dx())/at.scale, float64(at.area.Dy())/at.scale) {
			boxes = append(boxes, b)
		}
	}
	return suppress(boxes)
}

// Close waits for the picture in hand.
func (y *yolo) Close() error {
	if s := <-y.idle; s != nil {
		s.close()
		close(y.idle)
	}
	return nil
}
