//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mavgate/internal/llm/llmtest"
)

const contractPlan = `{"reasoning":"x","steps":[{"tool":"takeoff","arguments":{"altitude_m":10,"arm":true,"confirm":true}},` +
	`{"tool":"move","arguments":{"forward_m":10}},{"tool":"land","arguments":{}}]}`

func TestAModelsPlanIsSavedAndThenFlownWithoutIt(t *testing.T) {
	u := newUser(t)
	own := []string{"--sim=px4", "--speed", "20", "--http", "127.0.0.1:0", "--state-dir", u.path("own")}
	model := llmtest.NewServer(t, "compatible", llmtest.Sequence(llmtest.Say(contractPlan)))
	dry := u.start(append([]string{"fly", "go ten metres", "--planner", "--dry-run", "--model", "compatible/m", "--base-url", model.Listen()}, own...)...).exits(0, "checked: about")
	saved, _ := filepath.Glob(u.path("own/plans/*.json"))
	if len(saved) != 1 {
		t.Fatalf("saved %v; want one plan", saved)
	}
	if text, _ := os.ReadFile(saved[0]); string(text) != dry.stdout.String() || u.decode(string(text)).at("task") != "go ten metres" {
		t.Fatalf("saved %s, and printed %s", text, dry.stdout.String())
	}

	flown := u.json(0, append([]string{"run", saved[0], "--json"}, own...)...)
	u.expect(flown, "end", "finished")
	u.expect(flown, "turns", 0.0)
	u.expect(flown, "final.armed", false)
	u.contains(flown.at("observed").(string), "last order land: done")

	far := u.write("far.json", []byte(strings.Replace(contractPlan, `"forward_m":10`, `"forward_m":500`, 1)))
	refused := u.json(1, append([]string{"run", far, "--json"}, own...)...)
	u.expect(refused, "calls", 0.0)
	u.contains(refused.at("why").(string), "step 2, move", "geofence.radius")

	u.start("run", "missing.json").exits(1, "there is no file")
	u.start("run").exits(2, "--example")
	u.start("fly", "up", "--planner", "--save-plan", far).exits(2, "exists")
}
