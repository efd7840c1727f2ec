package statedir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const (
	pollInterval = 5 * time.Millisecond
	// claimPatience outlasts the instant for which a command holds the lock to see if it is free.
	claimPatience = 300 * time.Millisecond
	// settlePatience is how long a daemon may hold the lock without an address, starting or stopping.
	settlePatience = 10 * time.Second
)

var (
	// ErrNoDaemon means that no daemon is running where one was looked for.
	ErrNoDaemon = errors.New("no daemon is running")
	// ErrClaimed means that the folder already has a daemon.
	ErrClaimed = errors.New("a daemon is already running")
)

// Daemon is what a running daemon says of itself in daemon.json.
type Daemon struct {
	Format int `json:"format"`
	Dir    Dir `json:"state_dir"`
	// Address is on loopback and speaks plain HTTP. mavgate's own commands use it.
	Address string `json:"address"`
	// Socket is the Unix socket that takes the address's place, for a daemon that opens no port.
	Socket string `json:"socket,omitempty"`
	// MCP is the URL to give to hosts.
	MCP string `json:"mcp_url"`
	PID int    `json:"pid"`
	// Instance tells this run from any other that may get the same address.
	Instance string    `json:"instance"`
	Version  string    `json:"version"`
	Started  time.Time `json:"started"`
	// Detached is set when stdio started the daemon, which then ends by itself.
	Detached bool     `json:"detached"`
	Vehicles []string `json:"vehicle_ids"`
	// Settings holds the link and the limits, by flag name.
	Settings map[string]string `json:"settings"`
}

// URL is the root of the daemon's HTTP routes, for mavgate's own commands.
func (d Daemon) URL() string { return "http://" + d.Address }

// Claim is a daemon's hold on its folder. The system drops the lock when the process dies, so
// files that a killed daemon leaves behind mean nothing.
type Claim struct {
	dir  Dir
	lock *flock.Flock
}

// Claim creates the folder and locks it, or fails with [ErrClaimed].
func (d Dir) Claim(ctx context.Context) (*Claim, error) {
	ctx, cancel := context.WithTimeout(ctx, claimPatience)
	defer cancel()
	lock, err := d.lock(ctx, lockFile)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w in %s", ErrClaimed, d)
	}
	if err != nil {
		return nil, err
	}
	c := &Claim{dir: d, lock: lock}
	c.Withdraw()
	return c, nil
}

// TakeTurn waits until no other process is starting or joining this folder's daemon.
func (d Dir) TakeTurn(ctx context.Context) (done func(), err error) {
	return d.Lock(ctx, startLockFile)
}

// Lock creates the folder, and waits until no other process holds the lock file of this name.
func (d Dir) Lock(ctx context.Context, name string) (unlock func(), err error) {
	lock, err := d.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

func (d Dir) lock(ctx context.Context, name string) (*flock.Flock, error) {
	if err := d.create(); err != nil {
		return nil, err
	}
	lock := flock.New(d.path(name))
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("waiting for %s: %w", lock.Path(), err)
		}
		return nil, d.unusable(err)
	}
	return lock, nil
}

// Publish completes info and writes it where [Dir.Daemon] reads it.
func (c *Claim) Publish(info *Daemon) error {
	info.Format, info.Dir, info.PID = formatVersion, c.dir, os.Getpid()
	if err := writeJSON(c.dir.path(infoFile), info); err != nil {
		return c.dir.unusable(err)
	}
	return nil
}

// Withdraw takes back what Publish wrote, so that no new client comes while the daemon stops.
func (c *Claim) Withdraw() { _ = os.Remove(c.dir.path(infoFile)) }

// Release gives the folder up.
func (c *Claim) Release() error {
	c.Withdraw()
	c.unregister()
	return c.lock.Close()
}

func (d Dir) claimed() (bool, error) {
	lock := flock.New(d.path(lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, d.unusable(err)
	}
	return !free, nil
}

// Daemon describes the folder's daemon, or fails with [ErrNoDaemon]. It waits for one that is
// starting or stopping.
func (d Dir) Daemon(ctx context.Context) (Daemon, error) {
	var info Daemon
	err := d.poll(ctx, func(claimed bool) (bool, error) {
		if !claimed {
			return true, fmt.Errorf("%w in %s", ErrNoDaemon, d)
		}
		err := readJSON(d.path(infoFile), &info)
		return !errors.Is(err, fs.ErrNotExist), err
	})
	info.Dir = d
	return info, err
}

// AwaitEnd returns once the daemon no longer holds its folder.
func (d Daemon) AwaitEnd(ctx context.Context) error {
	return d.Dir.poll(ctx, func(claimed bool) (bool, error) {
		var now Daemon
		replaced := readJSON(d.Dir.path(infoFile), &now) == nil && now.Instance != d.Instance
		return !claimed || replaced, nil
	})
}

// poll watches the lock until check is done.
func (d Dir) poll(ctx context.Context, check func(claimed bool) (done bool, err error)) error {
	giveUp := time.After(settlePatience)
	for {
		claimed, err := d.claimed()
		if err != nil {
			return err
		}
		if done, err := check(claimed); done {
			return err
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		case <-giveUp:
			return fmt.Errorf("the daemon of %s has not finished starting or stopping in %s; end the process that holds %s",
				d, settlePatience, d.path(lockFile))
		}
	}
}
