package transport

import (
	"context"
	"net"
	"time"
)

type udpOut struct{ addr string }

func (e udpOut) String() string { return "udpout://" + e.addr }

func (e udpOut) start(l *Link) error {
	// PX4 answers only the first address that it hears from, so a new socket
	// takes the port of the old one.
	port := 0
	l.keepConnected(func(ctx context.Context) (conn, error) {
		c, err := e.dial(ctx, port)
		if isInUse(err) {
			c, err = e.dial(ctx, 0)
		}
		if err != nil {
			return nil, explainDial(e.addr, err)
		}
		port = c.LocalAddr().(*net.UDPAddr).Port
		return udpConn{c, l}, nil
	})
	return nil
}

func (e udpOut) dial(ctx context.Context, port int) (net.Conn, error) {
	d := net.Dialer{LocalAddr: &net.UDPAddr{Port: port}}
	// A name may have addresses of both families, and UDP cannot tell which
	// one answers. Autopilots listen on IPv4.
	c, err := d.DialContext(ctx, "udp4", e.addr)
	if err != nil {
		return d.DialContext(ctx, "udp", e.addr)
	}
	return c, nil
}

// A udpConn outlives refusals. The system reports one to the next read or
// write, and it only means that the vehicle is not listening yet.
type udpConn struct {
	net.Conn
	link *Link
}

func (c udpConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if c.refused(err) {
		return 0, nil
	}
	return n, err
}

func (c udpConn) Write(b []byte) (int, error) {
	n, err := c.Conn.Write(b)
	if c.refused(err) {
		// That was the answer to an earlier datagram; this one has not left.
		if n, err = c.Conn.Write(b); c.refused(err) {
			return len(b), nil
		}
	}
	return n, err
}

func (c udpConn) refused(err error) bool {
	if !isRefused(err) {
		return false
	}
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	c.link.refusedAt = time.Now()
	return true
}

func (c udpConn) abort() {
	_ = c.SetWriteDeadline(time.Now()) // fails only when already closed
}
