package place

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

// The limits of a file of places.
const (
	MaxPlaces    = 10000
	maxFileBytes = 8 << 20
	maxOutline   = 1000
	maxLabels    = 32 // aliases, and categories, of one place
)

// Read reads the operator's file: GeoJSON, KML or CSV, told by its content.
func Read(path string) ([]Place, error) {
	data, err := textfile.ReadFile(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	places, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return places, nil
}

// Parse is Read for the file's bytes.
func Parse(data []byte) ([]Place, error) {
	doc, err := textfile.Open(data, maxFileBytes)
	var r reader
	switch {
	case err != nil:
	case doc.Format == textfile.GeoJSON:
		err = r.geoJSON(doc.JSON)
	case doc.Format == textfile.KML:
		err = r.kml(doc.XML)
	case doc.Format == textfile.Table:
		err = r.table(doc.Text)
	}
	if err == nil && len(r.places) == 0 {
		err = errors.New("it holds no named places; give GeoJSON, KML, or CSV with the columns name, latitude and longitude")
	}
	if err != nil {
		return nil, err
	}
	return r.places, nil
}

type reader struct{ places []Place }

// geometry is one point, a line or an area.
type geometry struct {
	points []geo.LatLon
	area   bool
}

// The names of properties and columns, folded.
var (
	nameKeys     = []string{"name", "title", "label", "place"}
	aliasKeys    = []string{"alias", "aliases", "alt name", "short name"}
	categoryKeys = []string{"category", "categories", "kind", "type", "amenity"}
)

// add makes one place of a feature. One of several parts would be a guess, so that is refused.
func (r *reader) add(properties []textfile.Property, parts []geometry) error {
	var p Place
	for _, property := range properties {
		switch key := fold(property.Name); {
		case slices.Contains(nameKeys, key) && (p.Name == "" || key == "name" && property.Value != ""):
			p.Name = fence.CleanName(property.Value)
		case slices.Contains(aliasKeys, key):
			p.Aliases = append(p.Aliases, list(property.Value)...)
		case slices.Contains(categoryKeys, key):
			p.Categories = append(p.Categories, list(property.Value)...)
		}
	}
	switch {
	case fold(p.Name) == "":
		return errors.New("a place has no name; give it one, or remove it")
	case len(r.places) == MaxPlaces:
		return fmt.Errorf("there are more than %d places; leave out those far from the flight", MaxPlaces)
	case len(p.Aliases) > maxLabels || len(p.Categories) > maxLabels:
		return fmt.Errorf("%q has more than %d aliases or categories; keep those that people use", p.Name, maxLabels)
	case len(parts) != 1:
		return fmt.Errorf("%q has %d geometries; give it one point, line or polygon", p.Name, len(parts))
	}
	if err := p.locate(parts[0]); err != nil {
		return fmt.Errorf("%q: %w", p.Name, err)
	}
	r.places = append(r.places, p)
	return nil
}

func list(text string) (items []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;|", r) }) {
		if item = fence.CleanName(item); item != "" && len(items) <= maxLabels {
			items = append(items, item)
		}
	}
	return items
}

func (p *Place) locate(g geometry) error {
	switch n := len(g.points); {
	case n == 0 || n > maxOutline:
		return fmt.Errorf("it has %d positions; give 1 to %d", n, maxOutline)
	case g.area:
		f, err := fence.New([]fence.Zone{{Vertices: g.points}})
		if err != nil {
			return errors.Unwrap(err)
		}
		p.Outline, p.Area = f.Zones()[0].Vertices, true
		p.At = inside(p.Outline)
	case n > 1:
		p.Outline, p.At = g.points, halfway(g.points)
	default:
		p.At = g.points[0]
	}
	return nil
}

// inside is the middle of the widest stretch of an area at its middle latitude. A centroid can lie in a bay.
func inside(outline []geo.LatLon) geo.LatLon {
	east, north := make([]geo.Meters, len(outline)), make([]geo.Meters, len(outline))
	for i, at := range outline {
		east[i], north[i] = outline[0].To(at)
	}
	middle := (slices.Min(north) + slices.Max(north)) / 2
	var edges []geo.Meters
	for i := range outline {
		if j := (i + 1) % len(outline); (north[i] > middle) != (north[j] > middle) {
			edges = append(edges, east[i]+(east[j]-east[i])*(middle-north[i])/(north[j]-north[i]))
		}
	}
	slices.Sort(edges)
	var widest, at geo.Meters
	for pair := range slices.Chunk(edges, 2) {
		if width := pair[1] - pair[0]; width > widest {
			widest, at = width, pair[0]+width/2
		}
	}
	return outline[0].Offset(at, middle)
}

func halfway(line []geo.LatLon) geo.LatLon {
	var left geo.Meters
	for i, at := range line[1:] {
		left += line[i].Distance(at) / 2
	}
	for i, at := range line[1:] {
		if length := line[i].Distance(at); left >= length {
			left -= length
		} else {
			return line[i].Along(line[i].Bearing(at), left, 0)
		}
	}
	return line[0]
}
