package app

import (
	"testing"

	"mavgate/internal/flights"
	"mavgate/internal/statedir"
)

func TestAFloodOfEventsBuriesNoAlertAtAHub(t *testing.T) {
	v := &fleetView{hub: &hub{daemon: &daemon{Options: Options{Dir: statedir.Dir(t.TempDir())}}}}
	v.show(flights.Event{Kind: flights.Alert})
	for range 2 * timelineLength {
		v.show(flights.Event{})
	}
	events, cursor := v.Timeline(0)
	if len(events) != timelineLength+1 || events[0].Kind != flights.Alert {
		t.Errorf("got %d events, the first %+v", len(events), events[0])
	}
	if events, _ = v.Timeline(cursor - 1); len(events) != 1 || events[0].Seq != cursor {
		t.Errorf("got %+v before %d", events, cursor)
	}
}
