package console_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/console"
	"mavgate/internal/flights"
	"mavgate/internal/geo"
)

func TestAnUpdateHasOnlyWhatThePageLacks(t *testing.T) {
	seated(t, nil, func(t *testing.T, s *seat) {
		s.Launch(10)
		s.Fly("move", `{"forward_m": 30}`)
		s.Pass(5)
		first := s.live("vehicle=gone&after=x&points=-1")
		v := first.Vehicles[0]
		if first.Chosen != "drone" || first.Shapes == nil || len(first.Track.Points) < 10 || geo.Abs(*v.Position.Value.Height-10) > 1 || !v.Mode.Value.InAir {
			t.Fatalf("got %+v", first)
		}
		s.Refused("altitude.max", "move", `{"up_m": 100}`)
		next := s.live("after=%d&tag=%s&edition=%d&points=%d", first.Cursor, first.Tag, first.Track.Edition, len(first.Track.Points))
		if next.Shapes != nil || next.Track.From != len(first.Track.Points) || len(next.Events) != 1 || next.Events[0].Kind != flights.Refused || next.Events[0].Rule != "altitude.max" {
			t.Errorf("got %+v; want the refusal alone", next)
		}
		if other := s.live("after=999999"); len(other.Events) != len(first.Events)+1 {
			t.Errorf("another log's cursor gave %d events; want all %d", len(other.Events), len(first.Events)+1)
		}

		if v.Position.Stale || !v.Aged(5*time.Second).Position.Stale {
			t.Errorf("got %+v; want it fresh now, and stale in 5 s", v.Position)
		}
		s.Cut()
		time.Sleep(6 * time.Second)
		if v = s.live("").Vehicles[0]; !v.Link.Stale || !v.Position.Stale || !v.Battery.Stale || v.Position.Age < 6 || v.Position.Value.At == nil || v.Problem == "" {
			t.Errorf("with no link, got %+v at %+v; want the last values, marked stale", v, v.Position)
		}
	})
}

func TestAnApprovalIsRehearsedWithNothingSent(t *testing.T) {
	seated(t, byOperator, func(t *testing.T, s *seat) {
		s.Refused("approval.required", "takeoff", `{"altitude_m": 12, "arm": true, "confirm": true}`)
		s.Refused("approval.required", "start_mission", `{"items": [{"east_m": 80, "north_m": 0, "relative_altitude_m": 20}], "ending": "return", "arm": true, "confirm": true}`)
		waiting := s.live("").Approvals
		s.Quietly(func() {
			for i, want := range []struct{ height, distance float64 }{{12, 0}, {20, 160}} {
				r := ask[console.Request](s, "GET /approvals/"+waiting[i].ID, "")
				if r.Refused || r.Rehearsal == nil || !r.Rehearsal.Finished || geo.Abs(float64(r.Rehearsal.Distance)-want.distance) > 10 ||
					float64(r.Route.Waypoints[0].Height) != want.height || len(r.Track) == 0 || string(r.Action) != string(s.Gate.Approvals()[i].Action) {
					t.Errorf("got %+v, rehearsed as %+v; want %+v", r.Problems, r.Rehearsal, want)
				}
			}
		})
		s.refused("GET /approvals/unknown", "", "not waiting")
	})
}

func TestADroppedFileIsFlownAsShownAndReplayed(t *testing.T) {
	seated(t, byOperator, func(t *testing.T, s *seat) {
		file := ask[console.MissionFile](s, "POST /mission?name=C:%5Cplans%5Cleg.csv", s.csv([3]geo.Meters{0, 40, 15}, [3]geo.Meters{30, 40, 20}))
		if file.Refused || file.Name != "leg.csv" || len(file.Route.Waypoints) != 2 || file.Rehearsal == nil {
			t.Fatalf("got %+v", file)
		}
		abandoned, leave := context.WithCancel(t.Context())
		leave()
		s.api.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(abandoned, http.MethodPost, console.Prefix+"/mission?name=late.csv", strings.NewReader(s.csv([3]geo.Meters{0, 9, 9}))))
		s.do("POST /mission/share", console.FileID{ID: file.ID})
		s.refused("POST /mission/share", console.FileID{ID: file.ID}, "already in")
		s.Want(s.Call("read_mission_file", `{"file": "leg.csv"}`), "item_count", 2.0)

		s.do("POST /mission/fly", console.FileID{ID: file.ID})
		s.Pass(60)
		s.WantAt(s.Start, 30, 40, 20, 2)
		if _, err := s.Gate.Stop(t.Context(), "", action.Return{}); err != nil {
			t.Fatal(err)
		}
		s.refused("POST /mission/fly", console.FileID{ID: file.ID}, "operator")
		time.Sleep(90 * time.Second)

		list := ask[console.FlightList](s, "GET /flights", "")
		if len(list.Flights) != 1 {
			t.Fatalf("got %+v", list)
		}
		f, truth := ask[flights.Flight](s, "GET /flights/"+list.Flights[0].ID, ""), s.Sim.Truth()
		if f.Unfinished || f.Firmware != "ardupilot" || geo.Abs(f.Distance-120) > 8 || geo.Abs(float64(*f.MaxHeight)-float64(truth.MaxHeight)) > 1 {
			t.Errorf("got %+v; want 120 m flown, up to %.1f m", f.Summary, truth.MaxHeight)
		}
		stop := slices.IndexFunc(f.Events, func(e flights.Event) bool { return e.Title == "return_to_launch" && e.Caller == "operator" })
		if stop < 0 || f.Events[stop].Seconds < 60 || f.Events[stop].Seconds > 75 {
			t.Errorf("got %+v; want the operator's return a minute after the start", f.Events)
		}
		if w := s.send("GET /flights/"+f.ID+"/geojson", ""); w.Code != http.StatusOK || !json.Valid(w.Body.Bytes()) || !strings.Contains(w.Header().Get("Content-Disposition"), "attachment") {
			t.Errorf("the export gave %d %v", w.Code, w.Header())
		}
		s.refused("GET /flights/"+f.ID+"/pdf", "", "geojson, kml")
		s.refused("GET /flights/..%2Fflights%2F"+f.ID, "", "no flight")
	})
}

func TestWhatCannotBeFlownSendsNothing(t *testing.T) {
	seated(t, nil, func(t *testing.T, s *seat) {
		s.Quietly(func() {
			tooHigh := s.csv([3]geo.Meters{0, 40, 90})
			high := ask[console.MissionFile](s, "POST /mission?name=a.csv", tooHigh)
			if !high.Refused || !strings.Contains(high.Problems[0], "ceiling") {
				t.Errorf("got %+v", high.Problems)
			}
			s.refused("POST /mission/fly", console.FileID{ID: high.ID}, "ceiling")
			if lowered := ask[console.MissionFile](s, "POST /mission?name=a.csv&altitude_m=20", tooHigh); lowered.Refused {
				t.Errorf("at 20 m, got %+v", lowered.Problems)
			}
			s.refused("POST /mission/fly", console.FileID{ID: high.ID}, "drop it in again")
			s.refused("POST /mission?name=a.csv&altitude_m=NaN", tooHigh, "give a number")
			if junk := ask[console.MissionFile](s, "POST /mission?name=a.plan", "{"); junk.ID != "" || len(junk.Problems) != 1 {
				t.Errorf("got %+v", junk)
			}
			// This gate takes its vehicle for a real one.
			s.refused("POST /task", console.TaskRequest{Pilot: "example"}, "only the built-in simulator")
			s.refused("POST /task", console.TaskRequest{Task: "fly"}, "--model")
		})
	})
}
