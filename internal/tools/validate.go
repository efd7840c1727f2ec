package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/spell"
)

// parameterValue is the one argument that may be any number: a parameter can hold 32 bits of flags.
const parameterValue = "value"

// Limits on a call's arguments.
const (
	MaxArgumentBytes = 256 << 10
	maxStringBytes   = 128
	maxMagnitude     = 1e6
)

// validate checks arguments against a schema, in words that a model can act on, and returns them in a canonical form.
// It guesses nothing: a misspelt height that was dropped, or "1,5" read as 15, would move a real aircraft.
func validate(name string, s *schema, raw json.RawMessage) (json.RawMessage, error) {
	if len(raw) > MaxArgumentBytes {
		return nil, fault.New(fault.BadArguments, "send less", "the arguments are %d bytes, and the limit is %d", len(raw), MaxArgumentBytes)
	}
	var args any = map[string]any{}
	if raw = bytes.TrimSpace(raw); len(raw) > 0 && string(raw) != "null" && string(raw) != "{}" {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		if err := decoder.Decode(&args); err != nil {
			return nil, fault.New(fault.BadArguments, "send a JSON object", "the arguments are not JSON: %v", err)
		}
	}
	if f := conform("the arguments of "+name, "", s, args); f != nil {
		return nil, f
	}
	return mustJSON(args), nil
}

// conform checks one value. It is called name in messages, and its members begin with prefix.
func conform(name, prefix string, s *schema, value any) *fault.Fault {
	if s.Type == "" {
		return nil // any value will do
	}
	switch v := value.(type) {
	case map[string]any:
		if s.Type == "object" {
			return conformObject(name, prefix, s, v)
		}
	case []any:
		if s.Type == "array" {
			return conformItems(name, s.Items, v)
		}
	case json.Number:
		if s.Type == "number" || s.Type == "integer" {
			return conformNumber(name, s, v)
		}
	case string:
		if s.Type == "string" {
			return conformString(name, s, v)
		}
	case bool:
		if s.Type == "boolean" {
			return nil
		}
	}
	return wrongType(name, s.Type, value)
}

func conformNumber(name string, s *schema, v json.Number) *fault.Fault {
	limit := maxMagnitude
	if s.Maximum != nil {
		limit = *s.Maximum
	}
	n, err := v.Float64()
	if err != nil || math.Abs(n) > limit && name != parameterValue {
		return fault.New(fault.BadArguments, "check the units: degrees, metres, m/s and seconds", "%s is %.40s, and it may not exceed %.0f", name, v, limit)
	}
	if s.Minimum != nil && n < *s.Minimum {
		return fault.New(fault.BadArguments, fmt.Sprintf("give %g or more", *s.Minimum), "%s is %.40s", name, v)
	}
	if s.Type == "integer" && n != math.Trunc(n) {
		return fault.New(fault.BadArguments, "give a whole number", "%s is %.40s", name, v)
	}
	return nil
}

func conformString(name string, s *schema, v string) *fault.Fault {
	limit := maxStringBytes
	if s.MaxLength != nil {
		limit = *s.MaxLength
	}
	if len(v) > limit {
		return fault.New(fault.BadArguments, "shorten it", "%s is %d bytes long, and the limit is %d", name, len(v), limit)
	}
	if len(s.Enum) == 0 || slices.Contains(s.Enum, any(v)) {
		return nil
	}
	values := make([]string, len(s.Enum))
	for i, e := range s.Enum {
		values[i] = e.(string)
	}
	return fault.New(fault.BadArguments, fmt.Sprintf("did you mean %s? The values are: %s", spell.Nearest(v, values), strings.Join(values, ", ")), "%s cannot be %.40q", name, v)
}

// whole spells 3.0 as 3 where an integer is wanted, since some clients have only one kind of number.
func whole(s *schema, value any) any {
	if n, ok := value.(json.Number); ok && s.Type == "integer" {
		f, _ := n.Float64()
		return json.Number(strconv.FormatFloat(f, 'f', 0, 64))
	}
	return value
}

func conformItems(name string, s *schema, items []any) *fault.Fault {
	for i, item := range items {
		itemName := fmt.Sprintf("item %d of %s", i+1, name)
		if f := conform(itemName, itemName+": ", s, item); f != nil {
			return f
		}
		items[i] = whole(s, item)
	}
	return nil
}

func conformObject(name, prefix string, s *schema, object map[string]any) *fault.Fault {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		property, known := s.Properties[key]
		if !known && s.AdditionalProperties != nil {
			property, known = s.AdditionalProperties, true
		}
		switch {
		case !known && len(s.PropertyOrder) == 0:
			return fault.New(fault.BadArguments, "call it with no arguments", "%.40q is not among %s", key, name)
		case !known:
			return fault.New(fault.BadArguments, fmt.Sprintf("did you mean %s? The names are: %s", spell.Nearest(key, s.PropertyOrder), strings.Join(s.PropertyOrder, ", ")),
				"%.40q is unknown in %s", key, name)
		case object[key] == nil:
			delete(object, key) // models send null for what they leave out
		default:
			if f := conform(prefix+key, "", property, object[key]); f != nil {
				return f
			}
			object[key] = whole(property, object[key])
		}
	}
	for _, key := range s.Required {
		// The gate has better words for a launch without confirm, and for a call that names no vehicle.
		if _, given := object[key]; !given && key != "confirm" && key != "vehicle" {
			return fault.New(fault.BadArguments, fmt.Sprintf("add %s, a %s", key, s.Properties[key].Type), "%s is missing from %s", key, name)
		}
	}
	return nil
}

func wrongType(name, want string, value any) *fault.Fault {
	got, remedy := fmt.Sprintf("%.60s", mustJSON(value)), "send a JSON "+want
	if text, ok := value.(string); ok {
		got = "the string " + got
		n, err := strconv.ParseFloat(text, 64)
		switch {
		case want == "number" && err == nil && (math.IsNaN(n) || math.IsInf(n, 0)):
			remedy = "send a finite number"
		case json.Valid([]byte(text)):
			remedy += ", without quotation marks"
		}
	}
	return fault.New(fault.BadArguments, remedy, "%s must be a JSON %s, not %s", name, want, got)
}
