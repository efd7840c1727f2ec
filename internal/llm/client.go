package llm

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
)

// format is one wire format.
type format interface {
	authorise(h http.Header, key string)
	// encode gives the path under the base URL, and the body. The system text already shows any schema;
	// r.Schema is set if the server should enforce it as well.
	encode(c *client, r Request) (path string, body fields)
	// reader reads one answer. It calls say with its words as they arrive.
	reader(say func(string), newID func() string) reader
}

// reader builds a turn from a stream's events, or from a whole answer, which some servers give although a stream was asked for.
type reader interface {
	event(data []byte) (last bool, err error)
	whole(data []byte) error
	// turn reports false if the answer has not come to its end.
	turn() (Turn, bool)
}

// client is a Provider over HTTP.
type client struct {
	Config
	provider Info
	name     string
	base     *url.URL
	key      secret
	http     *http.Client

	// What has been learnt of the server.
	window            atomic.Int64
	schemaless, blind atomic.Bool
}

// Complete implements [Provider].
func (c *client) Complete(ctx context.Context, r Request) (Turn, error) {
	if c.provider.Name == "ollama" { // any other server complains of a prompt that it cannot hold
		if _, err := c.prepare(ctx, r, minAnswerRoom); err != nil {
			return Turn{}, err
		}
	}
	r.MaxTokens, r.System = cmp.Or(c.MaxTokens, r.MaxTokens), showSchema(r.System, r.Schema)
	schemaless, blind := c.schemaless.Load(), c.blind.Load()
	for {
		if schemaless {
			r.Schema = nil
		}
		if blind {
			r.Messages = withoutPictures(r.Messages)
		}
		turn, err := c.ask(ctx, r)
		e, _ := errors.AsType[*Error](err)
		switch {
		case err == nil:
			c.schemaless.CompareAndSwap(false, schemaless)
			c.blind.CompareAndSwap(false, blind)
			return turn, nil
		case e == nil || errors.Is(e, ErrContext):
			return Turn{}, err
		case r.Schema != nil && errors.Is(e, ErrRequest) && mentions(e.Cause, "schema", "format", "mime", "grammar"):
			schemaless = true
		case slices.ContainsFunc(r.Messages, resultsHavePictures) && mentions(e.Cause, "image", "multimodal", "vision"):
			blind = true // or one look through the camera would end a text model's flight
		default:
			return Turn{}, err
		}
	}
}

func (c *client) ask(ctx context.Context, r Request) (turn Turn, err error) {
	path, body := c.provider.format.encode(c, r)
	data, err := marshal(body)
	switch {
	case err != nil:
		return turn, &Error{ErrRequest, "the request cannot be written: " + c.quote(err.Error()), "check the tools' schemas"}
	case len(data) > maxRequestBytes:
		return turn, &Error{ErrContext, fmt.Sprintf("the request has %d MB, and %d is the most", len(data)>>20, maxRequestBytes>>20), "send fewer pictures"}
	}
	err = c.retry(ctx, r.OnRetry, func() error {
		words, ids := listener{key: c.key, to: r.OnText}, 0
		answer := c.provider.format.reader(words.hear, func() string {
			ids++
			return fmt.Sprintf("%s%04d%03d", ownID, len(r.Messages), ids) // Mistral wants nine letters and digits
		})
		if err := c.send(ctx, http.MethodPost, c.at(c.base.Path+path), data, answer); err != nil {
			return err
		}
		var ended bool
		if turn, ended = answer.turn(); !ended {
			return errCut
		}
		c.settle(&turn)
		words.finish(turn.Text)
		return nil
	})
	return turn, err
}

// settle makes a turn safe to act on, to send back and to store.
func (c *client) settle(t *Turn) {
	if t.Stop == Finished && slices.ContainsFunc(t.Calls, func(call Call) bool { return call.Name == "" }) {
		t.Stop, t.Why = Broken, "a call has no name"
	}
	if t.Why = c.quote(t.Why); t.Stop == Finished {
		t.Why = ""
	} else {
		t.Calls = nil
	}
	// Servers reject a call with no answer, an empty message, and reasoning that leads to nothing.
	if t.Stop != Finished || t.Calls == nil && strings.TrimSpace(t.Text) == "" {
		t.Raw = nil
	}
	for i := range t.Calls {
		t.Calls[i].Arguments = cmp.Or(strings.TrimSpace(t.Calls[i].Arguments), "{}")
	}
	c.key.hideIn(t)
}

// at gives the address of a path, which may end in a query, on the server.
func (c *client) at(path string) string {
	u := *c.base
	var query string
	u.Path, query, _ = strings.Cut(path, "?")
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query, "&")
	return u.String()
}

// ownID starts the id of a call that came without one.
const ownID = "mg"

// stopFor reads a provider's word for the end of a turn.
func stopFor(word, finished, truncated, refused string) Stop {
	for stop, words := range map[Stop]string{Finished: finished, Truncated: truncated, Refused: refused} {
		if slices.Contains(strings.Fields(words), word) {
			return stop
		}
	}
	return Broken
}

// spoken is a turn's text for a server that takes no empty message.
func (t *Turn) spoken() string { return cmp.Or(strings.TrimSpace(t.Text), "(no answer)") }

// said is a result's text, likewise.
func (r Result) said() string { return cmp.Or(r.Text, "(no text)") }

// flagged is a result's text for a format that has no mark for a failure.
func (r Result) flagged() string {
	if r.IsError && !strings.Contains(r.Text, `"error"`) {
		return "Error: " + r.said()
	}
	return r.said()
}

func resultsHavePictures(m Message) bool {
	return m.Recalled && len(m.Images) > 0 || slices.ContainsFunc(m.Results, func(r Result) bool { return len(r.Images) > 0 })
}

func withoutPictures(messages []Message) []Message {
	messages = slices.Clone(messages)
	for i := range messages {
		results := slices.Clone(messages[i].Results)
		for j, r := range results {
			if len(r.Images) > 0 {
				results[j].Images, results[j].Text = nil, r.Text+"\n(The picture is left out: this model takes none.)"
			}
		}
		messages[i].Results = results
		if messages[i].Recalled {
			messages[i].Images = nil
		}
	}
	return messages
}

func dataURL(image []byte) string {
	return "data:" + http.DetectContentType(image) + ";base64," + base64.StdEncoding.EncodeToString(image)
}

type bearer struct{}

func (bearer) authorise(h http.Header, key string) { h.Set("Authorization", "Bearer "+key) }
