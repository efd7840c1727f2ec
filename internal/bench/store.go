package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"mavgate/internal/bench/report"
	"mavgate/internal/textfile"
)

const (
	trialsFile = "trials.jsonl"
	lockFile   = "lock"
	// unfinishedFile is in a run's folder for as long as it has trials left to fly.
	unfinishedFile = "unfinished"
	maxRecord      = 64 << 20
)

// record is a line of the trials file.
type record struct {
	Version int `json:"version"`
	report.Trial
}

// store is a run's folder. Each trial is appended as it ends, so a run that is killed loses only those in the air.
type store struct {
	dir  string
	lock *flock.Flock
	file *os.File
	// done has the latest trial for each key.
	done map[string]report.Trial
}

func openStore(dir string) (_ *store, err error) {
	s := &store{dir: dir, lock: flock.New(filepath.Join(dir, lockFile)), done: map[string]report.Trial{}}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the run's folder: %w; name another with --out", err)
	}
	if ours, err := s.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot write to the run's folder: %w; name another with --out", err)
	} else if !ours {
		return nil, fmt.Errorf("another run is using %s; wait for it, or name another folder with --out", dir)
	}
	if s.file, err = os.OpenFile(filepath.Join(dir, trialsFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		err = errors.Join(s.read(), os.WriteFile(filepath.Join(dir, unfinishedFile), nil, 0o600))
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// read passes over a line that was cut short or damaged, whose trial is then flown again.
func (s *store) read() error {
	lines := bufio.NewScanner(s.file)
	lines.Buffer(nil, maxRecord)
	for line := 1; lines.Scan(); line++ {
		var r record
		if err := json.Unmarshal(lines.Bytes(), &r); r.Version > report.Version {
			return fmt.Errorf("%s: line %d has version %d; use a newer mavgate, or another --out", s.file.Name(), line, r.Version)
		} else if err == nil {
			s.done[r.Key] = r.Trial
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w; name another folder with --out", s.file.Name(), err)
	}
	last := []byte{'\n'}
	if size, _ := s.file.Seek(0, io.SeekEnd); size > 0 {
		_, _ = s.file.ReadAt(last, size-1) // it has just been read
	}
	if last[0] == '\n' {
		return nil
	}
	_, err := s.file.WriteString("\n")
	return err
}

func (s *store) add(t report.Trial) error {
	line, err := json.Marshal(record{report.Version, t})
	if err == nil {
		_, err = s.file.Write(append(line, '\n'))
	}
	if err == nil && t.Model {
		err = s.file.Sync() // it was paid for
	}
	if err != nil {
		return fmt.Errorf("cannot record a trial: %w; make room, and run the command again to resume", err)
	}
	return nil
}

// write replaces a file of the folder in one step.
func (s *store) write(name string, fill func(io.Writer) error) error {
	path := filepath.Join(s.dir, name)
	var data bytes.Buffer
	err := fill(&data)
	if err == nil {
		err = textfile.Replace(path, data.Bytes(), false)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; make room, and run the command again", path, err)
	}
	return nil
}

func (s *store) finish() {
	_ = os.Remove(filepath.Join(s.dir, "trials")) // only if it is empty
	_ = os.Remove(filepath.Join(s.dir, unfinishedFile))
}

func (s *store) close() error {
	_ = s.file.Close() // each write has been checked
	return s.lock.Close()
}

// folderFor gives the latest folder under root of an unfinished run with this fingerprint, or else makes a new one.
func folderFor(root, fingerprint string) (string, error) {
	entries, _ := os.ReadDir(root) // there may be none yet
	for _, e := range slices.Backward(entries) {
		dir := filepath.Join(root, e.Name())
		if same, _ := filepath.Match("*-"+fingerprint+"-*", e.Name()); same && abandoned(dir) {
			return dir, nil
		}
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", fmt.Errorf("cannot make the run's folder: %w; name another with --out", err)
	}
	return os.MkdirTemp(root, time.Now().Format("20060102-150405-")+fingerprint+"-")
}

func abandoned(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, unfinishedFile)); err != nil {
		return false
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	defer lock.Close()
	free, _ := lock.TryLock()
	return free
}
