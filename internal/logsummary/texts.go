package logsummary

import (
	"slices"
	"strings"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const maxTextLen = 500

// A Text is something that the vehicle said, with when it first did.
type Text struct {
	At       *float64 `json:"at_s"`
	Severity string   `json:"severity"`
	Text     string   `json:"text"`
	Count    int      `json:"count"`
}

// texts gathers STATUSTEXT, whose long messages come in chunks that share an id.
type texts struct {
	list []Text
	more bool

	open      Text // the message whose chunks are arriving
	id        uint16
	nextChunk uint8
}

func (t *texts) add(m mav.Statustext, now clock) {
	if m.Severity > mav.MAV_SEVERITY_WARNING {
		return
	}
	if m.Id == 0 || m.Id != t.id {
		t.flush()
		t.id, t.nextChunk = m.Id, 0
		t.open = Text{now.seconds(), plainName(mav.SeverityName(m.Severity), "MAV_SEVERITY_", m.Severity), "", 1}
	}
	if m.ChunkSeq < t.nextChunk || len(t.open.Text) >= maxTextLen {
		return
	}
	if m.ChunkSeq > t.nextChunk {
		t.open.Text += "…" // a chunk was lost
	}
	t.open.Text += mavlink.Text(m.Text[:])
	t.nextChunk = m.ChunkSeq + 1
}

func (t *texts) flush() {
	text := t.open
	t.open = Text{}
	text.Text = strings.TrimSpace(text.Text)
	switch i := slices.IndexFunc(t.list, func(o Text) bool { return o.Text == text.Text }); {
	case text.Text == "":
	case i >= 0:
		t.list[i].Count++
	case len(t.list) < maxTexts:
		t.list = append(t.list, text)
	default:
		t.more = true
	}
}
