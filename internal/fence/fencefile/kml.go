package fencefile

import (
	"errors"
	"fmt"

	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

func (r *reader) kml(root *textfile.Element) error {
	if len(root.Find("kml"))+len(root.Find("placemark")) == 0 {
		return errors.New("it is XML, but not KML; export the fence as KML or GeoJSON")
	}
	return r.kmlElement(root, feature{})
}

func (r *reader) kmlElement(e *textfile.Element, f feature) error {
	switch e.Tag {
	case "document", "folder", "placemark":
		f = r.feature(e.Properties(), f)
	case "networklink":
		return textfile.AtLine(e.Line, errors.New("a NetworkLink may hold zones, and is not followed; save its content into this file, or remove it"))
	case "polygon", "linearring":
		return r.kmlPolygon(e, f)
	case "point":
		points, err := r.kmlPositions(e)
		if err != nil {
			return err
		}
		if len(points) != 1 {
			return textfile.AtLine(e.Line, fmt.Errorf("a Point has %d positions; give it one", len(points)))
		}
		return textfile.AtLine(e.Line, r.point(f, points[0]))
	case "linestring", "track":
		return textfile.AtLine(e.Line, r.noArea(f, "line"))
	case "model", "groundoverlay", "photooverlay":
		r.note("pictures and models are not enforced")
		return nil
	case "coordinates":
		return textfile.AtLine(e.Line, errors.New("these coordinates are in no Polygon, LineString or Point; export the file again"))
	}
	for _, c := range e.Children {
		if err := r.kmlElement(c, f); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) kmlPolygon(e *textfile.Element, f feature) error {
	outlines := []*textfile.Element{e}
	if e.Tag == "polygon" {
		outlines = e.Find("outerboundaryis")
		for _, inner := range e.Find("innerboundaryis") {
			outlines = append(outlines, inner.Find("linearring")...)
		}
		if len(e.Find("outerboundaryis")) != 1 || len(outlines) != len(e.Find("coordinates")) {
			return textfile.AtLine(e.Line, errors.New("a Polygon needs one outerBoundaryIs, and one LinearRing for it and for each hole; export it again"))
		}
	}
	rings := make([][]geo.LatLon, len(outlines))
	for i, outline := range outlines {
		var err error
		if rings[i], err = r.kmlPositions(outline); err != nil {
			return err
		}
	}
	return textfile.AtLine(e.Line, r.polygon(f, rings))
}

func (r *reader) kmlPositions(e *textfile.Element) (points []geo.LatLon, err error) {
	err = e.Coordinates(func(_ int, lon, lat, height string) error {
		p, err := Position(lat, lon)
		if points = append(points, p); height != "" {
			r.noteHeight(height)
		}
		return err
	})
	return points, err
}
