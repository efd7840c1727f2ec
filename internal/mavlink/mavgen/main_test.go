package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"mavgate/internal/sharedtest"
)

func generatedIn(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*"+generatedSuffix))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{}
	for _, path := range paths {
		if files[filepath.Base(path)], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestCommittedCodeIsCurrent(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "leftover"+generatedSuffix), []byte("package mav"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := run([]string{sharedtest.Path(t, "mavlink"), dir}); err != nil {
		t.Fatal(err)
	}
	fresh, committed := generatedIn(t, dir), generatedIn(t, "../mav")
	if len(fresh) != len(committed) {
		t.Errorf("%d files are generated and %d committed; run go generate ./internal/mavlink/mav", len(fresh), len(committed))
	}
	for name, want := range fresh {
		if !bytes.Equal(committed[name], want) {
			t.Errorf("%s is out of date; run go generate ./internal/mavlink/mav", name)
		}
	}
}

func TestBadDefinitionsAreRefused(t *testing.T) {
	message := func(name, fieldType string) string {
		return `<message id="1" name="` + name + `"><field type="` + fieldType + `" name="x"/></message>`
	}
	for want, body := range map[string]string{
		"unknown type":       "<messages>" + message("A", "bool") + "</messages>",
		"bad array length":   "<messages>" + message("A", "char[0]") + "</messages>",
		"has 256 bytes":      "<messages>" + message("A", "float[64]") + "</messages>",
		"share the id":       "<messages>" + message("A", "float") + message("B", "float") + "</messages>",
		"absent.xml":         "<include>absent.xml</include>",
		"not a whole number": `<enums><enum name="E"><entry name="X" value="1.5"/></enum></enums>`,
	} {
		dialects, err := load(fstest.MapFS{"a.xml": {Data: []byte("<mavlink>" + body + "</mavlink>")}}, []string{"a.xml"})
		if err == nil {
			_, err = render(dialects)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}
