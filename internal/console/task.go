package console

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"mavgate/internal/fault"
	"mavgate/internal/harness"
)

// What the page is shown of a task. Its trace has the rest.
const maxTaskLines, maxLineLength = 60, 600

// TaskStatus is how a task is going.
type TaskStatus struct {
	Task  string     `json:"task"`
	Lines []TaskLine `json:"lines"`
	// Outcome is nil while it runs.
	Outcome *harness.Outcome `json:"outcome"`
}

// TaskLine is a step of a task. Kind is "words" for the model's own, "call", "refusal" or "note".
type TaskLine struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

type task struct {
	cancel context.CancelFunc
	leave  chan struct{}

	mu    sync.Mutex
	shown TaskStatus
	// streaming is set while the last line is a model's words that are still arriving.
	streaming bool
}

// abandon does not wait for the aircraft, since the daemon is stopping.
func (k *task) abandon() {
	k.cancel()
	close(k.leave)
}

func (k *task) status() TaskStatus {
	k.mu.Lock()
	defer k.mu.Unlock()
	status := k.shown
	status.Lines = slices.Clone(status.Lines)
	return status
}

func (k *task) end(o harness.Outcome) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.shown.Outcome = &o
}

func (k *task) hear(e harness.Event) {
	line := lineOf(e)
	k.mu.Lock()
	defer k.mu.Unlock()
	lines := k.shown.Lines
	if e.Kind == harness.Spoke && k.streaming {
		line.Text, lines = lines[len(lines)-1].Text+line.Text, lines[:len(lines)-1]
	}
	if line.Text == "" {
		k.streaming = k.streaming && e.Kind == harness.Spoke
		return
	}
	line.Text = fmt.Sprintf("%.*s", maxLineLength, line.Text)
	lines = append(lines, line)
	k.shown.Lines, k.streaming = lines[max(len(lines)-maxTaskLines, 0):], e.Kind == harness.Spoke
}

// lineOf has no text for an event that the page leaves out.
func lineOf(e harness.Event) TaskLine {
	switch e.Kind {
	case harness.Spoke:
		return TaskLine{"words", e.Text}
	case harness.Planned:
		var plan struct{ Reasoning string }
		_ = json.Unmarshal(e.Plan, &plan) // the planner wrote it
		return TaskLine{"words", plan.Reasoning}
	case harness.Called:
		if !e.ByHarness {
			return TaskLine{"call", e.Tool + " " + string(e.Arguments)}
		}
	case harness.Answered:
		if f := (fault.Fault{Cause: e.Text}); e.IsError {
			_ = json.Unmarshal([]byte(e.Text), &f) // any other text stands as it is
			if f.ApprovalID != "" {
				return TaskLine{"note", "waiting for your approval"}
			}
			return TaskLine{"refusal", f.Cause}
		}
	case harness.Noted, harness.Securing:
		return TaskLine{"note", e.Text}
	default:
	}
	return TaskLine{}
}
