package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mavgate/internal/llm"
	"mavgate/internal/perception/detect"
)

var _ = declare(area{apply: applyDetector, complete: completeDetector, profile: profileDetector, paths: func(o *Options) []*string {
	if o.Detector != nil && isONNX(*o.Detector) {
		return []*string{o.DetectorLabels, o.ONNXRuntime, o.Detector}
	}
	return []*string{o.DetectorLabels, o.ONNXRuntime}
}})

func isONNX(name string) bool { return strings.EqualFold(filepath.Ext(name), ".onnx") }

func applyDetector(src source, s *Settings) error {
	d := &s.Camera.Detector
	var err error
	switch name := src.Detector; {
	case name == nil:
	case isONNX(*name):
		d.Model, err = llm.Config{}, setParsed(&d.File, name, existingPath, src.name("detector"))
	default:
		if _, _, err := llm.ParseModel(*name); err != nil {
			return fmt.Errorf("%s is %q, which is no .onnx file; for a vision-language model, %w", src.name("detector"), *name, err)
		}
		d.File, err = "", setModel(&d.Model, name, nil, src.name("detector"), "")
	}
	return errors.Join(err,
		setModel(&d.Model, nil, src.DetectorBaseURL, "", src.name("detector-base-url")),
		setParsed(&d.Labels, src.DetectorLabels, detect.ReadLabels, src.name("detector-labels")),
		setParsed(&d.Runtime, src.ONNXRuntime, existingPath, src.name("onnx-runtime")),
		setInRange(&d.Confidence, src.DetectorConfidence, 0.01, 1, src.name("detector-confidence")),
		setInRange(&d.Threads, src.DetectorThreads, 1, 256, src.name("detector-threads")),
	)
}

func existingPath(path string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		return "", errors.New("there is no such file; check the path")
	}
	return filepath.Abs(path)
}

// completeDetector lets one server, named once, both fly and see.
func completeDetector(s *Settings) error {
	m := &s.Camera.Detector.Model
	if provider, _, _ := strings.Cut(m.Model, "/"); provider != "" && strings.HasPrefix(s.Model.Model, provider+"/") {
		m.BaseURL = cmp.Or(m.BaseURL, s.Model.BaseURL)
	}
	return nil
}

func profileDetector(s Settings, p map[string]string) {
	if d := s.Camera.Detector; d.Configured() {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %s", d.Labels, d.Model.BaseURL))
		p["detector"] = fmt.Sprintf("%s%s from confidence %g, fingerprint %x", d.File, d.Model.Model, cmp.Or(d.Confidence, detect.DefaultConfidence), sum[:4])
	}
}
