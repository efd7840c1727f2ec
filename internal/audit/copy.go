package audit

import (
	"errors"
	"fmt"
	"strings"
)

// ErrGap means that records before a batch have not arrived.
var ErrGap = errors.New("earlier records have not arrived")

// A Copy is another machine's log, line for line, so that its chain verifies here too.
type Copy struct{ log *Log }

// OpenCopy continues the copy in dir, or begins one.
func OpenCopy(dir string) (*Copy, error) {
	l := &Log{dir: dir, limit: fileLimit, put: put, head: origin, copied: true}
	if err := l.resume(); err != nil {
		return nil, l.explain(err)
	}
	return &Copy{l}, nil
}

// Last is the number of the last record that it has.
func (c *Copy) Last() uint64 {
	c.log.mu.Lock()
	defer c.log.mu.Unlock()
	return c.log.head.seq
}

// Add appends those records of b that it lacks, and returns them, so a batch may come twice. A line that is no good record
// fails with its reason, and a batch that comes early with [ErrGap]. A gap in the original stays one, for [Verify] to find.
func (c *Copy) Add(b Batch) (added []Entry, err error) {
	l := c.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, ErrClosed
	}
	if err := l.prepare(); err != nil {
		return nil, l.explain(err)
	}
	if b.After > l.head.seq {
		return nil, fmt.Errorf("%w: the copy ends at %d, and these follow %d", ErrGap, l.head.seq, b.After)
	}
	var lines []byte
	next := l.head
	for _, line := range b.Lines {
		e, err := parseCopied(line)
		if err != nil {
			return nil, err
		}
		if e.Seq > next.seq {
			added, lines, next = append(added, e), append(lines, line...), head{e.Seq, e.Hash}
		}
	}
	if added == nil {
		return nil, nil
	}
	if err = l.store(lines, next); err == nil {
		err = l.sync()
	}
	if err != nil {
		l.release()
		return nil, l.explain(err)
	}
	return added, nil
}

func parseCopied(line string) (Entry, error) {
	if len(line) > maxLine || strings.Count(line, "\n") != 1 {
		return Entry{}, ErrDamaged
	}
	return parseLine([]byte(line))
}

// Close ends the copy.
func (c *Copy) Close() error { return c.log.Close() }
