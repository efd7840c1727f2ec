package fencefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

// value is a JSON value that knows its line. Decoding into structs would lose
// the line, let a repeated key replace a zone, and read null as latitude 0.
type value struct {
	line    int
	key     string // in its object
	kind    json.Delim
	text    string // of a scalar; "" for null
	members []*value
}

const (
	object json.Delim = '{'
	array  json.Delim = '['
)

// get is the member of an object, whatever its case. It is nil for none or null.
func (v *value) get(name string) *value {
	for _, m := range v.items() {
		if strings.EqualFold(m.key, name) && (m.kind != 0 || m.text != "") {
			return m
		}
	}
	return nil
}

func (v *value) items() []*value {
	if v == nil {
		return nil
	}
	return v.members
}

func (v *value) String() string {
	switch {
	case v == nil:
		return ""
	case v.kind == 0:
		return v.text
	}
	parts := make([]string, len(v.members))
	for i, m := range v.members {
		parts[i] = strings.TrimSpace(m.key + " " + m.String())
	}
	return strings.Join(parts, ", ")
}

func (v *value) errorf(format string, args ...any) error {
	return atLine(v.line, fmt.Errorf(format, args...))
}

// list is the array under name, which must be there.
func (v *value) list(name string) (*value, error) {
	if m := v.get(name); m != nil && m.kind == array {
		return m, nil
	}
	return nil, v.errorf("the list %q is missing here; export the file again", name)
}

// order is where the latitude stands in a pair.
type order int

const (
	latFirst order = iota
	lonFirst
)

func (r *reader) jsonPosition(v *value, o order) (geo.LatLon, error) {
	if n := len(v.members); v.kind != array || n < 2 || n > 3 || v.members[0].text == "" || v.members[1].text == "" {
		return geo.LatLon{}, v.errorf("%s is not a position; give a list of two numbers, or three with a height", textfile.Quote(v.String()))
	}
	if len(v.members) == 3 {
		r.noteHeight(v.members[2].text)
	}
	p, err := position(v.members[o].text, v.members[1-o].text)
	return p, atLine(v.line, err)
}

func (r *reader) jsonRing(v *value, o order) ([]geo.LatLon, error) {
	if len(v.members) == 0 {
		return nil, v.errorf("an outline has no positions; draw it again or remove it")
	}
	ring := make([]geo.LatLon, len(v.members))
	for i, m := range v.members {
		var err error
		if ring[i], err = r.jsonPosition(m, o); err != nil {
			return nil, err
		}
	}
	return ring, nil
}

// commentLine cannot match within a string, which holds no line break.
var commentLine = regexp.MustCompile(`(?m)^[ \t]*(//|#).*$`)

func (r *reader) json(text string) error {
	if strings.Contains(text, "//") || strings.Contains(text, "#") {
		text = commentLine.ReplaceAllString(text, "")
	}
	p := jsonParser{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	p.UseNumber()
	root, err := p.value("", 0)
	if err == nil && strings.TrimSpace(text[p.InputOffset():]) != "" {
		err = errors.New("more follows the end of the document")
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	switch {
	case err != nil:
		return fmt.Errorf("line %d: the JSON is broken: %w; mend it or export it again", p.line, err)
	case root.get("fileType") != nil || root.get("geoFence") != nil:
		return r.plan(root)
	}
	return r.geoJSON(root, feature{})
}

type jsonParser struct {
	*json.Decoder
	text         string
	line, offset int
}

func (p *jsonParser) token() (json.Token, error) {
	t, err := p.Token()
	offset := int(p.InputOffset())
	p.line, p.offset = p.line+strings.Count(p.text[p.offset:offset], "\n"), offset
	return t, err
}

func (p *jsonParser) value(name string, depth int) (*value, error) {
	t, err := p.token()
	if err != nil {
		return nil, err
	}
	v := &value{line: p.line, key: name}
	switch t := t.(type) {
	case nil:
	case json.Delim:
		v.kind = t
		return v, p.members(v, depth)
	default:
		v.text = fmt.Sprint(t)
	}
	return v, nil
}

func (p *jsonParser) members(v *value, depth int) error {
	if depth == maxDepth {
		return fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	seen := map[string]bool{}
	for p.More() {
		var name string
		if v.kind == object {
			t, err := p.token()
			if err != nil {
				return err
			}
			name = fmt.Sprint(t)
			id := name
			if v.key != "properties" { // which are all read, where get finds just one spelling
				id = strings.ToLower(name)
			}
			if seen[id] {
				return fmt.Errorf("the key %s appears twice in one object", textfile.Quote(name))
			}
			seen[id] = true
		}
		m, err := p.value(name, depth+1)
		if err != nil {
			return err
		}
		v.members = append(v.members, m)
	}
	_, err := p.token()
	return err
}
