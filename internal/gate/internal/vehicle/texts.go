package vehicle

import (
	"slices"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/spell"
	"mavgate/internal/state"
)

const (
	keptTexts = 32
	// maxChunks bounds a text at 400 bytes.
	maxChunks = 8
	// sameText is how long a repeated text raises no second alert.
	sameText = 30 * time.Second
)

// assembler joins the chunks of a long STATUSTEXT. Each part is shown as it comes, since the last may be lost.
type assembler struct {
	id     uint16
	chunks [maxChunks]string
	// shown is the text as it stands in the snapshot.
	shown state.Text
}

// add takes a chunk. It gives the text that the new one replaces, if any, and reports whether there is anything to show.
func (a *assembler) add(m mav.Statustext, now time.Time) (part state.Text, ok bool) {
	if m.ChunkSeq >= maxChunks {
		return part, false
	}
	if m.Id != 0 && m.Id == a.id && now.Sub(a.shown.At) < overtaking {
		part = a.shown
	} else {
		*a = assembler{id: m.Id}
	}
	a.chunks[m.ChunkSeq] = mavlink.Text(m.Text[:])
	a.shown = state.Text{Words: spell.Printable(strings.Join(a.chunks[:], "")), Severity: state.Severity(m.Severity), At: now}
	return part, a.shown.Words != ""
}

func (v *Vehicle) hear(m mav.Statustext) {
	s, a := &v.now, &v.texts
	part, ok := a.add(m, s.Now)
	if !ok {
		return
	}
	s.Texts = slices.DeleteFunc(slices.Clone(s.Texts), func(t state.Text) bool { return t == part })
	v.journal.text(s.Identity.Component, part, a.shown)

	whole := m.Id == 0 || len(a.chunks[m.ChunkSeq]) < len(m.Text)
	repeat := slices.ContainsFunc(s.Texts, func(t state.Text) bool { return t.Words == a.shown.Words && s.Now.Sub(t.At) < sameText })
	s.Texts, s.MidText = keep(s.Texts, a.shown, keptTexts), !whole
	if whole && !repeat && a.shown.Severity <= state.Critical && !a.shown.Prearm() && s.Heartbeat.Value.Armed {
		v.alert("vehicle.text", "%s", fault.Quote(a.shown.Words))
	}
}
