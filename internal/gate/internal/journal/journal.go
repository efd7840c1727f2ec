// Package journal keeps a vehicle's latest mission on the disk, so that it outlives the process.
//
// A journal is JSON Lines: the mission, then a line for each stage and each change of its standing. Every line is
// synced. The file of the mission before is set aside under its id.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"mavgate/internal/state"
)

// keptJournals bounds the journals of earlier missions.
const keptJournals = 100

// Journal is one vehicle's. It is safe for concurrent use.
type Journal struct {
	dir string

	mu sync.Mutex
	// written is the mission as the file has it.
	written state.Mission
	// stale is set when the file says more than came true.
	stale bool
}

func (j *Journal) current() string { return filepath.Join(j.dir, "current.jsonl") }
func (j *Journal) draft() string   { return filepath.Join(j.dir, "draft.jsonl") }

// Draft records a mission that is about to be uploaded. It becomes the current one at Start, or after a crash.
func (j *Journal) Draft(m state.Mission) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return err
	}
	return write(j.draft(), os.O_TRUNC, heading(&m))
}

// DropDraft forgets a mission that was never started.
func (j *Journal) DropDraft() {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = os.Remove(j.draft()) // one that stays is taken up as a mission that failed to start, which is true
}

// Start records a stage that is about to be started.
func (j *Journal) Start(m state.Mission) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if m.ID != j.written.ID {
		if err := j.promote(); err != nil {
			return err
		}
		j.written = state.Mission{ID: m.ID}
	}
	return j.append(m)
}

// Rewrite makes the next Follow record the mission even if it has not changed, as after a Start that came to nothing.
func (j *Journal) Rewrite() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.stale = true
}

// Follow records what has changed. It ignores a view of the mission from before the latest Start.
func (j *Journal) Follow(m state.Mission) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if m.ID != j.written.ID || m.ID == "" || !j.stale && (m.Stage != j.written.Stage || m.Revision == j.written.Revision) {
		return nil
	}
	return j.append(m)
}

func (j *Journal) append(m state.Mission) error {
	if err := write(j.current(), os.O_APPEND, change(&j.written, &m)); err != nil {
		return err
	}
	j.written, j.stale = m, false
	return nil
}

// promote makes the draft current. The old file is first copied aside, so that a crash leaves one of the two current.
func (j *Journal) promote() error {
	if old, err := os.ReadFile(j.current()); err == nil {
		name := time.Now().UTC().Format("20060102T150405.000") + "-" + filepath.Base(j.written.ID) + ".jsonl"
		if err := os.WriteFile(filepath.Join(j.dir, name), old, 0o600); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(j.draft(), j.current()); err != nil {
		return err
	}
	if dir, err := os.Open(j.dir); err == nil {
		_, _ = dir.Sync(), dir.Close() // not every system can sync a folder
	}
	entries, _ := os.ReadDir(j.dir)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] > '9' })
	for _, e := range entries[:max(len(entries)-keptJournals, 0)] {
		_ = os.Remove(filepath.Join(j.dir, e.Name())) // it is tried again after the next mission
	}
	return nil
}

// write adds one line, whole or not at all.
func write(path string, flag int, l line) error {
	var data bytes.Buffer
	if err := json.NewEncoder(&data).Encode(l); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err != nil {
		return err
	}
	before, err := f.Stat()
	if err == nil {
		if _, err = f.Write(data.Bytes()); err != nil {
			err = errors.Join(err, os.Truncate(path, before.Size()))
		}
	}
	return errors.Join(err, f.Sync(), f.Close())
}
