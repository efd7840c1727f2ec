package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const (
	// assumedWindow stands where neither the server nor the user gives one. Such a server complains if it has less.
	assumedWindow = 128_000
	ollamaWindow  = 4096
	// minFlightRoom is what a first prompt must leave for a flight's calls and results, and minAnswerRoom any prompt for its answer.
	minFlightRoom = 1500
	minAnswerRoom = 256

	bytesPerToken = 3.5 // low for prose, and about right for JSON
	imageTokens   = 1200
	framingBytes  = 40
)

// Estimate guesses how many tokens a request holds.
func Estimate(r Request) int {
	size, images := len(showSchema(r.System, r.Schema)), 0
	for _, t := range r.Tools {
		size += framingBytes + len(t.Name) + len(t.Description) + len(t.Schema)
	}
	for _, m := range r.Messages {
		size, images = size+framingBytes+len(m.Text), images+len(m.Images)
		for _, result := range m.Results {
			size, images = size+framingBytes+len(result.Text), images+len(result.Images)
		}
		if m.Turn != nil {
			size += len(m.Turn.Text) + len(m.Turn.Reasoning)
			for _, c := range m.Turn.Calls {
				size += framingBytes + len(c.Name) + len(c.Arguments)
			}
		}
	}
	return int(float64(size)/bytesPerToken) + images*imageTokens
}

// Prepare gives the model's context window in tokens, and fails with [ErrContext] if the first request of a
// conversation would leave no room in it. It asks local servers, which may load the model. A Provider that wraps
// another passes the question on by a method `Unwrap() Provider`.
func Prepare(ctx context.Context, p Provider, first Request) (window int, err error) {
	switch p := p.(type) {
	case *client:
		return p.prepare(ctx, first, minFlightRoom)
	case interface{ Unwrap() Provider }:
		return Prepare(ctx, p.Unwrap(), first)
	}
	return assumedWindow, nil
}

func (c *client) prepare(ctx context.Context, r Request, room int) (int, error) {
	window := int(c.window.Load())
	if window == 0 {
		served, err := c.servedWindow(ctx)
		if err != nil {
			return 0, err
		}
		// The user may ask for less than the server has, but cannot make it hold more.
		if window = min(cmp.Or(served, c.Context), cmp.Or(c.Context, served)); window <= 0 {
			return assumedWindow, nil
		}
		c.window.Store(int64(window))
	}
	if need := Estimate(r) + room; need > window {
		c.window.Store(0) // the user may now restart the server
		return window, &Error{ErrContext, fmt.Sprintf("%s has a context of %d tokens, and the prompt needs about %d", c.Model, window, need), c.widen()}
	}
	return window, nil
}

func (c *client) widen() string {
	how := cmp.Or(map[string]string{
		"ollama":   "restart Ollama with OLLAMA_CONTEXT_LENGTH=32768",
		"llamacpp": "restart llama-server with --ctx-size 32768",
		"lmstudio": "load the model with a longer context",
		"vllm":     "restart vLLM with a larger --max-model-len",
	}[c.provider.Name], "use a model with a longer context")
	if c.Context > 0 {
		how += " and raise --model-context"
	}
	return how + ", or offer fewer tools with --toolsets minimal"
}

// servedWindow asks a local server what it has loaded the model with; 0 is unknown.
func (c *client) servedWindow(ctx context.Context) (int, error) {
	var answer struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Data []struct {
			ID     string
			Most   int `json:"max_model_len"`
			Loaded int `json:"loaded_context_length"`
		}
	}
	path := map[string]string{"llamacpp": "/props", "vllm": "/v1/models", "lmstudio": "/api/v0/models"}[c.provider.Name]
	switch {
	case c.provider.Name == "ollama":
		return c.ollamaWindow(ctx)
	case path == "":
		return 0, nil
	}
	err := c.lookUp(ctx, path, nil, &answer)
	for _, m := range answer.Data {
		if m.ID == c.name {
			return cmp.Or(m.Loaded, m.Most), err
		}
	}
	return answer.Settings.Window, err
}

// ollamaWindow loads the model, since only then is its window settled. Chat Completions has no way to set one.
func (c *client) ollamaWindow(ctx context.Context) (int, error) {
	var running struct {
		Models []struct {
			Name   string
			Window int `json:"context_length"`
		}
	}
	var shown struct{ Parameters string }
	model := raw(fields{"model": c.name, "stream": false})
	if err := c.lookUp(ctx, "/api/generate", model, new(any)); err != nil {
		return 0, err
	}
	if err := c.lookUp(ctx, "/api/ps", nil, &running); err != nil {
		return 0, err
	}
	for _, m := range running.Models {
		if m.Window > 0 && (strings.EqualFold(m.Name, c.name) || strings.EqualFold(m.Name, c.name+":latest")) {
			return m.Window, nil
		}
	}
	err := c.lookUp(ctx, "/api/show", model, &shown)
	_, rest, _ := strings.Cut(shown.Parameters, "num_ctx")
	rest, _, _ = strings.Cut(rest, "\n")
	own, _ := strconv.Atoi(strings.TrimSpace(rest))
	return cmp.Or(own, c.Context, ollamaWindow), err
}

// lookUp asks a server's own API. A route that it lacks leaves answer as it is.
func (c *client) lookUp(ctx context.Context, path string, body []byte, answer any) error {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	return c.retry(ctx, nil, func() error {
		err := c.send(ctx, method, c.at(strings.TrimSuffix(c.base.Path, "/v1")+path), body, document{answer})
		if p, ok := errors.AsType[*complaint](err); ok && (p.status < 500 || p.status == http.StatusNotImplemented) &&
			p.status != http.StatusUnauthorized && !p.says(strings.ToLower(c.name)+`"`, strings.ToLower(c.name)+`'`, strings.ToLower(c.name)+`\"`) {
			return nil
		}
		return err
	})
}

// document reads an answer that is no turn.
type document struct{ into any }

func (d document) whole(data []byte) error {
	_ = json.Unmarshal(data, d.into) // another shape tells us nothing
	return nil
}

func (document) event([]byte) (bool, error) { return true, nil }
func (document) turn() (Turn, bool)         { return Turn{}, false }
