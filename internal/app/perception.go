package app

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mavgate/internal/perception"
	"mavgate/internal/perception/camera"
	"mavgate/internal/perception/detect"
	"mavgate/internal/perception/project"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/perception/vision"
	"mavgate/internal/perception/world"
	"mavgate/internal/state"
	"mavgate/internal/tools"
)

const usualWatch = time.Second

// Eyes are the vehicles' cameras, and what they have seen.
func (k *Stack) Eyes() *perception.Eyes { return k.catalog.Eyes() }

// openPerception gives each vehicle its own camera, or else the simulator's, and all of them one detector.
func (k *Stack) openPerception(o *tools.Options) (err error) {
	var detector vision.Detector
	if config := k.settings.Camera.Detector; config.Configured() {
		if detector, err = detect.Open(config); err != nil {
			return err
		}
		k.closeLast(detector.Close)
	}
	o.Eyes = &perception.Eyes{}
	rigs := k.simulatedRigs(detector)
	for _, id := range k.gate.Vehicles() {
		rig, has := rigs[id]
		if config, own := k.settings.Camera.Rig(id); own {
			if rig, err = k.realRig(config, detector); err != nil {
				return fmt.Errorf("%s: %w", id, err)
			}
		} else if !has {
			continue
		}
		if rig, err = k.careful(rig, detector != nil); err != nil {
			return err
		}
		if err := o.Eyes.Fit(k.gate, id, rig); err != nil {
			return err
		}
	}
	return nil
}

// closeLast waits for the gate, whose errands may be in the middle of a look.
func (k *Stack) closeLast(closer func() error) { k.closers = slices.Insert(k.closers, 0, closer) }

func (k *Stack) simulatedRigs(detector vision.Detector) map[string]perception.Rig {
	p, rigs := k.settings.Perception, map[string]perception.Rig{}
	if p.Scene == nil {
		return rigs
	}
	solid, vehicles := p.Scene.Build(), k.settings.Simulated()
	for i, v := range vehicles {
		k.Sims[i].SetScene(solid, vehicles[0].Config.Pad().At)
		rigs[v.ID] = simulated.Rig(k.Sims[i].Sight, simulated.Options{NoDepth: p.NoDepth, Fixed: slices.Contains(v.Config.Without, "gimbal"),
			Misses: p.MaskMisses, Noise: p.MaskNoise, Seed: v.Config.Seed, Detector: detector})
	}
	return rigs
}

func (k *Stack) realRig(config camera.Config, detector vision.Detector) (perception.Rig, error) {
	source, err := camera.Open(config)
	if err == nil {
		k.closeLast(source.Close)
	}
	m := config.Mount
	return perception.Rig{Camera: source, Lens: config.Lens, Detector: detector,
		Mount: project.Mount{Attitude: state.Attitude{Roll: m.Roll, Pitch: m.Pitch, Yaw: m.Yaw}, Gimbal: m.OnGimbal}}, err
}

// careful adds the operator's rules on people. Unasked, the simulator's masks are not watched, so that they cost nothing, nor is a model that charges.
func (k *Stack) careful(rig perception.Rig, realDetector bool) (perception.Rig, error) {
	p := k.settings.Perception
	if p.PersonDistance > 0 && len(rig.Unknown(world.Person)) > 0 {
		const remedy = `call that class "person" in --detector-labels, or give --person-distance 0`
		if p.DistanceGiven {
			return rig, fmt.Errorf("--person-distance cannot be kept, since the detector %s has no class for people; %s", rig.Detector.Name(), remedy)
		}
		k.log.Warn("no distance is kept from people, since the detector has no class for them; "+remedy, "detector", rig.Detector.Name())
		p.PersonDistance = 0 // so that no result claims one
	}
	if realDetector {
		rig.Quick = k.settings.Camera.Detector.Quick()
	}
	var watch time.Duration
	if rig.Quick && p.PersonDistance > 0 && (realDetector || p.DistanceGiven) {
		watch = usualWatch
	}
	rig.PersonDistance, rig.Watch = p.PersonDistance, *cmp.Or(p.Watch, &watch)
	return rig, nil
}
