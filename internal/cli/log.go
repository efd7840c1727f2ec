package cli

import (
	"context"
	"fmt"
	"os"

	"mavgate/internal/logsummary"
)

type logCmd struct {
	Summary logSummaryCmd `cmd:"" help:"Count a recording's messages and outline the flight."`
}

type logSummaryCmd struct {
	File string `arg:"" help:"A .tlog, or a raw MAVLink capture."`
	JSON bool   `help:"Print JSON."`
}

func (c *logSummaryCmd) Run(ctx context.Context, e *env) error {
	f, err := os.Open(c.File)
	if err != nil {
		return fmt.Errorf("%w; name a .tlog or a raw MAVLink capture", err)
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })() // Ctrl-C ends a long read
	summary, err := logsummary.Read(f)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if c.JSON {
		return printJSON(e.stdout, summary)
	}
	return printText(e.stdout, summary.Text())
}
