package textfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// MaxDepth is the deepest nesting in JSON and XML.
	MaxDepth = 64
	// maxNodes bounds the memory that a document's tree takes.
	maxNodes = 2_000_000
)

var errTooManyNodes = fmt.Errorf("%w: it holds more than %d values; leave out what is not needed", ErrTooLarge, maxNodes)

// Value is a JSON value that knows its line. Decoding into structs would lose
// the line, let a repeated key replace a value, and read null as latitude 0.
// A nil *Value is an empty one.
type Value struct {
	Line    int
	Key     string // in its object
	Kind    byte   // Object, Array, or 0 for a scalar
	Quoted  bool   // a scalar that is a string
	Text    string // of a scalar; "" for null
	Members []*Value
}

// The kinds of Value that have members.
const (
	Object = '{'
	Array  = '['
)

// Get is the member of an object, whatever its case. It is nil for none or null.
func (v *Value) Get(name string) *Value {
	for _, m := range v.Items() {
		if len(m.Key) == len(name) && strings.EqualFold(m.Key, name) && (m.Kind != 0 || m.Text != "") {
			return m
		}
	}
	return nil
}

// Items is Members.
func (v *Value) Items() []*Value {
	if v == nil {
		return nil
	}
	return v.Members
}

func (v *Value) String() string {
	switch {
	case v == nil:
		return ""
	case v.Kind == 0:
		return v.Text
	}
	parts := make([]string, len(v.Members))
	for i, m := range v.Members {
		parts[i] = strings.TrimSpace(m.Key + " " + m.String())
	}
	return strings.Join(parts, ", ")
}

// Errorf is an error at v's line.
func (v *Value) Errorf(format string, args ...any) error {
	return AtLine(v.Line, fmt.Errorf(format, args...))
}

// List is the array under name, which must be there.
func (v *Value) List(name string) (*Value, error) {
	if m := v.Get(name); m != nil && m.Kind == Array {
		return m, nil
	}
	return nil, v.Errorf("the list %q is missing here; export the file again", name)
}

// Each reads the members of List(name), up to the first error.
func (v *Value) Each(name string, read func(*Value) error) error {
	list, err := v.List(name)
	if err != nil {
		return err
	}
	for _, m := range list.Members {
		if err := read(m); err != nil {
			return err
		}
	}
	return nil
}

// commentLine cannot match within a string, which holds no line break.
var commentLine = regexp.MustCompile(`(?m)^[ \t]*(//|#).*$`)

// ParseJSON reads one document, which may have comments on lines of their own.
func ParseJSON(text string) (*Value, error) {
	if !json.Valid([]byte(text)) {
		text = commentLine.ReplaceAllString(text, "")
		if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
			return nil, syntaxError(text, err)
		}
	}
	t := treeBuilder{text: text, line: 1}
	root, err := t.value("", 0)
	if err != nil {
		return nil, brokenJSON(t.line, err)
	}
	return root, nil
}

func syntaxError(text string, err error) error {
	end := len(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		end = min(int(syntax.Offset), end)
	}
	switch cause := err.Error(); {
	case strings.Contains(cause, "after top-level value"):
		err = errors.New("more follows the end of the document")
	case strings.Contains(cause, "unexpected end"):
		err = errors.New("it ends too soon")
	}
	return brokenJSON(1+strings.Count(strings.TrimRight(text[:end], " \t\n"), "\n"), err)
}

func brokenJSON(line int, err error) error {
	return fmt.Errorf("line %d: the JSON is broken: %w; mend it or export it again", line, err)
}

// treeBuilder walks valid JSON. The standard decoder's tokens take ten times as long.
type treeBuilder struct {
	text            string
	at, line, nodes int
	spare           []Value
	open            []*Value // the members of every open container
}

// next passes over white space and separators.
func (t *treeBuilder) next() byte {
	for ; ; t.at++ {
		switch c := t.text[t.at]; c {
		case '\n':
			t.line++
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (t *treeBuilder) quoted() (s string) {
	start, escaped := t.at, false
	for t.at++; t.text[t.at] != '"'; t.at++ {
		if t.text[t.at] == '\\' {
			t.at, escaped = t.at+1, true
		}
	}
	if t.at++; !escaped {
		return t.text[start+1 : t.at-1]
	}
	var unescaped string
	_ = json.Unmarshal([]byte(t.text[start:t.at]), &unescaped) // the whole text is valid
	return unescaped
}

func (t *treeBuilder) value(key string, depth int) (*Value, error) {
	if t.nodes++; t.nodes > maxNodes {
		return nil, errTooManyNodes
	}
	if len(t.spare) == 0 {
		t.spare = make([]Value, 256)
	}
	v, c := &t.spare[0], t.next()
	t.spare, v.Key, v.Line = t.spare[1:], key, t.line
	switch c {
	case Object, Array:
		v.Kind = c
		return v, t.members(v, depth)
	case '"':
		v.Text, v.Quoted = t.quoted(), true
	default:
		start := t.at
		for t.at < len(t.text) && t.text[t.at] > ' ' && t.text[t.at] != ',' && t.text[t.at] != ']' && t.text[t.at] != '}' {
			t.at++
		}
		if c != 'n' {
			v.Text = t.text[start:t.at]
		}
	}
	return v, nil
}

func (t *treeBuilder) members(v *Value, depth int) error {
	if depth == MaxDepth {
		return fmt.Errorf("it is nested more than %d deep", MaxDepth)
	}
	first := len(t.open)
	for t.at++; t.next() != ']' && t.next() != '}'; {
		var key string
		if v.Kind == Object {
			key = t.quoted()
		}
		m, err := t.value(key, depth+1)
		if err != nil {
			return err
		}
		t.open = append(t.open, m)
	}
	t.at++
	v.Members, t.open = slices.Clone(t.open[first:]), t.open[:first]
	if m := v.repeated(); m != nil {
		t.line = m.Line
		return fmt.Errorf("the key %s appears twice in one object", Quote(m.Key))
	}
	return nil
}

// repeated finds a member whose key an earlier one has.
func (v *Value) repeated() *Value {
	if v.Kind != Object {
		return nil
	}
	exact := v.Key == "properties" // which are all read, where Get finds just one spelling
	const few = 16
	if len(v.Members) <= few {
		for i, m := range v.Members {
			for _, earlier := range v.Members[:i] {
				if len(m.Key) == len(earlier.Key) && (m.Key == earlier.Key || !exact && strings.EqualFold(m.Key, earlier.Key)) {
					return m
				}
			}
		}
		return nil
	}
	seen := map[string]bool{}
	for _, m := range v.Members {
		key := m.Key
		if !exact {
			key = strings.ToLower(key)
		}
		if seen[key] {
			return m
		}
		seen[key] = true
	}
	return nil
}
