package vehicle

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

const (
	anchorVersion  = 1
	maxAnchorBytes = 4096
	// carried is further than a parked vehicle's GPS position wanders.
	carried geo.Meters = 15
	parked  geo.Speed  = 1.5
)

// anchor pins the geofence to the ground. Autopilots move home at every arming, so a fence
// around home could be walked across the map by landing at its edge and taking off again.
type anchor struct {
	stored storedAnchor
	// watched is set once this process has seen the vehicle armed.
	watched bool
	dirty   bool
}

type storedAnchor struct {
	Version int `json:"version"`
	// Centre is the first launch point; nil before it.
	Centre *geo.LatLon `json:"centre"`
	// Rest is where the vehicle last stood disarmed; nil while it is armed.
	Rest *geo.LatLon `json:"rest"`
}

func (v *Vehicle) placeAnchor() {
	s, a := &v.now, &v.anchor
	p, located := s.Pose()
	armed, known := s.Armed()
	if !located || !known {
		return
	}
	next := a.stored
	switch {
	case armed:
		a.watched, next.Rest = true, nil
		if next.Centre == nil && s.OnGround() {
			next.Centre = new(p.At)
		} else if next.Centre == nil && s.Home.Known() {
			next.Centre = new(s.Home.Value.At)
		}
	case next.Centre == nil:
	case next.Rest != nil && next.Rest.Distance(p.At) > carried,
		next.Rest == nil && !a.watched && next.Centre.Distance(p.At) > v.config.Radius+carried:
		next.Centre, next.Rest = nil, nil
		v.alert("geofence.moved", "the disarmed vehicle is away from where it landed, so it was carried; the geofence will centre on the next launch")
	case next.Rest == nil && p.GroundSpeed() < parked:
		next.Rest = new(p.At)
	}
	a.dirty = a.dirty || next != a.stored
	a.stored, s.Anchor = next, next.Centre
	if s.Anchor == nil && !armed {
		s.Anchor = new(p.At)
	}
}

func (v *Vehicle) loadAnchor() {
	path := v.config.AnchorFile
	if path == "" {
		return
	}
	stored, err := readAnchor(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		// Refusing to start would also refuse hold, land and return.
		_ = os.Rename(path, path+".unread") // kept for the operator
		v.alert("geofence.moved", "the geofence's centre could not be read (%v); it will centre on the next launch", err)
	default:
		v.anchor.stored, v.now.Anchor = stored, stored.Centre
	}
}

func readAnchor(path string) (storedAnchor, error) {
	var a storedAnchor
	f, err := os.Open(path)
	if err != nil {
		return a, err
	}
	defer f.Close()
	switch err := json.NewDecoder(io.LimitReader(f, maxAnchorBytes)).Decode(&a); {
	case err != nil:
		return a, fmt.Errorf("%s: %w", path, err)
	case a.Version != anchorVersion:
		return a, fmt.Errorf("%s has format version %d, and this release reads %d", path, a.Version, anchorVersion)
	case a.Centre != nil && !a.Centre.Valid(), a.Rest != nil && !a.Rest.Valid():
		return a, fmt.Errorf("%s holds a place that is not on the globe", path)
	}
	return a, nil
}

// Anchor centres the geofence on a place where the vehicle stands.
func (v *Vehicle) Anchor(at geo.LatLon) {
	v.update(func() {
		v.anchor.stored.Centre, v.anchor.stored.Rest, v.anchor.dirty, v.now.Anchor = &at, &at, true, &at
		v.alert("geofence.moved", "the operator centred the geofence on %s", at)
	})
}

// saveAnchor writes outside the lock, so that a slow disk holds up no command.
func (v *Vehicle) saveAnchor() {
	v.mu.Lock()
	stored, dirty := v.anchor.stored, v.anchor.dirty
	v.anchor.dirty = false
	v.mu.Unlock()
	if !dirty || v.config.AnchorFile == "" {
		return
	}
	stored.Version = anchorVersion
	if err := writeAnchor(v.config.AnchorFile, stored); err != nil {
		v.Alert("geofence.unsaved", fmt.Sprintf("the geofence's centre will not survive a restart: %v", err))
	}
}

func writeAnchor(path string, a storedAnchor) error {
	data, err := json.Marshal(a)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return textfile.Replace(path, append(data, '\n'), false) // the vehicle's own goroutine must not wait for the disk
}
