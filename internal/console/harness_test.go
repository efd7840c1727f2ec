package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"mavgate/internal/console"
	"mavgate/internal/flights"
	"mavgate/internal/flighttest"
	"mavgate/internal/folder"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mission/place"
	"mavgate/internal/perception"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
)

// approvals is all of the operator that the page's own routes need.
type approvals struct {
	console.Operator
	gate *gate.Gate
}

func (a approvals) Approvals() []gate.Approval { return a.gate.Approvals() }

// seat is the operator's API beside a simulated flight.
type seat struct {
	*flighttest.Flight
	api http.Handler
}

func byOperator(l *safety.Limits) { l.Operator = true }

func seated(t *testing.T, limits func(*safety.Limits), test func(*testing.T, *seat)) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{Limits: limits}, func(t *testing.T, f *flighttest.Flight) {
		s := &seat{Flight: f}
		s.sit()
		f.AwaitReady()
		test(t, s)
	})
}

func (s *seat) sit() {
	ctx, cancel := context.WithCancel(context.Background())
	s.T.Cleanup(cancel)
	desk := &console.Desk{Gate: s.Gate, Files: folder.Folder(filepath.Join(s.StateDir, "files")), Places: place.New(place.Config{}),
		Flights: flights.Open(s.StateDir), Eyes: &perception.Eyes{}}
	s.api = console.API(approvals{gate: s.Gate}, console.NewLive(ctx, console.Local{Gate: s.Gate}, console.Features{Desk: desk, Tasks: &console.Tasks{Gate: s.Gate}}))
}

func (s *seat) restart() {
	s.Restart()
	s.sit()
}

// send takes a route such as "GET /live". A body that is no string goes as JSON.
func (s *seat) send(route string, body any) *httptest.ResponseRecorder {
	text, isText := body.(string)
	if !isText {
		data, _ := json.Marshal(body)
		text = string(data)
	}
	method, path, _ := strings.Cut(route, " ")
	w := httptest.NewRecorder()
	s.api.ServeHTTP(w, httptest.NewRequest(method, console.Prefix+path, strings.NewReader(text)))
	return w
}

func ask[T any](s *seat, route string, body any) (answer T) {
	s.T.Helper()
	if w := s.send(route, body); w.Code != http.StatusOK || json.Unmarshal(w.Body.Bytes(), &answer) != nil {
		s.T.Fatalf("%s gave %d %s", route, w.Code, w.Body)
	}
	return answer
}

func (s *seat) do(route string, body any) {
	s.T.Helper()
	ask[struct{}](s, route, body)
}

func (s *seat) refused(route string, body any, says string) {
	s.T.Helper()
	if w := s.send(route, body); w.Code != http.StatusConflict || !strings.Contains(w.Body.String(), says) {
		s.T.Errorf("%s gave %d %s; want a refusal that says %q", route, w.Code, w.Body, says)
	}
}

func (s *seat) live(query string, args ...any) console.Update {
	s.T.Helper()
	return ask[console.Update](s, "GET /live?"+fmt.Sprintf(query, args...), "")
}

func (s *seat) circle(name string, keepIn bool, east, radius geo.Meters) console.NewZones {
	return console.NewZones{Zones: []console.Zone{{Name: name, KeepIn: keepIn, Centre: s.Start.At.Offset(east, 0), Radius: radius}}}
}

// csv is a mission file of points at east, north and height.
func (s *seat) csv(points ...[3]geo.Meters) string {
	rows := []string{"latitude,longitude,altitude"}
	for _, p := range points {
		at := s.Start.At.Offset(p[0], p[1])
		rows = append(rows, fmt.Sprintf("%.7f,%.7f,%g", at.Lat, at.Lon, p[2]))
	}
	return strings.Join(rows, "\n")
}
