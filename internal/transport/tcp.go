package transport

import (
	"context"
	"net"
	"sync/atomic"
	"time"
)

// tcpTimeout bounds connecting, a blocked write and, on Linux, the time for
// which the system may go on retransmitting a frame.
const tcpTimeout = 5 * time.Second

// keepAlive notices a peer that vanished without closing.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: tcpTimeout, Interval: time.Second, Count: 3}

type tcpOut struct{ addr string }

func (e tcpOut) String() string { return "tcpout://" + e.addr }

func (e tcpOut) start(l *Link) error {
	d := net.Dialer{Timeout: tcpTimeout, KeepAliveConfig: keepAlive}
	l.keepConnected(func(ctx context.Context) (conn, error) {
		c, err := d.DialContext(ctx, "tcp", e.addr)
		if err != nil {
			return nil, explainDial(e.addr, err)
		}
		return newTCPConn(c), nil
	})
	return nil
}

type tcpIn struct{ addr string }

func (e tcpIn) String() string { return "tcpin://" + e.addr }

func (e tcpIn) start(l *Link) error {
	config := net.ListenConfig{KeepAliveConfig: keepAlive}
	listener, err := config.Listen(l.ctx, "tcp", e.addr)
	if err != nil {
		return explainListen(e.addr, err)
	}
	l.setDown("no client is connected to " + e.String() + "; connect the other side to this address")
	l.closeAtEnd(listener)
	l.wg.Go(func() { l.acceptClients(listener) })
	return nil
}

func (l *Link) acceptClients(listener net.Listener) {
	var clients atomic.Int32
	for {
		c, err := listener.Accept()
		switch {
		case err != nil:
			if !l.sleep(firstBackoff) {
				return
			}
		case clients.Load() >= maxPeers:
			l.log.Warn("client turned away", "client", c.RemoteAddr(), "limit", maxPeers)
			c.Close()
		default:
			clients.Add(1)
			l.wg.Go(func() {
				defer clients.Add(-1)
				l.log.Info("client connected", "client", c.RemoteAddr())
				cause := l.serve(newTCPConn(c), func() {})
				l.log.Info("client left", "client", c.RemoteAddr(), "cause", cause)
			})
		}
	}
}

type tcpConn struct{ *net.TCPConn }

func newTCPConn(c net.Conn) tcpConn {
	tcp := c.(*net.TCPConn)
	limitRetransmission(tcp)
	return tcpConn{tcp}
}

func (c tcpConn) Write(b []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(tcpTimeout)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(b)
}

func (c tcpConn) abort() {
	// Both fail only on a connection that is already dead.
	_ = c.SetLinger(0)
	_ = c.SetWriteDeadline(time.Now())
}
