package ftp

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/gate/internal/bulk/bulktest"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/sim/card"
	"mavgate/internal/transport"
)

type bench struct {
	*bulktest.Bench
	*Client
	t *testing.T
}

func onBoth(t *testing.T, faults transport.Faults, test func(*testing.T, bench)) {
	for _, firmware := range bulktest.Firmwares {
		t.Run(firmware.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := bulktest.Start(t, sim.Config{Firmware: firmware, Faults: faults})
				test(t, bench{b, New(b, b.Replies(t, mav.MsgFileTransferProtocol)), t})
			})
		})
	}
}

func (b bench) card(use func(*card.Card)) {
	sim.Inspect(b.Sim.Controls, func(s *card.Server) { use(s.Card) })
}

func (b bench) fetch(path string) ([]byte, error) {
	var got bytes.Buffer
	_, err := b.Read(b.t.Context(), Download{Path: path, Limit: 1 << 20, Opened: func(int64) (io.Writer, int64, error) { return &got, 0, nil }})
	return got.Bytes(), err
}

func TestFilesCrossEveryLinkWholeBothWays(t *testing.T) {
	const ms = time.Millisecond
	for _, faults := range []transport.Faults{
		{},
		{Loss: 0.1, BytesPerSecond: 5760, Delay: 30 * ms},
		{Loss: 0.3, Duplicate: 0.1, Reorder: 0.1, Delay: 300 * ms, Jitter: 50 * ms, Seed: 3},
	} {
		t.Run(fmt.Sprint(faults), func(t *testing.T) {
			onBoth(t, faults, func(t *testing.T, b bench) {
				for _, size := range []int{0, 1, BlockLen, BlockLen + 1, 30_000} {
					want := bulktest.Noise(size)
					start := time.Now()
					if err := b.Write(t.Context(), "/f", want, func(int64) {}); err != nil {
						t.Fatal(err)
					}
					up := time.Since(start)
					if got, err := b.fetch("/f"); err != nil || !bytes.Equal(got, want) {
						t.Fatalf("%d of %d bytes came back: %v", len(got), size, err)
					}
					t.Logf("%d bytes: up in %s, down in %s", size, up, time.Since(start)-up)
				}
			})
		})
	}
}
