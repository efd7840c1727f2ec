package console_test

import (
	"slices"
	"testing"

	"mavgate/internal/console"
	"mavgate/internal/flights"
	"mavgate/internal/token"
)

func TestNoTokenCanPassForTheConsole(t *testing.T) {
	if token.CheckName(console.Caller) == nil {
		t.Errorf("a token may be called %s", console.Caller)
	}
	if err := token.CheckName("console"); err != nil {
		t.Errorf("a stored token of this name would no longer open: %v", err)
	}
}

func TestARequestIsDrawnWithoutItsRehearsal(t *testing.T) {
	seated(t, byOperator, func(t *testing.T, s *seat) {
		id := s.Refused("approval.required", "takeoff", `{"altitude_m": 12, "arm": true, "confirm": true}`).Get("approval_id").(string)
		r := ask[console.Request](s, "GET /approvals/"+id+"?rehearse=false", "")
		if r.Rehearsal != nil || r.Route == nil || r.Route.Waypoints[0].Height != 12 || len(r.Action) == 0 {
			t.Errorf("got %+v", r)
		}
	})
}

func TestAFloodBuriesNoAlert(t *testing.T) {
	seated(t, nil, func(t *testing.T, s *seat) {
		cursor := s.live("").Cursor
		s.Gate.Note("", "battery.low", "before the flood")
		for range 400 {
			s.Gate.Note("", "task.started", "")
		}
		s.Refused("arguments.invalid", "takeoff", `{"altitude_m": "high"}`)
		for _, after := range []uint64{0, cursor} {
			events := s.live("after=%d", after).Events
			if len(events) != 301 || events[0].Title != "battery.low" {
				t.Errorf("after %d: got %d events, first %+v", after, len(events), events[0])
			}
			if last := events[len(events)-1]; last.Kind != flights.Refused || last.Vehicle != "drone" {
				t.Errorf("the refusal is %+v; want it to name the only vehicle", last)
			}
			if events = flights.Trim(events, 1); !slices.EqualFunc(events, []string{"battery.low", "takeoff"}, func(e flights.Event, title string) bool { return e.Title == title }) {
				t.Errorf("trimmed to %+v", events)
			}
		}
	})
}
