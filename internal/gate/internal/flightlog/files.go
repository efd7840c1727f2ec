package flightlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mavgate/internal/mavlink"
)

const (
	// maxFile bounds one log. A longer flight goes on in another.
	maxFile = 128 << 20
	// maxFolder and maxLogs bound the folder. The oldest logs make room for a new one.
	maxFolder, maxLogs = 2 << 30, 1000
	// maxPending is how much may gather before it is written, however soon.
	maxPending = 256 << 10

	stampLayout = "20060102T150405Z"
	extension   = ".tlog"
)

var (
	// ourName matches the files that may be deleted. A log that the operator has renamed is kept.
	ourName      = regexp.MustCompile(`^\d{8}T\d{6}Z-[\w-]*\.tlog$`)
	unfitForName = regexp.MustCompile(`[^\w-]`)
)

// file is what a log needs of an *os.File.
type file interface {
	io.WriterAt
	io.Closer
	Name() string
	Truncate(size int64) error
	Sync() error
}

// folder is where one vehicle's logs go.
type folder struct {
	dir, vehicle       string
	log                *slog.Logger
	maxFile, maxFolder int64
	open               func(path string) (file, error)
}

func newFolder(dir, vehicle string, log *slog.Logger) folder {
	return folder{dir: dir, vehicle: unfitForName.ReplaceAllString(vehicle, "_"), log: log, maxFile: maxFile, maxFolder: maxFolder,
		open: func(path string) (file, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) }}
}

// makeRoom deletes the oldest logs until one more, of full size, fits.
func (d folder) makeRoom() {
	entries, err := os.ReadDir(d.dir) // by name, which is by age
	if err != nil {
		d.log.Warn("old flight logs cannot be listed", "error", err)
	}
	size, count := d.maxFile, 1
	for _, entry := range slices.Backward(entries) {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if stem, ok := strings.CutSuffix(info.Name(), FencesExtension); ok && ourName.MatchString(stem+extension) {
			size += info.Size()
		}
		if !ourName.MatchString(info.Name()) {
			continue
		}
		if size, count = size+info.Size(), count+1; size <= d.maxFolder && count <= maxLogs {
			continue
		}
		log := filepath.Join(d.dir, info.Name())
		for _, path := range []string{log, fencesOf(log)} {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				d.log.Warn("an old flight log cannot be deleted", "error", err)
			}
		}
	}
}

// flight is the log of one flight. A failed write leaves a gap in it, and the next write is tried all the same.
type flight struct {
	folder
	began  time.Time
	fences fenceHistory

	pending bytes.Buffer
	writer  *mavlink.TlogWriter
	// waiting counts the frames in pending, and lost those that the disk did not take.
	waiting, lost int64

	file  file // nil until there is something to write
	size  int64
	parts int // the names used up
}

func newFlight(d folder, began time.Time) *flight {
	f := &flight{folder: d, began: began}
	f.writer = mavlink.NewTlogWriter(&f.pending)
	return f
}

func (f *flight) add(r mavlink.Record) {
	if f.writer.Write(r) != nil {
		f.lost++
		return
	}
	if f.waiting++; f.pending.Len() >= maxPending {
		f.flush()
	}
}

func (f *flight) flush() {
	if f.waiting == 0 {
		return
	}
	if err := f.write(f.pending.Bytes()); err != nil {
		if f.lost == 0 {
			f.log.Warn("the flight log cannot be written, and will have a gap; check the disk", "error", err)
		}
		f.lost += f.waiting
	}
	f.pending.Reset()
	f.waiting = 0
}

func (f *flight) write(records []byte) error {
	if f.size+int64(len(records)) > f.maxFile {
		f.closeFile()
	}
	if f.file == nil {
		next, err := f.create()
		if err != nil {
			return err
		}
		f.file = next
		f.log.Info("recording the flight", "file", next.Name())
	}
	if _, err := f.file.WriteAt(records, f.size); err != nil {
		return errors.Join(err, f.file.Truncate(f.size)) // or half a record would stay
	}
	f.size += int64(len(records))
	_ = f.fences.save(f.file.Name()) // the next write tries again, and closeFile reports a failure that lasts
	return nil
}

// create makes the flight's next file, whose name sorts after the last. It never overwrites one.
func (f *flight) create() (file, error) {
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return nil, err
	}
	f.makeRoom()
	for {
		name := fmt.Sprintf("%s-%.64s", f.began.UTC().Format(stampLayout), f.vehicle)
		if f.parts > 0 {
			name += fmt.Sprintf("_%03d", f.parts+1)
		}
		next, err := f.open(filepath.Join(f.dir, name+extension))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if f.parts++; err == nil {
			return next, nil
		}
	}
}

func (f *flight) closeFile() {
	if f.file == nil {
		return
	}
	if err := errors.Join(f.fences.save(f.file.Name()), f.file.Sync(), f.file.Close()); err != nil {
		f.log.Warn("the end of the flight log, or its fence, may be missing", "error", err)
	}
	f.file, f.size = nil, 0
}

// end closes the log. missed counts the frames that never reached it.
func (f *flight) end(missed int64) {
	f.flush()
	f.closeFile()
	if lost := f.lost + missed; lost > 0 {
		f.log.Warn("the flight log is incomplete: the disk was full or too slow", "missing_frames", lost)
	}
}
