package transport

import (
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// quietAfter is how long an unfinished frame may hold back whole ones behind it.
const quietAfter = 50 * time.Millisecond

// receive takes the next bytes from a peer. It never blocks, and keeps no
// reference to data.
func (l *Link) receive(p *peer, data []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || p.gone.Load() {
		return
	}
	l.stats.BytesIn += uint64(len(data))
	l.refusedAt = time.Time{}
	p.parser.Feed(data)
	l.parse(p)
	switch {
	case p.parser.Buffered() == 0:
	case p.quiet == nil:
		p.quiet = time.AfterFunc(quietAfter, func() { l.flush(p) })
	default:
		p.quiet.Reset(quietAfter)
	}
}

func (l *Link) flush(p *peer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		p.parser.Flush()
		l.parse(p)
	}
}

func (l *Link) parse(p *peer) {
	before := p.parser.Stats.Bad
	for f := p.parser.Next(); f != nil; f = p.parser.Next() {
		owned := f.Clone()
		l.in.pass(len(owned.Raw), func() { l.accept(p, owned) })
	}
	l.stats.BadFrames += p.parser.Stats.Bad - before
}

// accept verifies, counts and delivers a frame.
func (l *Link) accept(p *peer, f mavlink.Frame) {
	now := time.Now()
	// A telemetry radio adds this message itself. It has no key, and its
	// version says nothing about the autopilot behind it.
	fromRadio := f.MsgID == mav.MsgRadioStatus
	if l.signer != nil && !fromRadio {
		if err := l.signer.Verify(f, now); err != nil {
			l.stats.BadSignatures++
			l.stats.SignatureProblem = err.Error() + "; both ends need the same signing key"
			return
		}
	}
	l.countLoss(p, f, now)
	if l.observe != nil {
		l.observe(f, false)
	}
	if l.twigs != nil {
		l.fanOut(p, f)
	}
	if f.Unknown {
		l.stats.UnknownFrames++
		return
	}
	if !fromRadio {
		p.heardV1 = p.heardV1 || f.Version == 1
		p.heardV2 = p.heardV2 || f.Version == 2
	}
	if !fromRadio || l.signer == nil {
		p.heard, p.unproven = now, false
	}
	l.stats.FramesIn++
	l.stats.LastFrame = now
	if l.twigs == nil && !l.backlog.push(f) {
		l.stats.Dropped++
	}
}
