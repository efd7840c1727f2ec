package transport

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 2 * time.Second
	// firstTryWait is how long Open waits for the first attempt to connect, so
	// that a local peer is up, or its problem known, when Open returns.
	firstTryWait = 50 * time.Millisecond
	// readLen holds the largest datagram.
	readLen = 64 << 10
)

// A conn is a connection to one peer.
type conn interface {
	io.ReadWriteCloser
	// abort ends a Write that is blocked, and discards what the system has not
	// sent yet.
	abort()
}

// A dialer makes one attempt to connect. Its error names cause and remedy.
type dialer func(ctx context.Context) (conn, error)

// keepConnected dials until the link closes, and again whenever it is cut.
func (l *Link) keepConnected(dial dialer) {
	l.setDown(fmt.Sprintf("still connecting to %s; if this lasts, check the address and the network", l.endpoint))
	tried := make(chan struct{})
	l.wg.Go(func() { l.redial(dial, sync.OnceFunc(func() { close(tried) })) })
	select {
	case <-tried:
	case <-time.After(firstTryWait):
	}
}

func (l *Link) redial(dial dialer, tried func()) {
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		c, err := dial(l.ctx)
		if err == nil {
			began := time.Now()
			lost := fmt.Sprintf("the connection to %s was lost; reconnecting, so check the cable or the network", l.endpoint)
			l.setDown(lost)
			l.log.Info("link connected")
			if err := l.serve(c, tried); l.ctx.Err() == nil {
				l.log.Warn("link lost", "cause", err)
			}
			// A peer that accepts and hangs up at once does not earn a quick retry.
			if time.Since(began) > maxBackoff {
				backoff = firstBackoff
			}
		} else if l.ctx.Err() == nil && l.setDown(err.Error()) {
			l.log.Warn("link down", "problem", err)
		}
		tried()
		if !l.sleep(backoff) {
			return
		}
	}
}

// serve uses c until it fails or the link closes, and returns the reason.
func (l *Link) serve(c conn, attached func()) error {
	ctx, fail := context.WithCancelCause(l.ctx)
	defer fail(nil)
	p := &peer{}
	p.write = func(frame []byte) {
		if err := writeAll(c, frame); err != nil {
			p.gone.Store(true)
			fail(err)
		}
	}
	if !l.attach(p) {
		c.Close()
		return ErrClosed
	}
	attached()
	var reader sync.WaitGroup
	reader.Go(func() { fail(l.read(c, p)) })

	<-ctx.Done()
	l.flush(p)
	l.detach(p)
	if l.ctx.Err() == nil {
		c.abort()
	}
	// Closing under a Write could let it reach a file that reuses the descriptor.
	for stopped := false; !stopped; {
		select {
		case <-p.written:
			stopped = true
		case <-time.After(10 * time.Millisecond):
			c.abort()
		}
	}
	c.Close()
	reader.Wait()
	return context.Cause(ctx)
}

func (l *Link) read(c conn, p *peer) error {
	buf := make([]byte, readLen)
	for {
		n, err := c.Read(buf)
		if n > 0 {
			l.receive(p, buf[:n])
		}
		if err != nil {
			return err
		}
	}
}

// writeAll finishes the short writes that a serial port may make.
func writeAll(w io.Writer, b []byte) error {
	for len(b) > 0 {
		n, err := w.Write(b)
		if err != nil {
			return err
		}
		if n == 0 {
			return io.ErrShortWrite
		}
		b = b[n:]
	}
	return nil
}
