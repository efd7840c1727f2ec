package mavlink

import (
	"encoding/binary"
	"time"

	"mavgate/internal/mavlink/internal/crc"
)

// Parse reads the one frame that raw holds. The frame shares raw's bytes.
func Parse(raw []byte) (f Frame, ok bool) {
	v, size := inspect(raw, &f)
	return f, (v == good || v == unknown) && size == len(raw)
}

// Renumbered returns f's bytes with another sequence number, and without a signature.
// The payload is kept as it came, so this works for an unknown message too.
func (f Frame) Renumbered(seq uint8) []byte { return f.reframe(f.Version, seq, 0) }

// Sign is [Frame.Renumbered] with a signature of this signer's, and always in MAVLink 2.
func (s *Signer) Sign(f Frame, seq uint8, now time.Time) []byte {
	return s.appendSignature(f.reframe(2, seq, flagSigned), 0, now)
}

func (f Frame) reframe(version, seq, flags uint8) []byte {
	b := make([]byte, 0, headerLenV2+len(f.Payload)+checksumLen+signatureLen)
	size, from, id := byte(len(f.Payload)), f.Source, f.MsgID
	if version == 1 {
		b = append(b, startV1, size, seq, from.System, from.Component, byte(id))
	} else {
		b = append(b, startV2, size, flags, 0, seq, from.System, from.Component, byte(id), byte(id>>8), byte(id>>16))
	}
	b = append(b, f.Payload...)
	return binary.LittleEndian.AppendUint16(b, crc.Add(crc.Sum(b[1:]), f.crcExtra()))
}

// crcExtra recovers the digest of the message's definition from the frame's checksum, which only one byte can give.
func (f Frame) crcExtra() uint8 {
	end := headerLenV2 + len(f.Payload)
	if f.Version == 1 {
		end = headerLenV1 + len(f.Payload)
	}
	sum, want := crc.Sum(f.Raw[1:end]), binary.LittleEndian.Uint16(f.Raw[end:])
	var extra uint8
	for extra < 255 && crc.Add(sum, extra) != want {
		extra++
	}
	return extra
}
