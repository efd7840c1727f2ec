package config

import (
	"strings"
	"testing"
)

func TestTilesGiveOneOriginAndNoKeyAway(t *testing.T) {
	for template, want := range map[string]string{
		"https://tiles.example.org/{z}/{x}/{y}.png?key=SECRET": "https://tiles.example.org",
		"http://127.0.0.1:8080/{z}/{x}/{-y}":                   "http://127.0.0.1:8080",
		"https://{s}.example.org/{z}/{x}/{y}?key=SECRET":       "",
		"https://{z}.example.org/{x}/{y}?key=SECRET":           "",
		"https://example.org;script-src/{z}/{x}/{y}":           "",
		"https://me:SECRET@example.org/{z}/{x}/{y}":            "",
		"https://example.org/{z}/{x}.png?key=SECRET":           "",
		"file:///tiles/{z}/{x}/{y}.png":                        "",
	} {
		s, err := resolve([]source{{Options{ConsoleOptions: ConsoleOptions{Tiles: &template}}, flagName}})
		if (err != nil) != (want == "") || err == nil && s.Console.TilesOrigin != want || err != nil && strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %q, %v; want %q", template, s.Console.TilesOrigin, err, want)
		}
	}
}
