package transport

import (
	"errors"
	"time"

	"mavgate/internal/mavlink"
)

// Pass queues a frame from another link under its original sender, as [Link.Send] queues a message.
// A link with a key signs it. Otherwise its bytes stay as they are, except that the sequence number
// of an unsigned frame makes room for what Send has sent in the same sender's name.
func (l *Link) Pass(f mavlink.Frame) error { return l.pass(f, nil) }

// pass sends a branch's frame only the ways that its system was heard by, once it has been.
func (l *Link) pass(f mavlink.Frame, t *twig) error {
	switch {
	case l.ReadOnly():
		return ErrReadOnly
	case len(f.Raw) == 0:
		return errors.New("the frame has no wire form; take it from a link or from NewFrame")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if err := l.canSend(now); err != nil {
		return err
	}
	inserted := l.inserted[f.Source]
	seq, frame := f.Seq+inserted, f.Raw
	switch {
	case l.signer != nil:
		frame = l.signer.Sign(f, seq, now)
	case inserted != 0 && !f.Signed:
		frame = f.Renumbered(seq)
	}
	l.seq[f.Source], l.inserted[f.Source] = seq+1, inserted
	l.sent(frame)
	routed := t != nil && t.route != nil && !t.route.gone.Load()
	for _, p := range l.peers {
		if !p.unproven && (!routed || p == t.route || p.senders[t.autopilot] != nil) {
			l.post(p, frame)
		}
	}
	return nil
}

// sent counts a frame that is on its way out, and shows it to the observer.
func (l *Link) sent(frame []byte) {
	l.stats.FramesOut++
	if l.observe == nil {
		return
	}
	if f, ok := mavlink.Parse(frame); ok {
		l.observe(f, true)
	}
}
