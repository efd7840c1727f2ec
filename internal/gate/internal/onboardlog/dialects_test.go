package onboardlog

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"mavgate/internal/mavlink/mav"
)

func TestALossyULogStreamGivesOnlyWholeMessages(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Each message is filled with its number, so a splice of two shows.
		stream, starts := make([]byte, uLogHeaderLen), []int{0}
		for i, size := range rapid.SliceOfN(rapid.IntRange(1, 700), 1, 40).Draw(t, "sizes") {
			starts = append(starts, len(stream))
			stream = append(append(binary.LittleEndian.AppendUint16(stream, uint16(size)), 'D'), bytes.Repeat([]byte{byte(i)}, size)...)
		}
		var u uLog
		var got []byte
		const pieceLen = 249
		lost := 0
		for at := 0; at < len(stream); at += pieceLen {
			m := mav.LoggingData{Sequence: uint16(at / pieceLen), FirstMessageOffset: 255}
			m.Length = uint8(copy(m.Data[:], stream[at:]))
			if i, _ := slices.BinarySearch(starts, at); i < len(starts) && starts[i] < at+pieceLen {
				m.FirstMessageOffset = uint8(starts[i] - at)
			}
			copies := rapid.SampledFrom([]int{1, 1, 1, 2, 0}).Draw(t, "copies")
			if copies == 0 && at > 0 && at+pieceLen < len(stream) {
				lost++
				continue
			}
			for range max(copies, 1) {
				got = append(got, u.add(m)...)
			}
		}
		if u.lost() != lost || lost == 0 && !bytes.Equal(got, stream) {
			t.Fatalf("%d pieces were lost, %d counted, and %d of %d bytes came", lost, u.lost(), len(got), len(stream))
		}
		for rest := got[uLogHeaderLen:]; len(rest) > 0; {
			message := rest[:uLogPrefixLen+int(binary.LittleEndian.Uint16(rest))]
			if rest = rest[len(message):]; string(message) != uLogDropout && !bytes.Contains(stream, message) {
				t.Fatalf("%q was never sent", message)
			}
		}
	})
}
