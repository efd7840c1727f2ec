package audit

import (
	"fmt"
	"strings"
	"testing"
)

func TestFromFindsEveryPlaceInALogOfSeveralFiles(t *testing.T) {
	const records = 150
	dir := t.TempDir()
	l := openLog(t, dir)
	l.limit = 5 * seekStep
	for i := range records {
		check(t, l.Write(Record{Kind: "event", Message: fmt.Sprint(i, strings.Repeat("x", i*i%3000))}))
	}
	if files, _ := listFiles(dir); len(files) < 3 || LastSeq(dir) != records {
		t.Fatalf("got %d files and %d records", len(files), LastSeq(dir))
	}
	for want := uint64(1); want <= records+1; want++ {
		next, looked := want, 0
		for e := range From(dir, func(e Entry) bool { looked++; return e.Seq >= want }) {
			if e.Seq != next {
				t.Fatalf("from %d: got record %d; want %d", want, e.Seq, next)
			}
			if next++; next == want+3 {
				break
			}
		}
		if next != min(want+3, records+1) || looked > records/3 {
			t.Errorf("from %d: ended before %d, having read %d records", want, next, looked)
		}
	}
}
