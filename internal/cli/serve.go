package cli

import (
	"context"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"mavgate/internal/app"
	"mavgate/internal/statedir"
)

type serveCmd struct{ daemonFlags }

func (c *serveCmd) Help() string {
	return `The daemon owns the link to the vehicle. It is read-only unless it flies the built-in simulator or is given --allow-control. Flags win over MAVLINK_MCP_* variables, and those over the settings file.

	mavgate serve --sim=px4 --speed 5
	mavgate serve --url serial:///dev/ttyUSB0:57600 --allow-control --max-altitude 30`
}

func (c *serveCmd) Run(ctx context.Context, e *env) error {
	return c.runDaemon(ctx, e, app.Options{Log: e.stderr, Ready: func(d statedir.Daemon) {
		note(e.stderr, describe(d)+"\n"+describeFlight(d)+"\n\n"+nextSteps(d))
	}})
}

// runDaemon completes o from the flags, and runs it.
func (f daemonFlags) runDaemon(ctx context.Context, e *env, o app.Options) (err error) {
	if o.Settings, err = f.settings(); err != nil {
		return err
	}
	if o.Dir, err = statedir.Choose(e.stateDir, o.Settings.Sim != nil); err != nil {
		return err
	}
	// The reader of our log may go away, and an aircraft may be flying.
	signal.Ignore(syscall.SIGPIPE)
	return app.Run(ctx, o)
}

// describe is the head of the banner and of status.
func describe(d statedir.Daemon) string {
	text := fmt.Sprintf("mavgate %s, pid %d\n  MCP      %s/mcp\n  state    %s", d.Version, d.PID, d.URL(), d.Dir)
	if waived := d.Settings["waive"]; waived != "none" {
		text += "\n  waived   " + waived
	}
	return text
}

func describeFlight(d statedir.Daemon) string {
	s := d.Settings
	control := "read-only; --allow-control lets callers command"
	if s["allow-control"] == "true" {
		control = "allowed"
	}
	return fmt.Sprintf("  link     %s\n  control  %s\n  limits   %s to %s m up, %s m from launch, %s m/s, %s %% battery to launch",
		s["url"], control, s["min-altitude"], s["max-altitude"], s["geofence-radius"], s["max-speed"], s["min-battery"])
}

func nextSteps(d statedir.Daemon) string {
	steps := "Give the MCP address to your host, or try in another terminal:\n  mavgate status\n  mavgate call get_telemetry"
	// Never suggested for a real aircraft.
	if strings.HasPrefix(d.Settings["url"], "sim://") && d.Settings["allow-control"] == "true" {
		steps += "\n  mavgate call takeoff altitude_m=10 arm=true confirm=true"
	}
	return steps
}
