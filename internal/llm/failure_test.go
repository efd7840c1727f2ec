package llm_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/llm"
	"mavgate/internal/llm/llmtest"
)

// over gives a provider whose every request goes to via.
func over(t *testing.T, provider string, via http.RoundTripper) llm.Provider {
	t.Helper()
	c := llmtest.NewServer(t, provider, nil).Config()
	c.Transport = via
	return open(t, c)
}

func TestRetriesObeyTheServerAndVoidWhatWasHeard(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		cut := llmtest.Do("land", "{}")
		cut.Text, cut.Cut = "Lost words.", true
		s := llmtest.NewServer(t, provider, llmtest.Sequence(
			llmtest.Reply{Status: 429, RetryAfter: 37 * time.Second}, llmtest.Reply{Status: 529}, cut, llmtest.Say("Here.")))
		r, start := task(), time.Now()
		var heard string
		var waits []time.Duration
		r.OnText = func(piece string) { heard += piece }
		r.OnRetry = func(_ error, wait time.Duration) { heard, waits = "", append(waits, wait) }
		if turn := converse(t, open(t, s.Config()), &r); turn.Text != "Here." || turn.Calls != nil || heard != "Here." {
			t.Errorf("got %+v, and heard %q", turn, heard)
		}
		if len(waits) != 3 || waits[0] != 37*time.Second || waits[1] > time.Second || waits[2] < 1500*time.Millisecond || time.Since(start) != waits[0]+waits[1]+waits[2] {
			t.Errorf("waited %v, in %s", waits, time.Since(start))
		}
	})
}

