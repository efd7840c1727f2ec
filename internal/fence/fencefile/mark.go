package fencefile

import (
	"regexp"
	"strings"
	"unicode"

	"mavgate/internal/fence"
	"mavgate/internal/textfile"
)

type side int

const (
	unmarked side = iota
	doubtful
	keepIn
	keepOut
)

// mark is what a file says about the side of a zone, and where it says so.
type mark struct {
	side   side
	source string
}

// or is m, or what surrounds it when m says nothing.
func (m mark) or(outer mark) mark {
	if m.side == unmarked {
		return outer
	}
	return m
}

// combine weighs marks of equal standing. A clear one settles a doubtful one,
// and two clear ones that disagree settle nothing.
func combine(marks ...mark) mark {
	var best mark
	for _, m := range marks {
		if best.side >= keepIn && m.side >= keepIn && m.side != best.side {
			return mark{doubtful, best.source + " and " + m.source}
		}
		if m.side > best.side {
			best = m
		}
	}
	return best
}

// These match the output of words.
var (
	outWords = regexp.MustCompile(`\b(keep ?outs?|no ?fly(ing)?|nfzs?|exclusions?)( ?zones?| ?areas?)?\b`)
	inWords  = regexp.MustCompile(`\b(keep ?in|inclusions?)( ?zones?| ?areas?)?\b`)
	// warnings hint at a keep-out zone without saying so.
	warnings = regexp.MustCompile(`\b(obstacles?|restrict(ed|ions?)|prohibited|forbidden|banned|avoid|danger|hazards?|exclude[ds]?|` +
		`no ?(go|drones?|entry|flights?)|not fly|stay ?out|off limits)\b`)
	// hedges turn a marking into a mention, as in "field beside the no-fly zone".
	hedges = regexp.MustCompile(`\b(no|not|non|false|with|without|except|excluding|including|avoid(s|ing)|minus|and|` +
		`outside|around|near|beside|next|between|clear|free)\b`)
	// plainTypes are values of a type property that say nothing of the side.
	plainTypes = regexp.MustCompile(`^(|polygon|multi ?polygon|rectangle|circle|point|marker|line( ?string)?|feature|(geo ?)?fence|boundary)$`)

	camelHump = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
)

// words is the letters of s in lower case, with one space between words.
func words(s string) string {
	s = strings.ToLower(camelHump.ReplaceAllString(s, "$1 $2"))
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}

// key is s without its case or punctuation, so that keep_out equals KeepOut.
func key(s string) string { return strings.ReplaceAll(words(s), " ", "") }

func markOfName(name string) mark {
	w, m := words(name), mark{source: "the words " + textfile.Quote(name)}
	out, in := outWords.MatchString(w), inWords.MatchString(w)
	switch {
	case out && in, (out || in) && hedges.MatchString(outWords.ReplaceAllString(w, "")):
		m.side = doubtful
	case out:
		m.side = keepOut
	case in:
		m.side = keepIn
	case warnings.MatchString(w):
		m.side = doubtful
	}
	return m
}

// markOfProse is for a description, which can raise a doubt but settles nothing.
func markOfProse(text string) mark {
	m := markOfName(text)
	if m.side == keepIn {
		return mark{}
	}
	m.side = min(m.side, doubtful)
	return m
}

// markOfProperty reports false for a property that is not a marking.
func markOfProperty(name, value string) (mark, bool) {
	m := mark{doubtful, "the property " + textfile.Quote(name+": "+value)}
	yes, no := keepOut, keepIn
	switch key(name) {
	case "keepin", "inclusion":
		yes, no = no, yes
		fallthrough
	case "keepout", "nofly", "exclusion":
		switch strings.ToLower(strings.TrimSpace(value)) {
		case "true", "yes", "1":
			m.side = yes
		case "false", "no", "0":
			m.side = no
		}
		return m, true
	case "type", "kind", "zonetype", "fencetype":
		if s := markOfName(value).side; s != unmarked || plainTypes.MatchString(words(value)) {
			m.side = s
		}
		return m, m.side != unmarked
	}
	m.side = combine(markOfProse(value), mark{side: min(markOfName(name).side, doubtful)}).side
	return m, false
}

// Misnamed reports whether z's name marks the other side, as "hole 1 in the keep-in zone" does.
// A file that gave both would be refused.
func Misnamed(z fence.Zone) bool {
	s := markOfName(z.Name).side
	return s >= keepIn && (s == keepIn) != z.KeepIn
}
