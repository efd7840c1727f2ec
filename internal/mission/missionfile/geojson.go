package missionfile

import (
	"encoding/json"
	"slices"
	"strings"

	"mavgate/internal/fence"
	"mavgate/internal/fence/fencefile"
	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

func (r *reader) geoJSON(doc textfile.Document) error {
	found := features{records: r.records()}
	claimed, err := found.geoJSON(doc.JSON, nil)
	if err != nil {
		return err
	}
	if claimed {
		doc = textfile.Document{}
	}
	return found.finish(doc)
}

// geoJSON reads any GeoJSON object, and takes out of it the features that are surely no zones.
func (r *features) geoJSON(v *textfile.Value, properties []textfile.Property) (claimed bool, err error) {
	if err := fencefile.CheckCRS(v); err != nil {
		return false, err
	}
	switch kind := bare(v.Get("type").String()); kind {
	case "featurecollection", "geometrycollection":
		list := v.Get("features")
		if kind == "geometrycollection" {
			list = v.Get("geometries")
		}
		if list != nil {
			list.Members = slices.DeleteFunc(list.Members, func(m *textfile.Value) (claimed bool) {
				if err == nil {
					claimed, err = r.geoJSON(m, properties)
				}
				return claimed
			})
		}
		return false, err
	case "feature":
		return r.jsonFeature(v)
	case "point", "multipoint", "linestring", "multilinestring":
		coordinates, err := v.List("coordinates")
		if err != nil {
			return false, err
		}
		parts := []*textfile.Value{coordinates}
		if strings.HasPrefix(kind, "multi") {
			parts = coordinates.Members
		}
		for _, part := range parts {
			if err := r.jsonShape(part, strings.HasSuffix(kind, "point"), properties); err != nil {
				return false, err
			}
		}
	case "polygon", "multipolygon": // the fence's reader takes them
	default:
		return false, v.Errorf("the type %s is not one of GeoJSON's; give a LineString, a Feature, a FeatureCollection or a QGroundControl plan", textfile.Quote(v.Get("type").String()))
	}
	return false, nil
}

func (r *features) jsonFeature(v *textfile.Value) (bool, error) {
	members := v.Get("properties").Items()
	properties := make([]textfile.Property, len(members))
	for i, m := range members {
		properties[i] = textfile.Property{Name: m.Key, Value: m.String()}
	}
	claimed, skip := r.describe(properties)
	geometry := v.Get("geometry")
	switch {
	case skip:
		return claimed, nil
	case geometry == nil && r.marks(feature{properties: properties}):
		return false, nil
	case geometry == nil:
		return true, r.keep(&r.points, feature{line: v.Line, properties: properties})
	}
	_, err := r.geoJSON(geometry, properties)
	kind := bare(geometry.Get("type").String())
	return claimed && (strings.HasSuffix(kind, "point") || strings.HasSuffix(kind, "linestring")), err
}

func (r *features) jsonShape(v *textfile.Value, point bool, properties []textfile.Property) error {
	positions, list := v.Members, &r.lines
	if point {
		positions, list = []*textfile.Value{v}, &r.points
	}
	if len(positions) == 0 {
		return v.Errorf("a line has no positions; draw it again or remove it")
	}
	f := feature{line: v.Line, properties: properties, vertices: make([]vertex, len(positions))}
	for i, p := range positions {
		m := p.Members
		if p.Kind != textfile.Array || len(m) < 2 || len(m) > 3 || m[0].Text == "" || m[1].Text == "" {
			return p.Errorf("%s is not a position; give a list of longitude, latitude and height", textfile.Quote(p.String()))
		}
		if f.vertices[i] = (vertex{line: p.Line, lon: m[0].Text, lat: m[1].Text}); len(m) == 3 {
			f.vertices[i].height = m[2].String()
		}
	}
	return r.keep(list, f)
}

// geoJSON keeps heights among the properties, since a third coordinate would count from the ellipsoid.
func (w *writer) geoJSON() {
	var list []any
	add := func(properties object, kind string, coordinates any) {
		f := object{"type": "Feature", "properties": properties, "geometry": nil}
		if kind != "" {
			f["geometry"] = object{"type": kind, "coordinates": coordinates}
		}
		list = append(list, f)
	}
	pair := func(p geo.LatLon) []geo.Degrees { return []geo.Degrees{p.Lon, p.Lat} }
	number := 0
	for _, e := range w.entries() {
		number += bit(e.role == "")
		properties := object{"name": e.title(number)}
		for _, p := range e.properties() {
			if properties[p.Name] = p.Value; json.Valid([]byte(p.Value)) {
				properties[p.Name] = json.Number(p.Value)
			}
		}
		if e.Located() {
			add(properties, "Point", pair(e.At()))
		} else {
			add(properties, "", nil)
		}
	}
	var line []any
	for _, it := range w.path() {
		line = append(line, pair(it.At()))
	}
	if len(line) > 1 {
		add(object{"role": rolePath}, "LineString", line)
	}
	for _, z := range w.Zones {
		properties := object{"name": w.zoneName(z), "keep_out": !z.KeepIn}
		if z.IsCircle() {
			properties["radius"] = z.Radius
			add(properties, "Point", pair(z.Centre))
			continue
		}
		var ring []any
		for _, v := range closed(z) {
			ring = append(ring, pair(v))
		}
		add(properties, "Polygon", []any{ring})
	}
	w.printf(`{"type":"FeatureCollection","features":`)
	w.jsonLines(list)
	w.printf("}\n")
}

func closed(z fence.Zone) []geo.LatLon {
	return slices.Concat(z.Vertices, z.Vertices[:min(1, len(z.Vertices))])
}
