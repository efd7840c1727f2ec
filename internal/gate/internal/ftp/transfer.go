package ftp

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const (
	window = 128
	// spacing keeps ArduCopter's queue of five, which it looks at every 2 ms, from overflowing.
	spacing = time.Millisecond
	// burstNumbers is more than the sequence numbers that one burst takes.
	burstNumbers = 1024
)

// Sum is the protocol's checksum: CRC-32 without the usual inversion before and after.
type Sum uint32

func (s *Sum) Write(p []byte) (int, error) {
	*s = Sum(^crc32.Update(^uint32(*s), crc32.IEEETable, p))
	return len(p), nil
}

// Download describes a file to read.
type Download struct {
	Path  string
	Limit int64
	// Opened is told the size that the vehicle claims, which ArduCopter's @ files do not have. It gives where the data
	// goes, and how many bytes of it are there already, a multiple of BlockLen.
	Opened func(claimed int64) (to io.Writer, from int64, err error)
}

// Read copies a file to its end, and gives its true size.
func (c *Client) Read(ctx context.Context, d Download) (size int64, err error) {
	what := fmt.Sprintf("the download of %q", d.Path)
	claimed, err := c.open(ctx, what, mav.MAV_FTP_OPCODE_OPENFILERO, d.Path)
	if err != nil {
		return 0, err
	}
	defer func() { err = c.close(ctx, what, err) }()
	tooLarge := fault.New(TooLarge, "take the file off the vehicle's card by hand", "%q is larger than the limit of %d bytes", d.Path, d.Limit)
	if claimed > d.Limit {
		return 0, tooLarge
	}
	to, size, err := d.Opened(claimed)
	if err != nil {
		return 0, err
	}
	move := func() error {
		r := reader{Client: c, what: what, asked: map[uint16]int{}}
		return bulk.Move(ctx, bulk.Transfer{
			Port: c.port, What: what, Replies: c.replies, First: int(size / BlockLen), End: int(max(claimed, size)/BlockLen) + 1, Uncertain: true,
			Run: 1, Window: window, Spacing: spacing, Ask: r.ask, Take: r.take, Burst: r.burst,
			Deliver: func(data []byte) error {
				if size += int64(len(data)); size > d.Limit {
					return tooLarge
				}
				_, err := to.Write(data)
				return err
			},
		})
	}
	err = move()
	for try := 0; try < reopenings && closedUnder(err); try++ {
		if _, err = c.open(ctx, what, mav.MAV_FTP_OPCODE_OPENFILERO, d.Path); err != nil {
			break
		}
		err = move()
	}
	if err == nil && size < claimed {
		err = c.confirmEnd(ctx, what, size)
	}
	return size, err
}

// reopenings is how often a transfer opens its file again. A late copy of the last transfer's closing closes this one's.
const reopenings = 2

func closedUnder(err error) bool { return fault.Is(err, Missing) || fault.Is(err, Failed) }

// confirmEnd tells the end of a file from a server that gives less than it is asked for.
func (c *Client) confirmEnd(ctx context.Context, what string, size int64) error {
	r, err := c.call(ctx, what, packet{opcode: mav.MAV_FTP_OPCODE_READFILE, offset: uint32(size), size: BlockLen}, 0)
	if err == nil && !r.ended() && r.size > 0 {
		return fault.New(Damaged, "repeat the call; a file that is still being written can do this", "%s met an end at byte %d that is not the file's", what, size)
	}
	return err
}

type reader struct {
	*Client
	what string
	// asked gives the block of each read by its answer's number, since ArduCopter's NAK does not say.
	asked map[uint16]int
}

func (r reader) ask(first, _ int) error {
	seq, err := r.send(packet{opcode: mav.MAV_FTP_OPCODE_READFILE, offset: uint32(first * BlockLen), size: BlockLen})
	r.asked[seq+1] = first
	return err
}

func (r reader) burst(first int) error {
	_, err := r.send(packet{opcode: mav.MAV_FTP_OPCODE_BURSTREADFILE, offset: uint32(first * BlockLen), size: BlockLen})
	r.seq += burstNumbers
	return err
}

func (r reader) take(f mavlink.Frame) (bulk.Piece, error) {
	none := bulk.Piece{Index: -1}
	p, ok := reply(f, r.port.Self())
	index, asked := r.asked[p.seq]
	switch {
	case !ok:
		return none, nil
	case p.answers == mav.MAV_FTP_OPCODE_BURSTREADFILE:
		if p.refusal() != mav.MAV_FTP_ERR_NONE || p.offset%BlockLen != 0 || p.session != r.session {
			return bulk.Piece{Index: -1, Closes: true}, nil
		}
		return bulk.Piece{Index: int(p.offset / BlockLen), Data: p.data, Last: p.size < BlockLen, Closes: p.complete}, nil
	case p.answers != mav.MAV_FTP_OPCODE_READFILE || !asked:
		return none, nil
	}
	delete(r.asked, p.seq)
	if p.ended() {
		return bulk.Piece{Index: index, Last: true}, nil
	}
	if err := p.failure(r.what); err != nil || p.offset != uint32(index*BlockLen) {
		return none, err
	}
	return bulk.Piece{Index: index, Data: p.data, Last: p.size < BlockLen}, nil
}

// Write creates or replaces a file, and tells progress how many bytes the vehicle has taken.
func (c *Client) Write(ctx context.Context, path string, data []byte, progress func(done int64)) error {
	what := fmt.Sprintf("the upload of %q", path)
	for try := 0; ; try++ {
		if _, err := c.open(ctx, what, mav.MAV_FTP_OPCODE_CREATEFILE, path); err != nil {
			return err
		}
		if err := c.write(ctx, what, data, progress); try == reopenings || !closedUnder(err) {
			return c.close(ctx, what, err)
		}
	}
}

func (c *Client) write(ctx context.Context, what string, data []byte, progress func(done int64)) error {
	block := func(index int) []byte { return data[index*BlockLen : min((index+1)*BlockLen, len(data))] }
	sent, done := map[uint16]int{}, int64(0)
	return bulk.Move(ctx, bulk.Transfer{
		Port: c.port, What: what, Replies: c.replies, End: (len(data) + BlockLen - 1) / BlockLen, Run: 1, Window: window, Spacing: spacing,
		Ask: func(first, _ int) error {
			seq, err := c.send(packet{opcode: mav.MAV_FTP_OPCODE_WRITEFILE, offset: uint32(first * BlockLen), data: block(first)})
			sent[seq+1] = first
			return err
		},
		Take: func(f mavlink.Frame) (bulk.Piece, error) {
			p, ok := reply(f, c.port.Self())
			index, asked := sent[p.seq]
			if !ok || !asked || p.answers != mav.MAV_FTP_OPCODE_WRITEFILE {
				return bulk.Piece{Index: -1}, nil
			}
			delete(sent, p.seq)
			return bulk.Piece{Index: index, Data: block(index), Last: len(block(index)) < BlockLen}, p.failure(what)
		},
		Deliver: func(data []byte) error {
			done += int64(len(data))
			progress(done)
			return nil
		},
	})
}
