package tools

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"mavgate/internal/action"
)

type schema = jsonschema.Schema

// mostListedVehicles bounds the names that every schema repeats. In a larger fleet a model asks list_vehicles.
const mostListedVehicles = 4

// enumerated is a string type whose values come from a table, and so cannot stand in a tag.
type enumerated interface{ values() []string }

func infer(t reflect.Type) *schema {
	s, err := jsonschema.ForType(t, nil)
	if err != nil {
		panic(fmt.Sprintf("no schema for %s: %v", t, err))
	}
	applyTags(t, s)
	return s
}

// applyTags reads three tags of ours. enum lists a string's values, with commas. max raises the limit on a string's
// bytes or a number's size. as names the tool whose list entry spells out this argument, so that this one's need not.
func applyTags(t reflect.Type, s *schema) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if e, ok := reflect.Zero(t).Interface().(enumerated); ok {
		for _, value := range e.values() {
			s.Enum = append(s.Enum, value)
		}
	}
	if t.Kind() == reflect.Slice && s.Items != nil {
		applyTags(t.Elem(), s.Items)
	}
	if t.Kind() != reflect.Struct {
		return
	}
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		p := s.Properties[name]
		if p == nil {
			continue
		}
		applyTags(f.Type, p)
		p.Comment = f.Tag.Get("as")
		if p.Items != nil {
			p = p.Items
		}
		for value := range strings.FieldsFuncSeq(f.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
			p.Enum = append(p.Enum, value)
		}
		if limit, err := strconv.ParseFloat(f.Tag.Get("max"), 64); err == nil && (p.Type == "string" || slices.Contains(p.Types, "string")) {
			p.MaxLength = new(int(limit))
		} else if err == nil {
			p.Maximum = &limit
		}
	}
}

// listedSchema is the input schema as a model pays for it in every turn.
func (t *tool) listedSchema(vehicles []string) *schema {
	s := t.inputSchema(vehicles)
	for name, p := range s.Properties {
		if p.Comment != "" {
			short := &schema{Type: p.Type, Description: "as in " + p.Comment}
			if p.Items != nil {
				short.Items = &schema{Type: p.Items.Type}
			}
			s.Properties[name] = short
		}
	}
	return s
}

// inputSchema has one type for each property, since some hosts' dialects take no lists of types.
func (t *tool) inputSchema(vehicles []string) *schema {
	s := infer(t.args)
	singleTypes(s)
	add := func(name string, property *schema) {
		if s.Properties == nil {
			s.Properties = map[string]*schema{}
		}
		s.Properties[name], s.PropertyOrder = property, append(s.PropertyOrder, name)
	}
	if hub := slices.Contains(vehicles, AnyVehicle); len(vehicles) > 1 && !t.AllVehicles || hub && !t.onHub() {
		property := &schema{Type: "string"}
		if !hub && len(vehicles) <= mostListedVehicles {
			for _, id := range vehicles {
				property.Enum = append(property.Enum, id)
			}
		}
		add("vehicle", property)
		s.Required = append(s.Required, "vehicle")
	}
	if t.Tier != action.Read {
		add("request_id", &schema{Type: "string"})
	}
	if s.Properties == nil {
		s.Properties = map[string]*schema{} // some hosts reject an object without it
	}
	return s
}

func singleTypes(s *schema) {
	if s == nil {
		return
	}
	if len(s.Types) > 0 {
		s.Type, s.Types = s.Types[len(s.Types)-1], nil
	}
	// validate refuses further names unless the type is a map, and the word costs every turn.
	if open := s.AdditionalProperties; open != nil && open.Not != nil {
		s.AdditionalProperties = nil
	}
	singleTypes(s.AdditionalProperties)
	singleTypes(s.Items)
	for _, p := range s.Properties {
		singleTypes(p)
	}
}

// outputSchema names and types a result's top keys. A terse one, for the list that is paid for in every turn, types only the plain values that are never null.
// It requires none and forbids none, so that it admits the failure object and alerts.
func outputSchema(result reflect.Type, terse bool) map[string]any {
	properties := map[string]any{}
	for name, p := range infer(result).Properties {
		switch {
		case name == "next" || name == "note":
		case p.Type != "" && (!terse || p.Type != "object"):
			properties[name] = map[string]any{"type": p.Type}
		case terse || len(p.Types) == 0:
			properties[name] = map[string]any{}
		case p.Types[len(p.Types)-1] == "array":
			properties[name] = map[string]any{"type": "array"}
		default:
			properties[name] = map[string]any{"type": p.Types}
		}
	}
	return map[string]any{"type": "object", "properties": properties}
}
