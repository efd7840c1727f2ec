package llm

import (
	"bytes"
	"encoding/json"
	"strings"
)

// fields is a JSON object to send. Its keys go out sorted, so equal requests are equal bytes.
type fields map[string]any

// put sets a field unless its value is the zero one.
func put[T comparable](f fields, key string, v T) {
	if v != *new(T) {
		f[key] = v
	}
}

func marshal(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSpace(b.Bytes()), err
}

// raw writes a value that is made of plain values and of JSON that has been parsed, and so cannot fail.
func raw(v any) json.RawMessage {
	data, _ := marshal(v)
	return data
}

func present(v json.RawMessage) bool { return len(v) > 0 && string(v) != "null" }

// textOf is the value of a JSON string, and "" for anything else.
func textOf(v json.RawMessage) (text string) {
	_ = json.Unmarshal(v, &text)
	return text
}

// argumentsOf takes a call's arguments, which some servers send as a string and some as an object.
func argumentsOf(v json.RawMessage) string {
	if !present(v) || v[0] == '"' {
		return textOf(v)
	}
	return string(v)
}

// replayable gives arguments as an object, since servers reject a history that holds anything else.
func replayable(arguments string) json.RawMessage {
	switch text := strings.TrimSpace(arguments); {
	case text == "":
		return json.RawMessage("{}")
	case text[0] == '{' && json.Valid([]byte(text)):
		return json.RawMessage(arguments)
	}
	return raw(fields{"malformed_arguments": arguments})
}

// JSONIn finds the JSON object in an answer that wraps it in a code fence or in prose. If there is none, or
// the first is broken, it returns what it has, for the caller's parser to complain of.
func JSONIn(text string) string {
	if text = strings.TrimSpace(text); json.Valid([]byte(text)) {
		return text
	}
	if _, fenced, ok := strings.Cut(text, "```"); ok && text[0] != '{' && strings.Contains(fenced, "{") {
		text = fenced
	}
	start := strings.IndexByte(text, '{')
	if start < 0 {
		return text
	}
	var object json.RawMessage
	if json.NewDecoder(strings.NewReader(text[start:])).Decode(&object) != nil {
		return text[start:]
	}
	return string(object)
}
