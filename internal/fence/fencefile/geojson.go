package fencefile

import (
	"regexp"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

var wgs84 = regexp.MustCompile(`(?i)CRS:?84|\b(4326|4979)\b`)

// geoJSON reads any GeoJSON object. outer is the feature or collection that holds it.
func (r *reader) geoJSON(v *value, outer feature) error {
	if crs := v.get("crs"); crs != nil && !wgs84.MatchString(crs.String()) {
		return crs.errorf("the coordinate system %s is not WGS 84; export it as EPSG:4326", textfile.Quote(crs.String()))
	}
	kind := key(v.get("type").String())
	f := outer
	if properties := jsonProperties(v); len(properties) > 0 || kind == "feature" {
		f = r.feature(properties, outer)
		if f.name == "" && kind != "feature" {
			f.name = outer.name
		}
	}
	read := func(m *value) error { return r.geoJSON(m, f) }
	switch kind {
	case "featurecollection":
		return v.each("features", read)
	case "geometrycollection":
		return v.each("geometries", read)
	case "feature":
		if geometry := v.get("geometry"); geometry != nil {
			return read(geometry)
		}
		return atLine(v.line, r.noArea(f, "empty feature"))
	case "polygon", "point":
		coordinates, err := v.list("coordinates")
		if err != nil {
			return err
		}
		return r.jsonGeometry(kind, coordinates, f)
	case "multipolygon", "multipoint":
		if len(v.get("coordinates").items()) == 0 {
			return atLine(v.line, r.noArea(f, "empty geometry"))
		}
		return v.each("coordinates", func(m *value) error { return r.jsonGeometry(strings.TrimPrefix(kind, "multi"), m, f) })
	case "linestring", "multilinestring":
		return atLine(v.line, r.noArea(f, "line"))
	}
	return v.errorf("the type %s is not one of GeoJSON's; give a Polygon, a Feature, a FeatureCollection or a QGroundControl plan", textfile.Quote(kind))
}

func (v *value) each(name string, read func(*value) error) error {
	list, err := v.list(name)
	if err != nil {
		return err
	}
	for _, m := range list.members {
		if err := read(m); err != nil {
			return err
		}
	}
	return nil
}

// jsonProperties also takes members that stand beside "properties", where people put them by mistake.
func jsonProperties(v *value) []property {
	var properties []property
	for _, m := range v.members {
		switch strings.ToLower(m.key) {
		case "type", "features", "geometry", "geometries", "coordinates", "crs", "bbox":
		case "properties":
			for _, p := range m.members {
				properties = append(properties, property{p.key, p.String()})
			}
		default:
			properties = append(properties, property{m.key, m.String()})
		}
	}
	return properties
}

func (r *reader) jsonGeometry(kind string, coordinates *value, f feature) error {
	if kind == "point" {
		centre, err := r.jsonPosition(coordinates, lonFirst)
		if err != nil {
			return err
		}
		return atLine(coordinates.line, r.point(f, centre))
	}
	var rings [][]geo.LatLon
	for _, m := range coordinates.members {
		ring, err := r.jsonRing(m, lonFirst)
		if err != nil {
			return err
		}
		rings = append(rings, ring)
	}
	return atLine(coordinates.line, r.polygon(f, rings))
}
