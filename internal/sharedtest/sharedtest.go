// Package sharedtest finds what tests need from outside the repository. What
// is missing skips the test, or fails it when CI=true.
package sharedtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Path returns the absolute path of rel, a file or folder in the folder
// "shared" beside the repository.
func Path(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "../shared/"+rel+" is not beside the repository")
	}
	return path
}

// Program returns the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not installed")
	}
	return path
}

// Missing ends a test that lacks something.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s, and CI=true forbids skipping", reason)
	}
	t.Skip(reason)
}

// startDir is read before any test can change the working directory.
var startDir, errStartDir = os.Getwd()

// Root returns the repository's folder.
func Root(t testing.TB) string {
	t.Helper()
	if errStartDir != nil {
		t.Fatal(errStartDir)
	}
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("there is no go.mod in %s or above it", startDir)
		}
	}
}
