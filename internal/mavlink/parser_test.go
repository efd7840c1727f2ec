package mavlink

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"mavgate/internal/mavlink/internal/crc"
	"mavgate/internal/mavlink/mav"
)

func drain(p *Parser) (frames []Frame) {
	for f := p.Next(); f != nil; f = p.Next() {
		frames = append(frames, f.Clone())
	}
	return frames
}

// parse feeds a whole stream in pieces of the given size.
func parse(stream []byte, piece int) (frames []Frame, stats ParserStats) {
	var p Parser
	for chunk := range slices.Chunk(stream, piece) {
		p.Feed(chunk)
		frames = append(frames, drain(&p)...)
	}
	p.Flush()
	return append(frames, drain(&p)...), p.Stats
}

func parseOne(t rapid.TB, raw []byte) Frame {
	t.Helper()
	frames, _ := parse(raw, len(raw))
	if len(frames) != 1 || !bytes.Equal(frames[0].Raw, raw) {
		t.Fatalf("%x parses as %+v; want that one frame", raw, frames)
	}
	return frames[0]
}

func beat(seq uint8) []byte {
	return must(AppendFrame(nil, Header{2, seq, station}, &mav.Heartbeat{Type: 6, MavlinkVersion: 3}))
}

// rawFrame builds a MAVLink 2 frame that AppendFrame would not.
func rawFrame(flags byte, id uint32, extra byte, payload []byte) []byte {
	b := append([]byte{startV2, byte(len(payload)), flags, 0, 99, 1, 1, byte(id), byte(id >> 8), byte(id >> 16)}, payload...)
	return binary.LittleEndian.AppendUint16(b, crc.Add(crc.Sum(b[1:]), extra))
}

func flipped(b []byte, at int) []byte {
	b = bytes.Clone(b)
	b[at] ^= 0x40
	return b
}

func knownSeqs(frames []Frame) (seqs []uint8) {
	for _, f := range frames {
		if !f.Unknown {
			seqs = append(seqs, f.Seq)
		}
	}
	return seqs
}

func TestParserRecovers(t *testing.T) {
	extra := mav.Lookup(mav.MsgHeartbeat).CRCExtra
	tunnel := mav.Tunnel{}
	copy(tunnel.Payload[:], beat(50))
	for _, c := range []struct {
		name   string
		middle []byte // between frames 1 and 2
		seqs   []uint8
		stats  ParserStats
	}{
		{"console text", []byte("Init\n"), []uint8{1, 2}, ParserStats{Frames: 2, Noise: 5}},
		{"a false start byte", []byte{startV1}, []uint8{1, 2}, ParserStats{Frames: 2, Bad: 1}},
		{"a run of start bytes", bytes.Repeat([]byte{startV2}, 5), []uint8{1, 2}, ParserStats{Frames: 2, Bad: 1}},
		{"a damaged payload", flipped(beat(9), 12), []uint8{1, 2}, ParserStats{Frames: 2, Bad: 1}},
		{"a length that covers the next frame", flipped(beat(9), 1), []uint8{1, 2}, ParserStats{Frames: 2, Bad: 1}},
		{"a cut frame", beat(9)[:13], []uint8{1, 2}, ParserStats{Frames: 2, Bad: 1}},
		{"an unknown flag", rawFrame(0x02, 0, extra, []byte{1}), []uint8{1, 2}, ParserStats{Frames: 2, Bad: 1}},
		{"an unknown message", rawFrame(0, 60000, 7, []byte{1, startV1, 3}), []uint8{1, 2}, ParserStats{Frames: 2, Unknown: 1}},
		{"an unknown message over a frame", rawFrame(0, 60000, 7, beat(50)), []uint8{1, 50, 2}, ParserStats{Frames: 3, Unknown: 1, Noise: 2}},
		{"a known message that carries a frame", NewFrame(station, &tunnel).Raw, []uint8{1, 0, 2}, ParserStats{Frames: 3}},
		{"extensions newer than ours", rawFrame(0, 0, extra, bytes.Repeat([]byte{1}, 20)), []uint8{1, 99, 2}, ParserStats{Frames: 3}},
	} {
		for _, piece := range []int{1, 7, 4096} {
			frames, stats := parse(slices.Concat(beat(1), c.middle, beat(2)), piece)
			if got := knownSeqs(frames); !slices.Equal(got, c.seqs) || stats != c.stats {
				t.Errorf("%s, %d bytes at a time: got %v, %+v; want %v, %+v", c.name, piece, got, stats, c.seqs, c.stats)
			}
		}
	}
}

func TestUnknownMessageKeepsItsHeader(t *testing.T) {
	if f := parseOne(t, rawFrame(0, 60000, 7, []byte{1})); !f.Unknown || f.Seq != 99 || f.MsgID != 60000 || f.Source != (Address{1, 1}) {
		t.Errorf("got %+v", f)
	}
}

func TestFlushFreesHiddenFramesAndKeepsSlowOnes(t *testing.T) {
	var p Parser
	p.Feed(slices.Concat([]byte{startV1, 200}, beat(1), beat(2)[:15]))
	if got := drain(&p); len(got) != 0 {
		t.Fatalf("before Flush: got %v from inside what may be a long frame", knownSeqs(got))
	}
	p.Flush()
	if got := knownSeqs(drain(&p)); !slices.Equal(got, []uint8{1}) || p.Buffered() != 15 {
		t.Fatalf("after Flush: got %v with %d bytes kept; want [1] and 15", got, p.Buffered())
	}
	p.Feed(beat(2)[15:])
	if got := knownSeqs(drain(&p)); !slices.Equal(got, []uint8{2}) {
		t.Errorf("after the rest: got %v; want [2]", got)
	}
}

func TestNoiseCostsNoFrame(t *testing.T) {
	noise := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{startV1, startV2, 0, 1})), 0, 40)
	rapid.Check(t, func(t *rapid.T) {
		var stream []byte
		var want []uint8
		for seq := range rapid.Uint8Range(1, 60).Draw(t, "frames") {
			stream = slices.Concat(stream, noise.Draw(t, "noise"), beat(seq))
			want = append(want, seq)
		}
		frames, _ := parse(stream, rapid.IntRange(1, 3000).Draw(t, "piece"))
		if got := knownSeqs(frames); !slices.Equal(got, want) {
			t.Fatalf("got %v; want %v", got, want)
		}
	})
}

func FuzzParser(f *testing.F) {
	for _, v := range vectors {
		f.Add(unhex(v.v1+"fd"+v.signed+"fe"+v.v2), uint8(3))
	}
	f.Add(rawFrame(0, 60000, 7, beat(1)), uint8(0))
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) {
		frames, stats := parse(stream, int(piece)+1)
		whole, wholeStats := parse(stream, len(stream)+1)
		if !reflect.DeepEqual(frames, whole) || stats != wholeStats {
			t.Fatalf("the result depends on how the stream is cut: %+v and %+v", stats, wholeStats)
		}
		rest := stream
		for _, f := range frames {
			if f.Unknown {
				continue
			}
			var found bool
			if _, rest, found = bytes.Cut(rest, f.Raw); !found || f.Message() == nil {
				t.Fatalf("%x is not the next part of the stream, or does not decode", f.Raw)
			}
		}
		if at, _ := findGood(stream); (at >= 0) != (stats.Frames > 0) {
			t.Fatalf("a scan finds a frame at %d, and the parser finds %d frames", at, stats.Frames)
		}
	})
}
