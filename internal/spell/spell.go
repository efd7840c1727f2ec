// Package spell words text for people, and finds the name that a misspelt one was meant to be.
package spell

import "strings"

// maxCompared bounds the work that a long input causes.
const maxCompared = 128

// Nearest returns the name in known that is most like word, ignoring case. A tie goes to the
// earlier name. It returns "" when known is empty.
func Nearest(word string, known []string) string {
	word = strings.ToLower(word[:min(len(word), maxCompared)])
	best, most := "", -1.0
	for _, name := range known {
		// A share, not a count of edits, so that "radius" finds "geofence_radius" before any short name.
		share := float64(common(word, strings.ToLower(name))) / float64(len(word)+len(name)+1)
		if share > most {
			best, most = name, share
		}
	}
	return best
}

// common is the length of the longest subsequence of both a and b.
func common(a, b string) int {
	row := make([]int, len(b)+1)
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			length := max(row[j], row[j+1])
			if a[i] == b[j] {
				length = diagonal + 1
			}
			diagonal, row[j+1] = row[j+1], length
		}
	}
	return row[len(b)]
}
