package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/state"
)

const (
	longestEntry = 600
	// mostEntries bounds the book. No window has room for more.
	mostEntries = 4096
)

// worth orders entries by how long they stay in a log that must be cut.
type worth int

const (
	reading worth = iota
	deed
	// humans marks what the human said, whose conditions may still hold.
	humans
)

type entry struct {
	worth worth
	text  string
}

// logbook is a flight in brief: what was asked, said and done. It outlives conversations.
type logbook struct {
	task    string
	entries []entry
	// commands counts those that went through, and numbers them, so that a model can count laps across a gap.
	commands int
}

func (b *logbook) add(w worth, text string, args ...any) {
	if len(b.entries) == mostEntries {
		b.entries = slices.Delete(b.entries, 0, mostEntries/4)
	}
	b.entries = append(b.entries, entry{w, fmt.Sprintf(text, args...)})
}

func (b *logbook) asked(task string) {
	b.add(humans, "your human said: %q", clip(task, longestEntry))
	b.task = task
}

func (b *logbook) said(words string) {
	if words = strings.TrimSpace(words); words != "" {
		b.add(deed, "you said: %q", clip(words, longestEntry))
	}
}

func (b *logbook) did(s *step) {
	call := clip(strings.TrimSpace(s.tool+" "+s.arguments), longestEntry/2)
	switch f := s.reply.Fault(); {
	case f != nil:
		b.add(deed, "%q failed: %q", call, clip(f.Cause, longestEntry/2))
	case s.command:
		b.commands++
		b.add(deed, "command %d accepted: %s", b.commands, strings.ReplaceAll(call, "\n", " "))
	case s.tool == "wait" && s.Status == state.Running:
	case s.tool == "wait":
		b.add(deed, "waited for %s: %s", cmp.Or(s.Of, "nothing"), s.Status)
	default:
		b.add(reading, "%s gave: %s", call, clip(s.reply.Text, longestEntry))
	}
	for _, alert := range s.Alerts {
		b.add(deed, "alert: %s", clip(string(alert), longestEntry))
	}
}

// text is the log within about most bytes. Old readings go first, down to a third of the room, and then old deeds.
func (b *logbook) text(most int) string {
	keep, room := make([]bool, len(b.entries)), most
	fill := func(w worth, share int) {
		for i, e := range slices.Backward(b.entries) {
			if e.worth != w || keep[i] {
				continue
			}
			if len(e.text) >= min(share, room) {
				return
			}
			keep[i], share, room = true, share-len(e.text)-1, room-len(e.text)-1
		}
	}
	fill(humans, most/3)
	fill(reading, most/3)
	fill(deed, most)
	fill(reading, most)

	var text strings.Builder
	if left := len(slices.DeleteFunc(slices.Clone(keep), func(kept bool) bool { return kept })); left > 0 {
		fmt.Fprintf(&text, "(%d earlier entries are left out)\n", left)
	}
	for i, e := range b.entries {
		if keep[i] {
			text.WriteString(e.text + "\n")
		}
	}
	return text.String()
}
