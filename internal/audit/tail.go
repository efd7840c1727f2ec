package audit

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// A Batch is records on their way to a [Copy], exactly as they were written.
type Batch struct {
	// Log tells one log from another: it is the hash of the first record.
	Log string `json:"log"`
	// After is the number of the record before these, and Last that of the last of them.
	After uint64   `json:"after"`
	Last  uint64   `json:"last"`
	Lines []string `json:"lines"`
}

// A Tail reads a log that is being written.
type Tail struct {
	dir string
	// The next line to read is at offset in the file of this number. Record passed came before it.
	number int
	offset int64
	passed uint64
}

// NewTail follows the log in dir.
func NewTail(dir string) *Tail { return &Tail{dir: dir} }

// Log names the log as a [Batch] does, or is empty while it has no record.
func (t *Tail) Log() string {
	for e, err := range Entries(t.dir) {
		if err == nil {
			return e.Hash
		}
	}
	return ""
}

// Next gives the records that follow the one numbered after, until they fill limit bytes. It gives only those known
// to be on the disk, since after a power cut the number of any other is used again. A bad line is passed over.
func (t *Tail) Next(after uint64, limit int) (Batch, error) {
	b, safe := Batch{After: after, Last: after}, readMarker(t.dir).seq
	if safe <= after {
		return b, nil
	}
	if after < t.passed {
		*t = Tail{dir: t.dir}
	}
	numbers, err := listFiles(t.dir)
	if err != nil {
		return b, explainRead(err)
	}
	for _, number := range numbers {
		if number < t.number {
			continue
		}
		if number > t.number {
			t.number, t.offset = number, 0
		}
		if more, err := t.read(&b, safe, &limit); err != nil {
			return b, explainRead(err)
		} else if !more {
			break
		}
	}
	if b.Log = t.Log(); len(b.Lines) == 0 {
		*t = Tail{dir: t.dir} // the marker names a record that was not found, so the files have been changed
	}
	return b, nil
}

// read adds to b from the current file, and reports whether to go on with the next.
func (t *Tail) read(b *Batch, safe uint64, limit *int) (more bool, err error) {
	f, err := os.Open(filepath.Join(t.dir, fileName(t.number)))
	if err != nil {
		return false, err
	}
	defer f.Close()
	in := bufio.NewReaderSize(io.NewSectionReader(f, t.offset, 1<<62), maxLine)
	for *limit > 0 && b.Last < safe {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return true, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false, err
		}
		t.offset += int64(len(line))
		if e, err := parseLine(line); err == nil {
			if t.passed = e.Seq; e.Seq > b.Last {
				b.Lines, b.Last, *limit = append(b.Lines, string(line)), e.Seq, *limit-len(line)
			}
		}
	}
	return false, nil
}
