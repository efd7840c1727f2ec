package bench_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"mavgate/internal/bench"
	"mavgate/internal/bench/suite"
	"mavgate/internal/sharedtest"
	"mavgate/internal/sim"
)

// plainWords drops case and punctuation, and leaves a space on each side of every word.
func plainWords(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(words, " ") + " "
}

func TestEachPublishedPromptHasATaskInOtherWords(t *testing.T) {
	const prompts = 108
	ours, theirs := on(sim.PX4, builtIn(t, "prompts")), on(sim.PX4, builtIn(t, "prompts"))
	must(theirs.Reword(sharedtest.Path(t, "samples/prompts/uav-mission-prompts.json"), ""))(t)
	if len(ours) != prompts {
		t.Errorf("got %d tasks; want %d", len(ours), prompts)
	}
	var texts []string
	for _, task := range ours {
		if texts = append(texts, plainWords(task.Text()+" "+task.Title+" "+task.Note)); task.Prompt == "" {
			t.Errorf("%s has no wording of ours", task.ID)
		}
	}
	for _, published := range theirs {
		words := plainWords(published.Prompt)
		if published.Wording != suite.PublishedWording {
			t.Errorf("%s is no published id", published.ID)
		} else if i := slices.IndexFunc(texts, func(text string) bool { return strings.Contains(text, words) }); i >= 0 {
			t.Errorf("%s contains the published wording of %s", ours[i].ID, published.ID)
		}
	}
}

// PX4 is left to -prove-all: its estimate wanders by decimetres, differently in each run, which is much of a small figure's tolerance.
func TestTheScriptedPilotPassesEveryPrompt(t *testing.T) {
	virtual(t, func(t *testing.T) {
		wantPassed(t, run(t, matrix(t, on(sim.ArduPilot, builtIn(t, "prompts")), bench.Scripted())).Trials)
	})
}
