package ftp

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk/bulktest"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/sim/card"
	"mavgate/internal/sim/onboard"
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
					if err := b.Write(t.Context(), "/f", want, func(int64) {}); err != nil {
						t.Fatal(err)
					}
					if got, err := b.fetch("/f"); err != nil || !bytes.Equal(got, want) {
						t.Fatalf("%d of %d bytes came back: %v", len(got), size, err)
					}
				}
			})
		})
	}
}

// tampered changes or drops what a client sends.
type tampered struct {
	exchange.Port
	change func(*mav.FileTransferProtocol) (send bool)
}

func (p tampered) Send(m mav.Message) error {
	if !p.change(m.(*mav.FileTransferProtocol)) {
		return nil
	}
	return p.Port.Send(m)
}

const opcodeAt, sizeAt = 3, 4

func TestBurstsAreForFastLinksOnly(t *testing.T) {
	for rate, size := range map[int]int{5760: 40_000, 0: 400_000} {
		onBoth(t, transport.Faults{BytesPerSecond: rate, Loss: 0.05}, func(t *testing.T, b bench) {
			want, bursts := bulktest.Noise(size), 0
			b.Card(func(c *card.Card) { c.Put("f", want) })
			b.port = tampered{b.port, func(m *mav.FileTransferProtocol) bool {
				if m.Payload[opcodeAt] == mav.MAV_FTP_OPCODE_BURSTREADFILE {
					bursts++
				}
				return true
			}}
			if got, err := b.fetch("/f"); err != nil || !bytes.Equal(got, want) || (bursts > 0) != (rate == 0) {
				t.Errorf("at %d bytes a second, %d bytes came in %d bursts: %v", rate, len(got), bursts, err)
			}
		})
	}
}

func TestAFileEndsWhereItsDataDoes(t *testing.T) {
	onBoth(t, transport.Faults{Loss: 0.1}, func(t *testing.T, b bench) {
		for _, size := range []int{14871, 3 * BlockLen, 20000} {
			want := bulktest.Noise(size)
			b.Card(func(c *card.Card) { c.Generate("f", 16176, func(*onboard.Board, string) []byte { return want }) })
			if got, err := b.fetch("/f"); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%d of %d bytes came: %v", len(got), size, err)
			}
		}
		for _, claimed := range []int{1, 2 << 20} {
			b.Card(func(c *card.Card) {
				c.Generate("f", claimed, func(*onboard.Board, string) []byte { return make([]byte, 1<<20+1) })
			})
			if _, err := b.Read(t.Context(), Download{Path: "/f", Limit: 5000, Opened: func(int64) (io.Writer, int64, error) { return io.Discard, 0, nil }}); !fault.Is(err, TooLarge) {
				t.Errorf("claiming %d bytes: %v", claimed, err)
			}
		}
	})
}

func TestAShortReadIsNotTheEnd(t *testing.T) {
	onBoth(t, transport.Faults{}, func(t *testing.T, b bench) {
		b.Card(func(c *card.Card) { c.Put("f", bulktest.Noise(1000)) })
		b.port = tampered{b.port, func(m *mav.FileTransferProtocol) bool {
			m.Payload[sizeAt] = min(m.Payload[sizeAt], 128)
			return true
		}}
		if got, err := b.fetch("/f"); !fault.Is(err, Damaged) {
			t.Errorf("%d bytes, %v", len(got), err)
		}
	})
}

func TestWhatAnotherStationLeftBehindDoesNotMatter(t *testing.T) {
	onBoth(t, transport.Faults{}, func(t *testing.T, b bench) {
		want := bulktest.Noise(2 * BlockLen)
		b.Card(func(c *card.Card) { c.Put("d/f", want) })
		// An open file, and on PX4 a reason that sticks to every later NAK.
		if _, err := b.do(t.Context(), "", 0, mav.MAV_FTP_OPCODE_OPENFILERO, "/d/f"); err != nil {
			t.Fatal(err)
		}
		if _, err := b.do(t.Context(), "", 0, mav.MAV_FTP_OPCODE_CREATEDIRECTORY, "/d"); !fault.Is(err, Exists) {
			t.Fatal(err)
		}
		if got, err := b.fetch("/d/f"); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes, %v", len(got), err)
		}
	})
}

func TestAChangeIsBelievedOnlyOnceItShows(t *testing.T) {
	onBoth(t, transport.Faults{}, func(t *testing.T, b bench) {
		b.Card(func(c *card.Card) { c.Put("d/f", []byte("old")) })
		b.port = tampered{b.port, func(m *mav.FileTransferProtocol) bool {
			if m.Payload[opcodeAt] == mav.MAV_FTP_OPCODE_WRITEFILE {
				m.Payload[headerLen] ^= 1 // a failing card
			}
			return m.Payload[opcodeAt] != mav.MAV_FTP_OPCODE_REMOVEFILE
		}}
		_, damaged := b.Put(t.Context(), "/d/f", []byte("new"), true, func(int64) {})
		_, taken := b.Put(t.Context(), "/d/F", nil, false, func(int64) {})
		_, homeless := b.Put(t.Context(), "/e/f", nil, false, func(int64) {})
		for i, c := range []struct {
			err  error
			rule string
		}{
			{damaged, Damaged}, {taken, Exists}, {homeless, Missing}, {b.Remove(t.Context(), "/d/f"), fault.NoAnswer}, {b.Remove(t.Context(), "/d"), Failed},
			{b.Rename(t.Context(), "/d/f.part", "/d/f"), Exists}, {b.MakeDirectory(t.Context(), "/d/f"), Exists},
		} {
			if !fault.Is(c.err, c.rule) {
				t.Errorf("case %d: %v; want %s", i, c.err, c.rule)
			}
		}
		if got, _ := b.fetch("/d/f"); string(got) != "old" {
			t.Errorf("the file is now %q", got)
		}
	})
}

func TestAListingIsWholeAndBounded(t *testing.T) {
	onBoth(t, transport.Faults{Loss: 0.1, Duplicate: 0.1}, func(t *testing.T, b bench) {
		b.Card(func(c *card.Card) {
			for i := range 100 {
				c.Put(fmt.Sprintf("d/%03d", i), make([]byte, i))
			}
			for i := range MaxEntries + 100 {
				c.MakeDirectory(fmt.Sprintf("many/%x", i))
			}
		})
		entries, more, err := b.List(t.Context(), "/d")
		if err != nil || more || len(entries) != 100 || entries[99] != (Entry{Name: "099", Size: 99}) {
			t.Errorf("%d entries, %t, %v", len(entries), more, err)
		}
		if entries, more, err = b.List(t.Context(), "/many"); err != nil || !more || len(entries) > MaxEntries+BlockLen/3 {
			t.Errorf("%d entries, %t, %v", len(entries), more, err)
		}
	})
}
