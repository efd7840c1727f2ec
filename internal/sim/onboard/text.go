package onboard

import (
	"time"

	"mavgate/internal/mavlink/mav"
)

const (
	// ChunkSize is the room for text in one STATUSTEXT.
	ChunkSize = 50

	maxTexts      = 16
	maxTextLength = 250
)

// Text is a status text that waits to be sent.
type Text struct {
	Severity uint8
	Body     string
	At       time.Duration
}

// Texts queues status texts. When it is full the oldest is lost.
type Texts struct {
	queue  []Text
	lastID uint16
}

// Add queues a text.
func (t *Texts) Add(text Text) {
	if len(t.queue) == maxTexts {
		t.queue = t.queue[1:]
	}
	text.Body = text.Body[:min(len(text.Body), maxTextLength)]
	t.queue = append(t.queue, text)
}

// Take empties the queue.
func (t *Texts) Take() []Text {
	queue := t.queue
	t.queue = nil
	return queue
}

// SendChunks sends a text in chunks that share a new id. A chunk that is not full ends it.
func (t *Texts) SendChunks(text Text, send func(mav.Message)) {
	t.lastID = max(t.lastID+1, 1)
	for seq := 0; seq*ChunkSize <= len(text.Body); seq++ {
		m := &mav.Statustext{Severity: text.Severity, Id: t.lastID, ChunkSeq: uint8(seq)}
		copy(m.Text[:], text.Body[seq*ChunkSize:])
		send(m)
	}
}
