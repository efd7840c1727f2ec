package cli

import (
	"context"
	"strings"
)

type statusCmd struct {
	JSON bool `help:"Print JSON."`
}

func (c *statusCmd) Run(ctx context.Context, e *env) error {
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	status, err := api.Status(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		status.Summaries = nil
		return printJSON(e.stdout, status)
	}
	text := describe(status.Daemon)
	if status.Daemon.Detached {
		text += "\n  log      " + status.Daemon.Dir.LogPath() + " (stdio started this daemon; it ends when idle)"
	}
	text += "\n\n" + strings.Join(status.Summaries, "\n\n")
	if len(status.Approvals) > 0 {
		text += "\n\n" + describeWaiting(status.Approvals)
	}
	return printText(e.stdout, text)
}
