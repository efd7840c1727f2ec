package mavlink

// ParserStats counts what a [Parser] has met.
type ParserStats struct {
	Frames  uint64 // known messages with a good checksum
	Unknown uint64 // messages outside the known dialects
	Bad     uint64 // frames that were damaged, cut short or had an unknown incompatibility flag
	Noise   uint64 // bytes that belonged to none of these
}

// A Parser finds frames in a stream of bytes, and never allocates. Only a good
// frame is stepped over: after anything else the search goes on at the next
// byte, so a damaged length cannot hide the frames behind it.
//
// The zero value is ready to use:
//
//	p.Feed(data)
//	for f := p.Next(); f != nil; f = p.Next() { ... }
type Parser struct {
	Stats ParserStats

	input      []byte // fed, and not yet copied to buf
	start, end int    // the unread part of buf
	claimed    int    // how many unread bytes belong to a bad or unknown frame that has been counted
	flushing   bool
	frame      Frame
	buf        [4 * MaxFrameLen]byte
}

// Feed gives the parser the next bytes of the stream. It borrows data until
// Next returns nil, and must not be called again before that.
func (p *Parser) Feed(data []byte) { p.input, p.flushing = data, false }

// Flush says that the stream has ended or gone quiet. Next then gives up on an
// unfinished frame if a whole one lies behind its start byte. Otherwise the
// bytes are kept, so a frame that is merely slow is not lost.
func (p *Parser) Flush() { p.flushing = true }

// Buffered returns how many bytes wait for the rest of their frame.
func (p *Parser) Buffered() int { return p.end - p.start }

// Next returns the next frame, or nil when it needs more bytes. The frame and
// its bytes are valid until the next call. It may be [Frame.Unknown].
func (p *Parser) Next() *Frame {
	for {
		v, size := inspect(p.buf[p.start:p.end], &p.frame)
		switch v {
		case good:
			p.Stats.Frames++
			p.start += size
			p.claimed = 0
			return &p.frame
		case incomplete:
			if !p.refill() && !p.abandon() {
				return nil
			}
		default:
			if p.skip(v, size) {
				return &p.frame
			}
		}
	}
}

// skip steps over one byte that starts no good frame, and reports whether it
// starts an unknown message.
func (p *Parser) skip(v verdict, size int) bool {
	switch {
	case v == unknown:
		p.Stats.Unknown++
		p.claimed = size
	case p.claimed > 0:
	case v == bad:
		p.Stats.Bad++
		p.claimed = size
	default:
		p.Stats.Noise++
	}
	p.start++
	p.claimed = max(p.claimed-1, 0)
	return v == unknown
}

func (p *Parser) refill() bool {
	if len(p.input) == 0 {
		return false
	}
	kept := copy(p.buf[:], p.buf[p.start:p.end])
	added := copy(p.buf[kept:], p.input)
	p.start, p.end, p.input = 0, kept+added, p.input[added:]
	return true
}

// abandon drops a false start byte, when flushing shows it to be one.
func (p *Parser) abandon() bool {
	if !p.flushing {
		return false
	}
	at, _ := findGood(p.buf[p.start:p.end])
	if at < 0 {
		return false
	}
	p.skip(bad, at)
	return true
}
