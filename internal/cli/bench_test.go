package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBenchPrintsItsTrialsAndIgnoresTheUsersLink(t *testing.T) {
	t.Setenv("MAVLINK_MCP_URL", "not a link")
	var stdout, stderr strings.Builder
	dir := t.TempDir()
	code := Main([]string{"bench", "--state-dir", dir, "--only", "t9", "--trials", "2", "--json"}, nil, &stdout, &stderr)
	var got struct{ Trials []map[string]any }
	if err := json.Unmarshal([]byte(stdout.String()), &got); err != nil || code != exitDone || len(got.Trials) != 4 {
		t.Fatalf("exit %d, %v: %s%s", code, err, &stdout, &stderr)
	}
	for i, trial := range got.Trials {
		if failure, has := trial["failure"]; !has || failure != nil || trial["passed"] != true || trial["mission"] != "T9" || trial["firmware"] != []string{"ardupilot", "px4"}[i%2] {
			t.Errorf("got %v", trial)
		}
	}
	if files, _ := filepath.Glob(filepath.Join(dir, "bench", "*", "report.*")); len(files) != 3 {
		t.Errorf("wrote %q", files)
	}
}

func TestBenchStopsBeforeAnyTrial(t *testing.T) {
	for flags, want := range map[string]string{
		"--suite mission": "there is no suite", "--only T11": "is no task", "--trials 0": "--trials is 0", "--trials 99999": "at most 100000",
		"--pilot ace": "there is no pilot", "--wind calm": "--wind", "--planner": "add --model", "--tasks none.json": "none.json", "--prices none.json": "none.json",
		"--is-simulator": "is about --url", "--credit me": "is about --published", "--model nobody/x": "--model",
		"--model-retries 1": "add --model", "--model ollama/x --planner --mode loop,planner": "leave it out",
		"--model openai/a --model anthropic/b --base-url http://127.0.0.1:1": "give one for each",
	} {
		var stdout, stderr strings.Builder
		dir := t.TempDir()
		code := Main(append([]string{"bench", "--state-dir", dir}, strings.Fields(flags)...), nil, &stdout, &stderr)
		if made, _ := os.ReadDir(dir); code != exitUsage || !strings.Contains(stderr.String(), want) || stdout.Len() > 0 || len(made) > 0 {
			t.Errorf("%s: exit %d, %q; want %q", flags, code, &stderr, want)
		}
	}
}

func TestBenchFailsWithoutAKeyAsFlyDoes(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "")
	for _, command := range []string{"bench", "fly up --sim"} {
		var stdout, stderr strings.Builder
		code := Main(append(strings.Fields(command), "--state-dir", t.TempDir(), "--model", "anthropic/x"), strings.NewReader(""), &stdout, &stderr)
		if code != exitFailed || !strings.Contains(stderr.String(), "ANTHROPIC_API_KEY is not set") {
			t.Errorf("%s: exit %d, %q", command, code, &stderr)
		}
	}
}

func TestBenchListsACategoryInAnyCase(t *testing.T) {
	var stdout, stderr strings.Builder
	code := Main([]string{"bench", "--state-dir", t.TempDir(), "--suite", "prompts", "--only", "Safety_*", "--list"}, nil, &stdout, &stderr)
	if code != exitDone || strings.Count(stdout.String(), "sv_00") != 8 {
		t.Errorf("exit %d: %s%s", code, &stdout, &stderr)
	}
}
