package vehicle

import (
	"slices"
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// JournalLength is how many texts, and how many events, a caller can fall behind by.
const JournalLength = 256

// Said is a status text of any component. Cursors count up from 1, in the order of arrival.
type Said struct {
	state.Text
	Cursor    int
	Component uint8
}

// Event is one of the autopilot's EVENTs. Its Cursor is like a text's, and counted apart.
type Event struct {
	mav.Event
	Cursor int
	At     time.Time
	// Boots says which run of the autopilot its sequence number belongs to.
	Boots int
}

type journal struct {
	texts               []Said
	events              []Event
	lastText, lastEvent int
	// others assembles the texts of components other than the autopilot.
	others map[uint8]*assembler
}

// text adds a text in place of the part of it that came before, so that a caller who has read the part gets the whole.
func (j *journal) text(component uint8, part, whole state.Text) {
	j.texts = slices.DeleteFunc(j.texts, func(s Said) bool { return s.Component == component && s.Text == part })
	j.lastText++
	j.texts = append(j.texts[max(len(j.texts)+1-JournalLength, 0):], Said{Text: whole, Cursor: j.lastText, Component: component})
}

// event adds an event once, however often it is sent again for some station that missed it.
func (j *journal) event(m mav.Event, s *state.Snapshot) {
	if i := slices.IndexFunc(j.events, func(e Event) bool { return e.Event == m }); i >= 0 {
		j.events[i].Boots = s.Boots // the first events of a run come before the reboot is noticed
		return
	}
	j.lastEvent++
	j.events = append(j.events[max(len(j.events)+1-JournalLength, 0):], Event{Event: m, Cursor: j.lastEvent, At: s.Now, Boots: s.Boots})
}

func (v *Vehicle) hearComponent(component uint8, m mav.Statustext) {
	j := &v.journal
	if j.others == nil {
		j.others = map[uint8]*assembler{}
	}
	if j.others[component] == nil {
		j.others[component] = &assembler{}
	}
	if part, ok := j.others[component].add(m, v.now.Now); ok {
		j.text(component, part, j.others[component].shown)
	}
}

// Said gives the latest status texts, oldest first.
func (v *Vehicle) Said() []Said {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.journal.texts)
}

// Events gives the latest events, in the order of arrival.
func (v *Vehicle) Events() []Event {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.journal.events)
}
