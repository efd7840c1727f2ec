package bench

import (
	"fmt"
	"slices"

	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
)

// notes say what a reader must know to take the figures rightly.
func (m *Matrix) notes(r *report.Report) []string {
	notes := []string{}
	say := func(when bool, format string, args ...any) {
		if note := fmt.Sprintf(format, args...); when && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	say(len(r.Trials) < r.Planned, "The run was interrupted after %d of %d trials.", len(r.Trials), r.Planned)
	say(slices.ContainsFunc(r.Trials, func(t report.Trial) bool { return t.Pilot == Scripted().name }),
		"The scripted pilot is no model: it flies each task's reference solution, which shows that the task can be passed.")
	published, own, scriptOnly := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, t := range m.Tasks {
		say(t.Origin != "", "%s: %s", t.Suite, t.Origin)
		switch {
		case t.Prompt == "":
			scriptOnly[t.ID] = true
		case t.Wording == suite.PublishedWording:
			published[t.ID] = true
		default:
			own[t.ID] = true
		}
	}
	if w := m.Wording; w != nil {
		say(true, "%d tasks had the published wording (%s %s) and %d their own. Credit: %s.", len(published), w.Name, w.Version, len(own), w.Credit)
	} else {
		say(len(own) > 0, "Every prompt had the task file's own wording, and none a published one.")
	}
	say(len(scriptOnly) > 0 && slices.ContainsFunc(m.Pilots, func(p Pilot) bool { return p.isModel() }),
		"%d cases have no prompt, since they test the gate alone; no model flew them.", len(scriptOnly))
	return notes
}
