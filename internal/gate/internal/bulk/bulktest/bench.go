// Package bulktest joins a vehicle to a simulator over a radio, for tests that run under testing/synctest.
package bulktest

import (
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/sim/card"
	"mavgate/internal/transport"
)

// Firmwares are the simulator's personalities.
var Firmwares = []sim.Firmware{sim.ArduPilot, sim.PX4}

// Bench is a port to a simulator.
type Bench struct {
	*vehicle.Vehicle
	Sim  *sim.Sim
	Link *transport.Link
}

// Start waits until the vehicle has been heard for long enough to know the link's loss.
func Start(t testing.TB, c sim.Config) *Bench {
	ground, air := transport.Pipe("radio")
	c.Boot = sim.BootWarm
	craft, err := sim.Start(c, air)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = craft.Close() })
	link, err := transport.Open(ground, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	v := vehicle.Start(vehicle.Config{Link: link, Self: mavlink.Address{System: 250, Component: 191}, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { _ = v.Close() })
	time.Sleep(12 * time.Second)
	return &Bench{Vehicle: v, Sim: craft, Link: link}
}

// Replies listens as a transfer does, until the test ends.
func (b *Bench) Replies(t testing.TB, ids ...uint32) <-chan mavlink.Frame {
	replies, stop := b.ListenTo(b.Target().Component, bulk.Backlog, ids...)
	t.Cleanup(stop)
	return replies
}

// Card lets a test use the autopilot's card.
func (b *Bench) Card(use func(*card.Card)) {
	sim.Inspect(b.Sim.Controls, func(s *card.Server) { use(s.Card) })
}

// Probe sends a command twice a second, as a landing would be sent, until result is called. That gives the share that was answered, and the slowest answer.
func (b *Bench) Probe(t testing.TB) (result func() (answered float64, slowest time.Duration)) {
	const every, unknownCommand = 500 * time.Millisecond, 50000
	acks, over, ended := b.Replies(t, mav.MsgCommandAck), make(chan struct{}), make(chan struct{})
	sent, answers, longest := map[uint16]time.Time{}, 0, time.Duration(0)
	go func() {
		defer close(ended)
		for tick := time.Tick(every + time.Millisecond); ; {
			select {
			case <-tick:
				id := uint16(unknownCommand + len(sent))
				sent[id] = time.Now()
				_ = b.Send(&mav.CommandLong{TargetSystem: 1, TargetComponent: 1, Command: id})
			case f := <-acks:
				if at, ours := sent[mavlink.Decode[mav.CommandAck](f).Command]; ours {
					answers, longest = answers+1, max(longest, time.Since(at))
				}
			case <-over:
				return
			case <-t.Context().Done():
				return
			}
		}
	}()
	return func() (float64, time.Duration) {
		close(over)
		<-ended
		return float64(answers) / float64(len(sent)), longest
	}
}

// Noise is data in which a misplaced block shows.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}
