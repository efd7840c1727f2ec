// Package llmtest plays a model's part in tests, from a script: in memory, or as a server that rejects what the real ones reject.
package llmtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"mavgate/internal/lifetime"
	"mavgate/internal/llm"
)

// Script answers a request. It is called for one request at a time.
type Script func(Seen) Reply

// Seen is a request, in no provider's format.
type Seen struct {
	System   string
	Tools    []llm.Tool
	Messages []llm.Message
	// Schema is what the server was asked to enforce.
	Schema json.RawMessage
	// Turn counts the model's turns in Messages, and Request the requests before this one, failed ones too.
	Turn, Request int
}

// Last is the latest message.
func (s Seen) Last() llm.Message { return s.Messages[len(s.Messages)-1] }

// Reply is a turn, or a failure.
type Reply struct {
	Text, Reasoning string
	// Calls need no ids.
	Calls []llm.Call
	// Stop is Finished if left out.
	Stop llm.Stop
	// Status, if set, fails the request with Text as the message.
	Status     int
	RetryAfter time.Duration
	// Cut breaks the stream off before its end.
	Cut bool
	// Delay is how long the model thinks.
	Delay time.Duration
}

// Say is a turn of words.
func Say(text string) Reply { return Reply{Text: text} }

// Do is a turn of calls, each given as a name and its arguments.
func Do(namesAndArguments ...string) (r Reply) {
	for pair := range slices.Chunk(namesAndArguments, 2) {
		r.Calls = append(r.Calls, llm.Call{Name: pair[0], Arguments: pair[1]})
	}
	return r
}

// Sequence gives one reply to each request, and then repeats the last.
func Sequence(replies ...Reply) Script {
	return func(s Seen) Reply { return replies[min(s.Request, len(replies)-1)] }
}

// player runs a script.
type player struct {
	mu       sync.Mutex
	script   Script
	requests int
}

func (p *player) play(ctx context.Context, s Seen) (Reply, error) {
	r := p.next(s)
	if r.Delay > 0 {
		lifetime.Pause(ctx, r.Delay)
	}
	return r, context.Cause(ctx)
}

func (p *player) next(s Seen) Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range s.Messages {
		if m.Turn != nil {
			s.Turn++
		}
	}
	s.Request = p.requests
	p.requests++
	r := p.script(s)
	r.Stop, r.Calls = cmp.Or(r.Stop, llm.Finished), slices.Clone(r.Calls)
	for i := range r.Calls {
		r.Calls[i].ID = cmp.Or(r.Calls[i].ID, fmt.Sprintf("c%05d%03d", s.Request, i))
	}
	return r
}

// Scripted is a provider with no server, and no retries: a failure in the script is its caller's at once.
func Scripted(script Script) llm.Provider { return &player{script: script} }

// Complete implements [llm.Provider].
func (p *player) Complete(ctx context.Context, req llm.Request) (llm.Turn, error) {
	r, err := p.play(ctx, Seen{System: req.System, Tools: req.Tools, Messages: req.Messages, Schema: req.Schema})
	if err != nil {
		return llm.Turn{}, err
	}
	if r.Status != 0 || r.Cut {
		kind := cmp.Or(map[int]error{
			http.StatusBadRequest: llm.ErrRequest, http.StatusUnauthorized: llm.ErrKey, http.StatusNotFound: llm.ErrModel,
			http.StatusRequestEntityTooLarge: llm.ErrContext, http.StatusTooManyRequests: llm.ErrQuota,
		}[r.Status], llm.ErrOutage)
		return llm.Turn{}, &llm.Error{Kind: kind, Cause: cmp.Or(r.Text, kind.Error()), Remedy: "try again"}
	}
	t := llm.Turn{Text: r.Text, Reasoning: r.Reasoning, Calls: r.Calls, Stop: r.Stop, Usage: llm.Usage{Input: llm.Estimate(req), Output: r.tokens()}}
	if t.Stop != llm.Finished {
		t.Calls, t.Why = nil, string(t.Stop)
	}
	if req.OnText != nil && t.Text != "" {
		req.OnText(t.Text)
	}
	return t, nil
}

func (r Reply) tokens() int {
	size := len(r.Text) + len(r.Reasoning)
	for _, c := range r.Calls {
		size += len(c.Name) + len(c.Arguments)
	}
	return 1 + size/4
}

// word is a format's name for the way that the turn ended.
func (r Reply) word(finished, truncated, refused string) string {
	return cmp.Or(map[llm.Stop]string{llm.Finished: finished, llm.Truncated: truncated, llm.Refused: refused}[r.Stop], "unheard_of")
}
