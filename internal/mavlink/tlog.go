package mavlink

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"time"
)

const (
	stampLen = 8
	// lookahead covers a record and the timestamp of the next one.
	lookahead = stampLen + MaxFrameLen + stampLen
	// Timestamps this close belong to one recording; random bytes all but never are.
	nearMicros = uint64(10 * time.Minute / time.Microsecond)
	// lastMicros is the year 2200.
	lastMicros = 7_258_118_400_000_000
)

// A Record is one entry of a telemetry log (.tlog): a big-endian Unix time in
// microseconds, then a frame.
type Record struct {
	Time  time.Time
	Frame Frame
}

// TlogStats counts what a [TlogReader] could not use.
type TlogStats struct {
	Rejected uint64 // records whose frame is damaged or unknown
	Unknown  uint64 // those of Rejected that are outside the known dialects
	BadTimes uint64 // good frames with a damaged time, for which a neighbour's was used
	Noise    uint64 // bytes that belong to no record
	Cut      bool   // the file ends inside a record
}

// A TlogReader reads a telemetry log, and finds its way past damage.
type TlogReader struct {
	Stats TlogStats

	in      *bufio.Reader
	err     error  // what ended the input
	last    uint64 // the previous good record's timestamp
	started bool   // last is set
	lost    bool   // the reader is searching, so a record need not start here
	claimed int    // how many unread bytes belong to a record that was rejected
}

// NewTlogReader returns a reader of the log in r.
func NewTlogReader(r io.Reader) *TlogReader {
	return &TlogReader{in: bufio.NewReaderSize(r, 32<<10)}
}

// Next returns the next record with a known message and a good checksum, or
// io.EOF at the end. The frame's bytes are valid until the next call.
func (t *TlogReader) Next() (Record, error) {
	for {
		b := t.peek()
		if len(b) == 0 {
			return Record{}, t.err
		}
		if len(b) <= stampLen {
			t.Stats.Cut = t.Stats.Cut || !t.lost
			t.skip()
			continue
		}
		var f Frame
		v, size := inspect(b[stampLen:], &f)
		stamp, rest := binary.BigEndian.Uint64(b), b[min(stampLen+size, len(b)):]
		if v != noise && t.startsRecord(stamp, rest) {
			if v == good {
				t.discard(stampLen + size)
				if t.Stats.Cut { // the file goes on, so that record's length was wrong
					t.Stats.Rejected++
				}
				t.lost, t.claimed, t.Stats.Cut = false, 0, false
				return Record{Time: t.timeOf(stamp, rest), Frame: f}, nil
			}
			t.reject(v, size)
		}
		t.skip()
	}
}

// peek returns lookahead bytes, or all that are left.
func (t *TlogReader) peek() []byte {
	if t.err != nil {
		b, _ := t.in.Peek(min(lookahead, t.in.Buffered())) // buffered bytes cannot fail
		return b
	}
	var b []byte
	b, t.err = t.in.Peek(lookahead)
	return b
}

func (t *TlogReader) discard(n int) {
	_, _ = t.in.Discard(n) // the bytes have been peeked, so it cannot fail
}

// startsRecord tells a record from a frame inside another's payload, which
// has no timestamp like its neighbours'.
func (t *TlogReader) startsRecord(stamp uint64, rest []byte) bool {
	return !t.lost || t.started && near(stamp, t.last) || stamp != 0 && nextIsNear(stamp, rest) ||
		len(rest) == 0 && t.claimed == 0 && isDate(stamp)
}

func (t *TlogReader) reject(v verdict, size int) {
	t.claimed = stampLen + max(size, headerLenV2)
	if v == incomplete {
		t.Stats.Cut = true
		return
	}
	t.Stats.Rejected++
	if v == unknown {
		t.Stats.Unknown++
	}
}

func (t *TlogReader) skip() {
	if t.claimed > 0 {
		t.claimed--
	} else {
		t.Stats.Noise++
	}
	t.lost = true
	t.discard(1)
}

// timeOf checks a timestamp against its neighbours, as no checksum covers it.
func (t *TlogReader) timeOf(stamp uint64, rest []byte) time.Time {
	if stamp > lastMicros || t.started && !near(stamp, t.last) && nextIsNear(t.last, rest) {
		t.Stats.BadTimes++
		stamp = t.last
		if !t.started && len(rest) >= stampLen {
			stamp = min(binary.BigEndian.Uint64(rest), lastMicros)
		}
	}
	t.last, t.started = stamp, true
	return time.UnixMicro(int64(stamp))
}

func near(a, b uint64) bool { return max(a, b)-min(a, b) <= nearMicros }

func nextIsNear(stamp uint64, rest []byte) bool {
	return len(rest) >= stampLen && near(stamp, binary.BigEndian.Uint64(rest))
}

// isDate reports whether a timestamp lies between 2000 and 2200.
func isDate(stamp uint64) bool { return stamp >= 946_684_800_000_000 && stamp <= lastMicros }

// A TlogWriter writes a telemetry log, one Write of its destination per record.
type TlogWriter struct {
	out io.Writer
	buf []byte
}

// NewTlogWriter returns a writer of a log to w.
func NewTlogWriter(w io.Writer) *TlogWriter { return &TlogWriter{out: w} }

// Write appends a record, with its frame byte for byte.
func (t *TlogWriter) Write(r Record) error {
	if len(r.Frame.Raw) == 0 {
		return errors.New("the frame has no wire form; take it from a parser or from NewFrame")
	}
	t.buf = binary.BigEndian.AppendUint64(t.buf[:0], uint64(max(r.Time.UnixMicro(), 0)))
	t.buf = append(t.buf, r.Frame.Raw...)
	_, err := t.out.Write(t.buf)
	return err
}
