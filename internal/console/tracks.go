package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"mavgate/internal/flights"
	"mavgate/internal/geo"
)

const (
	sampleEvery = 250 * time.Millisecond
	maxTrack    = 2000
)

// trackStep is the least distance between a track's points. It doubles whenever there would be more than maxTrack.
const trackStep geo.Meters = 0.5

// Track is the part of a vehicle's way in its latest flight that a page lacks.
type Track struct {
	// Edition changes whenever the earlier points do. From is then 0.
	Edition int64 `json:"edition"`
	From    int   `json:"from"`
	// Points are latitude and longitude.
	Points [][2]geo.Degrees `json:"points"`
}

// tracks follows the vehicles while no page is open, so that one opened in mid-flight shows the way so far.
type tracks struct {
	mu sync.Mutex
	of map[string]*way
}

type way struct {
	edition int64
	arming  int
	step    geo.Meters
	points  [][2]geo.Degrees
}

func (t *tracks) follow(ctx context.Context, source Source) {
	tick := time.NewTicker(sampleEvery)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			for _, v := range source.Vehicles() {
				if v.Mode != nil && v.Mode.Value.Armed && v.Position != nil && !v.Position.Stale && v.Position.Value.At != nil {
					t.add(v.ID, v.Mode.Value.Arming, *v.Position.Value.At)
				}
			}
		case <-ctx.Done():
			return
		}
	}
}

func (t *tracks) add(vehicle string, arming int, at geo.LatLon) {
	t.mu.Lock()
	defer t.mu.Unlock()
	w := t.of[vehicle]
	if w == nil || w.arming != arming {
		w = &way{edition: time.Now().UnixMicro(), arming: arming, step: trackStep} // the time, so that no restart repeats an edition
		t.of[vehicle] = w
	}
	if n := len(w.points); n > 0 && at.Distance(geo.LatLon{Lat: w.points[n-1][0], Lon: w.points[n-1][1]}) < w.step {
		return
	}
	if len(w.points) == maxTrack {
		w.points, w.step, w.edition = flights.Thinned(w.points), 2*w.step, w.edition+1
	}
	w.points = append(w.points, [2]geo.Degrees{at.Lat, at.Lon})
}

func (t *tracks) since(vehicle string, edition int64, have int) Track {
	t.mu.Lock()
	defer t.mu.Unlock()
	w := t.of[vehicle]
	if w == nil {
		return Track{Points: [][2]geo.Degrees{}}
	}
	if edition != w.edition || have < 0 || have > len(w.points) {
		have = 0
	}
	return Track{Edition: w.edition, From: have, Points: slices.Clone(w.points[have:])}
}
