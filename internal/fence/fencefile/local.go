package fencefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

const (
	localVersion = 1
	// localReach is how far from its origin a local fence may lie.
	localReach geo.Meters = 10000
)

type localFence struct {
	Version int         `json:"version"`
	Origin  geo.LatLon  `json:"origin"`
	Zones   []localZone `json:"zones"`
}

type localZone struct {
	Name    string         `json:"name"`
	Keep    string         `json:"keep"`
	Corners [][]geo.Meters `json:"corners_m"`
	Centre  []geo.Meters   `json:"centre_m"`
	Radius  geo.Meters     `json:"radius_m"`
}

// ReadLocal reads a fence in metres east and north of an origin. Each zone's name ends with that origin, which a caller must give the autopilot.
func ReadLocal(path string) (*fence.Fence, error) {
	data, err := textfile.ReadFile(path, MaxSize)
	if err != nil {
		return nil, fmt.Errorf("local fence file: %w", err)
	}
	zones, err := parseLocal(data)
	if err != nil {
		return nil, fmt.Errorf("local fence file %q: %w", path, err)
	}
	return zones, nil
}

func parseLocal(data []byte) (*fence.Fence, error) {
	var file localFence
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&file); {
	case err != nil:
		return nil, fmt.Errorf("%w; docs/toolsets/indoor.md has the format", err)
	case decoder.More():
		return nil, errors.New("there is more after its closing brace")
	case file.Version != localVersion:
		return nil, fmt.Errorf("its version is %d, and this release reads %d", file.Version, localVersion)
	case !file.Origin.Valid() || file.Origin == geo.LatLon{}:
		return nil, errors.New(`its "origin" needs the site's latitude_deg and longitude_deg`)
	case len(file.Zones) == 0:
		return nil, ErrNoFence
	}
	zones := make([]fence.Zone, len(file.Zones))
	for i, z := range file.Zones {
		var err error
		if zones[i], err = z.placed(file.Origin); err != nil {
			return nil, fmt.Errorf("zone %d: %w", i+1, err)
		}
		if z.Name == "" {
			z.Name = fmt.Sprint("zone ", i+1)
		}
		zones[i].Name = fmt.Sprintf("%.40s (origin %s)", z.Name, file.Origin)
	}
	return fence.New(zones)
}

func (z localZone) placed(origin geo.LatLon) (zone fence.Zone, err error) {
	place := func(p []geo.Meters) (at geo.LatLon) {
		if len(p) != 2 || geo.Hypot(p[0], p[1]) > localReach {
			err = fmt.Errorf("give each point as [east, north], within %g m of the origin", localReach)
			return at
		}
		return origin.Offset(p[0], p[1])
	}
	switch zone.KeepIn = z.Keep == "in"; {
	case !zone.KeepIn && z.Keep != "out":
		return zone, errors.New(`"keep" must be "in" or "out"`)
	case (len(z.Corners) == 0) == (z.Centre == nil) || z.Centre == nil && z.Radius != 0:
		return zone, errors.New("give either corners_m, or centre_m and radius_m")
	case z.Centre != nil:
		zone.Centre, zone.Radius = place(z.Centre), z.Radius
	}
	for _, corner := range z.Corners {
		zone.Vertices = append(zone.Vertices, place(corner))
	}
	zone.Vertices = opened(zone.Vertices)
	return zone, err
}
