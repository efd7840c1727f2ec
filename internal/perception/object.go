package perception

import (
	"mavgate/internal/geo"
	"mavgate/internal/perception/world"
	"mavgate/internal/state"
)

// Object is a thing as callers are told of it. Its place is that of its centre, and is null for a detection that has none.
type Object struct {
	ID         string       `json:"id,omitempty"`
	Label      string       `json:"label"`
	Confidence float64      `json:"confidence"`
	Status     world.Status `json:"status"`
	DepthValid bool         `json:"depth_valid"`
	Offset
	Lat   *geo.Degrees `json:"latitude_deg"`
	Lon   *geo.Degrees `json:"longitude_deg"`
	Error *geo.Meters  `json:"error_m"`
	// Without depth, the size is the usual one of its class, or a guess from its box.
	Length geo.Meters `json:"length_m,omitempty"`
	Width  geo.Meters `json:"width_m,omitempty"`
	Height geo.Meters `json:"height_m,omitempty"`
	// Age is the vehicle's time since the latest sighting that bore out its place, and SeenFrom where the camera was.
	Age       float64 `json:"age_s"`
	Sightings int     `json:"sightings,omitempty"`
	SeenFrom  *Offset `json:"seen_from,omitempty"`
	// Problem says why the place is missing, or poor.
	Problem string `json:"problem,omitempty"`
}

// Offset is a place from the launch point.
type Offset struct {
	East  *geo.Meters    `json:"east_m"`
	North *geo.Meters    `json:"north_m"`
	Up    *geo.AboveHome `json:"up_m"`
}

// OffsetOf measures a point from the latest launch point, as goto_offset does.
func OffsetOf(p state.Point, s *state.Snapshot) Offset {
	o := Offset{Up: new(geo.Round(p.Height, 1))}
	if s.Home.Known() {
		east, north := s.Home.Value.At.To(p.LatLon)
		o.East, o.North = new(geo.Round(east, 2)), new(geo.Round(north, 2))
	}
	return o
}

// Known lists a world's objects as they stand at the moment of a snapshot.
func Known(w *world.World, s *state.Snapshot) []Object {
	objects := make([]Object, len(w.Objects))
	for i := range w.Objects {
		objects[i] = describe(&w.Objects[i], s)
	}
	return objects
}

const cutShort = "the picture's edge cuts it, so its centre is a guess"

func describe(o *world.Object, s *state.Snapshot) Object {
	d := Object{ID: o.ID, Label: o.Label, Confidence: geo.Round(o.Confidence, 2), Status: o.Status(s.Clock), DepthValid: o.Measured,
		Offset: OffsetOf(o.Point, s), Lat: new(geo.Round(o.Lat, 7)), Lon: new(geo.Round(o.Lon, 7)), Error: new(geo.Round(o.Error, 1)),
		Length: geo.Round(o.Length, 1), Width: geo.Round(o.Width, 1), Height: geo.Round(2*o.Top.Over(o.Height), 1),
		Age: geo.Round(max(s.Clock-o.Last, 0).Seconds(), 1), Sightings: o.Sightings, SeenFrom: new(OffsetOf(o.From, s))}
	if o.Cut {
		d.Problem = cutShort
	}
	return d
}

// as words an object as one picture showed it. The place stays that of all its sightings together.
func (o Object) as(s world.Sighting) Object {
	o.Label, o.Confidence, o.DepthValid, o.Sightings, o.SeenFrom = s.Label, geo.Round(s.Confidence, 2), s.Measured, 0, nil
	return o
}
