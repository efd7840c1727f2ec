package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/mavlink/internal/crc"
)

const maxPayload = 255

// A scalar is a wire type.
type scalar struct {
	goType string
	size   int
}

var scalars = map[string]scalar{
	"char": {"byte", 1}, "float": {"float32", 4}, "double": {"float64", 8},
	"uint8_t": {"uint8", 1}, "uint16_t": {"uint16", 2}, "uint32_t": {"uint32", 4}, "uint64_t": {"uint64", 8},
	"int8_t": {"int8", 1}, "int16_t": {"int16", 2}, "int32_t": {"int32", 4}, "int64_t": {"int64", 8},
}

type field struct {
	element
	scalar
	wireType  string
	count     int // array length; 0 for a single value
	extension bool
	offset    int
}

// A layout places a message's fields in its payload.
type layout struct {
	declared, wire []*field // the same fields in two orders
	baseLen, len   int      // without and with extensions
	crcExtra       uint8
}

func layOut(name string, elements []element) (layout, error) {
	var l layout
	var base, extensions []*field
	extension := false
	for _, e := range elements {
		extension = extension || e.XMLName.Local == "extensions"
		if e.XMLName.Local != "field" {
			continue
		}
		f, err := newField(e, extension)
		if err != nil {
			return l, err
		}
		l.declared = append(l.declared, f)
		if extension {
			extensions = append(extensions, f)
		} else {
			base = append(base, f)
		}
	}
	// Base fields travel widest first; extensions follow as declared.
	slices.SortStableFunc(base, func(a, b *field) int { return cmp.Compare(b.size, a.size) })
	l.wire = slices.Concat(base, extensions)
	for _, f := range l.wire {
		f.offset = l.len
		l.len += f.size * max(f.count, 1)
		if !f.extension {
			l.baseLen = l.len
		}
	}
	if l.baseLen == 0 || l.len > maxPayload {
		return l, fmt.Errorf("the payload has %d bytes; it needs 1 to %d", l.len, maxPayload)
	}
	l.crcExtra = crcExtra(name, base)
	return l, nil
}

func newField(e element, extension bool) (*field, error) {
	name, length, isArray := strings.Cut(e.Type, "[")
	name = strings.TrimSuffix(name, "_mavlink_version")
	s, ok := scalars[name]
	if !ok {
		return nil, fmt.Errorf("field %s has the unknown type %q", e.Name, e.Type)
	}
	f := &field{element: e, scalar: s, wireType: name, extension: extension}
	if isArray {
		var err error
		if f.count, err = strconv.Atoi(strings.TrimSuffix(length, "]")); err != nil || f.count < 1 {
			return nil, fmt.Errorf("field %s has a bad array length in %q", e.Name, e.Type)
		}
	}
	return f, nil
}

// crcExtra digests a message's definition, so that two ends which disagree
// about it fail each other's checksums.
func crcExtra(name string, base []*field) uint8 {
	text := []byte(name + " ")
	for _, f := range base {
		text = append(text, f.wireType+" "+f.Name+" "...)
		if f.count > 0 {
			text = append(text, byte(f.count))
		}
	}
	sum := crc.Sum(text)
	return uint8(sum) ^ uint8(sum>>8)
}

// camel turns GPS_RAW_INT into GpsRawInt and time_boot_ms into TimeBootMs.
func camel(name string) string {
	var b strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' }) {
		b.WriteString(strings.ToUpper(word[:1]) + strings.ToLower(word[1:]))
	}
	return b.String()
}
