package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"mavgate/internal/gate"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

const (
	maxVehicles     = 1000
	maxKeyFileBytes = 4 << 10
)

var vehicleName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$`)

// applyLink lets a source that names a link, real or simulated, replace the link of weaker ones.
func (src source) applyLink(s *Settings, simulator *sim.Config) (err error) {
	switch {
	case src.Sim != nil && src.URL != nil:
		return fmt.Errorf("%s and %s exclude each other; to fly a simulator over a link, run mavgate sim and give only the link",
			src.name("sim"), src.name("url"))
	case src.Sim != nil:
		if simulator.Firmware, err = sim.ParseFirmware(*src.Sim); err != nil {
			return fmt.Errorf("%s: %w", src.name("sim"), err)
		}
		s.Sim, s.Vehicles = simulator, nil
	case src.URL != nil:
		if s.Vehicles, err = parseVehicles(src.URL); err != nil {
			return fmt.Errorf("%s: %w", src.name("url"), err)
		}
		s.Sim = nil
	}
	if src.SigningKeyFile != nil {
		if s.SigningKey, err = readSigningKey(*src.SigningKeyFile); err != nil {
			return fmt.Errorf("%s: %w", src.name("signing-key-file"), err)
		}
	}
	return errors.Join(
		setInRange(&s.TargetSystem, src.TargetSystem, 1, 255, src.name("target-system")),
		setInRange(&s.SystemID, src.SystemID, 1, 255, src.name("system-id")),
	)
}

func (src source) applyForward(s *Settings) (err error) {
	set(&s.ForwardControl, src.ForwardControl)
	if src.Forward == nil {
		return nil
	}
	if s.Forward, err = transport.Parse(*src.Forward); err != nil {
		return fmt.Errorf("%s: %w", src.name("forward"), err)
	}
	return nil
}

func (s Settings) checkForward() error {
	switch {
	case s.Forward == nil && s.ForwardControl:
		return errors.New("--forward-control needs a ground station; name its link with --forward")
	case s.Forward == nil:
		return nil
	case strings.HasPrefix(s.Forward.String(), "tlog:"):
		return errors.New("--forward cannot send to a recording; name a ground station's link, such as udpout://127.0.0.1:14550")
	case len(s.Vehicles) > 1:
		return fmt.Errorf("--forward serves one vehicle, and there are %d; run a daemon for each", len(s.Vehicles))
	case s.ForwardControl && s.Limits.ReadOnly:
		return errors.New("--forward-control lets a ground station command, but mavgate is read-only; add --allow-control, or leave it out")
	}
	for _, v := range s.Vehicles {
		if v.Endpoint.String() == s.Forward.String() {
			return fmt.Errorf("%s is the vehicle's link; give --forward the ground station's", s.Forward)
		}
	}
	return nil
}

// parseVehicles reads a list of [NAME[@SYSTEM]=]URL.
func parseVehicles(links []string) (_ []gate.VehicleConfig, err error) {
	if len(links) == 0 || len(links) > maxVehicles {
		return nil, fmt.Errorf("%d links; give from 1 to %d", len(links), maxVehicles)
	}
	vehicles := make([]gate.VehicleConfig, len(links))
	var unnamed []*gate.VehicleConfig
	for i, link := range links {
		v := &vehicles[i]
		name, url, named := strings.Cut(link, "=")
		if !named || strings.ContainsAny(name, `:/\`) { // an "=" further on belongs to the URL
			name, url = "", link
			unnamed = append(unnamed, v)
		} else if name, v.System, err = parseName(name); err != nil {
			return nil, err
		}
		endpoint, err := transport.Parse(url)
		if err != nil {
			return nil, err
		}
		v.ID, v.Endpoint = name, endpoint
	}
	for i, v := range unnamed {
		v.ID = DefaultVehicle
		if len(unnamed) > 1 {
			v.ID = fmt.Sprint(DefaultVehicle, i+1)
		}
	}
	return vehicles, nil
}

func parseName(text string) (name string, system uint8, err error) {
	name, number, given := strings.Cut(text, "@")
	n, err := strconv.ParseUint(number, 10, 8)
	if given && (err != nil || n == 0) {
		return "", 0, fmt.Errorf("%.64q gives no system id; write NAME@ID, with an id from 1 to 255", text)
	}
	return name, uint8(n), checkVehicleName(name)
}

func checkVehicleName(name string) error {
	if !vehicleName.MatchString(name) {
		return fmt.Errorf("%.64q cannot name a vehicle; use up to 32 letters, digits, - and _", name)
	}
	return nil
}

func errTwoNamed(name string) error {
	return fmt.Errorf("two vehicles are called %q; give each its own name", name)
}

// checkDistinct lets vehicles share a link if each has a system id of its own.
func checkDistinct(ids []string, vehicles []gate.VehicleConfig) error {
	named, onLink := map[string]bool{}, map[string][]gate.VehicleConfig{}
	for _, id := range ids {
		if named[id] {
			return errTwoNamed(id)
		}
		named[id] = true
	}
	for _, v := range vehicles {
		link := v.Endpoint.String()
		for _, earlier := range onLink[link] {
			switch {
			case v.System == 0 || earlier.System == 0:
				return fmt.Errorf("%s is given twice; vehicles that share a link each need their system id, as in --url %s@2=%s", link, v.ID, link)
			case v.System == earlier.System:
				return fmt.Errorf("%s and %s are both system %d on %s; give each autopilot an id of its own (MAV_SYSID or SYSID_THISMAV on ArduPilot, MAV_SYS_ID on PX4)",
					earlier.ID, v.ID, v.System, link)
			}
		}
		onLink[link] = append(onLink[link], v)
	}
	return nil
}

// readSigningKey takes 64 hex digits as the key. Anything else is a passphrase, whose SHA-256 is the
// key, as in ground stations.
func readSigningKey(path string) ([]byte, error) {
	data, err := readAtMost(path, maxKeyFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%w; name a file that holds the key or the passphrase", err)
	}
	trimmed := bytes.TrimSpace(data)
	if len(trimmed) == 0 {
		return nil, fmt.Errorf("%s is empty; put 64 hex digits or a passphrase in it", path)
	}
	if key, err := hex.DecodeString(string(trimmed)); err == nil && len(key) == sha256.Size {
		return key, nil
	}
	key := sha256.Sum256(bytes.TrimRight(data, "\r\n")) // spaces belong to the passphrase
	return key[:], nil
}
