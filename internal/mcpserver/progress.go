package mcpserver

import (
	"math"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/geo"
)

// progress holds one call's reports to the protocol's rules: each value is above the last, and
// none follows the result.
type progress struct {
	send func(*mcp.ProgressNotificationParams)

	mu       sync.Mutex
	last     *mcp.ProgressNotificationParams
	finished bool
}

func (p *progress) report(done, total float64, message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.finished || !geo.Finite(done) {
		return
	}
	// A vehicle can stand still or drift back. The report still goes out, because it carries a
	// message and some hosts reset their time-out on it.
	if p.last != nil && done <= p.last.Progress {
		done = math.Nextafter(p.last.Progress, math.Inf(1))
	}
	if geo.Finite(total) && total > 0 {
		total = max(total, done)
	} else {
		total = 0 // unknown
	}
	p.last = &mcp.ProgressNotificationParams{Progress: done, Total: total, Message: message}
	p.send(p.last)
}

func (p *progress) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished = true
}
