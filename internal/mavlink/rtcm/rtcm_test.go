package rtcm

import (
	"bytes"
	"encoding/hex"
	"slices"
	"testing"
)

// station is the example of message 1005 in the RTCM 3 standard.
var station, _ = hex.DecodeString("d300133ed7d30202980edeef34b4bd62ac0941986f33360b98")

func TestAPublishedFrameIsReadAndSealedAlike(t *testing.T) {
	frames, err := Split(slices.Concat(station, Seal(nil), station))
	if err != nil || len(frames) != 2 || frames[0].Type() != 1005 || !bytes.Equal(Seal(station[3:22]), station) {
		t.Errorf("got %x, %v", frames, err)
	}
}

func TestNothingButWholeFramesPasses(t *testing.T) {
	bad := [][]byte{slices.Concat(station, []byte{0xb5, 0x62, 6, 4})} // a receiver's reset command
	for i := range station {
		flipped := slices.Clone(station)
		flipped[i] ^= 0x10
		bad = append(bad, flipped, station[:max(i, 1)])
	}
	for _, data := range bad {
		if _, err := Split(data); err == nil {
			t.Errorf("%x passed", data)
		}
	}
}
