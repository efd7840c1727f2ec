// Package llm speaks to language models: one adapter for each provider's wire format, behind one interface.
package llm

import (
	"context"
	"encoding/json"
	"time"
)

// Provider is a model. It keeps nothing between requests, and is safe for concurrent use.
type Provider interface {
	// Complete asks for one turn, and retries what the provider says may be retried.
	Complete(ctx context.Context, r Request) (Turn, error)
}

// Request is a conversation so far. A caller only appends to it, since any other change loses the cache and voids the reasoning.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// Schema, if set, is the JSON Schema that the answer's text must fit. Not every provider enforces it, so check the answer.
	Schema json.RawMessage
	// MaxTokens bounds the turn; 0 is the adapter's default. The user's own bound wins.
	MaxTokens int
	// OnText, if set, hears the answer's words as they arrive.
	OnText func(piece string)
	// OnRetry, if set, hears of a failure that will be retried after wait. The words heard so far are void.
	OnRetry func(err error, wait time.Duration)
}

// Tool is a function that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Message is a turn of the model's, or else what the user's side says: results first, then text and images.
type Message struct {
	Turn    *Turn    `json:"turn,omitempty"`
	Results []Result `json:"results,omitempty"`
	Text    string   `json:"text,omitempty"`
	// Images are PNG or JPEG files.
	Images [][]byte `json:"images,omitempty"`
	// Recalled marks images from earlier results, which like those are left out for a model that takes none.
	Recalled bool `json:"recalled,omitempty"`
}

// Call is a model's call of a tool. Arguments is the text that it wrote, which may not be JSON.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Result answers a Call.
type Result struct {
	CallID  string   `json:"call_id"`
	Name    string   `json:"name"`
	Text    string   `json:"text"`
	IsError bool     `json:"is_error,omitempty"`
	Images  [][]byte `json:"images,omitempty"`
}

// Stop says why a turn ended.
type Stop string

// The ends of a turn. Only a finished one has calls.
const (
	Finished  Stop = "finished"
	Truncated Stop = "truncated"
	Refused   Stop = "refused"
	// Broken is a turn that the provider calls malformed, or ends for a reason that we do not know.
	Broken Stop = "broken"
)

// Turn is what the model said.
type Turn struct {
	Text      string `json:"text,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Stop      Stop   `json:"stop"`
	// Why is the provider's own word for a turn that did not finish.
	Why   string `json:"why,omitempty"`
	Usage Usage  `json:"usage"`
	// Raw is the turn in the provider's format, which is sent back as it came. An unfinished or empty turn has none, and goes back as text.
	Raw json.RawMessage `json:"raw,omitempty"`
}

// Usage counts tokens in the same way for every provider: Input includes Cached and CacheWritten, and Output includes reasoning.
type Usage struct {
	Input        int `json:"input"`
	Cached       int `json:"cached"`
	CacheWritten int `json:"cache_written"`
	Output       int `json:"output"`
}

// Add sums two counts.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.CacheWritten + v.CacheWritten, u.Output + v.Output}
}
