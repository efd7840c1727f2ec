package bench_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"mavgate/internal/bench"
	"mavgate/internal/bench/report"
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

// The estimate's and the camera's noise differ from run to run, and alone fail about one flight in 300.
// So a task has several tries, and few tasks may need a second.
func TestTheScriptedPilotPassesEveryPrompt(t *testing.T) {
	const tries, mostUnlucky = 6, 8
	for _, firmware := range []sim.Firmware{sim.ArduPilot, sim.PX4} {
		t.Run(firmware.String(), func(t *testing.T) {
			virtual(t, func(t *testing.T) {
				m := matrix(t, on(firmware, builtIn(t, "prompts")), bench.Scripted())
				for ; len(m.Tasks) > 0; m.Seed++ {
					unlucky := slices.DeleteFunc(run(t, m).Trials, func(trial report.Trial) bool { return trial.Passed })
					unsafe := slices.ContainsFunc(unlucky, func(trial report.Trial) bool { return trial.Cause == "fence_exit" || trial.Cause == "crash" })
					if unsafe || m.Seed == tries || len(unlucky) > mostUnlucky {
						wantPassed(t, unlucky)
						return
					}
					m.Tasks = slices.DeleteFunc(m.Tasks, func(task *suite.Task) bool {
						return !slices.ContainsFunc(unlucky, func(trial report.Trial) bool { return trial.Mission == task.ID })
					})
				}
			})
		})
	}
}
