package transport

import (
	"errors"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestUDPInAnswersEverySender(t *testing.T) {
	addr := freeAddr("udp")
	l := openURL(t, "udp:"+addr)
	if err := l.Send(station, numbered(99)); !errors.Is(err, ErrDown) || !strings.Contains(err.Error(), "nothing has arrived") {
		t.Errorf("before any sender: got %v", err)
	}
	a, b := dial(t, "udp", addr), dial(t, "udp", addr)
	must(a.Write([]byte("hello")))
	waitProblem(t, l, "no valid MAVLink frame")

	// A frame in two datagrams, with another sender's between them.
	must(a.Write(wire(1)[:12]))
	must(b.Write(wire(2)))
	expect(t, l, 2)
	must(a.Write(wire(1)[12:]))
	expect(t, l, 1)
	waitUp(t, l)
	send(t, l, 3)
	expectOn(t, a, 3)
	expectOn(t, b, 3)

	a.Close()
	send(t, l, 4) // refused by a's old port
	restarted := dial(t, "udp", addr)
	must(restarted.Write(wire(5)))
	expect(t, l, 5)
	send(t, l, 6)
	expectOn(t, restarted, 6)
}

func TestUDPOverIPv6(t *testing.T) {
	far, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv6loopback})
	if err != nil {
		t.Skipf("this host has no IPv6 loopback: %v", err)
	}
	defer far.Close()
	l := openURL(t, "udpout://"+far.LocalAddr().String())
	waitUp(t, l)
	send(t, l, 1)
	expectOn(t, far, 1)
}

func TestUDPOutKeepsItsPort(t *testing.T) {
	addr := freeAddr("udp")
	l := openURL(t, "udpout://"+addr)
	waitUp(t, l)
	ports := map[string]bool{}
	talk := func(n uint32) {
		far := must(net.ListenPacket("udp", addr))
		defer far.Close()
		if err := far.SetDeadline(time.Now().Add(patience)); err != nil {
			t.Fatal(err)
		}
		send(t, l, n)
		_, from, err := far.ReadFrom(make([]byte, 100))
		if err != nil {
			t.Fatal(err)
		}
		ports[from.String()] = true
		must(far.WriteTo(wire(n), from))
		expect(t, l, n)
		waitUp(t, l)
	}
	talk(1)
	if runtime.GOOS != "windows" { // where Go hides refusals
		send(t, l, 99)
		waitProblem(t, l, "nothing listens there")
		talk(2)
	}

	// A datagram that is too long fails as a write to a lost network does.
	old := firstPeer(l)
	old.outbox.push(packet{make([]byte, 1<<17), time.Now()})
	<-old.written
	waitUp(t, l)
	talk(3)
	if len(ports) != 1 {
		t.Errorf("sent from %v; want one port throughout", ports)
	}
}

func TestUDPPeersAreBoundedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// A pipe with one end open is a link without peers.
		end, _ := Pipe("pipe")
		l := open(t, end, Options{})
		var mu sync.Mutex
		var sentTo []uint16
		table := &udpPeers{link: l, peers: map[netip.AddrPort]*peer{}, send: func(_ []byte, to netip.AddrPort) {
			mu.Lock()
			defer mu.Unlock()
			sentTo = append(sentTo, to.Port())
		}}
		hear := func(port uint16, data []byte) { table.receive(netip.AddrPortFrom(netip.IPv6Loopback(), port), data) }
		audience := func() []uint16 {
			sentTo = nil
			send(t, l, 0)
			synctest.Wait()
			return slices.Sorted(slices.Values(sentTo))
		}

		hear(1, wire(0))
		for port := range uint16(100) {
			hear(1000+port, []byte("noise"))
		}
		hear(2, wire(0))
		if got := audience(); !slices.Equal(got, []uint16{1, 2}) || len(table.peers) > maxPeers {
			t.Errorf("after noise: sent to %v, with %d peers", got, len(table.peers))
		}
		time.Sleep(peerExpiry)
		hear(2, wire(0))
		time.Sleep(time.Hour)
		hear(1000, []byte("noise"))
		if got := audience(); !slices.Equal(got, []uint16{2}) {
			t.Errorf("after silence: sent to %v; want only the latest sender", got)
		}
		for port := range uint16(100) {
			hear(2000+port, wire(0))
		}
		if got := audience(); len(got) != maxPeers || got[0] != 2000 {
			t.Errorf("with a crowd: sent to %v; want its first %d", got, maxPeers)
		}
	})
}
