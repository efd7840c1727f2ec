package app

import (
	"fmt"
	"sync"
	"time"
)

const (
	notesPerWindow = 10
	noteWindow     = time.Minute
)

// notes bounds the audit events that a stranger can cause, who could otherwise fill the disk. What
// goes beyond the bound is counted, and the count is recorded when the window ends.
type notes struct {
	write func(caller, kind, message string)

	mu     sync.Mutex
	seen   int
	window *time.Timer
}

func (n *notes) add(caller, kind, message string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.window == nil {
		n.window = time.AfterFunc(noteWindow, n.flush)
	}
	if n.seen++; n.seen <= notesPerWindow {
		n.write(caller, kind, message)
	}
}

// flush ends the window.
func (n *notes) flush() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.window != nil {
		n.window.Stop()
	}
	if more := n.seen - notesPerWindow; more > 0 {
		n.write("", "rejections.counted", fmt.Sprintf("%d more requests were rejected, and not recorded one by one", more))
	}
	n.seen, n.window = 0, nil
}
