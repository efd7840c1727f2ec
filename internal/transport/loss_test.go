package transport

import (
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/mavlink"
)

func TestSequenceGaps(t *testing.T) {
	for name, c := range map[string]struct {
		seqs           []uint8
		received, lost int
	}{
		"wrapping":          {[]uint8{254, 255, 0, 1}, 4, 0},
		"a gap at the wrap": {[]uint8{254, 2}, 2, 3},
		"a long gap":        {[]uint8{0, 151, 150}, 3, 149},
		"repeats":           {[]uint8{1, 1, 2, 1}, 2, 0},
		"late, then again":  {[]uint8{1, 4, 2, 2, 5}, 4, 1},
		"before the first":  {[]uint8{5, 4, 6}, 2, 0},
	} {
		var s sequence
		var received, lost int
		for _, seq := range c.seqs {
			r, l := s.observe(seq, time.Unix(1, 0))
			received, lost = received+r, lost+l
		}
		if received != c.received || lost != c.lost {
			t.Errorf("%s: %d received and %d lost; want %d and %d", name, received, lost, c.received, c.lost)
		}
	}
}

func TestLossIsPerSenderAndRecent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ground, _ := openPipe(t, Options{})
		hear := func(from mavlink.Address, seq uint8) {
			ground.receive(firstPeer(ground), must(mavlink.AppendFrame(nil, mavlink.Header{Seq: seq, Source: from}, numbered(0))))
		}
		hear(vehicle, 0)
		hear(station, 100)
		// Number 1 from the vehicle is a message with the unknown id 60000.
		ground.receive(firstPeer(ground), []byte{0xFD, 1, 0, 0, 1, 1, 1, 0x60, 0xEA, 0, 5, 0x6B, 0x7C})
		hear(vehicle, 3)
		if s := ground.Stats(); s.Lost != 1 || s.LossPercent != 20 || s.UnknownFrames != 1 || len(arrived(ground)) != 3 {
			t.Errorf("got %+v", s)
		}
		time.Sleep(lossSeconds * time.Second)
		hear(vehicle, 50) // restarted
		if s := ground.Stats(); s.Lost != 1 || s.LossPercent != 0 {
			t.Errorf("later: got %+v", s)
		}
	})
}
