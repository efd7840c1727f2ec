package audit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
)

// A Place is a line of the log. Line is 0 for a file as a whole.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

// String returns the form "000001.jsonl:7".
func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// A LineError is a line that is not a good record. It wraps [ErrTorn],
// [ErrAltered], [ErrDamaged] or [ErrVersion].
type LineError struct {
	Place
	Err error
}

func (e *LineError) Error() string { return fmt.Sprintf("%s: %v", e.Place, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// Entries yields the records in dir, oldest first. A bad line yields a
// *[LineError] and reading goes on; any other error is the last thing yielded.
// It checks each line by itself, and leaves the chain to [Verify].
func Entries(dir string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		numbers, err := listFiles(dir)
		if err != nil {
			yield(Entry{}, explainRead(err))
			return
		}
		for _, number := range numbers {
			more := true
			err := readFile(dir, number, func(at Place, e Entry, err error) bool {
				if err != nil {
					err = &LineError{at, err}
				}
				more = yield(e, err)
				return more
			})
			if err != nil {
				yield(Entry{}, explainRead(err))
			}
			if err != nil || !more {
				return
			}
		}
	}
}

func explainRead(err error) error {
	return fmt.Errorf("cannot read the audit log: %w; check the state folder", err)
}

// readFile calls visit with each line's verdict, until it returns false.
func readFile(dir string, number int, visit func(Place, Entry, error) bool) error {
	at := Place{File: fileName(number)}
	f, err := os.Open(filepath.Join(dir, at.File))
	if err != nil {
		return err
	}
	defer f.Close()
	in := bufio.NewReaderSize(f, maxLine)
	for {
		line, err := in.ReadSlice('\n')
		tooLong := errors.Is(err, bufio.ErrBufferFull)
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = in.ReadSlice('\n')
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) == 0 {
			return nil
		}
		at.Line++
		entry, verdict := Entry{}, ErrDamaged
		if !tooLong {
			entry, verdict = parseLine(line)
		}
		if !visit(at, entry, verdict) {
			return nil
		}
	}
}
