package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"mavgate/internal/spell"
)

const (
	defaultTimeout = 3 * time.Minute
	defaultRetries = 4
	maxNameBytes   = 200
)

// Config names a model, and how to ask it. Only Model is needed.
type Config struct {
	// Model is PROVIDER/NAME.
	Model string
	// BaseURL replaces the provider's usual address.
	BaseURL string
	// Effort is how much the model reasons, in the provider's words; "" leaves that to it.
	Effort string
	// MaxTokens bounds each turn.
	MaxTokens int
	// Context is the model's window in tokens, where its server does not tell.
	Context int
	// Temperature is sent only if set, since reasoning models refuse it.
	Temperature *float64
	// Timeout is how long the server may be silent.
	Timeout time.Duration
	// Retries is how often a failed request is repeated.
	Retries *int
	// Getenv finds keys; nil is [os.Getenv].
	Getenv func(string) string
	// Transport carries requests; nil is the network.
	Transport http.RoundTripper
}

// Info describes a provider.
type Info struct {
	Name        string
	KeyVariable string
	NeedsKey    bool
	// BaseURL is "" if the user must give one.
	BaseURL string

	format format
}

// Providers lists what may stand before the slash in a model's name.
func Providers() []Info {
	return []Info{
		{"anthropic", "ANTHROPIC_API_KEY", true, "https://api.anthropic.com/v1", anthropic{}},
		{"openai", "OPENAI_API_KEY", true, "https://api.openai.com/v1", responses{}},
		{"xai", "XAI_API_KEY", true, "https://api.x.ai/v1", responses{}},
		{"gemini", "GEMINI_API_KEY", true, "https://generativelanguage.googleapis.com/v1beta", gemini{}},
		{"openrouter", "OPENROUTER_API_KEY", true, "https://openrouter.ai/api/v1", chat{}},
		{"mistral", "MISTRAL_API_KEY", true, "https://api.mistral.ai/v1", chat{}},
		{"deepseek", "DEEPSEEK_API_KEY", true, "https://api.deepseek.com/v1", chat{}},
		{"ollama", "OLLAMA_API_KEY", false, "http://localhost:11434/v1", chat{}},
		{"llamacpp", "LLAMA_API_KEY", false, "http://localhost:8080/v1", chat{}},
		{"lmstudio", "LM_API_TOKEN", false, "http://localhost:1234/v1", chat{}},
		{"vllm", "VLLM_API_KEY", false, "http://localhost:8000/v1", chat{}},
		{"compatible", "COMPATIBLE_API_KEY", false, "", chat{}},
	}
}

// Key reads the provider's key. No provider reads another's variable.
func (p Info) Key(getenv func(string) string) string {
	key := strings.TrimSpace(getenv(p.KeyVariable))
	if key == "" && p.Name == "gemini" {
		return strings.TrimSpace(getenv("GOOGLE_API_KEY"))
	}
	return key
}

// ParseModel splits PROVIDER/NAME. The name may hold further slashes.
func ParseModel(model string) (provider Info, name string, err error) {
	prefix, name, _ := strings.Cut(model, "/")
	var names []string
	for _, p := range Providers() {
		if names = append(names, p.Name); p.Name == prefix {
			provider = p
		}
	}
	switch {
	case name == "" || len(model) > maxNameBytes || !printable(model):
		err = fmt.Errorf("give PROVIDER/NAME, such as ollama/qwen3:8b; the providers are %s", strings.Join(names, ", "))
	case provider.Name == "":
		err = fmt.Errorf("the provider %q is unknown; the nearest of %s is %q", prefix, strings.Join(names, ", "), spell.Nearest(prefix, names))
	}
	return provider, name, err
}

// ParseBaseURL checks an address. Its errors do not repeat it, since it may hold a secret.
func ParseBaseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("give a web address, such as http://localhost:11434/v1")
	case u.User != nil:
		return nil, errors.New("leave the user and password out of the address, and put the key in the provider's variable")
	}
	return u, nil
}

// Open checks c and finds the key. It sends nothing.
func Open(c Config) (Provider, error) {
	if c.Model == "" {
		return nil, &Error{ErrModel, "no model is named", "give --model PROVIDER/NAME, such as ollama/qwen3:8b"}
	}
	provider, name, err := ParseModel(c.Model)
	if err != nil {
		return nil, &Error{ErrModel, "the model's name is wrong", err.Error()}
	}
	base, err := provider.base(c.BaseURL)
	if err != nil {
		return nil, &Error{ErrRequest, "the provider " + provider.Name + " needs a --base-url", err.Error()}
	}
	if c.Getenv == nil {
		c.Getenv = os.Getenv
	}
	key := provider.Key(c.Getenv)
	switch {
	case key == "" && provider.NeedsKey:
		return nil, &Error{ErrKey, provider.Name + " needs a key, and " + provider.KeyVariable + " is not set", "set it to your key"}
	case !printable(key):
		return nil, &Error{ErrKey, provider.KeyVariable + " holds a space or another character that no key has", "set it to the key alone"}
	}
	c.Timeout, c.Retries = cmp.Or(c.Timeout, defaultTimeout), cmp.Or(c.Retries, new(defaultRetries))
	return &client{Config: c, provider: provider, name: name, base: base, key: secret(key), http: &http.Client{
		Transport: c.Transport,
		// A redirect would carry the key and the conversation to an address that nobody named.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// base takes an address as the provider's own clients do, with or without the version.
func (p Info) base(given string) (*url.URL, error) {
	u, err := ParseBaseURL(cmp.Or(given, p.BaseURL))
	if err != nil {
		return nil, err
	}
	for _, tail := range []string{"/", "/chat/completions", "/responses", "/messages"} {
		u.Path = strings.TrimSuffix(u.Path, tail)
	}
	versioned := slices.ContainsFunc([]string{"/v1", "/v1beta", "/v1alpha"}, func(v string) bool { return strings.HasSuffix(u.Path, v) })
	switch {
	case versioned || p.Name == "compatible":
	case p.Name == "gemini":
		u.Path += "/v1beta"
	case p.Name == "anthropic" || u.Path == "":
		u.Path += "/v1"
	}
	return u, nil
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
