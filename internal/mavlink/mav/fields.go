package mav

import (
	"slices"
	"strconv"
	"strings"
)

// A Field is one field of a message, for code that handles messages by name.
type Field struct {
	Name string
	// Type is "char", "float", "double", or an integer's such as "uint16".
	Type string
	// Count is an array's length, and 0 for a single value.
	Count, Offset int
	Units, Enum   string
}

// Size is the number of bytes in one value.
func (f Field) Size() int {
	switch strings.TrimPrefix(f.Type, "u") {
	case "int16":
		return 2
	case "int32", "float":
		return 4
	case "int64", "double":
		return 8
	}
	return 1
}

// Fields returns a message's fields in their declared order, or none for an unknown id.
func Fields(id uint32) []Field {
	var fields []Field
	for word := range strings.FieldsSeq(layout(id)) {
		part := strings.Split(word, ":")
		count, _ := strconv.Atoi(part[2])
		offset, _ := strconv.Atoi(part[3])
		fields = append(fields, Field{Name: part[0], Type: part[1], Count: count, Offset: offset, Units: part[4], Enum: part[5]})
	}
	return fields
}

// Named returns the Spec of a name such as "GPS_RAW_INT", or nil.
func Named(name string) *Spec {
	if i := slices.IndexFunc(specs[:], func(s Spec) bool { return s.Name == name }); i >= 0 {
		return &specs[i]
	}
	return nil
}
