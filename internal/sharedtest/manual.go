package sharedtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// generatedMark ends the part of a page that is written by hand.
const generatedMark = "<!-- Generated from here on: run `make generate`. -->\n"

// Generated demands that a file of the project ends with want, after the mark if it is a page of the manual.
// With MAVGATE_UPDATE=1 it rewrites the file instead.
func Generated(t testing.TB, rel, want string) {
	t.Helper()
	path := filepath.Join(Root(t), rel)
	data, err := os.ReadFile(path)
	if head, _, marked := strings.Cut(string(data), generatedMark); marked {
		want = head + generatedMark + want
	}
	switch {
	case os.Getenv("MAVGATE_UPDATE") == "1":
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	case err != nil:
		t.Fatal(err)
	case string(data) != want:
		t.Errorf("%s is out of date; run `make generate` and read the diff", rel)
	}
}

// Manual is the text of every page under docs.
func Manual(t testing.TB) string {
	t.Helper()
	pages, _ := filepath.Glob(filepath.Join(Root(t), "docs", "*.md"))
	var all strings.Builder
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(text)
	}
	return all.String()
}
