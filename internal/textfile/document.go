package textfile

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

// Format is what a file of places is written in.
type Format int

// The formats. Table is any other text.
const (
	Empty Format = iota
	Table
	WPL
	Plan
	GeoJSON
	KML
)

// Document is a mission or fence file, decoded.
type Document struct {
	Format Format
	Text   string
	JSON   *Value   // of a plan or GeoJSON
	XML    *Element // of KML
	Header int      // the line that says QGC WPL
}

// sniffSize is how far into a file its format is sought, past titles and comments.
const sniffSize = 16 << 10

var wplHeader = regexp.MustCompile(`(?i)^\W*QGC\W+WPL\W+(\d+)`)

// Open tells the format of data by its content. The limit, in bytes, also holds for the KML inside a KMZ.
func Open(data []byte, limit int) (doc Document, err error) {
	if len(data) > limit {
		return doc, fmt.Errorf("%w: the limit is %d bytes; leave out what is not needed", ErrTooLarge, limit)
	}
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		if data, err = unzipKML(data, limit); err != nil {
			return doc, err
		}
	}
	if doc.Text, err = Decode(data); err != nil || strings.TrimSpace(doc.Text) == "" {
		return doc, err
	}
	columns := false
	for row := range Rows(doc.Text[:min(len(doc.Text), sniffSize)]) {
		switch {
		case strings.HasPrefix(row.Text, "{"), strings.HasPrefix(row.Text, "["):
			doc.Format = GeoJSON
			if doc.JSON, err = ParseJSON(doc.Text); doc.JSON.Get("fileType") != nil || doc.JSON.Get("geoFence") != nil || doc.JSON.Get("groundStation") != nil {
				doc.Format = Plan
			}
			return doc, err
		case strings.HasPrefix(row.Text, "<") && !columns:
			doc.Format = KML
			doc.XML, err = ParseXML(doc.Text)
			return doc, err
		case wplHeader.MatchString(row.Text):
			doc.Format, doc.Header = WPL, row.Line
			if version := wplHeader.FindStringSubmatch(row.Text)[1]; version != "110" {
				err = fmt.Errorf("only version 110 of QGC WPL is known, not %s; save it again", Quote(version))
			}
			return doc, AtLine(row.Line, err)
		}
		columns = columns || len(row.Fields) > 1 // after which a tag is a cell's text
	}
	doc.Format = Table
	return doc, nil
}

// AtLine says where an error is. It keeps nil.
func AtLine(line int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", line, err)
}
