package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// maxDepth bounds the search for what JSON cannot hold, and so ends a cycle.
const maxDepth = 10

// marshal never fails: a NaN is just what a refusal's record must show.
func marshal(v any) json.RawMessage {
	if v == nil {
		return nil
	}
	return salvage(reflect.ValueOf(v), maxDepth)
}

// salvage returns v as JSON, with text for the parts that have no JSON form.
func salvage(v reflect.Value, depth int) json.RawMessage {
	if data, err := json.Marshal(v.Interface()); err == nil {
		return data
	}
	if depth == 0 {
		return marshal("(nested too deeply)")
	}
	switch v.Kind() {
	case reflect.Float32, reflect.Float64:
		return marshal(fmt.Sprint(v.Float()))
	case reflect.Pointer, reflect.Interface:
		return salvage(v.Elem(), depth-1)
	case reflect.Slice, reflect.Array:
		items := make([]json.RawMessage, v.Len())
		for i := range items {
			items[i] = salvage(v.Index(i), depth-1)
		}
		return marshal(items)
	case reflect.Map:
		members := map[string]json.RawMessage{}
		for key, value := range v.Seq2() {
			members[fmt.Sprint(key)] = salvage(value, depth-1)
		}
		return marshal(members)
	case reflect.Struct:
		return marshal(salvageFields(v, depth-1))
	default:
		return marshal("(" + v.Type().String() + ")")
	}
}

func salvageFields(v reflect.Value, depth int) map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	for _, field := range reflect.VisibleFields(v.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value, err := v.FieldByIndexErr(field.Index)
		promoted := field.Anonymous && reflect.Indirect(value).Kind() == reflect.Struct
		if err == nil && value.CanInterface() && name != "-" && !promoted {
			members[cmp.Or(name, field.Name)] = salvage(value, depth)
		}
	}
	return members
}
