package world

import (
	"slices"
	"strings"
	"unicode"
)

// Person is the label that the rule on people goes by.
const Person = "person"

// MaxLabel is the most characters that a label keeps.
const MaxLabel = 60

// Label puts a caller's or a detector's words into one form: lower-case letters and digits, and spaces between them.
// A detector may have read them in the picture, so nothing else is kept.
func Label(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) > 1 && slices.Contains([]string{"a", "an", "the"}, words[0]) {
		words = words[1:]
	}
	runes := []rune(strings.Join(words, " "))
	label := " " + strings.TrimSpace(string(runes[:min(len(runes), MaxLabel)]))
	for _, same := range synonyms {
		if rest, ok := strings.CutSuffix(label, " "+same[0]); ok && !strings.HasSuffix(label, " "+same[1]) {
			return (rest + " " + same[1])[1:]
		}
	}
	return label[1:]
}

var synonyms = [...][2]string{
	{"people", Person}, {"persons", Person}, {"human", Person}, {"humans", Person}, {"pedestrian", Person}, {"pedestrians", Person},
	{"cars", "car"}, {"benches", "bench"},
	{"fire hydrants", "fire hydrant"}, {"hydrants", "fire hydrant"}, {"hydrant", "fire hydrant"},
	{"traffic lights", "traffic light"}, {"traffic signal", "traffic light"},
}

// Is reports whether what has a label is of a kind: a red car is a car, and a car need not be a red one.
func Is(label, kind string) bool {
	rest, ok := strings.CutSuffix(label, kind)
	return ok && (rest == "" || strings.HasSuffix(rest, " "))
}

// Among reports whether a label is of one of the kinds. No kinds stand for all.
func Among(label string, kinds []string) bool {
	return len(kinds) == 0 || slices.ContainsFunc(kinds, func(kind string) bool { return Is(label, kind) })
}

// alike reports whether two labels may be of one thing. Two descriptions of a car are.
func alike(a, b string) bool {
	return a[strings.LastIndexByte(a, ' ')+1:] == b[strings.LastIndexByte(b, ' ')+1:]
}
