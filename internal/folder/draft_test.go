package folder_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mavgate/internal/fault"
	"mavgate/internal/folder"
)

func TestADraftIsNoFileUntilItIsCommitted(t *testing.T) {
	f := folder.Folder(t.TempDir())
	open := func(source, wantHeld string) *folder.Draft {
		t.Helper()
		d, err := f.Draft("logs/a.bin", source, 6, false)
		if err != nil {
			t.Fatal(err)
		}
		if held, _ := io.ReadAll(d.Held()); string(held) != wantHeld || d.Cut(int64(len(held))) != nil {
			t.Fatalf("the draft holds %q; want %q", held, wantHeld)
		}
		return d
	}
	d := open("one", "")
	_, _ = d.Write([]byte("abc"))
	d.Suspend()
	open("another", "").Suspend()
	drafts, _ := filepath.Glob(filepath.Join(string(f), "logs", "*"))
	if names, _ := f.List(); len(names) != 0 || len(drafts) != 1 {
		t.Fatalf("the folder lists %v, and holds %v", names, drafts)
	}
	if _, err := f.Read("logs/"+filepath.Base(drafts[0]), 10); !fault.Is(err, folder.Outside) {
		t.Errorf("reading the draft gave %v", err)
	}
	d = open("one", "abc")
	_, _ = d.Write([]byte("def"))
	if err := d.Commit(); err != nil {
		t.Fatal(err)
	}
	if data, _ := f.Read("logs/a.bin", 10); string(data) != "abcdef" {
		t.Errorf("the file holds %q", data)
	}
}

func TestADraftIsRefusedWhereAFileCouldNotGo(t *testing.T) {
	f, outside := folder.Folder(t.TempDir()), t.TempDir()
	if err := f.Write("d/taken", nil, false); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(outside, filepath.Join(string(f), "link")); err != nil {
		t.Skip(err)
	}
	for name, rule := range map[string]string{"../a": folder.Outside, "link/a": folder.Failed, "d": folder.Failed, "d/taken": folder.Exists, "huge": folder.Full} {
		if _, err := f.Draft(name, "", 9<<30, false); !fault.Is(err, rule) {
			t.Errorf("%s: %v; want %s", name, err, rule)
		}
	}
}

func TestAnyWordsMakeOnePlainName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"..", "/", `\`, ".", ".part", "-", "\x00"}))).Draw(t, "parts")
		name := folder.Plain(strings.Join(parts, ""))
		if folder.Folder("f").Check(name) != nil || name != filepath.Base(name) || name[0] == '.' || len(name) > 100 {
			t.Fatalf("got %q", name)
		}
	})
}
