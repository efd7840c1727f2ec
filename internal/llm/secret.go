package llm

import "strings"

// minSecret is the length below which a key is a placeholder such as "none", whose removal would garble ordinary words.
const minSecret = 8

// secret is a key, which a server may echo.
type secret string

// String keeps the key out of formatted values.
func (secret) String() string { return "[key]" }

func (s secret) hide(text string) string {
	if len(s) < minSecret {
		return text
	}
	return strings.ReplaceAll(text, string(s), s.String())
}

func (s secret) hideIn(t *Turn) {
	t.Text, t.Reasoning = s.hide(t.Text), s.hide(t.Reasoning)
	for i, c := range t.Calls {
		t.Calls[i] = Call{s.hide(c.ID), s.hide(c.Name), s.hide(c.Arguments)}
	}
	if t.Raw != nil {
		t.Raw = []byte(s.hide(string(t.Raw)))
	}
}

// listener passes streamed words on. It holds back what may be the start of the key.
type listener struct {
	key   secret
	to    func(string)
	held  string
	heard bool
}

func (l *listener) hear(piece string) {
	if l.to == nil || piece == "" {
		return
	}
	text := l.key.hide(l.held + piece)
	keep := min(len(text), len(l.key))
	for !strings.HasPrefix(string(l.key), text[len(text)-keep:]) {
		keep--
	}
	if l.heard, l.held = true, text[len(text)-keep:]; keep < len(text) {
		l.to(text[:len(text)-keep])
	}
}

// finish gives what is still owed, which is all of the text if the server did not stream.
func (l *listener) finish(text string) {
	if l.heard {
		text = l.held
	}
	if l.to != nil && text != "" {
		l.to(text)
	}
}
