package console

import (
	"time"

	"mavgate/internal/fence"
	"mavgate/internal/flights"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/layout"
	"mavgate/internal/state"
)

// timelineLength is how many records a page gets at most, when it opens or has fallen behind.
const timelineLength = 300

// Source is what the page shows. It is asked several times a second, and must wait for no vehicle and no network.
type Source interface {
	Vehicles() []Vehicle
	Shapes(vehicle string) (Shapes, error)
	// Timeline gives the events after a cursor, of which the first is 0, and the next cursor.
	Timeline(after uint64) (events []flights.Event, cursor uint64)
}

// Shapes is what is drawn for a vehicle, and seldom changes.
type Shapes struct {
	// Anchor is the centre of the radius, or nil before there is a position.
	Anchor      *geo.LatLon   `json:"anchor"`
	Radius      geo.Meters    `json:"radius_m"`
	MaxAltitude geo.AboveHome `json:"max_altitude_m"`
	MaxSpeed    geo.Speed     `json:"max_speed_m_s"`
	// ReturnBattery and LandBattery are where the monitor acts, in percent.
	ReturnBattery float64 `json:"return_battery"`
	LandBattery   float64 `json:"land_battery"`
	// Operator is set when launches wait for the operator.
	Operator bool         `json:"operator_approval"`
	Zones    []SourceZone `json:"zones"`
	// Route is that of a mission that can still be flown, or nil.
	Route *state.Route `json:"route"`
}

// SourceZone is a zone, and where it comes from: "settings", "envelope" or "drawn".
type SourceZone struct {
	Zone
	Source string `json:"source"`
}

// Local is the Source of a daemon's own gate.
type Local struct{ Gate *gate.Gate }

// Vehicles implements [Source].
func (l Local) Vehicles() []Vehicle {
	views := l.Gate.Views()
	vehicles := make([]Vehicle, len(views))
	for i, view := range views {
		vehicles[i] = Describe(view)
	}
	return vehicles
}

// Shapes implements [Source].
func (l Local) Shapes(vehicle string) (Shapes, error) {
	view, err := l.Gate.View(vehicle)
	if err != nil {
		return Shapes{}, err
	}
	s, limits := view.Snapshot(), view.Limits()
	shapes := Shapes{Anchor: s.Anchor, Radius: limits.Radius, MaxAltitude: limits.MaxAltitude, MaxSpeed: limits.MaxSpeed,
		ReturnBattery: limits.ReturnBattery, LandBattery: limits.LandBattery, Operator: limits.Operator, Zones: []SourceZone{}}
	add := func(source string, zones []fence.Zone) {
		for _, z := range zones {
			shapes.Zones = append(shapes.Zones, SourceZone{Zone(z), source})
		}
	}
	settings, envelope, drawing := view.Zones()
	add("settings", settings)
	add("envelope", envelope)
	add("drawn", drawing)
	if s.Mission.Open() {
		shapes.Route = s.Mission.Route
	}
	return shapes, nil
}

// Timeline implements [Source]. It reads the audit log's files, so no page ever holds the log's lock.
func (l Local) Timeline(after uint64) ([]flights.Event, uint64) {
	return flights.Latest(layout.Audit.In(l.Gate.StateDir()), after, timelineLength)
}

// Reading is a reported value with its age. A value that was never reported is a nil *Reading.
type Reading[T any] struct {
	Value T       `json:"value"`
	Age   float64 `json:"age_s"`
	Stale bool    `json:"stale"`
}

func reading[T, V any](r state.Reading[T], now time.Time, convert func(T) V) *Reading[V] {
	if !r.Known() {
		return nil
	}
	return (&Reading[V]{Value: convert(r.Value)}).aged(now.Sub(r.At))
}

func (r *Reading[T]) aged(by time.Duration) *Reading[T] {
	if r == nil {
		return nil
	}
	age := r.Age + by.Round(time.Millisecond).Seconds()
	return &Reading[T]{Value: r.Value, Age: age, Stale: r.Stale || age > state.StaleAfter.Seconds()}
}
