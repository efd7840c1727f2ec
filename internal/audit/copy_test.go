package audit

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACopyTakesEachRecordOnceAndInOrder(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	from, to := t.TempDir(), t.TempDir()
	log, err := Open(from)
	check(err)
	defer log.Close()
	for i := range 6 {
		if i == 3 { // a write that a crash cut short, after which a new file begins
			_, err := log.file.WriteString(`{"version":1,"seq":4,"ti`)
			check(err)
		}
		check(log.Append(Record{Kind: "event"}))
	}
	tail := NewTail(from)
	batch := func(after uint64, limit int) Batch {
		b, err := tail.Next(after, limit)
		check(err)
		return b
	}
	copied, err := OpenCopy(to)
	check(err)
	defer copied.Close()
	altered, doubled := batch(1, 1), batch(1, 1)
	altered.Lines[0] = strings.Replace(altered.Lines[0], "event", "start", 1)
	doubled.Lines[0] = "\n" + doubled.Lines[0]
	for i, c := range []struct {
		batch Batch
		added int
		err   error
	}{
		{batch(0, 1), 1, nil}, {batch(2, 1), 0, ErrGap}, {altered, 0, ErrAltered}, {doubled, 0, ErrDamaged},
		{batch(0, 1), 0, nil}, {batch(0, maxLine), 5, nil}, {batch(6, 1), 0, nil},
	} {
		if added, err := copied.Add(c.batch); len(added) != c.added || !errors.Is(err, c.err) {
			t.Errorf("batch %d: added %d, %v; want %d, %v", i, len(added), err, c.added, c.err)
		}
	}
	if got, err := Verify(to); err != nil || !got.Intact || got.LastHash != log.head.hash || len(got.Torn) != 0 {
		t.Errorf("got %+v, %v", got, err)
	}

	// A record that is not known to be on the disk stays at home, since its number may be used again.
	writeMarker(from, head{5, log.head.hash})
	if b := batch(4, maxLine); b.Last != 5 {
		t.Errorf("sent up to %d", b.Last)
	}
	// A copy that loses its end writes no record of its own about that.
	check(os.Remove(filepath.Join(to, fileName(1))))
	if _, err := copied.Add(batch(4, maxLine)); !errors.Is(err, ErrGap) || copied.Last() != 0 {
		t.Errorf("the copy ends at %d, %v", copied.Last(), err)
	}
}
