package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	version = 1
	// maxBytes is many times the journal of the longest mission.
	maxBytes = 256 << 20
)

// line is one record. The first has a version and the mission, and no other does.
type line struct {
	Version int       `json:"version,omitempty"`
	Time    time.Time `json:"time"`
	Mission *mission  `json:"mission,omitempty"`
	Stage   *stage    `json:"stage,omitempty"`
	// Status and Standing replace those before. Events are the latest of EventCount.
	Status     state.Status    `json:"status,omitempty"`
	Standing   *state.Standing `json:"standing,omitempty"`
	Events     []string        `json:"events,omitempty"`
	EventCount int             `json:"event_count,omitempty"`
}

type mission struct {
	ID         string       `json:"id"`
	Tool       string       `json:"tool"`
	Origin     geo.LatLon   `json:"origin"`
	OriginAMSL geo.AMSL     `json:"origin_amsl_m"`
	Route      *state.Route `json:"route"`
}

// stage leaves out the part of its course that is the route's own, from First on.
type stage struct {
	state.Stage
	Lead []state.Waypoint `json:"lead,omitempty"`
	Tail []state.Waypoint `json:"tail,omitempty"`
	// Heights are those that the items are flown at, when a new launch point or a clamp has made any differ.
	Heights []geo.AboveHome `json:"heights_m,omitempty"`
}

func heading(m *state.Mission) line {
	return line{Version: version, Time: time.Now().UTC(), Mission: &mission{m.ID, m.Name, m.Origin.At, m.Origin.AMSL, m.Route}}
}

func change(old, m *state.Mission) line {
	l := line{Time: time.Now().UTC(), Status: m.Status, Standing: &m.Standing, EventCount: m.EventCount}
	l.Events = m.Events[len(m.Events)-min(max(m.EventCount-old.EventCount, 0), len(m.Events)):]
	if m.Stage == old.Stage || m.Stage == nil {
		return l
	}
	course, items := m.Stage.Course, m.Route.Waypoints[m.Stage.First:]
	lead := max(slices.IndexFunc(course, func(w state.Waypoint) bool { return w.Item != 0 }), 0)
	l.Stage = &stage{Stage: *m.Stage, Lead: course[:lead], Tail: course[lead+len(items):]}
	if flown := course[lead : lead+len(items)]; !slices.EqualFunc(flown, items, func(a, b state.Waypoint) bool { return a.Height == b.Height }) {
		for _, w := range flown {
			l.Stage.Heights = append(l.Stage.Heights, w.Height)
		}
	}
	return l
}

// Open reads the latest mission of the journal in a folder; its ID is empty if there is none.
// After an error the journal still works, and the file that it could not read is set aside by the next mission.
func Open(dir string) (*Journal, state.Mission, error) {
	j := &Journal{dir: dir}
	m, err := read(j.current())
	j.written = m
	if drafted, unreadable := read(j.draft()); unreadable == nil && drafted.ID != "" {
		if err = j.promote(); err == nil {
			m, j.written = drafted, drafted
		}
	}
	if m.ID != "" && m.Status == "" {
		m.Become(state.Failed, "mavgate stopped while it was being uploaded, so it was not started")
	}
	return j, m, err
}

func read(path string) (state.Mission, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return state.Mission{}, nil
	case err == nil && info.Size() > maxBytes:
		return state.Mission{}, fmt.Errorf("%s is larger than the limit of %d bytes", path, maxBytes)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return state.Mission{}, err
	}
	// A crash may have torn the last line.
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	var m state.Mission
	n := 0
	for text := range bytes.Lines(whole) {
		var l line
		if n++; json.Unmarshal(text, &l) != nil {
			err = errors.New("it is not a record")
		} else {
			err = l.apply(&m)
		}
		if err != nil {
			return state.Mission{}, fmt.Errorf("%s, line %d: %w", path, n, err)
		}
	}
	if len(whole) < len(data) {
		err = os.Truncate(path, int64(len(whole)))
	}
	return m, err
}

var errUnfit = errors.New("it does not fit the mission")

func (l line) apply(m *state.Mission) error {
	if m.ID == "" {
		if l.Version != version {
			return fmt.Errorf("it has format version %d, and this release reads %d", l.Version, version)
		}
		h := l.Mission
		if h == nil || h.ID == "" || h.Route == nil || !flyable(h.Route.Waypoints) {
			return errors.New("it holds no mission")
		}
		*m = state.Mission{ID: h.ID, Name: h.Tool, Origin: state.Place{At: h.Origin, AMSL: h.OriginAMSL}, Route: h.Route}
		return nil
	}
	if s := l.Stage; s != nil {
		if s.First < 0 || s.First > m.Count() || len(s.Heights) > m.Count()-s.First {
			return errUnfit
		}
		s.Course = slices.Concat(s.Lead, m.Route.Waypoints[s.First:], s.Tail)
		for i, h := range s.Heights {
			s.Course[len(s.Lead)+i].Height = h
		}
		if m.Stage = &s.Stage; len(s.Seqs) == 0 || len(s.Seqs) > len(s.Course) || !flyable(s.Course) {
			return errUnfit
		}
	}
	s := l.Standing
	if s == nil || s.Behind < 0 || s.Behind > m.Count() || s.Unsure < 0 || s.Unsure > m.Count() ||
		l.Status == "" || l.Status == state.Running && (m.Stage == nil || s.Leg < 0 || s.Leg > len(m.Stage.Seqs)) {
		return errUnfit
	}
	for _, event := range l.Events {
		m.Log("%s", event)
	}
	m.Status, m.Standing, m.EventCount = l.Status, *s, l.EventCount
	return nil
}

func flyable(points []state.Waypoint) bool {
	return len(points) > 0 && !slices.ContainsFunc(points, func(w state.Waypoint) bool { return w.Speed == nil || *w.Speed <= 0 })
}
