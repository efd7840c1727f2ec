package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"mavgate/internal/console"
	"mavgate/internal/statedir"
)

var _ = subcommand[consoleCmd]("console", "Operate", "Open the operator's page in a browser, and print its link.")

type consoleCmd struct {
	Print bool `help:"Only print the link."`
}

func (c *consoleCmd) Help() string {
	return fmt.Sprintf("Whoever opens the link within %g minutes is the operator. Keep it from models, and out of logs.", console.LinkLasts.Minutes())
}

func (c *consoleCmd) Run(ctx context.Context, e *env) error {
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	if api.Daemon.Socket != "" {
		return errors.New("a node opens no port; open the hub's console, or start the node with --http 127.0.0.1:8765")
	}
	link, err := console.Link(api.Daemon, false)
	if err != nil {
		return err
	}
	if err := printText(e.stdout, link); err != nil || c.Print {
		return err
	}
	if err := openConsole(api.Daemon); err != nil {
		note(e.stderr, fmt.Sprintf("No browser was opened (%v). Open that link in one within %g minutes.", err, console.LinkLasts.Minutes()))
	}
	return nil
}

// openConsole does not wait for the browser, which may run for days.
func openConsole(d statedir.Daemon) error {
	command := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(command) > 0:
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "":
		return errors.New("there is no display")
	default:
		command = []string{"xdg-open"}
	}
	link, err := console.Link(d, true)
	if err != nil {
		return err
	}
	browser := exec.Command(command[0], append(command[1:], link)...) //nolint:gosec // the user's own choice of browser
	if err := browser.Start(); err != nil {
		return err
	}
	return browser.Process.Release()
}

// describeConsole is the banner's line. A service's banner goes to the system's journal, which others can read.
func describeConsole(d statedir.Daemon, e *env) string {
	link, err := console.Link(d, false)
	switch {
	case d.Socket != "":
		return "the hub's"
	case err != nil || os.Getenv("JOURNAL_STREAM") != "" && !isTerminal(e.stderr):
		return "mavgate console gives its link"
	case !console.Built():
		return link + " (not in this binary; make build adds it)"
	}
	return link
}
