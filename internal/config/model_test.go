package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"mavgate/internal/llm"
)

func TestModelSettings(t *testing.T) {
	const local = "model = 'ollama/a'\nbase_url = 'http://llm.test'\n"
	model := func(name string) Options { return Options{ModelOptions: ModelOptions{Model: &name}} }
	for name, c := range map[string]struct {
		given
		want llm.Config
	}{
		"none": {},
		"all": {
			given{file: local + "effort = 'low'\nmax_output_tokens = 99\nmodel_context = 9000\ntemperature = 0\nmodel_timeout = '9s'\nmodel_retries = 0"},
			llm.Config{Model: "ollama/a", BaseURL: "http://llm.test", Effort: "low", MaxTokens: 99, Context: 9000, Temperature: new(0.0), Timeout: 9 * time.Second, Retries: new(0)},
		},
		"another model on the same server":  {given{flags: model("ollama/b"), file: local}, llm.Config{Model: "ollama/b", BaseURL: "http://llm.test"}},
		"another provider's key stays away": {given{flags: model("openai/b"), file: local}, llm.Config{Model: "openai/b"}},
		"a trace":                           {given{flags: model("replay/my run.jsonl")}, llm.Config{Model: "replay/my run.jsonl"}},
	} {
		if s, err := c.load(t); err != nil || !reflect.DeepEqual(s.Model, c.want) {
			t.Errorf("%s: got %+v, %v", name, s.Model, err)
		}
	}
}

// wantRefused checks the error for each settings file, which must never show the password hunter2.
func wantRefused(t *testing.T, files map[string]string) {
	t.Helper()
	for file, want := range files {
		if _, err := (given{file: file}).load(t); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}

func TestWrongModelSettings(t *testing.T) {
	wantRefused(t, map[string]string{
		"model = 'claude'": "PROVIDER/NAME", "model = 'olama/x'": `is "ollama"`, "base_url = 'https://a:hunter2@llm.test'": "password out",
		"effort = 'hi'": `is "high"`, "temperature = nan": "from 0 to 2", "model_timeout = '5'": "its unit", "model_retries = -1": "from 0 to 20",
	})
}
