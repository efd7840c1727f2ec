package statedir

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// entry names a folder that had a daemon. Whether it still has one, only its lock can say.
type entry struct {
	Format int `json:"format"`
	Dir    Dir `json:"state_dir"`
}

func registryDir() (string, error) {
	root, err := userRoot()
	return filepath.Join(root, "daemons"), err
}

func (d Dir) entryPath() (string, error) {
	dir, err := registryDir()
	sum := sha256.Sum256([]byte(d))
	return filepath.Join(dir, fmt.Sprintf("%x.json", sum[:12])), err
}

// Register lets commands find this daemon without being told its folder.
func (c *Claim) Register() error {
	path, err := c.dir.entryPath()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return writeJSON(path, entry{Format: formatVersion, Dir: c.dir})
}

func (c *Claim) unregister() {
	if path, err := c.dir.entryPath(); err == nil {
		_ = os.Remove(path)
	}
}

// Running lists the user's daemons.
func Running(ctx context.Context) []Daemon {
	dir, err := registryDir()
	if err != nil {
		return nil
	}
	files, _ := os.ReadDir(dir) // no registry, no daemons
	var found []Daemon
	seen := map[string]bool{} // a folder can go by several paths
	for _, file := range files {
		var e entry
		path := filepath.Join(dir, file.Name())
		if filepath.Ext(path) != ".json" || readJSON(path, &e) != nil {
			continue
		}
		if _, err := os.Stat(string(e.Dir)); errors.Is(err, os.ErrNotExist) {
			// Removed only now: while the folder exists, a new daemon may be registering it.
			_ = os.Remove(path)
		} else if d, err := e.Dir.Daemon(ctx); err == nil && !seen[d.Instance] {
			seen[d.Instance] = true
			found = append(found, d)
		}
	}
	return found
}

// Find returns the daemon of the folder given. With no folder, it returns the user's only daemon,
// or an error that lists them.
func Find(ctx context.Context, given string) (Daemon, error) {
	if given != "" {
		dir, err := Choose(given, false)
		if err != nil {
			return Daemon{}, err
		}
		return dir.Daemon(ctx)
	}
	running := Running(ctx)
	switch len(running) {
	case 0:
		return Daemon{}, ErrNoDaemon
	case 1:
		return running[0], nil
	}
	var list strings.Builder
	for _, d := range running {
		fmt.Fprintf(&list, "\n  --state-dir %s  (%s at %s, pid %d)", d.Dir, d.Settings["url"], d.URL(), d.PID)
	}
	return Daemon{}, fmt.Errorf("%d daemons are running; choose one:%s", len(running), &list)
}

// Meant returns the folder of a command that needs no daemon: the one given, or that of the one
// running daemon, or else the default. simulated asks for the built-in simulator's default.
func Meant(ctx context.Context, given string, simulated bool) (Dir, error) {
	if given == "" && !simulated {
		if d, err := Find(ctx, ""); !errors.Is(err, ErrNoDaemon) {
			return d.Dir, err
		}
	}
	return Choose(given, simulated)
}

// FindAudit returns the audit folder that a command means: that of the state folder given, or of
// the one running daemon, or of the one default folder that has an audit log.
func FindAudit(ctx context.Context, given string) (string, error) {
	if given != "" {
		dir, err := Choose(given, false)
		return dir.auditDir(), err
	}
	if d, err := Find(ctx, ""); !errors.Is(err, ErrNoDaemon) {
		return d.Dir.auditDir(), err
	}
	var found []Dir
	for _, simulated := range []bool{false, true} {
		dir, err := Choose("", simulated)
		if err != nil {
			return "", err
		}
		if _, err := os.Stat(dir.auditDir()); err == nil {
			found = append(found, dir)
		}
	}
	switch len(found) {
	case 0:
		return "", errors.New("the default state folders hold no audit log; name the daemon's folder with --state-dir")
	case 1:
		return found[0].auditDir(), nil
	}
	return "", fmt.Errorf("there are two audit logs; choose one:\n  --state-dir %s\n  --state-dir %s", found[0], found[1])
}