func TestFailuresNameTheirKindAndRemedy(t *testing.T) {
	const never, always = 1, 5
	for i, c := range []struct {
		provider string
		answer   transport
		kind     error
		tries    int
		wait     time.Duration
		says     string
	}{
		{"anthropic", canned(401, `{"type":"error","error":{"type":"authentication_error","message":"invalid x-api-key"}}`), llm.ErrKey, never, 0, "set ANTHROPIC_API_KEY"},
		{"gemini", canned(400, `[{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT"}}]`), llm.ErrKey, never, 0, "valid; set GEMINI_API_KEY"},
		{"anthropic", canned(404, `{"type":"error","error":{"type":"not_found_error","message":"model: model"}}`), llm.ErrModel, never, 0, `named "model"`},
		{"mistral", canned(400, `{"object":"error","message":"Invalid model: x","type":"invalid_model","code":"1500"}`), llm.ErrModel, never, 0, "Invalid model"},
		{"ollama", canned(404, `{"error":"model 'model' not found"}`), llm.ErrModel, never, 0, "ollama pull model"},
		{"compatible", canned(200, "\n<html>"), llm.ErrModel, never, 0, "web page"},
		{"openai", canned(429, `{"error":{"message":"No.","code":"insufficient_quota"}}`), llm.ErrQuota, never, 0, "add credit"},
		{"anthropic", canned(400, `{"error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`), llm.ErrQuota, never, 0, "add credit"},
		{"openai", canned(429, "", "Retry-After", "3600"), llm.ErrQuota, never, 0, "a wait of 1h"},
		{"openai", canned(429, "", "Retry-After", "9", "Retry-After-Ms", "1500"), llm.ErrQuota, always, 1500 * time.Millisecond, "tried 5 times"},
		{"openai", canned(429, "", "x-ratelimit-remaining-tokens", "0", "x-ratelimit-reset-tokens", "7s", "x-ratelimit-remaining-requests", "9", "x-ratelimit-reset-requests", "50s"),
			llm.ErrQuota, always, 7 * time.Second, "rate limit"},
		{"anthropic", canned(429, "", "anthropic-ratelimit-requests-remaining", "0", "anthropic-ratelimit-requests-reset", "2000-01-01T00:00:20Z"), llm.ErrQuota, always, 20 * time.Second, "429"},
		{"openai", canned(503, "", "Retry-After", "Sat, 01 Jan 2000 00:00:11 GMT"), llm.ErrOutage, always, 11 * time.Second, "Service Unavailable"},
		{"anthropic", canned(500, "", "X-Should-Retry", "false"), llm.ErrOutage, never, 0, "500"},
		{"anthropic", canned(400, "", "X-Should-Retry", "true"), llm.ErrRequest, always, 0, "400"},
		{"openai", canned(408, ""), llm.ErrOutage, always, 0, "408"},
		{"openai", canned(409, ""), llm.ErrOutage, always, 0, "409"},
		{"anthropic", canned(400, `{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`), llm.ErrContext, never, 0, "--toolsets minimal"},
		{"llamacpp", canned(400, `{"error":{"code":400,"message":"the request exceeds the available context size"}}`), llm.ErrContext, never, 0, "--ctx-size"},
		{"vllm", canned(400, `{"object":"error","message":"\"auto\" tool choice requires a parser","code":400}`), llm.ErrRequest, never, 0, "--enable-auto-tool-choice"},
		{"anthropic", canned(200, "data: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\",\"message\":\"Overloaded\"}}\n\n"), llm.ErrOutage, always, 0, "mid-answer: Overloaded"},
		{"openai", canned(200, `data: {"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"Long."}}}`), llm.ErrContext, never, 0, "Long"},
		{"openai", canned(200, `data: {"type":"error","code":"server_error","message":"Oops"}`), llm.ErrOutage, always, 0, "Oops"},
		{"openrouter", canned(200, `{"error":{"code":402,"message":"No funds"}}`), llm.ErrQuota, never, 0, "add credit"},
		{"compatible", canned(200, `data: {"choices":[{"del`), llm.ErrOutage, always, 0, "cut or garbled"},
		{"compatible", canned(200, ""), llm.ErrOutage, always, 0, "broke off"},
		{"compatible", canned(200, "{}"), llm.ErrOutage, always, 0, "broke off"},
		{"compatible", canned(502, "\x1b[2J\u202e"+strings.Repeat("é", 1<<17)), llm.ErrOutage, always, 0, ": [2J é"},
		{"compatible", canned(200, strings.Repeat("x", 33<<20)), llm.ErrOutage, never, 0, "more than 32 MB"},
		{"lmstudio", func(*http.Request) (*http.Response, error) { return nil, errors.New("refused") }, llm.ErrOutage, always, 0, "server is running"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := task()
			var waits []time.Duration
			r.OnRetry = func(_ error, wait time.Duration) { waits = append(waits, wait) }
			_, err := over(t, c.provider, c.answer).Complete(t.Context(), r)
			if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) || len(err.Error()) > 700 || len(waits)+1 != c.tries || c.wait != 0 && waits[0] != c.wait {
				t.Errorf("case %d: got %.800v after waits of %v; want %q in %d tries", i, err, waits, c.says, c.tries)
			}
		})
	}
}

func TestOnlySilenceTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := transport(func(*http.Request) (*http.Response, error) {
			body, w := io.Pipe()
			go func() {
				for range 5 {
					time.Sleep(2 * time.Minute)
					fmt.Fprint(w, ": thinking\n\n")
				}
				fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Yes."},"finish_reason":"stop"}]}`)
				w.Close()
			}()
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		})
		if turn := converse(t, over(t, "compatible", slow), new(task())); turn.Text != "Yes." {
			t.Errorf("got %+v", turn)
		}

		p, start := open(t, llmtest.NewServer(t, "openai", llmtest.Sequence(llmtest.Reply{Delay: time.Hour})).Config()), time.Now()
		_, err := p.Complete(t.Context(), task())
		if !errors.Is(err, llm.ErrOutage) || !strings.Contains(err.Error(), "silent for 3m") || time.Since(start).Round(time.Minute) != 6*time.Minute {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := p.Complete(ctx, task()); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, llm.ErrOutage) {
			t.Errorf("the caller's deadline came as %v", err)
		}
	})
}

