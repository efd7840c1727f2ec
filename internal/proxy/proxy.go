// Package proxy passes tool calls on to the daemon of a state folder, which it joins or starts.
// Hosts hide standard error, so whatever goes wrong is told in the tool results.
package proxy

import (
	"context"
	"errors"
	"os/exec"

	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/mcpserver"
	"mavgate/internal/statedir"
	"mavgate/internal/tools"
)

// Options says which daemon a proxy wants.
type Options struct {
	Settings config.Settings
	// StateDir is the folder as the user gave it, or empty.
	StateDir string
	// Command makes the command that runs a detached daemon with these settings. That process
	// prints [ReadyLine], or else why it could not start.
	Command func() (*exec.Cmd, error)
}

// Proxy is an MCP backend whose tools run in the daemon.
type Proxy struct {
	Options
	vehicles []string
	life     context.Context
	end      context.CancelFunc

	turn chan struct{} // holding its one slot guards what follows
	link *link
	// guest is the folder of an operator's daemon whose settings this proxy took as they were.
	guest statedir.Dir
}

// Start returns at once, and joins the daemon in the background.
func Start(ctx context.Context, o Options) *Proxy {
	p := &Proxy{Options: o, vehicles: o.Settings.VehicleIDs(), turn: make(chan struct{}, 1)}
	p.life, p.end = context.WithCancel(ctx)
	if o.Settings.Unspecified {
		if d, err := statedir.Find(ctx, o.StateDir); err == nil && !d.Detached {
			p.guest, p.vehicles = d.Dir, d.Vehicles
		}
	}
	go p.connect(p.life) //nolint:errcheck // the first call tries again, and reports
	return p
}

// Close leaves the daemon, which runs on.
func (p *Proxy) Close() {
	p.end()
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	p.drop()
}

// List needs no daemon, so a host's first requests never wait for one.
func (p *Proxy) List(toolsets ...string) []tools.Tool { return tools.List(p.vehicles, toolsets...) }

// Call sends call to the daemon at most once.
func (p *Proxy) Call(ctx context.Context, call tools.Call) tools.Result {
	return p.Converse(ctx, call, mcpserver.Turn{}).Result
}

// Converse implements [mcpserver.Asker]. It only relays: the daemon decides whether to ask, and
// what an answer is worth.
func (p *Proxy) Converse(ctx context.Context, call tools.Call, turn mcpserver.Turn) mcpserver.Reply {
	l, err := p.connect(ctx)
	if err != nil {
		return mcpserver.Reply{Result: notSent(err)}
	}
	reply, err := l.mcp.Converse(ctx, call, turn)
	if err == nil {
		return reply
	}
	if ctx.Err() == nil {
		l.broken.Store(true)
	}
	if refused, ok := errors.AsType[*console.RefusedError](err); ok {
		return mcpserver.Reply{Result: notSent(refused)}
	}
	return mcpserver.Reply{Result: mcpserver.Unanswered(call, err)}
}

// connect returns a live link to the daemon.
func (p *Proxy) connect(ctx context.Context) (*link, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if p.link != nil && p.link.alive() {
		return p.link, nil
	}
	p.drop()
	var err error
	p.link, err = p.join(ctx)
	return p.link, err
}

func (p *Proxy) drop() {
	if p.link != nil {
		p.link.close()
		p.link = nil
	}
}

// obstacleError is a reason for not joining that has its own rule and remedy.
type obstacleError struct{ rule, cause, remedy string }

func (e *obstacleError) Error() string { return e.cause }

func notSent(err error) tools.Result {
	obstacle, ok := errors.AsType[*obstacleError](err)
	if !ok {
		obstacle = &obstacleError{"daemon.unavailable", err.Error(),
			"show this to the user, who must mend it; then repeat the call"}
	}
	return tools.Failure(obstacle.rule, "nothing was sent to the vehicle: "+obstacle.cause, obstacle.remedy)
}

// Misconfigured is a backend that answers every call with what is wrong with the settings.
type Misconfigured struct{ Err error }

// List gives the usual tools, so that the model calls one and learns of the mistake.
func (Misconfigured) List(...string) []tools.Tool {
	return tools.List([]string{config.DefaultVehicle}, tools.Core)
}

// Call fails.
func (m Misconfigured) Call(context.Context, tools.Call) tools.Result {
	return notSent(&obstacleError{"settings.invalid", "mavgate's settings are wrong: " + m.Err.Error(),
		"ask the user to correct mavgate's entry in this host's MCP settings, and to restart the server"})
}
