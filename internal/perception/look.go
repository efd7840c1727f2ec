package perception

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/lifetime"
	"mavgate/internal/perception/project"
	"mavgate/internal/perception/vision"
	"mavgate/internal/perception/world"
	"mavgate/internal/state"
)

// Rule ids of a look that fails.
const (
	CameraFailed   = "camera.failed"
	DetectorFailed = "detector.failed"
)

const (
	// MaxDetections bounds what one picture adds. People come first, and then the most confident.
	MaxDetections = 64

	longestCapture = 10 * time.Second
	longestLook    = 3 * time.Minute
	stillFlies     = "; flight is not affected"
)

// Clocked is a picture that knows the autopilot's time since it booted.
type Clocked interface{ Uptime() time.Duration }

// MaskReader is a detector that needs the simulator's picture as it came.
type MaskReader interface{ ReadsMasks() }

// Seen is what one look found.
type Seen struct {
	// Objects have the labels that were asked for.
	Objects []Object
	// Camera is nil, and Unplaced says why, when the picture could not be paired with a pose.
	Camera   *project.Camera
	Unplaced error
	// Clock is the vehicle's, at the moment of the picture.
	Clock time.Duration
}

// Look takes a picture, finds in it what has one of the labels, or with none, everything, and remembers that. People are always looked for.
func (e *Eye) Look(ctx context.Context, labels []string) (seen Seen, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	leave, err := e.looking.enter(ctx)
	if err != nil {
		return seen, err
	}
	defer leave()

	var frame vision.Frame
	viewpoint, err := e.view.Expose(ctx, e.Mount.Gimbal, func() (m gate.Moment, err error) {
		if frame, err = e.capture(ctx, time.Now()); err == nil {
			m.Host = frame.Captured
		}
		if p, ok := frame.Picture.(Clocked); ok {
			m.Uptime = p.Uptime()
		}
		return m, err
	})
	if fault.Is(err, gate.NoViewpoint) {
		seen.Unplaced = err
		frame, err = e.capture(ctx, time.Time{})
	}
	if err != nil {
		return seen, err
	}
	look := world.Look{Time: frame.Captured, Clock: viewpoint.Clock, Sought: labels}
	if len(labels) > 0 && !slices.Contains(labels, world.Person) {
		look.Sought = append(slices.Clip(labels), world.Person)
	}
	boxes, err := e.detect(ctx, frame, look.Sought)
	if err != nil {
		return seen, err
	}
	if seen.Unplaced == nil {
		look.Camera, seen.Unplaced = e.aim(frame, viewpoint)
	}
	seen.Camera, seen.Clock = look.Camera, look.Clock
	seen.Objects = slices.DeleteFunc(e.merge(look, boxes), func(o Object) bool { return !world.Among(o.Label, labels) })
	return seen, nil
}

func (e *Eye) aim(f vision.Frame, v state.Viewpoint) (_ *project.Camera, err error) {
	lens := project.Lens{Size: f.Picture.Bounds().Size()}
	if lens.FX, lens.FY, lens.CX, lens.CY, err = e.Lens.At(lens.Size.X, lens.Size.Y); err != nil {
		return nil, fault.New(CameraFailed, "tell the operator"+stillFlies, "%v", err)
	}
	c := project.Aim(lens, e.Mount, v)
	if len(f.Depth) == lens.Size.X*lens.Size.Y {
		c.Depth = f.Depth
	}
	return c, nil
}

// merge places the boxes and adds them to the world. It gives an object for each.
func (e *Eye) merge(look world.Look, boxes []vision.Box) []Object {
	objects := make([]Object, len(boxes))
	var placed []int
	for i, b := range boxes {
		objects[i] = Object{Label: b.Label, Confidence: geo.Round(b.Confidence, 2), Status: world.Uncertain, Problem: "the camera's pose is not known"}
		if look.Camera == nil {
			continue
		}
		fix, err := look.Camera.Place(b)
		if err != nil {
			objects[i].Problem = err.Error()
			continue
		}
		look.Sightings, placed = append(look.Sightings, world.Sighting{Label: b.Label, Confidence: b.Confidence, Fix: fix}), append(placed, i)
	}
	if look.Camera == nil {
		return objects
	}
	w, s := e.World().With(look), e.view.Snapshot()
	e.remember(w)
	for n, id := range w.Scenes[len(w.Scenes)-1].Seen {
		if known := w.Get(id); known != nil {
			o := describe(known, &s)
			objects[placed[n]] = o.as(look.Sightings[n])
		}
	}
	return objects
}

// capture gives a picture that was taken no earlier than a moment, which for a stream with a delay means waiting for it.
func (e *Eye) capture(ctx context.Context, notBefore time.Time) (f vision.Frame, err error) {
	const soonest, latest = 20 * time.Millisecond, time.Second
	ctx, cancel := context.WithTimeout(ctx, longestCapture)
	defer cancel()
	leave, err := e.capturing.enter(ctx)
	if err != nil {
		return f, err
	}
	defer leave()
	for {
		err = surviving(func() (err error) { f, err = e.Camera.Capture(ctx); return err })
		if err == nil && (f.Picture == nil || f.Picture.Bounds().Empty()) {
			err = errors.New("its picture is empty")
		}
		if err != nil {
			return vision.Frame{}, fault.New(CameraFailed, "tell the operator to check the camera"+stillFlies, "the camera gave no picture: %v", err)
		}
		if !f.Captured.Before(notBefore) {
			return f, nil
		}
		if !lifetime.Pause(ctx, min(max(notBefore.Sub(f.Captured), soonest), latest)) {
			return vision.Frame{}, fault.New(CameraFailed, "tell the operator to check the camera's stream"+stillFlies,
				"the camera seems frozen: its latest picture is %.1f s old", time.Since(f.Captured).Seconds())
		}
	}
}

func (e *Eye) detect(ctx context.Context, f vision.Frame, labels []string) (boxes []vision.Box, err error) {
	if _, masks := e.Detector.(MaskReader); !masks {
		f.Picture = drawn(f.Picture)
	}
	names := slices.Clone(labels) // which stay, since none would ask for everything
	for _, label := range labels {
		names = append(names, slices.DeleteFunc(e.namesFor(label), func(name string) bool { return slices.Contains(names, name) })...)
	}
	if err := surviving(func() (err error) { boxes, err = e.Detector.Detect(ctx, f, names); return err }); err != nil {
		return nil, fault.New(DetectorFailed, "try once more, and then tell the operator"+stillFlies, "%s failed: %v", e.Detector.Name(), err)
	}
	boxes = slices.Clone(boxes)
	for i := range boxes {
		b := &boxes[i]
		if b.Label = cmp.Or(world.Label(b.Label), "object"); !geo.Finite(b.Confidence) {
			b.Confidence = 0
		}
		b.Confidence = min(max(b.Confidence, 0), 1)
	}
	slices.SortStableFunc(boxes, func(a, b vision.Box) int { return cmp.Compare(urgency(b), urgency(a)) })
	return boxes[:min(len(boxes), MaxDetections)], nil
}

func urgency(b vision.Box) float64 {
	if world.Is(b.Label, world.Person) {
		return 1 + b.Confidence
	}
	return b.Confidence
}

// surviving turns a panic into an error: an aircraft may be up, and a decoder is fed whatever a stream holds.
func surviving(do func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it broke down: %v", p)
		}
	}()
	return do()
}
