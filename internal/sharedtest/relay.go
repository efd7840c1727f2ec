package sharedtest

import (
	"io"
	"net"
	"testing"
)

// Relay passes TCP on to server, and gives its own address. It calls hold before it passes on each piece, with up set
// for those that go to the server.
func Relay(tb testing.TB, server string, hold func(up bool)) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	carry := func(to io.WriteCloser, from io.Reader, up bool) {
		defer to.Close()
		for buf := make([]byte, 256<<10); ; {
			n, readErr := from.Read(buf)
			hold(up)
			if _, err := to.Write(buf[:n]); err != nil || readErr != nil {
				return
			}
		}
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				near.Close()
				continue
			}
			go carry(far, near, true)
			go carry(near, far, false)
		}
	}()
	return listener.Addr().String()
}
