package transport

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"syscall"
)

// Windows has its own numbers for these errors, and package syscall lacks them.
const (
	errWindowsInUse    = syscall.Errno(10048)
	errWindowsNotLocal = syscall.Errno(10049)
	errWindowsRefused  = syscall.Errno(10061)
)

func isRefused(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, errWindowsRefused)
}

func isInUse(err error) bool {
	return errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, errWindowsInUse)
}

// ErrInUse is wrapped by Open's error for a port that another program holds.
var ErrInUse = errors.New("already in use")

func explainListen(addr string, err error) error {
	switch {
	case isInUse(err):
		return fmt.Errorf("the port of %s is %w; close the program that holds it "+
			"(often a ground station or another mavgate), or choose another port", addr, ErrInUse)
	case errors.Is(err, syscall.EADDRNOTAVAIL), errors.Is(err, errWindowsNotLocal):
		return fmt.Errorf("%s is not an address of this computer; listen on 0.0.0.0, "+
			"or reach the vehicle's address with udpout:// or tcpout://", addr)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("no permission to listen on %s; choose a port above 1023", addr)
	}
	return fmt.Errorf("cannot listen on %s: %w; check the address", addr, err)
}

func explainDial(addr string, err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("the host %s was not found; check the name, or give an IP address", dns.Name)
	}
	if isRefused(err) {
		return fmt.Errorf("connection refused by %s; start the vehicle or simulator, or check the port", addr)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err // without the address again, and a local port that changes each time
	}
	return fmt.Errorf("cannot reach %s: %w; check the address, the network and any firewall", addr, err)
}

// closeAtEnd closes c when the link closes, which ends a read or accept on it.
func (l *Link) closeAtEnd(c io.Closer) {
	l.wg.Go(func() {
		<-l.ctx.Done()
		c.Close()
	})
}
