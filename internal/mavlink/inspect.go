package mavlink

import (
	"encoding/binary"

	"mavgate/internal/mavlink/internal/crc"
	"mavgate/internal/mavlink/mav"
)

// A verdict says what some bytes begin with.
type verdict uint8

const (
	noise      verdict = iota // no start byte
	incomplete                // a start byte, and too few bytes to judge
	bad                       // a wrong checksum or length, or a flag that we do not understand
	unknown                   // by all signs a frame, of a message that we do not know
	good
)

// inspect judges the frame at the start of b, and returns the length that it
// claims. It fills f for a good or unknown frame.
func inspect(b []byte, f *Frame) (verdict, int) {
	var (
		h      Header
		id     uint32
		flags  byte
		header int
	)
	switch {
	case len(b) >= headerLenV2 && b[0] == startV2:
		h, header = Header{2, b[4], Address{b[5], b[6]}}, headerLenV2
		id, flags = binary.LittleEndian.Uint32(b[6:])>>8, b[2]
	case len(b) >= headerLenV1 && b[0] == startV1:
		h, header = Header{1, b[2], Address{b[3], b[4]}}, headerLenV1
		id = uint32(b[5])
	case len(b) == 0 || b[0] == startV1 || b[0] == startV2:
		return incomplete, 0
	default:
		return noise, 0
	}
	end := header + int(b[1])
	size := end + checksumLen + int(flags&flagSigned)*signatureLen
	spec := mav.Lookup(id)
	if flags&^flagSigned != 0 || h.Version == 1 && spec != nil && b[1] < spec.BaseLen {
		return bad, size
	}
	if len(b) < size {
		return incomplete, size
	}

	v := good
	sum, want := crc.Sum(b[1:end]), binary.LittleEndian.Uint16(b[end:])
	switch {
	case spec != nil && crc.Add(sum, spec.CRCExtra) == want:
	case spec == nil && crc.Reaches(sum, want):
		v = unknown
	default:
		return bad, size
	}
	f.Version, f.Seq, f.Source, f.MsgID = h.Version, h.Seq, h.Source, id
	f.Signed, f.Unknown = flags != 0, v == unknown
	f.Payload, f.Raw = b[header:end:end], b[:size:size]
	return v, size
}

// findGood returns the place and length of the first good frame in b, or -1.
func findGood(b []byte) (at, size int) {
	var f Frame
	for i := range b {
		if v, n := inspect(b[i:], &f); v == good {
			return i, n
		}
	}
	return -1, 0
}
