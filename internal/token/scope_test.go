package token

import (
	"encoding/json"
	"slices"
	"testing"

	"mavgate/internal/statedir"
)

func TestAFileHasTheLaterFormatOnlyWhileATokenIsLimited(t *testing.T) {
	s := Store{Dir: statedir.Dir(t.TempDir())}
	wantFormat := func(want int, err error) {
		t.Helper()
		var doc document
		if data, _ := s.Dir.ReadFile(storeFile); err != nil || json.Unmarshal(data, &doc) != nil || doc.Format != want {
			t.Fatalf("got format %d, %v; want %d", doc.Format, err, want)
		}
	}
	_, err := s.Add(t.Context(), "all", Control)
	wantFormat(1, err)
	secret, err := s.Add(t.Context(), "some", Control, "a", "b")
	wantFormat(2, err)
	set, _ := s.Load()
	if e, _ := set.Find(secret); !slices.Equal(e.Vehicles, []string{"a", "b"}) {
		t.Errorf("got %+v", e)
	}
	if _, err := s.Add(t.Context(), "none", Control, ""); err == nil {
		t.Error("a token for a vehicle with no name was made")
	}
	wantFormat(1, s.Revoke(t.Context(), "some"))
}
