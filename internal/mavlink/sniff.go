package mavlink

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// ErrNoFrames is wrapped by the error for a file that holds no MAVLink.
var ErrNoFrames = errors.New("no MAVLink frames")

const sniffLen = 64 << 10

// A Capture is a recording whose form is known.
type Capture struct {
	// Reader yields the recording, without its first Skipped bytes.
	io.Reader
	// Timed tells a telemetry log, for [NewTlogReader], from the bare bytes
	// of a link, for a [Parser].
	Timed bool
	// Skipped counts leading bytes that held no frame.
	Skipped uint64
}

// OpenCapture tells a recording's form from its content. When there is no
// frame in it, the error says what the file seems to be.
func OpenCapture(r io.Reader) (Capture, error) {
	in := bufio.NewReaderSize(r, sniffLen)
	c := Capture{Reader: in}
	var seems string
	for {
		window, err := in.Peek(sniffLen)
		if err != nil && !errors.Is(err, io.EOF) {
			return c, err
		}
		if c.Skipped == 0 {
			// A long file of another format can hold a good frame by chance.
			if seems = otherFormat(window); seems != "" {
				break
			}
			seems = describe(window)
		}
		if at, _ := findGood(window); at >= 0 {
			c.Timed = isTimed(window)
			return c, nil
		}
		if err != nil {
			break
		}
		n, _ := in.Discard(sniffLen - lookahead) // peeked, so it cannot fail
		c.Skipped += uint64(n)
	}
	return c, fmt.Errorf("%w: the file %s; give a .tlog from a ground station", ErrNoFrames, seems)
}

// isTimed lets the frames vote: in a log a timestamp lies before each, and on
// a link the previous frame does.
func isTimed(b []byte) bool {
	votes := 0
	for first := true; ; first = false {
		gap, size := findGood(b)
		switch {
		case gap < 0:
			return votes > 0
		case gap == stampLen && b[0] == 0, gap > stampLen && isDate(binary.BigEndian.Uint64(b[gap-stampLen:])):
			votes++
		case gap == 0 && !first:
			votes--
		}
		b = b[gap+size:]
	}
}

func otherFormat(head []byte) string {
	for _, format := range []struct{ magic, seems string }{
		{"ULog\x01\x12\x35", "is a PX4 on-board log (.ulg)"},
		{"\xA3\x95\x80", "is an ArduPilot on-board log (dataflash .bin)"},
		{"\x1F\x8B\x08", "is compressed with gzip, and must be unpacked first"},
		{"PK\x03\x04", "is a zip archive, and must be unpacked first"},
	} {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return format.seems
		}
	}
	return ""
}

func describe(head []byte) string {
	sample := head[:min(len(head), 512)]
	switch {
	case len(head) == 0:
		return "is empty"
	case !bytes.Contains(sample, []byte{0}) && len(bytes.ToValidUTF8(sample, nil)) > len(sample)-utf8.UTFMax:
		return "seems to be text"
	case len(head) < lookahead && len(head) >= stampLen && isDate(binary.BigEndian.Uint64(head)):
		return "seems to be a .tlog that was cut inside its first record"
	}
	return "holds binary data of an unknown kind"
}
