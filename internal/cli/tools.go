package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"mavgate/internal/config"
	"mavgate/internal/tools"
)

type toolsCmd struct {
	JSON bool `help:"Print every declaration in full, with its schemas."`
}

func (c *toolsCmd) Run(e *env) error {
	list := tools.List([]string{config.DefaultVehicle})
	if c.JSON {
		return printJSON(e.stdout, map[string]any{"tools": list})
	}
	table := tabwriter.NewWriter(e.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TOOL\tTOOLSET\tTIER\tDOES")
	for _, t := range list {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.Name, t.Toolset, t.Tier, opening(t.Description))
	}
	return table.Flush()
}

// opening is the first sentence of a description, or more when that is too short to say much.
func opening(description string) string {
	const enough = 20
	skip := min(enough, len(description))
	rest, _, _ := strings.Cut(description[skip:], ". ")
	return strings.TrimSuffix(description[:skip]+rest, ".")
}
