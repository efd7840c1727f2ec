package token

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"mavgate/internal/statedir"
)

func newStore(t *testing.T) (s Store, path string) {
	dir := t.TempDir()
	return Store{statedir.Dir(dir)}, filepath.Join(dir, storeFile)
}

func load(t *testing.T, s Store) Set {
	t.Helper()
	set, err := s.Load()
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestATokensLife(t *testing.T) {
	s, path := newStore(t)
	if err := s.Revoke(t.Context(), "scout"); err == nil || load(t, s).Required {
		t.Fatalf("revoking in an empty folder gave %v, and must change nothing", err)
	}
	secret, err := s.Add(t.Context(), "scout", Read)
	if err != nil {
		t.Fatal(err)
	}
	e, ok := load(t, s).Find(secret)
	if !ok || e.Name != "scout" || e.Scope != Read {
		t.Errorf("found %+v, %v", e, ok)
	}
	for _, forged := range []string{"", e.Hash, secret + "A", secret[:len(secret)-1], strings.ToLower(secret)} {
		if _, ok := load(t, s).Find(forged); ok {
			t.Errorf("%q passes for the token", forged)
		}
	}
	if data, _ := os.ReadFile(path); strings.Contains(string(data), strings.TrimPrefix(secret, prefix)) {
		t.Errorf("the file holds the secret: %s", data)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file has mode %v", info.Mode())
	}
	if _, err := s.Add(t.Context(), "Scout", Control); err == nil {
		t.Error("a name was given twice")
	}
	if err := s.Revoke(t.Context(), "scout"); err != nil {
		t.Fatal(err)
	}
	if set := load(t, s); !set.Required || len(set.Entries) != 0 {
		t.Errorf("got %+v; want no tokens, and tokens still required", set)
	}
}

func TestBadNamesAndScopesAreRefused(t *testing.T) {
	s, _ := newStore(t)
	for _, name := range append([]string{"", "Operator", "a b", "-a", "a\n", "é", strings.Repeat("a", 33)}, reserved...) {
		if _, err := s.Add(t.Context(), name, Read); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	if _, err := s.Add(t.Context(), "a", "admin"); err == nil {
		t.Error("an unknown scope was accepted")
	}
}

func TestADamagedStoreAdmitsNobodyAndIsNotOverwritten(t *testing.T) {
	entry := `{"format":1,"tokens":[{"name":%q,"scope":%q,"sha256":%q}]}`
	for _, content := range []string{
		"", "{", "null", `{"format":3,"tokens":[]}`,
		fmt.Sprintf(entry, "operator", Control, hash("x")), fmt.Sprintf(entry, "a", "", hash("x")), fmt.Sprintf(entry, "a", Read, "x"),
	} {
		s, path := newStore(t)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if set, err := s.Load(); err == nil || !set.Required || set.Entries != nil {
			t.Errorf("%q: got %+v, %v", content, set, err)
		}
		if _, err := s.Add(t.Context(), "b", Read); err == nil {
			t.Errorf("%q was overwritten", content)
		}
	}
}

func TestChangesSideBySideAreAllKept(t *testing.T) {
	s, _ := newStore(t)
	const n = 8
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			if _, err := s.Add(t.Context(), fmt.Sprint("t", i), Read); err != nil {
				t.Error(err)
			}
		})
	}
	if wg.Wait(); len(load(t, s).Entries) != n {
		t.Errorf("kept %d of %d", len(load(t, s).Entries), n)
	}
}

func TestAFullStoreLoadsAndTakesNoMore(t *testing.T) {
	s, _ := newStore(t)
	err := s.change(t.Context(), func(Set) (full []Entry, _ error) {
		for i := range MaxTokens {
			e, _ := newEntry(fmt.Sprintf("%032d", i), Control)
			full = append(full, e)
		}
		return full, nil
	})
	if err != nil || len(load(t, s).Entries) != MaxTokens {
		t.Fatal(err)
	}
	if _, err := s.Add(t.Context(), "more", Read); err == nil {
		t.Error("the limit was passed")
	}
}
