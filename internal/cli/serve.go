package cli

import (
	"context"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"mavgate/internal/app"
	"mavgate/internal/config"
	"mavgate/internal/statedir"
	"mavgate/internal/token"
)

type serveCmd struct{ daemonFlags }

func (c *serveCmd) Help() string {
	return `The daemon owns the link to the vehicle. It is read-only unless it flies the built-in simulator or is given --allow-control. Flags win over MAVLINK_MCP_* variables, and those over the settings file.

	mavgate serve --sim=px4 --speed 5
	mavgate serve --url serial:///dev/ttyUSB0:57600 --allow-control --max-altitude 30`
}

func (c *serveCmd) Run(ctx context.Context, e *env) error {
	return c.runDaemon(ctx, e, app.Options{Log: e.stderr, Ready: func(d statedir.Daemon, s config.Settings) {
		if s.Log.JSON {
			return // a program reads this, and the log says the same
		}
		lines := append([]string{describe(d)}, describeFlight(d.Settings)...)
		for _, warning := range s.Warnings() {
			lines = append(lines, "  note     "+oneLine(warning))
		}
		note(e.stderr, strings.Join(lines, "\n")+"\n\nConsole: "+describeConsole(d, e)+"\n\n"+nextSteps(d))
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
	text := fmt.Sprintf("mavgate %s, pid %d\n  MCP      %s\n  callers  %s\n  state    %s", d.Version, d.PID, d.MCP, describeCallers(d.Dir), d.Dir)
	if waived := d.Settings["waive"]; waived != "none" {
		text += "\n  waived   " + waived
	}
	return text
}

func describeCallers(dir statedir.Dir) string {
	switch set, err := (token.Store{Dir: dir}).Load(); {
	case err != nil:
		return "none: " + oneLine(err.Error())
	case !set.Required:
		return "any program on this machine, until mavgate token add"
	default:
		return fmt.Sprintf("stdio, call, and holders of a token (%d)", len(set.Entries))
	}
}

func describeFlight(s map[string]string) []string {
	control := "read-only; --allow-control lets callers command"
	if s["allow-control"] == "true" {
		control = "allowed"
		if s["approval"] == "operator" {
			control += "; launches wait for mavgate approve"
		}
		if s["trust-elicitation"] == "true" {
			control += "; hosts may approve for their user"
		}
	}
	lines := []string{"  link     " + s["url"], "  control  " + control,
		fmt.Sprintf("  limits   %s to %s m up, %s m from launch, %s m/s, %s %% battery to launch",
			s["min-altitude"], s["max-altitude"], s["geofence-radius"], s["max-speed"], s["min-battery"])}
	if s["geofence"] != "none" {
		lines = append(lines, "  zones    "+s["geofence"])
	}
	if s["forward"] != "none" {
		may := "read"
		if s["forward-control"] == "true" {
			may = "command"
		}
		lines = append(lines, fmt.Sprintf("  forward  %s, which may %s", s["forward"], may))
	}
	return lines
}

func nextSteps(d statedir.Daemon) string {
	steps := "Give the MCP address to your host, or try in another terminal:\n  mavgate status\n  mavgate call get_telemetry"
	if d.Socket != "" {
		steps = strings.Replace(steps, "Give the MCP address to your host, or try", "Agents reach this node at its hub. On this machine, try", 1)
	}
	// Never suggested for a real aircraft.
	if strings.HasPrefix(d.Settings["url"], "sim://") && d.Settings["allow-control"] == "true" {
		steps += "\n  mavgate call takeoff altitude_m=10 arm=true confirm=true"
	}
	return steps
}
