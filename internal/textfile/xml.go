package textfile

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
)

// unzipKML returns the one KML file of a KMZ archive.
func unzipKML(data []byte, limit int) ([]byte, error) {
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
		return nil, fmt.Errorf("the archive holds %d KML files, and a KMZ has one; save it as KML, GeoJSON or CSV", len(found))
	}
	f, err := found[0].Open()
	if err == nil {
		defer f.Close()
		data, err = ReadAll(f, limit)
	}
	if err != nil {
		return nil, fmt.Errorf("unpacking %s: %w", Quote(found[0].Name), err)
	}
	return data, nil
}

// Element is an XML element that knows its line.
type Element struct {
	Line     int
	Tag      string // in lower case, without its namespace
	name     string // the attribute
	Text     []byte
	Children []*Element
}

// ParseXML returns a nameless element that holds the document.
func ParseXML(text string) (*Element, error) {
	d := xml.NewDecoder(strings.NewReader(text))
	d.Entity = xml.HTMLEntity
	d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	open := []*Element{{}}
	for nodes := 0; len(open) <= MaxDepth; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return open[0], nil
		}
		line, _ := d.InputPos()
		if err != nil {
			cause := strings.TrimPrefix(err.Error(), fmt.Sprintf("XML syntax error on line %d: ", line))
			return nil, fmt.Errorf("line %d: the XML is broken: %s; mend it or export it again", line, Quote(cause))
		}
		switch parent := open[len(open)-1]; t := token.(type) {
		case xml.StartElement:
			if nodes++; nodes > maxNodes {
				return nil, errTooManyNodes
			}
			e := &Element{Line: line, Tag: strings.ToLower(t.Name.Local)}
			for _, a := range t.Attr {
				if a.Name.Local == "name" {
					e.name = a.Value
				}
			}
			parent.Children, open = append(parent.Children, e), append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.Text = append(parent.Text, t...)
		}
	}
	return nil, fmt.Errorf("the XML is nested more than %d deep; export it again", MaxDepth)
}

// Find returns the elements with a tag at any depth below e.
func (e *Element) Find(tag string) []*Element {
	var found []*Element
	for _, c := range e.Children {
		if c.Tag == tag {
			found = append(found, c)
		} else {
			found = append(found, c.Find(tag)...)
		}
	}
	return found
}

// String is all the text in e.
func (e *Element) String() string {
	parts := []string{string(e.Text)}
	for _, c := range e.Children {
		parts = append(parts, c.String())
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// Property is a named value of a feature.
type Property struct{ Name, Value string }

// Properties are the name, description, times and ExtendedData of a KML feature.
func (e *Element) Properties() []Property {
	var properties []Property
	for _, c := range e.Children {
		switch c.Tag {
		case "name", "description", "timespan", "timestamp":
			properties = append(properties, Property{c.Tag, c.String()})
		case "extendeddata":
			properties = append(properties, c.data()...)
		}
	}
	return properties
}

// data reads the three forms of ExtendedData: Data, SimpleData and foreign elements.
func (e *Element) data() []Property {
	var properties []Property
	for _, c := range e.Children {
		switch {
		case c.Tag == "data":
			for _, v := range c.Find("value") {
				properties = append(properties, Property{c.name, v.String()})
			}
		case c.Tag == "simpledata":
			properties = append(properties, Property{c.name, c.String()})
		case len(c.Children) == 0:
			properties = append(properties, Property{c.Tag, c.String()})
		default:
			properties = append(properties, c.data()...)
		}
	}
	return properties
}

var spacedComma = regexp.MustCompile(`\s*,\s*`)

// Coordinates reads each position of a KML shape. Its height may be empty.
func (e *Element) Coordinates(read func(line int, lon, lat, height string) error) error {
	lists := e.Find("coordinates")
	if len(lists) != 1 || len(bytes.TrimSpace(lists[0].Text)) == 0 || len(lists[0].Children) > 0 {
		return AtLine(e.Line, errors.New("this shape needs one list of coordinates; draw it again or remove it"))
	}
	line := lists[0].Line
	for text := range strings.Lines(string(lists[0].Text)) {
		if strings.Contains(text, ", ") || strings.Contains(text, " ,") || strings.Contains(text, ",\t") || strings.Contains(text, "\t,") {
			text = spacedComma.ReplaceAllString(text, ",")
		}
		for tuple := range strings.FieldsSeq(text) {
			parts := append(strings.Split(tuple, ","), "")
			if len(parts) < 3 || len(parts) > 4 {
				return AtLine(line, fmt.Errorf("%s is not a position; write longitude,latitude with decimal points", Quote(tuple)))
			}
			if err := read(line, parts[0], parts[1], parts[2]); err != nil {
				return AtLine(line, err)
			}
		}
		line++
	}
	return nil
}
