// Package pattern turns the description of a shape into waypoints that keep clear of keep-out zones. It does no I/O.
package pattern

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/mission/place"
	"mavgate/internal/state"
)

// The rule ids of this package's failures, beside those of bad arguments and places.
const (
	OutOfRange = "shape.range"
	TooLong    = "mission.size"
	Blocked    = "geofence.keep_out"
)

// NotFlown is in the note on a pattern of which a zone cuts a part out.
const NotFlown = "NOT flown"

// Bounds on a Spec.
const (
	MaxPoints = 1000
	maxLaps   = 1000
	maxSides  = 100

	shortest       geo.Meters = 1
	smallestRadius geo.Meters = 2
	// longest keeps a pattern where a flat map holds.
	longest geo.Meters = 20e3
)

// Spec is a pattern as a caller describes it.
type Spec struct {
	Shape            string         `json:"shape" enum:"square,rectangle,triangle,polygon,circle,orbit,figure_eight,spiral,expanding_square,corridor,survey"`
	Center           *place.Ref     `json:"center,omitempty"`
	Length           *geo.Meters    `json:"length_m,omitempty" jsonschema:"of a side"`
	Width            *geo.Meters    `json:"width_m,omitempty"`
	Radius           *geo.Meters    `json:"radius_m,omitempty"`
	Sides            *int           `json:"sides,omitempty"`
	Height           *geo.AboveHome `json:"relative_altitude_m,omitempty"`
	Speed            *geo.Speed     `json:"speed_m_s,omitempty"`
	Heading          *geo.Degrees   `json:"heading_deg,omitempty" jsonschema:"of the first leg"`
	Counterclockwise bool           `json:"counterclockwise,omitempty"`
	Laps             *int           `json:"laps,omitempty"`
	Points           []place.Ref    `json:"points,omitempty"`
	Spacing          *geo.Meters    `json:"spacing_m,omitempty"`
	FieldOfView      *geo.Degrees   `json:"fov_deg,omitempty"`
	SideOverlap      *float64       `json:"side_overlap_percent,omitempty"`
	FrontOverlap     *float64       `json:"front_overlap_percent,omitempty"`
}

// Help is for the description of a tool that takes a Spec.
const Help = "square, triangle: length_m. rectangle: also width_m. polygon: sides, length_m. circle, figure_eight, orbit (faces center): radius_m. " +
	"With no center these start and end here. spiral: radius_m; expanding_square: length_m; survey: points round the area; corridor: points, width_m. " +
	"These four need spacing_m, or the camera's fov_deg to take overlapping photos."

// Frame is the situation that a pattern is laid out in.
type Frame struct {
	Here    state.Point
	Flying  bool
	Heading geo.Degrees
	Launch  geo.LatLon
	// Fence is all that limits the flight, the radius too, so that a detour stays within it. It may be nil.
	Fence  *fence.Fence
	Margin geo.Meters
	Places *place.Finder
}

// shape is a kind of pattern. Beside those that it needs and may take, every shape takes a height and a speed.
type shape struct {
	needs, takes string
	draw         func(*drawing) error
}

const (
	loopArguments  = "center heading_deg counterclockwise laps"
	sweepArguments = "spacing_m fov_deg side_overlap_percent front_overlap_percent"
)

var shapes = map[string]shape{
	"square":           {"length_m", loopArguments, drawRectangle},
	"rectangle":        {"length_m width_m", loopArguments, drawRectangle},
	"triangle":         {"", "length_m radius_m " + loopArguments, drawPolygon},
	"polygon":          {"sides", "length_m radius_m " + loopArguments, drawPolygon},
	"circle":           {"radius_m", loopArguments, drawCircle},
	"orbit":            {"radius_m", loopArguments, drawOrbit},
	"figure_eight":     {"radius_m", loopArguments, drawEight},
	"spiral":           {"radius_m", "center heading_deg counterclockwise " + sweepArguments, drawSpiral},
	"expanding_square": {"length_m", "center heading_deg counterclockwise " + sweepArguments, drawExpandingSquare},
	"corridor":         {"points", "width_m " + sweepArguments, drawCorridor},
	"survey":           {"", "points center length_m width_m heading_deg " + sweepArguments, drawSurvey},
}

// given names the arguments that are set, but for the shape.
func (s Spec) given() (names []string) {
	for field, value := range reflect.ValueOf(s).Fields() {
		empty := value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !empty && name != "shape" {
			names = append(names, name)
		}
	}
	return names
}

// check refuses an argument that the shape would ignore, since the caller meant something by it.
func (s Spec) check() error {
	kind, ok := shapes[s.Shape]
	if !ok {
		return bad("the shapes are: "+strings.Join(slices.Sorted(maps.Keys(shapes)), ", "), "there is no shape %.40q", s.Shape)
	}
	given, known := s.given(), strings.Fields(kind.needs+" "+kind.takes+" relative_altitude_m speed_m_s")
	for _, name := range given {
		if !slices.Contains(known, name) {
			return bad("leave it out; this shape takes: "+strings.Join(known, ", "), "the shape %s does not use %s", s.Shape, name)
		}
	}
	for name := range strings.FieldsSeq(kind.needs) {
		if !slices.Contains(given, name) {
			return bad("add "+name, "the shape %s needs %s", s.Shape, name)
		}
	}
	return s.checkRanges()
}

func (s Spec) checkRanges() error {
	points := len(s.Points)
	for _, err := range []error{
		within("length_m", s.Length, shortest, longest), within("width_m", s.Width, shortest, longest),
		within("radius_m", s.Radius, smallestRadius, longest/2), within("spacing_m", s.Spacing, shortest, longest),
		within("sides", s.Sides, 3, maxSides), within("laps", s.Laps, 1, maxLaps), within("the number of points", &points, 0, MaxPoints),
		within("heading_deg", s.Heading, -360, 360), within("fov_deg", s.FieldOfView, 5, 160),
		overlap("side_overlap_percent", s.SideOverlap), overlap("front_overlap_percent", s.FrontOverlap),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func within[T ~int | ~float64](name string, v *T, lo, hi T) error {
	if v == nil || *v >= lo && *v <= hi {
		return nil
	}
	return fault.New(OutOfRange, fmt.Sprintf("give %v to %v", lo, hi), "%s is %v", name, *v)
}

func overlap(name string, percent *float64) error {
	if percent != nil && *percent > 0 && *percent < 1 {
		return fault.New(OutOfRange, "give a percentage, such as 70", "%s is %g, which looks like a fraction", name, *percent)
	}
	return within(name, percent, 0, 95)
}

func bad(remedy, cause string, args ...any) error {
	return fault.New(fault.BadArguments, remedy, cause, args...)
}

// or is *v, or else the default.
func or[T any](v *T, otherwise T) T {
	if v == nil {
		return otherwise
	}
	return *v
}
