package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"mavgate/internal/fence"
	"mavgate/internal/gate/internal/flightlog"
	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

var _ = attends(func(_ *Gate, c *craft) { c.recorder.Load().FollowFence(c.flightFence()) })

// Zone is a [fence.Zone] in JSON: a polygon or a circle.
type Zone = drawnZone

// FlightFence is where a flight was allowed to go.
type FlightFence struct {
	// Anchor is the centre of the radius, or nil for a vehicle with no position.
	Anchor      *geo.LatLon   `json:"anchor"`
	Radius      geo.Meters    `json:"radius_m"`
	MaxAltitude geo.AboveHome `json:"max_altitude_m"`
	Zones       []Zone        `json:"zones"`
}

// flightFence gives the fence of an armed vehicle. It encodes one only when it has changed, since it may have thousands of vertices.
func (c *craft) flightFence() func() json.RawMessage {
	type parts struct {
		anchor          geo.LatLon
		radius          geo.Meters
		ceiling         geo.AboveHome
		approved, drawn *fence.Fence
	}
	var last parts
	var encoded json.RawMessage
	return func() json.RawMessage {
		s := c.Snapshot()
		if !s.Heartbeat.Value.Armed {
			return nil
		}
		l := c.approved(&s)
		now := parts{radius: l.Radius, ceiling: l.MaxAltitude, approved: l.Zones, drawn: c.drawnZones()}
		if s.Anchor != nil {
			now.anchor = *s.Anchor
		}
		if now != last {
			last = now
			encoded, _ = json.Marshal(FlightFence{s.Anchor, l.Radius, l.MaxAltitude, documentOf(now.approved.Join(now.drawn)).Zones}) // all are finite
		}
		return encoded
	}
}

// ReadFlightFences gives the fences of the flight whose log is at stem + ".tlog". It has none if none were recorded.
func ReadFlightFences(stem string) (none flightlog.Fences[FlightFence], err error) {
	var stored flightlog.Fences[FlightFence]
	data, err := textfile.ReadFile(stem+flightlog.FencesExtension, flightlog.MaxFencesBytes)
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return none, nil
	case err != nil:
		return none, err
	case stored.Version != flightlog.FencesVersion:
		return none, fmt.Errorf("it has version %d, and this mavgate reads version %d", stored.Version, flightlog.FencesVersion)
	}
	return stored, nil
}
