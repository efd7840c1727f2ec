package missionfile

import (
	"errors"
	"fmt"
	"slices"

	"mavgate/internal/textfile"
)

// maxProperties bounds the work for each point of a feature.
const maxProperties = 256

// vertex is a position in GeoJSON or KML.
type vertex struct {
	line             int
	lon, lat, height string
	// frame is set where the geometry says what the height counts from.
	frame string
}

// feature is a point, a line or a bare command, with what the file says of it.
type feature struct {
	line       int
	properties []textfile.Property
	vertices   []vertex
}

// features gathers a mission from GeoJSON or KML: its points in the order written, or else its one line.
type features struct {
	*records
	points, lines []feature
}

// describe reports what the properties make of a feature. One with a command or a role is surely no zone.
func (r *features) describe(properties []textfile.Property) (claimed, skip bool) {
	for _, p := range properties {
		switch f := r.column(p.Name).field; {
		case p.Value == "":
		case f == fieldRole && bare(p.Value) == rolePath:
			return true, true
		case f == fieldRole, f == fieldCommand:
			claimed = true
		case f == fieldUnknown && (bare(p.Name) == "radius" || bare(p.Name) == "radiusm"):
			skip = true // a circle of the fence
		}
	}
	return claimed, skip && !claimed
}

func (r *features) keep(list *[]feature, f feature) error {
	if len(f.properties) > maxProperties {
		return fmt.Errorf("line %d: %w: a feature has at most %d properties; leave out what is not needed", f.line, textfile.ErrTooLarge, maxProperties)
	}
	if *list = append(*list, f); len(*list) > 2*MaxFileItems {
		return fmt.Errorf("%w: a file has at most %d items; split the mission", textfile.ErrTooLarge, MaxFileItems)
	}
	return nil
}

// finish reads the mission, and then the zones in what is left of doc.
func (r *features) finish(doc textfile.Document) error {
	if meant := func(f feature) bool { return !r.marks(f) }; !slices.ContainsFunc(r.points, meant) && !slices.ContainsFunc(r.lines, meant) {
		// Beside zones, they are no mission. The fence's reader notes them.
		if err := r.fences(doc); err != nil || len(r.Zones) > 0 {
			return err
		}
	}
	points, err := r.choose()
	if err != nil {
		return err
	}
	for _, f := range points {
		if err := r.feature(f); err != nil {
			return err
		}
	}
	if err := r.records.finish(); err != nil {
		return err
	}
	return r.fences(doc)
}

// marks reports whether a feature is a mere mark on a map, with no height, command or role.
func (r *features) marks(f feature) bool {
	return !slices.ContainsFunc(f.vertices, func(v vertex) bool { return v.height != "" && v.height != "0" }) &&
		!slices.ContainsFunc(f.properties, func(p textfile.Property) bool {
			return p.Value != "" && slices.Contains([]field{fieldHeight, fieldCommand, fieldRole}, r.column(p.Name).field)
		})
}

func (r *features) choose() ([]feature, error) {
	if len(r.lines) == 0 {
		return r.points, nil
	}
	line := r.lines[0]
	if len(r.lines) > 1 {
		return nil, textfile.AtLine(r.lines[1].line, fmt.Errorf("this is a second path, after that of line %d, so the way to fly is in doubt; keep one, or join them", line.line))
	}
	var others, waypoints []feature
	for _, f := range r.points {
		switch {
		case slices.ContainsFunc(f.properties, func(p textfile.Property) bool { return r.column(p.Name).field == fieldRole && p.Value != "" }):
			others = append(others, f)
		case len(f.vertices) > 0:
			waypoints = append(waypoints, f)
		default:
			return nil, textfile.AtLine(f.line, errors.New("a command has no place in the order of a path; give the waypoints as points"))
		}
	}
	same := func(f feature, v vertex) bool { return f.vertices[0].lat == v.lat && f.vertices[0].lon == v.lon }
	switch {
	case len(waypoints) == 0:
		return append(others, line), nil
	case slices.EqualFunc(waypoints, line.vertices, same):
		if waypoints[0].vertices[0].height == "" && line.vertices[0].height != "" {
			return append(others, line), nil
		}
		return r.points, nil
	}
	return nil, textfile.AtLine(waypoints[0].line, fmt.Errorf("the points from here and the path of line %d differ, and either could be the mission; remove one of them", line.line))
}

func (r *features) feature(f feature) error {
	base := record{line: f.line}
	for _, p := range f.properties {
		if c := r.column(p.Name); len(f.vertices) > 0 && (c.field == fieldLat || c.field == fieldLon) {
			continue // a copy made by the table that the file came from, which a move on the map leaves behind
		}
		if err := r.put(&base, p.Name, p.Value); err != nil {
			return textfile.AtLine(f.line, err)
		}
	}
	if len(f.vertices) == 0 {
		return textfile.AtLine(f.line, r.add(&base))
	}
	for _, v := range f.vertices {
		rec := base
		rec.line = v.line
		r.place(&rec, v)
		if err := r.add(&rec); err != nil {
			return textfile.AtLine(v.line, err)
		}
	}
	return nil
}

// place puts a geometry's position in a record. A height among the properties comes first, since
// map programs fill in the geometry's with that of the ground.
func (r *features) place(rec *record, v vertex) {
	rec.cells[fieldLat], rec.cells[fieldLon] = cell{r.column("latitude"), v.lat}, cell{r.column("longitude"), v.lon}
	if rec.has(fieldHeight) || v.height == "" {
		return
	}
	name := "height"
	if v.frame != "" {
		name += " " + v.frame
	}
	// KML has no word for a height above the launch point, so a frame beside relativeToGround corrects it.
	if v.frame == "agl" && rec.has(fieldFrame) {
		if frame, _, _ := rec.frame(); (Item{Frame: frame}).datum() == launch {
			name = "height"
		}
	}
	rec.cells[fieldHeight] = cell{r.column(name), v.height}
}
