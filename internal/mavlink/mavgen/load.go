package main

import (
	"encoding/xml"
	"fmt"
	"io/fs"
	"strings"
)

// A dialect is what one XML file defines, without its includes.
type dialect struct {
	File     string     `xml:"-"`
	Includes []string   `xml:"include"`
	Enums    []enum     `xml:"enums>enum"`
	Messages []*message `xml:"messages>message"`
}

type enum struct {
	Name    string `xml:"name,attr"`
	Entries []struct {
		Name  string `xml:"name,attr"`
		Value string `xml:"value,attr"`
	} `xml:"entry"`
}

type message struct {
	ID   uint32 `xml:"id,attr"`
	Name string `xml:"name,attr"`
	// Elements keeps document order, as <extensions/> is a marker between fields.
	Elements []element `xml:",any"`

	layout
}

type element struct {
	XMLName xml.Name
	Type    string `xml:"type,attr"`
	Name    string `xml:"name,attr"`
	Units   string `xml:"units,attr"`
	Enum    string `xml:"enum,attr"`
}

// stem starts the names of the dialect's Go files.
func (d *dialect) stem() string { return strings.ToLower(strings.TrimSuffix(d.File, ".xml")) }

// load reads the named files and everything that they include, each once.
func load(dir fs.FS, files []string) ([]*dialect, error) {
	var dialects []*dialect
	seen := map[string]bool{}
	owners := map[uint32]string{}
	for queue := append([]string(nil), files...); len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		d, err := loadFile(dir, queue[0])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", queue[0], err)
		}
		for _, m := range d.Messages {
			if other, taken := owners[m.ID]; taken {
				return nil, fmt.Errorf("%s: %s and %s share the id %d", d.File, other, m.Name, m.ID)
			}
			owners[m.ID] = m.Name
		}
		dialects = append(dialects, d)
		queue = append(queue, d.Includes...)
	}
	return dialects, nil
}

func loadFile(dir fs.FS, file string) (*dialect, error) {
	data, err := fs.ReadFile(dir, file)
	if err != nil {
		return nil, err
	}
	d := &dialect{File: file}
	if err := xml.Unmarshal(data, d); err != nil { //nolint:gosec // the developer's own files, read into plain fields
		return nil, err
	}
	for _, m := range d.Messages {
		if m.layout, err = layOut(m.Name, m.Elements); err != nil {
			return nil, fmt.Errorf("message %s: %w", m.Name, err)
		}
	}
	return d, nil
}
