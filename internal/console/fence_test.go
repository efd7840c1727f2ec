package console_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mavgate/internal/console"
	"mavgate/internal/fence"
	"mavgate/internal/flights"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
)

const intoThePond = `{"east_m": 60, "north_m": 0, "relative_altitude_m": 10}`

func (s *seat) zones() (named []string) {
	var shapes console.Shapes
	if err := json.Unmarshal(s.live("").Shapes, &shapes); err != nil {
		s.T.Fatal(err)
	}
	for _, z := range shapes.Zones {
		named = append(named, z.Source+" "+z.Name)
	}
	return named
}

func TestADrawnZoneBindsUntilItIsRemoved(t *testing.T) {
	seated(t, nil, func(t *testing.T, s *seat) {
		s.Launch(10)
		s.do("POST /fence/add", s.circle("pond", false, 60, 15))
		s.do("POST /fence/add", s.circle("pond", false, -60, 15))
		s.Says(s.Refused("geofence.keep_out", "goto_offset", intoThePond), "pond")
		if !slices.Contains(s.Alerts, "geofence.changed") {
			t.Errorf("the agent was told %v", s.Alerts)
		}

		s.restart()
		field := new(fence.Fence).With(fence.Zone{Name: "field", KeepIn: true, Centre: s.Start.At, Radius: 150})
		if err := s.Gate.ApproveEnvelope("", gate.Envelope{Duration: time.Hour, Zones: field}); err != nil {
			t.Fatal(err)
		}
		s.Refused("geofence.keep_out", "goto_offset", intoThePond)
		if got := s.zones(); !slices.Equal(got, []string{"envelope field", "drawn pond", "drawn pond 1"}) {
			t.Errorf("got the zones %q", got)
		}

		s.refused("POST /fence/remove", console.ZoneName{Name: "field"}, "no drawn zone")
		s.do("POST /fence/remove", console.ZoneName{Name: "pond"})
		s.Call("goto_offset", intoThePond)
		changes := slices.DeleteFunc(s.live("").Events, func(e flights.Event) bool { return e.Title != "geofence.drawn" || e.Caller != "operator" })
		if len(changes) != 3 {
			t.Errorf("the audit log has %+v; want two additions and a removal", changes)
		}
	})
}

func TestAReplayHasTheFencesOfItsOwnTime(t *testing.T) {
	seated(t, nil, func(t *testing.T, s *seat) {
		s.do("POST /fence/add", s.circle("pond", false, 60, 15))
		s.Launch(10)
		s.do("POST /fence/add", s.circle("crowd", false, -60, 15))
		s.Pass(5)
		if err := s.Gate.ApproveEnvelope("", gate.Envelope{Duration: time.Hour, Radius: 90, MaxAltitude: 30}); err != nil {
			t.Fatal(err)
		}
		s.Fly("land", "")
		s.Pass(15)
		s.do("POST /fence/remove", console.ZoneName{Name: "pond"})
		s.restart()

		f := ask[flights.Flight](s, "GET /flights/last", "")
		var got []string
		for _, held := range f.Fences {
			got = append(got, fmt.Sprintf("%g m, %g high, %d zones", held.Radius, held.MaxAltitude, len(held.Zones)))
			if held.Anchor.Distance(s.Start.At) > 1 || held.Zones[0].Name != "pond" {
				t.Errorf("got %+v; want the pond, and a radius round the launch", held)
			}
		}
		if !slices.Equal(got, []string{"200 m, 50 high, 1 zones", "200 m, 50 high, 2 zones", "90 m, 30 high, 2 zones"}) {
			t.Fatalf("got the fences %q", got)
		}
		drawn := f.Events[slices.IndexFunc(f.Events, func(e flights.Event) bool { return strings.Contains(e.Message, "crowd") })]
		if late := f.Fences[1].Seconds - drawn.Seconds; late < 0 || late > 1.5 {
			t.Errorf("the zone was drawn at %g s, and shows from %g s", drawn.Seconds, f.Fences[1].Seconds)
		}
	})
}

