package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"mavgate/internal/mission/place"
	"mavgate/internal/sim"
)

func (src source) applyMissions(s *Settings) error {
	var placesErr error
	if src.Places != nil {
		if s.Places.Places, placesErr = place.Read(*src.Places); placesErr != nil {
			placesErr = fmt.Errorf("%s: %w", src.name("places"), placesErr)
		}
	}
	return errors.Join(placesErr,
		setSource(&s.Places.Geocoder, src.Geocoder, src.name("geocoder")),
		setSource(&s.Places.Elevation, src.Elevation, src.name("elevation")),
		setParsed(&s.Files, src.Files, parseFolder, src.name("files")),
		setParsed(&s.Limits.Endurance, src.Endurance, parseEndurance, src.name("endurance")),
	)
}

// setSource does not repeat a wrong URL, which may hold a key: stdio shows its errors to a model.
func setSource(dst **url.URL, text *string, name string) (err error) {
	if text == nil {
		return nil
	}
	if *dst, err = place.ParseURL(*text); err != nil {
		return fmt.Errorf("%s is not a web address; %w", name, err)
	}
	return nil
}

// parseFolder wants one that exists, so that a misspelt name does not become an empty folder.
func parseFolder(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", errors.New("give a folder that exists")
	}
	return filepath.Abs(path)
}

func parseEndurance(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < sim.MinEndurance || d > sim.MaxEndurance {
		return 0, fmt.Errorf("give a time with its unit, such as 25m, from %gm to %gh", sim.MinEndurance.Minutes(), sim.MaxEndurance.Hours())
	}
	return d, nil
}

// fitBattery comes last, since the parameter that it sets depends on the firmware.
func fitBattery(c *sim.Config, endurance time.Duration) error {
	if endurance == 0 {
		return nil
	}
	name, capacity := c.Firmware.Battery(endurance)
	if _, set := c.Params[name]; set {
		return fmt.Errorf("the simulator's battery and its parameter %s both size the battery; give one of them", name)
	}
	return addParams(c, []string{fmt.Sprintf("%s=%g", name, capacity)}, "battery")
}

// addMissions shows sources by host and fingerprint only, since a model may be shown a profile.
func (s Settings) addMissions(p map[string]string) {
	p["endurance"], p["places"], p["files"] = "not given", "none", "in the state folder"
	addIfSet(p, "endurance", s.Limits.Endurance)
	addIfSet(p, "files", s.Files)
	if places := s.Places.Places; places != nil {
		sum := sha256.Sum256(fmt.Appendf(nil, "%#v", places))
		p["places"] = fmt.Sprintf("%d, fingerprint %x", len(places), sum[:8])
	}
	for flag, u := range map[string]*url.URL{"geocoder": s.Places.Geocoder, "elevation": s.Places.Elevation} {
		if p[flag] = "none"; u != nil {
			sum := sha256.Sum256([]byte(u.String()))
			p[flag] = fmt.Sprintf("%s, fingerprint %x", u.Host, sum[:4])
		}
	}
}
