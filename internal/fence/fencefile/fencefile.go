// Package fencefile reads fences from GeoJSON, KML, KMZ, QGroundControl plans,
// waypoint files and lists of points. It returns zones as they are written;
// fence.New judges their geometry. docs/fence-files.md has the conventions.
package fencefile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

// MaxSize is the largest file in bytes, and the largest KML inside a KMZ.
const MaxSize = 8 << 20

const maxNotes = 30

// ErrNoFence is the cause when a file is readable and holds no zone.
var ErrNoFence = errors.New("it holds no fence")

// File is what a fence file holds.
type File struct {
	Zones       []fence.Zone
	ReturnPoint *geo.LatLon
	// Notes says what else is in the file, and is not enforced. Each is one printable line.
	Notes []string
}

// Read reads the fence file at path.
func Read(path string) (File, error) {
	data, err := textfile.ReadFile(path, MaxSize)
	if err != nil {
		return File{}, fmt.Errorf("fence file: %w", err)
	}
	return Parse(path, data)
}

// Parse tells the format of data by its content. The file's name appears in
// errors, and may mark its zones as keep-out.
func Parse(name string, data []byte) (File, error) {
	var file File
	doc, err := textfile.Open(data, MaxSize)
	if err == nil {
		file, err = FromDocument(name, doc)
	}
	if err != nil {
		return File{}, fmt.Errorf("fence file %q: %w", name, err)
	}
	return file, nil
}

// FromDocument is Parse for a file that is already open. Its errors do not name the file.
func FromDocument(name string, doc textfile.Document) (File, error) {
	r := reader{name: filepath.Base(name)}
	err := r.parse(doc)
	if err == nil {
		err = r.finish()
	}
	if err != nil {
		return File{}, err
	}
	return r.file, nil
}

// reader collects what the parser of each format finds.
type reader struct {
	name     string
	file     File
	drafts   []draft
	vertices int
}

// draft is a zone whose side is settled once the whole file is read.
type draft struct {
	fence.Zone
	holes [][]geo.LatLon
	mark  mark
}

func (r *reader) parse(doc textfile.Document) error {
	switch doc.Format {
	case textfile.Empty:
		r.note("it is empty")
		return nil
	case textfile.Plan:
		return r.plan(doc.JSON)
	case textfile.GeoJSON:
		return r.geoJSON(doc.JSON, feature{})
	case textfile.KML:
		return r.kml(doc.XML)
	case textfile.WPL:
		return r.wpl(doc.Text, doc.Header)
	default:
		return r.list(doc.Text)
	}
}

func (r *reader) add(d draft) error {
	d.Vertices = opened(d.Vertices)
	r.vertices += len(d.Vertices)
	for i, hole := range d.holes {
		d.holes[i] = opened(hole)
		r.vertices += len(d.holes[i])
	}
	if d.Name = fence.CleanName(d.Name); d.Name == "" {
		d.Name = fmt.Sprintf("zone %d", len(r.drafts)+1)
	}
	r.drafts = append(r.drafts, d)
	if len(r.drafts) > fence.MaxZones || r.vertices > fence.MaxVertices {
		return errTooMuch
	}
	return nil
}

var errTooMuch = fmt.Errorf("%w: a fence has at most %d zones and %d vertices; simplify it, or leave out distant zones",
	textfile.ErrTooLarge, fence.MaxZones, fence.MaxVertices)

// opened drops the repeat that closes a ring.
func opened(ring []geo.LatLon) []geo.LatLon {
	if n := len(ring); n > 1 && ring[0] == ring[n-1] {
		return ring[:n-1]
	}
	return ring
}

// note records something that is not enforced. Text from the file must be quoted.
func (r *reader) note(format string, args ...any) {
	switch note := fmt.Sprintf(format, args...); {
	case slices.Contains(r.file.Notes, note):
	case len(r.file.Notes) < maxNotes:
		r.file.Notes = append(r.file.Notes, note)
	case len(r.file.Notes) == maxNotes:
		r.file.Notes = append(r.file.Notes, "more that is not enforced is not listed")
	}
}

func (r *reader) finish() error {
	if len(r.drafts) == 0 {
		found := ""
		if notes := r.file.Notes; len(notes) > 0 {
			found = " (" + strings.Join(notes[:min(len(notes), 3)], "; ") + ")"
		}
		return fmt.Errorf("%w%s; draw a polygon or a circle and save it again", ErrNoFence, found)
	}
	fallback := markOfName(strings.TrimSuffix(r.name, filepath.Ext(r.name)))
	if fallback.side == keepOut && slices.ContainsFunc(r.drafts, func(d draft) bool { return d.mark.side == keepOut }) {
		fallback.side = doubtful // the name may speak only of the zones that are marked
	}
	for _, d := range r.drafts {
		m := d.mark.or(fallback)
		if m.side == doubtful {
			return fmt.Errorf("%s could be keep-in or keep-out, because of %s; "+
				"give it the property keep_out, true or false, or put just one of keep-in and keep-out in its name", textfile.Quote(d.Name), m.source)
		}
		d.KeepIn = m.side != keepOut
		r.file.Zones = append(r.file.Zones, d.Zone)
		r.addHoles(d)
	}
	return nil
}

func (r *reader) addHoles(d draft) {
	for i, hole := range d.holes {
		if !d.KeepIn {
			r.note("the holes in %s are kept out of, like the rest of it", textfile.Quote(d.Name))
			return
		}
		r.file.Zones = append(r.file.Zones, fence.Zone{Name: fence.CleanName(fmt.Sprintf("hole %d in %s", i+1, d.Name)), Vertices: hole})
	}
}

// Position reads a latitude and a longitude in decimal degrees.
func Position(lat, lon string) (geo.LatLon, error) {
	var degrees [2]geo.Degrees
	for i, field := range []string{lat, lon} {
		v, err := textfile.Number(strings.TrimSuffix(field, "°"))
		if err != nil {
			return geo.LatLon{}, fmt.Errorf("%w; give decimal degrees, negative for south and west", err)
		}
		degrees[i] = geo.Degrees(v)
	}
	p, remedy := geo.LatLon{Lat: degrees[0], Lon: degrees[1]}, "give WGS 84 degrees, within ±90 and ±180"
	if p.Valid() {
		return p, nil
	}
	if p.Swapped().Valid() {
		remedy = "they look swapped, so exchange them"
	}
	return p, fmt.Errorf("latitude %.10g and longitude %.10g are off the globe; %s", p.Lat, p.Lon, remedy)
}

// radius reads a length in metres.
func radius(field string) (geo.Meters, error) {
	if thousands.MatchString(field) {
		return 0, fmt.Errorf("the comma in the radius %s could mark thousands or decimals; write it without one", textfile.Quote(field))
	}
	v, err := textfile.Number(field)
	if err != nil || v <= 0 {
		return 0, fmt.Errorf("the radius %s is not a number above 0; give metres, with no unit", textfile.Quote(field))
	}
	return geo.Meters(v), nil
}
