package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openLog(t *testing.T, dir string) *Log {
	t.Helper()
	l, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

func add(t *testing.T, l *Log, messages ...string) {
	t.Helper()
	for _, m := range messages {
		check(t, l.Append(Record{Kind: "event", Message: m}))
	}
}

func entries(t *testing.T, dir string) (all []Entry) {
	t.Helper()
	for e, err := range Entries(dir) {
		if !errors.Is(err, ErrTorn) {
			check(t, err)
			all = append(all, e)
		}
	}
	return all
}

func wantIntact(t *testing.T, dir string, records, torn int) Report {
	t.Helper()
	r, err := Verify(dir)
	check(t, err)
	if !r.Intact || r.Records != records || r.LastSeq != uint64(records) || len(r.Torn) != torn {
		t.Fatalf("got %+v; want it intact, with %d records and %d torn lines", r, records, torn)
	}
	return r
}

func content(t *testing.T, dir string, number int) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, fileName(number)))
	check(t, err)
	return string(data)
}

func overwrite(t *testing.T, dir string, number int, text string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, fileName(number)), []byte(text), 0o600))
}

// The hash was computed with sha256sum.
func TestFormat(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state", "audit")
	synctest.Test(t, func(t *testing.T) {
		l := openLog(t, dir)
		check(t, l.Append(Record{
			Kind: "outcome", ID: "a1", Caller: "agent", Vehicle: "uav", Tool: "takeoff", Tier: "launch", RequestID: "r",
			Arguments: json.RawMessage("{\n \"altitude_m\": 5}"), Action: "Takeoff", Detail: []int{5}, State: map[string]bool{"armed": true},
			Verdict: "allowed", Rule: "x", Outcome: "done", Message: "two\nlines", Elapsed: 1500 * time.Microsecond,
		}))
		if l.Close(); !errors.Is(l.Append(Record{}), ErrClosed) {
			t.Error("a closed log took a record")
		}
	})
	want := `{"version":1,"seq":1,"time":"2000-01-01T00:00:00Z","kind":"outcome","id":"a1","caller":"agent","vehicle":"uav",` +
		`"tool":"takeoff","tier":"launch","request_id":"r","arguments":{"altitude_m":5},"action":"Takeoff","detail":[5],` +
		`"state":{"armed":true},"verdict":"allowed","rule":"x","outcome":"done","message":"two\nlines","elapsed_ms":1.5,` +
		`"prev":"` + origin.hash + `","hash":"706a7052abd5f77bb0b4ec7a0df5d72959b415c1a0c8bff4c6ea3ee1e191a01d"}` + "\n"
	if got := content(t, dir, 1); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	info, err := os.Stat(filepath.Join(dir, fileName(1)))
	check(t, err)
	if runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the file's mode is %s", info.Mode())
	}
}

func TestChainSpansWritersRestartsAndFiles(t *testing.T) {
	dir := t.TempDir()
	for range 3 {
		synctest.Test(t, func(t *testing.T) {
			l := openLog(t, dir)
			l.limit = 1000
			var writers sync.WaitGroup
			for range 5 {
				writers.Go(func() {
					if err := errors.Join(l.Append(Record{Kind: "intent"}), l.Append(Record{Kind: "outcome"})); err != nil {
						t.Error(err)
					}
				})
			}
			writers.Wait()
		})
	}
	if r := wantIntact(t, dir, 30, 0); r.Files != 6 || r.LastHash != entries(t, dir)[29].Hash {
		t.Errorf("got %+v; want 6 files and the last record's hash", r)
	}
}

func TestAwkwardValuesAreKept(t *testing.T) {
	type point struct {
		Lat float64 `json:"latitude_deg"`
	}
	type target struct {
		point
		Path   []float32
		Secret string `json:"-"`
		Done   chan int
	}
	cycle := map[string]any{}
	cycle["self"] = cycle
	deep := strings.Repeat("[", 10000) + strings.Repeat("]", 10000)
	dir := t.TempDir()
	l := openLog(t, dir)
	cases := []struct {
		record Record
		want   string
	}{
		{Record{Arguments: []byte(`{"a": NaN`)}, `"arguments":"{\"a\": NaN","truncated":["arguments"]`},
		{Record{Arguments: []byte(`1,"kind":"forged"`)}, `"arguments":"1,\"kind\":\"forged\""`},
		{Record{Arguments: []byte("\"\xff\"")}, `"arguments":"\"\ufffd\""`},
		{Record{Arguments: []byte(deep)}, `[[[","truncated":["arguments"]`},
		{Record{Arguments: []byte(`"` + strings.Repeat("x", 1<<20) + `"`)}, `xxx","truncated":["arguments"]`},
		{Record{Tool: "x" + strings.Repeat("é", 1000)}, `éé","truncated":["tool"]`},
		{Record{Detail: &target{point: point{math.NaN()}, Path: []float32{1, float32(math.Inf(-1))}}}, `"detail":{"Done":"(chan int)","Path":[1,"-Inf"],"latitude_deg":"NaN"}`},
		{Record{State: cycle}, `"(nested too deeply)"`},
	}
	for _, c := range cases {
		check(t, l.Append(c.record))
	}
	wantIntact(t, dir, len(cases), 0)
	for i, line := range slices.Collect(strings.Lines(content(t, dir, 1))) {
		if !strings.Contains(line, cases[i].want) {
			t.Errorf("got %.300s; want it to hold %s", line, cases[i].want)
		}
	}
}

