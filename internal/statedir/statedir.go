// Package statedir is the state folder: the lock that admits one daemon, the files through which
// commands reach that daemon, and the per-user registry of folders in use.
package statedir

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"mavgate/internal/layout"
	"mavgate/internal/textfile"
)

const (
	lockFile      = "daemon.lock"
	startLockFile = "start.lock"
	infoFile      = "daemon.json"
	logFile       = "daemon.log"

	formatVersion = 1
	maxFileBytes  = 256 << 10
)

// Dir is the absolute path of a state folder, which need not exist yet.
type Dir string

// Choose returns the folder given, or else the user's default. The built-in simulator has a
// default of its own, so that its flights never mix with a real aircraft's records.
func Choose(given string, simulated bool) (Dir, error) {
	if given != "" {
		abs, err := filepath.Abs(given)
		if err != nil {
			return "", fmt.Errorf("state folder %s: %w", given, err)
		}
		return Dir(abs), nil
	}
	root, err := userRoot()
	if err != nil {
		return "", fmt.Errorf("no default state folder: %w; name one with --state-dir", err)
	}
	if simulated {
		return Dir(filepath.Join(root, "sim")), nil
	}
	return Dir(filepath.Join(root, "default")), nil
}

// userRoot holds the default folders and the registry.
func userRoot() (string, error) {
	base, err := os.Getenv("XDG_STATE_HOME"), error(nil)
	switch {
	case filepath.IsAbs(base):
	case runtime.GOOS == "windows":
		base, err = os.UserCacheDir()
	case runtime.GOOS == "darwin":
		base, err = os.UserConfigDir()
	default:
		base, err = os.UserHomeDir()
		base = filepath.Join(base, ".local", "state")
	}
	return filepath.Join(base, "mavgate"), err
}

func (d Dir) auditDir() string { return layout.Audit.In(string(d)) }

// LogPath is where a detached daemon logs.
func (d Dir) LogPath() string { return d.path(logFile) }

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

func (d Dir) create() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return d.unusable(err)
	}
	return nil
}

func (d Dir) unusable(err error) error {
	return fmt.Errorf("cannot use the state folder %s: %w; name a writable one with --state-dir", d, err)
}

// ReadFile reads a small file of the folder.
func (d Dir) ReadFile(name string) ([]byte, error) { return readFile(d.path(name)) }

// WriteFile replaces a file of the folder in one step. It is for what must outlast a power cut.
func (d Dir) WriteFile(name string, data []byte) error {
	if err := textfile.Replace(d.path(name), data, true); err != nil {
		return d.unusable(err)
	}
	if dir, err := os.Open(string(d)); err == nil {
		_ = dir.Sync() // not every system can sync a folder
		dir.Close()
	}
	return nil
}

// writeFile is for what a daemon writes anew at every start, and so does not wait for the disk.
func writeFile(path string, data []byte) error {
	return textfile.Replace(path, data, false)
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFileBytes))
}

func writeJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(path, append(data, '\n'))
}

// readJSON decodes a file whose "format" key is the version that this build knows.
func readJSON(path string, v any) error {
	data, err := readFile(path)
	if err != nil {
		return err
	}
	var head struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return fmt.Errorf("%s is damaged: %w; restart the daemon", path, err)
	}
	if head.Format != formatVersion {
		return fmt.Errorf("%s has format %d and this mavgate reads format %d; use the mavgate that started the daemon",
			path, head.Format, formatVersion)
	}
	return json.Unmarshal(data, v)
}
