package transport

import (
	"fmt"
	"net"
	"net/netip"
	"time"
)

// peerExpiry is how long a silent sender of datagrams counts as live.
const peerExpiry = 10 * time.Second

// maxSystems is how many more senders a shared link may have.
const maxSystems = 255

type udpIn struct{ addr string }

func (e udpIn) String() string { return "udpin://" + e.addr }

func (e udpIn) start(l *Link) error {
	c, err := new(net.ListenConfig).ListenPacket(l.ctx, "udp", e.addr)
	if err != nil {
		return explainListen(e.addr, err)
	}
	socket := c.(*net.UDPConn)
	// Room for a burst, such as a parameter list. The system may grant less.
	_ = socket.SetReadBuffer(1 << 20)
	table := &udpPeers{link: l, peers: map[netip.AddrPort]*peer{}, send: func(frame []byte, to netip.AddrPort) {
		_, _ = socket.WriteToUDPAddrPort(frame, to) // the same as a loss on the way
	}}
	l.closeAtEnd(socket)
	l.wg.Go(func() {
		buf := make([]byte, readLen)
		for {
			n, from, err := socket.ReadFromUDPAddrPort(buf)
			if err == nil {
				table.receive(from, buf[:n])
			} else if !l.sleep(10 * time.Millisecond) {
				return
			}
		}
	})
	return nil
}

// silence explains why no sender is live.
func (e udpIn) silence(s Stats) string {
	switch {
	case s.BytesIn == 0:
		return fmt.Sprintf("nothing has arrived on %s; check that the vehicle sends to this address and port", e)
	case s.BadSignatures > 0 && s.BadSignatures >= s.FramesIn:
		return fmt.Sprintf("frames arrive on %s and are refused: %s", e, s.SignatureProblem)
	case s.FramesIn == 0:
		return fmt.Sprintf("data arrives on %s, but no valid MAVLink frame; check what sends to this port", e)
	}
	return fmt.Sprintf("nothing valid has arrived on %s for over %s; check the vehicle's power and its radio", e, peerExpiry)
}

func (p *peer) live(now time.Time) bool { return now.Sub(p.heard) < peerExpiry }

// udpPeers gives each sender of datagrams a peer. One goroutine uses it.
type udpPeers struct {
	link  *Link
	send  func(frame []byte, to netip.AddrPort)
	peers map[netip.AddrPort]*peer
	swept time.Time
}

func (t *udpPeers) receive(from netip.AddrPort, data []byte) {
	p := t.peers[from]
	if p == nil {
		most := maxPeers
		if t.link.twigs != nil {
			most += maxSystems
		}
		if len(t.peers) >= most {
			t.sweep(true)
		}
		p = &peer{unproven: true, write: func(frame []byte) { t.send(frame, from) }}
		if len(t.peers) >= most || !t.link.attach(p) {
			return
		}
		t.peers[from] = p
	}
	t.link.receive(p, data)
	if time.Since(t.swept) > time.Second {
		t.sweep(false)
	}
}

// sweep forgets senders that fell silent and, when crowded, those that never
// sent a valid frame. The latest sender always stays: when only the way down
// has failed, an order to come home must still go up.
func (t *udpPeers) sweep(crowded bool) {
	t.swept = time.Now()
	var latest time.Time
	var expired []netip.AddrPort
	t.link.mu.Lock()
	for _, p := range t.peers {
		if p.heard.After(latest) {
			latest = p.heard
		}
	}
	for addr, p := range t.peers {
		if p.unproven && crowded || !p.unproven && !p.live(t.swept) && p.heard.Before(latest) && !t.link.routes(p) {
			expired = append(expired, addr)
		}
	}
	t.link.mu.Unlock()
	for _, addr := range expired {
		t.link.detach(t.peers[addr])
		delete(t.peers, addr)
	}
}