func TestTheLongestRecordCanBeReadBack(t *testing.T) {
	text, value := strings.Repeat("\x00", 2*maxMessage), strings.Repeat("x", maxValue-4)
	dir := t.TempDir()
	for range 2 {
		check(t, openLog(t, dir).Append(Record{
			Kind: text, ID: text, Caller: text, Vehicle: text, Tool: text, Tier: text, RequestID: text, Action: text,
			Verdict: text, Rule: text, Outcome: text, Message: text,
			Arguments: fmt.Appendf(nil, "%q", value), Detail: value, State: value,
		}))
	}
	wantIntact(t, dir, 2, 0)
	if e := entries(t, dir)[1]; slices.Contains(e.Truncated, "state") || len(e.Message) != maxMessage {
		t.Errorf("cut %v, to a message of %d bytes", e.Truncated, len(e.Message))
	}
}

func TestTornLineIsKeptAndBreaksNothing(t *testing.T) {
	for _, lost := range []int{1, 50} {
		dir := t.TempDir()
		add(t, openLog(t, dir), "one", "two")
		torn := content(t, dir, 1)
		torn = torn[:len(torn)-lost]
		overwrite(t, dir, 1, torn)
		wantIntact(t, dir, 1, 1)

		add(t, openLog(t, dir), "three")
		if r := wantIntact(t, dir, 2, 1); r.Torn[0] != (Place{fileName(1), 2}) || content(t, dir, 1) != torn {
			t.Errorf("got %+v; want the torn line untouched", r)
		}
	}
}

func TestAppendRecoversFromAFullDisk(t *testing.T) {
	for _, c := range []struct {
		written       float64 // of the line
		records, torn int
	}{{0, 2, 0}, {0.5, 2, 2}, {1, 4, 0}} {
		dir := t.TempDir()
		l := openLog(t, dir)
		add(t, l, "before")
		l.put = func(f *os.File, line []byte) error {
			return errors.Join(put(f, line[:int(c.written*float64(len(line)))]), syscall.ENOSPC)
		}
		for range 2 {
			if err := l.Append(Record{}); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "free space") {
				t.Errorf("got %v", err)
			}
		}
		l.put = put
		add(t, l, "after")
		wantIntact(t, dir, c.records, c.torn)
	}
}

func TestRemovalIsNoticed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let an open file be removed")
	}
	for name, remove := range map[string]func(dir string) error{
		"folder":  os.RemoveAll,
		"file":    func(dir string) error { return os.Remove(filepath.Join(dir, fileName(1))) },
		"content": func(dir string) error { return os.Truncate(filepath.Join(dir, fileName(1)), 0) },
	} {
		dir := filepath.Join(t.TempDir(), "audit")
		l := openLog(t, dir)
		add(t, l, "one", "two")
		check(t, remove(dir))
		add(t, l, "three")
		got := entries(t, dir)
		if len(got) != 2 || !strings.Contains(got[0].Message, "records 1 to 2 were removed") || got[1].Message != "three" {
			t.Errorf("%s: got %+v", name, got)
		}
		if r, err := Verify(dir); err != nil || r.Intact {
			t.Errorf("%s: Verify says %+v, %v", name, r, err)
		}
	}
}

func TestOpenFailsClearly(t *testing.T) {
	dir := t.TempDir()
	overwrite(t, dir, 1, `{"version":2,"seq":1}`+"\n")
	if _, err := Open(dir); !errors.Is(err, ErrVersion) {
		t.Errorf("a newer format: got %v", err)
	}
	if _, err := Open(filepath.Join(dir, fileName(1))); err == nil || !strings.Contains(err.Error(), "permissions") {
		t.Errorf("a file for a folder: got %v", err)
	}
}

func BenchmarkAppend(b *testing.B) {
	l, err := Open(b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	defer l.Close()
	r := Record{Kind: "intent", Tool: "takeoff", Arguments: []byte(`{"altitude_m":20}`), Message: strings.Repeat("x", 200)}
	for b.Loop() {
		if err := l.Append(r); err != nil {
			b.Fatal(err)
		}
	}
}
