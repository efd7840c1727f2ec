package config

import (
	"strings"
	"testing"
)

const roundRoom = `{"version": 1, "origin": {"latitude_deg": 10, "longitude_deg": 20}, "zones": [{"keep": "in", "centre_m": [0, 0], "radius_m": 5}]}`

func TestALocalFenceBecomesTheZonesAndStandsAlone(t *testing.T) {
	room := write(t, t.TempDir(), "room.json", roundRoom)
	s, err := given{flags: Options{Sim: new("px4"), LocalFence: &room, Simulator: SimOptions{Indoor: new(true)}}}.load(t)
	if err != nil || len(s.Limits.Zones.Zones()) != 1 || s.Warnings() != nil {
		t.Errorf("got the zones %v, the warnings %q and the error %v", s.Limits.Zones.Zones(), s.Warnings(), err)
	}
	if _, err := (given{flags: Options{LocalFence: &room, Geofence: &room}}).load(t); err == nil || !strings.Contains(err.Error(), "both given") {
		t.Errorf("with both kinds of fence the error is %v", err)
	}
}
