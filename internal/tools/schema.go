package tools

import (
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"mavgate/internal/action"
)

type schema = jsonschema.Schema

func infer(t reflect.Type) *schema {
	s, err := jsonschema.ForType(t, nil)
	if err != nil {
		panic(fmt.Sprintf("no schema for %s: %v", t, err))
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
	if len(vehicles) > 1 && !t.AllVehicles {
		property := &schema{Type: "string"}
		for _, id := range vehicles {
			property.Enum = append(property.Enum, id)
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
	s.AdditionalProperties = nil // validate refuses them, and the word costs every turn
	singleTypes(s.Items)
	for _, p := range s.Properties {
		singleTypes(p)
	}
}

// outputSchema names a result's top keys, and is paid for in every turn, so it goes no deeper.
// It requires none and forbids none, so that it admits the failure object and alerts.
func outputSchema(result reflect.Type) map[string]any {
	properties := map[string]any{}
	for name, p := range infer(result).Properties {
		switch {
		case name == "next" || name == "note":
		case p.Type != "":
			properties[name] = map[string]any{"type": p.Type}
		case p.Types[len(p.Types)-1] == "array":
			properties[name] = map[string]any{"type": "array"}
		default:
			properties[name] = map[string]any{"type": p.Types}
		}
	}
	return map[string]any{"type": "object", "properties": properties}
}
