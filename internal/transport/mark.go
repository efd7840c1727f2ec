package transport

import "mavgate/internal/mavlink"

// Mark puts a mark behind all that has been sent, for the reader at the far end of a [Pipe] to find among its frames.
// It is no MAVLink, and no fault touches it. Mark reports false on any other link, and while the far end is not open.
func (l *Link) Mark() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, piped := l.endpoint.(pipeEnd)
	return piped && len(l.peers) == 1 && l.peers[0].outbox.push(packet{})
}

// IsMark tells a mark from a frame.
func IsMark(f mavlink.Frame) bool { return f.Raw == nil }
