package console

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/flights"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mission/rehearse"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

const (
	// rehearsalTime is host time, and many times what the longest rehearsal takes.
	rehearsalTime = 30 * time.Second
	maxRehearsed  = 1500
)

// Preview is a flight that has not been flown, as the map shows it.
type Preview struct {
	// From is where it begins, or nil for a vehicle with no position.
	From *geo.LatLon `json:"from"`
	// Route is nil for an action that goes nowhere.
	Route *state.Route `json:"route"`
	// Problems say why the gate would refuse it, or why it has no rehearsal.
	Problems  []string         `json:"problems"`
	Rehearsal *rehearse.Result `json:"rehearsal"`
	// Track is the rehearsal's.
	Track []Moment `json:"track"`
	// Refused is set when the gate would not let it start now.
	Refused bool `json:"refused"`
}

// Moment is a point of a rehearsal.
type Moment struct {
	state.Point
	Seconds float64 `json:"t"`
}

// Request is what waits for approval, in full.
type Request struct {
	Preview
	// Action is exactly what an approval allows.
	Action json.RawMessage `json:"action"`
	// Zones are those of a fence that it would put on the autopilot.
	Zones []Zone `json:"zones,omitempty"`
}

func (d *Desk) approval(r *http.Request) (Request, error) {
	waiting := d.Gate.Approvals()
	i := slices.IndexFunc(waiting, func(a gate.Approval) bool { return a.ID == r.PathValue("id") })
	if i < 0 {
		return Request{}, errors.New("that request is not waiting; it has been answered, or has expired")
	}
	view, err := d.Gate.View(waiting[i].Vehicle)
	if err != nil {
		return Request{}, err
	}
	s := view.Snapshot()
	req := Request{Action: waiting[i].Action, Preview: previewAt(&s)}
	preview := func(m action.FlyMission) Preview { return d.preview(r.Context(), view, m) }
	if r.URL.Query().Get("rehearse") == "false" {
		preview = func(m action.FlyMission) Preview { return drawing(new(view.Preview(r.Context(), m))) }
	}
	switch a := waiting[i].Asked.(type) {
	case action.FlyMission:
		req.Preview = preview(a)
	case action.StoreFence:
		req.Zones = Zones(a.Zones)
	case action.Takeoff:
		climb := action.Waypoint{Point: state.Point{LatLon: s.Position.Value.At, Height: a.Height}}
		req.Preview = preview(action.FlyMission{Waypoints: []action.Waypoint{climb}})
	}
	return req, nil
}

func previewAt(s *state.Snapshot) Preview {
	p := Preview{Problems: []string{}, Track: []Moment{}}
	if at, ok := s.Fix(); ok {
		p.From = &at.At
	}
	return p
}

// drawing is a preview without its rehearsal.
func drawing(judged *gate.Preview) Preview {
	p := previewAt(&judged.State)
	p.Route, p.Refused = &state.Route{Waypoints: append([]state.Waypoint{}, judged.Mission.Waypoints...), Ending: judged.Mission.Ending}, len(judged.Refusals) > 0
	for _, f := range judged.Refusals {
		p.Problems = append(p.Problems, explained(f))
	}
	return p
}

// preview judges a mission and rehearses it. It sends nothing.
func (d *Desk) preview(ctx context.Context, view gate.View, m action.FlyMission) Preview {
	judged := view.Preview(ctx, m)
	p := drawing(&judged)
	if len(judged.Stages) == 0 || judged.State.Anchor == nil {
		return p
	}
	// A refused flight of hours is one to a wrong place, and its figures would bury that.
	if _, flight, _ := safety.FlightTime(judged.Mission, &judged.State, judged.Limits); p.Refused && flight > rehearse.Longest {
		return p
	}
	d.rehearsing.Lock()
	defer d.rehearsing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, rehearsalTime)
	defer cancel()
	in, _ := rehearse.InputOf(&judged)
	result, err := rehearse.Fly(ctx, in)
	if err != nil {
		p.Problems = append(p.Problems, err.Error())
		return p
	}
	track := result.Track
	for len(track) > maxRehearsed {
		track = flights.Thinned(track)
	}
	for _, s := range track {
		p.Track = append(p.Track, Moment{s.Point, s.Time.Seconds()})
	}
	p.Rehearsal = &result
	return p
}
