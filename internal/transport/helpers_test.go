package transport

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience is how long a test on real sockets waits before it fails.
const patience = 20 * time.Second

var (
	station = mavlink.Address{System: 255, Component: 190}
	vehicle = mavlink.Address{System: 1, Component: 1}
	testKey = bytes.Repeat([]byte{7}, mavlink.KeyLen)
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T, e Endpoint, o Options) *Link {
	t.Helper()
	l, err := Open(e, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func openURL(t *testing.T, url string) *Link {
	t.Helper()
	return open(t, must(Parse(url)), Options{})
}

// openPipe gives the ground end the options.
func openPipe(t *testing.T, o Options) (ground, air *Link) {
	t.Helper()
	g, a := Pipe("pipe")
	return open(t, g, o), open(t, a, Options{})
}

// Tests tell frames apart by a number in a heartbeat.
func numbered(n uint32) *mav.Heartbeat { return &mav.Heartbeat{CustomMode: n, Autopilot: 3} }
func number(f mavlink.Frame) uint32    { return mavlink.Decode[mav.Heartbeat](f).CustomMode }
func wire(n uint32) []byte             { return mavlink.NewFrame(vehicle, numbered(n)).Raw }

func send(t *testing.T, l *Link, n uint32) {
	t.Helper()
	if err := l.Send(station, numbered(n)); err != nil {
		t.Fatalf("sending %d: %v", n, err)
	}
}

func expect(t *testing.T, l *Link, n uint32) {
	t.Helper()
	select {
	case f := <-l.Frames():
		if number(f) != n {
			t.Fatalf("received %d; want %d", number(f), n)
		}
	case <-time.After(patience):
		t.Fatalf("%d never arrived: %+v", n, l.Stats())
	}
}

// expectOn reads one frame at the far end of a link.
func expectOn(t *testing.T, r interface {
	io.Reader
	SetReadDeadline(time.Time) error
}, n uint32,
) {
	t.Helper()
	if err := r.SetReadDeadline(time.Now().Add(patience)); err != nil {
		t.Fatal(err)
	}
	raw := make([]byte, len(wire(n)))
	if _, err := io.ReadFull(r, raw); err != nil {
		t.Fatalf("%d never arrived: %v", n, err)
	}
	var p mavlink.Parser
	p.Feed(raw)
	if f := p.Next(); f == nil || number(*f) != n {
		t.Fatalf("received %x; want frame %d", raw, n)
	}
}

// arrived returns the frames that are ready, in a synctest bubble.
func arrived(l *Link) (frames []mavlink.Frame) {
	for {
		synctest.Wait()
		if len(l.Frames()) == 0 {
			return frames
		}
		for range len(l.Frames()) {
			frames = append(frames, <-l.Frames())
		}
	}
}

func numbers(frames []mavlink.Frame) (ns []uint32) {
	for _, f := range frames {
		ns = append(ns, number(f))
	}
	return ns
}

func eventually(t *testing.T, l *Link, what string, holds func(Stats) bool) {
	t.Helper()
	poll, limit := time.Tick(time.Millisecond), time.After(patience)
	for !holds(l.Stats()) {
		select {
		case <-poll:
		case <-limit:
			t.Fatalf("never %s: %+v", what, l.Stats())
		}
	}
}

func waitUp(t *testing.T, l *Link) {
	t.Helper()
	eventually(t, l, "up", func(s Stats) bool { return s.Up && s.Problem == "" })
}

func waitProblem(t *testing.T, l *Link, text string) {
	t.Helper()
	eventually(t, l, "down with "+text, func(s Stats) bool { return !s.Up && strings.Contains(s.Problem, text) })
}

// freeAddr returns a loopback address that the system just gave out and took back.
func freeAddr(network string) string {
	if network == "udp" {
		c := must(net.ListenPacket(network, "127.0.0.1:0"))
		defer c.Close()
		return c.LocalAddr().String()
	}
	l := must(net.Listen(network, "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().String()
}

// firstPeer lets a test feed a link bytes that no Link would send.
func firstPeer(l *Link) *peer {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.peers[0]
}
