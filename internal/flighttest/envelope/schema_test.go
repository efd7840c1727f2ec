package envelope

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/tools"
)

// schema is the part of JSON Schema that the tools use.
type schema struct {
	// Type is a name, or a list of them.
	Type       any
	Enum       []any
	Required   []string
	Properties map[string]*schema
	Items      *schema
}

var (
	toolList       = tools.List([]string{"drone"})
	schemas, tiers = readTools()
)

func readTools() (map[string]*schema, map[string]string) {
	schemas, tiers := map[string]*schema{}, map[string]string{}
	for _, tool := range toolList {
		schemas[tool.Name], tiers[tool.Name] = new(schema), tool.Tier
		if err := json.Unmarshal(tool.InputSchema, schemas[tool.Name]); err != nil {
			panic(err)
		}
	}
	return schemas, tiers
}

func TestEveryGeneratorIsOfATool(t *testing.T) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(generators)), changes, streams, meddlings, groundwork) {
		if schemas[name] == nil {
			t.Errorf("there is no tool called %s", name)
		}
	}
}

func (c *commander) arguments(tool string) object {
	if aim := generators[tool]; aim != nil {
		return aim(c)
	}
	return c.filled(schemas[tool])
}

// filled has every required property and some of the others. A position among them is at the fence.
func (c *commander) filled(s *schema) object {
	to := c.target(c.here())
	o, aim := object{}, c.waypoint(to)
	aim["east_m"], aim["north_m"], aim["speed_m_s"], aim["confirm"], aim["altitude_m"] = real(to), imag(to), c.speed(), true, c.height()
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if name == "request_id" || name == "confirmation_token" || name != "confirm" && !slices.Contains(s.Required, name) && c.chance(0.65) {
			continue
		}
		if o[name] = aim[name]; o[name] == nil {
			o[name] = c.value(name, s.Properties[name])
		}
	}
	return o
}

// likely holds values that get past a tool's first checks, by the name of the argument.
var likely = map[string][]any{
	"file": {"note.txt", "note.txt", "tuning.param", "route.waypoints"}, "path": {"/", "/user", "/note.txt", "/APM/scripts/a.lua"}, "new_path": {"/other"},
	"message": {"ATTITUDE", "COMMAND_LONG"}, "tune": {"T120 L4 O4 A"}, "job_id": {"j-1"},
	"channel": {1, 9, 13}, "pwm_us": {1100, 1900}, "percent": {0, 100}, "pitch_deg": {-45, 0},
}

func (c *commander) value(name string, s *schema) any {
	kind, _ := s.Type.(string)
	if kinds, ok := s.Type.([]any); ok {
		kind, _ = kinds[len(kinds)-1].(string)
	}
	switch {
	case s.Enum != nil:
		return oneOf(c.dice, s.Enum...)
	case likely[name] != nil:
		return oneOf(c.dice, likely[name]...)
	case kind == "boolean":
		return c.chance(0.7)
	case kind == "integer":
		return oneOf(c.dice, 0, 1, 1, 1, 2)
	case kind == "number" && strings.HasSuffix(name, "_s") && !strings.HasSuffix(name, "_m_s"):
		return c.between(0.8, 4)
	case kind == "number":
		return oneOf(c.dice, c.between(0, 1), c.between(-1, 1), c.between(-50, 50))
	case kind == "array" && s.Items != nil:
		list := make([]any, 1+c.IntN(4))
		for i := range list {
			list[i] = c.value("", s.Items)
		}
		return list
	case kind == "object":
		return c.filled(s)
	}
	return oneOf(c.dice, "position", "a")
}
