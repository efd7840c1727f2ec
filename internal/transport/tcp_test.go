package transport

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

func dial(t *testing.T, network, addr string) net.Conn {
	t.Helper()
	c := must(net.Dial(network, addr))
	t.Cleanup(func() { c.Close() })
	return c
}

func TestTCPOutWaitsForItsPeerAndReconnects(t *testing.T) {
	addr := freeAddr("tcp")
	l := openURL(t, "tcp:"+addr)
	waitProblem(t, l, "connection refused by "+addr)
	for round := range uint32(2) {
		if err := l.Send(station, numbered(99)); !errors.Is(err, ErrDown) {
			t.Fatalf("while down: got %v", err)
		}
		listener := must(net.Listen("tcp", addr))
		c := must(listener.Accept())
		listener.Close()
		must(c.Write(wire(round)))
		expect(t, l, round)
		waitUp(t, l)
		send(t, l, round)
		expectOn(t, c, round)
		must(c.Write(wire(99)[:12])) // must not spoil the next connection's first frame
		c.Close()
		waitProblem(t, l, addr)
	}
}

func TestTCPInServesSeveralClients(t *testing.T) {
	addr := freeAddr("tcp")
	l := openURL(t, "tcpin://"+addr)
	waitProblem(t, l, "no client")
	var clients []net.Conn
	for n := range uint32(maxPeers) {
		c := dial(t, "tcp", addr)
		must(c.Write(wire(n)))
		expect(t, l, n)
		clients = append(clients, c)
	}
	extra := dial(t, "tcp", addr)
	if err := extra.SetDeadline(time.Now().Add(patience)); err != nil {
		t.Fatal(err)
	}
	if _, err := extra.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("one client too many: got %v; want to be hung up on", err)
	}
	send(t, l, 50)
	for _, c := range clients {
		expectOn(t, c, 50)
		c.Close()
	}
	waitProblem(t, l, "no client")

	returning := openURL(t, "tcpout://"+addr)
	waitUp(t, l)
	send(t, l, 51)
	expect(t, returning, 51)
}

func TestPortInUseFailsOpen(t *testing.T) {
	for _, network := range []string{"tcp", "udp"} {
		url := network + "in://" + freeAddr(network)
		first := openURL(t, url)
		if _, err := Open(must(Parse(url)), Options{}); !errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), "choose another port") {
			t.Errorf("%s: got %v", url, err)
		}
		first.Close()
		openURL(t, url)
	}
}
