package llmtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"mavgate/internal/llm"
)

type object = map[string]any

// canonical is a value as JSON with sorted keys, for comparing.
func canonical(v any) string {
	var plain any
	data, _ := json.Marshal(v)
	_ = json.Unmarshal(data, &plain)
	data, _ = json.Marshal(plain)
	return string(data)
}

// sign stands in for a provider's seal on its reasoning.
func sign(parts ...any) string {
	sum := sha256.Sum256([]byte(canonical(parts)))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// decode rejects fields that v does not have.
func decode(data []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	return dec.Decode(v)
}

// demand is nil if ok.
func demand(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// pieces splits text as a stream would.
func pieces(text string) (list []string) {
	runes := []rune(text)
	for piece := range slices.Chunk(runes, 1+len(runes)/3) {
		list = append(list, string(piece))
	}
	return list
}

func isObject(data []byte) bool {
	var o object
	return json.Unmarshal(data, &o) == nil && o != nil
}

func isName(name string) bool {
	return name != "" && len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func checkImage(mediaType string, data []byte) error {
	return demand(strings.HasPrefix(mediaType, "image/") && mediaType == http.DetectContentType(data), "the image is not a %q", mediaType)
}

func readDataURL(url string) ([]byte, error) {
	mediaType, text, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	data, err := base64.StdEncoding.DecodeString(text)
	return data, cmp.Or(err, checkImage(mediaType, data))
}

// userSide is the message to which the user's side is adding.
func (x *exchange) userSide() *llm.Message {
	if n := len(x.seen.Messages); n == 0 || x.seen.Messages[n-1].Turn != nil {
		x.seen.Messages = append(x.seen.Messages, llm.Message{})
	}
	return &x.seen.Messages[len(x.seen.Messages)-1]
}

// addWords adds the user's text or image.
func (x *exchange) addWords(text string, images ...[]byte) {
	m := x.userSide()
	if m.Text != "" && text != "" {
		m.Text += "\n"
	}
	m.Text, m.Images = m.Text+text, append(m.Images, images...)
}

// addResult gives a result its call's name, and checks that no words came first.
func (x *exchange) addResult(r llm.Result) error {
	m := x.userSide()
	if n := len(x.seen.Messages); n > 1 {
		for _, c := range x.seen.Messages[n-2].Turn.Calls {
			if c.ID == r.CallID {
				r.Name = cmp.Or(r.Name, c.Name)
			}
		}
	}
	m.Results = append(m.Results, r)
	return demand(m.Text == "" && m.Images == nil, "the result of %s comes after the user's words", r.CallID)
}

// addTurn checks that a turn with calls is what the server said.
func (x *exchange) addTurn(t llm.Turn, asSent any) error {
	t.Stop = llm.Finished
	x.seen.Messages = append(x.seen.Messages, llm.Message{Turn: &t})
	if t.Calls == nil {
		return nil
	}
	want, got := x.issued[t.Calls[0].ID], canonical(asSent)
	return demand(got == want, "a turn has been changed:\n got %s\nwant %s", got, cmp.Or(want, "a turn of the server's"))
}

// issue remembers how a turn must come back.
func (x *exchange) issue(r Reply, asReplayed any) {
	if r.Calls != nil {
		x.issued[r.Calls[0].ID] = canonical(asReplayed)
	}
}

// asObject is what a client can make of arguments that a server only takes back as an object.
func asObject(arguments string) json.RawMessage {
	switch {
	case arguments == "":
		return json.RawMessage("{}")
	case isObject([]byte(arguments)):
		return json.RawMessage(arguments)
	}
	return json.RawMessage(canonical(object{"malformed_arguments": arguments}))
}

func checkAnswered(messages []llm.Message) error {
	if len(messages) == 0 || messages[0].Turn != nil || messages[len(messages)-1].Turn != nil {
		return errors.New("a conversation must start and end with the user")
	}
	var open []llm.Call
	for _, m := range messages {
		if !slices.EqualFunc(open, m.Results, func(c llm.Call, r llm.Result) bool { return c.ID == r.CallID && c.Name == r.Name }) {
			return fmt.Errorf("each call needs one result, in the next message: %d calls %v have %d results", len(open), open, len(m.Results))
		}
		if open = nil; m.Turn != nil {
			open = m.Turn.Calls
		}
	}
	return nil
}

func checkTools(tools []llm.Tool) error {
	names := map[string]bool{}
	for _, t := range tools {
		if err := cmp.Or(demand(isName(t.Name) && !names[t.Name], "the name is invalid or taken"), checkRoot(t.Schema)); err != nil {
			return fmt.Errorf("tool %q: %w", t.Name, err)
		}
		names[t.Name] = true
	}
	return nil
}

func checkRoot(schema json.RawMessage) error {
	var root struct {
		Type                string
		AnyOf, OneOf, AllOf json.RawMessage
	}
	err := json.Unmarshal(schema, &root)
	return demand(err == nil && root.Type == "object" && root.AnyOf == nil && root.OneOf == nil && root.AllOf == nil,
		"a schema's root must be an object, with no anyOf, oneOf or allOf")
}

// checkStrict holds a schema to the strict subset, with so many optional properties at most.
func checkStrict(schema json.RawMessage, optional int, barred ...string) error {
	var walk func(v any, depth int) error
	walk = func(v any, depth int) error {
		o, _ := v.(object)
		properties, _ := o["properties"].(object)
		required, _ := o["required"].([]any)
		children, _ := o["anyOf"].([]any)
		optional -= len(properties) - len(required)
		if children = slices.AppendSeq(children, maps.Values(properties)); o["items"] != nil {
			children = append(children, o["items"])
		}
		err := cmp.Or(
			demand(depth <= 10, "a strict schema has at most 10 levels"),
			demand(optional >= 0, "a strict schema has too many optional properties"),
			demand(o["type"] != "object" || o["additionalProperties"] == false, "a strict schema needs additionalProperties: false"),
			demand(!slices.ContainsFunc(barred, func(key string) bool { return o[key] != nil }), "a strict schema takes none of %v", barred),
		)
		for _, child := range children {
			err = cmp.Or(err, walk(child, depth+1))
		}
		return err
	}
	var root any
	_ = json.Unmarshal(schema, &root)
	return cmp.Or(checkRoot(schema), walk(root, 1))
}

// namedSchema is structured output at OpenAI, and at those who follow it.
type namedSchema struct {
	Type, Name string
	Schema     json.RawMessage
	Strict     bool
}

func (x *exchange) takeSchema(s namedSchema) error {
	if x.seen.Schema = s.Schema; s.Strict {
		return cmp.Or(demand(isName(s.Name), "a schema needs a name"), checkStrict(s.Schema, 0, "oneOf", "allOf"))
	}
	return cmp.Or(demand(isName(s.Name), "a schema needs a name"), checkRoot(s.Schema))
}

type bearer struct{}

func (bearer) key(h http.Header) string { return strings.TrimPrefix(h.Get("Authorization"), "Bearer ") }

func (bearer) failure(status int, r Reply) object {
	code := map[int]string{401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}[status]
	return object{"error": object{"message": r.Text, "type": "invalid_request_error", "param": nil, "code": code}}
}

// readsAsError is how a model tells a failure in a format that has no mark for one.
func readsAsError(text string) bool {
	var o object
	return strings.HasPrefix(text, "Error: ") || json.NewDecoder(strings.NewReader(text)).Decode(&o) == nil && o["error"] != nil
}
