// Package audit keeps the record of what was asked of a vehicle and what came
// of it: JSON Lines, only ever appended to, each line holding the hash of the
// one before. docs/audit.md describes the format.
package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// fileLimit is the size past which a new file is begun.
const fileLimit = 16 << 20

// ErrClosed is returned by Append after Close.
var ErrClosed = errors.New("the audit log is closed")

// A Log appends to the files of one folder. It is safe for concurrent use.
// A folder must have one Log at a time.
type Log struct {
	dir   string
	limit int64
	// put writes a line. Tests make it fail.
	put   func(f *os.File, line []byte) error
	queue queue
	// copied is set for a [Copy], which has no records of its own.
	copied bool

	mu     sync.Mutex
	closed bool
	head   head
	number int         // of the current file
	file   *os.File    // nil after a failure, until resume has looked at the disk
	opened os.FileInfo // file's identity
	size   int64
	marker markerFile
	// unsynced is set while the file has lines that may not be on the disk, and late is the timer that syncs them.
	unsynced bool
	late     *time.Timer
}

// Open continues the log in dir, or begins one.
func Open(dir string) (*Log, error) {
	l := &Log{dir: dir, limit: fileLimit, put: put, head: origin}
	if err := l.resume(); err != nil {
		return nil, l.explain(err)
	}
	return l, nil
}

// Close ends the log. It may be called more than once.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.release()
	return nil
}

func (l *Log) explain(err error) error {
	if errors.Is(err, ErrVersion) {
		return fmt.Errorf("cannot continue the audit log in %s: %w", l.dir, err)
	}
	return fmt.Errorf("cannot write the audit log in %s: %w; check the disk's free space and the folder's permissions", l.dir, err)
}

// prepare makes sure that the open file is the one to write to. A removed
// file would take writes without complaint, and keep none.
func (l *Log) prepare() error {
	if l.file != nil {
		info, err := os.Stat(l.file.Name())
		if err == nil && os.SameFile(info, l.opened) && info.Size() == l.size && l.size < l.limit {
			return nil
		}
		l.release()
	}
	return l.resume()
}

// resume opens the file that comes next, going by what is on the disk.
func (l *Log) resume() error {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	end, err := findEnd(l.dir)
	if err != nil {
		return err
	}
	if marked := readMarker(l.dir); marked.seq > l.head.seq && missesEnd(marked, end.head, end.torn) {
		l.head = marked
	}
	// Going on from the head that was written last leaves a gap for Verify to find.
	// A copy goes back instead, and is sent the records again.
	removed := end.head.seq < l.head.seq && !l.copied
	if !removed {
		l.head = end.head
	}
	number := end.number
	if number == 0 || end.torn || end.size >= l.limit {
		// A torn line stays as it is, the last of its file.
		number++
	}
	if err := l.open(max(number, l.number)); err != nil || !removed {
		return err
	}
	err = l.write(newEntry(Record{Kind: "event", Rule: "audit.removed", Message: fmt.Sprintf(
		"records %d to %d were removed from the end of the audit log", end.head.seq+1, l.head.seq)}))
	return errors.Join(err, l.sync())
}

func (l *Log) open(number int) error {
	file, err := os.OpenFile(filepath.Join(l.dir, fileName(number)), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return err
	}
	if info.Size() == 0 {
		syncDir(l.dir)
		syncDir(filepath.Dir(l.dir))
	}
	l.number, l.file, l.opened, l.size = number, file, info, info.Size()
	return nil
}

func (l *Log) write(e Entry) error {
	line, next, err := e.seal(l.head, time.Now())
	if err != nil {
		return err
	}
	return l.store(line, next)
}

// store adds whole lines, of which next is the last.
func (l *Log) store(lines []byte, next head) error {
	if err := l.put(l.file, lines); err != nil {
		return err
	}
	l.head = next
	l.size += int64(len(lines))
	l.unsynced = true
	return nil
}

func (l *Log) sync() error {
	if !l.unsynced {
		return nil
	}
	l.unsynced = false
	if l.late != nil {
		l.late.Stop()
		l.late = nil
	}
	if err := syncData(l.file); err != nil {
		return err
	}
	l.marker.write(l.dir, l.head)
	return nil
}

// release closes the file, in which nothing is left unsynced.
func (l *Log) release() {
	if l.file != nil {
		_ = l.sync() // nobody waits for these lines, and the next write meets the same disk
		l.file.Close()
		l.file = nil
	}
	l.marker.close()
}

func put(f *os.File, line []byte) error {
	_, err := f.Write(line)
	return err
}

// syncDir makes a new name durable, on the systems that can sync a folder.
func syncDir(dir string) {
	if f, err := os.Open(dir); err == nil {
		_ = f.Sync()
		f.Close()
	}
}
