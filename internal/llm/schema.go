package llm

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// node is a JSON object that keeps its order: a model writes properties in the schema's order, and reasoning must come first.
type node []member

type member struct {
	key   string
	value json.RawMessage
}

// parseNode gives nil for anything but an object.
func parseNode(data json.RawMessage) (n node) {
	dec := json.NewDecoder(bytes.NewReader(data))
	if t, err := dec.Token(); err != nil || t != json.Delim('{') {
		return nil
	}
	for dec.More() {
		var m member
		t, err := dec.Token()
		if m.key, _ = t.(string); err != nil || dec.Decode(&m.value) != nil {
			return nil
		}
		n = append(n, m)
	}
	return n
}

func (n node) get(key string) json.RawMessage {
	for _, m := range n {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

func (n node) with(key string, value json.RawMessage) node {
	if i := slices.IndexFunc(n, func(m member) bool { return m.key == key }); i >= 0 {
		n[i].value = value
		return n
	}
	return append(n, member{key, value})
}

func (n node) json() json.RawMessage {
	out := []byte{'{'}
	for i, m := range n {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, raw(m.key)...), ':'), m.value...)
	}
	return append(out, '}')
}

func listOf(data json.RawMessage) (list []json.RawMessage) {
	_ = json.Unmarshal(data, &list) // anything else is an empty list
	return list
}

func isUnion(m member) bool { return m.key == "anyOf" || m.key == "oneOf" || m.key == "allOf" }

// objectRoot makes a tool's schema a plain object, as every provider demands. The properties of alternatives
// become optional ones; the tool still checks its arguments.
func objectRoot(schema json.RawMessage) json.RawMessage {
	if bytes.HasPrefix(schema, []byte(`{"type":"object","properties":`)) && !bytes.Contains(schema, []byte(`Of"`)) {
		return schema // all of ours, on every turn
	}
	root := parseNode(schema)
	properties := parseNode(root.get("properties"))
	for _, m := range root {
		if !isUnion(m) {
			continue
		}
		for _, branch := range listOf(m.value) {
			for _, p := range parseNode(parseNode(branch).get("properties")) {
				if properties.get(p.key) == nil {
					properties = append(properties, p)
				}
			}
		}
	}
	return slices.DeleteFunc(root, isUnion).with("type", raw("object")).with("properties", properties.json()).json()
}

// showSchema puts the schema in the system text: a server that enforces one need not show it to the model.
func showSchema(system string, schema json.RawMessage) string {
	if schema == nil || strings.Contains(system, string(schema)) {
		return system
	}
	return strings.TrimSpace(system + "\n\nAnswer with JSON alone. It must fit this JSON Schema:\n" + string(schema))
}

// The limits of strict schemas.
const (
	maxStrictDepth    = 10
	maxStrictOptional = 24
)

// strictSchema is a schema in the subset that providers enforce: closed objects, and no bounds.
type strictSchema struct {
	json json.RawMessage
	// fits is false if the subset cannot say what the schema means, as with a free-form object.
	fits bool
	// optional counts the properties that are not required.
	optional int
}

func strictly(schema json.RawMessage) strictSchema {
	s := strictSchema{fits: hasObjectRoot(schema)}
	s.json = s.narrow(schema, 1)
	return s
}

func hasObjectRoot(schema json.RawMessage) bool {
	root := parseNode(schema)
	return textOf(root.get("type")) == "object" && !slices.ContainsFunc(root, isUnion)
}

func (s *strictSchema) narrow(schema json.RawMessage, depth int) json.RawMessage {
	if depth > maxStrictDepth {
		s.fits = false
		return schema
	}
	var out node
	in := parseNode(schema)
	for _, m := range in {
		switch m.key {
		case "type", "enum", "const", "description", "required":
		case "items":
			m.value = s.narrow(m.value, depth+1)
		case "properties":
			properties := parseNode(m.value)
			for i, p := range properties {
				properties[i].value = s.narrow(p.value, depth+1)
			}
			s.optional += max(0, len(properties)-len(listOf(in.get("required"))))
			m.value = properties.json()
		case "anyOf", "oneOf":
			branches := listOf(m.value)
			for i, b := range branches {
				branches[i] = s.narrow(b, depth+1)
			}
			m = member{"anyOf", raw(branches)}
		case "allOf", "$ref", "prefixItems", "patternProperties":
			s.fits = false
		default:
			continue
		}
		out = append(out, m)
	}
	if bytes.Contains(in.get("type"), []byte(`"object"`)) {
		more := in.get("additionalProperties")
		s.fits = s.fits && (string(more) == "false" || more == nil && parseNode(in.get("properties")) != nil)
		out = out.with("additionalProperties", raw(false))
	}
	s.fits = s.fits && (in.get("type") != nil || out.get("anyOf") != nil)
	return out.json()
}

// openAISchema is the strict form of a schema if it has one, in which nothing is optional, and otherwise the schema as a hint.
func openAISchema(schema json.RawMessage) fields {
	if s := strictly(schema); s.fits && s.optional == 0 {
		return fields{"name": "answer", "schema": s.json, "strict": true}
	}
	return fields{"name": "answer", "schema": schema, "strict": false}
}
