// Package rtcm checks RTCM 3 corrections, and packs them into GPS_RTCM_DATA.
package rtcm

import (
	"fmt"
	"slices"

	"mavgate/internal/mavlink/mav"
)

const (
	preamble, headerLen, crcLen = 0xD3, 3, 3
	pieceLen, maxPieces         = len(mav.GpsRtcmData{}.Data), 4
)

// Frame is one whole message, with its header and checksum.
type Frame []byte

// Type is the message's number, such as 1005 for the base station's position.
func (f Frame) Type() int { return int(f[3])<<4 | int(f[4])>>4 }

// Seal makes a frame of a payload of 2 to 1023 bytes.
func Seal(payload []byte) Frame {
	f := append([]byte{preamble, byte(len(payload) >> 8), byte(len(payload))}, payload...)
	sum := crc24q(f)
	return append(f, byte(sum>>16), byte(sum>>8), byte(sum))
}

// Split demands whole frames and nothing else, since the autopilot writes these bytes straight to its GPS receiver.
func Split(data []byte) ([]Frame, error) {
	var frames []Frame
	for at := 0; at < len(data); {
		rest := data[at:]
		if len(rest) < headerLen || rest[0] != preamble || rest[1] > 3 {
			return nil, fmt.Errorf("no RTCM 3 frame begins at byte %d", at)
		}
		size := headerLen + int(rest[1])<<8 + int(rest[2]) + crcLen
		switch {
		case size > len(rest):
			return nil, fmt.Errorf("the frame at byte %d is cut short", at)
		case crc24q(rest[:size]) != 0:
			return nil, fmt.Errorf("the frame at byte %d fails its checksum", at)
		case size >= headerLen+2+crcLen: // casters fill pauses with empty frames
			frames = append(frames, rest[:size])
		}
		at += size
	}
	return frames, nil
}

func crc24q(data []byte) (sum uint32) {
	for _, b := range data {
		sum ^= uint32(b) << 16
		for range 8 {
			if sum <<= 1; sum&(1<<24) != 0 {
				sum ^= 0x1864CFB
			}
		}
	}
	return sum
}

// Pack gives the messages of a frame. The sequence must differ from that of the frame before.
func (f Frame) Pack(sequence uint8) []*mav.GpsRtcmData {
	pieces := slices.Collect(slices.Chunk(f, pieceLen))
	// A frame too long for four fragments goes as plain pieces, which the receiver joins by itself.
	fragments := len(pieces) > 1 && len(pieces) <= maxPieces
	if fragments && len(f)%pieceLen == 0 && len(pieces) < maxPieces {
		pieces = append(pieces, nil) // only a short fragment ends a frame
	}
	messages := make([]*mav.GpsRtcmData, len(pieces))
	for i, piece := range pieces {
		messages[i] = &mav.GpsRtcmData{Flags: sequence << 3, Len: uint8(len(piece))}
		if copy(messages[i].Data[:], piece); fragments {
			messages[i].Flags |= 1 | uint8(i)<<1
		}
	}
	return messages
}