func TestAnEchoedKeyGoesNoFurther(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		echo := llmtest.Do("takeoff", `{"a":"`+llmtest.Key+`"}`)
		echo.Text, echo.Reasoning = "It is "+llmtest.Key+", sk", llmtest.Key
		s := llmtest.NewServer(t, provider, llmtest.Sequence(
			llmtest.Reply{Status: 500, Text: strings.Repeat("x", 390) + llmtest.Key}, echo, llmtest.Reply{Status: 401, Text: "bad key " + llmtest.Key}))
		p, r := open(t, s.Config()), task()
		var all, heard string
		r.OnText, r.OnRetry = func(piece string) { heard += piece }, func(err error, _ time.Duration) { all += err.Error() }
		turn, _ := p.Complete(t.Context(), r)
		_, err := p.Complete(t.Context(), r)
		if all += fmt.Sprintf("%+v %s %v", turn, turn.Raw, err); strings.Contains(all, llmtest.Key[:8]) || heard != "It is [key], sk" || !errors.Is(err, llm.ErrKey) {
			t.Errorf("heard %q; %s", heard, all)
		}
	})
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was sent on") }))
	defer elsewhere.Close()
	first := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer first.Close()
	c := llmtest.NewServer(t, "anthropic", nil).Config()
	c.BaseURL, c.Transport = first.URL, nil
	if _, err := open(t, c).Complete(t.Context(), task()); !errors.Is(err, llm.ErrRequest) || !strings.Contains(err.Error(), "final address") {
		t.Errorf("got %v", err)
	}
}

// sent gives the request that a configuration makes.
func sent(t *testing.T, c llm.Config) (r *http.Request, body string) {
	t.Helper()
	c.Transport = transport(func(got *http.Request) (*http.Response, error) {
		data, _ := io.ReadAll(got.Body)
		r, body = got, string(data)
		return canned(http.StatusBadRequest, "")(got)
	})
	if c.Getenv == nil {
		c.Getenv = func(name string) string { return "key-of-" + name }
	}
	if _, err := open(t, c).Complete(t.Context(), task()); !errors.Is(err, llm.ErrRequest) {
		t.Fatal(err)
	}
	return r, body
}

func TestEachKeyGoesOnlyToItsOwnProvider(t *testing.T) {
	for _, p := range llm.Providers() {
		r, _ := sent(t, llm.Config{Model: p.Name + "/m", BaseURL: "http://llm.test"})
		if all := fmt.Sprint(r.Header, r.URL); strings.Count(all, "key-of-") != 1 || !strings.Contains(fmt.Sprint(r.Header), "key-of-"+p.KeyVariable) {
			t.Errorf("%s is sent %s", p.Name, all)
		}
	}
	vendors := func(name string) string {
		return map[bool]string{true: "a-vendors-key"}[slices.ContainsFunc(llm.Providers(), func(p llm.Info) bool { return p.NeedsKey && p.KeyVariable == name })]
	}
	if r, _ := sent(t, llm.Config{Model: "compatible/m", BaseURL: "http://llm.test", Getenv: vendors}); r.Header.Get("Authorization") != "" {
		t.Errorf("compatible is sent %v", r.Header)
	}
}

func TestAddressesAndSettingsOnTheWire(t *testing.T) {
	for _, c := range []struct {
		llm.Config
		url, body string
	}{
		{llm.Config{Model: "anthropic/claude-opus-5-5", Effort: "high"}, "/v1/messages", `"output_config":{"effort":"high"}`},
		{llm.Config{Model: "anthropic/claude-sonnet-4-6", Effort: "low", BaseURL: "/proxy/"}, "/proxy/v1/messages", `"thinking":{"type":"adaptive"}`},
		{llm.Config{Model: "anthropic/claude-haiku-4-5-20251001", Effort: "low", BaseURL: "/v1"}, "/v1/messages", `"thinking":{"budget_tokens":2048,"type":"enabled"}`},
		{llm.Config{Model: "anthropic/claude-opus-4-20250514", Effort: "high", MaxTokens: 4000}, "/v1/messages", `"budget_tokens":3000`},
		{llm.Config{Model: "openai/m", Effort: "low", BaseURL: "/openai?api-version=1"}, "/openai/responses?api-version=1", `"reasoning":{"effort":"low"}`},
		{llm.Config{Model: "xai/m", MaxTokens: 99}, "/v1/responses", `"max_output_tokens":99`},
		{llm.Config{Model: "gemini/models/m", Effort: "low"}, "/v1beta/models/m:streamGenerateContent?alt=sse", `"thinkingConfig":{"thinkingLevel":"low"}`},
		{llm.Config{Model: "openrouter/anthropic/m"}, "/v1/chat/completions", `{"cache_control":{"type":"ephemeral"},`},
		{llm.Config{Model: "compatible/a/b:8b", BaseURL: "/x/chat/completions"}, "/x/chat/completions", `"model":"a/b:8b"`},
		{llm.Config{Model: "vllm/m", Temperature: new(0.0)}, "/v1/chat/completions", `"temperature":0`},
	} {
		c.BaseURL = "http://llm.test" + c.BaseURL
		r, body := sent(t, c.Config)
		if r.URL.RequestURI() != c.url || !strings.Contains(body, c.body) || c.Temperature == nil && strings.Contains(body, "temperature") {
			t.Errorf("%s: sent %s to %s", c.Model, body, r.URL)
		}
	}
}

