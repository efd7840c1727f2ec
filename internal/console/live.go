package console

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc64"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"mavgate/internal/flights"
	"mavgate/internal/version"
)

// Features is what a page can do beside watching, approving and stopping. It hides what is left out.
type Features struct {
	Tiles Tiles
	// Desk offers fences, mission files, rehearsals, flights and cameras.
	Desk  *Desk
	Tasks *Tasks
}

// Tiles is where the browser gets its map. With no URL it draws a grid alone.
type Tiles struct {
	URL    string `json:"url"`
	Credit string `json:"credit"`
}

// Live is the page's part of the API. A page asks for each update once it has drawn the last,
// so the daemon keeps nothing for it, and a slow or dead one holds nothing up.
type Live struct {
	source Source
	Features
	tracks tracks
}

// NewLive follows the vehicles of a source until ctx ends.
func NewLive(ctx context.Context, source Source, f Features) *Live {
	l := &Live{source: source, Features: f, tracks: tracks{of: map[string]*way{}}}
	go l.tracks.follow(ctx, source)
	return l
}

// Setup is what a page asks once.
type Setup struct {
	Version string `json:"version"`
	Tiles   Tiles  `json:"tiles"`
	Desk    bool   `json:"desk"`
	Tasks   bool   `json:"tasks"`
	// Model is PROVIDER/NAME, or empty.
	Model string `json:"model"`
}

// Update is how things stand: every vehicle in brief, and the chosen one in full.
type Update struct {
	Vehicles  []Vehicle       `json:"vehicles"`
	Approvals []Pending       `json:"approvals"`
	Events    []flights.Event `json:"events"`
	Cursor    uint64          `json:"cursor"`

	Chosen string `json:"chosen"`
	// Shapes is left out while the page has those with this Tag.
	Shapes  json.RawMessage `json:"shapes,omitempty"`
	Tag     string          `json:"tag"`
	Track   Track           `json:"track"`
	Task    *TaskStatus     `json:"task"`
	Camera  bool            `json:"camera"`
	Objects []Object        `json:"objects,omitempty"`
}

// Pending is an approval in brief. Its time is the time left, since a tablet's clock may differ from the daemon's.
type Pending struct {
	ID      string  `json:"id"`
	Caller  string  `json:"caller"`
	Vehicle string  `json:"vehicle"`
	Tier    string  `json:"tier"`
	Summary string  `json:"summary"`
	Left    float64 `json:"expires_in_s"`
}

func (l *Live) register(mux *http.ServeMux, op Operator) {
	mux.Handle("GET "+Prefix+"/console", asking(func(*http.Request) (Setup, error) {
		s := Setup{Version: version.String(), Tiles: l.Tiles, Desk: l.Desk != nil, Tasks: l.Tasks != nil}
		if s.Tasks {
			s.Model = l.Tasks.Model.Model
		}
		return s, nil
	}))
	mux.Handle("GET "+Prefix+"/live", asking(func(r *http.Request) (Update, error) { return l.update(r.URL.Query(), op) }))
	if l.Desk != nil {
		l.Desk.register(mux)
	}
	if l.Tasks != nil {
		mux.Handle("POST "+Prefix+"/task", command(l.Tasks.Start))
		mux.Handle("POST "+Prefix+"/task/cancel", command(l.Tasks.Cancel))
	}
}

// update takes a cursor that it cannot read for none, and an unknown vehicle for the first: a page may be older than the daemon.
func (l *Live) update(q url.Values, op Operator) (Update, error) {
	number := func(key string) int64 {
		n, _ := strconv.ParseInt(q.Get(key), 10, 64)
		return max(n, 0)
	}
	u := Update{Vehicles: append([]Vehicle{}, l.source.Vehicles()...), Approvals: []Pending{}}
	for _, a := range op.Approvals() {
		u.Approvals = append(u.Approvals, Pending{a.ID, a.Caller, a.Vehicle, a.Tier, a.Summary, time.Until(a.Expires).Seconds()})
	}
	events, cursor := l.source.Timeline(uint64(number("after")))
	u.Events, u.Cursor = append([]flights.Event{}, events...), cursor
	if len(u.Vehicles) > 0 {
		u.Chosen = u.Vehicles[max(slices.IndexFunc(u.Vehicles, func(v Vehicle) bool { return v.ID == q.Get("vehicle") }), 0)].ID
	}
	u.Track = l.tracks.since(u.Chosen, number("edition"), int(number("points")))
	if l.Tasks != nil {
		u.Task = l.Tasks.Status(u.Chosen)
	}
	if l.Desk != nil {
		u.Camera, u.Objects = l.Desk.Eyes.Has(u.Chosen), l.Desk.objects(u.Chosen)
	}
	if shapes, err := l.source.Shapes(u.Chosen); err == nil { // a hub may not have them yet
		data, err := json.Marshal(shapes)
		if err != nil {
			return u, fmt.Errorf("encoding the fence and the mission: %w", err)
		}
		if u.Tag = strconv.FormatUint(crc64.Checksum(data, crc64.MakeTable(crc64.ECMA)), 36); u.Tag != q.Get("tag") {
			u.Shapes = data
		}
	}
	return u, nil
}
