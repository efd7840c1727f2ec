package transport

import (
	"io"
	"time"

	"mavgate/internal/mavlink"
)

// radioByte is how long a byte takes at 57600 baud.
const radioByte = time.Second / 5760

// recording yields frames with their times, and counts those that were damaged.
type recording interface {
	Next() (mavlink.Record, error)
	damaged() uint64
}

type tlogRecording struct{ *mavlink.TlogReader }

func (r tlogRecording) damaged() uint64 { return r.Stats.Rejected }

// rawRecording is the bare bytes of a link. They have no times, so they are given those of a telemetry radio.
type rawRecording struct {
	in     io.Reader
	parser mavlink.Parser
	buffer [4096]byte
	clock  time.Time
	err    error
}

func (r *rawRecording) damaged() uint64 { return r.parser.Stats.Bad }

func (r *rawRecording) Next() (mavlink.Record, error) {
	for {
		if f := r.parser.Next(); f != nil {
			r.clock = r.clock.Add(time.Duration(len(f.Raw)) * radioByte)
			return mavlink.Record{Time: r.clock, Frame: *f}, nil
		}
		if r.err != nil {
			return mavlink.Record{}, r.err
		}
		var n int
		n, r.err = r.in.Read(r.buffer[:])
		if r.parser.Feed(r.buffer[:n]); r.err != nil {
			r.parser.Flush()
		}
	}
}
