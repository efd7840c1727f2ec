package tools

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Reference words a toolset for the manual, from the declarations that clients get.
func Reference(toolset string) string {
	var b strings.Builder
	for _, t := range declared {
		if t.toolset != toolset {
			continue
		}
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
		if values := cmp.Or(p.Items, p).Enum; len(values) > 0 {
			notes += "; one of " + strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ", ")
		}
		if p.Comment != "" {
			notes += "; as in `" + p.Comment + "`"
		}
		rows = append(rows, fmt.Sprintf("| `%s%s` | %s | %s |", prefix, name, p.Type, notes))
		switch {
		case p.Comment != "":
		case p.Items != nil:
			rows = append(rows, fields(prefix+name+"[].", p.Items, false)...)
		default:
			rows = append(rows, fields(prefix+name+".", p, false)...)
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
