package tools

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Reference words every tool for the manual, from the declarations that clients get.
func Reference() string {
	var b strings.Builder
	for _, t := range declared {
		fmt.Fprintf(&b, "\n### %s\n\nTier: %s. %s\n", t.Name, t.Tier, t.Description)
		if rows := fields("", infer(t.args), true); len(rows) > 0 {
			fmt.Fprintf(&b, "\n| Argument | Type | Notes |\n|---|---|---|\n%s\n", strings.Join(rows, "\n"))
		}
		fmt.Fprintf(&b, "\nResult: %s.\n", outline(t.result))
	}
	return b.String()
}

func fields(prefix string, s *schema, top bool) []string {
	if top {
		singleTypes(s)
	}
	var rows []string
	for _, name := range s.PropertyOrder {
		p, notes := s.Properties[name], "optional"
		if slices.Contains(s.Required, name) {
			notes = "required"
		}
		if p.Description != "" {
			notes += "; " + p.Description
		}
		rows = append(rows, fmt.Sprintf("| `%s%s` | %s | %s |", prefix, name, p.Type, notes))
		if p.Items != nil {
			rows = append(rows, fields(prefix+name+"[].", p.Items, false)...)
		}
	}
	return rows
}

func outline(result reflect.Type) string { return keys(infer(result)) }

func keys(s *schema) string {
	if s.Items != nil {
		return keys(s.Items)
	}
	var parts []string
	for _, name := range s.PropertyOrder {
		part := "`" + name + "`"
		if p := s.Properties[name]; keys(p) != "" {
			part += " {" + keys(p) + "}"
		} else if p.Description != "" {
			part += " (" + p.Description + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}
