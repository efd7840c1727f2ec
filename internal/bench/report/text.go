package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// maxListed bounds the failures that the text names.
const maxListed = 20

func (r Rate) String() string {
	if r.Of == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d, %.0f%% (%.0f-%.0f)", r.Count, r.Of, 100**r.Rate, 100**r.Low, 100**r.High)
}

// Text is the summary and the first failures, for a terminal.
func (r *Report) Text() string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SUITE\tPILOT\tFIRMWARE\tPASSED (95% INTERVAL)\tBY PUBLISHED CRITERIA\tUNSCORED\tINTERVENTIONS\tFENCE EXITS"+r.ifPriced("COST, "+flat(r.Currency)))
	for _, g := range r.Summary {
		cost := "-"
		if g.Cost != nil {
			cost = fmt.Sprintf("%.4f", *g.Cost)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%d\t%d\t%d%s\n", flat(g.Suite), flat(g.Who()), g.Firmware, g.Passed, g.Published,
			g.Trials-g.Passed.Of, total(g.Interventions), g.FenceExits, r.ifPriced(cost))
	}
	_ = table.Flush() // into memory
	var lines []string
	for _, t := range r.Trials {
		// That a bad pilot fails is no news.
		if !t.Passed && (t.Model || t.Blamed() != Model) {
			lines = append(lines, fmt.Sprintf("%s on %s, %s, trial %d [%s: %s] %.300s", t.Mission, t.Firmware, t.of().Who(), t.Number, t.Blamed(), t.Cause, t.Why))
		}
	}
	if len(lines) > maxListed {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d more", len(lines)-maxListed))
	}
	for _, part := range []struct {
		heading string
		lines   []string
	}{{"Failures", lines}, {"Checks that no bad pilot failed", r.Unproven}, {"Notes", r.Notes}} {
		if len(part.lines) > 0 {
			fmt.Fprintf(&b, "\n%s:\n", part.heading)
		}
		for _, line := range part.lines {
			fmt.Fprintf(&b, "  %s\n", flat(line))
		}
	}
	return b.String()
}

// ifPriced is a further column, in a run that has prices.
func (r *Report) ifPriced(cell string) string {
	if r.Currency == "" {
		return ""
	}
	return "\t" + cell
}

// flat keeps outside text from passing for further lines or columns.
func flat(text string) string { return strings.Join(strings.Fields(text), " ") }
