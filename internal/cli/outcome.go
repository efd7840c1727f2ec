package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"mavgate/internal/harness"
	"mavgate/internal/spell"
)

// describeOutcome sets the model's claim beside what telemetry shows.
func describeOutcome(o harness.Outcome) string {
	lines := []string{map[harness.End]string{harness.Finished: "Finished.", harness.Interrupted: "Interrupted."}[o.End]}
	lines[0] = cmp.Or(lines[0], "Ended early: "+oneLine(o.Why))
	add := func(label, text string) {
		if text = strings.TrimSpace(text); text != "" {
			lines = append(lines, fmt.Sprintf("  %-10s %s", label, strings.ReplaceAll(text, "\n", "\n             ")))
		}
	}
	add("model says", o.Claim)
	add("telemetry", o.Observed)
	add("harness", o.Secured)
	cost := fmt.Sprintf("%s (%d refused) in %s", spell.Count(o.Calls, "call"), o.Refusals, o.Took.Round(100*time.Millisecond))
	if o.Turns > 0 {
		cost = fmt.Sprintf("%s, %s; %d tokens in (%d cached), %d out", spell.Count(o.Turns, "turn"), cost, o.Usage.Input, o.Usage.Cached, o.Usage.Output)
	}
	add("took", cost)
	return strings.Join(lines, "\n")
}
