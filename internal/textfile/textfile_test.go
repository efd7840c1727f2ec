package textfile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-8":              "a\né",
		"a mark and CRLF":    "\ufeffa\r\né",
		"CR and Ctrl-Z":      "a\ré\x1a",
		"Latin-1":            "a\n\xe9",
		"UTF-16LE":           "\xff\xfea\x00\n\x00\xe9\x00",
		"UTF-16BE":           "\xfe\xff\x00a\x00\n\x00\xe9",
		"UTF-16LE, unmarked": "a\x00\n\x00\xe9\x00",
		"UTF-16BE, unmarked": "\x00a\x00\n\x00\xe9",
	} {
		if got, err := Decode([]byte(data)); got != "a\né" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, data := range []string{"\xff\xfea\x00b", "\x89PNG\x00\x00", "\xff\xfe\x00\x00a\x00\x00\x00"} {
		if got, err := Decode([]byte(data)); err == nil {
			t.Errorf("%q: got %q", data, got)
		}
	}
}

func TestRows(t *testing.T) {
	for line, want := range map[string]string{
		" 1.5 \t 2.5 ":       "1.5|2.5",
		"1.5, 2.5,,":         "1.5|2.5",
		"1.5,\t2.5":          "1.5|2.5",
		"1,5;2,5":            "1,5|2,5",
		"1,5 2,5":            "1,5|2,5",
		"1,5\t2,5":           "1,5|2,5",
		"Post 1\t2.5":        "Post 1|2.5",
		"#N/A,2.5":           "#N/A|2.5",
		"1,5,2,5":            "1|5|2|5",
		"1.5,,2.5":           "1.5||2.5",
		`"1,5","2,5"`:        "1,5|2,5",
		`"a #1",2 # a, note`: "a #1|2",
		"1 2 // note":        "1|2",
		`"# note";;`:         "",
	} {
		rows := slices.Collect(Rows("\n;;\n" + line + "\n"))
		if len(rows) != 1 || rows[0].Line != 3 || strings.Join(rows[0].Fields, "|") != want {
			t.Errorf("%q: got %+v, want %s on line 3", line, rows, want)
		}
	}
}

func TestNumber(t *testing.T) {
	for _, field := range []string{"-1.5", " -1,50 ", "\u22121.5", "-15E-1"} {
		if got, err := Number(field); got != -1.5 || err != nil {
			t.Errorf("%q: got %g, %v", field, got, err)
		}
	}
	for _, field := range []string{"", "NaN", "inf", "1e999", "0x1p2", "1_0", "1,234.5", "1.5N"} {
		if got, err := Number(field); err == nil {
			t.Errorf("%q: got %g", field, got)
		}
	}
}

func TestReadFileKeepsItsLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte("12345"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadFile(path, 5); string(got) != "12345" || err != nil {
		t.Errorf("at the limit: got %q, %v", got, err)
	}
	if _, err := ReadFile(path, 4); !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: got %v", err)
	}
	if _, err := ReadFile(filepath.Dir(path), 5); err == nil || !strings.Contains(err.Error(), "name a file") {
		t.Errorf("a folder: got %v", err)
	}
}

func TestQuote(t *testing.T) {
	if got := Quote("\x1b" + strings.Repeat("x", 99)); got != `"\x1b`+strings.Repeat("x", 59)+`"…` {
		t.Errorf("got %s", got)
	}
}
