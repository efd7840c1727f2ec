package textfile

import (
	"strings"
	"unicode"
)

// Cell keeps a spreadsheet from taking text for a formula, also where it splits cells at semicolons.
func Cell(text string) string {
	parts := strings.Split(Plain(text), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeftFunc(part, func(r rune) bool { return r == '"' || unicode.IsSpace(r) }), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

// Plain makes a space of what XML forbids, a terminal obeys, or would turn the text round.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}
