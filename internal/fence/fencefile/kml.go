package fencefile

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

// unzipKML returns the one KML file of a KMZ archive.
func unzipKML(data []byte) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged: %w; export it again", err)
	}
	var found []*zip.File
	for _, f := range archive.File {
		// macOS adds a "._" file of attributes beside each one that it packs.
		if strings.EqualFold(path.Ext(f.Name), ".kml") && !strings.HasPrefix(path.Base(f.Name), "._") {
			found = append(found, f)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("the archive holds %d KML files, and a KMZ fence has one; save the fence as KML, GeoJSON or CSV", len(found))
	}
	f, err := found[0].Open()
	if err == nil {
		defer f.Close()
		data, err = textfile.ReadAll(f, MaxSize)
	}
	if err != nil {
		return nil, fmt.Errorf("unpacking %s: %w", textfile.Quote(found[0].Name), err)
	}
	return data, nil
}

// element is an XML element that knows its line.
type element struct {
	line     int
	tag      string // in lower case, without its namespace
	name     string // the attribute
	text     []byte
	children []*element
}

func parseXML(text string) (*element, error) {
	d := xml.NewDecoder(strings.NewReader(text))
	d.Entity = xml.HTMLEntity
	d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	open := []*element{{}}
	for len(open) <= maxDepth {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return open[0], nil
		}
		line, _ := d.InputPos()
		if err != nil {
			cause := strings.TrimPrefix(err.Error(), fmt.Sprintf("XML syntax error on line %d: ", line))
			return nil, fmt.Errorf("line %d: the XML is broken: %s; mend it or export it again", line, textfile.Quote(cause))
		}
		switch parent := open[len(open)-1]; t := token.(type) {
		case xml.StartElement:
			e := &element{line: line, tag: strings.ToLower(t.Name.Local)}
			for _, a := range t.Attr {
				if a.Name.Local == "name" {
					e.name = a.Value
				}
			}
			parent.children, open = append(parent.children, e), append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.text = append(parent.text, t...)
		}
	}
	return nil, fmt.Errorf("the XML is nested more than %d deep; export it again", maxDepth)
}

// find returns the elements with a tag at any depth below e.
func (e *element) find(tag string) []*element {
	var found []*element
	for _, c := range e.children {
		if c.tag == tag {
			found = append(found, c)
		} else {
			found = append(found, c.find(tag)...)
		}
	}
	return found
}

// String is all the text in e.
func (e *element) String() string {
	parts := []string{string(e.text)}
	for _, c := range e.children {
		parts = append(parts, c.String())
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func (e *element) properties() []property {
	var properties []property
	for _, c := range e.children {
		switch c.tag {
		case "name", "description", "timespan", "timestamp":
			properties = append(properties, property{c.tag, c.String()})
		case "extendeddata":
			properties = append(properties, c.data()...)
		}
	}
	return properties
}

// data reads the three forms of ExtendedData: Data, SimpleData and foreign elements.
func (e *element) data() []property {
	var properties []property
	for _, c := range e.children {
		switch {
		case c.tag == "data":
			for _, v := range c.find("value") {
				properties = append(properties, property{c.name, v.String()})
			}
		case c.tag == "simpledata":
			properties = append(properties, property{c.name, c.String()})
		case len(c.children) == 0:
			properties = append(properties, property{c.tag, c.String()})
		default:
			properties = append(properties, c.data()...)
		}
	}
	return properties
}

func (r *reader) kml(text string) error {
	root, err := parseXML(text)
	if err != nil {
		return err
	}
	if len(root.find("kml"))+len(root.find("placemark")) == 0 {
		return errors.New("it is XML, but not KML; export the fence as KML or GeoJSON")
	}
	return r.kmlElement(root, feature{})
}

func (r *reader) kmlElement(e *element, f feature) error {
	switch e.tag {
	case "document", "folder", "placemark":
		f = r.feature(e.properties(), f)
	case "networklink":
		return atLine(e.line, errors.New("a NetworkLink may hold zones, and is not followed; save its content into this file, or remove it"))
	case "polygon", "linearring":
		return r.kmlPolygon(e, f)
	case "point":
		points, err := r.kmlPositions(e)
		if err != nil {
			return err
		}
		if len(points) != 1 {
			return atLine(e.line, fmt.Errorf("a Point has %d positions; give it one", len(points)))
		}
		return atLine(e.line, r.point(f, points[0]))
	case "linestring", "track":
		return atLine(e.line, r.noArea(f, "line"))
	case "model", "groundoverlay", "photooverlay":
		r.note("pictures and models are not enforced")
		return nil
	case "coordinates":
		return atLine(e.line, errors.New("these coordinates are in no Polygon, LineString or Point; export the file again"))
	}
	for _, c := range e.children {
		if err := r.kmlElement(c, f); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) kmlPolygon(e *element, f feature) error {
	outlines := []*element{e}
	if e.tag == "polygon" {
		outlines = e.find("outerboundaryis")
		for _, inner := range e.find("innerboundaryis") {
			outlines = append(outlines, inner.find("linearring")...)
		}
		if len(e.find("outerboundaryis")) != 1 || len(outlines) != len(e.find("coordinates")) {
			return atLine(e.line, errors.New("a Polygon needs one outerBoundaryIs, and one LinearRing for it and for each hole; export it again"))
		}
	}
	rings := make([][]geo.LatLon, len(outlines))
	for i, outline := range outlines {
		var err error
		if rings[i], err = r.kmlPositions(outline); err != nil {
			return err
		}
	}
	return atLine(e.line, r.polygon(f, rings))
}

var spacedComma = regexp.MustCompile(`\s*,\s*`)

func (r *reader) kmlPositions(e *element) ([]geo.LatLon, error) {
	lists := e.find("coordinates")
	if len(lists) != 1 || len(bytes.TrimSpace(lists[0].text)) == 0 || len(lists[0].children) > 0 {
		return nil, atLine(e.line, errors.New("this shape needs one list of coordinates; draw it again or remove it"))
	}
	var points []geo.LatLon
	line := lists[0].line
	for text := range strings.Lines(string(lists[0].text)) {
		for tuple := range strings.FieldsSeq(spacedComma.ReplaceAllString(text, ",")) {
			parts := strings.Split(tuple, ",")
			if len(parts) < 2 || len(parts) > 3 {
				return nil, atLine(line, fmt.Errorf("%s is not a position; write longitude,latitude with decimal points", textfile.Quote(tuple)))
			}
			p, err := position(parts[1], parts[0])
			if err != nil {
				return nil, atLine(line, err)
			}
			if len(parts) == 3 {
				r.noteHeight(parts[2])
			}
			points = append(points, p)
		}
		line++
	}
	return points, nil
}
