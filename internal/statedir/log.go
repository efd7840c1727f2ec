package statedir

import (
	"os"
	"runtime/debug"
	"sync"
)

const maxLogBytes = 2 << 20

// Log is a detached daemon's log file. When full it becomes daemon.log.1, which replaces the one
// before, so the two never hold more than twice maxLogBytes.
type Log struct {
	path string

	mu   sync.Mutex
	file *os.File
	size int64
}

// OpenLog opens the log for appending. It also receives the trace of a crash, since a detached
// daemon's standard error leads nowhere.
func (c *Claim) OpenLog() (*Log, error) {
	l := &Log{path: c.dir.LogPath()}
	if err := l.open(0); err != nil {
		return nil, c.dir.unusable(err)
	}
	return l, nil
}

func (l *Log) open(flag int) error {
	f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|flag, 0o600)
	if err != nil {
		return err
	}
	l.file, l.size = f, 0
	if info, err := f.Stat(); err == nil {
		l.size = info.Size()
	}
	return debug.SetCrashOutput(f, debug.CrashOptions{})
}

// Write appends p.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size+int64(len(p)) > maxLogBytes {
		// Should either step fail, truncating still keeps the bound.
		_ = l.close()
		_ = os.Rename(l.path, l.path+".1")
		if err := l.open(os.O_TRUNC); err != nil {
			return 0, err
		}
	}
	n, err := l.file.Write(p)
	l.size += int64(n)
	return n, err
}

// Close closes the file.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.close()
}

func (l *Log) close() error {
	_ = debug.SetCrashOutput(nil, debug.CrashOptions{}) // it holds a copy of the descriptor
	return l.file.Close()
}
