package missionfile

import (
	"fmt"
	"slices"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/spell"
	"mavgate/internal/state"
)

// Ground is where a file is to be flown.
type Ground struct {
	// Here is the vehicle's position.
	Here state.Point
	// Launch is what a route's heights count from.
	Launch state.Place
	// Elevation gives the height of the ground at each place. It is called at most once, and may be nil.
	Elevation func([]geo.LatLon) ([]geo.AMSL, error)
}

const (
	// maxSteps bounds loops that make no waypoint.
	maxSteps = 20 * state.MaxItems
	// elsewhere is how far a file's home may lie from the launch point without a note.
	elsewhere geo.Meters = 100
)

// Route turns f into what mavgate flies. The notes say where that differs from the file. An error
// is a *fault.Fault that names the item. The operator's limits are left to the gate.
func (f File) Route(g Ground) (route state.Route, notes []string, err error) {
	b := f.build(g)
	if len(b.problems) > 0 {
		return route, nil, b.problems[0]
	}
	route.Ending = b.ending
	for _, s := range b.stops {
		if !geo.Finite(s.Height) {
			return state.Route{}, nil, fault.New(RuleUnflyable, "wait for the vehicle to have a position, or give heights above the launch point",
				"%s counts from sea level, and the launch point's height is unknown", b.label(s.source))
		}
		route.Waypoints = append(route.Waypoints, s.Waypoint)
	}
	return route, b.notes, nil
}

// stop is a waypoint in the making.
type stop struct {
	state.Waypoint
	source int // the index of its item
	// follows is set while Height is above the ground below, and not yet above the launch point.
	follows bool
}

// builder runs through the items as an autopilot would. It carries on after a refusal, so that Check can list them all.
type builder struct {
	File
	notes
	ground   Ground
	at       int // the index of the item in hand
	stops    []stop
	ending   state.Ending
	problems []*fault.Fault
	refused  map[int]bool
	remarks  []*remark

	next   state.Waypoint // what waits for the next waypoint
	speed  geo.Speed      // the latest, or 0
	aim    func(from, to geo.LatLon) *geo.Degrees
	firing bool // the camera, at a spacing
}

func (f File) build(g Ground) *builder {
	b := &builder{File: f, notes: slices.Clone(f.Notes), ground: g, ending: state.EndHold, refused: map[int]bool{}}
	b.stops = make([]stop, 0, min(len(f.Items), state.MaxItems))
	b.walk()
	b.turnInPlace()
	if len(b.stops) == 0 && len(b.problems) == 0 {
		b.problems = append(b.problems, fault.New(RuleUnflyable, "give a file with at least one waypoint", "the file has no waypoint to fly to"))
	}
	b.followTerrain()
	for _, r := range b.remarks {
		b.note("%s", r.String(b))
	}
	if len(f.Zones) > 0 {
		b.note("the file's fence (%s) is not applied; the operator can apply it with --geofence", spell.Count(len(f.Zones), "zone"))
	}
	if len(f.Rally) > 0 {
		b.note("the file's rally points (%d) are not applied; a return goes to the launch point", len(f.Rally))
	}
	if f.Home != nil && f.Home.At.Distance(g.Launch.At) > elsewhere {
		b.note("the mission was planned from a home %.0f m from the launch point; its heights count from the launch point", f.Home.At.Distance(g.Launch.At))
	}
	return b
}

func (b *builder) label(i int) string { return b.Items[i].label(i + 1) }

// refuse records why the item in hand cannot be flown.
func (b *builder) refuse(remedy, cause string, args ...any) {
	if !b.refused[b.at] {
		b.refused[b.at] = true
		b.problems = append(b.problems, fault.New(RuleUnflyable, remedy, "%s %s", b.label(b.at), fmt.Sprintf(cause, args...)))
	}
}

// remark is one note for all the items that it is true of.
type remark struct {
	text  string
	first int
	items map[int]bool
}

func (b *builder) remark(text string) {
	i := slices.IndexFunc(b.remarks, func(r *remark) bool { return r.text == text })
	if i < 0 {
		i, b.remarks = len(b.remarks), append(b.remarks, &remark{text: text, first: b.at, items: map[int]bool{}})
	}
	b.remarks[i].items[b.at] = true
}

func (r *remark) String(b *builder) string {
	if len(r.items) == 1 {
		return b.label(r.first) + ": " + r.text
	}
	return fmt.Sprintf("%s and %d more: %s", b.label(r.first), len(r.items)-1, r.text)
}
