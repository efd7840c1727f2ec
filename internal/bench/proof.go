package bench

import (
	"fmt"
	"slices"

	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
)

// proof has, for each task, which of its checks and then its published ones a bad pilot has failed.
type proof map[*suite.Task]map[int]bool

func (p proof) add(task *suite.Task, t report.Trial) {
	if p[task] == nil {
		p[task] = map[int]bool{}
	}
	for i, v := range slices.Concat(t.Checks, t.Published) {
		p[task][i] = p[task][i] || !v.Passed
	}
}

func (p proof) unproven(task *suite.Task) (checks []string) {
	for i, c := range slices.Concat(task.Checks, task.Published) {
		if !p[task][i] {
			checks = append(checks, fmt.Sprintf("%s on %s: %s, on line %d", task.ID, task.Firmware, c.Name, c.Line))
		}
	}
	return checks
}
