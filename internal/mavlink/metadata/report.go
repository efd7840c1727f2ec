package metadata

import (
	"slices"

	"mavgate/internal/mavlink/mav"
)

// Report is PX4's verdict on its health and on arming. Modes and components have the names that its metadata gives them.
type Report struct {
	CanArmIn []string
	Problems []Problem
	// Components maps each part that is present, or missed, to its health: "ok", "warning" or "error".
	Components map[string]string
}

// Problem is one failed check.
type Problem struct {
	Event
	// Modes are those that it concerns.
	Modes []string
}

// LastReport finds the newest whole report among events that are in the order of arrival: a summary, the failed checks
// and a second summary, with no sequence number missing. It gives the first of them too.
func (e *Events) LastReport(events []mav.Event) (r Report, first mav.Event, found bool) {
	for _, m := range slices.Backward(events) {
		if head := e.Decode(m); head.summary && head.Group == "arming_check" && len(head.arguments) >= 4 {
			if r, whole := e.report(head, m, events); whole {
				return r, m, true
			}
		}
	}
	return r, first, false
}

func (e *Events) report(head Event, at mav.Event, events []mav.Event) (r Report, whole bool) {
	// The events of a report are made at once. Those of an earlier boot may have the same numbers.
	const togetherMs = 1000
	r = Report{CanArmIn: head.arguments[3].names(), Components: map[string]string{}}
	for n := range events {
		i := slices.IndexFunc(events, func(m mav.Event) bool {
			return m.Sequence == at.Sequence+uint16(n+1) && m.EventTimeBootMs-at.EventTimeBootMs+togetherMs < 2*togetherMs
		})
		if i < 0 {
			break
		}
		switch next := e.Decode(events[i]); {
		case next.summary && next.Group == "health" && len(next.arguments) >= 4:
			r.mark("ok", next.arguments[1])
			r.mark("warning", next.arguments[3])
			r.mark("error", next.arguments[2])
			return r, true
		case next.summary:
			return r, false
		case next.OfReport() && len(next.arguments) > 0:
			r.Problems = append(r.Problems, Problem{Event: next, Modes: next.arguments[0].names()})
		}
	}
	return r, false
}

func (r Report) mark(verdict string, set argument) {
	for _, name := range set.names() {
		r.Components[name] = verdict
	}
	delete(r.Components, "none")
}

func (a argument) names() (names []string) {
	for _, e := range a.flags() {
		names = append(names, clip(e.Name))
	}
	return names
}

// OfReport is true for an event that is a part of a Report.
func (e Event) OfReport() bool { return e.Group == "health" || e.Group == "arming_check" }
