package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/sim"
)

const envPrefix = "MAVLINK_MCP_"

// variables gives the variable that stands for each flag that has one.
var variables = map[string]string{
	"url":             envPrefix + "URL",
	"sim":             envPrefix + "BACKEND",
	"allow-control":   envPrefix + "READONLY",
	"max-altitude":    envPrefix + "MAX_ALTITUDE_M",
	"geofence-radius": envPrefix + "GEOFENCE_RADIUS_M",
}

// readEnv refuses a variable with our prefix that it does not know: MAVLINK_MCP_READ_ONLY must not
// be passed over in silence. An empty variable counts as unset.
func readEnv(environ []string) (source, error) {
	src := source{name: func(flag string) string { return cmp.Or(variables[flag], flag) }}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if value = strings.TrimSpace(value); !strings.HasPrefix(name, envPrefix) || value == "" {
			continue
		}
		if err := checkNames([]string{name}, slices.Sorted(maps.Values(variables)), "environment"); err != nil {
			return src, err
		}
		if err := src.setVariable(name, value); err != nil {
			return src, fmt.Errorf("%s is %q; %w", name, value, err)
		}
	}
	if src.Sim != nil {
		src.URL = nil // BACKEND is the switch between the simulator and the link in URL
	}
	return src, nil
}

func (o *Options) setVariable(name, value string) (err error) {
	switch name {
	case variables["url"]:
		o.URL = []string{value}
	case variables["sim"]:
		switch strings.ToLower(value) {
		case "sim":
			o.Sim = new(sim.ArduPilot.String())
		case "mavlink", "mavsdk": // both mean the link in URL
		default:
			return errors.New("give sim, or mavlink for a real link")
		}
	case variables["allow-control"]:
		readOnly, known := truth[strings.ToLower(value)]
		if !known {
			return errors.New("give true or false")
		}
		o.AllowControl = new(!readOnly)
	case variables["max-altitude"]:
		o.MaxAltitude, err = parseMeters(value)
	case variables["geofence-radius"]:
		o.GeofenceRadius, err = parseMeters(value)
	}
	return err
}

var truth = map[string]bool{
	"true": true, "1": true, "yes": true, "on": true,
	"false": false, "0": false, "no": false, "off": false,
}

func parseMeters(text string) (*float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, errors.New("give a number of metres, without a unit")
	}
	return &v, nil
}
