package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"mavgate/internal/app"
	"mavgate/internal/config"
	"mavgate/internal/mcpserver"
	"mavgate/internal/proxy"
	"mavgate/internal/statedir"
)

const minIdleTimeout = 100 * time.Millisecond

type stdioCmd struct {
	daemonFlags
	IdleTimeout time.Duration `group:"Server" default:"30s" placeholder:"TIME" help:"A daemon that stdio starts ends after this long with no client and nothing armed. Default: ${default}."`
	// RunDaemon is how stdio starts the daemon: as itself, so that both read the same settings.
	RunDaemon bool `hidden:""`
}

func (c *stdioCmd) Help() string {
	return `This is the command for an MCP host's settings. It passes calls to the state folder's daemon, and starts one if none runs, so a flight outlives the chat window. It never joins a daemon with another link or other limits than those asked for. Given none at all, it joins the daemon that you started with serve, as that is.`
}

func (c *stdioCmd) Run(ctx context.Context, e *env) error {
	if c.RunDaemon {
		return c.runDaemon(ctx, e, app.Options{
			IdleTimeout: max(c.IdleTimeout, minIdleTimeout),
			Ready:       func(statedir.Daemon, config.Settings) { note(e.stderr, proxy.ReadyLine) },
		})
	}
	settings, err := c.settings()
	if err == nil && c.IdleTimeout < minIdleTimeout {
		err = usageError{fmt.Errorf("--idle-timeout is %s; give at least %s", c.IdleTimeout, minIdleTimeout)}
	}
	if err != nil {
		return explainToHost(ctx, e, err)
	}
	p := proxy.Start(ctx, proxy.Options{Settings: settings, StateDir: e.stateDir, Command: e.daemonCommand})
	defer p.Close()
	if isTerminal(e.stdin) {
		note(e.stderr, "mavgate: waiting for MCP messages on standard input; to try tools by hand, use mavgate serve and mavgate call")
	}
	return speak(ctx, e, mcpserver.Listing(p, settings.Toolsets))
}

func (e *env) daemonCommand() (*exec.Cmd, error) {
	self, err := os.Executable()
	return exec.Command(self, append(slices.Clone(e.args), "--run-daemon")...), err //nolint:gosec // this program, with its own arguments
}

func speak(ctx context.Context, e *env, backend mcpserver.Backend) error {
	err := mcpserver.New(backend).Run(ctx, mcpserver.Stdio(e.stdin, e.stdout))
	if ctx.Err() != nil {
		return nil //nolint:nilerr // a signal is how hosts end a server
	}
	return err
}

// explainToHost keeps MCP up with bad settings, because a host would show no more than "server
// failed". The command still fails with problem when input ends.
func explainToHost(ctx context.Context, e *env, problem error) error {
	if isTerminal(e.stdin) {
		return problem
	}
	note(e.stderr, "mavgate: "+problem.Error())
	if err := speak(ctx, e, proxy.Misconfigured{Err: problem}); err != nil {
		return err
	}
	return usageError{errShown}
}
