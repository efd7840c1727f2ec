// Package perception finds objects in a vehicle's pictures, places them on the earth and remembers them.
// It runs beside the gate, and all that it gives the gate is where people are: no fault of a camera or a detector reaches flight control.
package perception

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/perception/camera"
	"mavgate/internal/perception/project"
	"mavgate/internal/perception/vision"
	"mavgate/internal/perception/world"
	"mavgate/internal/state"
)

// Rig is a camera, how it is fitted, and its detector.
type Rig struct {
	Camera vision.Camera
	Lens   camera.Lens
	Mount  project.Mount
	// Detector is nil for a camera that only gives pictures.
	Detector vision.Detector
	// Quick is set for a detector that is fast and free enough to run all along a leg.
	Quick bool
	// PersonDistance is how far motion stays from people, or 0.
	PersonDistance geo.Meters
	// Watch is the vehicle's time between the looks for people that are taken unasked in flight, or 0 for none.
	Watch time.Duration
}

// Eyes are the cameras of a gate's vehicles. The zero Eyes and a nil *Eyes have none.
type Eyes struct{ eyes map[string]*Eye }

// Eye is one vehicle's camera, and what it has seen. It does nothing until somebody looks.
type Eye struct {
	Rig
	gate *gate.Gate
	view gate.View
	// looking is held for a whole look, and capturing for each picture, so that a slow detector does not keep pictures waiting.
	looking, capturing turnstile
	world              atomic.Pointer[world.World]
}

// Fit gives a vehicle its camera. It must not be called once the Eyes are in use.
func (e *Eyes) Fit(g *gate.Gate, vehicle string, r Rig) error {
	view, err := g.View(vehicle)
	if err != nil {
		return err
	}
	eye := &Eye{Rig: r, gate: g, view: view, looking: make(turnstile, 1), capturing: make(turnstile, 1)}
	eye.remember(&world.World{})
	if e.eyes == nil {
		e.eyes = map[string]*Eye{}
	}
	e.eyes[view.Snapshot().ID] = eye
	if r.Watch > 0 && r.Detector != nil {
		return g.Go(eye.watch)
	}
	return nil
}

// Of is a vehicle's eye, or nil. "" is the only vehicle.
func (e *Eyes) Of(vehicle string) *Eye {
	if e == nil {
		return nil
	}
	for _, eye := range e.eyes {
		if vehicle != "" || len(eye.gate.Views()) > 1 {
			break
		}
		return eye
	}
	return e.eyes[vehicle]
}

// Has reports whether a vehicle has a camera.
func (e *Eyes) Has(vehicle string) bool { return e.Of(vehicle) != nil }

// Objects lists what a vehicle has seen.
func (e *Eyes) Objects(vehicle string) []Object {
	eye := e.Of(vehicle)
	if eye == nil {
		return []Object{}
	}
	s := eye.view.Snapshot()
	return Known(eye.World(), &s)
}

// Picture is a JPEG of what a vehicle's camera sees now.
func (e *Eyes) Picture(ctx context.Context, vehicle string) ([]byte, error) {
	eye := e.Of(vehicle)
	if eye == nil {
		return nil, fault.New(fault.Unsupported, "give mavgate a --camera", "%.40q has no camera", vehicle)
	}
	picture, _, err := eye.Picture(ctx)
	return picture, err
}

// World is what has been seen so far. A nil *Eye has seen nothing.
func (e *Eye) World() *world.World {
	if e == nil {
		return &world.World{}
	}
	return e.world.Load()
}

// Unknown gives those of the labels that the detector can say nothing of.
func (r *Rig) Unknown(labels ...string) []string {
	return slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return len(r.namesFor(label)) > 0 })
}

// namesFor gives the detector's own names for a label: to an aerial model, a person is a "pedestrian" or "people".
func (r *Rig) namesFor(label string) []string {
	v, fixed := r.Detector.(vision.Vocabulary)
	if !fixed {
		return []string{label}
	}
	return slices.DeleteFunc(slices.Clone(v.Labels()), func(name string) bool { return !world.Is(world.Label(name), label) })
}

// remember tells the gate first, so that nobody knows of a person whom the rules do not.
func (e *Eye) remember(w *world.World) {
	e.gate.See(e.view, state.People{Camera: true, Detector: e.Detector != nil, Distance: e.PersonDistance, Seen: w.People()})
	e.world.Store(w)
}

// watch looks for people while the vehicle flies, unless somebody else has just looked.
func (e *Eye) watch(ctx context.Context) {
	var tried time.Duration
	for blind := false; ; {
		select {
		case <-e.view.Watching():
		case <-ctx.Done():
			return
		}
		s := e.view.Snapshot()
		if !s.Flying() || s.Clock-tried < e.Watch {
			continue
		}
		if scenes := e.World().Scenes; len(scenes) > 0 && s.Clock-scenes[len(scenes)-1].Clock < e.Watch {
			continue
		}
		tried = s.Clock
		seen, err := e.Look(ctx, []string{world.Person})
		if err = errors.Join(err, seen.Unplaced); err != nil && !blind && ctx.Err() == nil {
			e.gate.Warn(e.view, "camera.blind", "people are not being watched for: "+err.Error())
		}
		blind = err != nil
	}
}

// turnstile lets one in at a time, and the others give up when their context ends.
type turnstile chan struct{}

func (t turnstile) enter(ctx context.Context) (leave func(), err error) {
	select {
	case t <- struct{}{}:
		return func() { <-t }, nil
	case <-ctx.Done():
		return nil, fault.New("camera.busy", "try again in a moment", "the camera or its detector is still busy with an earlier picture")
	}
}
