package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// threeFiles writes three records to each of three files.
func threeFiles(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	l := openLog(t, dir)
	l.limit = 600
	add(t, l, "a", "b", "c", "d", "e", "f", "g", "h", "i")
	l.Close()
	if r := wantIntact(t, dir, 9, 0); r.Files != 3 {
		t.Fatalf("got %d files", r.Files)
	}
	return dir
}

func wantProblem(t *testing.T, dir, want string) {
	t.Helper()
	r, err := Verify(dir)
	check(t, err)
	if r.Intact || !strings.Contains(fmt.Sprint(r.Problems), want) {
		t.Errorf("got %+v; want the problem %q", r, want)
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	dir := threeFiles(t)
	l := slices.Collect(strings.Lines(content(t, dir, 2)))
	e, err := parseLine([]byte(l[1]))
	check(t, err)
	e.Message, e.Hash = "forged", ""
	resealed, _, err := e.seal(head{e.Seq - 1, e.Prev}, e.Time)
	check(t, err)

	for want, text := range map[string]string{
		"000002.jsonl:2: the record was changed":   l[0] + strings.Replace(l[1], `"e"`, `"E"`, 1) + l[2],
		"000002.jsonl:3: record 6 does not chain":  l[0] + string(resealed) + l[2],
		"000002.jsonl:2: record 5 is missing":      l[0] + l[2],
		"000002.jsonl:3: record 5 is out of order": l[0] + l[2] + l[1],
		"000002.jsonl:2: record 4 is out of order": l[0] + l[0] + l[1] + l[2],
		"000002.jsonl:2: the line is not an audit": l[0] + "\n" + l[1] + l[2],
		"000002.jsonl:1: the line is not an audit": strings.Repeat("x", 3*maxLine) + "\n" + l[0] + l[1] + l[2],
		"000003.jsonl:1: records 4 to 6 are":       "",
		// A record cut to look torn is still missed by the next.
		"000003.jsonl:1: record 6 is missing": l[0] + l[1] + l[2][:40],
	} {
		overwrite(t, dir, 2, text)
		wantProblem(t, dir, want)
	}
}

func TestVerifyFindsAnyChangedByteOfTheLastRecord(t *testing.T) {
	dir := t.TempDir()
	add(t, openLog(t, dir), "only")
	line := content(t, dir, 1)
	for i := range len(line) - 1 {
		overwrite(t, dir, 1, line[:i]+string(line[i]^0x20)+line[i+1:])
		wantProblem(t, dir, "000001.jsonl:1")
	}
}

func TestVerifyFindsMissingFiles(t *testing.T) {
	dir := threeFiles(t)
	check(t, os.Remove(filepath.Join(dir, fileName(2))))
	wantProblem(t, dir, "000002.jsonl: the file is missing")
	check(t, os.Remove(filepath.Join(dir, fileName(1))))
	wantProblem(t, dir, "000001.jsonl: the file is missing, as are those up to 000002.jsonl")
	check(t, os.Remove(filepath.Join(dir, fileName(3))))
	wantProblem(t, dir, "it stops at record 0, and 9 were written")
	check(t, os.Remove(filepath.Join(dir, markerName)))
	for _, dir := range []string{dir, filepath.Join(dir, "absent")} {
		if _, err := Verify(dir); err == nil {
			t.Errorf("%s verifies without a log", dir)
		}
	}
}

func TestEntriesGoPastABadLineAndStopWhenAsked(t *testing.T) {
	dir := threeFiles(t)
	overwrite(t, dir, 2, "junk\n"+content(t, dir, 2))
	var got strings.Builder
	for e, err := range Entries(dir) {
		if bad, ok := errors.AsType[*LineError](err); ok && errors.Is(err, ErrDamaged) {
			fmt.Fprintf(&got, "(%s)", bad.Place)
		}
		if got.WriteString(e.Message); e.Message == "e" {
			break
		}
	}
	if want := "abc(000002.jsonl:1)de"; got.String() != want {
		t.Errorf("got %s; want %s", &got, want)
	}
}

// threeLines writes a log and returns its lines.
func threeLines(t *testing.T) (dir string, lines []string) {
	t.Helper()
	dir = t.TempDir()
	l := openLog(t, dir)
	add(t, l, "a", "b", "c")
	l.Close()
	return dir, slices.Collect(strings.Lines(content(t, dir, 1)))
}

func TestVerifyFindsLinesCutFromTheEndEvenAfterARestart(t *testing.T) {
	dir, l := threeLines(t)
	for _, text := range []string{"", l[0] + l[1][:40], l[0] + l[1]} {
		overwrite(t, dir, 1, text)
		wantProblem(t, dir, "head.json: the end of the log is missing")
	}
	add(t, openLog(t, dir), "d")
	wantProblem(t, dir, "000001.jsonl:3: record 3 is missing")
	if !strings.Contains(content(t, dir, 1), "audit.removed") {
		t.Error("the restart did not record the removal")
	}
}

func TestVerifyFindsAResealedLastRecord(t *testing.T) {
	dir, l := threeLines(t)
	e, err := parseLine([]byte(l[2]))
	check(t, err)
	e.Message, e.Hash = "forged", ""
	resealed, _, err := e.seal(head{e.Seq - 1, e.Prev}, e.Time)
	check(t, err)
	overwrite(t, dir, 1, l[0]+l[1]+string(resealed))
	wantProblem(t, dir, "000001.jsonl:3: record 3 is not the one")
}

func writeMarker(dir string, h head) {
	var m markerFile
	m.write(dir, h)
	m.close()
}

func TestAMarkerThatIsRemovedComesBack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let an open file be removed")
	}
	dir := t.TempDir()
	l := openLog(t, dir)
	add(t, l, "one")
	check(t, os.Remove(filepath.Join(dir, markerName)))
	add(t, l, "two")
	if got := readMarker(dir).seq; got != 2 {
		t.Errorf("record %d is marked; want 2", got)
	}
}

func TestACrashIsNoCutEnd(t *testing.T) {
	for name, marked := range map[string]int{"marker far behind": 0, "marker behind": 1, "sync undone": 2} {
		t.Run(name, func(t *testing.T) {
			dir, l := threeLines(t)
			e, err := parseLine([]byte(l[marked]))
			check(t, err)
			writeMarker(dir, head{e.Seq, e.Hash})
			overwrite(t, dir, 1, l[0]+l[1]+l[2][:40])
			wantIntact(t, dir, 2, 1)
			add(t, openLog(t, dir), "d")
			wantIntact(t, dir, 3, 1)
		})
	}
}

func TestVerifySaysWhenTheEndCannotBeChecked(t *testing.T) {
	dir, _ := threeLines(t)
	if !wantIntact(t, dir, 3, 0).EndChecked {
		t.Error("the end was not checked")
	}
	check(t, os.WriteFile(filepath.Join(dir, markerName), make([]byte, markerLen), 0o600))
	if wantIntact(t, dir, 3, 0).EndChecked {
		t.Error("the end was checked against a blank marker")
	}
}
