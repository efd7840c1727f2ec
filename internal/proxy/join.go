package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mavgate/internal/console"
	"mavgate/internal/mcpserver"
	"mavgate/internal/statedir"
	"mavgate/internal/version"
)

const (
	// joinTimeout and the longest tool call together stay under the 60 s at which clients give up.
	joinTimeout = 12 * time.Second
	// joinAttempts allows for a daemon that ends between being found and being joined.
	joinAttempts = 3
)

// link is an attachment to one run of the daemon.
type link struct {
	mcp    *mcpserver.Client
	over   <-chan struct{}
	broken atomic.Bool
	close  func()
}

func (l *link) alive() bool {
	select {
	case <-l.over:
		return false
	default:
		return !l.broken.Load()
	}
}

func (p *Proxy) join(ctx context.Context) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	dir, err := statedir.Choose(cmp.Or(string(p.guest), p.StateDir), p.Settings.Sim != nil)
	if err != nil {
		return nil, err
	}
	// Held until we are attached, so that no other proxy starts a second daemon or finds ours idle.
	done, err := dir.TakeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	for attempt := 1; ; attempt++ {
		d, err := p.provide(ctx, dir)
		if err != nil {
			return nil, err
		}
		if l, err := p.attach(ctx, d); err == nil || attempt == joinAttempts || ctx.Err() != nil {
			return l, err
		}
	}
}

// provide returns a running daemon that this proxy may join.
func (p *Proxy) provide(ctx context.Context, dir statedir.Dir) (statedir.Daemon, error) {
	if p.guest != "" {
		return p.host(ctx)
	}
	if d, err := dir.Daemon(ctx); err == nil {
		if replaced, err := p.consider(ctx, d); !replaced {
			return d, err
		}
	} else if !errors.Is(err, statedir.ErrNoDaemon) {
		return d, err
	}
	startErr := p.spawn(ctx)
	d, err := dir.Daemon(ctx)
	if err != nil {
		return d, cmp.Or(startErr, err)
	}
	// The operator may have been quicker, or the settings file may have changed since we read it.
	return d, p.mismatch(d, "it has only just started")
}

// host finds the operator's daemon again. A guest never starts one: with default settings, that
// could be a link to another aircraft.
func (p *Proxy) host(ctx context.Context) (statedir.Daemon, error) {
	d, err := p.guest.Daemon(ctx)
	switch {
	case errors.Is(err, statedir.ErrNoDaemon) || err == nil && d.Detached:
		return d, &obstacleError{"daemon.unavailable", "the daemon that the operator started in " + string(p.guest) + " has stopped",
			"ask the user to start mavgate serve again; then repeat the call"}
	case err == nil && !slices.Equal(d.Vehicles, p.vehicles):
		return d, &obstacleError{"daemon.mismatch", "the operator's daemon now has other vehicles: " + strings.Join(d.Vehicles, ", "),
			"ask the user to restart this MCP server"}
	}
	return d, err
}

// consider stops an idle detached daemon that is not exactly what we would start. One that has to
// stay will do if it has everything that was asked for.
func (p *Proxy) consider(ctx context.Context, d statedir.Daemon) (replaced bool, err error) {
	if maps.Equal(d.Settings, p.Settings.Profile()) && d.Version == version.String() {
		return false, nil
	}
	err = console.NewClient(d).Shutdown(ctx, console.ShutdownRequest{IfIdle: true})
	if refused, ok := errors.AsType[*console.RefusedError](err); ok {
		return false, p.mismatch(d, refused.Reason)
	}
	if err != nil {
		// It may have ended by itself just now.
		if _, gone := d.Dir.Daemon(ctx); !errors.Is(gone, statedir.ErrNoDaemon) {
			return false, err
		}
	}
	return true, nil
}

func (p *Proxy) mismatch(d statedir.Daemon, whyItStays string) error {
	differences := p.Settings.Differences(d.Settings)
	if len(differences) == 0 {
		return nil
	}
	return &obstacleError{
		"daemon.mismatch",
		fmt.Sprintf("the mavgate daemon that is already running (pid %d) has other settings than this server: %s. It stays because %s",
			d.PID, strings.Join(differences, "; "), whyItStays),
		fmt.Sprintf("ask the user to give both the same settings, or this server its own --state-dir, "+
			"or to run: mavgate shutdown --state-dir %s", d.Dir),
	}
}

func (p *Proxy) attach(ctx context.Context, d statedir.Daemon) (*link, error) {
	api := console.NewClient(d)
	attached, detach := context.WithCancel(p.life)
	defer context.AfterFunc(ctx, detach)() // ctx bounds the joining only
	over, err := api.Attach(attached)
	if err != nil {
		detach()
		return nil, err
	}
	client, err := mcpserver.Dial(attached, d.URL()+"/mcp", api.Agent)
	if err != nil {
		detach()
		return nil, api.Unreachable(err)
	}
	return &link{mcp: client, over: over, close: func() {
		detach()
		go client.Close() // it waits for calls that are still out, and the next link must not
	}}, nil
}
