// Package flights reads past flights back from a state folder: the track from a flight's telemetry log, its
// fence from the file beside that, and its timeline from the audit log. It writes them as GeoJSON, KML, CSV and a report.
package flights

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/geo"
	"mavgate/internal/layout"
)

const (
	extension   = ".tlog"
	stampLayout = "20060102T150405Z"
	maxEvents   = 5000
)

// Summary is a flight in brief. What its log never told is nil.
type Summary struct {
	// ID is the log's name, without its extension.
	ID string `json:"id"`
	// Vehicle is empty for a log that has been renamed.
	Vehicle  string    `json:"vehicle"`
	Firmware string    `json:"firmware"`
	Start    time.Time `json:"start"`
	// Seconds is the time armed, by the vehicle's clock.
	Seconds     float64        `json:"duration_s"`
	Distance    geo.Meters     `json:"distance_m"`
	MaxHeight   *geo.AboveHome `json:"max_altitude_m"`
	MaxSpeed    *geo.Speed     `json:"max_speed_m_s"`
	BatteryUsed *float64       `json:"battery_used_percent"`
	// Unfinished is set when the log ends with the vehicle armed.
	Unfinished bool     `json:"unfinished"`
	Problems   []string `json:"problems"`
}

// Sample is one moment of a flight.
type Sample struct {
	// Seconds counts from the first, by the vehicle's clock, so a flight in a fast simulator has its true length.
	Seconds float64 `json:"t"`
	geo.LatLon
	Height  geo.AboveHome `json:"relative_altitude_m"`
	AMSL    geo.AMSL      `json:"absolute_altitude_m"`
	Speed   geo.Speed     `json:"speed_m_s"`
	Heading *geo.Degrees  `json:"heading_deg"`
	Battery *float64      `json:"battery_percent"`
	Mode    string        `json:"mode"`
	Armed   bool          `json:"armed"`
	// Time is when the daemon heard it.
	Time time.Time `json:"-"`
}

// Flight is all that a replay shows.
type Flight struct {
	Summary
	Samples []Sample `json:"samples"`
	Events  []Event  `json:"events"`
	// Fences is empty for a flight that was recorded without.
	Fences []Fence `json:"fences"`

	end time.Time
}

// Store reads the flights of one state folder.
type Store struct {
	dir       string
	summaries sync.Map // of summarised, by id
}

type summarised struct {
	Summary
	size int64
}

// Open gives the flights of a state folder, which need have none.
func Open(stateDir string) *Store { return &Store{dir: stateDir} }

func (s *Store) path(id string) string { return layout.Flights.In(s.dir, id+extension) }

// IDs lists the flights, newest first.
func (s *Store) IDs() ([]string, error) {
	entries, err := os.ReadDir(layout.Flights.In(s.dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the flights: %w; check the state folder", err)
	}
	var ids, renamed []string
	for _, entry := range slices.Backward(entries) {
		switch id, isLog := strings.CutSuffix(entry.Name(), extension); {
		case !isLog || !entry.Type().IsRegular():
		case vehicleOf(id) == "":
			renamed = append(renamed, id)
		default:
			ids = append(ids, id)
		}
	}
	return append(ids, renamed...), nil
}

// Summarise describes a flight. A log that cannot be read is described by its problem.
func (s *Store) Summarise(ctx context.Context, id string) Summary {
	var size int64
	if info, err := os.Stat(s.path(id)); err == nil {
		size = info.Size()
	}
	if known, ok := s.summaries.Load(id); ok && known.(summarised).size == size {
		return known.(summarised).Summary
	}
	f, err := s.readLog(ctx, id)
	if err != nil {
		return Summary{ID: id, Vehicle: vehicleOf(id), Problems: []string{err.Error()}}
	}
	s.summaries.Store(id, summarised{f.Summary, size})
	return f.Summary
}

// Read gives a flight with its timeline. The id "last" stands for the newest.
func (s *Store) Read(ctx context.Context, id string) (*Flight, error) {
	ids, err := s.IDs()
	if err != nil {
		return nil, err
	}
	if id == "last" && len(ids) > 0 {
		id = ids[0]
	}
	if !slices.Contains(ids, id) {
		return nil, fmt.Errorf("there is no flight %.80q; mavgate flights lists them", id)
	}
	f, err := s.readLog(ctx, id)
	if err != nil {
		return nil, err
	}
	f.addTimeline(layout.Audit.In(s.dir))
	f.addFences(strings.TrimSuffix(s.path(id), extension))
	return f, nil
}

func (s *Store) readLog(ctx context.Context, id string) (*Flight, error) {
	file, err := os.Open(s.path(id))
	if err != nil {
		return nil, fmt.Errorf("cannot read the flight: %w; check the state folder", err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })() // which ends a long read
	f, err := readTrack(file, vehicleOf(id) != "")
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, fmt.Errorf("cannot read the flight %.80q: %w", id, err)
	}
	f.ID, f.Vehicle = id, vehicleOf(id)
	return f, nil
}

// vehicleOf reads the name that the recorder gave a log.
func vehicleOf(id string) string {
	stamp, vehicle, _ := strings.Cut(id, "-")
	if _, err := time.Parse(stampLayout, stamp); err != nil {
		return ""
	}
	return vehicle
}

// concerns allows for what the recorder does to a name: it replaces odd characters, and numbers the parts of a long log.
func (f *Flight) concerns(vehicle string) bool {
	rest, ok := strings.CutPrefix(f.Vehicle, strings.NewReplacer(".", "_", " ", "_").Replace(vehicle))
	part := len(rest) == len("_002") && strings.HasPrefix(rest, "_0")
	return vehicle == "" || f.Vehicle == "" || ok && (rest == "" || part)
}

func (f *Flight) addTimeline(auditDir string) {
	for r := range audit.From(auditDir, func(r audit.Entry) bool { return !r.Time.Before(f.Start) }) {
		if r.Time.After(f.end) {
			break
		}
		// The vehicle's texts are there already, from its own log.
		if e, ok := EventOf(r); ok && f.concerns(e.Vehicle) && e.Title != vehicleText && !f.add(e) {
			break
		}
	}
	slices.SortStableFunc(f.Events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	for i := range f.Events {
		if s, ok := f.sampleAt(f.Events[i].Time); ok {
			f.Events[i].Seconds = s.Seconds
		}
	}
}

func (f *Flight) add(e Event) (room bool) {
	if len(f.Events) < maxEvents {
		f.Events = append(f.Events, e)
		return true
	}
	if cut := fmt.Sprintf("only %d events are shown; mavgate audit show has them all", maxEvents); !slices.Contains(f.Problems, cut) {
		f.Problems = append(f.Problems, cut)
	}
	return false
}

// sampleAt is the last sample at or before a time, or else the first.
func (f *Flight) sampleAt(t time.Time) (Sample, bool) {
	if len(f.Samples) == 0 {
		return Sample{}, false
	}
	i, exact := slices.BinarySearchFunc(f.Samples, t, func(s Sample, t time.Time) int { return s.Time.Compare(t) })
	if !exact {
		i = max(i-1, 0)
	}
	return f.Samples[i], true
}
