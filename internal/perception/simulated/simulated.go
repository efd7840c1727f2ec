// Package simulated is the simulator's camera, and the detector that reads its object masks.
package simulated

import (
	"context"
	"errors"
	"image"
	"image/color"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"mavgate/internal/perception"
	"mavgate/internal/perception/camera"
	"mavgate/internal/perception/project"
	"mavgate/internal/perception/vision"
	"mavgate/internal/sim"
	"mavgate/internal/sim/scene"
)

// DetectorName stands in every result that rests on the masks.
const DetectorName = "simulator masks (not a real detector)"

// Options are the ways in which the camera and the detector fall short. The zero value is perfect.
type Options struct {
	NoDepth bool
	// Fixed is set for a vehicle with no gimbal.
	Fixed bool
	// Misses is the share of objects that go undetected, and Noise the standard deviation of a box's edges in pixels.
	Misses, Noise float64
	Seed          uint64
	// Detector, if set, is given the pictures in place of the one that reads the masks.
	Detector vision.Detector
}

// Sight gives the scene, the camera's true place in it, and the autopilot's time since it booted, or 0.
type Sight func() (*scene.Solid, scene.Eye, time.Duration)

// Rig is the camera on a simulated vehicle.
func Rig(sight Sight, o Options) perception.Rig {
	r := perception.Rig{Camera: renderer{sight, o}, Lens: camera.Lens{FOV: scene.FieldOfView}, Mount: project.Mount{Gimbal: !o.Fixed, Up: sim.CameraHeight}, Detector: o.Detector}
	if o.Fixed {
		r.Mount.Pitch = sim.FixedCameraPitch
	}
	if r.Detector == nil {
		r.Detector, r.Quick = &masks{Options: o, random: rand.New(rand.NewPCG(o.Seed, 0))}, true
	}
	return r
}

type renderer struct {
	sight Sight
	Options
}

func (c renderer) Capture(context.Context) (vision.Frame, error) {
	solid, eye, uptime := c.sight()
	f := vision.Frame{Captured: time.Now()}
	view := solid.Render(eye)
	f.Picture = &picture{masks: view.Masks, uptime: uptime, draw: sync.OnceValue(view.Picture)}
	if !c.NoDepth {
		f.Depth = view.Depth
	}
	return f, nil
}

func (renderer) Close() error { return nil }

// picture is coloured only if somebody reads it.
type picture struct {
	masks  []scene.Mask
	uptime time.Duration
	draw   func() *image.RGBA
}

func (p *picture) Uptime() time.Duration   { return p.uptime }
func (p *picture) Drawn() *image.RGBA      { return p.draw() }
func (p *picture) At(x, y int) color.Color { return p.draw().At(x, y) }
func (*picture) ColorModel() color.Model   { return color.RGBAModel }
func (*picture) Bounds() image.Rectangle   { return image.Rect(0, 0, scene.Width, scene.Height) }

type masks struct {
	Options
	random *rand.Rand
}

func (*masks) Name() string { return DetectorName }
func (*masks) ReadsMasks()  {}
func (*masks) Close() error { return nil }

// Detect gives every object that shows, since that costs no more. One that was asked for by its colour is named by it.
func (m *masks) Detect(_ context.Context, f vision.Frame, labels []string) ([]vision.Box, error) {
	// An object of so many pixels is as likely as not, and one of fewer than half is not seen.
	const doubtful = 12
	p, ok := f.Picture.(*picture)
	if !ok {
		return nil, errors.New("it reads only the simulator's pictures")
	}
	boxes := []vision.Box{}
	for _, mask := range p.masks {
		if mask.Visible < doubtful/2 || m.random.Float64() < m.Misses {
			continue
		}
		label, pixels := mask.Object.Label, float64(mask.Visible)
		if described := mask.Object.Paint() + " " + label; slices.Contains(labels, described) {
			label = described
		}
		edge := func(at int) float64 { return float64(at) + m.random.NormFloat64()*m.Noise }
		left, top, right, bottom := edge(mask.Bounds.Min.X), edge(mask.Bounds.Min.Y), edge(mask.Bounds.Max.X), edge(mask.Bounds.Max.Y)
		boxes = append(boxes, vision.Box{Label: label, X: left, Y: top, Width: max(right-left, 1), Height: max(bottom-top, 1),
			Confidence: 0.99 * pixels / (pixels + doubtful) * (0.3 + 0.7*pixels/float64(mask.Covered))})
	}
	return boxes, nil
}
