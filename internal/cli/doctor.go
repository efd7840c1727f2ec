package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"mavgate/internal/console"
	"mavgate/internal/doctor"
	"mavgate/internal/statedir"
	"mavgate/internal/tools"
)

var _ = subcommand[doctorCmd]("doctor", "Set up", "Find vehicles, and check link, firmware, failsafes, fence, state folder and keys.")

type doctorCmd struct {
	daemonFlags
	jsonFlag
}

func (c *doctorCmd) Help() string {
	return `Give it the flags that you would give to serve. With no link named it listens on the usual ports and on every serial port; with a daemon running it asks that. It commands nothing, and exits with 1 if a check failed.

	mavgate doctor
	mavgate doctor --url serial:///dev/ttyUSB0:57600 --max-altitude 30`
}

func (c *doctorCmd) Run(ctx context.Context, e *env) (err error) {
	p := doctor.Patient{Search: doctor.Usual(), Getenv: os.Getenv}
	p.Settings, p.SettingsErr = c.settings()
	if p.Dir, err = statedir.Choose(e.stateDir, p.Settings.Sim != nil); err != nil {
		return err
	}
	// A link on the command line is the one meant, unless the daemon has it.
	d, err := statedir.Find(ctx, e.stateDir)
	if named := c.URL != nil || c.Sim != nil; err == nil && (!named || d.Settings["url"] == p.Settings.Profile()["url"]) {
		p.Daemon, p.Dir = console.NewClient(d), d.Dir
	} else if err != nil && !named && !errors.Is(err, statedir.ErrNoDaemon) && len(statedir.Running(ctx)) > 1 {
		return err
	}

	findings := doctor.Examine(ctx, p)
	ok := !slices.ContainsFunc(findings, func(f tools.Finding) bool { return f.Grade == tools.Failing })
	if err := c.print(e.stdout, map[string]any{"ok": ok, "checks": findings}, describeFindings(findings)); err != nil || ok {
		return err
	}
	return errShown
}

func describeFindings(findings []tools.Finding) string {
	var text strings.Builder
	vehicle := ""
	for _, f := range findings {
		if f.Vehicle != vehicle {
			vehicle = f.Vehicle
			fmt.Fprintf(&text, "\n%s\n", vehicle)
		}
		fmt.Fprintf(&text, "%-8s %-14s %s\n", f.Grade, f.Check, oneLine(f.Detail))
		if f.Remedy != "" {
			fmt.Fprintf(&text, "%-8s %-14s %s\n", "", "  remedy", oneLine(f.Remedy))
		}
	}
	return text.String()
}
