package tools

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
)

// How many matches come with their schemas, and how many more by name.
const matchesInFull, matchesByName = 4, 12

type findArgs struct {
	Query string `json:"query" max:"400"`
}

type match struct {
	Name        string          `json:"name"`
	Toolset     string          `json:"toolset"`
	Tier        action.Tier     `json:"tier"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Unsupported string          `json:"unsupported,omitempty" jsonschema:"why the vehicle cannot do it"`
}

type matches struct {
	Tools []match  `json:"tools"`
	Also  []string `json:"also,omitempty"`
	Next  string   `json:"next"`
}

var findTools = query(spec{Name: "find_tools", AllVehicles: true,
	Description: "Find more tools from plain words, with their schemas: places, mission files, camera, gimbal, parameters, logs, sensors, orbit, follow and so on."},
	func(_ context.Context, c *invocation, a findArgs) (matches, error) {
		r := matches{Tools: []match{}, Next: "call call_tool with a name and its arguments"}
		for i, t := range search(a.Query) {
			if i == matchesInFull+matchesByName {
				break
			}
			switch why, everywhere := t.unsupportedOn(c.catalog.gate.Views()); {
			case t.toolset == Core && t.Name != a.Query && i > 0:
				r.Also = append(r.Also, t.Name) // the caller has its schema already
			case i < matchesInFull:
				r.Tools = append(r.Tools, match{t.Name, t.toolset, t.Tier, t.Description, mustJSON(t.inputSchema(schemaIDs(c.catalog.gate))), why})
			case everywhere && why != "":
				r.Also = append(r.Also, t.Name+" (unsupported)")
			default:
				r.Also = append(r.Also, t.Name)
			}
		}
		if len(r.Tools) == 0 {
			r.Next = "nothing matches; try other words, or the name of a toolset: " + strings.Join(Toolsets(), ", ")
		}
		return r, nil
	})

type callArgs struct {
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments,omitempty"`
}

// callTool never runs: the catalog turns a call of it into the call that it carries, with that tool's own tier and checks.
var callTool = &tool{args: reflect.TypeFor[callArgs](), result: reflect.TypeFor[none](),
	spec: spec{Name: "call_tool", Tier: action.Fly, AllVehicles: true, Pictures: true,
		Description: "Call a tool that find_tools gave. Its own tier and the gate's rules apply."}}

// unwrap makes a checked call of call_tool the call that it carries.
func (in *invocation) unwrap() error {
	var outer struct {
		Name      string                     `json:"name"`
		Arguments map[string]json.RawMessage `json:"arguments"`
		RequestID json.RawMessage            `json:"request_id"`
	}
	outer.Arguments = map[string]json.RawMessage{}
	if err := json.Unmarshal(in.Arguments, &outer); err != nil {
		return err
	}
	if outer.Name == callTool.Name {
		return fault.New(fault.BadArguments, "give the name of the tool itself", "call_tool cannot call call_tool")
	}
	if t := find(outer.Name); outer.RequestID != nil && t != nil && t.Tier != action.Read && outer.Arguments["request_id"] == nil {
		outer.Arguments["request_id"] = outer.RequestID
	}
	in.Name, in.Arguments = outer.Name, mustJSON(outer.Arguments)
	return nil
}
