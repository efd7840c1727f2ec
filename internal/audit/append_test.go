package audit

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAWrittenRecordIsReadableAtOnceAndSyncedSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		l := openLog(t, dir)
		add(t, l, "intent")
		check(t, l.Write(Record{Message: "outcome"}))
		if got, marked := entries(t, dir), readMarker(dir).seq; len(got) != 2 || marked != 1 {
			t.Errorf("%d records, %d of them marked as on the disk; want 2 and 1", len(got), marked)
		}
		time.Sleep(syncWithin)
		synctest.Wait()
		if marked := readMarker(dir).seq; marked != 2 {
			t.Errorf("%d are marked after the wait; want 2", marked)
		}
		check(t, l.Write(Record{}))
		check(t, l.Close())
		if marked := readMarker(dir).seq; marked != 3 {
			t.Errorf("%d are marked after Close; want 3", marked)
		}
	})
}
