package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	journalName    = "requests.jsonl"
	journalVersion = 1
	// rememberFor is how long an id is kept.
	rememberFor = 24 * time.Hour
	// maxJournal bounds the file. Compaction fills half of it at most, with the newest ids: over 10,000 of them.
	maxJournal = 8 << 20
	// smallJournal is the size below which compaction is not worth a write.
	smallJournal = 64 << 10
)

// The stages of a request.
const (
	begun     = "begun"
	finished  = "finished"
	forgotten = "forgotten"
)

// request is a line of the journal. The last line of an id counts.
type request struct {
	Version int `json:"version"`
	requestKey
	Call    string          `json:"call"`
	Time    time.Time       `json:"time"`
	Stage   string          `json:"stage"`
	Result  json.RawMessage `json:"result,omitempty"`
	IsError bool            `json:"is_error,omitempty"`
}

func (r *request) result() Result { return Result{JSON: slices.Clone(r.Result), IsError: r.IsError} }

func (r *request) expired() bool { return time.Since(r.Time) > rememberFor }

func (r *request) line() []byte { return append(mustJSON(r), '\n') }

// journal keeps requests in memory and in a file of JSON lines, which it reads at its first use.
type journal struct {
	path string
	log  *slog.Logger

	// mu guards what is in memory, and is not held during a write. requests is nil until the file was read.
	mu       sync.Mutex
	requests map[requestKey]*request

	// writing is taken before mu, and guards what follows.
	writing sync.Mutex
	// size is what the file held after the last write, and limit is where it is next compacted.
	// Both are 0 at first and after a failure, so that nothing is ever added to a torn line.
	size, limit int64
}

// find returns what is remembered of an id, or nil.
func (j *journal) find(key requestKey) (*request, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.load(); err != nil {
		return nil, err
	}
	if r := j.requests[key]; r != nil && !r.expired() {
		return r, nil
	}
	return nil, nil
}

// begin puts a request on the disk, or fails and forgets it.
func (j *journal) begin(r request) error {
	r.Stage = begun
	err := j.record(r)
	if err != nil {
		r.Stage = forgotten
		j.remember(&r)
	}
	return err
}

// finish adds the result. If only the disk fails, it is known until a restart, and unknown after.
func (j *journal) finish(r request, result Result) {
	r.Stage, r.Result, r.IsError = finished, slices.Clone(result.JSON), result.IsError
	if err := j.record(r); err != nil {
		j.log.Warn("the result of a request could not be recorded", "error", err)
	}
}

// forget frees the id of a request that sent nothing.
func (j *journal) forget(r request) {
	r.Stage = forgotten
	if err := j.record(r); err != nil {
		j.log.Warn("the refusal of a request could not be recorded", "error", err)
	}
}

// remember changes what is in memory, unless the id belongs to another command.
func (j *journal) remember(r *request) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if first := j.requests[r.requestKey]; j.requests == nil || first != nil && first.Call != r.Call && !first.expired() {
		return false
	}
	j.apply(r)
	return true
}

func (j *journal) apply(r *request) {
	if r.Stage == forgotten {
		delete(j.requests, r.requestKey)
	} else {
		j.requests[r.requestKey] = r
	}
}

func (j *journal) record(r request) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	r.Version = journalVersion
	if !j.remember(&r) {
		return errors.New("the id is in use, or the journal cannot be read")
	}
	line := r.line()
	if j.size += int64(len(line)); j.size <= j.limit && writeSynced(j.path, os.O_APPEND, line) == nil {
		return nil
	}
	// Writing it all anew also mends a file that was removed or torn.
	j.size, j.limit = 0, 0
	return j.compact()
}

// compact replaces the file by the requests that still count.
func (j *journal) compact() error {
	data, next := j.survivors(), j.path+".new"
	if err := writeSynced(next, os.O_CREATE|os.O_TRUNC, data); err != nil {
		return err
	}
	if err := os.Rename(next, j.path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(j.path)); err == nil {
		_ = dir.Sync() // not every system can sync a folder
		dir.Close()
	}
	j.size = int64(len(data))
	j.limit = max(2*j.size, smallJournal)
	return nil
}

// survivors drops the requests that are too old or too many, and returns the lines of the rest.
func (j *journal) survivors() (data []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	full := false
	for _, r := range slices.SortedFunc(maps.Values(j.requests), func(a, b *request) int { return b.Time.Compare(a.Time) }) {
		line := r.line()
		if full = full || len(data)+len(line) > maxJournal/2; full || r.expired() {
			delete(j.requests, r.requestKey)
		} else {
			data = append(data, line...)
		}
	}
	return data
}

// load reads the file once. It passes over lines that are torn or damaged.
func (j *journal) load() error {
	if j.requests != nil {
		return nil
	}
	data, err := readUpTo(j.path, maxJournal)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	j.requests = map[requestKey]*request{}
	bad := 0
	for line := range bytes.Lines(data) {
		r := new(request)
		if json.Unmarshal(line, r) != nil || !r.valid() {
			bad++
			continue
		}
		j.apply(r)
	}
	if bad > 0 {
		j.log.Warn("lines of the request journal are torn, damaged or of another version; their ids may be forgotten", "file", j.path, "lines", bad)
	}
	return nil
}

func (r *request) valid() bool {
	return r.Version == journalVersion && (r.Stage == begun || r.Stage == forgotten || r.Stage == finished && bytes.HasPrefix(r.Result, []byte("{")))
}

func readUpTo(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

func writeSynced(path string, flags int, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}
