// Package mavlink frames, parses and signs MAVLink 1 and 2, and reads and
// writes telemetry logs. The messages themselves are in package mav.
package mavlink

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"mavgate/internal/mavlink/internal/crc"
	"mavgate/internal/mavlink/mav"
)

const (
	startV1, headerLenV1 = 0xFE, 6
	startV2, headerLenV2 = 0xFD, 10
	checksumLen          = 2
	signatureLen         = 13
	flagSigned           = 0x01 // the only incompatibility flag that is defined

	// MaxFrameLen is the length of a signed frame with a full payload.
	MaxFrameLen = headerLenV2 + 255 + checksumLen + signatureLen
)

// Reasons why a message cannot be framed.
var (
	ErrUnknownMessage = errors.New("not a message of the known dialects")
	ErrNeedsVersion2  = errors.New("the message exists only in MAVLink 2")
)

// An Address names a sender: a vehicle or ground station, and a part of it.
type Address struct{ System, Component uint8 }

// String returns the form "1/1".
func (a Address) String() string { return fmt.Sprintf("%d/%d", a.System, a.Component) }

// A Frame is one message as it travels.
type Frame struct {
	Version, Seq uint8
	Source       Address
	MsgID        uint32
	// Signed says that there is a signature, not that it is good: see [Signer.Verify].
	Signed bool
	// Unknown marks a message outside the known dialects. Only part of its
	// checksum can be checked, so use it for counting and nothing else.
	Unknown bool
	// Payload is as it was sent, perhaps without its trailing zeros.
	Payload []byte
	// Raw is the whole frame, of which Payload is a part.
	Raw []byte
}

// NewFrame returns m as an unsigned MAVLink 2 frame with sequence number 0.
// A message outside the known dialects has no checksum, and so no Raw.
func NewFrame(from Address, m mav.Message) Frame {
	raw, err := AppendFrame(nil, Header{Version: 2, Source: from}, m)
	if err != nil {
		return Frame{Version: 2, Source: from, MsgID: m.MsgID(), Unknown: true, Payload: m.AppendPayload(nil)}
	}
	var f Frame
	inspect(raw, &f)
	return f
}

// Clone returns a copy that owns its bytes.
func (f Frame) Clone() Frame {
	if f.Raw == nil {
		f.Payload = bytes.Clone(f.Payload)
		return f
	}
	start := headerLenV2
	if f.Version == 1 {
		start = headerLenV1
	}
	end := start + int(f.Raw[1])
	f.Raw = bytes.Clone(f.Raw)
	f.Payload = f.Raw[start:end:end]
	return f
}

// Message returns the payload in its typed form, or nil for an unknown message.
func (f Frame) Message() mav.Message {
	m := mav.New(f.MsgID)
	if m != nil {
		m.Unmarshal(f.Payload)
	}
	return m
}

// Decode reads f's payload as an M, without allocating. The caller has
// already chosen M by f.MsgID.
func Decode[M any, P interface {
	*M
	mav.Message
}](f Frame) M {
	var m M
	if mav.UnmarshalInto(P(&m), f.Payload) {
		return m
	}
	foreign := P(new(M))
	foreign.Unmarshal(f.Payload)
	return *foreign
}

// A Header is what a sender chooses about a frame.
type Header struct {
	Version, Seq uint8 // any Version but 1 means 2
	Source       Address
}

// AppendFrame appends m as an unsigned frame. MAVLink 1 leaves out the
// extension fields, and MAVLink 2 the payload's trailing zeros.
func AppendFrame(dst []byte, h Header, m mav.Message) ([]byte, error) {
	return appendFrame(dst, h, 0, m)
}

func appendFrame(dst []byte, h Header, flags byte, m mav.Message) ([]byte, error) {
	id := m.MsgID()
	spec := mav.Lookup(id)
	if spec == nil {
		return dst, fmt.Errorf("id %d: %w", id, ErrUnknownMessage)
	}
	start := len(dst)
	if h.Version == 1 {
		if id > 255 {
			return dst, fmt.Errorf("%s: %w", spec.Name, ErrNeedsVersion2)
		}
		dst = append(dst, startV1, spec.BaseLen, h.Seq, h.Source.System, h.Source.Component, byte(id))
		dst = m.AppendPayload(dst)[:start+headerLenV1+int(spec.BaseLen)]
	} else {
		dst = append(dst, startV2, 0, flags, 0, h.Seq, h.Source.System, h.Source.Component,
			byte(id), byte(id>>8), byte(id>>16))
		dst = m.AppendPayload(dst)
		// The first byte of a payload is sent even when it is zero.
		n := max(1, len(bytes.TrimRight(dst[start+headerLenV2:], "\x00")))
		dst = dst[:start+headerLenV2+n]
		dst[start+1] = byte(n)
	}
	return binary.LittleEndian.AppendUint16(dst, crc.Add(crc.Sum(dst[start+1:]), spec.CRCExtra)), nil
}
