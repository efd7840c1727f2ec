package folder

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mavgate/internal/fault"
)

func TestNothingLeadsOut(t *testing.T) {
	outside := t.TempDir()
	f, secret := Folder(filepath.Join(outside, "files")), filepath.Join(outside, "secret")
	if err := f.Write("inside", nil, false); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{os.WriteFile(secret, []byte("x"), 0o600), os.Symlink(outside, filepath.Join(string(f), "up"))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{secret, "../secret", "a/../../secret", "up/secret", `..\secret`, "a\nb", ""} {
		if data, err := f.Read(name, 10); err == nil {
			t.Errorf("read %q from %q", data, name)
		}
		if f.Write(name, []byte("changed"), true) == nil {
			t.Errorf("wrote %q", name)
		}
	}
	if data, _ := os.ReadFile(secret); string(data) != "x" {
		t.Errorf("the file outside holds %q", data)
	}
}

func TestAFileIsKeptUnlessOverwritingIsAskedFor(t *testing.T) {
	f := Folder(t.TempDir())
	if err := f.Write("a/b.txt", []byte("one"), false); err != nil {
		t.Fatal(err)
	}
	if err := f.Write("a/b.txt", []byte("two"), false); !fault.Is(err, Exists) {
		t.Errorf("got %v", err)
	}
	if data, err := f.Read("a/b.txt", 3); string(data) != "one" {
		t.Errorf("got %q, %v", data, err)
	}
	for name, rule := range map[string]string{"a/b.txt": Failed, "a": Failed, "c": Missing} {
		if _, err := f.Read(name, 2); !fault.Is(err, rule) {
			t.Errorf("%s: got %v; want %s", name, err, rule)
		}
	}
	for _, text := range []string{"two", "three"} {
		if err := f.Write("a/b.txt", []byte(text), true); err != nil {
			t.Fatal(err)
		}
	}
	if data, err := f.Read("a/b.txt.old1", 3); string(data) != "one" {
		t.Errorf("the file that was replaced holds %q, %v", data, err)
	}
	if names, err := f.List(); !slices.Equal(names, []string{"a/b.txt", "a/b.txt.old1", "a/b.txt.old2"}) {
		t.Errorf("got %v, %v", names, err)
	}
}

func TestNothingLeadsIntoAStateFolder(t *testing.T) {
	home := t.TempDir()
	at := func(name string) string { return filepath.Join(home, name) }
	secrets := []string{"state/operator.token", "state/stops/drone.json", "hub/authority.json", "gate/audit/head.json", "gate/fence.json"}
	for _, name := range append([]string{"plan.csv", "state/files/log.bin"}, secrets...) {
		if os.MkdirAll(filepath.Dir(at(name)), 0o700) != nil || os.WriteFile(at(name), []byte("x"), 0o600) != nil {
			t.Fatal("cannot make ", name)
		}
	}
	for link, target := range map[string]string{"token": "state/operator.token", "stops": "state/stops", "state/out": "../plan.csv", "home": "."} {
		if err := os.Symlink(target, at(link)); err != nil {
			t.Fatal(err)
		}
	}
	for f, names := range map[string][]string{
		"home":  append(secrets, "token", "stops/new/file", "stops/../operator.token", "state/files/../operator.token", "state/out", "state/new", "Operator.token"),
		"state": {"operator.token"},
		"stops": {"drone.json"},
	} {
		for _, name := range names {
			_, err := Folder(at(f)).Read(name, 10)
			if written := Folder(at(f)).Write(name, nil, true); !fault.Is(err, Outside) || !fault.Is(written, Outside) {
				t.Errorf("%s in %s: reading gave %v, and writing %v", name, f, err, written)
			}
		}
	}
	if err := Folder(at("state/files")).Write("new", nil, false); err != nil {
		t.Error(err)
	}
	if names, err := Folder(home).List(); !slices.Equal(names, []string{"plan.csv", "state/files/log.bin", "state/files/new"}) {
		t.Errorf("got %v, %v", names, err)
	}
	if err := Folder(at("state/mine")).Write("new", nil, false); err != nil {
		t.Errorf("in a folder of the operator's own: %v", err)
	}
}
