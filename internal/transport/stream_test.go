package transport

import (
	"context"
	"errors"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// scripted is an endpoint whose connections a test makes.
type scripted struct{ dial dialer }

func (scripted) String() string { return "scripted" }

func (e scripted) start(l *Link) error {
	l.keepConnected(e.dial)
	return nil
}

type memoryConn struct{ net.Conn }

func (c memoryConn) abort() { _ = c.SetWriteDeadline(time.Now()) }

// openStream returns a link and the far end of each connection that it makes.
// A write blocks until the far end reads it.
func openStream(t *testing.T) (*Link, <-chan net.Conn) {
	t.Helper()
	far := make(chan net.Conn, 10)
	return open(t, scripted{func(context.Context) (conn, error) {
		a, b := net.Pipe()
		far <- b
		return memoryConn{a}, nil
	}}, Options{}), far
}

func TestRetriesBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries []int64
		start := time.Now()
		l := open(t, scripted{func(context.Context) (conn, error) {
			tries = append(tries, time.Since(start).Milliseconds())
			return nil, errors.New("no cable")
		}}, Options{})
		if s := l.Stats(); s.Problem != "no cable" {
			t.Errorf("right after Open: got %+v", s)
		}
		time.Sleep(8 * time.Second)
		l.Close()
		if want := []int64{0, 100, 300, 700, 1500, 3100, 5100, 7100}; !slices.Equal(tries, want) {
			t.Errorf("tried at %v ms; want %v", tries, want)
		}
	})
}

func TestNothingIsCarriedOverToTheNextConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, far := openStream(t)
		for n := range uint32(5) {
			send(t, l, n)
		}
		(<-far).Close()
		synctest.Wait()
		if err := l.Send(station, numbered(6)); !errors.Is(err, ErrDown) {
			t.Errorf("while down: got %v", err)
		}
		second := <-far
		synctest.Wait()
		send(t, l, 7)
		expectOn(t, second, 7)
	})
}

func TestStalledPeerNeitherBlocksNorGetsStaleFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, far := openStream(t)
		send(t, l, 1)
		synctest.Wait() // it is being written
		for range maxQueued {
			send(t, l, 2)
		}
		if err := l.Send(station, numbered(3)); !errors.Is(err, ErrBusy) {
			t.Errorf("with a full queue: got %v", err)
		}
		time.Sleep(staleAfter + 1)
		peer := <-far
		expectOn(t, peer, 1)
		synctest.Wait()
		send(t, l, 4)
		expectOn(t, peer, 4)
		if dropped := l.Stats().Dropped; dropped != maxQueued {
			t.Errorf("%d frames were dropped; want %d", dropped, maxQueued)
		}

		send(t, l, 5)
		start := time.Now()
		if l.Close(); time.Since(start) > 2*closeGrace {
			t.Errorf("Close took %s", time.Since(start))
		}
	})
}
