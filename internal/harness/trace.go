package harness

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"mavgate/internal/layout"
	"mavgate/internal/version"
)

const (
	traceFormat  = "mavgate-trace"
	traceVersion = 1
	// shortestSecret keeps a dummy key, such as "x", from blanking half of a trace.
	shortestSecret = 8
)

// header is a trace's first line. Each line after it is an [Event].
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Mavgate string `json:"mavgate"`
}

// Trace writes a run's events as JSON Lines. It is safe for concurrent use.
type Trace struct {
	mu      sync.Mutex
	file    *os.File
	secrets [][]byte
	err     error
}

// CreateTrace starts a trace in a state folder. The secrets never reach it, whoever repeats them.
func CreateTrace(stateDir string, secrets ...string) (*Trace, error) {
	dir := layout.Traces.In(stateDir)
	name := time.Now().UTC().Format("20060102-150405.000") + "-" + strings.ToLower(rand.Text()[:4]) + ".jsonl"
	t, err := &Trace{}, os.MkdirAll(dir, 0o700)
	if err == nil {
		t.file, err = os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the trace: %w; check the state folder, or give another --state-dir", err)
	}
	for _, secret := range secrets {
		if quoted := encode(secret); len(secret) >= shortestSecret {
			t.secrets = append(t.secrets, quoted[1:len(quoted)-1])
		}
	}
	t.line(header{Format: traceFormat, Version: traceVersion, Mavgate: version.String()})
	return t, nil
}

// Traces lists the traces of a state folder, oldest first.
func Traces(stateDir string) (files []string) {
	dir := layout.Traces.In(stateDir)
	entries, _ := os.ReadDir(dir) // no folder, no traces
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".jsonl" {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// Path is the trace's file.
func (t *Trace) Path() string { return t.file.Name() }

// Write adds an event. A full disk never stops a flight: Close reports it.
func (t *Trace) Write(e Event) {
	if e.Kind != Spoke {
		t.line(e)
	}
}

func (t *Trace) line(v any) {
	data, err := json.Marshal(v)
	for _, secret := range t.secrets {
		data = bytes.ReplaceAll(data, secret, []byte("[hidden]"))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		_, err = t.file.Write(append(data, '\n'))
	}
	t.err = cmp.Or(t.err, err)
}

// Close ends the trace, and says whether any of it was lost.
func (t *Trace) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := errors.Join(t.err, t.file.Close()); err != nil {
		return fmt.Errorf("the trace %s is not complete: %w", t.Path(), err)
	}
	return nil
}
