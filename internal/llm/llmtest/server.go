package llmtest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"mavgate/internal/llm"
)

// Key is the only key that a Server takes.
const Key = "sk-test-4f9a1c7e2b"

// Formats names one provider of each wire format.
var Formats = []string{"anthropic", "openai", "gemini", "compatible"}

// dialect is a wire format from the server's side. It shares no code with the adapters.
type dialect interface {
	// key finds the key in a request.
	key(h http.Header) string
	// read checks a request as the real server would.
	read(x *exchange) error
	// answer words a reply as the events of a stream.
	answer(x *exchange, r Reply, u llm.Usage) []any
	failure(status int, r Reply) object
}

// exchange is one request.
type exchange struct {
	*Server
	*http.Request
	body []byte
	seen Seen
	// prefix is the prompt in the order in which it is cached, as it was sent.
	prefix   []json.RawMessage
	uncached bool
}

// Server plays a provider. A request that the real one would reject gets a 400, and fails the test.
type Server struct {
	// Window is the context that a local provider reports. A longer prompt is refused, or by Ollama cut, which fails the test.
	Window int

	t        testing.TB
	provider llm.Info
	dialect  dialect
	player   player

	mu     sync.Mutex
	cache  map[[sha256.Size]byte]bool
	issued map[string]string // by the id of a call, what must come back with it
	usage  llm.Usage
	seen   []Seen
}

// NewServer plays the named provider.
func NewServer(t testing.TB, provider string, script Script) *Server {
	t.Helper()
	info, _, err := llm.ParseModel(provider + "/model")
	if err != nil {
		t.Fatal(err)
	}
	d, ok := map[string]dialect{"anthropic": anthropic{}, "openai": responses{}, "xai": responses{}, "gemini": gemini{}}[provider]
	if !ok {
		d = chat{}
	}
	return &Server{
		Window: 200_000, t: t, provider: info, dialect: d, player: player{script: script},
		cache: map[[sha256.Size]byte]bool{}, issued: map[string]string{},
	}
}

// Config reaches the server with no socket, and so works under synctest.
func (s *Server) Config() llm.Config {
	getenv := func(name string) string { return map[string]string{s.provider.KeyVariable: Key}[name] }
	return llm.Config{Model: s.provider.Name + "/model", BaseURL: "http://llm.test" + s.version(), Getenv: getenv, Transport: InMemory(s)}
}

// Listen serves on loopback until the test ends, and gives the base URL.
func (s *Server) Listen() string {
	server := httptest.NewServer(s)
	s.t.Cleanup(server.Close)
	return server.URL + s.version()
}

func (s *Server) version() string {
	if s.provider.Name == "gemini" {
		return "/v1beta"
	}
	return "/v1"
}

// Environ is the key, for the environment of a child process.
func (s *Server) Environ() []string { return []string{s.provider.KeyVariable + "=" + Key} }

// Usage sums the answered requests. Cached counts the longest prefix of each that an earlier request had, byte for byte.
func (s *Server) Usage() llm.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usage
}

// Requests lists what reached the script.
func (s *Server) Requests() []Seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

// InMemory carries requests straight to a handler.
func InMemory(h http.Handler) http.RoundTripper { return inMemory{h} }

type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	m.ServeHTTP(w, r)
	if err := context.Cause(r.Context()); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || s.describe(w, r.URL.Path) {
		return
	}
	if key := s.dialect.key(r.Header); key != Key && (key != "" || s.provider.NeedsKey) {
		s.fail(w, Reply{Status: http.StatusUnauthorized, Text: "Incorrect API key provided: " + key})
		return
	}
	x := &exchange{Server: s, Request: r, body: body}
	if err := s.admit(x); err != nil {
		s.t.Errorf("%s rejects the request: %v", s.provider.Name, err)
		s.fail(w, Reply{Status: http.StatusBadRequest, Text: err.Error()})
		return
	}
	if llm.Estimate(llm.Request{System: x.seen.System, Tools: x.seen.Tools, Messages: x.seen.Messages}) > s.Window {
		if s.provider.Name == "ollama" {
			s.t.Errorf("Ollama would cut this prompt, and say nothing")
		}
		s.fail(w, Reply{Status: http.StatusBadRequest, Text: fmt.Sprintf("the prompt exceeds the maximum context length of %d tokens", s.Window)})
		return
	}
	reply, err := s.player.play(r.Context(), x.seen)
	switch {
	case err != nil:
	case reply.Status != 0:
		s.fail(w, reply)
	default:
		writeStream(w, s.answer(x, reply), reply.Cut)
	}
}

