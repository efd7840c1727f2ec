//go:build !linux

package transport

import "net"

// limitRetransmission leaves the system's own limit in force.
func limitRetransmission(*net.TCPConn) {}
