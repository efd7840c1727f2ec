package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"mavgate/internal/flights"
	"mavgate/internal/statedir"
)

var _ = subcommand[flightsCmd]("flights", "Inspect", "List past flights, or export one.")

type flightsCmd struct {
	List   flightsListCmd   `cmd:"" default:"withargs" help:"List the flights in the state folder, newest first."`
	Export flightsExportCmd `cmd:"" help:"Write a flight as GeoJSON, KML, CSV or an HTML report."`
}

func (e *env) flights(ctx context.Context) (*flights.Store, []string, error) {
	auditDir, err := statedir.FindAudit(ctx, e.stateDir)
	if err != nil {
		return nil, nil, err
	}
	dir := filepath.Dir(auditDir)
	if _, err := os.Stat(dir); err != nil {
		return nil, nil, fmt.Errorf("%w; name the daemon's folder with --state-dir", err)
	}
	store := flights.Open(dir)
	ids, err := store.IDs()
	return store, ids, err
}

type flightsListCmd struct {
	Last uint `default:"20" placeholder:"N" help:"How many to list; 0 is all. Default: ${default}."`
	jsonFlag
}

func (c *flightsListCmd) Run(ctx context.Context, e *env) error {
	store, ids, err := e.flights(ctx)
	if err != nil {
		return err
	}
	if c.Last > 0 && uint(len(ids)) > c.Last {
		note(e.stderr, fmt.Sprintf("The newest %d of %d flights; --last 0 lists all.", c.Last, len(ids)))
		ids = ids[:c.Last]
	}
	summaries := make([]flights.Summary, len(ids))
	for i, id := range ids {
		if summaries[i] = store.Summarise(ctx, id); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return c.print(e.stdout, map[string]any{"flights": summaries}, describeFlights(summaries))
}

func describeFlights(summaries []flights.Summary) string {
	if len(summaries) == 0 {
		return "No flight has been recorded. One is, from arming to disarming, whenever the daemon runs."
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "Flight\tStarted")
	for _, figure := range summaries[0].Figures() {
		fmt.Fprint(table, "\t"+figure[0])
	}
	for _, s := range summaries {
		fmt.Fprint(table, "\n"+inert(oneLine(s.ID)))
		if !s.Start.IsZero() {
			fmt.Fprint(table, "\t"+s.Start.Local().Format(time.DateTime))
			for _, figure := range s.Figures() {
				fmt.Fprint(table, "\t"+figure[1])
			}
		}
		if len(s.Problems) > 0 {
			fmt.Fprint(table, "\t"+oneLine(strings.Join(s.Problems, "; ")))
		}
	}
	_ = table.Flush() // it writes to memory
	return text.String()
}

type flightsExportCmd struct {
	Flight string `arg:"" help:"A flight's id, or last."`
	File   string `arg:"" help:"A new file that ends in .geojson, .kml, .csv or .html."`
}

func (c *flightsExportCmd) Run(ctx context.Context, e *env) error {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(c.File), "."))
	if !slices.Contains(flights.Formats, format) {
		return usageError{fmt.Errorf("%q does not say its format; end it in .%s", c.File, strings.Join(flights.Formats, ", ."))}
	}
	store, _, err := e.flights(ctx)
	if err != nil {
		return err
	}
	flight, err := store.Read(ctx, strings.TrimSuffix(c.Flight, ".tlog"))
	if err != nil {
		return err
	}
	data, _, err := flight.Export(format)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("%w; name a new file in a folder that you can write to", err)
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(c.File))
	}
	note(e.stderr, oneLine(fmt.Sprintf("Wrote %s to %s.", flight.ID, c.File)))
	for _, problem := range flight.Problems {
		note(e.stderr, "  note  "+oneLine(problem))
	}
	return nil
}