// describe answers the local servers' own routes.
func (s *Server) describe(w http.ResponseWriter, path string) bool {
	answer, ok := map[string]object{
		"ollama/api/generate":    {"model": "model", "done": true, "done_reason": "load"},
		"ollama/api/ps":          {"models": []object{{"name": "model:latest", "context_length": s.Window}}},
		"ollama/api/show":        {"parameters": ""},
		"llamacpp/props":         {"default_generation_settings": object{"n_ctx": s.Window}},
		"vllm/v1/models":         {"data": []object{{"id": "model", "max_model_len": s.Window}}},
		"lmstudio/api/v0/models": {"data": []object{{"id": "model", "loaded_context_length": s.Window}}},
	}[s.provider.Name+path]
	if ok {
		_, _ = io.WriteString(w, canonical(answer))
	}
	return ok
}

func (s *Server) admit(x *exchange) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if x.Method != http.MethodPost || x.Header.Get("Content-Type") != "application/json" {
		return fmt.Errorf("%s %s is not a POST of JSON", x.Method, x.URL.Path)
	}
	if err := s.dialect.read(x); err != nil {
		return err
	}
	if err := cmp.Or(checkTools(x.seen.Tools), checkAnswered(x.seen.Messages)); err != nil {
		return err
	}
	s.seen = append(s.seen, x.seen)
	return nil
}

func (s *Server) answer(x *exchange, r Reply) []any {
	s.mu.Lock()
	defer s.mu.Unlock()
	u, sum := llm.Usage{Output: r.tokens()}, sha256.New()
	for _, piece := range x.prefix {
		sum.Write(piece)
		u.Input += len(piece) / 4
		if key := [sha256.Size]byte(sum.Sum(nil)); s.cache[key] {
			u.Cached = u.Input
		} else {
			s.cache[key] = !x.uncached
		}
	}
	if s.provider.Name == "anthropic" && !x.uncached {
		u.CacheWritten = u.Input - u.Cached
	}
	if !r.Cut {
		s.usage = s.usage.Add(u)
	}
	return s.dialect.answer(x, r, u)
}

func (s *Server) fail(w http.ResponseWriter, r Reply) {
	if r.RetryAfter > 0 && s.provider.Name != "gemini" {
		w.Header().Set("Retry-After", fmt.Sprint(r.RetryAfter.Seconds()))
	}
	r.Text = cmp.Or(r.Text, http.StatusText(r.Status))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.Status)
	_, _ = io.WriteString(w, canonical(s.dialect.failure(r.Status, r)))
}

// writeStream cuts, if at all, just before the event that says why the turn ended.
func writeStream(w http.ResponseWriter, events []any, cut bool) {
	var out bytes.Buffer
	for _, e := range events {
		data, plain := e.(string)
		if !plain {
			data = canonical(e)
		}
		if cut && ends(data) {
			break
		}
		if o, _ := e.(object); o["type"] != nil {
			fmt.Fprintf(&out, "event: %s\n", o["type"])
		}
		fmt.Fprintf(&out, "data: %s\r\n\r\n: alive\n\n", data)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = out.WriteTo(w)
}

func ends(event string) bool {
	return slices.ContainsFunc([]string{`"stop_reason":"`, `"finish_reason":"`, `"finishReason":"`, `"response.completed"`, `"response.incomplete"`},
		func(mark string) bool { return strings.Contains(event, mark) })
}
