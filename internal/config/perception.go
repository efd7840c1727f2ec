package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/sim/scene"
	"mavgate/internal/textfile"
)

const (
	defaultPersonDistance geo.Meters = 5
	widestPersonDistance  float64    = 200
	noisiestMask                     = 50

	// The values of --scene that are no file.
	defaultScene, noScene = "default", "none"

	quickestWatch, slowestWatch = 200 * time.Millisecond, time.Minute
)

// PerceptionOptions are the flags for the scene and the rules on what is seen.
type PerceptionOptions struct {
	PersonDistance *float64 `toml:"person_distance" group:"Perception" placeholder:"M" help:"How far, over the ground, motion stays from detected people; 0 is off. Default: 5."`
	Watch          *string  `toml:"watch" group:"Perception" placeholder:"TIME" help:"Look for people this often in flight, unasked; 0 is off. Default: 1s with an ONNX detector, or with --person-distance on the simulator's; else off."`
	Scene          *string  `toml:"scene" group:"Perception" placeholder:"FILE|default|none" help:"What stands round the built-in simulator's pad. Default: five objects to the north."`
	NoDepth        *bool    `toml:"no_depth" group:"Perception" help:"Give the simulator's camera no depth, as on most aircraft."`
	MaskMisses     *float64 `toml:"mask_misses" group:"Perception" placeholder:"0..1" help:"Share of objects that the simulator's detector misses. Default: 0."`
	MaskNoise      *float64 `toml:"mask_noise" group:"Perception" placeholder:"PIXELS" help:"Standard deviation of the edges of its boxes. Default: 0."`
}

// PerceptionSettings is what they come to.
type PerceptionSettings struct {
	// PersonDistance is 0 for no rule on people.
	PersonDistance geo.Meters
	// Watch is the vehicle's time between the looks that nobody asked for, with 0 for none and nil for the detector's default.
	Watch *time.Duration
	// Scene is nil for a simulator with neither objects nor a camera.
	Scene                 *scene.Scene
	NoDepth               bool
	MaskMisses, MaskNoise float64
	// DistanceGiven is set when the operator chose PersonDistance.
	DistanceGiven bool

	sceneGiven bool
	// simulatorFlag is a flag that was given and means nothing without the simulator.
	simulatorFlag string
}

var _ = declare(area{apply: applyPerception, complete: completePerception, profile: profilePerception,
	paths: func(o *Options) []*string {
		if o.Scene == nil || *o.Scene == defaultScene || *o.Scene == noScene {
			return nil
		}
		return []*string{o.Scene}
	}})

func applyPerception(src source, s *Settings) error {
	p := &s.Perception
	set(&p.NoDepth, src.NoDepth)
	p.DistanceGiven, p.sceneGiven = p.DistanceGiven || src.PersonDistance != nil, p.sceneGiven || src.Scene != nil
	// A settings file may say how the simulator flies whenever it is used.
	for flag, given := range map[string]bool{"scene": src.Scene != nil, "no-depth": src.NoDepth != nil, "mask-misses": src.MaskMisses != nil, "mask-noise": src.MaskNoise != nil} {
		if given && src.name(flag) == flagName(flag) {
			p.simulatorFlag = max(p.simulatorFlag, flagName(flag))
		}
	}
	return errors.Join(
		setInRange(&p.PersonDistance, src.PersonDistance, 0, widestPersonDistance, src.name("person-distance")),
		setInRange(&p.MaskMisses, src.MaskMisses, 0, 1, src.name("mask-misses")),
		setInRange(&p.MaskNoise, src.MaskNoise, 0, noisiestMask, src.name("mask-noise")),
		setParsed(&p.Watch, src.Watch, parseWatch, src.name("watch")),
		setParsed(&p.Scene, src.Scene, readScene, src.name("scene")),
	)
}

func completePerception(s *Settings) error {
	p := &s.Perception
	if !p.DistanceGiven {
		p.PersonDistance = defaultPersonDistance
	}
	switch {
	case s.Sim == nil && p.simulatorFlag != "":
		return fmt.Errorf("%s applies only to the built-in simulator; add --sim, or leave it out", p.simulatorFlag)
	case s.Sim == nil:
		p.Scene = nil
	case !p.sceneGiven:
		p.Scene = scene.Default()
	}
	return nil
}

func profilePerception(s Settings, profile map[string]string) {
	p := s.Perception
	profile["person-distance"] = fmt.Sprint(p.PersonDistance)
	if p.Watch != nil {
		profile["watch"] = p.Watch.String()
	}
	if s.Sim == nil {
		return
	}
	if profile["scene"] = noScene; p.Scene != nil {
		sum := sha256.Sum256(fmt.Append(nil, p.Scene.Objects))
		profile["scene"] = fmt.Sprintf("%d objects, fingerprint %x", len(p.Scene.Objects), sum[:8])
	}
	addIfSet(profile, "no-depth", p.NoDepth)
	addIfSet(profile, "mask-misses", p.MaskMisses)
	addIfSet(profile, "mask-noise", p.MaskNoise)
}

func parseWatch(text string) (*time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d != 0 && (d < quickestWatch || d > slowestWatch) {
		return nil, fmt.Errorf("give a time from %s to %s, or 0 to turn it off", quickestWatch, slowestWatch)
	}
	return &d, nil
}

func readScene(path string) (s *scene.Scene, err error) {
	switch path {
	case defaultScene:
		return scene.Default(), nil
	case noScene:
		return s, nil
	}
	data, err := textfile.ReadFile(path, scene.MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("%w; give a scene file, %s or %s", err, defaultScene, noScene)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	return scene.Parse([]byte(text))
}
