package transport

import (
	"net"

	"golang.org/x/sys/unix"
)

// limitRetransmission ends a connection whose data goes unacknowledged. By
// default the system would deliver a command after an outage of many minutes.
// A system that lacks the option is still usable, so errors are ignored.
func limitRetransmission(c *net.TCPConn) {
	raw, err := c.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(tcpTimeout.Milliseconds()))
	})
}
