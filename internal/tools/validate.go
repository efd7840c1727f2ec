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
	if raw = bytes.TrimSpace(raw); len(raw) > 0 && string(raw) != "null" {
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
		if s.Type == "number" {
			if n, err := v.Float64(); err != nil || math.Abs(n) > maxMagnitude && name != parameterValue {
				return fault.New(fault.BadArguments, "check the units: degrees, metres, m/s and seconds", "%s is %.40s, and numbers may not exceed %.0f", name, v, maxMagnitude)
			}
			return nil
		}
	case string:
		if s.Type == "string" && len(v) > maxStringBytes {
			return fault.New(fault.BadArguments, "shorten it", "%s is %d bytes long, and the limit is %d", name, len(v), maxStringBytes)
		} else if s.Type == "string" {
			return nil
		}
	case bool:
		if s.Type == "boolean" {
			return nil
		}
	}
	return wrongType(name, s.Type, value)
}

func conformItems(name string, s *schema, items []any) *fault.Fault {
	for i, item := range items {
		itemName := fmt.Sprintf("item %d of %s", i+1, name)
		if f := conform(itemName, itemName+": ", s, item); f != nil {
			return f
		}
	}
	return nil
}

func conformObject(name, prefix string, s *schema, object map[string]any) *fault.Fault {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		property, known := s.Properties[key]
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
