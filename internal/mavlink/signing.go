package mavlink

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"time"

	"mavgate/internal/mavlink/mav"
)

// KeyLen is the length of a signing key.
const KeyLen = 32

const (
	signingEpoch = 1420070400 // 2015-01-01 UTC, in Unix seconds
	tick         = 10 * time.Microsecond
	maxLag       = uint64(time.Minute / tick) // how far behind a new stream may start
	digestLen    = 6
	maxStreams   = 256
)

// Reasons why [Signer.Verify] refuses a frame.
var (
	ErrUnsigned       = errors.New("the frame is not signed")
	ErrBadSignature   = errors.New("the frame was signed with another key, or altered")
	ErrReplayed       = errors.New("the frame's timestamp is old: it was replayed, or its sender's clock is behind")
	ErrTooManyStreams = errors.New("too many signed senders")
)

// A stream is the scope within which timestamps must rise.
type stream struct {
	source Address
	link   uint8
}

// A Signer signs and verifies the frames of one link. It is not safe for
// concurrent use.
type Signer struct {
	key     [KeyLen]byte
	link    uint8
	clock   uint64 // the highest timestamp seen, sent or read from the host
	streams map[stream]uint64
}

// NewSigner returns a Signer whose frames carry the given link id.
func NewSigner(key []byte, link uint8) (*Signer, error) {
	if len(key) != KeyLen {
		return nil, fmt.Errorf("the signing key has %d bytes; it needs exactly %d", len(key), KeyLen)
	}
	return &Signer{key: [KeyLen]byte(key), link: link, streams: map[stream]uint64{}}, nil
}

// AppendFrame appends m as a signed frame, which is always MAVLink 2.
func (s *Signer) AppendFrame(dst []byte, h Header, m mav.Message, now time.Time) ([]byte, error) {
	start := len(dst)
	h.Version = 2
	dst, err := appendFrame(dst, h, flagSigned, m)
	if err != nil {
		return dst, err
	}
	return s.appendSignature(dst, start, now), nil
}

// appendSignature signs the frame that is dst[start:].
func (s *Signer) appendSignature(dst []byte, start int, now time.Time) []byte {
	s.clock = max(s.clock+1, timestamp(now))
	dst = append(dst, s.link)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(s.clock))
	dst = binary.LittleEndian.AppendUint16(dst, uint16(s.clock>>32))
	digest := s.digest(dst[start:])
	return append(dst, digest[:digestLen]...)
}

// Verify accepts a frame that was signed with the key and is newer than the
// last one of its stream.
func (s *Signer) Verify(f Frame, now time.Time) error {
	if !f.Signed || len(f.Raw) < headerLenV2+checksumLen+signatureLen {
		return ErrUnsigned
	}
	covered := len(f.Raw) - digestLen
	digest := s.digest(f.Raw[:covered])
	if subtle.ConstantTimeCompare(digest[:digestLen], f.Raw[covered:]) != 1 {
		return ErrBadSignature
	}
	signature := f.Raw[len(f.Raw)-signatureLen:]
	from := stream{f.Source, signature[0]}
	stamp := binary.LittleEndian.Uint64(signature[1:]) & (1<<48 - 1)

	s.clock = max(s.clock, timestamp(now))
	last, known := s.streams[from]
	switch {
	case known && stamp <= last, !known && s.stale(stamp):
		return ErrReplayed
	case !known && !s.makeRoom():
		return ErrTooManyStreams
	}
	s.streams[from] = stamp
	s.clock = max(s.clock, stamp)
	return nil
}

func (s *Signer) stale(stamp uint64) bool { return stamp+maxLag < s.clock }

// makeRoom forgets only stale streams, whose old frames stay refused for their age.
func (s *Signer) makeRoom() bool {
	if len(s.streams) >= maxStreams {
		maps.DeleteFunc(s.streams, func(_ stream, last uint64) bool { return s.stale(last) })
	}
	return len(s.streams) < maxStreams
}

func (s *Signer) digest(covered []byte) [sha256.Size]byte {
	var buf [KeyLen + MaxFrameLen]byte
	return sha256.Sum256(append(append(buf[:0], s.key[:]...), covered...))
}

func timestamp(t time.Time) uint64 {
	return uint64(max(t.Sub(time.Unix(signingEpoch, 0)), 0) / tick)
}
