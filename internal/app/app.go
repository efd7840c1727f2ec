// Package app wires a daemon together: its state folder, simulator, gate, tools and HTTP routes.
package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"mavgate/internal/cluster"
	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/lifetime"
	"mavgate/internal/sim"
	"mavgate/internal/statedir"
	"mavgate/internal/token"
	"mavgate/internal/version"
)

// stopGrace is how long calls that are running get to answer once the daemon stops.
const stopGrace = 2 * time.Second

// Options says how a daemon runs.
type Options struct {
	Settings config.Settings
	Dir      statedir.Dir
	// IdleTimeout above zero makes a detached daemon. It logs to its folder, takes a free port if
	// its own is in use, and ends after this long with no client and nothing armed.
	IdleTimeout time.Duration
	// Log receives the log of a daemon that is not detached.
	Log io.Writer
	// Ready is called once the daemon can be reached.
	Ready func(statedir.Daemon, config.Settings)
	// Simulating, if set, is handed the built-in simulators before that.
	Simulating func([]*sim.Sim)
	// Embed starts the NATS server of a hub that names no outside cluster.
	Embed Embed
}

type daemon struct {
	Options
	info  statedir.Daemon
	door  *door
	log   *slog.Logger
	claim *statedir.Claim
	// listeners has first that of the settings, and last the one for mavgate's own commands.
	listeners []net.Listener
	*Stack
	activity activity
	// node is set for a daemon that has joined a fleet, and hub for the one that the fleet joins.
	node *cluster.Node
	hub  *hub

	stopping context.Context // done once the daemon has been told to stop, with the reason as its cause
	stop     context.CancelCauseFunc
	closers  lifetime.Closers
}

// Run runs a daemon until ctx ends or it is shut down. It leaves the aircraft as they are.
func Run(ctx context.Context, o Options) (err error) {
	d := &daemon{Options: o}
	d.stopping, d.stop = context.WithCancelCause(ctx)
	defer d.stop(nil)
	defer func() { err = errors.Join(err, d.closers.Close()) }()
	// The address comes before the gate, so that a start that fails has sent nothing to a vehicle.
	for _, step := range []func() error{d.claimFolder, d.openLog, d.openDoor, d.listen, d.openNode, d.openStack, d.publish, d.serveNode} {
		if err := step(); err != nil {
			return err
		}
	}
	return d.serve()
}

func (d *daemon) detached() bool { return d.IdleTimeout > 0 }

func (d *daemon) claimFolder() (err error) {
	if other, err := d.Dir.Daemon(d.stopping); err == nil {
		// What a closed chat window left behind must not stand in the operator's way.
		if d.detached() || !other.Detached || console.NewClient(other).Shutdown(d.stopping, console.ShutdownRequest{IfIdle: true}) != nil {
			return fmt.Errorf("%w in %s (pid %d, %s); stop it with mavgate shutdown, or give this one its own --state-dir",
				statedir.ErrClaimed, d.Dir, other.PID, other.URL())
		}
	}
	if d.claim, err = d.Dir.Claim(d.stopping); err != nil {
		return err
	}
	d.closers = append(d.closers, d.claim.Release)
	return nil
}

func (d *daemon) openLog() error {
	if d.detached() {
		file, err := d.claim.OpenLog()
		if err != nil {
			return err
		}
		d.Log, d.closers = file, append(d.closers, file.Close)
	}
	d.log = d.Settings.Log.Logger(d.Log)
	slog.SetDefault(d.log) // for libraries, and for recovered panics
	return nil
}

func (d *daemon) openDoor() (err error) {
	d.door = &door{store: token.Store{Dir: d.Dir}, notes: &notes{write: func(caller, kind, message string) {
		d.gate.Note(caller, kind, message) // no request is served before the gate is open
	}}}
	if d.door.operator, d.door.agent, err = d.claim.Tokens(); err != nil {
		return err
	}
	if _, err := d.door.tokens(); err != nil {
		return err
	}
	if why := d.Settings.HTTP.Exposure(); why != "" && !d.door.closed.Load() {
		return config.Errorf("%s, and without tokens anyone who reached it could use the vehicle; "+
			"first run: mavgate token add NAME --scope control --state-dir %s", why, d.Dir)
	}
	return nil
}

func (d *daemon) openStack() (err error) {
	if d.Settings.Cluster.Hub != nil {
		return d.openHub()
	}
	if d.Stack, err = Assemble(d.Settings, string(d.Dir), d.log); err != nil {
		return err
	}
	d.closers = append(d.closers, d.Close, func() error {
		d.door.notes.flush()
		return nil
	})
	if d.Simulating != nil {
		d.Simulating(d.Sims)
	}
	return nil
}

func (d *daemon) publish() error {
	d.info = statedir.Daemon{
		Address: d.listeners[len(d.listeners)-1].Addr().String(), MCP: d.mcpURL(),
		Instance: rand.Text(), Version: version.String(),
		Started: time.Now().UTC().Truncate(time.Second), Detached: d.detached(),
		Vehicles: d.Settings.VehicleIDs(), Settings: d.Settings.Profile(),
	}
	d.describeCluster()
	if err := d.claim.Register(); err != nil {
		d.log.Warn("commands will need --state-dir to find this daemon", "because", err)
	}
	return d.claim.Publish(&d.info)
}

func (d *daemon) serve() error {
	routes := d.routes
	if d.hub != nil {
		routes = d.hub.routes
	}
	server := newServer(routes())
	failed := make(chan error, len(d.listeners))
	for _, listener := range d.listeners {
		go func() { failed <- server.Serve(listener) }()
	}
	if d.detached() || d.Settings.Log.JSON {
		d.log.Info("started", "address", d.info.Address, "pid", d.info.PID, "link", d.info.Settings["url"])
		for _, warning := range d.Settings.Warnings() {
			d.log.Warn(warning)
		}
	}
	if d.detached() {
		go d.stopWhenIdle()
	}
	d.Ready(d.info, d.Settings)

	select {
	case err := <-failed:
		return errors.Join(fmt.Errorf("serving HTTP: %w", err), server.Close())
	case <-d.stopping.Done():
	}
	d.claim.Withdraw()
	d.log.Info("stopping", "because", context.Cause(d.stopping))
	if armed := d.gate.Armed(); len(armed) > 0 && d.Settings.Sim == nil {
		d.log.Warn("armed vehicles are now left to their pilot and their own failsafes", "vehicles", armed)
	}
	grace, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
