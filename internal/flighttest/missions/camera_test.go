package missions

import (
	"slices"
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
	"mavgate/internal/sim/payload"
)

func film(f *flighttest.Flight) (photos []payload.Photo, spacing float64, recording bool) {
	sim.Inspect(f.Sim.Controls, func(c *payload.Camera) { photos, spacing, recording = slices.Clone(c.Photos), c.Spacing, c.Recording })
	return photos, spacing, recording
}

func TestTheCameraActsWhereItIsToldAndNotOnTheWayHome(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		f.AwaitReady()
		f.Call("start_mission", `{"items": [{"north_m": 30, "relative_altitude_m": 10, "speed_m_s": 4, "camera": "photo"},
			{"north_m": 60, "photo_every_m": 10}, {"east_m": 95, "north_m": 60}], "ending": "return", "arm": true, "confirm": true}`)
		wantOutcome(f, "done")
		photos, spacing, _ := film(f)
		if len(photos) < 10 || len(photos) > 12 || spacing != 0 || photos[0].At.Distance(f.Start.At.Offset(0, 30)) > 2.5 {
			t.Fatalf("the spacing is %g after these photos: %+v", spacing, photos)
		}
		for _, p := range photos[1:] {
			if off := p.At.DistanceToLeg(f.Start.At.Offset(0, 60), f.Start.At.Offset(95, 60)); off > 4 {
				t.Errorf("a photo was taken %.1f m off the leg", off)
			}
		}
	})
}

func TestASkipSetsTheCameraAsTheItemsBeforeWouldHave(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		f.Launch(10)
		f.Call("start_mission", `{"items": [{"north_m": 90, "camera": "start_video"}, {"east_m": 30}, {"east_m": 60, "hold_s": 20}]}`)
		f.Call("resume_mission", `{"item": 3}`)
		until(f, func(t sim.Truth) bool { return t.East > 59 })
		f.Pass(5)
		if _, _, recording := film(f); !recording {
			t.Error("the camera is not recording")
		}
	})
}
