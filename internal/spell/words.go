package spell

import (
	"fmt"
	"strings"
	"unicode"
)

// Count puts a number before a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Printable makes a vehicle's bytes safe for a terminal and a log. PX4 ends many texts with a tab.
func Printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text))
}
