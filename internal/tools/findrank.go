package tools

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// everyday holds further words that people use for a tool.
var everyday = map[string]string{
	"takeoff": "launch lift liftoff", "land": "down descend touch", "hold": "stop hover wait freeze stay brake", "return_to_launch": "rtl rth home homeward",
	"set_yaw": "turn face rotate heading look direction", "set_speed": "slow fast quick cruise", "move": "forward backward left right higher lower climb",
	"goto_location": "go coordinates latitude longitude", "get_telemetry": "where altitude battery position", "get_health": "ready preflight safe",
	"get_capabilities": "limits allowed supported", "orbit": "circle around round", "hand_to_pilot": "give control manual", "get_job": "progress finished done",
	"save_parameters": "backup", "set_return_altitude": "rtl height", "track_in_image": "car person object",
}

// phrases join or swap words of a request that mean something else apart.
var phrases = [][2]string{{"take off", "takeoff"}, {"lift off", "takeoff"}, {"back up", "backup"}, {"come back", "return"}, {"go back", "return"},
	{"return home", "return launch"}, {"go home", "return launch"}, {"fly home", "return launch"}, {"getting on", "job progress"},
	{"remote control", "rc rssi"}, {"mean", "meaning metadata"}, {"which", "list"}, {"change", "set"}, {"check", "check read"},
	{"altitude", "altitude height"}, {"picture", "photo"}}

type findField struct {
	words  []string
	weight float64
}

var findFields sync.Map

// fields are the tool's words, by how much a match counts: its name first.
func (t *tool) fields() []findField {
	if f, ok := findFields.Load(t); ok {
		return f.([]findField)
	}
	// A long list of keywords says less of each.
	const usualKeywords = 16
	keywords := stems(t.Keywords + " " + everyday[t.Name])
	f := []findField{{stems(t.Name), 4}, {keywords, max(3*math.Sqrt(min(usualKeywords/float64(len(keywords)), 1)), 2)}, {stems(t.toolset), 1.5}, {stems(t.Description), 1}}
	findFields.Store(t, f)
	return f
}

// search ranks the tools by the words that they share with a query. A rare word counts for more, and so does one in the name.
func search(query string) []*tool {
	const exact, wholeName = 1000, 3
	text := " " + strings.Join(plainWords(query), " ") + " "
	for _, p := range phrases {
		text = strings.ReplaceAll(text, " "+p[0]+" ", " "+p[1]+" ")
	}
	words := slices.Compact(slices.Sorted(slices.Values(stems(text))))
	scores := map[*tool]float64{}
	for _, word := range words {
		hits := map[*tool]float64{}
		for _, t := range declared {
			if i := slices.IndexFunc(t.fields(), func(f findField) bool { return slices.Contains(f.words, word) }); i >= 0 {
				hits[t] = t.fields()[i].weight
			}
		}
		for t, weight := range hits {
			scores[t] += weight * math.Log(1+float64(len(declared))/float64(len(hits)))
			if name := t.fields()[0].words; slices.Contains(name, word) {
				scores[t] += wholeName / float64(len(name)) // of two names with the word, the one with less besides
			}
		}
	}
	// A tool for several vehicles yields to its namesake for one, unless the request speaks of several.
	several := slices.ContainsFunc(stems("fleet swarm all every several group formation together split vehicles lease"), func(w string) bool { return slices.Contains(words, w) })
	for t := range scores {
		if t.toolset == "fleet" && !several {
			scores[t] /= 2
		}
	}
	if t := find(strings.ReplaceAll(strings.TrimSpace(query), " ", "_")); t != nil {
		scores[t] += exact
	}
	found := slices.DeleteFunc(slices.Clone(declared), func(t *tool) bool { return scores[t] == 0 })
	slices.SortStableFunc(found, func(a, b *tool) int { return cmp.Compare(scores[b], scores[a]) })
	return found
}

var fillers = strings.Fields("a an and any are at by can do does for from has how i in is it its make me my of on or s that the there this to what with want please drone")

// stems cuts text into words without their usual endings, so that "photos" finds "photo".
func stems(text string) []string {
	var words []string
	for _, w := range plainWords(text) {
		if slices.Contains(fillers, w) {
			continue
		}
		for _, ending := range []string{"ies", "s", "ing", "ed", "er", "ion", "e", "y"} {
			if rest, ok := strings.CutSuffix(w, ending); ok && len(rest) >= 3 {
				w = rest
			}
		}
		words = append(words, w)
	}
	return words
}

func plainWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
