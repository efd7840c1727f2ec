package cli

import (
	"context"
	"fmt"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"mavgate/internal/app"
	"mavgate/internal/cluster/embedded"
	"mavgate/internal/config"
	"mavgate/internal/statedir"
)

var _ = subcommand[hubCmd]("hub", "Run", "Serve a fleet whose nodes are on other machines.")

type hubCmd struct{ config.HubOptions }

func (c *hubCmd) Help() string {
	return `The hub offers the tools of every node at one MCP address, and keeps a copy of each audit log. Each node keeps its own gate and limits, and flies on without the hub.

	mavgate hub --listen 10.8.0.1:4222
	mavgate node add alpha`
}

func (c *hubCmd) Run(ctx context.Context, e *env) (err error) {
	o := app.Options{Log: e.stderr, Embed: embedded.Start, Ready: func(d statedir.Daemon, s config.Settings) {
		if !s.Log.JSON {
			note(e.stderr, describe(d)+"\n  NATS     "+d.Settings["nats"]+"\n\nConsole: "+describeConsole(d, e)+"\n\n"+hubSteps(d))
		}
	}}
	if o.Settings, err = config.LoadHub(c.HubOptions); err != nil {
		return err
	}
	if o.Dir, err = hubDir(e.stateDir); err != nil {
		return err
	}
	signal.Ignore(syscall.SIGPIPE) // the reader of our log may go away
	return app.Run(ctx, o)
}

// hubDir gives a hub a default folder of its own, beside those of the daemons.
func hubDir(given string) (statedir.Dir, error) {
	dir, err := statedir.Choose(given, false)
	if given == "" {
		dir = statedir.Dir(filepath.Join(filepath.Dir(string(dir)), "hub"))
	}
	return dir, err
}

func hubSteps(d statedir.Daemon) string {
	join := strings.NewReplacer("//0.0.0.0:", "//THIS-MACHINE:", "//[::]:", "//THIS-MACHINE:").Replace(d.Settings["nats"])
	steps := fmt.Sprintf("Make a credential for each aircraft, and start a node beside it:\n  mavgate node add alpha\n  mavgate serve --join %s --credential alpha.credential --sim", join)
	if strings.HasPrefix(join, "tls://127.") {
		steps += "\nOnly nodes on this machine can join. For others, give --listen an address that they reach."
	}
	return steps
}
