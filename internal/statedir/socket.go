package statedir

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
)

const (
	socketFile = "daemon.sock"
	// maxSocketPath is the shortest limit among the systems, which is that of macOS.
	maxSocketPath = 103
)

// Listen opens a Unix socket that only this user can reach. It lies in the folder, or in a
// temporary one when the folder's path is too long for a socket. remove clears up after it.
func (c *Claim) Listen() (_ net.Listener, remove func() error, err error) {
	path := c.dir.path(socketFile)
	remove = func() error { return nil }
	if len(path) > maxSocketPath {
		short, err := os.MkdirTemp("", "mavgate-")
		if err != nil {
			return nil, nil, err
		}
		path, remove = filepath.Join(short, socketFile), func() error { return os.RemoveAll(short) }
	}
	_ = os.Remove(path) // what a killed daemon left; the lock says that nobody listens there
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, nil, errors.Join(c.dir.unusable(err), remove())
	}
	_ = os.Chmod(path, 0o600) // not every system gives a socket a mode
	return listener, remove, nil
}

// Dial connects to the daemon, for an [net/http.Transport].
func (d Daemon) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if d.Socket != "" {
		network, address = "unix", d.Socket
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}
