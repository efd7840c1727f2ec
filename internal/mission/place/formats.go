package place

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/fence/fencefile"
	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

func (r *reader) geoJSON(v *textfile.Value) error {
	if err := fencefile.CheckCRS(v); err != nil {
		return err
	}
	switch fold(v.Get("type").String()) {
	case "featurecollection":
		return v.Each("features", r.geoJSON)
	case "feature":
		var properties []textfile.Property
		for _, p := range v.Get("properties").Items() {
			properties = append(properties, textfile.Property{Name: p.Key, Value: p.String()})
		}
		parts, err := jsonParts(v.Get("geometry"))
		if err != nil {
			return err
		}
		return textfile.AtLine(v.Line, r.add(properties, parts))
	}
	return v.Errorf("only a Feature has a name; give one, or a FeatureCollection")
}

func jsonParts(v *textfile.Value) (parts []geometry, err error) {
	kind, multi := strings.CutPrefix(fold(v.Get("type").String()), "multi")
	members := []*textfile.Value{v.Get("coordinates")}
	if multi {
		members = members[0].Items()
	}
	for _, m := range members {
		positions := m.Items()
		switch {
		case len(positions) == 0:
			continue
		case kind == "point":
			positions = []*textfile.Value{m}
		case kind == "polygon":
			positions = positions[0].Items() // without its holes
		case kind != "linestring":
			return nil, v.Errorf("the geometry %s is not a Point, LineString or Polygon; give one of those", textfile.Quote(kind))
		}
		g := geometry{area: kind == "polygon"}
		for _, p := range positions {
			if len(p.Items()) < 2 {
				return nil, p.Errorf("a position needs a longitude and a latitude")
			}
			at, err := fencefile.Position(p.Members[1].Text, p.Members[0].Text)
			if err != nil {
				return nil, textfile.AtLine(p.Line, err)
			}
			g.points = append(g.points, at)
		}
		parts = append(parts, g)
	}
	return parts, nil
}

func (r *reader) kml(root *textfile.Element) error {
	for _, mark := range root.Find("placemark") {
		var parts []geometry
		for _, tag := range []string{"point", "linestring", "outerboundaryis"} {
			for _, e := range mark.Find(tag) {
				g := geometry{area: tag == "outerboundaryis"}
				err := e.Coordinates(func(_ int, lon, lat, _ string) error {
					at, err := fencefile.Position(lat, lon)
					g.points = append(g.points, at)
					return err
				})
				if err != nil {
					return err
				}
				parts = append(parts, g)
			}
		}
		if err := r.add(mark.Properties(), parts); err != nil {
			return textfile.AtLine(mark.Line, err)
		}
	}
	return nil
}

var (
	latitudeKeys  = []string{"latitude", "lat", "latitude deg"}
	longitudeKeys = []string{"longitude", "lon", "lng", "long", "longitude deg"}
)

// table needs a header, since nothing else tells a latitude from a longitude.
func (r *reader) table(text string) error {
	var header []string
	var lat, lon int
	var commas bool
	for row := range textfile.Rows(text) {
		column := func(keys []string) int {
			return slices.IndexFunc(row.Fields, func(f string) bool { return slices.Contains(keys, fold(f)) })
		}
		var err error
		switch {
		case len(row.Fields) == 0:
		case commas && strings.Contains(row.Text, ";"): // between aliases, where Rows takes it for the separator
			err = r.row(header, commaFields(row.Text), lat, lon)
		case header != nil:
			err = r.row(header, row.Fields, lat, lon)
		case column(latitudeKeys) >= 0 && column(longitudeKeys) >= 0:
			header, lat, lon = row.Fields, column(latitudeKeys), column(longitudeKeys)
			commas = strings.Contains(row.Text, ",") && !strings.ContainsAny(row.Text, ";\t")
		case row.HoldsPosition():
			err = errors.New("no header says what the columns are; add one, such as: name,latitude,longitude")
		}
		if err != nil {
			return textfile.AtLine(row.Line, err)
		}
	}
	return nil
}

func commaFields(line string) []string {
	reader := csv.NewReader(strings.NewReader(strings.TrimRight(line, ", ")))
	reader.LazyQuotes, reader.TrimLeadingSpace = true, true
	fields, _ := reader.Read() // too few fields are refused
	return fields
}

func (r *reader) row(header, fields []string, lat, lon int) error {
	if len(fields) > len(header) || len(fields) <= max(lat, lon) {
		return fmt.Errorf("it has %d fields and the header has %d; put quotation marks round text that holds a separator", len(fields), len(header))
	}
	at, err := fencefile.Position(fields[lat], fields[lon])
	if err != nil {
		return err
	}
	properties := make([]textfile.Property, len(fields))
	for i, f := range fields {
		properties[i] = textfile.Property{Name: header[i], Value: f}
	}
	return r.add(properties, []geometry{{points: []geo.LatLon{at}}})
}
