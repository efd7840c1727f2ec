// Package cli is the command line. Data goes to standard output, all else to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/statedir"
	"mavgate/internal/version"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

const description = `Lets a language model fly ArduPilot and PX4 drones through MCP, within limits that you set.

Start with "mavgate serve --sim", then "mavgate call get_telemetry" in another terminal.`

type globalFlags struct {
	StateDir string           `placeholder:"DIR" help:"The daemon's state folder. Default: that of the one running daemon, or else your own."`
	Version  kong.VersionFlag `help:"Print the version."`
}

// env is what every command runs with.
type env struct {
	args           []string
	stateDir       string
	stdin          io.Reader
	stdout, stderr io.Writer
}

// usageError is a command line that cannot be right, whatever is running.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// errShown fails a command whose output already says why.
var errShown = errors.New("failed")

// Main runs the command line args and returns the exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // or we would undo nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	err := run(ctx, &env{args: args, stdin: stdin, stdout: stdout, stderr: stderr})
	if err == nil {
		return exitDone
	}
	if !errors.Is(err, errShown) {
		note(stderr, "mavgate: "+err.Error())
	}
	if errors.As(err, &usageError{}) || errors.As(err, &config.Error{}) {
		return exitUsage
	}
	return exitFailed
}

func run(ctx context.Context, e *env) error {
	var root globalFlags
	options := []kong.Option{
		kong.Name("mavgate"), kong.Description(description), kong.Writers(e.stdout, e.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.Vars(config.Defaults()), kong.Vars{"version": "mavgate " + version.String()},
		kong.NamedMapper("firmware", optionalFirmware{}),
		kong.BindFor(ctx), kong.Bind(e),
	}
	parser := kong.Must(&root, append(options, commandsFor(e.args)...)...)
	if completed(parser) {
		return nil
	}
	parsed, err := parser.Parse(joinNegatives(e.args))
	if err != nil {
		return misuse(ctx, e, err)
	}
	e.stateDir = root.StateDir
	return parsed.Run()
}

// misuse words an error of the parser.
func misuse(ctx context.Context, e *env, err error) error {
	command := "mavgate"
	if failed, ok := errors.AsType[*kong.ParseError](err); ok && failed.Context != nil {
		if selected := failed.Context.Selected(); selected != nil {
			command = selected.FullPath()
		}
		if len(e.args) == 0 {
			failed.Context.Stdout = e.stderr
			_ = failed.Context.PrintUsage(false) // the error below is enough without it
			fmt.Fprintln(e.stderr)
		}
	}
	err = usageError{fmt.Errorf("%w\nSee: %s --help", err, command)}
	if command == "mavgate stdio" {
		return explainToHost(ctx, e, err)
	}
	return err
}

// daemon returns a client of the daemon that the command is meant for.
func (e *env) daemon(ctx context.Context) (*console.Client, error) {
	d, err := statedir.Find(ctx, e.stateDir)
	if errors.Is(err, statedir.ErrNoDaemon) {
		return nil, fmt.Errorf("%w; start one with mavgate serve --sim, or with --url for a real link", err)
	}
	if err != nil {
		return nil, err
	}
	return console.NewClient(d), nil
}