func TestAZoneDrawnAheadOfAFlightStopsIt(t *testing.T) {
	seated(t, nil, func(t *testing.T, s *seat) {
		s.Launch(10)
		s.Call("goto_offset", `{"east_m": 150, "north_m": 0, "relative_altitude_m": 10}`)
		s.Pass(3)
		s.do("POST /fence/add", s.circle("crowd", false, 100, 20))
		time.Sleep(40 * time.Second)
		if got := s.Sim.Truth().MaxFromHome; got > 80 || got < 30 {
			t.Errorf("it flew %.1f m; want it stopped short of the zone at 80 m", got)
		}
	})
}

func TestABadZoneChangesNothing(t *testing.T) {
	seated(t, nil, func(t *testing.T, s *seat) {
		s.do("POST /fence/add", s.circle("field", true, 0, 50))
		at := s.Start.At
		bowTie := []geo.LatLon{at, at.Offset(20, 20), at.Offset(20, 0), at.Offset(0, 20)}
		s.refused("POST /fence/add", console.NewZones{Zones: []console.Zone{{Name: "tie", Vertices: bowTie}}}, "tie")
		s.refused("POST /fence/add", s.circle("elsewhere", true, 500, 50), "elsewhere")
		s.refused("POST /fence/add", s.circle("dot", false, 20, 0), "dot")
		s.refused("POST /fence/add", "", "no zone")
		if got := s.zones(); !slices.Equal(got, []string{"drawn field"}) {
			t.Errorf("got the zones %q", got)
		}
	})
}

func TestUnreadableZonesLockAgentsOutAndAreKept(t *testing.T) {
	for _, content := range []string{`{"version":1,"zones":[{"na`, `{"version":2,"zones":[]}`} {
		seated(t, nil, func(t *testing.T, s *seat) {
			path := filepath.Join(s.StateDir, "fence.json")
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			s.restart()
			s.Refused("owner.operator", "arm", `{"confirm": true}`)
			s.refused("POST /fence/add", s.circle("pond", false, 60, 15), "mend or remove")
			if s.Gate.Release("") == nil {
				t.Error("it was released without its zones")
			}
			s.Refused("owner.operator", "arm", `{"confirm": true}`)
			if kept, _ := os.ReadFile(path); string(kept) != content {
				t.Errorf("the file now holds %s", kept)
			}
		})
	}
}

func TestMendedZonesBindAndAreNotOverwritten(t *testing.T) {
	for _, releaseFirst := range []bool{true, false} {
		seated(t, nil, func(t *testing.T, s *seat) {
			must := func(err error) {
				if t.Helper(); err != nil {
					t.Fatal(err)
				}
			}
			s.do("POST /fence/add", s.circle("pond", false, 60, 15))
			path := filepath.Join(s.StateDir, "fence.json")
			good, err := os.ReadFile(path)
			must(err)
			must(os.WriteFile(path, good[:20], 0o600))
			s.restart()
			must(os.WriteFile(path, good, 0o600))
			if releaseFirst {
				must(s.Gate.Release(""))
				if got := s.zones(); !slices.Equal(got, []string{"drawn pond"}) {
					t.Errorf("after the release the zones are %q", got)
				}
			}
			s.do("POST /fence/add", s.circle("barn", false, -60, 15))
			must(os.Remove(path)) // which takes away no zone that binds
			s.do("POST /fence/add", s.circle("mast", false, -120, 15))
			s.restart()
			if got := s.zones(); !slices.Equal(got, []string{"drawn pond", "drawn barn", "drawn mast"}) {
				t.Errorf("got the zones %q", got)
			}
		})
	}
}

// Under so low a speed limit, a goto first sends the vehicle to where it is. The zone arrives between that and the goto itself.
func TestAZoneDrawnWhileAGotoIsBeingSentRefusesIt(t *testing.T) {
	seated(t, func(l *safety.Limits) { l.MaxSpeed = 4 }, func(t *testing.T, s *seat) {
		s.Launch(10)
		var once sync.Once
		s.Sim.Tap(func(f mavlink.Frame) {
			if f.MsgID == mav.MsgCommandInt {
				once.Do(func() { s.send("POST /fence/add", s.circle("pond", false, 60, 15)) })
			}
		})
		s.Says(s.Refused("geofence.keep_out", "goto_offset", intoThePond), "pond")
		if s.Pass(10); s.Sim.Truth().MaxFromHome > 5 {
			t.Errorf("it flew %.1f m", s.Sim.Truth().MaxFromHome)
		}
	})
}
