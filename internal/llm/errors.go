package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
)

const maxQuotedBytes = 400

// The kinds of [Error]. None is the model's doing: that shows in a [Turn].
var (
	ErrKey     = errors.New("the key is missing or refused")
	ErrModel   = errors.New("the model is unknown")
	ErrQuota   = errors.New("a quota or rate limit is spent")
	ErrContext = errors.New("the conversation does not fit the model's context")
	ErrOutage  = errors.New("the provider is out of reach")
	ErrRequest = errors.New("the provider rejects the request")
)

// Error is why a provider gave no turn. It never holds the key.
type Error struct {
	Kind          error
	Cause, Remedy string
}

func (e *Error) Error() string { return e.Cause + "; " + e.Remedy }

// Unwrap returns the kind.
func (e *Error) Unwrap() error { return e.Kind }

// complaint is a server's account of a failure, in any of the formats.
type complaint struct {
	status        int
	code, message string
	wait          time.Duration
}

func (p *complaint) Error() string { return p.message }

// complaintIn finds an error object, which may come under any status and within a stream.
func complaintIn(data []byte) *complaint {
	var body struct {
		Type  any
		Error json.RawMessage
	}
	_ = json.Unmarshal(data, &body) // what is no JSON holds no complaint
	switch {
	case present(body.Error):
		return readComplaint(body.Error)
	case body.Type == "error":
		return readComplaint(data)
	}
	return nil
}

func readComplaint(data []byte) *complaint {
	var e struct {
		Message            string
		Code, Type, Status any
		Details            json.RawMessage
	}
	if json.Unmarshal(data, &e) != nil || e.Message == "" {
		e.Message = strings.Trim(string(data), `"`)
	}
	p := &complaint{message: e.Message, code: fmt.Sprintln(e.Code, e.Type, e.Status)}
	if status, ok := e.Code.(float64); ok && status >= 400 && status < 600 {
		p.status = int(status)
	}
	var details []struct{ RetryDelay string }
	_ = json.Unmarshal(e.Details, &details) // only Gemini's are a list
	for _, d := range details {
		if wait, err := time.ParseDuration(d.RetryDelay); err == nil {
			p.wait = wait
		}
	}
	return p
}

func (p *complaint) says(phrases ...string) bool { return mentions(p.code+p.message, phrases...) }

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// spent tells an empty account, which no wait mends, from a rate limit.
func (p *complaint) spent() bool {
	return p.status == http.StatusPaymentRequired || p.says("insufficient_quota", "billing_error", "credit balance", "insufficient balance")
}

func (p *complaint) kind() error {
	switch s := p.status; {
	case p.spent() || s == http.StatusTooManyRequests || p.says("rate_limit"):
		return ErrQuota
	case s == http.StatusRequestEntityTooLarge || p.says("context_length", "context length", "context window", "context size", "context limit",
		"prompt is too long", "maximum prompt length", "exceeds the maximum number of tokens"):
		return ErrContext
	case s >= 500 || s == http.StatusRequestTimeout || s == http.StatusConflict:
		return ErrOutage
	case s == http.StatusNotFound || p.says("model_not_found", "invalid_model", "not a valid model", "model not exist", "model not found"):
		return ErrModel
	case s == http.StatusUnauthorized || s == http.StatusForbidden || p.says("api key", "authentication_error"):
		return ErrKey
	case s == 0 && !p.says("invalid_"): // a stream that failed after it began
		return ErrOutage
	}
	return ErrRequest
}

// explain words a complaint for the user.
func (c *client) explain(p *complaint) *Error {
	e := &Error{Kind: p.kind(), Cause: c.where() + " failed in mid-answer"}
	if p.status != 0 {
		e.Cause = fmt.Sprintf("%s answered %d", c.where(), p.status)
	}
	e.Cause += ": " + cmp.Or(c.quote(p.message), http.StatusText(p.status))
	is := func(kind error) bool { return errors.Is(e.Kind, kind) }
	switch {
	case is(ErrKey):
		e.Remedy = "set " + c.provider.KeyVariable + " to a key that may use this model"
	case is(ErrModel) && c.provider.Name == "ollama":
		e.Remedy = "check the name, or run: ollama pull " + c.name
	case is(ErrModel):
		e.Remedy = fmt.Sprintf("check that it has a model named %q, and any --base-url, which mostly ends in /v1", c.name)
	case p.spent():
		e.Remedy = "add credit to the account, or use another model"
	case is(ErrQuota):
		e.Remedy = "wait, or raise the account's rate limit"
	case is(ErrContext):
		e.Remedy = c.widen()
	case is(ErrOutage):
		e.Remedy = "try again later, or use another model"
	case c.provider.Name == "vllm" && p.says("tool"):
		e.Remedy = "start vLLM with --enable-auto-tool-choice and --tool-call-parser"
	default:
		e.Remedy = "check that this model can call tools, and takes any --effort, --temperature and --max-output-tokens that you gave"
	}
	return e
}

func (c *client) where() string { return c.provider.Name + " at " + c.base.Host }

// quote makes a server's words one short, harmless line.
func (c *client) quote(text string) string {
	text = strings.Join(strings.FieldsFunc(c.key.hide(text), func(r rune) bool { return !unicode.IsGraphic(r) || r == ' ' }), " ")
	if len(text) > maxQuotedBytes {
		return strings.ToValidUTF8(text[:maxQuotedBytes], "") + "..."
	}
	return strings.TrimSuffix(text, ".")
}
