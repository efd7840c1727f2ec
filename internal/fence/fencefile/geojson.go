package fencefile

import (
	"regexp"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

var wgs84 = regexp.MustCompile(`(?i)CRS:?84|\b(4326|4979)\b`)

// CheckCRS refuses a GeoJSON object that names a coordinate system other than WGS 84.
func CheckCRS(v *textfile.Value) error {
	if crs := v.Get("crs"); crs != nil && !wgs84.MatchString(crs.String()) {
		return crs.Errorf("the coordinate system %s is not WGS 84; export it as EPSG:4326", textfile.Quote(crs.String()))
	}
	return nil
}

// geoJSON reads any GeoJSON object. outer is the feature or collection that holds it.
func (r *reader) geoJSON(v *textfile.Value, outer feature) error {
	if err := CheckCRS(v); err != nil {
		return err
	}
	kind := key(v.Get("type").String())
	f := outer
	if properties := jsonProperties(v); len(properties) > 0 || kind == "feature" {
		f = r.feature(properties, outer)
		if f.name == "" && kind != "feature" {
			f.name = outer.name
		}
	}
	read := func(m *textfile.Value) error { return r.geoJSON(m, f) }
	switch kind {
	case "featurecollection":
		return v.Each("features", read)
	case "geometrycollection":
		return v.Each("geometries", read)
	case "feature":
		if geometry := v.Get("geometry"); geometry != nil {
			return read(geometry)
		}
		return textfile.AtLine(v.Line, r.noArea(f, "empty feature"))
	case "polygon", "point":
		coordinates, err := v.List("coordinates")
		if err != nil {
			return err
		}
		return r.jsonGeometry(kind, coordinates, f)
	case "multipolygon", "multipoint":
		if len(v.Get("coordinates").Items()) == 0 {
			return textfile.AtLine(v.Line, r.noArea(f, "empty geometry"))
		}
		return v.Each("coordinates", func(m *textfile.Value) error { return r.jsonGeometry(strings.TrimPrefix(kind, "multi"), m, f) })
	case "linestring", "multilinestring":
		return textfile.AtLine(v.Line, r.noArea(f, "line"))
	}
	return v.Errorf("the type %s is not one of GeoJSON's; give a Polygon, a Feature, a FeatureCollection or a QGroundControl plan", textfile.Quote(kind))
}

// jsonProperties also takes members that stand beside "properties", where people put them by mistake.
func jsonProperties(v *textfile.Value) []property {
	var properties []property
	for _, m := range v.Members {
		switch strings.ToLower(m.Key) {
		case "type", "features", "geometry", "geometries", "coordinates", "crs", "bbox":
		case "properties":
			for _, p := range m.Members {
				properties = append(properties, property{Name: p.Key, Value: p.String()})
			}
		default:
			properties = append(properties, property{Name: m.Key, Value: m.String()})
		}
	}
	return properties
}

func (r *reader) jsonGeometry(kind string, coordinates *textfile.Value, f feature) error {
	if kind == "point" {
		centre, err := r.jsonPosition(coordinates, lonFirst)
		if err != nil {
			return err
		}
		return textfile.AtLine(coordinates.Line, r.point(f, centre))
	}
	var rings [][]geo.LatLon
	for _, m := range coordinates.Members {
		ring, err := r.jsonRing(m, lonFirst)
		if err != nil {
			return err
		}
		rings = append(rings, ring)
	}
	return textfile.AtLine(coordinates.Line, r.polygon(f, rings))
}