func TestOpenSaysWhatIsMissing(t *testing.T) {
	for _, c := range []struct{ model, url, key, want string }{
		{"", "", "", "give --model"},
		{"gpt-5", "", "", "PROVIDER/NAME"},
		{"openai/", "", "", "PROVIDER/NAME"},
		{"openai/a\nb", "", "", "PROVIDER/NAME"},
		{"antropic/m", "", "", `is "anthropic"`},
		{"anthropic/m", "", " ", "ANTHROPIC_API_KEY is not set"},
		{"openai/m", "", "Bearer hunter2", "the key alone"},
		{"compatible/m", "", "", "--base-url"},
		{"ollama/m", "llm.test:11434", "", "web address"},
		{"ollama/m", "http://me:hunter2@llm.test", "", "leave the user and password out"},
	} {
		_, err := llm.Open(llm.Config{Model: c.model, BaseURL: c.url, Getenv: func(string) string { return c.key }})
		if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestASmallContextIsFoundBeforeTheFirstTurn(t *testing.T) {
	for provider, remedy := range map[string]string{"ollama": "OLLAMA_CONTEXT_LENGTH", "llamacpp": "--ctx-size", "vllm": "--max-model-len", "lmstudio": "longer context"} {
		s := llmtest.NewServer(t, provider, llmtest.Sequence(llmtest.Say("Fits.")))
		c, long := s.Config(), task()
		s.Window, c.Context, long.System = 4096, 50_000, strings.Repeat("word ", 3500)
		p := open(t, c)
		if window, err := llm.Prepare(t.Context(), p, task()); window != 4096 || err != nil {
			t.Errorf("%s: got %d, %v", provider, window, err)
		}
		_, late := p.Complete(t.Context(), long)
		if _, err := llm.Prepare(t.Context(), p, long); !errors.Is(err, llm.ErrContext) || !errors.Is(late, llm.ErrContext) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("%s: got %v, and from a turn %v", provider, err, late)
		}
		s.Window = 32768
		if window, err := llm.Prepare(t.Context(), p, long); window != 32768 || err != nil {
			t.Errorf("%s, restarted: got %d, %v", provider, window, err)
		}
	}
}

func TestAWindowThatNoServerTells(t *testing.T) {
	for _, c := range []struct {
		provider, shown string
		given, want     int
	}{
		{"ollama", "", 0, 4096}, {"ollama", "", 9000, 9000}, {"ollama", `{"parameters":"stop x\nnum_ctx    16384\ntop_k 1"}`, 0, 16384},
		{"llamacpp", "", 0, 128_000}, {"openai", "", 9000, 9000},
	} {
		config := llmtest.NewServer(t, c.provider, nil).Config()
		config.Context, config.Transport = c.given, canned(map[bool]int{true: 404, false: 200}[c.shown == ""], cmp.Or(c.shown, "404 page not found"))
		if window, err := llm.Prepare(t.Context(), open(t, config), task()); window != c.want || err != nil {
			t.Errorf("%+v: got %d, %v", c, window, err)
		}
	}
}
