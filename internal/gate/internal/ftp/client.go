// Package ftp is a MAVLink FTP client. A vehicle keeps one file open, so its user runs one Client at a time for each component.
package ftp

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const (
	resendAfter = 500 * time.Millisecond
	// answerWithin is how long a request is repeated on a link that loses nothing; loss makes it up to three times as long.
	answerWithin = 4 * time.Second
	// sumRate is the bytes a second at which the slowest boards work out a checksum.
	sumRate = 100_000

	// MaxEntries bounds a listing.
	MaxEntries = 2000
)

// Client talks to one component.
type Client struct {
	port    exchange.Port
	replies <-chan mavlink.Frame
	seq     uint16
	session uint8
}

// New makes a client that reads replies, which holds the component's FILE_TRANSFER_PROTOCOL frames and has room for bulk.Backlog.
func New(p exchange.Port, replies <-chan mavlink.Frame) *Client {
	// A vehicle answers a request that has the last one's number with the last answer, whichever client sent it.
	return &Client{port: p, replies: replies, seq: uint16(rand.Uint32())}
}

func (c *Client) send(p packet) (seq uint16, err error) {
	c.seq += 2 // an answer takes the number between
	p.seq, p.session = c.seq, c.session
	return c.seq, c.port.Send(p.message(c.port.Target()))
}

// call repeats a request, under the same number so that it is carried out once, until it is answered.
func (c *Client) call(ctx context.Context, what string, p packet, extra time.Duration) (packet, error) {
	start := time.Now()
	limit := extra + time.Duration(float64(answerWithin)*min(1+c.port.Snapshot().Link.LossPercent/10, 3))
	var err error
	if p.seq, err = c.send(p); err != nil {
		return packet{}, err
	}
	p.session = c.session
	// ArduCopter queues five requests, and PX4 works a checksum out again for each.
	resend := time.NewTicker(resendAfter + extra/4)
	defer resend.Stop()
	for {
		select {
		case f := <-c.replies:
			if r, ok := reply(f, c.port.Self()); ok && r.seq == p.seq+1 && r.answers == p.opcode {
				return r, nil
			}
		case <-resend.C:
			if time.Since(start) >= limit {
				return packet{}, bulk.Unanswered(c.port, what, start)
			}
			if err := c.port.Send(p.message(c.port.Target())); err != nil {
				return packet{}, err
			}
		case <-ctx.Done():
			return packet{}, bulk.Stopped(ctx, what)
		}
	}
}

// about makes a request that names paths.
func about(opcode uint8, paths ...string) (packet, error) {
	data := strings.Join(paths, "\x00")
	if strings.HasPrefix(data, "/@") {
		data = data[1:] // older ArduPilot finds its own folders only without the slash
	}
	if len(data) >= BlockLen || strings.Count(data, "\x00") >= len(paths) || data == "" {
		return packet{}, fault.New(fault.BadArguments, "give a shorter, plain path", "%.80q does not fit a request, which holds 1 to %d bytes", data, BlockLen-1)
	}
	return packet{opcode: opcode, data: []byte(data)}, nil
}

func (c *Client) do(ctx context.Context, what string, extra time.Duration, opcode uint8, paths ...string) (packet, error) {
	p, err := about(opcode, paths...)
	if err == nil {
		p, err = c.call(ctx, what, p, extra)
	}
	if err != nil {
		return p, err
	}
	return p, p.failure(what)
}

// Checksum has the vehicle work out a file's [Sum]. The size sets how long that may take.
func (c *Client) Checksum(ctx context.Context, path string, size int64) (Sum, error) {
	r, err := c.do(ctx, fmt.Sprintf("the checksum of %q", path), time.Duration(size)*(time.Second/sumRate), mav.MAV_FTP_OPCODE_CALCFILECRC, path)
	return Sum(r.number()), err
}

// Entry is a name in a directory. It is the vehicle's text.
type Entry struct {
	Name      string
	Directory bool
	Size      int64
}

// List gives a directory's entries, and whether there are more than MaxEntries.
func (c *Client) List(ctx context.Context, path string) (entries []Entry, more bool, err error) {
	what := fmt.Sprintf("listing %q", path)
	p, err := about(mav.MAV_FTP_OPCODE_LISTDIRECTORY, path)
	for err == nil && p.offset < MaxEntries {
		var r packet
		if r, err = c.call(ctx, what, p, 0); err != nil {
			break
		}
		// The offset counts entries, skipped ones too. ArduCopter ends each with two NULs.
		lines := bytes.FieldsFunc(r.data, func(r rune) bool { return r == 0 })
		switch {
		case r.refusal() == mav.MAV_FTP_ERR_FILEEXISTS: // PX4's stale reason
			r.data[0] = mav.MAV_FTP_ERR_FILENOTFOUND
		case r.refusal() == mav.MAV_FTP_ERR_EOF || len(lines) == 0:
			return entries, false, nil
		}
		if err = r.failure(what); err == nil {
			entries, p.offset = appendEntries(entries, lines), p.offset+uint32(len(lines))
		}
	}
	return entries, err == nil, err
}

func appendEntries(entries []Entry, lines [][]byte) []Entry {
	for _, line := range lines {
		name, rest, _ := strings.Cut(string(line[1:]), "\t")
		size, _, _ := strings.Cut(rest, "\t")
		if (line[0] == 'F' || line[0] == 'D') && name != "" && name != "." && name != ".." {
			n, _ := strconv.ParseUint(size, 10, 32)
			entries = append(entries, Entry{Name: name, Directory: line[0] == 'D', Size: int64(n)})
		}
	}
	return entries
}

// open starts a session. One that was left open, by a client that died or whose last word was lost, is ended first.
func (c *Client) open(ctx context.Context, what string, opcode uint8, path string) (size int64, err error) {
	c.session = 0
	r, err := c.do(ctx, what, 0, opcode, path)
	if fault.Is(err, Failed) || fault.Is(err, Exists) {
		if _, err = c.call(ctx, what, packet{opcode: mav.MAV_FTP_OPCODE_RESETSESSION}, 0); err == nil {
			r, err = c.do(ctx, what, 0, opcode, path)
		}
	}
	c.session = r.session
	return int64(r.number()), err
}

// close ends the session. After a failure it does not wait: the next open mends what is left.
func (c *Client) close(ctx context.Context, what string, failure error) error {
	end := packet{opcode: mav.MAV_FTP_OPCODE_TERMINATESESSION}
	if failure != nil {
		_, _ = c.send(end)
		return failure
	}
	_, err := c.call(ctx, what, end, 0)
	return err
}
