package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
)

// printText writes lines for a person.
func printText(w io.Writer, text string) error {
	_, err := fmt.Fprintln(w, inert(strings.TrimRight(text, "\n")))
	return err
}

// printJSON writes v for a program or a person.
func printJSON(w io.Writer, v any) error {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return err
	}
	return printText(w, text.String())
}

// jsonFlag is the --json of a command that prints one value.
type jsonFlag struct {
	JSON bool `help:"Print JSON."`
}

// print writes v, or text, which says the same to a person.
func (f jsonFlag) print(w io.Writer, v any, text string) error {
	if f.JSON {
		return printJSON(w, v)
	}
	return printText(w, text)
}

// jsonList writes {key: [items]} an item at a time.
type jsonList struct {
	w     io.Writer
	key   string
	begun bool
}

func (l *jsonList) add(item any) error {
	data, err := json.Marshal(item)
	if err != nil {
		return err
	}
	before := ",\n"
	if !l.begun {
		before, l.begun = fmt.Sprintf("{%q: [\n", l.key), true
	}
	_, err = io.WriteString(l.w, before+inert(string(data)))
	return err
}

func (l *jsonList) end() error {
	if !l.begun {
		return printJSON(l.w, map[string][]any{l.key: {}})
	}
	return printText(l.w, "\n]}")
}

// inert escapes what a terminal would obey, since text can come from a vehicle, a file or a model.
// The escapes are JSON's, so JSON keeps its meaning.
func inert(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// oneLine keeps outside text from passing for further lines of ours.
func oneLine(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }

// isTerminal reports whether a person is likely at the other end of stream.
func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// note writes to standard error, where a failure has nowhere to be reported.
func note(stderr io.Writer, text string) { _ = printText(stderr, text) }
