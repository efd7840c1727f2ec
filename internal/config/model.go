package config

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"mavgate/internal/llm"
)

// ModelOptions are the flags for the language model.
type ModelOptions struct {
	Model           *string  `toml:"model" group:"Model" placeholder:"PROVIDER/NAME" help:"The language model. Providers: anthropic, openai, xai, gemini, openrouter, mistral, deepseek, ollama, llamacpp, lmstudio, vllm, compatible."`
	BaseURL         *string  `toml:"base_url" group:"Model" name:"base-url" placeholder:"URL" help:"The provider's address, if not its usual one. It is sent the provider's key."`
	Effort          *string  `toml:"effort" group:"Model" placeholder:"LEVEL" help:"How much the model reasons: none, minimal, low, medium, high, xhigh or max. Default: its own."`
	MaxOutputTokens *int     `toml:"max_output_tokens" group:"Model" placeholder:"N" help:"Longest turn, with its reasoning. Default: the provider's."`
	ModelContext    *int     `toml:"model_context" group:"Model" placeholder:"TOKENS" help:"The model's context window. Default: what a local server says, or else 128000."`
	Temperature     *float64 `toml:"temperature" group:"Model" placeholder:"0..2" help:"Sampling temperature, which reasoning models refuse. Default: none is sent."`
	ModelTimeout    *string  `toml:"model_timeout" group:"Model" placeholder:"TIME" help:"How long the provider may be silent. Default: 3m."`
	ModelRetries    *int     `toml:"model_retries" group:"Model" placeholder:"N" help:"How often a failed request is repeated. Default: 4."`
}

// ModelSettings is what they come to. Its Model is "" if none is named.
type ModelSettings = llm.Config

// ReplayPrefix starts a model's name that is the file of a trace, which the harness plays back.
const ReplayPrefix = "replay/"

var efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

var _ = declare(area{apply: func(src source, s *Settings) error {
	m, o := &s.Model, src.ModelOptions
	errs := []error{
		setModel(m, o.Model, o.BaseURL, src.name("model"), src.name("base-url")),
		setInRange(&m.MaxTokens, o.MaxOutputTokens, 16, 1_000_000, src.name("max-output-tokens")),
		setInRange(&m.Context, o.ModelContext, 1024, 100_000_000, src.name("model-context")),
		setParsed(&m.Timeout, o.ModelTimeout, parseModelTimeout, src.name("model-timeout")),
	}
	if o.Effort != nil {
		m.Effort, errs = *o.Effort, append(errs, checkNames([]string{*o.Effort}, efforts, src.name("effort")))
	}
	if o.Temperature != nil {
		m.Temperature = new(0.0)
		errs = append(errs, setInRange(m.Temperature, o.Temperature, 0, 2, src.name("temperature")))
	}
	if o.ModelRetries != nil {
		m.Retries = new(0)
		errs = append(errs, setInRange(m.Retries, o.ModelRetries, 0, 20, src.name("model-retries")))
	}
	return errors.Join(errs...)
}})

// setModel forgets a weaker source's address when the provider changes, or one provider's key would go to another's server.
func setModel(m *llm.Config, model, baseURL *string, modelName, urlName string) error {
	if model != nil && strings.HasPrefix(*model, ReplayPrefix) {
		m.Model = *model
	} else if model != nil {
		provider, _, err := llm.ParseModel(*model)
		if err != nil {
			return fmt.Errorf("%s is %q; %w", modelName, *model, err)
		}
		if before, _, err := llm.ParseModel(m.Model); err == nil && before.Name != provider.Name {
			m.BaseURL = ""
		}
		m.Model = *model
	}
	if baseURL != nil {
		if _, err := llm.ParseBaseURL(*baseURL); err != nil {
			return fmt.Errorf("%s: %w", urlName, err)
		}
		m.BaseURL = *baseURL
	}
	return nil
}

func parseModelTimeout(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < time.Second || d > time.Hour {
		return 0, errors.New("give a time with its unit, from 1s to 1h")
	}
	return d, nil
}
