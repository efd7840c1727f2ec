package mcpserver

import (
	"bytes"
	"net/http"
)

// lastWord skips the flush after a call's result, since the end of the response follows at once. The two then leave in
// one packet, and the client wakes once. Progress and questions are flushed as they come.
type lastWord struct {
	http.ResponseWriter
	answered bool
}

func (w *lastWord) Write(event []byte) (int, error) {
	const head = 80 // the event's name and the message's id
	w.answered = bytes.Contains(event[:min(len(event), head)], []byte(`,"result":`))
	return w.ResponseWriter.Write(event)
}

// FlushError is what [http.ResponseController] calls.
func (w *lastWord) FlushError() error {
	if w.answered {
		return nil
	}
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *lastWord) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// growStack makes room for a whole call at once. The SDK starts a goroutine for each, whose stack would otherwise be
// copied three times on the way down, at a fifth of a read's cost.
//
//go:noinline
func growStack(i int) byte {
	var room [20 << 10]byte
	return room[i]
}
