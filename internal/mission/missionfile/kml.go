package missionfile

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"slices"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

func (r *reader) kml(doc textfile.Document) error {
	found := features{records: r.records()}
	if err := found.kml(doc.XML); err != nil {
		return err
	}
	return found.finish(doc)
}

// kml reads the placemarks below e, and empties those that are surely no zones.
func (r *features) kml(e *textfile.Element) error {
	for _, mark := range e.Find("placemark") {
		properties := mark.Properties()
		claimed, skip := r.describe(properties)
		points, lines := mark.Find("point"), mark.Find("linestring")
		if len(mark.Find("track")) > 0 {
			r.note("the recorded track at line %d is not a mission, and is left out", mark.Line)
		}
		if len(mark.Find("coordinates")) != len(points)+len(lines) {
			claimed = false // it has an outline too
		}
		var err error
		if bodiless := len(mark.Find("coordinates"))+len(points)+len(lines) == 0; bodiless && !skip && !r.marks(feature{properties: properties}) {
			err = r.keep(&r.points, feature{line: mark.Line, properties: properties})
		}
		for _, shape := range slices.Concat(points, lines) {
			if err == nil && !skip {
				err = r.kmlShape(shape, properties)
			}
		}
		if err != nil {
			return err
		}
		if claimed {
			mark.Children = nil
		}
	}
	return nil
}

func (r *features) kmlShape(shape *textfile.Element, properties []textfile.Property) error {
	// With no mode, KML clamps a shape to the ground, whatever heights it has.
	var frame string
	for _, mode := range shape.Find("altitudemode") {
		frame = map[string]string{"absolute": "amsl", "relativetoground": "agl"}[bare(mode.String())]
	}
	f := feature{line: shape.Line, properties: properties}
	err := shape.Coordinates(func(line int, lon, lat, height string) error {
		if frame == "" {
			if v, _ := textfile.Number(height); v != 0 {
				r.note("heights are not read from a shape that is clamped to the ground; set its altitudeMode to relativeToGround or absolute")
			}
			height = ""
		}
		f.vertices = append(f.vertices, vertex{line: line, lon: lon, lat: lat, height: height, frame: frame})
		return nil
	})
	switch {
	case err != nil:
		return err
	case shape.Tag == "linestring":
		return r.keep(&r.lines, f)
	case len(f.vertices) != 1:
		return textfile.AtLine(shape.Line, errors.New("a Point has several positions; give it one"))
	}
	return r.keep(&r.points, f)
}

func (w *writer) kml() {
	w.printf("%s<kml xmlns=\"http://www.opengis.net/kml/2.2\"><Document>\n", xml.Header)
	number := 0
	for _, e := range w.entries() {
		number += bit(e.role == "")
		properties, shape := e.properties(), ""
		if e.Located() {
			// The height is in the geometry alone, so that moving a point in Google Earth moves the item.
			properties = slices.DeleteFunc(properties, func(p textfile.Property) bool { return p.Name == paramNames[6] })
			shape = kmlShape("Point", e.Item)
		}
		w.placemark(e.title(number), properties, shape)
	}
	if path := w.path(); len(path) > 1 {
		w.placemark(rolePath, []textfile.Property{{Name: "role", Value: rolePath}}, kmlShape("LineString", path...))
	}
	for _, z := range w.Zones {
		properties := []textfile.Property{{Name: "keep_out", Value: formatNumber(float64(bit(!z.KeepIn)))}}
		if z.IsCircle() {
			properties = append(properties, textfile.Property{Name: "radius", Value: formatNumber(float64(z.Radius))})
			w.placemark(w.zoneName(z), properties, kmlShape("Point", onGround(z.Centre)...))
		} else {
			w.placemark(w.zoneName(z), properties, "<Polygon><outerBoundaryIs>"+kmlShape("LinearRing", onGround(closed(z)...)...)+"</outerBoundaryIs></Polygon>")
		}
	}
	w.printf("</Document></kml>\n")
}

func onGround(points ...geo.LatLon) (items []Item) {
	for _, p := range points {
		items = append(items, placed(cmdWaypoint, frameTerrain, p, unset))
	}
	return items
}

// kmlShape lies on the ground unless every point has a height, and all count from the sea or none does.
func kmlShape(tag string, items ...Item) string {
	var absolute, heights int
	tuples := make([]string, len(items))
	for i, it := range items {
		tuples[i] = strings.TrimSuffix(formatNumber(it.Params[5])+","+formatNumber(it.Params[4])+","+formatNumber(it.Altitude()), ",")
		absolute, heights = absolute+bit(it.datum() == sea), heights+bit(geo.Finite(it.Altitude()))
	}
	var mode string
	switch {
	case heights < len(items):
	case absolute == len(items):
		mode = "<altitudeMode>absolute</altitudeMode>"
	case absolute == 0:
		mode = "<altitudeMode>relativeToGround</altitudeMode>"
	}
	return "<" + tag + ">" + mode + "<coordinates>" + strings.Join(tuples, " ") + "</coordinates></" + tag + ">"
}

func (w *writer) placemark(name string, properties []textfile.Property, shape string) {
	w.printf("<Placemark><name>")
	w.fail(xml.EscapeText(&w.out, []byte(name)))
	w.printf("</name><ExtendedData>")
	for _, p := range properties {
		w.printf(`<Data name="%s"><value>%s</value></Data>`, p.Name, p.Value)
	}
	w.printf("</ExtendedData>%s</Placemark>\n", shape)
}

func (w *writer) kmz() {
	w.kml()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	f, err := archive.Create("doc.kml")
	if err == nil {
		_, err = w.out.WriteTo(f)
	}
	w.fail(errors.Join(err, archive.Close()))
	w.out = packed
}
