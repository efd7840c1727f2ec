package onboardlog

import (
	"bytes"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk/bulktest"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/sim/card"
	"mavgate/internal/transport"
)

const ms = time.Millisecond

// quietLogger keeps PX4 from beginning a log of its own.
func quietLogger(firmware sim.Firmware, faults transport.Faults) sim.Config {
	c := sim.Config{Firmware: firmware, Faults: faults}
	if firmware == sim.PX4 {
		c.Params = map[string]float64{"SDLOG_MODE": 0}
	}
	return c
}

func stock(b *bulktest.Bench, firmware sim.Firmware, logs ...[]byte) {
	b.Card(func(c *card.Card) {
		for i, data := range logs {
			c.Put(card.LogPath(card.Dialect(firmware), i+1), data)
		}
	})
}

// passage is how a download used its link.
type passage struct {
	took time.Duration
	// share is the log's bytes over those that the link could have brought, after loss, framing and telemetry; ofAll leaves telemetry in.
	share, ofAll float64
	// answered is the share of commands that got through, of those that the link's own loss spares, and lag the longest that one waited for its answer beyond the link's own delay.
	answered float64
	lag      time.Duration
}

func carry(t *testing.T, firmware sim.Firmware, faults transport.Faults, size int) (p passage) {
	b, want := bulktest.Start(t, quietLogger(firmware, faults)), bulktest.Noise(size)
	stock(b, firmware, want)
	const watch = 30 * time.Second
	before := b.Link.Stats()
	time.Sleep(watch)
	idle := b.Link.Stats()

	c := Client{Port: b, Replies: b.Replies(t, mav.MsgLogEntry, mav.MsgLogData)}
	start, probes := time.Now(), b.Probe(t)
	logs, err := c.List(t.Context())
	if err != nil || len(logs) != 1 {
		t.Fatal(logs, err)
	}
	var got bytes.Buffer
	if err := c.Download(t.Context(), logs[0], 0, &got); err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Fatalf("%d of %d bytes came: %v", got.Len(), size, err)
	}
	p.took = time.Since(start)
	const frameLen = 109
	delivered := float64(faults.BytesPerSecond) * (1 - faults.Loss)
	rate := float64(size) / p.took.Seconds() * frameLen / BlockLen
	p.share, p.ofAll = rate/(delivered-float64(idle.BytesIn-before.BytesIn)/watch.Seconds()), rate/delivered
	answered, slowest := probes()
	p.answered, p.lag = answered/(1-faults.Loss)/(1-faults.Loss), slowest-2*faults.Delay
	return p
}

var links = map[string]transport.Faults{
	"radio":     {BytesPerSecond: 5760, Loss: 0.1, Delay: 30 * ms, Seed: 1},
	"serial":    {BytesPerSecond: 92160, Loss: 0.1, Delay: 5 * ms, Seed: 2},
	"cellular":  {BytesPerSecond: 25000, Loss: 0.1, Delay: 150 * ms, Jitter: 30 * ms, Seed: 3},
	"tinyqueue": {BytesPerSecond: 25000, BufferBytes: 1200, Loss: 0.1, Delay: 30 * ms, Seed: 4},
}

func TestALogFillsAThinLinkAndLeavesRoomForCommands(t *testing.T) {
	for name, firmwares := range map[string][]sim.Firmware{"radio": bulktest.Firmwares, "cellular": {sim.PX4}, "tinyqueue": {sim.ArduPilot}} {
		for _, firmware := range firmwares {
			t.Run(name+"/"+firmware.String(), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					p := carry(t, firmware, links[name], links[name].BytesPerSecond*60+17)
					if t.Logf("%+v", p); p.share < 0.8 || p.answered < 0.85 || p.lag > 400*ms {
						t.Errorf("got %+v", p)
					}
				})
			})
		}
	}
}

func TestEveryLogIsListedOverALossyRadio(t *testing.T) {
	for _, firmware := range bulktest.Firmwares {
		for _, count := range []int{0, 1, 300} {
			synctest.Test(t, func(t *testing.T) {
				b := bulktest.Start(t, quietLogger(firmware, transport.Faults{BytesPerSecond: 5760, Loss: 0.2, Duplicate: 0.1, Reorder: 0.1, Seed: uint64(count)}))
				logs := make([][]byte, count)
				for i := range logs {
					logs[i] = make([]byte, i+1)
				}
				stock(b, firmware, logs...)
				c := Client{Port: b, Replies: b.Replies(t, mav.MsgLogEntry)}
				got, err := c.List(t.Context())
				if err != nil || len(got) != count || !slices.IsSortedFunc(got, func(a, b Entry) int { return int(a.Size - b.Size) }) {
					t.Fatalf("%s: %d of %d logs: %v", firmware, len(got), count, err)
				}
				if erased, err := c.Erase(t.Context()); err != nil || erased != count {
					t.Errorf("%s: erased %d of %d: %v", firmware, erased, count, err)
				}
			})
		}
	}
}

func TestOnlyANewLogMayRemainAfterAnErasing(t *testing.T) {
	before := []Entry{{Size: 500}, {Size: 90}, {Size: 0}}
	for size, want := range map[int64]bool{0: false, 40: true, 90: false, 500: false, 600: false} {
		if begunSince(Entry{Size: size}, before) != want {
			t.Errorf("a log of %d bytes is new: %t", size, !want)
		}
	}
}

type deaf struct{ *bulktest.Bench }

func (deaf) Send(mav.Message) error { return nil }

func TestAPX4ThatHearsNothingIsNotOneWithNoLogs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := bulktest.Start(t, sim.Config{Firmware: sim.PX4})
		if logs, err := (Client{Port: deaf{b}, Replies: b.Replies(t, mav.MsgLogEntry)}).List(t.Context()); !fault.Is(err, fault.NoAnswer) {
			t.Errorf("got %v, %v", logs, err)
		}
	})
}
